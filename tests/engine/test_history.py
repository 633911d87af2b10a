"""What the rules emit, and who gets to see it."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import SEEDS, Table, choices, is_over, legal_moves, tables

from vandtia_env import vandatta_v0, vandatta_v1, vandtia_v0, vandtia_v1
from vandtia_env.authoring import with_unseen_shuffled
from vandtia_env.errors import OptionError, PositionError


def told(table, seat):
    return [tuple(event.values()) for event in table.env.history(f"player_{seat}")]


def test_a_drawn_card_is_a_count_to_the_others():
    table = Table(vandtia_v0, "4 5 10", "3 3 3", pile="K", stock="Q 9").play("play 10x1")
    seen_by_all = [("move", 0, "play 10x1"), ("burn", 0, 2, ["K", "10"])]
    assert told(table, 0) == [*seen_by_all, ("draw", 0, 1, ["Q"])]
    assert told(table, 1) == [*seen_by_all, ("draw", 0, 1)]


def test_a_failed_chance_is_shown_and_taken():
    table = Table(vandtia_v0, "4 5 6", "3 3 3", pile="8 Q", stock="9").play("chance")
    assert table.env.history("player_1") == [
        {"event": "move", "seat": 0, "move": "chance"},
        {"event": "show", "seat": 0, "cards": ["9"]},
        {"event": "take", "seat": 0, "count": 3, "cards": ["8", "Q", "9"]},
    ]


def test_going_out_skipping_and_reversing():
    rules = {"skip_card": 8, "reverse_card": 9, "play_to_last": True}
    table = Table(vandtia_v1, "8", "4", "9 K", rules=rules).play("play 8x1", "play 9x1")
    assert [event[:2] for event in told(table, 1)] == [
        *[("move", 0), ("out", 0), ("skip", 1), ("move", 2), ("reverse", 2)]
    ]


def test_stopping_short_leaves_no_trace():
    def after(hand, *moves):
        table = Table(vandatta_v0, hand, "2C 2D", pile="5H", rules={"history": 4}).play(*moves)
        return table, told(table, 1), table.env.observe("player_1")["history"].tolist()

    short, *seen = after("7H 7S 3D", "play 7H", "done")
    assert seen == list(after("7H 9S 3D", "play 7H")[1:])
    assert told(short, 0) == [("move", 0, "play 7H"), ("move", 0, "done")]


def test_a_reshuffle_and_the_end_of_a_deal():
    table = Table(vandatta_v1, "5S", "8C KD", pile="3D 5H", turn=1, rules={"deals": 2, "draws": 1})
    table.play("draw", "pass", "play 5S")
    events = told(table, 0)
    assert events[:3] == [("move", 1, "draw"), ("reshuffle", 1, 1), ("draw", 1, 1)]
    assert events[4:8] == [("move", 0, "play 5S"), ("out", 0), ("score", 1, 12), ("deal", 1, 1)]
    assert ("score", 1, 12, ["3D", "KD", "8C"]) in told(table, 1)
    own = [event[-1][0] for event in events[8:] if event[0] in ("dealt", "draw") and event[1] == 0]
    assert sorted(own) == sorted(table.env.position()["seats"][0]["hand"].split())
    assert not [event for event in events if event[:2] == ("dealt", 1)]


def as_in_an_array(event, observer, players):
    short = {key: value for key, value in event.items() if key != "cards" or len(value) == 1}
    return short | {"seat": (event["seat"] - observer) % players}


@pytest.mark.slow
@settings(max_examples=12)
@given(data=st.data(), seed=SEEDS, length=st.integers(1, 40))
def test_the_array_is_the_end_of_the_list(version, data, seed, length):
    options = data.draw(tables(version))
    env, observer = version.env(history=length, **options), seed % options["players"]
    env.reset(seed=seed)
    assert env.history("player_0") == []
    for number, move in enumerate(choices(env, seed)):
        env.step(move)
        if number % 29 == 0 or is_over(env):
            rows, events = (
                env.observe(f"player_{observer}")["history"],
                env.history(f"player_{observer}"),
            )
            last = [
                as_in_an_array(event, observer, options["players"]) for event in events[-length:]
            ]
            assert version.HISTORY.decode(rows) == last
            assert not rows[: length - len(last)].any()


@pytest.mark.slow
@settings(max_examples=30)
@given(data=st.data(), seed=SEEDS)
def test_games_that_differ_only_in_hidden_cards_give_the_same_history(version, data, seed):
    """Both get the same moves, until one is illegal or the player sees the games differ."""
    options, rng = data.draw(tables(version)), random.Random(seed)
    env, twin = version.env(history=12, **options), version.env(history=12, **options)
    agent = f"player_{seed % options['players']}"
    env.reset(seed=seed)
    for _, move in zip(range(rng.randrange(120)), choices(env, seed), strict=False):
        env.step(move)
    while not is_over(env):
        position = env.position()
        try:
            other = with_unseen_shuffled(position, env.view(agent), rng)
            twin.reset(seed=0, options={"position": other})
        except PositionError:
            return
        env.reset(seed=0, options={"position": position})
        for move in choices(env, seed):
            env.step(move)
            if move not in legal_moves(twin):
                break
            twin.step(move)
            if env.view(agent) != twin.view(agent) or shows_a_card(env.history(agent), agent):
                break
            assert env.history(agent) == twin.history(agent)
            assert np.array_equal(env.observe(agent)["history"], twin.observe(agent)["history"])
        if rng.random() < 0.1 or any(env.truncations.values()):
            return


def shows_a_card(history, agent):
    """A card that is turned up, or drawn by the player, may differ though the views then agree."""
    own = int(agent.removeprefix("player_"))
    return any(e["event"] == "show" or (e["event"], e["seat"]) == ("draw", own) for e in history)


@pytest.mark.parametrize("rows", [[1, 2, 3], [[99, 0, 0, 0, 0]], [[0.5, 0, 0, 0, 0]], "rows"])
def test_the_decoder_refuses_what_is_no_history(rows):
    with pytest.raises(OptionError, match="a history has rows of"):
        vandtia_v0.HISTORY.decode(rows)
