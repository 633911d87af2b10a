"""The flags that several commands share."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from vandtia_env.engine.registry import default_game, game_names, imported
from vandtia_env.errors import OptionError

if TYPE_CHECKING:
    from vandtia_env.engine.game import Game

DEFAULT_GAME = default_game()
AGENT_HELP = "A built-in agent, a checkpoint, an .onnx file, a run folder, or file.py:name."


def game_option(help: str) -> Any:
    """`--game`. A game that is named as code is imported, and the command gets its id."""
    return typer.Option(
        "--game", metavar="GAME", help=help, callback=lambda name: name and imported(name)
    )


GameName = Annotated[
    str | None,
    game_option(
        f"{' or '.join(game_names())}, perhaps with _v0 or _v1; or yours, as file.py:GAME.  "
        f"[default: {DEFAULT_GAME}]",
    ),
]
Players = Annotated[int | None, typer.Option(metavar="N", help="The number of players, 2 to 8.")]
Rules = Annotated[
    list[str] | None,
    typer.Option(
        "--rule", metavar="NAME[=VALUE]", help="A house rule, such as jokers. Repeatable."
    ),
]
Seed = Annotated[int | None, typer.Option(metavar="N", help="Makes the result repeatable.")]
Workers = Annotated[
    int | None, typer.Option(metavar="N", help="Does not change the result.  [default: all cores]")
]
Against = Annotated[
    list[str] | None,
    typer.Option(
        metavar="AGENT", help="Takes the other seats. Repeat it to give one for each, in turn."
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def one_or_each(agents: list[str]) -> str | list[str]:
    """A flag that is given once is for all the other seats."""
    return agents[0] if len(agents) == 1 else agents


def parse_rules(rules: list[str] | None) -> dict[str, Any]:
    """`NAME` turns a rule on. Values stay text here: the game's options know their own types."""
    from vandtia_env.support.schema import plain_name

    parsed: dict[str, Any] = {}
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
    from vandtia_env.engine.registry import find_game

    options = parse_rules([*(rules or []), *([] if players is None else [f"players={players}"])])
    found = find_game(game or DEFAULT_GAME, options)
    return found, found.parse_options(options).model_dump(exclude_unset=True)
