"""The `vandtia` command. Commands import what they need when they run, so that help is quick."""

import io
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from vandtia_env import __version__
from vandtia_env.cli import commands
from vandtia_env.errors import InputError

USERS_MISTAKE = 2

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _module in pkgutil.iter_modules(commands.__path__):
    app.command(_module.name)(import_module(f"{commands.__name__}.{_module.name}").command)


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        print(f"vandtia_env {__version__}")
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Train, measure and play agents for the card games Vändtia and Vändåtta."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # The console may not know å and ä.
    try:
        app(prog_name="vandtia")
    except InputError as mistake:
        print(f"error: {mistake}", file=sys.stderr)
        sys.exit(USERS_MISTAKE)
