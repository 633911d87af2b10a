"""`vandtia imitate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from vandtia_env.cli.options import AsJson, Seed
from vandtia_env.extras import require_training


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE.npz", help="Decisions, as from collect.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder that becomes the agent.")],
    minutes: Annotated[
        float | None, typer.Option(metavar="M", help="The budget, in time.  [default: 1]")
    ] = None,
    epochs: Annotated[
        int | None, typer.Option(metavar="N", help="The budget, in passes over the data.")
    ] = None,
    hidden: Annotated[
        list[int] | None,
        typer.Option(metavar="N", help="A layer's width. Repeatable.  [default: 128, 64]"),
    ] = None,
    plain: Annotated[
        bool, typer.Option("--plain", help="Read the observation itself, and not the features.")
    ] = False,
    game: Annotated[
        str | None, typer.Option("--game", metavar="GAME", help="[default: that of the data]")
    ] = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    """Fit a network to an agent's decisions, and measure it on games that are held out.

    DIR is then an agent, and can be the --init of a training run.
    """
    require_training()
    from vandtia_env.cli.progress import announce_compiling, progress_bar
    from vandtia_env.learning.imitation.fitting import HIDDEN, imitate

    announce_compiling()
    with progress_bar("Fitting") as report:
        result = imitate(
            file,
            out,
            game=game,
            minutes=minutes,
            epochs=epochs,
            hidden=hidden or HIDDEN,
            features=not plain,
            seed=seed or 0,
            on_progress=lambda share, row: report(share, f"accuracy {row['accuracy']:.1%}"),
        )
    print(json.dumps(asdict(result)) if as_json else result)
    if result.signal:
        raise typer.Exit(128 + result.signal)
