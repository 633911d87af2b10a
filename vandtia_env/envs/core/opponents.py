"""The other seats of a single-seat environment."""

from collections.abc import Sequence

from vandtia_env.agents.base import Agent
from vandtia_env.agents.loading import AgentSpec, load_agent
from vandtia_env.engine.game import Game
from vandtia_env.engine.rng import Purpose, derive
from vandtia_env.errors import OptionError

Opponents = AgentSpec | Sequence[AgentSpec]


def load_opponents(opponents: Opponents, game: Game, players: int) -> list[Agent]:
    """An agent for each other seat, in playing order from the seat after the learner's."""
    if not isinstance(opponents, list | tuple):
        return [load_agent(opponents, game=game)] * (players - 1)  # type: ignore[arg-type]
    if len(opponents) != players - 1:
        raise OptionError(
            f"a table of {players} needs one opponent for all the other seats or a list of "
            f"{players - 1}, not a list of {len(opponents)}"
        )
    return [load_agent(opponent, game=game) for opponent in opponents]


def reseeded(agents: Sequence[Agent], seed: int) -> list[Agent]:
    """The same players with rng from `seed`. An agent in several seats stays one agent."""
    twins: dict[Agent, Agent] = {}
    for agent in agents:
        if agent not in twins:
            twins[agent] = agent.reseeded(derive(seed, Purpose.AGENT, len(twins)))
    return [twins[agent] for agent in agents]
