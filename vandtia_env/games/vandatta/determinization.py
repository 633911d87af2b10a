"""A whole game of Vändåtta that agrees with what the seat on turn sees.

No card of another hand is ever seen, but three things make some hands likelier than others. A call
of lappen, or the lack of one, tells whether a last card is ordinary. A draw suggests that the
player lacked the suit to follow, and no more than suggests it, since drawing is always allowed.
And good players keep their sets for last, and between two players their aces as well.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vandtia_env.engine.jit import Struct, inlined
from vandtia_env.engine.positions import demand
from vandtia_env.engine.rng import next_shuffles, next_word, shuffle
from vandtia_env.engine.state import seat_after
from vandtia_env.games.shared.dealing import bring_to_top
from vandtia_env.games.shared.reading import marked
from vandtia_env.games.vandatta.cards import (
    ACE,
    CARDS,
    EIGHT,
    EIGHTS,
    NAMES,
    ORDINARY,
    RANKS,
    SUITS,
    add,
    count,
    of_rank,
    of_suit,
    rank_of,
    remove,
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

# A card's weight in a hand, against any other card's. They are about as measured in games between
# champions: of two, and of more.
_AFTER_A_DRAW = (0.4, 0.12)
"""For a card that would have fitted when the player drew."""
_PAIR, _PAIR_OVER_HAND_SIZE = (2.0, 1.0), (14.0, 6.0)
"""Their sum is for a rank that the hand holds once."""
_LARGER_SET = (3.0, 1.0)
"""A factor for each further card of that rank in the hand."""
_ACE_BY_HAND_SIZE = (1.2, 0.0)
_OBSERVERS_RANK = (1.4, 1.1)
"""A factor for each card of the rank that the observer holds."""
_AGAINST_THE_CALL = 1e-9
"""Not 0, for a position may have left no card that agrees with the call."""

_REDEALS = 4
"""Times that each card of a hand is put back and drawn again, in view of all the others."""


class _Hints(NamedTuple):
    """What bears on the next card of a hand."""

    player: Struct
    observer: Struct
    column: int
    ruled_out: int
    doubted: int


def options_of(seen: dict[str, Any]) -> dict[str, Any]:
    return {name: seen[name] for name in ("players", "decks", "deals")} | {
        "lappen": "manual" if seen["manual_lappen"] else "auto",
        "reward": "points" if seen["points_reward"] else "win",
    }


def check(seen: dict[str, Any]) -> None:
    """Refuse a decoded observation whose cards do not add up, since `determinize` trusts them."""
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
def determinize(observation: NDArray[np.int8], rng: Struct, game: Struct) -> None:
    """Fill `game`, a blank state, from an observation that `check` has passed."""
    game.seed = next_word(rng)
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
                _deal_hand(game, player, rng)
    shuffle(rng, game.stock, game.stock_size)


@inlined
def _seat_player(observation: NDArray[np.int8], at: int, player: Struct) -> None:
    for suit in range(SUITS):
        player.drew_on[suit] = observation[at + OF_SEAT.drew_on + suit]
        player.since[suit] = observation[at + OF_SEAT.since + suit]
    player.hand_size = observation[at + OF_SEAT.hand_size]
    player.lappen = observation[at + OF_SEAT.lappen]
    for digit in range(SCORE_DIGITS):
        player.score += observation[at + OF_SEAT.score + digit] << 7 * digit


@inlined
def _deal_hand(game: Struct, player: Struct, rng: Struct) -> None:
    """Gibbs sampling. The dealt cards stay in the stock's array, just past its end."""
    newest, stock = game.stock_size - 1, game.stock
    for age in range(player.hand_size):
        _deal_card(game, player, age, rng)
    end = game.stock_size
    for _ in range(_REDEALS):
        for age in range(player.hand_size):
            stock[end], stock[newest - age] = stock[newest - age], stock[end]
            remove(player.hand, stock[end])
            game.stock_size += 1
            _deal_card(game, player, age, rng)
            stock[end], stock[newest - age] = stock[newest - age], stock[end]


@inlined
def _deal_card(game: Struct, player: Struct, age: int, rng: Struct) -> None:
    """`age` counts from the newest card. The oldest has seen most of the player's draws."""
    ruled_out = 0 if player.hand_size > 1 else ~ORDINARY if player.lappen else ORDINARY
    doubted = 0
    for suit in range(SUITS):
        if player.drew_on[suit] and age >= player.since[suit]:
            doubted |= of_suit(suit) & ~EIGHTS
    hints = _Hints(player, game.seats[game.turn], int(game.players > 2), ruled_out, doubted)
    bring_to_top(game, _weight, hints, rng)
    add(player.hand, from_stock(game))


@inlined
def _weight(card: int, hints: _Hints) -> float:
    player, column, rank = hints.player, hints.column, rank_of(card)
    weight = _AGAINST_THE_CALL if hints.ruled_out >> card & 1 else 1.0
    if hints.doubted >> card & 1:
        weight *= _AFTER_A_DRAW[column]
    if rank == ACE:
        weight *= 1 + _ACE_BY_HAND_SIZE[column] * (player.hand_size - 1)
    elif rank != EIGHT:
        for _ in range(count(hints.observer.hand, of_rank(rank))):
            weight *= _OBSERVERS_RANK[column]
        held = count(player.hand, of_rank(rank))
        if held > 0:
            weight *= _PAIR[column] + _PAIR_OVER_HAND_SIZE[column] / player.hand_size
        for _ in range(1, min(held, SUITS - 1)):
            weight *= _LARGER_SET[column]
    return weight
