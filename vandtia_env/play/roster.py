"""What the page lets a person choose: the house rules, and the agents that can play by them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from vandtia_env.agents.base import Agent
from vandtia_env.agents.loading import builtin_names
from vandtia_env.engine.game import Game, versions_of
from vandtia_env.engine.state import MAX_PLAYERS, Options
from vandtia_env.errors import AgentError, InputError, printable, unknown
from vandtia_env.play.refusals import Refusal
from vandtia_env.runner.opponents import load_opponents, seated
from vandtia_env.support.schema import plain_name

_ENDS = ("ge", "le")
_STRONGEST_FIRST = ("champion", "heuristic", "greedy")
"""Of those that answer at once."""


def rules_of(options: Options) -> dict[str, Any]:
    return options.model_dump(exclude={"players"})


def changed_rules(options: Options) -> dict[str, Any]:
    """The rules that differ from the plain game's."""
    return options.model_dump(exclude={"players"}, exclude_defaults=True)


def house_rules(game: Game, options: Options) -> list[str]:
    """The names of those that make a difference. A record states the usual decks too, say."""
    changed, players = changed_rules(options), {"players": options.players}
    limits = {name: changed.pop(name) for name in ("decks", "max_moves") if name in changed}
    usual = game.parse_options(changed | players).settings()
    return [*changed, *(name for name, value in limits.items() if value != usual[name])]


def all_rules(game: Game, options: Options) -> dict[str, Any]:
    """With the defaults of the rules that only a later version has."""
    return rules_of(newest_of(game).parse_options({})) | rules_of(options)


def form_of(game: Game, options: Options) -> dict[str, Any]:
    """Every rule of the game's newest version, with what `options` suggests for it."""
    newest = newest_of(game)
    schemas = {
        name: schema.get("anyOf", [schema])[0]
        for name, schema in newest.options.model_json_schema()["properties"].items()
    }
    choices = {
        name: [schema["const"]] if "const" in schema else schema.get("enum")
        for name, schema in schemas.items()
    }
    return {
        "players": [count for count in range(2, MAX_PLAYERS + 1) if _seats_so_many(newest, count)],
        "rules": [
            {"name": name, "value": value, "choices": choices[name]}
            for name, value in all_rules(game, options).items()
        ],
        "defaults": rules_of(newest.parse_options({})),
        "limits": {
            name: [getattr(bound, end) for bound in bounds for end in _ENDS if hasattr(bound, end)]
            for name, field in newest.options.model_fields.items()
            if schemas[name].get("type") == "integer" and (bounds := field.metadata)
        },
        "presets": {
            name: changed_rules(newest.parse_options({"preset": name}))
            for name in choices.get("preset") or []
        },
    }


def _seats_so_many(game: Game, players: int) -> bool:
    with suppress(InputError):
        return bool(game.parse_options({"players": players}))
    return False


def newest_of(game: Game) -> Game:
    return versions_of(game.name)[-1]


@dataclass(frozen=True)
class Roster:
    game: Game
    given: Sequence[Agent] = ()
    adviser: Agent | str | None = None

    @property
    def agents(self) -> dict[str, Agent | str]:
        given = {agent.name: agent for agent in self.given}
        ours = (name for name in builtin_names(self.game) if name not in self.game.stallers)
        return {name: name for name in ours} | given

    def seat(self, name: str, options: Options) -> Agent:
        """A name from a request or a stored game is only ever looked up here."""
        if name not in self.agents:
            raise Refusal("noAgent", unknown("opponent", name, self.agents), agent=name)
        try:
            return seated(self.agents[name], self.game, options)
        except AgentError as mistake:
            rules = mistake.cause.get("keys", [])
            raise Refusal("cannotSee", str(mistake), agent=name, rules=rules) from None

    def unable(self, options: Options) -> dict[str, object]:
        """The agents that cannot play at this table, each with the rules that it cannot see."""
        found = {}
        for name in self.agents:
            try:
                self.seat(name, options)
            except Refusal as refusal:
                found[name] = refusal.cause["rules"]
        return found

    def adviser_at(self, options: Options) -> Agent:
        """The adviser; without one that can see the rules, the strongest agent that can."""
        if self.adviser:
            with suppress(AgentError):
                return seated(self.adviser, self.game, options).reseeded(0)
        return strongest(self.game, options).reseeded(0)


def strongest(game: Game, options: Options) -> Agent:
    """The strongest built-in agent that can play at this table."""
    for name in _STRONGEST_FIRST:
        if name in builtin_names(game):
            with suppress(AgentError):
                return seated(name, game, options)
    return seated("random", game, options)


def name_of(spec: Agent | str | None) -> str | None:
    return spec.name if isinstance(spec, Agent) else spec


def load_named(specs: Sequence[str], game: Game, options: Options) -> list[Agent]:
    """The opponents that the command line names. The page tells them apart by their names."""
    specs = specs or [game.yardstick]
    loaded = {spec: seated(spec, game, options) for spec in dict.fromkeys(specs)}
    names = [agent.name for agent in loaded.values()]
    for spec, agent in loaded.items():
        is_own_name = agent.name != plain_name(spec)
        is_taken = names.count(agent.name) > 1 or agent.name in builtin_names(game)
        agent.name = printable(spec if is_own_name and is_taken else agent.name)
    agents = [loaded[spec] for spec in specs]
    return load_opponents(agents if len(agents) > 1 else agents[0], game, options)
