"""`vandtia advise`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from vandtia_env.cli.options import AsJson, Players, Rules, Seed, parse_rules
from vandtia_env.errors import OptionError, PositionError


def command(
    position: Annotated[Path, typer.Argument(help="A JSON file, with ? for unseen cards.")],
    agent: Annotated[
        str, typer.Option("--agent", metavar="AGENT", help="Who advises.")
    ] = "champion",
    game: Annotated[
        str | None,
        typer.Option("--game", metavar="GAME", help="[default: told from the keys and cards]"),
    ] = None,
    players: Players = None,
    rules: Rules = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    """Rank the legal moves of the seat on turn in a position."""
    from vandtia_env.agents.loading import load_agent
    from vandtia_env.cli.progress import announce_compiling
    from vandtia_env.display.names import printable
    from vandtia_env.display.text import show
    from vandtia_env.files import read_json
    from vandtia_env.play.advice import advice_as_text, advise
    from vandtia_env.play.questions import Question

    announce_compiling()
    data = read_json(position, PositionError)
    options = parse_rules(rules) | ({} if players is None else {"players": players})
    try:
        question = Question(data, game, options)
    except (OptionError, PositionError) as mistake:
        raise PositionError(f"{position}: {mistake}") from None
    adviser = load_agent(agent, game=question.game, seed=seed or 0)
    adviser.check_table(question.options)
    advice = advise(adviser, question.observations, question.mask)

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
        show(f"{question.game.title}: {printable(advice.agent)} advises seat {question.seat}")
        show(advice_as_text(advice))
