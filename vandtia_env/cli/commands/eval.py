"""`vandtia eval`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from vandtia_env.cli.options import (
    DEFAULT_GAME,
    AsJson,
    GameName,
    Players,
    Rules,
    Seed,
    table_options,
)


def command(
    agent: Annotated[str, typer.Argument(help="A built-in agent, a checkpoint or a run folder.")],
    against: Annotated[
        str, typer.Option(metavar="AGENT", help="Takes the other seats.")
    ] = "greedy",
    games: Annotated[int, typer.Option(metavar="N", help="Rounded up to whole deals.")] = 10_000,
    game: GameName = None,
    players: Players = None,
    rules: Rules = None,
    seed: Seed = None,
    workers: Annotated[int | None, typer.Option(metavar="N", help="[default: all cores]")] = None,
    as_json: AsJson = False,
) -> None:
    """Measure one agent against copies of another.

    Every deal is played with the agent in each seat, and the 95% interval is taken over deals.
    """
    from vandtia_env.arena.evaluation import evaluate
    from vandtia_env.cli.progress import announce_compiling, counting_bar

    announce_compiling()
    game = game or DEFAULT_GAME
    options = table_options(game, players, rules)
    with counting_bar("Playing", games) as advance:
        result = evaluate(
            agent,
            against,
            game=game,
            games=games,
            seed=seed or 0,
            workers=workers,
            on_progress=advance,
            **options,
        )
    print(json.dumps(asdict(result)) if as_json else result)
