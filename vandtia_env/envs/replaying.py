"""Playing a record again, through the engine, which checks every move of it."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from vandtia_env.engine.events import Event
from vandtia_env.engine.game import find_game
from vandtia_env.engine.positions import Position, Shuffle
from vandtia_env.engine.state import RUNNING
from vandtia_env.engine.typed_moves import read_move
from vandtia_env.envs.records import Record, Result, Step, result_of
from vandtia_env.errors import InputError, RecordError
from vandtia_env.runner.single import SingleGame

_REWARD_TOLERANCE = 1e-3


class Replay:
    """A record that has been played through once and found right. `source` names it in errors."""

    def __init__(self, record: Record, source: object = "record") -> None:
        self.record = record
        with _blaming(source):
            self.game = find_game(record.game, record.rules)
            if "players" in record.rules:
                raise RecordError("players belongs beside rules, not in them")
            self.options = self.game.parse_options(record.rules | {"players": record.players})
            self.agents = record.agents or [f"player_{seat}" for seat in range(record.players)]
            if len(self.agents) != record.players:
                raise RecordError(f"it names {len(self.agents)} agents for {record.players} seats")
            self._shuffles = {shuffle.after: shuffle for shuffle in record.shuffles}
            if len(self._shuffles) < len(record.shuffles):
                raise RecordError("two shuffles are given after one move")
            if (last := max(self._shuffles, default=0)) > len(record.moves):
                raise RecordError(f"a shuffle comes after move {last}, which does not exist")
            self._actions = []
            for number, text in enumerate(record.moves, 1):
                with _blaming(f"move {number}", move=number):
                    self._actions.append(read_move(self.game, text))
            self.moves = [self.game.moves[action] for action in self._actions]
            """Their standard names, however the record spells them."""
            [(playing, _)] = deque(self.steps(), maxlen=1)
            self.result = self._checked_result(playing)

    def positions(self) -> Iterator[Position]:
        """The start, and then the position after each move."""
        return (playing.position() for playing, _ in self.steps())

    def events(self) -> Iterator[list[Event]]:
        """What each move brought about, hidden cards included."""
        return (events for _, events in self.steps() if events)

    def steps(self) -> Iterator[Step]:
        """The game at the start, and then after each move. Its own history is not kept."""
        playing = SingleGame(self.game, self.options)
        with _blaming("start"):
            playing.start(0, self.record.start)
        yield playing, []
        for number, action in enumerate(self._actions, 1):
            with _blaming(f"move {number}", move=number):
                events = _play(playing, action, self._shuffles.get(number))
            yield playing, events

    def _checked_result(self, playing: SingleGame) -> Result:
        stated = self.record.result.model_dump(exclude_none=True) if self.record.result else {}
        if stated.get("ending") == "forfeited" and playing.status == RUNNING:
            playing.forfeit()
        found = result_of(playing)
        for key, value in stated.items():
            actual = getattr(found, key)
            if key == "rewards" and len(value) == len(actual):
                value = actual if np.allclose(value, actual, atol=_REWARD_TOLERANCE) else value
            if value != actual:
                raise RecordError(f"result.{key} is {value}, but the moves give {actual}")
        return found


@contextmanager
def _blaming(place: object, **cause: Any) -> Iterator[None]:
    try:
        yield
    except InputError as mistake:
        raise RecordError(f"{place}: {mistake}", **mistake.cause | cause) from None


def _play(playing: SingleGame, action: int, shuffle: Shuffle | None) -> list[Event]:
    if playing.status != RUNNING:
        raise RecordError("the game is already over")
    listened = playing.events()
    playing.play(action)
    events, shuffles = listened.pop(), playing.game.shuffles
    if shuffles is None or (at := shuffles.find(events)) is None:
        if shuffle:
            raise RecordError("a shuffle is given, but no cards are shuffled here")
        return events
    if shuffle is None:
        raise RecordError("cards are shuffled here, but shuffles does not say how")
    stated, position = shuffles.restate(shuffle, events[at:], playing.position(), playing.options)
    playing.rearrange(position)
    return events[:at] + stated
