"""`vandtia eval`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from vandtia_env.cli.options import (
    AGENT_HELP,
    Against,
    AsJson,
    GameName,
    Players,
    Rules,
    Seed,
    Workers,
    game_and_options,
    one_or_each,
)


def command(
    agent: Annotated[str, typer.Argument(help=AGENT_HELP)],
    against: Against = None,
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
    """Measure one agent against others, by default copies of greedy.

    Every deal is played with the agent in each seat, and the 95% interval is taken over deals.
    """
    from vandtia_env.arena.evaluation import default_games, evaluate
    from vandtia_env.cli.progress import announce_compiling, counting_bar

    announce_compiling()
    chosen, options = game_and_options(game, players, rules)
    games = default_games(until_clear) if games is None else games
    with counting_bar("Playing", games) as advance:
        result = evaluate(
            agent,
            one_or_each(against or ["greedy"]),
            game=chosen,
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
