"""The scripts in training/ that the `dev` extra can run. The others are tested in heavy/."""

import pytest
from training_scripts import intervals, learns

pytestmark = pytest.mark.slow


def test_the_handwritten_agent_learns(game):
    assert learns("handwritten", game=game, rounds=1)


@pytest.mark.parametrize("name", ["selfplay", "sb3", "sb3_recurrent"])
def test_it_trains_and_evaluates_with_legal_moves(name):
    intervals(name, game="vandatta", steps=8_000, games=8)
