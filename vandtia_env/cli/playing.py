"""The commands for people at a table."""

import json
import sys
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from vandtia_env.cli import flags
from vandtia_env.cli.flags import flag, switch
from vandtia_env.errors import OptionError, PositionError


def play(
    against: Annotated[
        list[str] | None,
        flag(
            "AGENT",
            f"{flags.AGENT_HELP} Takes the other seats; or repeat it, for each seat after yours.  "
            "[default: greedy]",
        ),
    ] = None,
    game: flags.GameName = None,
    players: flags.Players = None,
    rules: flags.Rules = None,
    seat: Annotated[int | None, flag("N", "Yours; 0 starts.  [default: drawn]")] = None,
    seed: flags.Seed = None,
    adviser: Annotated[str | None, flag("AGENT", "Gives the hints.  [default: champion]")] = None,
    language: Annotated[str | None, flag("en|sv", "English or Swedish.")] = None,
    records: Annotated[Path | None, flag("DIR", "Save each game here.")] = None,
    terminal: Annotated[bool, switch("--terminal", "Play in the terminal.")] = False,
    port: Annotated[int | None, flag("N", "[default: 8710, or any that is free]")] = None,
    host: Annotated[
        str | None,
        flag("ADDRESS", "Let phones in, by a link with a secret. 0.0.0.0 is every network."),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Play against agents, in the browser or the terminal.

    In the browser, the flags are what the page suggests for a new game.
    """
    from vandtia_env.agents.loading import game_of
    from vandtia_env.display.words import find_language
    from vandtia_env.play.roster import Roster, load_named
    from vandtia_env.play.sitting import Sitting
    from vandtia_env.play.terminal import play_in_terminal, save_or_print
    from vandtia_env.runner.opponents import seated
    from vandtia_env.support.extras import require
    from vandtia_env.support.files import check_writable, make_folder

    if not terminal:
        require("play", "flask", "filelock", "psutil", "segno")
    against = against or []
    made_for = (found.short_id for found in map(game_of, [*against, adviser]) if found)
    if players is None and len(against) > 1:
        players = len(against) + 1
    chosen, given = flags.game_and_options(game or next(made_for, None), players, rules)
    options = chosen.parse_options(given)
    opponents = load_named(against, chosen, options)
    advising = None if adviser is None else seated(adviser, chosen, options)
    language = language and find_language(language)
    sitting = Sitting(chosen, options, opponents, seat, seed)
    if records:
        make_folder(records)
        check_writable(records / "record.json")
    if not terminal:
        from vandtia_env.play.lobby import Lobby
        from vandtia_env.play.server import serve

        lobby = Lobby(chosen, options, opponents, seat, seed, language, advising, records)
        serve(lobby, port, host, browser)
        return
    roster = Roster(chosen, opponents, advising)
    try:
        play_in_terminal(sitting, lambda: roster.adviser_at(options), language or "en")
    finally:
        if records:
            save_or_print(sitting, records)
        sitting.playing.abandon()


def replay(
    file: Annotated[Path, typer.Argument(help="A record.")],
    seat: Annotated[int | None, flag("N", "Show only what this seat saw.")] = None,
    first: Annotated[int, flag("N", "Begin after this move.")] = 0,
    last: Annotated[int | None, flag("N", "End after this move.")] = None,
    gif: Annotated[Path | None, flag("FILE", "Write an animation.")] = None,
    seconds: Annotated[float, flag("S", "A move's time in a GIF.")] = 1.0,
    language: Annotated[str, flag("en|sv", "English or Swedish.")] = "en",
    review: Annotated[
        bool, switch("--review", "Estimate a seat's chances, and its costliest moves.")
    ] = False,
    game: Annotated[str | None, flags.game_flag("the record's")] = None,
) -> None:
    """Step through a recorded game, review it, or make a GIF of it.

    In a terminal, Enter shows the next move, 'a' all the rest, and 'q' quits.
    """
    from vandtia_env.cli.progress import progress_bar
    from vandtia_env.display.text import show
    from vandtia_env.display.words import find_language
    from vandtia_env.engine.game import find_game
    from vandtia_env.envs.records import Record
    from vandtia_env.envs.replaying import Replay
    from vandtia_env.play import review as reviews
    from vandtia_env.play.sitting import person_in, watch
    from vandtia_env.play.terminal import step_through
    from vandtia_env.support.files import check_writable, save_file
    from vandtia_env.support.schema import whole_number

    language = find_language(language)
    if gif:
        if not 0.02 <= seconds <= 60:
            raise OptionError(f"--seconds must be from 0.02 to 60, not {seconds}")
        if gif.suffix.lower() != ".gif":
            raise OptionError(f"--gif takes a name that ends in .gif, not {gif}")
        check_writable(gif)
    replay = Replay(Record.load(file), file)
    if game and (named := find_game(game)).name != replay.game.name:
        raise OptionError(f"{file} is a record of {replay.game.title}, not of {named.title}")
    moves = len(replay.moves)
    first = whole_number("--first", first, 0, moves)
    last = moves if last is None else whole_number("--last", min(last, moves), first, moves)
    viewer = None if seat is None else whole_number("--seat", seat, 0, replay.options.players - 1)
    if review:
        if gif or first or last < moves:
            raise OptionError("--review is of a whole game, and takes no --gif, --first or --last")
        seat = person_in(replay) if seat is None else seat
        if seat is None:
            raise OptionError(
                "no seat of this record is yours, so say whose game to review: --seat N"
            )
        with progress_bar("Reviewing") as report:
            found = reviews.review(replay, seat, on_progress=lambda k, n: report(k / n, ""))
        show(reviews.review_as_text(replay, found, language))
        return
    moments = (spectator.scenes(viewer) for spectator in islice(watch(replay), first, last + 1))
    if gif is None:
        step_through(moments, first, moves, language)
        return

    from vandtia_env.display.picture import MAX_FRAMES, as_gif

    if last - first >= MAX_FRAMES:
        raise OptionError(
            f"a GIF holds {MAX_FRAMES:,} pictures at most, not {last - first + 1:,}; "
            "choose a part with --first and --last"
        )
    scenes = [scene for moment in moments for scene in moment]
    save_file(gif, as_gif(scenes, seconds, language))
    print(f"Wrote {gif}", file=sys.stderr)


def advise(
    position: Annotated[Path, typer.Argument(help="A JSON file, with ? for unseen cards.")],
    agent: Annotated[str | None, flag("AGENT", "Who advises.  [default: champion]")] = None,
    game: Annotated[str | None, flags.game_flag("told from the keys and cards")] = None,
    players: flags.Players = None,
    rules: flags.Rules = None,
    seed: flags.Seed = None,
    as_json: flags.AsJson = False,
) -> None:
    """Rank the legal moves of the seat on turn in a position."""
    from vandtia_env.agents.loading import load_agent
    from vandtia_env.display.text import show
    from vandtia_env.display.words import on_one_line
    from vandtia_env.play.advice import advice_as_text, advise
    from vandtia_env.play.questions import Question
    from vandtia_env.play.roster import strongest
    from vandtia_env.support.files import read_json

    data = read_json(position, PositionError)
    options = flags.given_options(players, rules)
    try:
        question = Question(data, game, options)
    except (OptionError, PositionError) as mistake:
        raise PositionError(f"{position}: {mistake}") from None
    agent = agent or strongest(question.game, question.options).name
    adviser = load_agent(agent, game=question.game, seed=seed or 0)
    adviser.check_table(question.options)
    advice = advise(adviser, question.options, question.observations, question.mask)

    if adviser.history or adviser.remembers:
        question.doubts.append("A position has no past, so the agent is told of no earlier moves.")
    for doubt in question.doubts:
        print(doubt, file=sys.stderr)
    if as_json:
        moves = [{"move": move, "probability": share} for move, share in advice.moves]
        about = {"game": question.game.short_id, "seat": question.seat}
        about["guesses"] = len(question.observations)
        print(json.dumps(about | advice._asdict() | {"moves": moves}))
    else:
        show(f"{question.game.title}: {on_one_line(advice.agent)} advises seat {question.seat}")
        show(advice_as_text(advice, question.options))
