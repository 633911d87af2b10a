"""The shipped networks. A generation stays as it is, so that results against it can be repeated."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from typing import Any

import numpy as np

from vandtia_env.agents.base import Agent
from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.agents.network import NetworkAgent
from vandtia_env.engine.contract import Champions
from vandtia_env.engine.game import Game
from vandtia_env.engine.options import Options
from vandtia_env.errors import AgentError, brief
from vandtia_env.support.arrays import Actions, Floats, Int8s


def specialists_for(game: Game, observations: Any) -> Any:
    """A column with the index of the member that plays each row, in operations that a graph can
    hold too."""
    at = game.layout.table._asdict()
    kinds = _champions(game).specialist(_Columns(observations, at))
    _, columns, defaults = game.tail_rules
    if not len(columns):
        return kinds
    has_house_rule = (~(observations[:, columns] == defaults)).any(axis=1, keepdims=True)
    return np.where(has_house_rule, len(_champions(game).generations[-1]) - 1, kinds)


class _Columns(dict[str, Any]):
    """Each is cut out when it is asked for."""

    def __init__(self, observations: Any, at: Mapping[str, int]) -> None:
        self.observations, self.at = observations, at

    def __missing__(self, name: str) -> Any:
        return self.observations[:, [self.at[name]]]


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
    """Has a member for each kind of table that its game tells apart."""

    network = _of_the_members("network")
    temperature = _of_the_members("temperature")
    epsilon = _of_the_members("epsilon")

    def __init__(self, members: Sequence[NetworkAgent], seed: int | None = None) -> None:
        Agent.__init__(self, members[0].game, members[0].name, seed)
        self.members = tuple(members)

    def member_for(self, game: Game, tables: Sequence[Options]) -> NetworkAgent:
        """The one that knows most about these tables."""
        if any(game.rules_beyond(self.game, table) for table in tables):
            return self.members[-1]
        return self.members[max(int(_champions(game).specialist(t.settings())) for t in tables)]

    def check_table(self, table: Options) -> None:
        self.members[-1].check_table(table)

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
        kinds = specialists_for(self.version_of(observations, masks), observations).ravel()
        present = sorted(set(kinds.tolist()))
        for kind in present:
            yield self.members[kind], kinds == kind if len(present) > 1 else slice(None)


def _champions(game: Game) -> Champions:
    if game.champions is None:
        raise AgentError(f"{game.title} has no champion, which `champion` and `search` need")
    return game.champions


def load_champion(
    game: Game, name: str = "champion", seed: int | None = None, temperature: float | None = None
) -> NetworkAgent:
    """`champion:N`, or `champion`, which is the newest."""
    in_order = _champions(game).generations
    generations = {f"champion:{n}": files for n, files in enumerate(in_order, 1)}
    generations["champion"] = in_order[-1]
    if name not in generations:
        raise AgentError(f"there is no {brief(name)}; {game.title} has {', '.join(generations)}")
    paths = generations[name]
    members = [Checkpoint.load(path, game).agent(name, seed, temperature) for path in paths]
    return Specialists(members, seed) if len(members) > 1 else members[0]
