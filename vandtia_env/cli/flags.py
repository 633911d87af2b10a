"""The flags that several commands share, and how a result is printed."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vandtia_env.errors import OptionError
from vandtia_env.support.extras import built_in

if TYPE_CHECKING:
    from vandtia_env.engine.game import Game

DEFAULT_GAME = next(iter(built_in))
AGENT_HELP = "A built-in agent, a checkpoint, an .onnx file, a run folder, or file.py:name."


def flag(value: str, help: str, *name: str) -> Any:
    """One that takes a `value`. It is named after its parameter, unless a `name` is given."""
    return typer.Option(*name, metavar=value, help=help)


def switch(name: str, help: str) -> Any:
    return typer.Option(name, help=help)


def game_flag(default: str) -> Any:
    """A game that is named as code is imported, and the command gets its id."""
    ours = f"{' or '.join(built_in)}, perhaps with _v0 or _v1"
    help = f"{ours}; or yours, as file.py:GAME.  [default: {default}]"
    return typer.Option("--game", metavar="GAME", help=help, callback=_imported)


def _imported(name: str | None) -> str | None:
    from vandtia_env.engine.game import imported_game

    return imported_game(name)


AgentName = Annotated[str, typer.Argument(help=AGENT_HELP)]
GameName = Annotated[str | None, game_flag(DEFAULT_GAME)]
Players = Annotated[int | None, flag("N", "The number of players, 2 to 8.")]
Rules = Annotated[
    list[str] | None, flag("NAME[=VALUE]", "A house rule, such as jokers. Repeatable.", "--rule")
]
Seed = Annotated[int | None, flag("N", "Makes the result repeatable.")]
AsJson = Annotated[bool, switch("--json", "Print the result as JSON.")]


def print_result(result: Any, as_json: bool) -> None:
    print(json.dumps(asdict(result)) if as_json else result)


def given_options(players: int | None, rules: list[str] | None) -> dict[str, Any]:
    """`NAME` turns a rule on. Values stay text here: the game's options know their own types."""
    from vandtia_env.support.schema import plain_name

    parsed: dict[str, Any] = {} if players is None else {"players": players}
    for rule in rules or []:
        name, has_value, text = rule.partition("=")
        value = text.strip() if has_value else True
        if plain_name(parsed.setdefault(plain_name(name), value)) != plain_name(value):
            raise OptionError(f"the option {name} is given twice, with different values")
    return parsed


def game_and_options(
    game: str | None, players: int | None, rules: list[str] | None
) -> "tuple[Game, dict[str, Any]]":
    """The version of the game that has these rules, and the options that the flags set, checked."""
    from vandtia_env.engine.game import find_game

    options = given_options(players, rules)
    found = find_game(game or DEFAULT_GAME, options)
    return found, found.parse_options(options).model_dump(exclude_unset=True)
