"""The shipped networks. A generation stays as it is, so that results against it can be repeated."""

from collections.abc import Mapping, Sequence
from copy import copy
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from vandtia_env.agents.base import Turns
from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.agents.network import NetworkAgent
from vandtia_env.engine.contract import Specialist
from vandtia_env.engine.game import Game
from vandtia_env.engine.state import Options
from vandtia_env.errors import AgentError, brief
from vandtia_env.support.arrays import Actions, Floats, Int8s, Int64s


def load_champion(
    game: Game, name: str = "champion", seed: int | None = None, temperature: float | None = None
) -> NetworkAgent:
    """`champion:N`, or `champion`, which is the newest."""
    if not game.champions:
        raise AgentError(f"{game.title} has no champion, which `champion` and `search` need")
    generations = {f"champion:{n}": it for n, it in enumerate(game.champions, 1)}
    generations["champion"] = game.champions[-1]
    if name not in generations:
        raise AgentError(f"there is no {brief(name)}; {game.title} has {', '.join(generations)}")
    paths, specialist = generations[name]
    members = [Checkpoint.load(path, game).agent(name, seed, temperature) for path in paths]
    return Specialists(members, specialist, seed) if specialist else members[0]


class Specialists(NetworkAgent):
    """Has a member for each kind of table that `specialist` tells apart.

    Its own network, temperature and epsilon are those of the member for the default table.
    """

    members: tuple[NetworkAgent, ...] = ()

    def __init__(
        self, members: Sequence[NetworkAgent], specialist: Specialist, seed: int | None = None
    ) -> None:
        game, self.roles = members[0].game, Roles(specialist, last=len(members) - 1)
        usual = members[self.roles.at(game.options().settings(), False)]
        super().__init__(game, usual.name, usual.network, usual.temperature, seed, usual.epsilon)
        self.members = tuple(members)

    def __setattr__(self, name: str, value: Any) -> None:
        """One of those three that is assigned holds at every table, for this copy alone."""
        super().__setattr__(name, value)
        if name in ("network", "temperature", "epsilon"):
            self.members = tuple(map(copy, self.members))
            for member in self.members:
                setattr(member, name, value)
                if name == "network":
                    member.game = self.game

    def member_for(self, game: Game, tables: Sequence[Options]) -> NetworkAgent:
        """The one that knows most about these tables."""
        is_new = any(game.rules_beyond(self.game, table) for table in tables)
        return self.members[max(self.roles.at(table.settings(), is_new) for table in tables)]

    def shared_out(self, observations: Int8s, masks: Int8s) -> list[tuple[NetworkAgent, Any]]:
        """The members that these rows need, each with the index of its own."""
        game = self.version_of(observations, masks)
        if member := self._sole_member(game, observations):
            return [(member, slice(None))]
        kinds = self.roles.of_rows(game, observations).ravel()
        return [(self.members[kind], kinds == kind) for kind in np.unique(kinds)]

    def _sole_member(self, game: Game, observations: Int8s) -> NetworkAgent | None:
        """If all the rows are from one table, as they mostly are."""
        columns = _telling_columns(self.roles, game)
        tables = observations.take(columns, 1).tobytes()
        if tables and tables == (first := tables[: len(columns)]) * len(observations):
            return self.members[_role_at(self.roles, game, first)]
        return None

    def check_table(self, table: Options) -> None:
        self.members[-1].check_table(table)

    def choose(self, observations: Int8s, masks: Int8s) -> Actions:
        game = self.version_of(observations, masks)
        if member := self._sole_member(game, observations):
            return member._sample(game, observations, masks, self.rng)
        actions = np.empty(len(masks), np.int64)
        for member, rows in self.shared_out(observations, masks):
            actions[rows] = member._sample(game, observations[rows], masks[rows], self.rng)
        return actions

    def outputs(self, turns: Turns) -> tuple[Floats, Floats]:
        observations, masks = turns.observations, turns.masks
        logits, values = np.empty(masks.shape, np.float32), np.empty(len(masks), np.float32)
        for member, rows in self.shared_out(observations, masks):
            logits[rows], values[rows] = member.outputs(Turns(observations[rows], masks[rows]))
        return logits, values


class Roles(NamedTuple):
    """Which member plays where. The last has the rules that the game's first version lacks."""

    specialist: Specialist
    last: int

    def at(self, table: Mapping[str, Any], has_new_rule: Any) -> Any:
        kinds = self.specialist(table)
        return kinds if has_new_rule is False else np.where(has_new_rule, self.last, kinds)

    def of_rows(self, game: Game, observations: Any) -> Any:
        """As a column, in operations that a graph can hold too."""
        _, columns, defaults = game.tail_rules
        has_new_rule = False
        if len(columns):
            has_new_rule = (~(observations[:, columns] == defaults)).any(axis=1, keepdims=True)
        return self.at(_Columns(game, observations), has_new_rule)


@cache
def _telling_columns(roles: Roles, game: Game) -> Int64s:
    """All that `of_rows` reads."""
    table = _Columns(game, np.zeros((1, game.layout.size), np.int8))
    roles.specialist(table)
    return np.array(
        [*(getattr(table.starts, name) for name in table), *game.tail_rules[1]], np.int64
    )


@lru_cache(maxsize=4_096)
def _role_at(roles: Roles, game: Game, table: bytes) -> int:
    """For those columns. Working it out takes several times as long as a decision."""
    observations = np.zeros((1, game.layout.size), np.int8)
    observations[0, _telling_columns(roles, game)] = np.frombuffer(table, np.int8)
    return roles.of_rows(game, observations).item()


class _Columns(dict[str, Any]):
    """The table's fields in rows of observations. Only those that are asked for are cut out."""

    def __init__(self, game: Game, observations: Any) -> None:
        self.starts, self.observations = game.layout.table, observations

    def __missing__(self, name: str) -> Any:
        return self.setdefault(name, self.observations[:, [getattr(self.starts, name)]])
