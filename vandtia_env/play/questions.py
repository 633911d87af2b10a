"""A position as somebody at a real table knows it, with `?` for the cards that they do not.

The engine needs every card named, so the unknown ones are filled in at random. An agent is then
given only the observation of the seat on turn, which the filling-in cannot reach. The exception
is a position that leaves open which cards are in the pile or out of the game, which a player
could have counted: that one stands for many observations, and the advice is their average.
"""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, get_args

import numpy as np

from vandtia_env.engine import positions
from vandtia_env.engine.game import Game, find_game, game_names, versions_of
from vandtia_env.engine.positions import RANKS, UNSEEN, Position, demand, rank_of, read_cards
from vandtia_env.engine.state import RUNNING
from vandtia_env.errors import OptionError, PositionError, brief
from vandtia_env.runner.single import SingleGame
from vandtia_env.support.schema import MAX_ITEMS, plain_name

GUESSES = 32

_MIDDLE_ZONES, _SEAT_ZONES = ("pile", "stock", "gone"), ("hand", "up", "down")
_SEVERAL_UNSEEN = re.compile(r"\?[X×]([0-9]{1,3})")
_WRONG_KEY, _SUITS_LACKING, _SUITS_UNUSED = 2, 3, 1
"""How much each speaks against a game."""
_MAX_LETTERS = 2_000


class Question:
    """`data` is a position, which may also have the keys `game`, `players` and `rules`.

    The arguments `game` and `options` take precedence over those keys.
    """

    def __init__(self, data: object, game: str | None, options: Mapping[str, Any]) -> None:
        position, about = _split(data)
        rules = about["rules"] | dict(options)
        players = {"players": about["players"]} if "players" in about else {}
        named = game or about.get("game")
        self.game, rival = _guess_game(position, rules, named)
        self.doubts: list[str] = []
        """What the position leaves open, and what was made of it."""
        if rival:
            other = f"if it is not, give --game {rival}"
            self.doubts.append(f"The position is read as {self.game.title}; {other}.")
        try:
            self._read(position, players | rules)
        except (OptionError, PositionError) as mistake:
            if named:
                raise
            raise type(mistake)(f"{mistake} (read as {self.game.title})") from None
        if len(self.observations) > 1:
            self.doubts.append(
                "The position does not tell all that the player could know, such as which cards "
                f"are gone, so the advice is the average over {len(self.observations)} guesses."
            )

    def _read(self, position: Position, table: dict[str, Any]) -> None:
        if model := _model_with_piles(self.game):
            _refuse_numbers(position)
            written = model.parse(position, PositionError)
            self.options = self.game.parse_options({"players": len(written.seats)} | table)
            positions.check_table(self.options, len(written.seats), written.turn)
            _write_out(position := written.model_dump(exclude_unset=True))
        else:
            self.options = self.game.parse_options(table)
        playing = SingleGame(self.game, self.options)
        unnamed = _unnamed_cards(playing, position)
        if model:
            _require_visible(position)
        seen = np.array(list(_observations(playing, position, unnamed)))
        self.observations = seen[:1] if (seen == seen[0]).all() else seen
        """One, unless the position leaves open something that a card counter would know."""
        self.seat, self.mask = playing.turn, playing.mask.copy()


def _split(data: object) -> tuple[Position, dict[str, Any]]:
    """The position itself, and what the file says of its table."""
    if not isinstance(data, dict):
        raise PositionError(f"a position is a table of keys and values, not {brief(data)}")
    if "moves" in data and "start" in data:
        raise PositionError("this is a record, not a position")
    for key, value in data.items():
        if isinstance(value, list | dict) and len(value) > MAX_ITEMS:
            raise PositionError(f"{brief(key)} holds far more items than any game has")
    keys = [key for key in data if plain_name(key) in ("game", "players", "rules")]
    about = {plain_name(key): data[key] for key in keys}
    if not isinstance(rules := about.get("rules", {}), dict):
        raise OptionError(f"rules should be a table of keys and values, not {brief(rules)}")
    for names in (keys, rules):
        for name, times in Counter(map(plain_name, names)).items():
            if times > 1:
                raise PositionError(f"{brief(name)} is given twice")
    about["rules"] = {plain_name(name): value for name, value in rules.items()}
    return {key: value for key, value in data.items() if key not in keys}, about


def _refuse_numbers(position: Position) -> None:
    """`"hand": 5` may be a card or a count, where so much else is given as a count."""
    for place, holder in _holders(position).items():
        for zone, value in holder.items():
            if zone not in (*_MIDDLE_ZONES, *_SEAT_ZONES, "known") or type(value) not in (int, str):
                continue
            is_card = str(value).strip() in RANKS
            if re.fullmatch(r" *[0-9]{1,3} *", str(value)) and (type(value) is int or not is_card):
                count = int(value)
                unseen = f'"?x{count}" for that many unseen cards' if count else '"" for no cards'
                card = f', or "{count}" for that card' * is_card
                raise PositionError(f"{place}{zone} is the number {count}; write {unseen}{card}")


def _write_out(position: Position) -> None:
    """Expand each `?x3`, and add the `known` cards that a person would not bother to repeat."""
    for cards in _zones(position):
        counts = [_SEVERAL_UNSEEN.fullmatch(card) for card in cards]
        runs = [[UNSEEN] * int(n[1]) if n else [c] for n, c in zip(counts, cards, strict=True)]
        cards[:] = [card for run in runs for card in run]
    if any(UNSEEN in cards for cards in _zones(position)):
        for number, seat in enumerate(position["seats"]):
            if number != position.get("turn", 0):  # How else would the player know of them?
                seat.setdefault("known", [card for card in seat.get("hand", []) if card != UNSEEN])


def _zones(position: Position) -> list[Any]:
    held = [seat[zone] for seat in position["seats"] for zone in _SEAT_ZONES if zone in seat]
    return [position[zone] for zone in _MIDDLE_ZONES if zone in position] + held


def _unnamed_cards(playing: SingleGame, position: Position) -> list[str]:
    playing.start(0)
    deck, given = _cards_of(playing.game, playing.position()), _cards_of(playing.game, position)
    positions.check_cards(named := [card for card in given if card != UNSEEN], deck)
    gaps, left = given.count(UNSEEN), len(deck) - len(named)
    demand(gaps <= left, f"it has {gaps} question marks, but only {left} cards are not named")
    return sorted((Counter(deck) - Counter(named)).elements())


def _cards_of(game: Game, position: Position) -> list[str]:
    """Without zones to go by, every word that is the name of a card is taken for one."""
    if _model_with_piles(game):
        return _words(_zones(position))
    return [word for word in _words(position) if word in (*game.cards, UNSEEN)]


def _words(part: object) -> list[str]:
    if isinstance(part, dict | list):
        items = part.values() if isinstance(part, dict) else part
        return [word for item in items for word in _words(item)]
    return part.split() if isinstance(part, str) else []


def _require_visible(position: Position) -> None:
    visible = {"the top card of the pile": position.get("pile", [])[-1:]}
    for number, seat in enumerate(position["seats"]):
        visible[f"the face-up cards of seat {number}"] = seat.get("up", [])
        visible[f"the known cards of seat {number}"] = seat.get("known", [])
        if number == position.get("turn", 0):
            visible[f"the hand of seat {number}, which is on turn,"] = seat.get("hand", [])
    for place, cards in visible.items():
        if UNSEEN in cards:
            raise PositionError(f"{place} must be named in full, without {UNSEEN}")


def _observations(playing: SingleGame, position: Position, unnamed: list[str]) -> Iterator[Any]:
    """What the seat on turn sees, for each of several ways to fill in the question marks."""
    rng, faults = random.Random(0), []
    for _ in range(GUESSES):
        supply = iter(rng.sample(unnamed, len(unnamed)))
        try:
            playing.start(0, positions.filled_in(position, position, supply))
        except PositionError as fault:  # A rule may exclude this filling, and allow another.
            faults.append(fault)
            continue
        if playing.status != RUNNING:
            raise PositionError("the game is over, so there is no move to advise")
        yield playing.observation.copy()
    if len(faults) == GUESSES:
        raise faults[0]


def _guess_game(
    position: Position, rules: Iterable[str], name: str | None
) -> tuple[Game, str | None]:
    """The game at odds with the least of a position, which need not be valid, and the name of any
    other that fits nearly as well. Given a `name`, only its version is open.
    """
    if name and not _model_with_piles(named := find_game(name, rules)):
        return named, None
    middle, *seats = _holders(position).values()
    zones = [middle.get("pile"), middle.get("stock"), *(seat.get("hand") for seat in seats)]
    cards = [card for zone in zones for card in _cards_in(zone) if rank_of(card) in RANKS]
    is_suited = 2 * sum(card not in RANKS for card in cards) > len(cards)

    def faults(game: Game) -> int:
        keys = _model_with_piles(game).model_fields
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

    if name:
        is_open = plain_name(name) == named.name
        return min(versions_of(named.name) if is_open else [named], key=faults), None
    known = (each for each in map(versions_of, game_names()) if all(map(_model_with_piles, each)))
    best, second, *_ = sorted((min(versions, key=faults) for versions in known), key=faults)
    return best, second.name if faults(second) - faults(best) <= 1 else None


def _model_with_piles(game: Game) -> Any:
    """The `Schema` of its positions, if they have a stock, a pile and seats as ours do."""
    model = getattr(game.notation, "Written", None)
    keys = set(getattr(model, "model_fields", ()))
    return model if {"phase", "turn", "stock", "pile", "seats"} <= keys else None


def _holders(position: Position) -> dict[str, dict[str, Any]]:
    """An unchecked position and then its seats, with plain keys, by their places in a message."""
    middle = _named(position)
    seats = enumerate(middle["seats"]) if isinstance(middle.get("seats"), list) else ()
    return {"": middle} | {f"seats.{n}.": _named(s) for n, s in seats if isinstance(s, dict)}


def _named(data: dict[Any, Any]) -> dict[str, Any]:
    return {plain_name(key): value for key, value in data.items()}


def _cards_in(zone: object) -> list[str]:
    parts = zone if isinstance(zone, list) else [zone]
    return read_cards(",".join(map(str, parts))[:_MAX_LETTERS])
