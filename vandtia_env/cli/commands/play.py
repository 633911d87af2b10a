"""`vandtia play`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vandtia_env.cli.options import AGENT_HELP, GameName, Players, Rules, Seed, game_and_options
from vandtia_env.errors import RecordError

if TYPE_CHECKING:
    from vandtia_env.play.lobby import Lobby
    from vandtia_env.play.sitting import Sitting


def command(
    against: Annotated[
        list[str] | None,
        typer.Option(
            metavar="AGENT",
            help=f"{AGENT_HELP} Takes the other seats; or repeat it, for each seat after yours.  "
            "[default: champion]",
        ),
    ] = None,
    game: GameName = None,
    players: Players = None,
    rules: Rules = None,
    seat: Annotated[
        int | None, typer.Option(metavar="N", help="Yours; 0 starts.  [default: drawn]")
    ] = None,
    seed: Seed = None,
    adviser: Annotated[
        str | None, typer.Option(metavar="AGENT", help="Gives the hints.  [default: champion]")
    ] = None,
    language: Annotated[
        str | None, typer.Option(metavar="en|sv", help="English or Swedish.")
    ] = None,
    records: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save each game here.")
    ] = None,
    terminal: Annotated[bool, typer.Option("--terminal", help="Play in the terminal.")] = False,
    port: Annotated[
        int | None, typer.Option(metavar="N", help="[default: 8710, or any that is free]")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Play against agents, in the browser or the terminal.

    In the browser, the flags are what the page suggests for a new game.
    """
    from vandtia_env.agents.loading import game_of
    from vandtia_env.cli.progress import announce_compiling
    from vandtia_env.display.words import find_language
    from vandtia_env.envs.core.opponents import seated
    from vandtia_env.extras import require
    from vandtia_env.files import check_writable, make_folder
    from vandtia_env.play.roster import CHAMPION, Roster, load_named
    from vandtia_env.play.sitting import Sitting

    if not terminal:
        require("play", "flask", "filelock")
    announce_compiling()
    against = against or []
    made_for = (found.short_id for found in map(game_of, [*against, adviser]) if found)
    if players is None and len(against) > 1:
        players = len(against) + 1
    chosen, given = game_and_options(game or next(made_for, None), players, rules)
    options = chosen.parse_options(given)
    opponents = load_named(against, chosen, options)
    advising = CHAMPION if adviser is None else seated(adviser, chosen, options)
    language = language and find_language(language)
    sitting = Sitting(chosen, options, opponents, seat, seed)
    if records:
        make_folder(records)
        check_writable(records / "record.json")
    if not terminal:
        from vandtia_env.play.lobby import Lobby

        lobby = Lobby(chosen, options, opponents, seat, seed, language, advising, records)
        _serve(lobby, port, browser)
        return

    from vandtia_env.play.terminal import play_in_terminal

    roster = Roster(chosen, opponents, advising)
    try:
        play_in_terminal(sitting, lambda: roster.adviser_at(options), language or "en")
    finally:
        if records:
            _save(sitting, records)
        sitting.abandon()


def _save(sitting: "Sitting", folder: Path) -> None:
    try:
        print(f"Saved {sitting.save_in(folder)}", file=sys.stderr)
    except RecordError as fault:
        print(sitting.record().to_json())
        raise RecordError(f"{fault}; the record is printed above instead") from None


def _serve(lobby: "Lobby", port: int | None, opens_browser: bool) -> None:
    import threading
    import webbrowser

    from vandtia_env.play.server import HOST, listen

    server = listen(lobby, port)
    address = f"http://{HOST}:{server.port}/"
    print(f"The table is at {address} (Ctrl-C closes it)", flush=True)
    if opens_browser:  # A browser in the terminal would not return before it is closed.
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    server.serve_forever()
    lobby.close()
