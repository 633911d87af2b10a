"""The scripts in training/ that the `dev` extra can run. The others are tested in heavy/."""

import json
import re
import runpy
from collections import Counter
from dataclasses import replace

import onnxruntime
import pytest
from training_scripts import FOLDER, intervals, learns

from vandtia_env import evaluate, regret, vandatta_v0

pytestmark = pytest.mark.slow


def test_the_handwritten_agent_learns(game):
    assert learns("handwritten", game=game, rounds=1)


@pytest.mark.parametrize("name", ["selfplay", "sb3", "sb3_recurrent"])
def test_it_trains_and_evaluates_with_legal_moves(name):
    intervals(name, game="vandatta", steps=8_000, games=8)


def test_the_agents_are_rated_and_plotted(tmp_path, capsys):
    script = runpy.run_path(str(FOLDER / "rate_agents.py"))
    positions = FOLDER.parent / "tests" / "fixtures" / "endgames.json"
    script["main"](["greedy", "search:60"], games=4, positions=positions, out=tmp_path / "a.png")
    said = capsys.readouterr().out
    assert said.count("µs a move") == said.count("gives away") == 2
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_a_round_of_expert_iteration_leaves_a_guide_for_the_next(tmp_path, capsys):
    main = runpy.run_path(str(FOLDER / "expert_iteration.py"))["main"]
    small = {"budget": 20, "lessons": 4, "epochs": 1, "games": 4}
    main(out=tmp_path / "first", **small)
    main(guide=str(tmp_path / "first"), out=tmp_path / "second", **small)
    assert f"against {tmp_path / 'first'}" in capsys.readouterr().out


@pytest.mark.parametrize("blind", [False, True])
def test_a_corrected_champion_starts_strong_and_reads_the_history_unless_blind(tmp_path, blind):
    config = tmp_path / "stage.toml"
    config.write_text('game = "vandatta"\nplayers = 2\n[ppo]\ngames = 16\nrollout = 16\n')
    runpy.run_path(str(FOLDER / "try_history.py"))["main"](str(config), tmp_path / "a", blind, 500)
    assert evaluate(tmp_path / "a", game="vandatta", players=2, games=100, seed=0).win_rate > 0.8

    games = vandatta_v0.batch(64, seed=0, players=2, history=48)
    games.reset()
    for _ in range(9):
        now = games.step(games.sample())
    graph = onnxruntime.InferenceSession(tmp_path / "a" / "agent.onnx")
    seen = {it.name: getattr(now, it.name).astype("float32") for it in graph.get_inputs()}
    (real,) = graph.run(["value"], seen)
    (blank,) = graph.run(["value"], seen | {"history": 0 * seen["history"]})
    assert (real == blank).all() == blind


def test_a_learned_belief_imagines_better_hands_than_none(capsys):
    runpy.run_path(str(FOLDER / "learn_belief.py"))["main"](watched=400, epochs=4, games=2)
    said = capsys.readouterr().out
    none, _, learned = map(float, re.findall(r"([\d.]+)% of", said))
    assert learned > none + 1
    assert "search:600 wins" in said


def test_a_new_suite_has_endgames_from_each_agent_in_which_the_choice_matters(tmp_path):
    script = runpy.run_path(str(FOLDER / "make_endgames.py"))
    script["main"](tmp_path / "mine.json", each=3, seed=7)
    endgames = json.loads((tmp_path / "mine.json").read_text())["endgames"]
    assert Counter(it["source"] for it in endgames) == dict.fromkeys(script["AGENTS"], 3)
    assert all(len(set(it["values"].values())) > 1 for it in endgames)
    solved_again = regret("random", [it["position"] for it in endgames])
    assert regret("random", tmp_path / "mine.json") == replace(solved_again, suite="mine")


def test_the_champion_beats_the_stallers_that_it_has_not_met(capsys):
    script = runpy.run_path(str(FOLDER / "unmet_stallers.py"))
    script["main"]("champion", games=200, seed=7)
    wins = re.findall(r": ([\d.]+)%", capsys.readouterr().out)
    assert len(wins) == len(script["STALLERS"])
    assert min(map(float, wins)) > 85
