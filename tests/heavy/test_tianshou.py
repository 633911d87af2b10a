"""Tianshou, in a virtual environment with the `tianshou` extra."""

from training_scripts import intervals, learns


def test_the_script_learns():
    assert learns("tianshou", game="vandtia", steps=60_000)


def test_the_script_makes_legal_moves_in_the_other_game():
    intervals("tianshou", game="vandatta", steps=8_000, games=8)
