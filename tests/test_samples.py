"""Collected decisions and a graph, as release 0.1.0 wrote them. Never write them again.

The decisions are heuristic's against greedy. The graph is of the agent in `run_vandatta`, and
`graph_play.json` has what that release got from it for every tenth decision.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from vandtia_env import collect, evaluate, export, imitate, load_agent, vandatta_v0

FIXTURES = Path(__file__).parent / "fixtures"
DECISIONS, GRAPH = FIXTURES / "decisions.npz", FIXTURES / "graph.onnx"
TABLE = {"game": "vandatta", "players": 3, "max_moves": 60}


@pytest.fixture(scope="module")
def decisions():
    with np.load(DECISIONS, allow_pickle=False) as stored:
        return dict(stored)


def test_the_decisions_are_as_the_manual_describes_them(decisions):
    rows = len(decisions["action"])
    assert {k: (a.dtype.name, a.shape) for k, a in decisions.items() if k != "metadata"} == {
        "observation": ("int8", (rows, vandatta_v0.LAYOUT.size)),
        "action_mask": ("int8", (rows, len(vandatta_v0.MOVES))),
        "history": ("int16", (rows, 2, 5)),
        "action": ("int64", (rows,)),
        "player": ("int64", (rows,)),
        "episode": ("int64", (rows,)),
        "reward": ("float32", (rows,)),
        "truncated": ("bool", (rows,)),
    }
    assert json.loads(decisions["metadata"].item()) == {
        "format_version": 1,
        "package_version": "0.1.0",
        "game": "vandatta",
        "layout": vandatta_v0.LAYOUT.digest,
        "players": 3,
        "rules": {"max_moves": 60},
        "agent": "heuristic",
        "against": ["greedy"],
        "seed": 1,
        "games": 24,
    }
    assert decisions["action_mask"][np.arange(rows), decisions["action"]].all()
    assert np.array_equal(decisions["player"], decisions["episode"] % 3)
    assert (np.diff(decisions["episode"]) >= 0).all()
    assert np.array_equal(decisions["truncated"], decisions["reward"] == 0)


def test_the_same_seed_collects_the_same_arrays(decisions):
    again = collect("heuristic", "greedy", games=24, history=2, seed=1, **TABLE)
    assert again.keys() == decisions.keys()
    for name in decisions.keys() - {"metadata"}:
        np.testing.assert_array_equal(again[name], decisions[name], name, strict=True)


@pytest.mark.slow
def test_the_decisions_can_be_imitated(decisions, tmp_path):
    result = imitate(DECISIONS, tmp_path / "copy", epochs=1)
    assert 0 < result.held_out_decisions < result.decisions <= len(decisions["action"])
    assert np.isfinite(load_agent(tmp_path / "copy", game="vandatta").assess(decisions)[1]).all()


@pytest.mark.slow
@pytest.mark.parametrize("is_exported_again", [False, True])
def test_the_graph_plays_as_it_did(decisions, is_exported_again, tmp_path):
    path = GRAPH
    if is_exported_again:
        path = export(FIXTURES / "run_vandatta", tmp_path / "a.onnx", games=3, **TABLE).path
    played = json.loads((FIXTURES / "graph_play.json").read_text("utf-8"))
    seen = {name: decisions[name][:: played["every"]] for name in ("observation", "action_mask")}
    probabilities, values = load_agent(path, game="vandatta").assess(seen)
    wanted = np.zeros_like(probabilities)
    wanted[seen["action_mask"] == 1] = np.concatenate(played["probabilities"])
    np.testing.assert_allclose(probabilities, wanted, atol=1e-4)
    np.testing.assert_allclose(values, played["values"], atol=1e-4)
    assert evaluate(path, games=3, **TABLE).games == 3
