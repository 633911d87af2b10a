"""What a seat knows in `vandatta_v1`: `_v0`, and a tail, where a rank is its index plus 1."""

from vandtia_env.arrays import Int8s
from vandtia_env.engine.bits import write_bits
from vandtia_env.engine.jit import Struct, index, inlined
from vandtia_env.engine.layout import Field
from vandtia_env.engine.state import MAX_PLAYERS, seat_after
from vandtia_env.games.shared.turn_order import MAX_IDLE
from vandtia_env.games.vandatta import observation
from vandtia_env.games.vandatta.cards import ACE, CARDS, MAX_CARDS
from vandtia_env.games.vandatta.options import (
    DRAWS,
    HAND_SIZE,
    MAX_DRAWS,
    MAX_HAND_SIZE,
    RANK_OPTIONS,
)

LAYOUT = observation.LAYOUT.extended(
    [
        Field("hand_size", 1, MAX_HAND_SIZE, "The cards dealt to each player", default=HAND_SIZE),
        Field("draws", 1, MAX_DRAWS, "The draws before a `pass`", default=DRAWS),
        Field("free_draw", 1, 1, "1 if this house rule is on", default=1),
        Field("eight_on_eight", 1, 1, "1 if this house rule is on"),
        *(Field(rule, 1, ACE, "Its rank, or 0", steps=ACE) for rule in RANK_OPTIONS),
        Field("points", 1, 1, '1 for `points="face"`'),
        Field("reversed", 1, 1, "1 while play goes the other way round"),
        Field("owed", 1, MAX_CARDS, "Cards owed after a draw-two card", steps=1),
        Field("idle", 1, MAX_IDLE, "Turns since any hand was last at its smallest of this deal"),
        Field("grown", MAX_PLAYERS, MAX_CARDS, "For each seat: cards more than at its smallest"),
        Field("recycled", CARDS, 2, "The cards of the last reshuffle; the stock holds no others"),
    ],
    highs={"drawn": MAX_DRAWS},
)
AT = LAYOUT.table
_SIZE = LAYOUT.size


@inlined
def observe(game: Struct, observer: int, out: Int8s) -> None:
    observation.observe(game, observer, out)
    out[AT.hand_size] = game.hand_size
    out[AT.draws] = game.draws
    out[AT.free_draw] = game.free_draw
    out[AT.eight_on_eight] = game.eight_on_eight
    out[AT.skip_card] = game.skip_card + 1
    out[AT.reverse_card] = game.reverse_card + 1
    out[AT.draw_two_card] = game.draw_two_card + 1
    out[AT.points] = game.face_points
    out[AT.reversed] = game.reversed
    out[AT.owed] = game.owed
    out[AT.idle] = game.idle
    write_bits(out, AT.grown, MAX_PLAYERS, 0, 0)
    for steps in range(game.players):
        player = game.seats[seat_after(game, observer, steps)]
        out[index(AT.grown + steps)] = player.hand_size - player.fewest
    write_bits(out, AT.recycled, CARDS, game.recycled.once, game.recycled.twice)


@inlined
def has_tail(seen: Int8s) -> bool:
    return len(seen) >= _SIZE


@inlined
def steps_in_order(seen: Int8s, turns: int) -> int:
    """How far on the seat is that plays `turns` turns after the observer, in either version."""
    players = min(seen[AT.players], MAX_PLAYERS)
    is_reversed = has_tail(seen) and seen[AT.reversed] != 0
    return players - turns if is_reversed and 0 < turns < players else turns
