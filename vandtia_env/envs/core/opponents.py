"""Seating agents at a table."""

from collections.abc import Sequence

from vandtia_env.agents.base import Agent
from vandtia_env.agents.loading import AgentSpec, load_agent
from vandtia_env.engine.game import Game
from vandtia_env.engine.options import Options
from vandtia_env.engine.rng import Purpose, derive
from vandtia_env.errors import OptionError

Opponents = AgentSpec | Sequence[AgentSpec]


def seated(spec: AgentSpec, game: Game, table: Options, *, allow_code: bool = True) -> Agent:
    """Load an agent, and refuse it if it cannot play by the table's rules."""
    agent = load_agent(spec, game=game, allow_code=allow_code)
    agent.check_table(table)
    return agent


def load_opponents(opponents: Opponents, game: Game, table: Options) -> list[Agent]:
    """An agent for each other seat, in playing order from the seat after the learner's."""
    others = table.players - 1
    if not isinstance(opponents, list | tuple):
        return [seated(opponents, game, table)] * others  # type: ignore[arg-type]
    if len(opponents) != others:
        raise OptionError(
            f"a table of {table.players} needs one opponent for all the other seats or a list of "
            f"{others}, not a list of {len(opponents)}"
        )
    return [seated(opponent, game, table) for opponent in opponents]


def reseeded(agents: Sequence[Agent], seed: int) -> list[Agent]:
    """The same players, with rngs from `seed`. An agent in several seats stays one agent."""
    twins: dict[Agent, Agent] = {}
    for agent in agents:
        if agent not in twins:
            twins[agent] = agent.reseeded(derive(seed, Purpose.AGENT, len(twins)))
    return [twins[agent] for agent in agents]
