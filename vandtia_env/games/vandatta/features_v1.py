"""What our networks read in `vandatta_v1`: `_v0`'s features and a tail. It never changes."""

from vandtia_env.arrays import Int8s
from vandtia_env.engine.bits import write_bits
from vandtia_env.engine.contract import Renaming
from vandtia_env.engine.jit import index, inlined
from vandtia_env.engine.layout import Field
from vandtia_env.games.vandatta import features
from vandtia_env.games.vandatta.cards import ACE, EIGHTS, of_rank
from vandtia_env.games.vandatta.features import (
    SUITED,
    count_in,
    heap_at,
    output_of,
    renamed,
    unseen_in,
    with_ranks,
    with_suits,
)
from vandtia_env.games.vandatta.observation_v1 import AT

__all__ = ["LAYOUT", "encode", "output_of"]

_EFFECTS = 3
_EFFECT_COLUMNS = _EFFECTS * ACE

LAYOUT = features.LAYOUT.extended(
    [
        Field("effect_ranks", _EFFECT_COLUMNS, 1, "The skip, reverse and draw-two ranks, renamed"),
        Field("effects_held", _EFFECTS, 127, "How many of each are in the hand", steps=1),
        Field("effects_unseen", _EFFECTS, 127, ""),
        Field("draws", 1, 127, ""),
        Field("draws_left", 1, 127, "", steps=2),
        Field("free_draw", 1, 1, ""),
        Field("eight_on_eight", 1, 1, ""),
        Field("face_points", 1, 1, ""),
        Field("owed", 1, 127, "", steps=1),
        Field("idle", 1, 127, "", steps=2),
        Field("held", SUITED, 2, "Unseen cards that the stock cannot hold, without eights"),
        Field("held_eights", 1, 127, ""),
    ]
)
TO = LAYOUT.table


@inlined
def encode(seen: Int8s, out: Int8s) -> Renaming:
    ranks, suits = renaming = features.encode(seen, out)
    hand, unseen = heap_at(seen, AT.hand), unseen_in(seen)
    write_bits(out, TO.effect_ranks, _EFFECT_COLUMNS, 0, 0)
    for effect in range(_EFFECTS):
        rank = min(seen[AT.skip_card + effect], ACE) - 1
        cards = of_rank(rank) if rank >= 0 else 0
        if cards:
            out[index(TO.effect_ranks + ACE * effect + renamed(ranks, rank))] = 1
        out[TO.effects_held + effect] = count_in(hand, cards)
        out[TO.effects_unseen + effect] = count_in(unseen, cards)
    out[TO.draws], out[TO.draws_left] = seen[AT.draws], max(seen[AT.draws] - seen[AT.drawn], 0)
    out[TO.free_draw], out[TO.eight_on_eight] = seen[AT.free_draw], seen[AT.eight_on_eight]
    out[TO.face_points], out[TO.owed], out[TO.idle] = seen[AT.points], seen[AT.owed], seen[AT.idle]

    once, twice = heap_at(seen, AT.recycled)
    held = (unseen[0] & ~once | unseen[1] & ~twice, unseen[1] & ~once) if once else (0, 0)
    out[TO.held_eights] = count_in(held, EIGHTS)
    once, twice = with_ranks(with_suits(held, suits), ranks)
    write_bits(out, TO.held, SUITED, once, twice)
    return renaming
