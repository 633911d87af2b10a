"""A whole game of Vändtia that agrees with what the seat on turn sees.

Unseen cards can be anywhere, but not all places are alike. A player who has taken the pile had
nothing that fitted, so the unseen cards of that hand are likely to be low.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from vandtia_env.engine.jit import Struct, inlined
from vandtia_env.engine.positions import demand
from vandtia_env.engine.rng import next_shuffles, next_word, shuffle
from vandtia_env.engine.state import seat_after
from vandtia_env.games.shared.dealing import bring_to_top
from vandtia_env.games.shared.reading import marked
from vandtia_env.games.vandtia.cards import ACE, NAMES, RANKS, copies, count, full_decks, size
from vandtia_env.games.vandtia.notation import deck
from vandtia_env.games.vandtia.observation import AT, FIRST_SEAT, OF_SEAT, SEAT_WIDTH, zone_at
from vandtia_env.games.vandtia.options import HOUSE_RULES
from vandtia_env.games.vandtia.rules import ALWAYS_FIT, SEVENS
from vandtia_env.games.vandtia.state import (
    PHASES,
    PLAYING,
    THREE,
    clear_pile,
    from_stock,
    onto_pile,
)

_PHASE_COUNT = len(PHASES)
_WILD_WEIGHT, _ACE_WEIGHT = 0.04, 0.12
"""In a hand that has taken the pile, against a 3. About as measured in games between networks."""


def options_of(seen: dict[str, Any]) -> dict[str, Any]:
    rules = {rule: bool(seen[rule]) for rule in HOUSE_RULES}
    return {"players": seen["players"], "decks": seen["decks"]} | rules


def check(seen: dict[str, Any]) -> None:
    """Refuse a decoded observation whose cards do not add up, since `determinize` trusts them."""
    seats, others = seen["seats"], seen["seats"][1:]
    zones = [seen[zone] for zone in ("hand", "pile", "gone", "unseen")]
    zones += [seat["up"] for seat in seats] + [seat["known"] for seat in others]
    cards = deck(seen["decks"], seen["jokers"])
    for name, found in zip(NAMES, map(sum, zip(*zones, strict=True)), strict=True):
        dealt = cards.count(name)
        demand(found == dealt, f"it has {found} copies of {name}, but the decks hold {dealt}")
    in_hands = [seat["hand_size"] - sum(seat["known"]) for seat in others]
    demand(min(in_hands) >= 0, "a seat has more known cards than its hand_size")
    places = seen["stock_size"] + sum(in_hands) + sum(seat["down_size"] for seat in seats)
    unseen = sum(seen["unseen"])
    demand(unseen == places, f"{unseen} cards are unseen, but {places} lie face down or in hands")
    on_top = sum(shown * held for shown, held in zip(seen["top"], seen["pile"], strict=True))
    demand(sum(seen["top"]) <= 1 and seen["run"] <= on_top, "the top cards are not in the pile")


@inlined
def determinize(observation: NDArray[np.int8], rng: Struct, game: Struct) -> None:
    """Fill `game`, a blank state, from an observation that `check` has passed."""
    game.seed = next_word(rng)
    next_shuffles(game)
    game.turn = observation[AT.seat]
    game.phase = marked(observation, AT.phase, _PHASE_COUNT)
    game.live = full_decks(game.decks, game.jokers) - zone_at(observation, AT.gone)
    _lay_pile(observation, game)

    for rank in range(RANKS):
        for _ in range(observation[AT.unseen + rank]):
            game.stock[game.stock_size] = rank
            game.stock_size += 1
    for steps in range(game.players):
        _seat_player(observation, rng, game, steps)
    shuffle(rng, game.stock, game.stock_size)
    for seat in range(game.players):
        player = game.seats[seat]
        for card in range(player.down_size):
            player.down[card] = from_stock(game)


@inlined
def _seat_player(observation: NDArray[np.int8], rng: Struct, game: Struct, steps: int) -> None:
    seat, at = seat_after(game, game.turn, steps), FIRST_SEAT + SEAT_WIDTH * steps
    player, hand_size = game.seats[seat], observation[at + OF_SEAT.hand_size]
    player.up = zone_at(observation, at + OF_SEAT.up)
    player.known = zone_at(observation, at + OF_SEAT.known)
    player.down_size = observation[at + OF_SEAT.down_size]
    player.place = observation[at + OF_SEAT.place]
    game.out_count += player.place > 0
    game.winners |= (player.place == 1) << seat
    if steps == 0:
        player.hand = zone_at(observation, AT.hand)
        return
    may_be_from_swap = game.swap and (game.phase != PLAYING or hand_size <= THREE)
    took_pile = player.known != 0 and not may_be_from_swap
    wild = ALWAYS_FIT | (SEVENS if game.sevens_reset else 0)
    player.hand = player.known
    for _ in range(hand_size - size(player.known)):
        bring_to_top(game, _weight, (took_pile, wild), rng)
        player.hand += copies(from_stock(game), 1)


@inlined
def _weight(rank: int, hints: tuple[bool, int]) -> float:
    took_pile, wild = hints
    if not took_pile:
        return 1.0
    return _WILD_WEIGHT if count(wild, rank) else 1 - (1 - _ACE_WEIGHT) * (rank - 1) / (ACE - 1)


@inlined
def _lay_pile(observation: NDArray[np.int8], game: Struct) -> None:
    """Only the run on top has a known order. The rest of its rank goes at the bottom."""
    top, run = marked(observation, AT.top, RANKS), observation[AT.run]
    beneath = zone_at(observation, AT.pile) - copies(top, run)
    clear_pile(game)
    for step in range(RANKS):
        rank = (top + step) % RANKS
        if count(beneath, rank):
            onto_pile(game, rank, count(beneath, rank))
    if run:
        onto_pile(game, top, run)
