"""Vändåtta's shuffles in a record: stating them, and putting them in the place of the engine's."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from vandtia_env.engine.events import CARDS_PRIVATE, PRIVATE, Event
from vandtia_env.engine.positions import Position, Shuffle, rank_of
from vandtia_env.errors import RecordError

from .options import VandattaOptions

_IMPOSSIBLE = "no shuffle can leave the cards as this one has them"


def find(events: Sequence[Event]) -> int | None:
    """The index of the event that is a new deal, or a reshuffle of more than one card."""
    for at, event in enumerate(events):
        if event.kind == "deal" or (event.kind == "reshuffle" and event.number > 1):
            return at
    return None


def state(after: Position) -> dict[str, Any]:
    hands = [seat["hand"] for seat in after["seats"]]
    return {"pile": after["pile"], "stock": after["stock"], "hands": hands}


def restate(
    shuffle: Shuffle, events: Sequence[Event], after: Position, options: VandattaOptions
) -> tuple[list[Event], Position]:
    """The engine has shuffled in its own way, so `after` has the right cards in other places."""
    hands = [seat["hand"].split() for seat in after["seats"]]
    if len(shuffle.hands) != len(hands):
        raise RecordError(f"the shuffle has {len(shuffle.hands)} hands for {len(hands)} seats")
    in_play = chain(after["pile"].split(), after["stock"].split(), *hands)
    if sorted(in_play) != sorted(chain(shuffle.pile, shuffle.stock, *shuffle.hands)):
        raise RecordError("the shuffle does not hold exactly the cards that are in play")
    seats = [s | {"hand": hand} for s, hand in zip(after["seats"], shuffle.hands, strict=True)]
    if events[0].kind == "deal":
        hand_size = options.settings()["hand_size"]
        stated = _new_deal(shuffle, events[0], hand_size)
        if "grown" in seats[0]:  # By a starting ace, which only one of the two deals may have had.
            seats = [seat | {"grown": len(seat["hand"]) - hand_size} for seat in seats]
    else:
        stated = _draws(shuffle, events, after["pile"].split(), hands)
    return list(stated), after | {"pile": shuffle.pile, "stock": shuffle.stock, "seats": seats}


def _new_deal(shuffle: Shuffle, deal: Event, hand_size: int) -> Iterator[Event]:
    """The events of `rules.deal`, which cannot be run backwards from the cards that it has dealt.

    A record does not say which card a starting ace brought, so it is each hand's last.
    """
    hands, is_ace = shuffle.hands, list(map(rank_of, shuffle.pile)) == ["A"]
    if len(shuffle.pile) != 1 or {len(hand) for hand in hands} != {hand_size + is_ace}:
        raise RecordError(_IMPOSSIBLE)
    yield deal
    for seat, hand in enumerate(hands):
        yield from (Event("dealt", seat, None, (card,), 0, PRIVATE) for card in hand[:hand_size])
    yield Event("show", deal.seat, cards=tuple(shuffle.pile))
    for steps in range(len(hands) * is_ace):
        seat = (deal.seat + steps) % len(hands)
        yield Event("draw", seat, None, (hands[seat][-1],), 1, CARDS_PRIVATE)


def _draws(
    shuffle: Shuffle, events: Sequence[Event], pile: list[str], hands: list[list[str]]
) -> Iterator[Event]:
    """Each seat draws what the record adds to the cards that it held before the reshuffle."""
    drawn = []
    for seat, (hand, stated) in enumerate(zip(hands, shuffle.hands, strict=True)):
        ours = [event.cards[0] for event in events if event.kind == "draw" and event.seat == seat]
        held = Counter(hand) - Counter(ours)
        if shuffle.pile != pile or len(stated) != len(hand) or not held <= Counter(stated):
            raise RecordError(_IMPOSSIBLE)
        drawn.append((Counter(stated) - held).elements())
    for event in events:
        yield event._replace(cards=(next(drawn[event.seat]),)) if event.kind == "draw" else event
