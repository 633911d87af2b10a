"""What a seat knows in `vandtia_v1`: all of `_v0`, and a tail. A rank there is its index plus 1."""

from typing import NamedTuple

from vandtia_env.arrays import Int8s
from vandtia_env.engine.bits import write_bits
from vandtia_env.engine.jit import Struct, index, inlined
from vandtia_env.engine.layout import Field
from vandtia_env.engine.state import MAX_PLAYERS, seat_after
from vandtia_env.games.shared.rank_options import NO_RANK
from vandtia_env.games.shared.reading import marked
from vandtia_env.games.shared.turn_order import MAX_IDLE
from vandtia_env.games.vandtia import observation
from vandtia_env.games.vandtia.cards import RANKS, TEN, TWO
from vandtia_env.games.vandtia.options import RANK_OPTIONS

_FLAG = "1 if this house rule is on"

LAYOUT = observation.LAYOUT.extended(
    [
        Field("two_again", 1, 1, _FLAG, default=1),
        Field("chance_card", 1, 1, _FLAG, default=1),
        Field("lowest_starts", 1, 1, _FLAG),
        Field("pickup_with_up", 1, 1, _FLAG),
        Field("reward", 1, 1, '1 for `reward="loser"`'),
        *(Field(rule, 1, TEN, "Its rank, or 0", steps=TEN) for rule in RANK_OPTIONS),
        Field("reversed", 1, 1, "1 while play goes the other way round"),
        Field("beneath", 1, RANKS, "With glass on top, the rank that shows through it, or 0"),
        Field("idle", 1, MAX_IDLE, "Moves since a card was burned or left the stock or the table"),
        Field(
            "stuck_on",
            MAX_PLAYERS,
            RANKS,
            "For each seat: the last rank that it did not play on, or 0 if it has drawn since",
        ),
    ]
)
AT = LAYOUT.table
_SIZE = LAYOUT.size


@inlined
def observe(game: Struct, observer: int, out: Int8s) -> None:
    observation.observe(game, observer, out)
    out[AT.two_again] = game.two_again
    out[AT.chance_card] = game.chance_card
    out[AT.lowest_starts] = game.lowest_starts
    out[AT.pickup_with_up] = game.pickup_with_up
    out[AT.reward] = game.loser_reward
    out[AT.low_card] = game.low_card + 1
    out[AT.glass_card] = game.glass_card + 1
    out[AT.skip_card] = game.skip_card + 1
    out[AT.reverse_card] = game.reverse_card + 1
    out[AT.reversed] = game.reversed
    out[AT.beneath] = (game.to_beat + 1) * (
        (game.top != game.to_beat) & (game.pile_size > game.run)
    )
    out[AT.idle] = game.idle
    write_bits(out, AT.stuck_on, MAX_PLAYERS, 0, 0)
    for steps in range(game.players):
        rank = game.seats[seat_after(game, observer, steps)].stuck_on
        out[index(AT.stuck_on + steps)] = rank + (rank != TWO)


class House(NamedTuple):
    """What an observation of either version says of how cards fit and what they do."""

    sevens_reset: bool
    two_again: bool
    low_card: int
    glass_card: int
    skip_card: int
    reverse_card: int
    reversed: bool
    to_beat: int


@inlined
def has_tail(seen: Int8s) -> bool:
    return len(seen) >= _SIZE


@inlined
def house_of(seen: Int8s) -> House:
    """Its ranks are in range whatever the observation holds."""
    sevens_reset, top = seen[AT.sevens_reset] != 0, marked(seen, AT.top, RANKS)
    if not has_tail(seen):
        return House(sevens_reset, True, NO_RANK, NO_RANK, NO_RANK, NO_RANK, False, top)
    glass = _rank_at(seen, AT.glass_card, TEN)
    return House(
        sevens_reset,
        seen[AT.two_again] != 0,
        _rank_at(seen, AT.low_card, TEN),
        glass,
        _rank_at(seen, AT.skip_card, TEN),
        _rank_at(seen, AT.reverse_card, TEN),
        seen[AT.reversed] != 0,
        max(_rank_at(seen, AT.beneath, RANKS), TWO) if top == glass else top,
    )


@inlined
def _rank_at(seen: Int8s, at: int, high: int) -> int:
    return min(max(seen[at], 0), high) - 1
