"""`vandtia tournament`."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from vandtia_env.cli.options import (
    AGENT_HELP,
    AsJson,
    GameName,
    Players,
    Rules,
    Seed,
    Workers,
    game_and_options,
)


def command(
    agents: Annotated[list[str], typer.Argument(help=f"Two or more. {AGENT_HELP}")],
    games: Annotated[int, typer.Option(metavar="N", help="For each match.")] = 10_000,
    game: GameName = None,
    players: Players = None,
    rules: Rules = None,
    seed: Seed = None,
    workers: Workers = None,
    as_json: AsJson = False,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the pairs' results here.")
    ] = None,
    heat_map: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw them in this png, svg or pdf.")
    ] = None,
) -> None:
    """Play everyone against everyone, and rate them.

    Every match has the same deals, each played with the agent in every seat.
    """
    from vandtia_env.arena.reports import check_heat_map
    from vandtia_env.arena.tournaments import pairings, tournament
    from vandtia_env.cli.progress import announce_compiling, counting_bar
    from vandtia_env.files import check_writable, save_file

    announce_compiling()
    chosen, options = game_and_options(game, players, rules)
    csv, heat_map = (path and Path(os.path.expanduser(path)) for path in (csv, heat_map))
    for path in filter(None, (csv, heat_map)):
        check_writable(path)
    if heat_map:
        check_heat_map(_image_format(heat_map))
    matches = len(pairings(len(agents), chosen.parse_options(options).players))
    with counting_bar("Playing", matches * games) as advance:
        result = tournament(
            agents,
            game=chosen,
            games=games,
            seed=seed or 0,
            workers=workers,
            on_progress=advance,
            **options,
        )
    print(json.dumps(asdict(result)) if as_json else result)
    if csv:
        save_file(csv, result.to_csv().encode())
    if heat_map:
        save_file(heat_map, result.heat_map(_image_format(heat_map)))


def _image_format(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")
