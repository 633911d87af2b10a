"""Vändåtta positions as plain data: reading, checking, writing, and hiding unseen cards."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from vandtia_env.engine.jit import Struct
from vandtia_env.engine.positions import (
    Cards,
    Position,
    Versioned,
    check_cards,
    check_table,
    demand,
    join,
    masked,
    rank_of,
    read_suit,
)
from vandtia_env.engine.state import FINISHED
from vandtia_env.errors import PositionError
from vandtia_env.games.shared.house_rules import MAX_IDLE
from vandtia_env.games.vandatta.cards import MAX_CARDS, NAMES, SUIT_NAMES, cards_in, fill
from vandtia_env.games.vandatta.options import VandattaOptions, VandattaOptionsV1
from vandtia_env.games.vandatta.state import MAX_SCORE, PHASES, PLAYING
from vandtia_env.support.schema import AnyCase, Few, Schema, Whole


def _spell_suit(suit: object) -> object:
    return read_suit(suit) or None if isinstance(suit, str) else suit


Suit = Literal["C", "D", "H", "S"]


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

    @property
    def cards(self) -> list[str]:
        return self.pile + self.stock + [card for seat in self.seats for card in seat.hand]


def read(position: object, options: VandattaOptions, game: Struct) -> None:
    """Check a position, and put it in `game`, a blank state."""
    lay_out(Written.parse(position, PositionError, "position"), options, game)


def lay_out(given: Written, options: VandattaOptions, game: Struct) -> None:
    _check(given, options)

    pile, stock = _numbers(given.pile), _numbers(given.stock)
    game.turn, game.drawn, game.deal = given.turn, given.drawn, given.deal
    fill(game.pile, given.pile)
    game.pile_order[: len(pile)], game.pile_size, game.top = pile, len(pile), pile[-1]
    game.suit = SUIT_NAMES.index(given.suit or given.pile[-1][-1])
    game.stock[: len(stock)], game.stock_size = stock[::-1], len(stock)
    fill(game.gone, list((Counter(NAMES * options.deck_count) - Counter(given.cards)).elements()))
    for player, seat in zip(game.seats, given.seats, strict=False):
        fill(player.hand, seat.hand)
        player.hand_size, player.score, player.lappen = len(seat.hand), seat.score, seat.lappen
        player.fewest = player.hand_size
        for suit, since in seat.drew_on.items():
            player.drew_on[SUIT_NAMES.index(suit)] = True
            player.since[SUIT_NAMES.index(suit)] = min(since, len(seat.hand))
    if given.phase == "over":
        scores = [seat.score for seat in given.seats]
        game.phase, game.status, game.due = PLAYING, FINISHED, True
        game.winners = sum(1 << seat for seat, score in enumerate(scores) if score == min(scores))
    else:
        game.phase = PHASES.index(given.phase)


def _numbers(cards: list[str]) -> list[int]:
    return [NAMES.index(card) for card in cards]


def _is_ordinary(card: str) -> bool:
    return rank_of(card) not in ("A", "8")


def _check(given: Written, options: VandattaOptions) -> None:
    check_table(options, len(given.seats), given.turn)
    for cards in (given.cards, given.gone):
        check_cards(cards, NAMES * options.deck_count)
    demand(given.pile, "the pile is empty")
    if rank_of(given.pile[-1]) == "8":
        demand(given.suit, "the top card is an 8, but no suit is named")
    else:
        demand(not given.suit, "a suit is named, but the top card is not an 8")
    draws, deals = options.settings()["draws"], options.deals
    demand(given.drawn <= draws, f"drawn is {given.drawn}, but a turn has {draws} draws at most")
    demand(given.deal < deals, f"deal is {given.deal}, but deals = {deals} ends with {deals - 1}")
    for number, seat in enumerate(given.seats):
        name = f"seat {number}"
        demand(seat.hand or given.phase == "over", f"{name} is empty, but the game is not over")
        demand(Counter(seat.known) <= Counter(seat.hand), f"{name} has known cards not in its hand")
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


def write(game: Struct) -> Position:
    on_eight = rank_of(NAMES[game.top]) == "8"
    return {
        "phase": "over" if game.status == FINISHED else PHASES[game.phase],
        "turn": int(game.turn),
        "pile": join(game.pile_order[: game.pile_size], NAMES),
        **({"suit": SUIT_NAMES[game.suit]} if on_eight else {}),
        "stock": join(game.stock[: game.stock_size][::-1], NAMES),
        "gone": join(cards_in(game.gone), NAMES),
        "drawn": int(game.drawn),
        "deal": int(game.deal),
        "seats": [
            {
                "hand": join(cards_in(player.hand), NAMES),
                "score": int(player.score),
                "lappen": bool(player.lappen),
                "drew_on": {
                    name: int(player.since[suit])
                    for suit, name in enumerate(SUIT_NAMES)
                    if player.drew_on[suit]
                },
            }
            for player in game.seats[: game.players]
        ],
    }


def hide(position: Position, observer: int) -> Position:
    """The position with a question mark for every card that `observer` has not seen."""
    seats = [
        seat if number == observer else seat | {"hand": masked(seat["hand"])}
        for number, seat in enumerate(position["seats"])
    ]
    return position | {"stock": masked(position["stock"]), "seats": seats}


class SeatV1(Seat):
    grown: Whole = Field(default=0, ge=0)


class WrittenV1(Written):
    seats: Few[Sequence[SeatV1]]
    reversed: bool = False
    owed: Whole = Field(default=0, ge=0, le=MAX_CARDS)
    idle: Whole = Field(default=0, ge=0)
    recycled: Cards = []
    """What players remember, like `drew_on`. No rule reads it, and the stock need not agree."""


def read_v1(position: object, options: VandattaOptionsV1, game: Struct) -> None:
    given = WrittenV1.parse(position, PositionError, "position")
    lay_out(given, options, game)
    check_cards(given.recycled, NAMES * options.deck_count)
    if given.reversed:
        demand(options.reverse_card, "reversed needs the rule reverse_card")
    if given.owed:
        demand(options.draw_two_card, "owed needs the rule draw_two_card")
        is_on_top = rank_of(given.pile[-1]) == options.draw_two_card
        demand(is_on_top, f"cards are owed, but the top card is no {options.draw_two_card}")
        demand(given.owed % 2 == 0, f"owed is {given.owed}, but cards are owed in twos")
        demand(not given.drawn, "drawn must be 0 while cards are owed")
    game.reversed, game.owed, game.idle = given.reversed, given.owed, min(given.idle, MAX_IDLE)
    fill(game.recycled, given.recycled)
    for player, seat in zip(game.seats, given.seats, strict=False):
        player.fewest = max(len(seat.hand) - seat.grown, 0)


def write_v1(game: Struct) -> Position:
    position = write(game)
    seats = [
        seat | {"grown": int(player.hand_size - player.fewest)}
        for seat, player in zip(position.pop("seats"), game.seats, strict=False)
    ]
    return position | {
        "reversed": bool(game.reversed),
        "owed": int(game.owed),
        "idle": int(game.idle),
        "recycled": join(cards_in(game.recycled), NAMES),
        "seats": seats,
    }
