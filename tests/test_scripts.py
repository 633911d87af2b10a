"""The scripts in training/ that the `dev` extra can run. The others are tested in heavy/."""

import re
import runpy

import pytest
from training_scripts import FOLDER, intervals, learns

pytestmark = pytest.mark.slow


def test_the_handwritten_agent_learns(game):
    assert learns("handwritten", game=game, rounds=1)


@pytest.mark.parametrize("name", ["selfplay", "sb3", "sb3_recurrent"])
def test_it_trains_and_evaluates_with_legal_moves(name):
    intervals(name, game="vandatta", steps=8_000, games=8)


def test_the_agents_are_rated_and_plotted(tmp_path, capsys):
    script = runpy.run_path(str(FOLDER / "rate_agents.py"))
    script["main"](games=4, out=tmp_path / "strength.png")
    assert capsys.readouterr().out.count("µs a move") == len(script["AGENTS"])
    assert (tmp_path / "strength.png").read_bytes().startswith(b"\x89PNG")


def test_a_round_of_expert_iteration_leaves_a_guide_for_the_next(tmp_path, capsys):
    main = runpy.run_path(str(FOLDER / "expert_iteration.py"))["main"]
    small = {"budget": 20, "lessons": 4, "epochs": 1, "games": 4}
    main(out=tmp_path / "first", **small)
    main(guide=str(tmp_path / "first"), out=tmp_path / "second", **small)
    assert f"against {tmp_path / 'first'}" in capsys.readouterr().out


def test_a_learned_belief_imagines_better_hands_than_none(capsys):
    runpy.run_path(str(FOLDER / "learn_belief.py"))["main"](watched=400, epochs=4, games=2)
    said = capsys.readouterr().out
    none, _, learned = map(float, re.findall(r"([\d.]+)% of", said))
    assert learned > none + 1
    assert "search:600 wins" in said


def test_the_endgame_measure_tells_search_from_random_play(capsys):
    runpy.run_path(str(FOLDER / "measure_endgames.py"))["main"](["random", "search"], games=300)
    said = capsys.readouterr().out
    at_random, by_search = map(float, re.findall(r"gives away ([\d.]+)", said))
    assert by_search < 0.05 < at_random
    assert "Up to 10 cards" in said
