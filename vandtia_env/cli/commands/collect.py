"""`vandtia collect`."""

from pathlib import Path
from typing import Annotated

import typer

from vandtia_env.cli.options import (
    AGENT_HELP,
    Against,
    GameName,
    Players,
    Rules,
    Seed,
    game_and_options,
    one_or_each,
)


def command(
    agent: Annotated[str, typer.Argument(help=AGENT_HELP)],
    out: Annotated[Path, typer.Option(metavar="FILE.npz", help="Where to save the decisions.")],
    games: Annotated[int, typer.Option(metavar="N", help="How many to play.")] = 1_000,
    against: Against = None,
    history: Annotated[
        int, typer.Option(metavar="N", help="Also save the last N events before each decision.")
    ] = 0,
    forced: Annotated[
        bool, typer.Option("--forced", help="Keep the turns that have a single legal move.")
    ] = False,
    game: GameName = None,
    players: Players = None,
    rules: Rules = None,
    seed: Seed = None,
) -> None:
    """Save an agent's decisions as NumPy arrays, to learn from or to study.

    The agent plays every seat, unless --against is given.
    """
    from vandtia_env.arena.collecting import collect
    from vandtia_env.cli.progress import announce_compiling, counting_bar

    announce_compiling()
    chosen, options = game_and_options(game, players, rules)
    with counting_bar("Collecting", games) as advance:
        decisions = collect(
            agent,
            one_or_each(against) if against else None,
            game=chosen,
            games=games,
            out=out,
            history=history,
            forced=forced,
            seed=seed or 0,
            on_progress=advance,
            **options,
        )
    print(f"Saved {len(decisions['action']):,} decisions from {games:,} games in {out}")
