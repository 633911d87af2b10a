"""`vandtia plot`."""

from pathlib import Path
from typing import Annotated

import typer

from vandtia_env.extras import require


def command(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .png, .svg or .pdf file.")],
    metrics: Annotated[
        list[str] | None,
        typer.Option(
            "--metric",
            metavar="NAME",
            help="A column of log.csv. Repeatable.  [default: what the table rewards]",
        ),
    ] = None,
    x: Annotated[str, typer.Option("--x", metavar="AXIS", help="steps or seconds.")] = "steps",
) -> None:
    """Draw the runs' learning curves in one picture.

    Each is labelled by what differs between their configs.
    """
    require("train", "matplotlib")
    from vandtia_env.learning.plotting import plot

    plot(runs, out, metrics=metrics, x=x)
    print(f"Saved {out}")
