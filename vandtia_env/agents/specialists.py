"""An agent that is several networks, each trained for its own kind of table."""

from collections.abc import Iterator, Sequence
from copy import copy
from enum import IntEnum
from typing import Any

import numpy as np

from vandtia_env.agents.base import Agent
from vandtia_env.agents.network import NetworkAgent
from vandtia_env.arrays import Actions, Floats, Int8s
from vandtia_env.engine.game import Game
from vandtia_env.engine.options import Options


class TableKind(IntEnum):
    TWO = 0
    """Two players, by rules that `_v0` has."""
    MANY = 1
    """Three or more, by those rules; and two with `free_pickup`, which calls for other play."""
    HOUSE = 2
    """Any number, with a rule that only a later version has."""
    POINTS = 3
    """As `MANY`, but for the fewest penalty points, which is not the way to win most deals."""


def table_kinds(game: Game, observations: Any) -> Any:
    """A column with the `TableKind` of each row, in operations that a graph can hold too."""
    at = game.layout.table
    is_many = observations[:, [at.players]] > 2
    if hasattr(at, "free_pickup"):
        is_many = is_many | (observations[:, [at.free_pickup]] > 0)
    many: Any = TableKind.MANY.value
    if hasattr(at, "points_reward"):
        many = np.where(observations[:, [at.points_reward]] > 0, TableKind.POINTS.value, many)
    kinds = np.where(is_many, many, TableKind.TWO.value)
    _, columns, defaults = game.tail_rules
    if not len(columns):
        return kinds
    has_house_rule = (~(observations[:, columns] == defaults)).any(axis=1, keepdims=True)
    return np.where(has_house_rule, TableKind.HOUSE.value, kinds)


def _of_the_members(name: str) -> Any:
    """An attribute that is read from the member for the default table, and set on them all."""

    def get(agent: "Specialists") -> Any:
        return getattr(agent.member_for(agent.game, [agent.game.options()]), name)

    def put(agent: "Specialists", value: Any) -> None:
        agent.members = tuple(map(copy, agent.members))
        for member in agent.members:
            setattr(member, name, value)
            member.game = agent.game if name == "network" else member.game

    return property(get, put)


class Specialists(NetworkAgent):
    """Has a member for each `TableKind` of its game, and the first one's game and name."""

    network = _of_the_members("network")
    temperature = _of_the_members("temperature")
    epsilon = _of_the_members("epsilon")

    def __init__(self, members: Sequence[NetworkAgent], seed: int | None = None) -> None:
        Agent.__init__(self, members[0].game, members[0].name, seed)
        self.members = tuple(members)

    def member_for(self, game: Game, tables: Sequence[Options]) -> NetworkAgent:
        """The one that knows most about these tables."""
        if any(game.rules_beyond(self.game, table) for table in tables):
            return self.members[TableKind.HOUSE]
        if not any(t.players > 2 or getattr(t, "free_pickup", False) for t in tables):
            return self.members[TableKind.TWO]
        is_for_points = all(getattr(table, "reward", None) == "points" for table in tables)
        return self.members[TableKind.POINTS if is_for_points else TableKind.MANY]

    def check_table(self, table: Options) -> None:
        self.members[TableKind.HOUSE].check_table(table)

    def choose(self, observations: Int8s, masks: Int8s) -> Actions:
        actions = np.empty(len(masks), np.int64)
        for member, rows in self.shared_out(observations, masks):
            actions[rows] = member.sample(observations[rows], masks[rows], self.rng)
        return actions

    def outputs(self, observations: Int8s, masks: Int8s) -> tuple[Floats, Floats]:
        logits, values = np.empty(masks.shape, np.float32), np.empty(len(masks), np.float32)
        for member, rows in self.shared_out(observations, masks):
            logits[rows], values[rows] = member.outputs(observations[rows], masks[rows])
        return logits, values

    def shared_out(self, observations: Int8s, masks: Int8s) -> Iterator[tuple[NetworkAgent, Any]]:
        """The members that these rows need, each with the index of its own."""
        kinds = table_kinds(self.version_of(observations, masks), observations).ravel()
        present = sorted(set(kinds.tolist()))
        for kind in present:
            yield self.members[kind], kinds == kind if len(present) > 1 else slice(None)
