"""`vandtia export`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from vandtia_env.cli.options import AsJson, GameName, Players, Rules, Seed, parse_rules


def command(
    agent: Annotated[str, typer.Argument(help="champion, a checkpoint or a run folder.")],
    file: Annotated[Path, typer.Argument(metavar="FILE.onnx", help="The file to write.")],
    temperature: Annotated[
        float | None,
        typer.Option(metavar="T", help="0 always takes the likeliest move.  [default: its own]"),
    ] = None,
    games: Annotated[
        int, typer.Option(metavar="N", help="Between the graph and the agent.")
    ] = 2_000,
    game: GameName = None,
    players: Players = None,
    rules: Rules = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    """Write a network as an ONNX graph, and measure the graph against it.

    The graph needs only the environment's observation and mask, and plays at any table.
    """
    from vandtia_env.cli.progress import announce_compiling, counting_bar
    from vandtia_env.graphs.exporting import export

    announce_compiling()
    options = parse_rules(rules) | ({} if players is None else {"players": players})
    with counting_bar("Playing", games) as report:
        result = export(
            agent,
            file,
            game=game,
            temperature=temperature,
            games=games,
            seed=seed or 0,
            on_progress=report,
            **options,
        )
    print(json.dumps(asdict(result)) if as_json else result)
