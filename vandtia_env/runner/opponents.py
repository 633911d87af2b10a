"""Seating agents at a table."""

from collections.abc import Mapping, Sequence
from typing import Any

from vandtia_env.agents.base import Agent
from vandtia_env.agents.loading import AgentSpec, load_agent
from vandtia_env.engine.game import Game, find_game
from vandtia_env.engine.rng import Purpose, derive
from vandtia_env.engine.state import MAX_PLAYERS, Options
from vandtia_env.errors import OptionError
from vandtia_env.support.schema import plain_name

Opponents = AgentSpec | Sequence[AgentSpec]


def seated(spec: AgentSpec, game: Game, table: Options, *, allow_code: bool = True) -> Agent:
    """Load an agent, and refuse it if it cannot play by the table's rules."""
    agent = load_agent(spec, game=game, allow_code=allow_code)
    agent.check_table(table)
    return agent


def load_opponents(opponents: Opponents | None, game: Game, table: Options) -> list[Agent]:
    """An agent for each other seat, in playing order from the seat after the learner's."""
    others, opponents = table.players - 1, game.yardstick if opponents is None else opponents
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


def seat_sides(
    agent: AgentSpec, against: Opponents | None, game: str | Game, options: Mapping[str, Any]
) -> tuple[Game, Options, list[Agent]]:
    """From a user's arguments: the game, the table, and the agent followed by those it is against.

    A list of opponents sets the number of players, if the options do not.
    """
    game = find_game(game, options)
    is_list = isinstance(against, list | tuple)
    if isinstance(against, list | tuple) and "players" not in map(plain_name, options):
        if not 0 < len(against) < MAX_PLAYERS:
            raise OptionError(f"a table has 1 to {MAX_PLAYERS - 1} opponents, not {len(against)}")
        options = {"players": len(against) + 1, **options}
    table = game.parse_options(options)
    first = seated(agent, game, table)
    others = [] if against is None else load_opponents(against, game, table)
    return game, table, [first, *(others if is_list else others[:1])]
