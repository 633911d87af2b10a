"""`vandtia eval`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from vandtia_env.cli.options import (
    DEFAULT_GAME,
    AsJson,
    GameName,
    Players,
    Rules,
    Seed,
    Workers,
    table_options,
)


def command(
    agent: Annotated[str, typer.Argument(help="A built-in agent, a checkpoint or a run folder.")],
    against: Annotated[
        str, typer.Option(metavar="AGENT", help="Takes the other seats.")
    ] = "greedy",
    games: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="Rounded up to whole deals.  [default: 10000; with --until-clear, 1000000]",
        ),
    ] = None,
    until_clear: Annotated[
        bool, typer.Option("--until-clear", help="Stop once one agent is clearly the stronger.")
    ] = False,
    game: GameName = None,
    players: Players = None,
    rules: Rules = None,
    seed: Seed = None,
    workers: Workers = None,
    records: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the first games here, for replay.")
    ] = None,
    record_games: Annotated[int, typer.Option(metavar="N", help="How many to save.")] = 100,
    as_json: AsJson = False,
) -> None:
    """Measure one agent against copies of another.

    Every deal is played with the agent in each seat, and the 95% interval is taken over deals.
    """
    from vandtia_env.arena.evaluation import default_games, evaluate
    from vandtia_env.cli.progress import announce_compiling, counting_bar

    announce_compiling()
    game = game or DEFAULT_GAME
    options = table_options(game, players, rules)
    games = default_games(until_clear) if games is None else games
    with counting_bar("Playing", games) as advance:
        result = evaluate(
            agent,
            against,
            game=game,
            games=games,
            until_clear=until_clear,
            seed=seed or 0,
            workers=workers,
            records=records,
            record_games=record_games,
            on_progress=advance,
            **options,
        )
    print(json.dumps(asdict(result)) if as_json else result)
