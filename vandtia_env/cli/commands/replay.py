"""`vandtia replay`."""

import sys
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vandtia_env.errors import OptionError

if TYPE_CHECKING:
    from collections.abc import Iterable

    from vandtia_env.display.scene import Scene


def command(
    file: Annotated[Path, typer.Argument(help="A record.")],
    seat: Annotated[
        int | None, typer.Option(metavar="N", help="Show only what this seat saw.")
    ] = None,
    first: Annotated[int, typer.Option(metavar="N", help="Begin after this move.")] = 0,
    last: Annotated[int | None, typer.Option(metavar="N", help="End after this move.")] = None,
    gif: Annotated[Path | None, typer.Option(metavar="FILE", help="Write an animation.")] = None,
    seconds: Annotated[float, typer.Option(metavar="S", help="A move's time in a GIF.")] = 1.0,
    language: Annotated[str, typer.Option(metavar="en|sv", help="English or Swedish.")] = "en",
) -> None:
    """Step through a recorded game, or make a GIF of it.

    In a terminal, Enter shows the next move, 'a' all the rest, and 'q' quits.
    """
    from vandtia_env.cli.progress import announce_compiling
    from vandtia_env.display.words import find_language
    from vandtia_env.envs.records import Record
    from vandtia_env.envs.replaying import Replay
    from vandtia_env.files import save_file
    from vandtia_env.play.watching import watch
    from vandtia_env.schema import whole_number

    announce_compiling()
    language = find_language(language)
    replay = Replay(Record.load(file), file)
    moves = len(replay.moves)
    first = whole_number("--first", first, 0, moves)
    last = moves if last is None else whole_number("--last", min(last, moves), first, moves)
    viewer = None if seat is None else whole_number("--seat", seat, 0, replay.options.players - 1)
    scenes = (spectator.scene(viewer) for spectator in islice(watch(replay), first, last + 1))
    if gif is None:
        _step_through(scenes, first, moves, language)
        return

    from vandtia_env.display.animation import MAX_FRAMES, as_gif

    if last - first >= MAX_FRAMES:
        raise OptionError(
            f"a GIF holds {MAX_FRAMES:,} pictures at most, not {last - first + 1:,}; "
            "choose a part with --first and --last"
        )
    if not 0.02 <= seconds <= 60:
        raise OptionError(f"--seconds must be from 0.02 to 60, not {seconds}")
    if gif.suffix.lower() != ".gif":
        raise OptionError(f"--gif takes a name that ends in .gif, not {gif}")
    save_file(gif, as_gif(list(scenes), seconds, language))
    print(f"Wrote {gif}", file=sys.stderr)


def _step_through(scenes: "Iterable[Scene]", first: int, moves: int, language: str) -> None:
    from vandtia_env.display.text import as_text, show

    waits = sys.stdin.isatty() and sys.stdout.isatty()
    for number, scene in enumerate(scenes, first):
        if waits and number > first:
            try:
                answer = input("Enter: next, a: all, q: quit > ").strip().lower()
            except EOFError:
                return
            if answer.startswith("q"):
                return
            waits = not answer.startswith("a")
        show(f"[{number}/{moves}] {as_text(scene, language)}\n")
