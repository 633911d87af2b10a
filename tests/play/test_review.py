"""The review of a game."""

import pytest
from command_line import run

from vandtia_env import load_agent
from vandtia_env.envs.records import Record
from vandtia_env.envs.replaying import Replay
from vandtia_env.play.review import review, review_as_text

pytestmark = pytest.mark.slow


def recorded(seats, moves, pile="4", **rules):
    data = {"game": "vandtia", "players": len(seats), "rules": rules, "moves": moves}
    agents = ["you"] + ["greedy"] * (len(seats) - 1)
    return Record.from_data(data | {"agents": agents, "start": {"pile": pile, "seats": seats}}, "")


KNOWN_ACE = {"hand": "A", "known": "A"}
BLUNDER = recorded([{"hand": "9 9"}, KNOWN_ACE], ["play 9x1", "play Ax1"])


def test_throwing_away_a_sure_win_costs_all_of_it():
    found = review(Replay(BLUNDER), 0)
    assert found.mistakes == [(1, "play 9x1", "play 9x2", 1.0)]
    assert (found.adviser, found.chances) == ("champion", [(1, 0.0), (2, 0.0)])


def test_the_best_move_is_no_mistake():
    replay = Replay(recorded([{"hand": "9 9"}, KNOWN_ACE], ["play 9x2"]))
    found = review(replay, 0)
    assert (found.mistakes, found.chances) == ([], [(1, 1.0)])
    assert "Inget drag var klart sämre" in review_as_text(replay, found, "sv")


def test_a_chance_is_that_of_the_unseen_cards_and_not_of_those_that_were_there():
    """The other seat wins if it flips the ace, and not if it is the 3 under our own cards."""
    chances = []
    for theirs, ours in ("A3", "3A"):
        seats = [{"hand": "9 9", "down": ours}, {"down": theirs}]
        [(_, chance)] = review(Replay(recorded(seats, ["play 9x2"])), 0).chances
        chances.append(chance)
    assert chances[0] == chances[1] == pytest.approx(0.5, abs=0.08)


def test_where_only_the_loser_counts_and_the_adviser_cannot_see_the_rules():
    seats = [{"hand": "9 9"}, KNOWN_ACE, KNOWN_ACE]
    moves = ["play 9x1", "play Ax1", "play Ax1"]
    replay = Replay(recorded(seats, moves, preset="shithead", glass_card="3"))
    found = review(replay, 0, load_agent("champion:1", game=replay.game))
    assert (found.is_about_last, found.adviser != "champion:1") == (True, True)
    assert found.mistakes == [(1, "play 9x1", "play 9x2", 1.0)]
    assert review_as_text(replay, found).startswith("Chances of not coming last: You")


def test_replay_prints_the_review(tmp_path):
    BLUNDER.save(tmp_path / "game.json")
    text = run("replay", tmp_path / "game.json", "--review").stdout
    assert (
        "Move 1: Play 9. Advice of champion: Play 9 9, about 100 percentage points better" in text
    )
    assert "This is an estimate, from what the player could see." in text
