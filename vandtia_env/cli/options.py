"""The flags that several commands share."""

from typing import Annotated, Any

import typer

from vandtia_env.engine.registry import NAMES
from vandtia_env.errors import OptionError

DEFAULT_GAME = NAMES[0]

GameName = Annotated[
    str | None,
    typer.Option(
        "--game", metavar="GAME", help=f"{' or '.join(NAMES)}.  [default: {DEFAULT_GAME}]"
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
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def parse_rules(rules: list[str] | None) -> dict[str, Any]:
    """`NAME` turns a rule on. Values stay text here: the game's options know their own types."""
    from vandtia_env.schema import plain_name

    parsed: dict[str, Any] = {}
    for rule in rules or []:
        name, has_value, text = rule.partition("=")
        value = text.strip() if has_value else True
        if parsed.setdefault(plain_name(name), value) != value:
            raise OptionError(f"--rule {name} is given twice, with different values")
    return parsed


def table_options(game: str, players: int | None, rules: list[str] | None) -> dict[str, Any]:
    """The options that `--players` and `--rule` set, checked for this game."""
    from vandtia_env.engine.registry import find_game

    options = parse_rules(rules) | ({} if players is None else {"players": players})
    return find_game(game).parse_options(options).model_dump(exclude_unset=True)
