"""The house rules as the page's form offers them, and the table that a filled-in form sets."""

import re
from collections.abc import Container, Mapping
from typing import Any

from vandtia_env.engine.game import Game
from vandtia_env.engine.options import Options
from vandtia_env.engine.registry import find_game, versions_of
from vandtia_env.errors import InputError
from vandtia_env.play.refusals import Refusal

_NO_RULES = {"players"}
_ENDS = ("ge", "le")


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
    choices = {name: schema.get("enum") or _only(schema) for name, schema in schemas.items()}
    return {
        "rules": [
            {"name": name, "value": value, "choices": choices[name]}
            for name, value in all_rules(game, options).items()
        ],
        "defaults": rules_of(newest.parse_options({})),
        "limits": {
            name: [getattr(bound, end) for bound in bounds for end in _ENDS if hasattr(bound, end)]
            for name, field in newest.options.model_fields.items()
            if schemas[name]["type"] == "integer" and (bounds := field.metadata)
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
        raise Refusal("clash", str(mistake), rules=rules_named(mistake, rules)) from None


def rules_named(mistake: InputError, rules: Container[str]) -> list[str]:
    """Those of `rules` that an error speaks of, so that the page can name them its own way."""
    words = dict.fromkeys(re.findall(r"\w+", str(mistake)))
    return [word for word in words if word in rules and word not in _NO_RULES]


def _only(schema: Mapping[str, Any]) -> list[Any] | None:
    return [schema["const"]] if "const" in schema else None


def _newest(game: Game) -> Game:
    return versions_of(game.name)[-1]
