"""Vändåtta positions as plain data: reading, checking and writing them."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from vandtia_env.engine.jit import Struct
from vandtia_env.engine.positions import (
    Cards,
    Position,
    Versioned,
    check_cards,
    demand,
    rank_of,
    read_suit,
)
from vandtia_env.games.shared import notation as shared
from vandtia_env.support.schema import AnyCase, Few, Schema, Whole

from .cards import CARDS, EIGHTS, MAX_CARDS, NAMES, NUMBERS, ORDINARY, SUIT_NAMES, as_text, fill
from .options import VandattaOptions, VandattaOptionsV1
from .state import MAX_SCORE, PHASES


def _spell_suit(suit: object) -> object:
    return read_suit(suit) or None if isinstance(suit, str) else suit


Suit = Literal["C", "D", "H", "S"]
hide = shared.hide


class Seat(Schema):
    hand: Cards = []
    known: Cards = []
    """Every draw is hidden in this game, so it is checked and then not kept."""
    score: Whole = Field(default=0, ge=0, le=MAX_SCORE)
    lappen: bool = False
    drew_on: Few[dict[Annotated[Suit, BeforeValidator(_spell_suit)], Whole]] = {}


class Written(Versioned):
    """A position as it was given."""

    seats: Few[Sequence[Seat]]
    pile: Cards
    phase: AnyCase[Literal["play", "more", "lappen", "over"]] = "play"
    turn: Whole = 0
    suit: Annotated[Suit | None, BeforeValidator(_spell_suit)] = None
    stock: Cards = []
    drawn: Whole = Field(default=0, ge=0)
    deal: Whole = Field(default=0, ge=0)
    gone: Cards = []
    """For readers of a view. A game does not need it: every card that is not named is gone."""

    @cached_property
    def cards(self) -> list[str]:
        return self.pile + self.stock + [card for seat in self.seats for card in seat.hand]


class SeatV1(Seat):
    grown: Whole = Field(default=0, ge=0)


class WrittenV1(Written):
    seats: Few[Sequence[SeatV1]]
    reversed: bool = False
    owed: Whole = Field(default=0, ge=0, le=MAX_CARDS)
    idle: Whole = Field(default=0, ge=0)
    recycled: Cards = []
    """What players remember, like `drew_on`. No rule reads it, and the stock need not agree."""


def read(position: object, options: VandattaOptions, state: Struct) -> None:
    shared.read(Written, _lay_out, position, options, state)


def read_v1(position: object, options: VandattaOptionsV1, state: Struct) -> None:
    shared.read(WrittenV1, _lay_out_v1, position, options, state)


def _lay_out_v1(given: WrittenV1, options: VandattaOptionsV1, game: Struct) -> None:
    _lay_out(given, options, game)
    check_cards(given.recycled, NAMES * options.deck_count)
    shared.read_order(given, options, game)
    if given.owed:
        demand(options.draw_two_card, "owed needs the rule draw_two_card")
        is_on_top = rank_of(given.pile[-1]) == options.draw_two_card
        demand(is_on_top, f"cards are owed, but the top card is no {options.draw_two_card}")
        demand(given.owed % 2 == 0, f"owed is {given.owed}, but cards are owed in twos")
        demand(not given.drawn, "drawn must be 0 while cards are owed")
    game.owed = given.owed
    fill(game.recycled, given.recycled)
    for player, seat in zip(game.seats, given.seats, strict=False):
        player.fewest = max(len(seat.hand) - seat.grown, 0)


def write(state: Struct) -> Position:
    return _written(shared.plain(state))


def write_v1(state: Struct) -> Position:
    game = shared.plain(state)
    return shared.extended(
        _written(game),
        [{"grown": player.hand_size - player.fewest} for player in game.seats[: game.players]],
        reversed=game.reversed,
        owed=game.owed,
        idle=game.idle,
        recycled=as_text(game.recycled),
    )


def _written(game: Struct) -> Position:
    named = {"suit": SUIT_NAMES[game.suit]} if EIGHTS >> game.top & 1 else {}
    return (
        shared.write_middle(game, NAMES, PHASES, **named)
        | {
            "gone": as_text(game.gone),
            "drawn": game.drawn,
            "deal": game.deal,
            "seats": [
                {
                    "hand": as_text(player.hand),
                    "score": player.score,
                    "lappen": player.lappen,
                    "drew_on": dict(compress(zip(SUIT_NAMES, player.since[:]), player.drew_on[:])),  # noqa: B905
                }
                for player in game.seats[: game.players]
            ],
        }
    )


def _lay_out(given: Written, options: VandattaOptions, game: Struct) -> None:
    _check(given, options, game)
    shared.lay_out_middle(given, game, NUMBERS, PHASES)
    game.drawn, game.deal, game.top = given.drawn, given.deal, NUMBERS[given.pile[-1]]
    game.suit = SUIT_NAMES.index(given.suit or given.pile[-1][-1])
    fill(game.pile, given.pile)
    if len(given.cards) < CARDS * game.decks:
        fill(game.gone, list((Counter(NAMES * game.decks) - Counter(given.cards)).elements()))
    for player, seat in zip(game.seats[: game.players], given.seats, strict=True):
        fill(player.hand, seat.hand)
        player.hand_size, player.score, player.lappen = len(seat.hand), seat.score, seat.lappen
        player.fewest = player.hand_size
        for suit, since in seat.drew_on.items():
            player.drew_on[SUIT_NAMES.index(suit)] = True
            player.since[SUIT_NAMES.index(suit)] = min(since, len(seat.hand))
    if given.phase == "over":
        scores = [seat.score for seat in given.seats]
        game.winners = sum(1 << seat for seat, score in enumerate(scores) if score == min(scores))


def _is_ordinary(card: str) -> bool:
    return bool(ORDINARY >> NUMBERS[card] & 1)


def _check(given: Written, options: VandattaOptions, game: Struct) -> None:
    shared.check_seats_and_cards(given, options, NAMES * options.deck_count)
    demand(given.pile, "the pile is empty")
    if rank_of(given.pile[-1]) == "8":
        demand(given.suit, "the top card is an 8, but no suit is named")
    else:
        demand(not given.suit, "a suit is named, but the top card is not an 8")
    draws, deals = game.draws, options.deals
    demand(given.drawn <= draws, f"drawn is {given.drawn}, but a turn has {draws} draws at most")
    demand(given.deal < deals, f"deal is {given.deal}, but deals = {deals} ends with {deals - 1}")
    for number, seat in enumerate(given.seats):
        name = f"seat {number}"
        demand(seat.hand or given.phase == "over", f"{name} is empty, but the game is not over")
        demand(len(seat.hand) <= 1 or not seat.lappen, f"{name} said lappen, but has more cards")
        demand(min(seat.drew_on.values(), default=0) >= 0, f"{name} has a drew_on below 0")
    _check_phase(given, options)


def _check_phase(given: Written, options: VandattaOptions) -> None:
    phase, top, hand = given.phase, given.pile[-1], given.seats[given.turn].hand
    demand(phase == "play" or given.drawn == 0, f"drawn must be 0 in phase {phase}")
    if phase == "more":
        demand(
            _is_ordinary(top) and any(rank_of(card) == rank_of(top) for card in hand),
            "phase more needs an ordinary top card, and another of its rank in the hand on turn",
        )
    elif phase == "lappen":
        demand(options.lappen == "manual", 'phase lappen needs the rule lappen = "manual"')
        demand(
            len(hand) == 1 and _is_ordinary(hand[0]) and rank_of(top) != "A",
            "phase lappen needs a single ordinary card in the hand on turn, and no ace on top",
        )
    elif phase == "over":
        demand(
            sum(not seat.hand for seat in given.seats) == 1 and given.deal == options.deals - 1,
            "phase over needs the last deal, and exactly one empty hand",
        )
