"""Worked examples of docs/vandatta.md."""

from functools import partial
from itertools import product

import pytest
from tables import Table, is_over, legal_moves

from vandtia_env import vandatta_v0

table = partial(Table, vandatta_v0)
MANUAL = {"lappen": "manual"}


# The deal


def test_the_start_card_is_never_an_eight_and_an_ace_costs_everybody_a_card():
    env, starts = vandatta_v0.env(), set()
    for seed in range(600):
        env.reset(seed=seed)
        position = env.position()
        starts.add(position["pile"][:-1])
        sizes = [len(seat["hand"].split()) for seat in position["seats"]]
        assert sizes == [8 if position["pile"].startswith("A") else 7] * 4
        assert position["turn"] == 0
    assert starts == {"2", "3", "4", "5", "6", "7", "9", "10", "J", "Q", "K", "A"}


# A turn


def test_what_may_be_played_on_an_ordinary_card():
    game = table("9H 5S 8C AH AS 7D", "2C", pile="5H", stock="KC")
    eights = {f"play 8C as {suit}" for suit in "CDHS"}
    assert game.legal == {"play 9H", "play 5S", "play AH", "draw"} | eights


def test_an_eight_takes_neither_an_ace_nor_another_eight():
    game = table("8C 4D", "2C 2S AS 8S", pile="5H", stock="KC").play("play 8C as S")
    assert game.legal == {"play 2S", "draw"}


@pytest.mark.parametrize(("own", "named"), list(product("CDHS", repeat=2)))
def test_any_eight_names_any_suit(own, named):
    game = table(f"8{own} 4D 6D", "2C 3D 4H 5S", pile="9H").play(f"play 8{own} as {named}")
    follower = next(card for card in ("2C", "3D", "4H", "5S") if card.endswith(named))
    assert game.shows(pile=f"9H 8{own}", suit=named, turn=1).legal == {f"play {follower}", "draw"}


def test_the_named_suit_holds_while_the_pile_is_reshuffled_and_a_player_passes():
    game = table("2S 3S", "2C 7H", pile="3D 4D 5D 6D 8C", suit="H", stock="KC")
    game.play("draw", "draw", "draw", "pass").shows(pile="8C", suit="H", turn=1)
    assert game.legal == {"play 7H", "draw"}


def test_a_named_suit_ends_with_its_deal():
    env, on_spades = vandatta_v0.env(players=2, deals=2), 0
    seats = [{"hand": "2S"}, {"hand": "2C"}]
    for seed in range(40):
        env.reset(seed=seed, options={"position": {"pile": "8C", "suit": "S", "seats": seats}})
        env.step(vandatta_v0.MOVES.index("play 2S"))
        position, legal = env.position(), legal_moves(env)
        assert position["deal"] == 1
        assert "suit" not in position
        top, hand = position["pile"], position["seats"][1]["hand"].split()
        fits = {card for card in hand if top[-1] == card[-1] or card[:-1] in (top[:-1], "8")}
        assert {vandatta_v0.MOVES[move].split()[1] for move in legal[:-1]} == fits
        on_spades += top.endswith("S")
    assert on_spades < 20


def test_three_draws_are_three_even_across_a_reshuffle():
    game = table("2S 3S", "2C", pile="3D 4D 6D 7D 5H", stock="KC").play("draw", "draw", "draw")
    assert game.legal == {"pass"}


def test_after_the_third_draw_one_may_play_or_pass():
    game = table("2S 3S", "2C", pile="5H", stock="KC QC 9H JC").play("draw", "draw", "draw")
    assert game.legal == {"play 9H", "pass"}


def test_a_set_is_followed_by_the_suit_of_its_last_card():
    game = table("9H 9S 9D 2D 3D", "4H 4S", pile="5H", stock="KC").play("play 9H")
    assert game.shows(phase="more", turn=0).legal == {"play 9S", "play 9D", "done"}
    assert game.play("play 9S", "done").legal == {"play 4S", "draw"}


def test_stopping_short_of_a_set_cannot_be_seen():
    stopped = table("9H 9S 2D", "4H 4S", pile="5H", stock="KC").play("play 9H", "done").env
    had_no_more = table("9H KC 2D", "4H 4S", pile="5H", stock="9S").play("play 9H").env
    for key, seen in stopped.observe("player_1").items():
        assert (seen == had_no_more.observe("player_1")[key]).all()
    assert stopped.view("player_1") == had_no_more.view("player_1")
    assert stopped.infos == had_no_more.infos


def test_an_ace_deals_to_the_others_and_starts_a_fresh_turn():
    game = table("2C", "AH 3S 4S", "2D", turn=1, drawn=2, pile="5H", stock="KC QC JC")
    game.play("play AH").shows(turn=1, drawn=0)
    game.seat_shows(2, hand="2D KC").seat_shows(0, hand="2C QC")


def test_aces_and_eights_go_on_an_ace_one_at_a_time():
    game = table("AH AS 8D 8C", "2C", pile="5H", stock="KC QC JC").play("play AH")
    assert {"play AS", "play 8D as C"} <= game.shows(phase="play").legal
    game.play("play 8D as C").shows(phase="play", turn=1)


def test_a_draw_from_nothing_is_skipped():
    game = table("AH 3S", "2C", "2D", pile="5H").play("play AH")
    game.seat_shows(1, hand="2C 5H").seat_shows(2, hand="2D")


@pytest.mark.parametrize("card", ["8H", "AH"])
def test_a_special_last_card_and_no_stock_leave_a_pass(card):
    assert table(card, "2C", pile="5H").legal == {"pass"}


def test_with_nothing_to_draw_a_player_who_can_play_must():
    assert table("6H 2S", "2C", pile="5H").legal == {"play 6H"}


def test_players_who_never_play_are_truncated():
    env = vandatta_v0.env(players=2)
    env.reset(seed=0)
    draw, pass_ = (vandatta_v0.MOVES.index(move) for move in ("draw", "pass"))
    moves = 0
    while not is_over(env):
        legal = legal_moves(env)
        env.step(draw if draw in legal else pass_ if pass_ in legal else legal[0])
        moves += 1
    assert moves == 10_000
    assert all(env.truncations.values())
    assert not any(env.rewards.values())


# Lappen


def test_lappen_is_said_for_the_player_and_lasts_until_a_draw():
    game = table("7H 3S", "2C 2D", pile="5H", stock="KC QC JC 9C").play("play 7H")
    game.shows(turn=1).seat_shows(0, lappen=True)
    game.play("draw", "draw", "draw", "pass", "draw").seat_shows(0, lappen=False)


def test_keeping_quiet_costs_three_cards():
    game = table("7H 3S", "2C", pile="5H", stock="KC QC JC 9C", rules=MANUAL).play("play 7H")
    assert game.shows(phase="lappen").legal == {"lappen", "done"}
    game.play("done").shows(turn=1).seat_shows(0, hand="3S KC QC JC", lappen=False)


def test_lappen_is_asked_for_after_a_set_that_was_cut_short():
    game = table("7H 7S", "2C", pile="5H", stock="KC", rules=MANUAL).play("play 7H", "done")
    game.shows(phase="lappen").play("lappen").shows(turn=1).seat_shows(0, hand="7S", lappen=True)


@pytest.mark.parametrize(("hand", "move", "turn"), [("7H 8S", "7H", 1), ("AH 3H", "AH", 0)])
def test_no_lappen_with_a_special_card_left_or_after_an_ace(hand, move, turn):
    game = table(hand, "2C", pile="5H", stock="KC", rules=MANUAL).play(f"play {move}")
    game.shows(phase="play", turn=turn).seat_shows(0, lappen=False)


# Scoring

LAST_DEAL = {"hand": "7H", "score": 16}, "8C AS KD", {"hand": "2D", "score": 20}


def test_the_lowest_totals_share_the_win():
    game = table(*LAST_DEAL, deal=1, pile="5H", stock="KC", rules={"deals": 2}).play("play 7H")
    assert game.rewards == [0.25, 0.25, -0.5]
    assert [info["score"] for info in game.env.infos.values()] == [16, 16, 21]


def test_the_next_deal_starts_one_seat_on_with_all_the_cards():
    game = table(*LAST_DEAL, pile="5H", stock="KC", rules={"deals": 2}).play("play 7H")
    game.shows(deal=1, turn=1, gone="").seat_shows(2, score=21)
    assert not is_over(game.env)
    assert not any(game.env.rewards.values())


def test_points_are_paid_after_every_deal():
    rules = {"deals": 2, "reward": "points"}
    env = table("7H", "8C AS KD", "2D 3D", pile="5H", rules=rules).play("play 7H").env
    assert list(env.rewards.values()) == pytest.approx([0.6, -1.0, 0.4])
    assert env.last()[1] == pytest.approx(-1.0)
    env.step(legal_moves(env)[0])
    assert not any(env.rewards.values())
