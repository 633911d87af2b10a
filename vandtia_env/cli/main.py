"""The `vandtia` command. Commands import what they need when they run, so that help is quick."""

import atexit
import functools
import gc
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer

from vandtia_env.cli import bench, inert_streams, measuring, playing, training
from vandtia_env.errors import InputError, UserCodeError
from vandtia_env.support import __version__
from vandtia_env.support.files import cause_of
from vandtia_env.support.user_code import is_from_user_code, own_traceback

USERS_MISTAKE = 2


def _reporting_user_code(command: Callable[..., None]) -> Callable[..., None]:
    """Inside Typer, which would take some of a user's exceptions for a wish to quit."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        from vandtia_env.cli.progress import announce_compiling

        announce_compiling()
        try:
            command(**arguments)
        except (Exception, SystemExit) as fault:
            if is_from_user_code(fault):
                raise UserCodeError(f"your code failed:\n{own_traceback(fault)}") from fault
            raise

    return run


app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_COMMANDS: dict[str, Callable[..., None]] = {
    "train": training.train,
    "exploit": training.exploit,
    "imitate": training.imitate,
    "export": training.export,
    "plot": training.plot,
    "eval": measuring.evaluate,
    "compare": measuring.compare,
    "regret": measuring.regret,
    "tournament": measuring.tournament,
    "collect": measuring.collect,
    "play": playing.play,
    "replay": playing.replay,
    "advise": playing.advise,
    "bench": bench.bench,
}
for _name, _command in _COMMANDS.items():
    app.command(_name)(_reporting_user_code(_command))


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
    """Train, measure and play agents for card games."""


def main() -> None:
    atexit.register(gc.freeze)  # Collecting what the compiler has left would delay the exit.
    with inert_streams():
        try:
            # On Windows, Typer expands patterns as a shell would. These commands need them whole.
            is_whole = sys.argv[1:2] in (["compare"], ["plot"])
            app(prog_name="vandtia", windows_expand_args=not is_whole)
        except (InputError, MemoryError, OSError, UnicodeEncodeError) as fault:
            notes = getattr(fault, "__notes__", [])
            print(f"error: {_cause(fault)}", *notes, sep="\n", file=sys.stderr)
            sys.exit(USERS_MISTAKE)


def _cause(fault: Exception) -> str:
    """Also for what the system refuses at a place where no command has a better message."""
    if isinstance(fault, MemoryError):
        detail = f" ({fault})" if str(fault) else ""
        return f"out of memory{detail}; ask for fewer games at a time, or a smaller network"
    if isinstance(fault, OSError):
        return cause_of(fault) if fault.filename is None else f"{fault.filename}: {cause_of(fault)}"
    if isinstance(fault, UnicodeEncodeError):
        near = fault.object[max(0, fault.start - 40) : fault.end + 20].strip()
        return f"a name is not valid {fault.encoding.upper()}, so it cannot be stored: {near!r}"
    return str(fault)
