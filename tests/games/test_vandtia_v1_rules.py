"""The house rules that only `vandtia_v1` has."""

import pytest
from tables import Table

from vandtia_env import load_agent, vandtia_v0, vandtia_v1
from vandtia_env.errors import OptionError, PositionError

SHITHEAD = {"preset": "shithead"}


def table(*seats, **position):
    return Table(vandtia_v1, *seats, **position)


def plays(*cards):
    return {f"play {card}x1" for card in cards}


def test_a_low_card_asks_for_equal_or_lower():
    rules = {"low_card": "7"}
    assert table("2 3 7 8 10 A", "4", pile="5 7", rules=rules).legal == plays(2, 3, 7, 10)
    assert table("7 7", "4", pile="9", rules=rules).legal == {"pickup"}


@pytest.mark.parametrize(("card", "hand"), [("4", "9 J K"), ("8", "7 8 9 J K")])
def test_a_chance_card_must_be_low_too(card, hand):
    game = table("9 J K", "4 4 4", pile="7", stock=card, rules={"low_card": 7})
    game.play("chance").seat_shows(0, hand=hand)


def test_glass_fits_on_anything_and_is_seen_through():
    game = table("3 5", "3 K A", pile="A", rules={"glass_card": "3"})
    assert game.play("play 3x1").legal == plays(3, "A")
    rules = {"glass_card": "3", "low_card": "7"}
    assert table("4 9", "K", pile="7 3 3", rules=rules).legal == plays(4)
    assert table("3 9", "K", pile="8 8", rules={"glass_card": 8}).legal == plays(3, 9)


def test_glass_is_a_rank_like_any_other_for_four_of_a_kind():
    rules = {"glass_card": "3"}
    game = table("9 K", "K", pile="9 9 9 3", rules=rules)
    game.play("play 9x1").shows(pile="9 9 9 3 9", turn=1)
    table("3 3 K", "K", pile="A 3 3", rules=rules).play("play 3x2").shows(pile="", turn=0)


def test_a_skip_happens_once_and_passes_over_seats_that_are_out():
    rules = {"skip_card": "8", "play_to_last": True}
    table("8 8 K", {}, "4", "5", out=[1], rules=rules).play("play 8x2").shows(turn=3)
    table("8 K", "4", rules=rules).play("play 8x1").shows(turn=0, pile="8")
    table("8", "4", "5", rules=rules).play("play 8x1").shows(turn=2, out=[0])
    table("8", "4", "5", pile="8 8 8", rules=rules).play("play 8x1").shows(turn=1, pile="")


def test_a_reverse_card_turns_the_order_unless_it_burns():
    rules = {"reverse_card": "9"}
    game = table({"down": "9 4"}, "4", "5", pile="5", rules=rules)
    game.play("flip").shows(turn=2, reversed=True).play("pickup").shows(turn=1)
    game = table("4 9", "4", "5", pile="9 9 9", rules=rules)
    game.play("play 9x1").shows(turn=0, pile="", reversed=False)
    game = table("4 9 9", "4", "5", reversed=True, rules=rules)
    game.play("play 9x2").shows(turn=1, reversed=False)


@pytest.mark.parametrize(
    ("hands", "rules", "starter"),
    [
        (["2 6 9", "4 K K", "4 A A"], {}, 1),
        (["3 6 9", "K K K", "5 A A"], {"glass_card": 3}, 2),
        (["2 2 10", "10 10 2", "7 7 7"], {"sevens_reset": True}, 0),
    ],
)
def test_the_lowest_ordinary_hand_card_starts(hands, rules, starter):
    seats = [{"hand": hand, "up": f"{up} J Q"} for hand, up in zip(hands, "355", strict=True)]
    game = table(*seats, phase="stack", turn=2, rules=rules | {"lowest_starts": True})
    game.play("done").shows(phase="play", turn=starter)


def test_with_no_set_up_the_lowest_card_starts_at_the_deal():
    env, order = vandtia_v1.env(players=5, stacking=False, lowest_starts=True), "3456789JQKA"
    for seed in range(30):
        env.reset(seed=seed)
        hands = [seat["hand"].split() for seat in env.position()["seats"]]
        lowest = [min((order.index(c) for c in hand if c in order), default=99) for hand in hands]
        assert env.position()["turn"] == lowest.index(min(lowest))


def test_shithead_has_no_second_play_after_a_two_and_no_chance():
    game = table("2 5 6", "4 4 9", pile="K", stock="Q J", rules=SHITHEAD).play("play 2x1")
    assert game.legal == {"play 4x1", "play 4x2", "play 9x1", "pickup"}
    table("2 5", "4", pile="2 2 2", rules=SHITHEAD).play("play 2x1").shows(turn=0, pile="")


def test_a_face_up_card_is_picked_up_with_the_pile():
    game = table({"up": "4 4 9", "down": "3"}, "5", pile="A", rules=SHITHEAD)
    assert game.legal == {"pickup with 4", "pickup with 9"}
    game.play("pickup with 4").shows(turn=1).seat_shows(0, hand="4 A", known="4 A", up="4 9")


def test_only_the_last_player_loses_and_shared_places_get_their_mean():
    assert table("5", "4", {}, out=[2], rules=SHITHEAD).play("play 5x1").rewards == [0.5, -1, 0.5]
    game = table("5 6", "4", {}, out=[2], rules=SHITHEAD | {"max_moves": 1}).play("play 5x1")
    assert list(game.env.rewards.values()) == [-0.25, -0.25, 0.5]


def test_an_option_beside_a_preset_overrides_it_and_survives_a_dump():
    options = vandtia_v1.env(preset="Shithead", swap=False, two_again=True).options
    assert (options.swap, options.two_again, options.free_pickup) == (False, True, True)
    again = vandtia_v1.env(**options.model_dump(exclude_defaults=True)).options
    assert again.settings() == options.settings()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"low_card": 7, "skip_card": "7"}, "low_card and skip_card both give the 7"),
        ({"glass_card": 7, "sevens_reset": True}, "glass_card and sevens_reset"),
        ({"low_card": "10"}, "low_card: should be '3'"),
        ({"low_card": True}, "needs a rank"),
        ({"reward": "loser"}, "needs play_to_last"),
        (SHITHEAD | {"play_to_last": False}, "needs play_to_last"),
        ({"preset": "palace"}, "shithead"),
    ],
)
def test_contradictions_are_refused(options, cause):
    with pytest.raises(OptionError, match=cause):
        vandtia_v1.env(**options)


def test_v0_points_to_v1():
    with pytest.raises(OptionError, match="vandtia_v1"):
        vandtia_v0.env(low_card=7)


def test_a_position_cannot_be_reversed_without_the_rule():
    with pytest.raises(PositionError, match="needs the rule reverse_card"):
        table("4", "5", reversed=True)


def test_idle_counts_moves_since_a_card_left_the_stock_or_the_table_or_burned():
    game = table("5 9", "4 6", pile="K")
    game.play("pickup", "play 4x1", "play 5x1").shows(idle=3)
    game.seat_shows(0, stuck_on="K")
    table("10 5", "4", pile="K", idle=126).play("play 10x1").shows(idle=0)
    table("5", "4", pile="K", idle=127).play("pickup").shows(idle=127)
    table({"up": "K A"}, "4", idle=9).play("play Kx1").shows(idle=0)


@pytest.mark.parametrize(
    ("seat", "rules", "move"),
    [
        ("3 3 K", {"glass_card": 3}, "play Kx1"),
        ("2 3 3 10", {"glass_card": 3}, "play 3x1"),
        ("9 9 K", {"skip_card": 9}, "play 9x2"),
        ({"up": "5 4"}, SHITHEAD, "pickup with 4"),
    ],
)
def test_greedy_saves_glass_and_picks_up_its_lowest_card(seat, rules, move):
    env = table(seat, "4", pile="8", rules=rules).env
    assert vandtia_v1.MOVES[load_agent("greedy", game="vandtia").act(env.last()[0])] == move
