"""The agents that the page can name: the built-in ones, and those that the command line named."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from vandtia_env.agents.base import Agent
from vandtia_env.agents.loading import builtin_names
from vandtia_env.engine.game import Game
from vandtia_env.engine.options import Options
from vandtia_env.envs.core.opponents import load_opponents, seated
from vandtia_env.errors import AgentError, printable, unknown
from vandtia_env.play.house_rules import rules_named
from vandtia_env.play.refusals import Refusal
from vandtia_env.schema import plain_name

CHAMPION = "champion"

_STRONGEST_FIRST = (CHAMPION, "heuristic", "greedy", "random")
"""Of those that answer at once."""


@dataclass(frozen=True)
class Roster:
    game: Game
    given: Sequence[Agent] = ()
    adviser: Agent | str = CHAMPION

    def names(self) -> list[str]:
        return list(self._agents())

    def seat(self, names: Sequence[str], options: Options) -> list[Agent]:
        """A name from a request or a stored game is only ever looked up here."""
        agents = self._agents()
        for name in names:
            if name not in agents:
                raise Refusal("noAgent", unknown("opponent", name, agents), agent=name)
        return [self._seated(agents[name], options) for name in names]

    def unable(self, options: Options) -> dict[str, object]:
        """The agents that cannot play at this table, each with the rules that it cannot see."""
        found = {}
        for name, spec in self._agents().items():
            try:
                self._seated(spec, options)
            except Refusal as refusal:
                found[name] = refusal.cause["rules"]
        return found

    def strongest(self, options: Options) -> Agent:
        """The strongest built-in agent that can play at this table."""
        for name in _STRONGEST_FIRST[:-1]:
            with suppress(Refusal):
                return self._seated(name, options)
        return self._seated(_STRONGEST_FIRST[-1], options)

    def adviser_at(self, options: Options) -> Agent:
        """The adviser, or where that cannot see a rule, the strongest that can."""
        try:
            return self._seated(self.adviser, options).reseeded(0)
        except Refusal:
            return self.strongest(options).reseeded(0)

    def _agents(self) -> dict[str, Agent | str]:
        given = {agent.name: agent for agent in self.given}
        return {name: name for name in builtin_names(self.game)} | given

    def _seated(self, spec: Agent | str, options: Options) -> Agent:
        try:
            return seated(spec, self.game, options)
        except AgentError as mistake:
            rules = rules_named(mistake, options.model_fields_set)
            raise Refusal("cannotSee", str(mistake), agent=name_of(spec), rules=rules) from None


def name_of(spec: Agent | str) -> str:
    return spec if isinstance(spec, str) else spec.name


def load_named(specs: Sequence[str], game: Game, options: Options) -> list[Agent]:
    """The opponents that the command line names. The page tells them apart by their names."""
    if not specs:
        return [Roster(game).strongest(options)] * (options.players - 1)
    loaded = {spec: seated(spec, game, options) for spec in dict.fromkeys(specs)}
    names = [agent.name for agent in loaded.values()]
    for spec, agent in loaded.items():
        is_own_name = agent.name != plain_name(spec)
        is_taken = names.count(agent.name) > 1 or agent.name in builtin_names(game)
        agent.name = printable(spec if is_own_name and is_taken else agent.name)
    agents = [loaded[spec] for spec in specs]
    return load_opponents(agents if len(agents) > 1 else agents[0], game, options)
