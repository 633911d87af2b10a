"""The scripts in training/ that the `dev` extra can run. The others are tested in heavy/."""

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
