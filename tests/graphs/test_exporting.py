"""`export`: the graph, played by onnxruntime alone, is the agent."""

import json
from dataclasses import replace

import numpy as np
import onnx
import pytest

from vandtia_env import evaluate, load_agent, vandatta_v0, vandatta_v1, vandtia_v0, vandtia_v1
from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.agents.network import Layer, Network, whole_observation
from vandtia_env.agents.onnx_agent import import_onnxruntime
from vandtia_env.arena.collecting import sample_turns
from vandtia_env.errors import InputError
from vandtia_env.graphs import policy
from vandtia_env.graphs.exporting import export
from vandtia_env.support.files import shipped

pytestmark = pytest.mark.slow


def decisions(game, **options):
    observations, masks, *_ = sample_turns(game, [game.parse_options(options)], 16)
    return {"observation": observations, "action_mask": masks}


def run(path, seen):
    session = import_onnxruntime().InferenceSession(path)
    outputs = session.run(None, {name: rows.astype(np.float32) for name, rows in seen.items()})
    return dict(zip((put.name for put in session.get_outputs()), outputs, strict=True))


def test_the_logits_are_the_champions_play(module, game, tmp_path):
    result = export("champion", tmp_path / "a.onnx", game=game, games=40, players=2)
    assert (result.differing, result.evaluation.games) == (0, 40)
    assert "nothing is distilled" in str(result)
    onnx.checker.check_model(tmp_path / "a.onnx", full_check=True)

    champion = load_agent(shipped("checkpoints") / f"{game}-3-many.safetensors", game=game)
    seen = decisions(module.GAME, players=5)
    own, values = champion.assess(seen)
    sharp, masks = own.astype(float) ** (1 / champion.temperature), seen["action_mask"]
    wanted = (1 - champion.epsilon) * sharp / sharp.sum(axis=1, keepdims=True)
    wanted += champion.epsilon * masks / masks.sum(axis=1, keepdims=True)
    found = run(tmp_path / "a.onnx", seen)
    assert np.allclose(np.exp(found["logits"]), wanted, atol=1e-4)
    assert not np.exp(found["logits"])[masks == 0].any()
    assert np.allclose(found["value"], values, atol=1e-4)


def test_the_champions_graph_for_v1_holds_its_network_for_the_house_rules(tmp_path):
    result = export("champion", tmp_path / "a.onnx", games=4, preset="shithead")
    assert "the same 3 networks" in str(result)
    agents = [load_agent(a, game="vandtia", temperature=0) for a in (result.path, "champion")]
    for table in ({"players": 2}, {"players": 5}, {"low_card": 7}):
        seen = decisions(vandtia_v1.GAME, **table)
        assert np.mean(agents[0].act(seen) == agents[1].act(seen)) > 0.99


@pytest.mark.parametrize("version", [vandatta_v0.GAME, vandatta_v1.GAME], ids=["v0", "v1"])
def test_a_champions_graph_shares_out_the_tables_as_its_generation_does(version, tmp_path):
    path = export("champion:2", tmp_path / "a.onnx", game=version, games=4).path
    points = load_agent(shipped("checkpoints") / "vandatta-2-points.safetensors", game="vandatta")
    seen = decisions(version, reward="points")
    assert np.allclose(run(path, seen)["value"], points.assess(seen)[1], atol=1e-4)


def test_a_graph_plays_either_version_but_no_rule_that_its_network_cannot_see(tmp_path):
    for version in (vandtia_v0.GAME, vandtia_v1.GAME):
        path = tmp_path / f"{version.id}.onnx"
        assert export("champion:1", path, game=version, games=4).game == version.id
        assert run(path, decisions(version))["logits"].shape[1] == len(version.moves)
        graph = load_agent(path, game="vandtia", temperature=0)
        source = load_agent("champion:1", game="vandtia", temperature=0)
        for seen in map(decisions, (vandtia_v0.GAME, vandtia_v1.GAME)):
            assert np.array_equal(graph.act(seen), source.act(seen))
        with pytest.raises(InputError, match="cannot see the rule low_card"):
            evaluate(path, game="vandtia", low_card=7)
        with pytest.raises(InputError, match="cannot see the rule low_card"):
            graph.act(decisions(vandtia_v1.GAME, low_card=7))


def test_a_row_with_no_legal_move_gives_no_nan(module, game, tmp_path):
    export("champion", tmp_path / "a.onnx", game=game, games=4)
    blank = {name: 0 * rows for name, rows in decisions(module.GAME).items()}
    assert all(np.isfinite(part).all() for part in run(tmp_path / "a.onnx", blank).values())


def test_a_plain_tanh_network_at_temperature_0_makes_the_same_moves(tmp_path):
    game, rng = vandatta_v0.GAME, np.random.default_rng(0)

    def layer(inputs, outputs):
        return Layer(
            *(rng.normal(0, 0.1, s).astype(np.float32) for s in ((outputs, inputs), outputs))
        )

    layers = (layer(game.layout.size, 9),), layer(9, len(game.moves))
    network = Network(whole_observation(game), *layers, activation="tanh")
    Checkpoint(game, network, temperature=0).save(tmp_path / "a.safetensors")
    export(tmp_path / "a.safetensors", tmp_path / "a.onnx", games=4, max_moves=50)
    source, graph = (load_agent(tmp_path / f"a.{x}", game=game) for x in ("safetensors", "onnx"))
    seen = decisions(game)
    assert np.array_equal(graph.act(seen), source.act(seen))
    assert list(run(tmp_path / "a.onnx", seen)) == ["logits"]

    export(tmp_path / "a.onnx", tmp_path / "b.onnx", games=4, max_moves=50)
    assert (tmp_path / "b.onnx").read_bytes() == (tmp_path / "a.onnx").read_bytes()


def test_a_graph_that_differs_from_its_source_is_not_written(tmp_path, monkeypatch):
    right = policy.perceptron
    monkeypatch.setattr(policy, "perceptron", lambda net: right(replace(net, activation="tanh")))
    with pytest.raises(InputError, match="differs from champion"):
        export("champion", tmp_path / "a.onnx", game="vandatta")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("agent", ["heuristic", "search"])
def test_an_agent_that_is_no_network_is_pointed_to_imitation(agent, tmp_path):
    with pytest.raises(InputError, match=f"(?s)no network.*vandtia collect {agent}.*imitate"):
        export(agent, tmp_path / "a.onnx")


def test_only_an_onnx_file_is_written(tmp_path):
    (tmp_path / "agent.safetensors").write_text("mine")
    with pytest.raises(InputError, match=r"end in \.onnx"):
        export("champion", tmp_path / "agent.safetensors")
    assert (tmp_path / "agent.safetensors").read_text() == "mine"


def test_the_command_writes_an_agent_that_needs_no_torch(vandtia, tmp_path):
    table = "--game", "vandatta", "--players", 2, "--games", 200
    assert "a.onnx wins" in vandtia("export", "champion", "a.onnx", *table).stdout
    (tmp_path / "torch.py").write_text("raise ImportError")
    assert json.loads(vandtia("eval", "a.onnx", *table, "--json").stdout)["ci95"][0] > 0.6
