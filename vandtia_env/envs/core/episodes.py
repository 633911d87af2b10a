"""Keeping track of which agent remembers which game."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from vandtia_env.agents.base import Agent, new_episodes, reserve_episodes
from vandtia_env.arrays import Int64s


class Episodes:
    """An episode is one agent's seat in one game. It opens when the agent is first asked there."""

    def __init__(self) -> None:
        self._open: dict[int, dict[tuple[int, object], tuple[Agent, int]]] = {}
        """By the game's row, then by the seat and the agent's identity."""

    def __bool__(self) -> bool:
        return bool(self._open)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """In another process, which counts from 0, these numbers must not be given out again."""
        self.__dict__.update(state)
        numbers = (episode for game in self._open.values() for _, episode in game.values())
        reserve_episodes(max(numbers, default=0))

    def numbers(self, agent: Agent, rows: Iterable[int], seats: Iterable[int]) -> Int64s:
        found = []
        for row, seat in zip(rows, seats, strict=True):
            game, key = self._open.setdefault(row, {}), (seat, agent.identity)
            if key not in game:
                game[key] = agent, int(new_episodes(1)[0])
            found.append(game[key][1])
        return np.array(found, np.int64)

    def close(self, rows: Iterable[int] | None = None) -> None:
        """Let the agents forget these games, or all. None is told twice."""
        for row in list(self._open) if rows is None else rows:
            while self._open.get(row):
                _, (agent, episode) = self._open[row].popitem()
                agent.forget(episode)
            self._open.pop(row, None)
