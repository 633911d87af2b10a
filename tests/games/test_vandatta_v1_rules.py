"""The house rules that only `vandatta_v1` has."""

import pytest
from tables import Table

from vandtia_env import load_agent, vandatta_v1
from vandtia_env.errors import OptionError, PositionError

TWOS = {"draw_two_card": "2"}


def table(*seats, **position):
    return Table(vandatta_v1, *seats, **position)


@pytest.mark.parametrize("size", [4, 8])
def test_the_hand_size(size):
    env = vandatta_v1.env(players=5, hand_size=size)
    env.reset(seed=0)
    position = env.position()
    dealt = size + position["pile"].startswith("A")
    assert {len(seat["hand"].split()) for seat in position["seats"]} == {dealt}


def test_five_draws_come_before_a_pass():
    game = table("2S", "3D", pile="4C", stock="5H 6H 7H 9H JH QH", rules={"draws": 5})
    assert game.play(*["draw"] * 4).legal == {"draw"}
    assert game.play("draw").legal == {"pass"}


def test_without_free_draw_a_card_that_fits_must_be_played():
    rules = {"free_draw": False, "draws": 1}
    game = table("7H KS", "3D 5D", pile="4C", stock="9C 2D", rules=rules)
    assert game.play("draw").legal == {"play 9C"}
    assert table("7C KS", "3D", pile="4C", stock="9C", rules=rules).legal == {"play 7C"}


def test_an_eight_goes_on_an_eight_but_an_ace_does_not():
    rules = {"eight_on_eight": True}
    game = table("8S AH 5C", "3D 5D", pile="8C", suit="H", stock="2D", rules=rules)
    assert game.legal == {"draw", *(f"play 8S as {suit}" for suit in "CDHS")}


def test_a_set_of_skip_cards_skips_once():
    game = table("JC JD 5H 6H", "3D 5D", "3S 5S", "2H 3H", pile="4C", rules={"skip_card": "Kn"})
    game.play("play JC", "play JD").shows(turn=2)


@pytest.mark.parametrize("call", ["lappen", "done"])
def test_a_skip_comes_after_lappen(call):
    game = table("JC 5H", "3D", "3S", pile="4C", rules={"skip_card": "J", "lappen": "manual"})
    game.play("play JC").shows(turn=0, phase="lappen").play(call).shows(turn=2)


def test_a_pass_on_a_reverse_card_does_not_reverse_again():
    rules = {"reverse_card": "Q", "draws": 1}
    game = table("QC 5H 6H", "3D 5D", "3S 5S", pile="4C", stock="2D", rules=rules)
    game.play("play QC", "draw", "pass").shows(turn=1, reversed=True)


def test_an_ace_is_drawn_for_in_the_order_of_play():
    rules = {"reverse_card": "Q"}
    game = table("AC 5H", "3D", "3S", pile="4C", stock="2D 9D", reversed=True, rules=rules)
    game.play("play AC").seat_shows(2, hand="3S 2D").seat_shows(1, hand="3D 9D")


def test_cards_owed_allow_only_that_rank_or_the_draw():
    game = table("2C 5H 6H", "2D 5C 8S", pile="4C", stock="9H", rules=TWOS)
    assert game.play("play 2C").shows(owed=2).legal == {"play 2D", "draw"}
    assert vandatta_v1.MOVES[load_agent("greedy", game="vandatta").act(game.env.last()[0])] == (
        "play 2D"
    )


def test_cards_owed_add_up_and_taking_them_ends_the_turn():
    game = table("2C 5H 6H", "2D 5C 8S", pile="4C", stock="9H 10H JH QH KH", rules=TWOS)
    game.play("play 2C", "play 2D", "draw").shows(turn=1, owed=0)
    game.seat_shows(0, hand="5H 6H 9H 10H JH QH")


def test_what_is_owed_can_be_drawn_with_nothing_to_draw():
    game = table("5H", "5C", pile="2C", owed=4, rules=TWOS)
    assert game.legal == {"draw"}
    game.play("draw").shows(turn=1, owed=0).seat_shows(0, hand="5H")


def test_a_new_deal_starts_in_the_usual_order_with_nothing_owed():
    rules = TWOS | {"reverse_card": "Q", "deals": 2}
    game = table("2D", "5C", "5D", pile="2C", owed=2, reversed=True, rules=rules)
    game.play("play 2D").shows(deal=1, turn=1, owed=0, reversed=False)


def test_face_points():
    game = table("5C", "8C 8D 8H 8S AS KD JD 10H 9H 2S", pile="4C", rules={"points": "face"})
    game.play("play 5C").seat_shows(1, score=200 + 1 + 30 + 9 + 2)
    game = table("5C", "8C 8D 8H 8S 8C 8D", pile="4C", rules={"points": "face", "decks": 2})
    game.play("play 5C").seat_shows(1, score=300)


def test_a_reshuffle_is_remembered_and_idle_counts_turns():
    game = table("2S 3S", "9D 9S", pile="3D 4D 5H", rules={"draws": 1})
    game.play("draw", "pass").shows(recycled="3D 4D", idle=1).seat_shows(0, grown=1)
    table("5S 3S", "9D", pile="5H", idle=20).play("play 5S").shows(idle=1)
    table({"hand": "5S 3S", "grown": 1}, "9D", pile="5H", idle=20).play("play 5S").shows(idle=21)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"skip_card": "J", "reverse_card": "knekt"}, "both give the J"),
        ({"skip_card": "8"}, "skip_card: should be"),
        ({"draw_two_card": "A"}, "draw_two_card: should be"),
        ({"hand_size": 9}, "hand_size"),
        ({"draws": 0}, "draws"),
    ],
)
def test_contradictions_are_refused(options, cause):
    with pytest.raises(OptionError, match=cause):
        vandatta_v1.env(**options)


@pytest.mark.parametrize(
    ("position", "cause"),
    [
        ({"owed": 2}, "needs the rule draw_two_card"),
        ({"owed": 3, "rules": TWOS}, "in twos"),
        ({"owed": 2, "rules": {"draw_two_card": 3}}, "top card is no 3"),
        ({"drawn": 2, "rules": {"draws": 1}}, "drawn is 2"),
        ({"reversed": True}, "needs the rule reverse_card"),
    ],
)
def test_impossible_positions_are_refused(position, cause):
    with pytest.raises(PositionError, match=cause):
        table("5H", "5C", pile="2C", **position)
