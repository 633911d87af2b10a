"""Reading positions: as people write them, and refusing the impossible."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mutations import mutated_data
from tables import SEEDS, choices, is_over, tables

from vandtia_env import vandatta_v0, vandtia_v0
from vandtia_env.errors import PositionError


def read(module, position, **options):
    env = module.env(**{"players": 2} | options)
    env.reset(options={"position": position})
    return env.position()


def hands(*seats, **table):
    return {"seats": [{"hand": s} if isinstance(s, str) else s for s in seats], **table}


@pytest.mark.parametrize(
    "hand",
    ["7h th as", "7♥, T♥, A♠", ["7H", "10H", "AS"], " 7H,10H\tAS\n", "7♥️ 10♡ a♠️", ["7h 10h", "AS"]],
)
def test_suited_cards_as_people_write_them(hand):
    written = {
        "Seats": [{"HAND": hand}, {"hand": "2c"}],
        "pile": "8d",
        "suit": "♠",
        "phase": "Play",
    }
    plain = hands("7H 10H AS", "2C", pile="8D", suit="S")
    assert read(vandatta_v0, written) == read(vandatta_v0, plain)


@pytest.mark.parametrize("hand", ["4,t,k", [4, 10, "K"], "k T 4"])
def test_ranks_as_people_write_them(hand):
    plain = read(vandtia_v0, hands("4 10 K", "5"))
    assert read(vandtia_v0, hands({"hand": hand}, {"hand": 5})) == plain


def test_a_view_hides_what_the_seat_has_not_seen():
    env = vandtia_v0.env()
    seats = {"hand": "4 7 7", "down": "3 9"}, {"hand": "5 5 9 A", "known": "5 5", "up": "8"}
    env.reset(options={"position": hands(*seats, stock="Q 8", pile="5 6")})
    view = env.view("player_0")
    assert (view["stock"], view["pile"]) == ("? ?", "5 6")
    assert view["seats"] == [
        {"hand": "4 7 7", "known": "", "up": "", "down": "? ?"},
        {"hand": "5 5 ? ?", "known": "5 5", "up": "8", "down": ""},
    ]


@pytest.mark.parametrize(
    ("module", "position", "cause"),
    [
        (vandtia_v0, hands("4 Z", "5"), "unknown card 'Z'"),
        (vandtia_v0, hands("4 ?", "5"), "every card named"),
        (vandtia_v0, hands("X", "5"), "needs the rule jokers"),
        (vandtia_v0, hands("4 4 4", "4 4"), "5 copies of 4"),
        (vandtia_v0, hands("4", "5", "6"), "3 seats, but the table has 2"),
        (vandtia_v0, hands("4", "5 5 5", stock="9"), "seat 0 has a hand of under three"),
        (vandtia_v0, hands("4", ""), "seat 1 is empty"),
        (vandtia_v0, hands("4", "5", out=[1]), "seat 1 is out, but has cards"),
        (vandtia_v0, hands("4", "", out=[1]), "the game is over"),
        (vandtia_v0, hands("4", "5", out=[7]), "seat 7"),
        (vandtia_v0, hands({"hand": "4", "known": "5"}, "5"), "known cards not in its hand"),
        (vandtia_v0, hands({"down": "4 5 6 7"}, "5"), "more than three face-down"),
        (vandtia_v0, hands("4", "5", turn=2), "turn is 2"),
        (vandtia_v0, hands("3 4 5 6 7 8", "3 4 5 6 7 8", phase="swap"), "needs the rule swap"),
        (vandtia_v0, hands("4", "5", phase="stack", pile="3"), "has no pile"),
        (vandtia_v0, hands("4", "5", phase="over"), "has not ended"),
        (vandtia_v0, hands("4", "5", piles="3"), "did you mean 'pile'"),
        (vandtia_v0, hands("4", "5", format_version=2, tricks=1), "version 2 is newer"),
        (vandtia_v0, {}, "seats: is required"),
        (vandtia_v0, "4 5", "should be a table"),
        (vandatta_v0, hands("4H", "5H"), "pile: is required"),
        (vandatta_v0, hands("4", "5H", pile="2C"), "unknown card '4'"),
        (vandatta_v0, hands("4H", "4H", pile="2C"), "2 copies of 4H"),
        (vandatta_v0, hands("4H", "5H", pile="8C"), "no suit is named"),
        (vandatta_v0, hands("4H", "5H", pile="7C", suit="H"), "not an 8"),
        (vandatta_v0, hands("4H", "", pile="7C"), "seat 1 is empty"),
        (vandatta_v0, hands("4H", "5H", pile="7C", phase="more"), "another of its rank"),
        (vandatta_v0, hands("4H", "5H", pile="7C", phase="lappen"), "manual"),
        (vandatta_v0, hands("4H", "5H", pile="7C", drawn=4), "drawn"),
        (vandatta_v0, hands("4H", "5H", pile="7C", deal=1), "deal is 1"),
    ],
)
def test_an_impossible_position_is_refused_and_the_game_goes_on(module, position, cause):
    env, untouched = module.env(players=2), module.env(players=2)
    env.reset(seed=0)
    untouched.reset(seed=0)
    with pytest.raises(PositionError, match=cause):
        env.reset(seed=9, options={"position": position})
    assert env.position() == untouched.position()
    env.reset()
    untouched.reset()
    assert env.position() == untouched.position()


def cards_in_play(position):
    zones = [position["pile"], position["stock"], position["gone"]]
    zones += [seat.get(key, "") for seat in position["seats"] for key in ("hand", "up", "down")]
    return Counter(" ".join(zones).split())


@settings(max_examples=250)
@given(data=st.data(), seed=SEEDS)
def test_a_damaged_position_is_refused_or_plays_soundly(module, data, seed):
    env = module.env(**data.draw(tables(module)) | {"max_moves": 60})
    env.reset(seed=seed)
    deck = cards_in_play(env.position())
    for _, move in zip(range(seed % 50), choices(env, seed), strict=False):
        env.step(move)
    try:
        env.reset(options={"position": data.draw(mutated_data(env.position()))})
    except PositionError:
        return
    for move in choices(env, seed):
        env.step(move)
    assert is_over(env)
    assert cards_in_play(env.position()) == deck
