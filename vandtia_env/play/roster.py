"""What the page lets a person choose: the house rules, and the agents that can play by them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from vandtia_env.agents.base import Agent
from vandtia_env.agents.loading import builtin_names
from vandtia_env.engine.game import Game, find_game, versions_of
from vandtia_env.engine.state import MAX_PLAYERS, Options
from vandtia_env.errors import AgentError, InputError, printable, unknown
from vandtia_env.play.refusals import Refusal
from vandtia_env.runner.opponents import load_opponents, seated
from vandtia_env.support.schema import plain_name

_NO_RULES = {"players"}
_ENDS = ("ge", "le")
_STRONGEST_FIRST = ("champion", "heuristic", "greedy", "random")
"""Of those that answer at once."""


def rules_of(options: Options) -> dict[str, Any]:
    return options.model_dump(exclude=_NO_RULES)


def changed_rules(options: Options) -> dict[str, Any]:
    """The rules that differ from the plain game's."""
    return options.model_dump(exclude=_NO_RULES, exclude_defaults=True)


def house_rules(game: Game, options: Options) -> list[str]:
    """The names of those that make a difference. A record states the usual decks too, say."""
    changed, players = changed_rules(options), {"players": options.players}
    limits = {name: changed.pop(name) for name in ("decks", "max_moves") if name in changed}
    usual = game.parse_options(changed | players).settings()
    return [*changed, *(name for name, value in limits.items() if value != usual[name])]


def all_rules(game: Game, options: Options) -> dict[str, Any]:
    """With the defaults of the rules that only a later version has."""
    return rules_of(_newest(game).parse_options({})) | rules_of(options)


def form_of(game: Game, options: Options) -> dict[str, Any]:
    """Every rule of the game's newest version, with what `options` suggests for it."""
    newest = _newest(game)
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


def table_for(name: str, rules: Mapping[str, Any], players: int) -> tuple[Game, Options]:
    """A rule at its default asks for no later version of the game."""
    newest = _newest(find_game(name))
    try:
        changed = changed_rules(newest.parse_options({**rules, "players": players}))
        game = find_game(name, changed)
        return game, game.parse_options(changed | {"players": players})
    except InputError as mistake:
        raise Refusal(
            "clash",
            str(mistake),
            rules=[key for key in mistake.cause.get("keys", []) if key in rules],
        ) from None


def _seats_so_many(game: Game, players: int) -> bool:
    with suppress(InputError):
        return bool(game.parse_options({"players": players}))
    return False


def _newest(game: Game) -> Game:
    return versions_of(game.name)[-1]


@dataclass(frozen=True)
class Roster:
    game: Game
    given: Sequence[Agent] = ()
    adviser: Agent | str | None = None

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
        *stronger, weakest = (name for name in _STRONGEST_FIRST if name in builtin_names(self.game))
        for name in stronger:
            with suppress(Refusal):
                return self._seated(name, options)
        return self._seated(weakest, options)

    def adviser_at(self, options: Options) -> Agent:
        """The adviser; without one that can see the rules, the strongest agent that can."""
        if self.adviser:
            with suppress(Refusal):
                return self._seated(self.adviser, options).reseeded(0)
        return self.strongest(options).reseeded(0)

    def _agents(self) -> dict[str, Agent | str]:
        given = {agent.name: agent for agent in self.given}
        return {name: name for name in builtin_names(self.game)} | given

    def _seated(self, spec: Agent | str, options: Options) -> Agent:
        try:
            return seated(spec, self.game, options)
        except AgentError as mistake:
            rules = mistake.cause.get("keys", [])
            raise Refusal("cannotSee", str(mistake), agent=name_of(spec), rules=rules) from None


def name_of(spec: Agent | str | None) -> str | None:
    return spec.name if isinstance(spec, Agent) else spec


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
