"""What our networks read in `vandtia_v1`: `_v0`'s features and a tail. It never changes."""

from vandtia_env.arrays import Int8s
from vandtia_env.engine.contract import Renaming
from vandtia_env.engine.jit import index, inlined
from vandtia_env.engine.layout import Field
from vandtia_env.games.vandtia import features
from vandtia_env.games.vandtia.cards import RANKS, count
from vandtia_env.games.vandtia.features import SLOTS, output_of, seats_still_in
from vandtia_env.games.vandtia.observation_v1 import AT, house_of

__all__ = ["LAYOUT", "encode", "output_of"]

_FLAGS = 5
_EFFECTS = 4

LAYOUT = features.LAYOUT.extended(
    [
        Field("flags", _FLAGS, 1, "From `two_again` to `reward`, as in the observation"),
        Field("effect_ranks", _EFFECTS, 15, "The low, glass, skip and reverse cards", steps=1),
        Field("effects_held", _EFFECTS, 15, "How many of each the player plays from", steps=1),
        Field("effects_next", _EFFECTS, 15, "And the next player is known to"),
        Field("slot_is_low", SLOTS, 1, ""),
        Field("slot_skips", SLOTS, 1, ""),
        Field("slot_reverses", SLOTS, 1, ""),
        Field("on_low", 1, 1, "The card to beat is the low card"),
        Field("idle", 1, 127, "", steps=2),
        Field("next_stuck_on", 1, 15, "", steps=1),
    ]
)
TO = LAYOUT.table


@inlined
def encode(seen: Int8s, out: Int8s) -> Renaming:
    renaming, house = features.encode(seen, out), house_of(seen)
    for flag in range(_FLAGS):
        out[TO.flags + flag] = seen[AT.two_again + flag]
    for effect in range(_EFFECTS):
        rank = min(max(seen[AT.low_card + effect], 0), RANKS)
        out[TO.effect_ranks + effect] = rank
        out[TO.effects_held + effect] = out[index(TO.source + rank - 1)] if rank else 0
        out[TO.effects_next + effect] = out[index(TO.next_source + rank - 1)] if rank else 0
    for slot in range(SLOTS):
        rank = out[TO.slot_rank + slot]
        out[TO.slot_is_low + slot] = rank == house.low_card
        out[TO.slot_skips + slot] = rank == house.skip_card
        out[TO.slot_reverses + slot] = rank == house.reverse_card
    out[TO.on_low] = house.to_beat == house.low_card
    out[TO.idle] = seen[AT.idle]
    still_in, _ = seats_still_in(seen, house.reversed)
    out[TO.next_stuck_on] = seen[AT.stuck_on + count(still_in, 1)]
    return renaming
