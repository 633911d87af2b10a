"""A whole game of Vändåtta that agrees with what the seat on turn sees.

No card of another hand is ever seen, but three things make some hands likelier than others. A call
of lappen, or the lack of one, tells whether a last card is ordinary. A draw suggests that the
player lacked the suit to follow, and no more than suggests it, since drawing is always allowed.
And players keep their sets for last, so a small hand is likely to hold one.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vandtia_env.games.chance import next_shuffles, next_word, shuffle
from vandtia_env.games.common import seat_after
from vandtia_env.games.compiling import Record, inlined
from vandtia_env.games.dealing import bring_to_top
from vandtia_env.games.positions import demand
from vandtia_env.games.reading import marked
from vandtia_env.games.vandatta.cards import (
    CARDS,
    EIGHTS,
    NAMES,
    ORDINARY,
    RANKS,
    SUITS,
    add,
    of_rank,
    of_suit,
    rank_of,
)
from vandtia_env.games.vandatta.observation import (
    AT,
    FIRST_SEAT,
    OF_SEAT,
    SCORE_DIGITS,
    SEAT_WIDTH,
)
from vandtia_env.games.vandatta.state import PHASES, from_stock, onto_pile

_PHASE_COUNT = len(PHASES)

# These are about as measured in games between good players: of two, and of more.
_AFTER_A_DRAW = (0.35, 0.05)
"""The odds of a card that would have fitted when its holder drew, against any other card's."""
_SET_APPEAL = (7.0, 2.5)
"""Over the size of the hand: the added odds of a rank that it holds already."""
_AGAINST_THE_CALL = 1e-9
"""Not 0, for a position may have left no card that agrees with the call."""


class _Hints(NamedTuple):
    """Sets of cards, and the odds that go with them."""

    ruled_out: int
    doubted: int
    doubted_odds: float
    matching: int
    matching_odds: float


def options_of(seen: dict[str, Any]) -> dict[str, Any]:
    return {name: seen[name] for name in ("players", "decks", "deals")} | {
        "lappen": "manual" if seen["manual_lappen"] else "auto",
        "reward": "points" if seen["points_reward"] else "win",
    }


def check(seen: dict[str, Any]) -> None:
    """Refuse a decoded observation whose cards do not add up, since `imagine` trusts them."""
    decks, shown = seen["decks"], np.sum([seen[heap] for heap in ("hand", "pile", "gone")], axis=0)
    most, name = shown.max(), NAMES[shown.argmax()]
    demand(most <= decks, f"it has {most} copies of {name}, but the decks hold {decks}")
    unseen = decks * CARDS - shown.sum()
    places = seen["stock_size"] + sum(seat["hand_size"] for seat in seen["seats"][1:])
    demand(unseen == places, f"{unseen} cards are unseen, but {places} are in the stock or hands")
    for field in ("top_rank", "top_suit", "suit"):
        demand(sum(seen[field]) == 1, f"{field} should have a single 1")
    top = SUITS * seen["top_rank"].index(1) + seen["top_suit"].index(1)
    demand(seen["pile"][top], "the top card is not in the pile")


@inlined
def imagine(observation: NDArray[np.int8], dice: Record, game: Record) -> None:
    """Fill `game`, a blank state, from an observation that `check` has passed."""
    game.seed = next_word(dice)
    next_shuffles(game)
    game.turn = observation[AT.seat]
    game.phase = marked(observation, AT.phase, _PHASE_COUNT)
    game.drawn, game.deal = observation[AT.drawn], observation[AT.deal]
    for steps in range(game.players):
        player = game.seats[seat_after(game, game.turn, steps)]
        _seat_player(observation, FIRST_SEAT + SEAT_WIDTH * steps, player)

    top = SUITS * marked(observation, AT.top_rank, RANKS) + marked(observation, AT.top_suit, SUITS)
    for card in range(CARDS):
        held, piled = observation[AT.hand + card], observation[AT.pile + card]
        for _ in range(held):
            add(game.seats[game.turn].hand, card)
        for _ in range(piled - (card == top)):
            onto_pile(game, card, 0)
        for _ in range(observation[AT.gone + card]):
            add(game.gone, card)
        for _ in range(game.decks - held - piled - observation[AT.gone + card]):
            game.stock[game.stock_size] = card
            game.stock_size += 1
    onto_pile(game, top, marked(observation, AT.suit, SUITS))

    for last_cards in (True, False):  # A last card is dealt while there is most to choose from.
        for steps in range(1, game.players):
            player = game.seats[seat_after(game, game.turn, steps)]
            if (player.hand_size == 1) == last_cards:
                _deal_hand(game, player, dice)
    shuffle(dice, game.stock, game.stock_size)


@inlined
def _seat_player(observation: NDArray[np.int8], at: int, player: Record) -> None:
    for suit in range(SUITS):
        player.drew_on[suit] = observation[at + OF_SEAT.drew_on + suit]
        player.since[suit] = observation[at + OF_SEAT.since + suit]
    player.hand_size = observation[at + OF_SEAT.hand_size]
    player.lappen = observation[at + OF_SEAT.lappen]
    for digit in range(SCORE_DIGITS):
        player.score += observation[at + OF_SEAT.score + digit] << 7 * digit


@inlined
def _deal_hand(game: Record, player: Record, dice: Record) -> None:
    """Deal from the newest card to the oldest, which has seen most of the player's draws."""
    ruled_out = 0 if player.hand_size > 1 else ~ORDINARY if player.lappen else ORDINARY
    column, matching = int(game.players > 2), 0
    matching_odds = 1 + _SET_APPEAL[column] / max(player.hand_size, 1)
    for age in range(player.hand_size):
        doubted = 0
        for suit in range(SUITS):
            if player.drew_on[suit] and age >= player.since[suit]:
                doubted |= of_suit(suit) & ~EIGHTS
        hints = _Hints(ruled_out, doubted, _AFTER_A_DRAW[column], matching, matching_odds)
        bring_to_top(game, _odds, hints, dice)
        card = from_stock(game)
        add(player.hand, card)
        matching |= of_rank(rank_of(card)) & ORDINARY


@inlined
def _odds(card: int, hints: _Hints) -> float:
    return (
        (_AGAINST_THE_CALL if hints.ruled_out >> card & 1 else 1.0)
        * (hints.doubted_odds if hints.doubted >> card & 1 else 1.0)
        * (hints.matching_odds if hints.matching >> card & 1 else 1.0)
    )
