"""Worked examples of docs/vandtia.md."""

from functools import partial

import pytest
from tables import Table

from vandtia_env import vandtia_v0

table = partial(Table, vandtia_v0)


def dealt(**options):
    env = vandtia_v0.env(**options)
    env.reset(seed=3)
    return env.position()


# Deal and set-up


@pytest.mark.parametrize(
    ("options", "cards"),
    [
        ({}, 52),
        ({"players": 5}, 52),
        ({"players": 6}, 104),
        ({"decks": 2}, 104),
        ({"jokers": True}, 54),
        ({"players": 8, "jokers": True}, 108),
    ],
)
def test_each_seat_is_dealt_three_times_three_and_the_rest_is_stock(options, cards):
    position = dealt(**options)
    assert len(position["seats"]) == options.get("players", 2)
    for seat in position["seats"]:
        assert [len(seat[zone].split()) for zone in ("hand", "up", "down")] == [3, 3, 3]
    assert len(position["stock"].split()) == cards - 9 * len(position["seats"])
    assert (position["phase"], position["turn"], position["pile"]) == ("stack", 0, "")


def test_without_stacking_play_starts_at_once():
    assert dealt(stacking=False)["phase"] == "play"


def test_a_card_stacked_on_an_opponent_is_replaced_from_the_stock():
    seats = {"hand": "4 6 7", "up": "K Q J"}, {"hand": "3 3 3", "up": "4 5 8"}
    game = table(*seats, phase="stack", stock="K 9").play("stack 4 on +1")
    game.seat_shows(1, up="4 4 5 8").seat_shows(0, hand="6 7 K")
    assert game.legal == {"stack K on +0", "done"}


def test_stacking_needs_a_card_to_draw_but_every_seat_is_asked():
    seats = {"hand": "4 4 7", "up": "4"}, {"hand": "3 3 3", "up": "3"}
    game = table(*seats, phase="stack", stock="K").play("stack 4 on +0")
    assert game.legal == {"done"}
    assert game.play("done").shows(phase="stack", turn=1).legal == {"done"}
    game.play("done").shows(phase="play", turn=0)


def test_stacking_counts_seats_from_the_player():
    seats = {"hand": "3 3 3", "up": "9"}, {"hand": "4 4 4", "up": "K"}, {"hand": "9 K Q"}
    game = table(*seats, phase="stack", turn=2, stock="5 6")
    assert game.legal == {"stack 9 on +1", "stack K on +2", "done"}


def test_swap_starts_with_six_in_hand_of_which_three_were_seen():
    position = dealt(swap=True)
    assert position["phase"] == "swap"
    for seat in position["seats"]:
        assert [len(seat[zone].split()) for zone in ("hand", "known", "up")] == [6, 3, 0]


@pytest.mark.parametrize(("stacking", "then"), [(True, "stack"), (False, "play")])
def test_swap_lays_three_cards_a_seat(stacking, then):
    seats = {"hand": "3 4 K K A 2", "known": "3 4 K"}, "5 6 7 8 9 J"
    game = table(*seats, phase="swap", rules={"swap": True, "stacking": stacking})
    assert game.legal == {"table 2", "table 3", "table 4", "table K", "table A"}
    game.play("table K", "table A").shows(turn=0).play("table 2").shows(turn=1, phase="swap")
    game.seat_shows(0, hand="3 4 K", known="3 4", up="K A 2")
    game.play("table J", "table 9", "table 8").shows(turn=0, phase=then)


# A turn


def test_who_can_play_must_and_may_split_a_set():
    game = table("4 7 7 10", "3 3 3", pile="7", stock="K")
    assert game.legal == {"play 7x1", "play 7x2", "play 10x1"}


def test_with_nothing_that_fits_it_is_chance_or_pickup():
    game = table({"hand": "4 5 6", "up": "A"}, "3 3 3", pile="Q", stock="K")
    assert game.legal == {"chance", "pickup"}


def test_chance_needs_a_stock():
    assert table("4", "3", pile="Q").legal == {"pickup"}


def test_a_chance_card_of_the_top_rank_is_played():
    game = table("4 5 6", "3 3 3", pile="Q", stock="Q 9").play("chance")
    game.shows(pile="Q Q", stock="9", turn=1).seat_shows(0, hand="4 5 6")


def test_a_low_chance_card_goes_to_the_hand_with_the_pile_in_full_view():
    game = table("4 5 6", "3 3 3", pile="8 Q", stock="9 K").play("chance")
    game.shows(pile="", stock="K", turn=1).seat_shows(0, hand="4 5 6 8 9 Q", known="8 9 Q")


@pytest.mark.parametrize(("card", "pile"), [("10", ""), ("2", "Q 2")])
def test_special_cards_work_in_a_chance_and_in_a_flip(card, pile):
    table("4 5 6", "3 3 3", pile="Q", stock=card).play("chance").shows(pile=pile, turn=0)
    table({"down": f"{card} 3"}, "3", pile="Q").play("flip").shows(pile=pile, turn=0)


def test_the_draw_comes_before_the_extra_play_of_a_two():
    game = table("2 5 6", "4 4 4", pile="A", stock="3 K").play("play 2x1")
    assert game.shows(pile="A 2", turn=0).legal == {"play 3x1", "play 5x1", "play 6x1"}


def test_two_twos_give_one_extra_play():
    table("2 2 5 6", "4").play("play 2x2", "play 5x1").shows(turn=1)


def test_a_hand_of_three_or_more_draws_nothing():
    table("4 5 6 7", "3 3 3", stock="K").play("play 4x1").shows(stock="K")


def test_a_four_of_a_kind_burns_whoever_began_it():
    game = table("9 9 4", "3 3 3", pile="5 9 9").play("play 9x2")
    game.shows(pile="", turn=0).seat_shows(0, hand="4")


def test_equal_cards_on_both_sides_of_a_two_do_not_burn():
    table("9 9 4", "3 3 3", pile="9 9 2").play("play 9x2").shows(pile="9 9 2 9 9", turn=1)


def test_more_than_four_burn_too():
    game = table("9 9 9 4", "3", pile="9 9 9", rules={"decks": 2})
    game.play("play 9x3").shows(pile="", turn=0)


def test_known_copies_are_played_first():
    game = table({"hand": "5 5 5 9", "known": "5 5"}, "3").play("play 5x1")
    game.seat_shows(0, hand="5 5 9", known="5")


# The endgame


def test_a_last_hand_ten_leads_straight_to_the_face_up_cards():
    game = table({"hand": "10", "up": "4 4 K", "down": "3"}, "5", pile="A").play("play 10x1")
    assert game.legal == {"play 4x1", "play 4x2", "play Kx1"}


def test_a_move_never_mixes_hand_and_table():
    assert table({"hand": "4", "up": "4 4"}, "5").legal == {"play 4x1"}


def test_picking_up_leaves_the_face_up_cards_where_they_are():
    game = table({"up": "4 K", "down": "3"}, "5", pile="A").play("pickup")
    game.shows(turn=1).seat_shows(0, hand="A", up="4 K")


def test_a_flip_takes_the_first_face_down_card_and_is_the_only_move():
    game = table({"down": "3 A"}, "5", pile="J")
    assert game.legal == {"flip"}
    game.play("flip").shows(pile="", turn=1).seat_shows(0, hand="3 J", known="3 J", down="A")


def test_the_last_face_down_card_wins_if_it_fits():
    game = table({"down": "J"}, "5", "6", pile="J").play("flip")
    assert game.shows(phase="over").rewards == [1, -0.5, -0.5]


def test_the_limit_truncates_but_not_a_finishing_move():
    stopped = table("4 5", "6", rules={"max_moves": 1}).play("play 4x1").env
    assert all(stopped.truncations.values())
    assert not any(stopped.terminations.values())
    assert not any(stopped.rewards.values())
    assert table("4", "6", rules={"max_moves": 1}).play("play 4x1").rewards == [1, -1]


# House rules


def test_after_a_resetting_seven_the_next_player_may_play_anything():
    game = table("7 9", "3 K", pile="A", rules={"sevens_reset": True}).play("play 7x1")
    assert game.shows(turn=1).legal == {"play 3x1", "play Kx1"}


def test_four_resetting_sevens_burn():
    game = table("7 7 9", "3", pile="7 7", rules={"sevens_reset": True})
    game.play("play 7x2").shows(pile="", turn=0)


def test_a_joker_fits_anywhere_and_gives_another_play():
    game = table("X 3", "K", pile="A", rules={"jokers": True}).play("play Xx1")
    assert game.shows(turn=0).legal == {"play 3x1"}


def test_jokers_and_twos_make_no_four_together():
    game = table("X X 3", "K", pile="2 2", rules={"jokers": True})
    game.play("play Xx2").shows(pile="2 2 X X")
    game = table("X X 3", "K", pile="X X", rules={"jokers": True, "decks": 2})
    game.play("play Xx2").shows(pile="")


NO_SPECIAL_FINISH = {"no_special_finish": True}


def test_a_last_face_down_ten_is_taken_up_without_burning():
    game = table({"down": "10"}, "6 7", pile="5 J", rules=NO_SPECIAL_FINISH).play("flip")
    game.shows(pile="", turn=1).seat_shows(0, hand="5 10 J")


@pytest.mark.parametrize("card", ["A", "2", "10", "X"])
def test_holding_only_a_barred_card_one_picks_up_nothing(card):
    game = table(card, "6 7", rules=NO_SPECIAL_FINISH | {"jokers": True})
    assert game.legal == {"pickup"}
    game.play("pickup").shows(turn=1).seat_shows(0, hand=card)


def test_all_but_the_last_of_a_barred_set_may_be_played():
    assert table("A A A", "6", rules=NO_SPECIAL_FINISH).legal == {"play Ax1", "play Ax2"}
    assert "play Ax3" in table("A A A", "6 6 6", stock="4", rules=NO_SPECIAL_FINISH).legal


def test_the_game_is_shared_when_just_barred_cards_remain():
    game = table("10 A A", "A", pile="K", rules=NO_SPECIAL_FINISH).play("play 10x1")
    assert game.rewards == [0, 0]


def test_free_pickup_needs_a_pile():
    rules = {"free_pickup": True}
    game = table("9 9 9", "3 3 3", pile="4", stock="K", rules=rules)
    assert game.legal == {"play 9x1", "play 9x2", "play 9x3", "chance", "pickup"}
    assert game.play("pickup").legal == {"play 3x1", "play 3x2", "play 3x3"}
    assert table({"down": "3"}, "3", pile="4", rules=rules).legal == {"flip"}


PLAY_TO_LAST = {"play_to_last": True}


def test_rewards_follow_the_order_of_going_out():
    game = table("3 4", "10", "6", turn=1, rules=PLAY_TO_LAST).play("play 10x1", "play 6x1")
    assert game.shows(out=[1, 2]).rewards == [-1, 1, 0]


def test_seats_that_are_out_are_skipped():
    table("3 4", "", "6 7", out=[1], rules=PLAY_TO_LAST).play("play 3x1").shows(turn=2)


def test_those_still_in_share_the_places_that_are_left():
    game = table("3 4", "", "6 7", out=[1], rules=PLAY_TO_LAST | {"max_moves": 1})
    assert list(game.play("play 3x1").env.rewards.values()) == [-0.5, 1, -0.5]
    game = table("10 A", "", "A", out=[1], pile="4", rules=PLAY_TO_LAST | NO_SPECIAL_FINISH)
    assert game.play("play 10x1").rewards == [-0.5, 1, -0.5]
