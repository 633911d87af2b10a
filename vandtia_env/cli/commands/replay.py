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
    from vandtia_env.envs.replaying import Replay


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
    review: Annotated[
        bool, typer.Option("--review", help="Estimate a seat's chances, and its costliest moves.")
    ] = False,
) -> None:
    """Step through a recorded game, review it, or make a GIF of it.

    In a terminal, Enter shows the next move, 'a' all the rest, and 'q' quits.
    """
    from vandtia_env.cli.progress import announce_compiling
    from vandtia_env.display.words import find_language
    from vandtia_env.envs.records import Record
    from vandtia_env.envs.replaying import Replay
    from vandtia_env.files import check_writable, save_file
    from vandtia_env.play.watching import watch
    from vandtia_env.schema import whole_number

    announce_compiling()
    language = find_language(language)
    if gif:
        if not 0.02 <= seconds <= 60:
            raise OptionError(f"--seconds must be from 0.02 to 60, not {seconds}")
        if gif.suffix.lower() != ".gif":
            raise OptionError(f"--gif takes a name that ends in .gif, not {gif}")
        check_writable(gif)
    replay = Replay(Record.load(file), file)
    moves = len(replay.moves)
    first = whole_number("--first", first, 0, moves)
    last = moves if last is None else whole_number("--last", min(last, moves), first, moves)
    viewer = None if seat is None else whole_number("--seat", seat, 0, replay.options.players - 1)
    if review:
        if gif or first or last < moves:
            raise OptionError("--review is of a whole game, and takes no --gif, --first or --last")
        _review(replay, viewer, language)
        return
    spectators = islice(watch(replay), first, last + 1)
    moments = ((spectator.showdown(viewer), spectator.scene(viewer)) for spectator in spectators)
    if gif is None:
        _step_through(moments, first, moves, language)
        return

    from vandtia_env.display.animation import MAX_FRAMES, as_gif

    if last - first >= MAX_FRAMES:
        raise OptionError(
            f"a GIF holds {MAX_FRAMES:,} pictures at most, not {last - first + 1:,}; "
            "choose a part with --first and --last"
        )
    scenes = [scene for moment in moments for scene in moment if scene]
    save_file(gif, as_gif(scenes, seconds, language))
    print(f"Wrote {gif}", file=sys.stderr)


def _review(replay: "Replay", seat: int | None, language: str) -> None:
    from vandtia_env.display.text import show
    from vandtia_env.play.review import review, review_as_text
    from vandtia_env.play.watching import person_in

    seat = person_in(replay) if seat is None else seat
    if seat is None:
        raise OptionError("no seat of this record is yours, so say whose game to review: --seat N")
    show(review_as_text(replay, review(replay, seat), language))


def _step_through(
    moments: "Iterable[tuple[Scene | None, Scene]]", first: int, moves: int, language: str
) -> None:
    from vandtia_env.display.text import as_text, show
    from vandtia_env.display.words import phrase

    waits = sys.stdin.isatty() and sys.stdout.isatty()
    for number, (showdown, scene) in enumerate(moments, first):
        if waits and number > first:
            try:
                answer = input(phrase("step on", language)).strip().lower()
            except EOFError:
                return
            if answer.startswith(("q", "sluta")):
                return
            waits = not answer.startswith("a")
        show(f"[{number}/{moves}] {as_text(scene, language, showdown)}\n")
