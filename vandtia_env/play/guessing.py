"""Telling from its keys and cards which game a position is of."""

from collections.abc import Iterable
from typing import Any, NamedTuple, cast, get_args

from vandtia_env.engine.game import Game
from vandtia_env.engine.positions import Position
from vandtia_env.engine.registry import NAMES, find_game, versions_of
from vandtia_env.errors import OptionError
from vandtia_env.games.shared.notation import RANKS, rank_of, read_cards
from vandtia_env.schema import plain_name

_WRONG_KEY, _SUITS_LACKING, _SUITS_UNUSED = 2, 3, 1
"""How much each speaks against a game."""
_MAX_LETTERS = 2_000


class Guess(NamedTuple):
    game: Game
    rival: str | None
    """Another game that fits nearly as well."""


def guess_game(position: Position, rules: Iterable[str], name: str | None = None) -> Guess:
    """The game at odds with the least of a position, which need not be valid.

    Given a `name`, only its version is open. Of those that fit alike, it is the oldest.
    """
    middle = _named(position)
    given = middle.get("seats")
    seats = [_named(s) for s in given if isinstance(s, dict)] if isinstance(given, list) else []
    zones = [middle.get("pile"), middle.get("stock"), *(seat.get("hand") for seat in seats)]
    cards = [card for zone in zones for card in _cards_in(zone) if rank_of(card) in RANKS]
    is_suited = 2 * sum(card not in RANKS for card in cards) > len(cards)

    def faults(game: Game) -> int:
        keys = position_model(game).model_fields
        [seat_model] = get_args(keys["seats"].annotation)
        wrong = [
            *(middle.keys() - keys.keys()),
            *({key for seat in seats for key in seat} - seat_model.model_fields.keys()),
            *(set(map(plain_name, rules)) - game.options.model_fields.keys()),
            *(key for key, field in keys.items() if field.is_required() and key not in middle),
        ]
        phases = get_args(keys["phase"].annotation)
        count = _WRONG_KEY * (len(wrong) + (plain_name(middle.get("phase", "play")) not in phases))
        if "suit" in keys:
            return count + _SUITS_LACKING * (bool(cards) and not is_suited)
        return count + _SUITS_UNUSED * is_suited

    if name is not None:
        named = find_game(name)
        is_plain = plain_name(name) == named.name
        return Guess(min(versions_of(named.name) if is_plain else [named], key=faults), None)
    best, second, *_ = sorted((min(versions_of(name), key=faults) for name in NAMES), key=faults)
    return Guess(best, second.name if faults(second) - faults(best) <= 1 else None)


def position_model(game: Game) -> Any:
    """The `Schema` of a built-in game's positions."""
    if game.name not in NAMES:
        raise OptionError(f"unseen cards can be filled in only for {' and '.join(NAMES)}")
    return cast(Any, game.notation).Written


def _named(data: dict[Any, Any]) -> dict[str, Any]:
    return {plain_name(key): value for key, value in data.items()}


def _cards_in(zone: object) -> list[str]:
    parts = zone if isinstance(zone, list) else [zone]
    return read_cards(",".join(map(str, parts))[:_MAX_LETTERS])
