"""`vandtia train`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from vandtia_env.cli.options import DEFAULT_GAME, GameName, Players, Rules, Seed, parse_rules
from vandtia_env.errors import ConfigError
from vandtia_env.extras import require_training


def command(
    config: Annotated[
        str | None,
        typer.Argument(help="A TOML file, or the name of a shipped config.  [default: the game's]"),
    ] = None,
    minutes: Annotated[float | None, typer.Option(metavar="M", help="The budget, in time.")] = None,
    steps: Annotated[
        int | None, typer.Option(metavar="N", help="The budget, in decisions.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run folder.  [default: runs/GAME-N]")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in DIR.")] = False,
    workers: Annotated[int, typer.Option(metavar="N", help="Processes on this machine.")] = 1,
    game: GameName = None,
    players: Players = None,
    rules: Rules = None,
    seed: Seed = None,
) -> None:
    """Train an agent, and measure it against greedy."""
    require_training()
    from vandtia_env.cli.progress import announce_compiling, progress_bar
    from vandtia_env.engine.registry import find_game
    from vandtia_env.learning.config import load_config
    from vandtia_env.learning.runtime.run_folder import RunFolder

    announce_compiling()
    if minutes is not None and steps is not None:
        raise ConfigError("give the budget as --minutes or as --steps, not both")
    settings = load_config(config or find_game(game or DEFAULT_GAME).name)
    name = find_game(game or settings.game).name
    folder = RunFolder(out.expanduser()) if out else RunFolder.numbered(name, resume)
    if resume and not config and folder.holds_run():
        settings = folder.read_config()
    settings = settings.replace(
        game=game,
        players=players,
        seed=seed,
        minutes=minutes,
        steps=steps,
        rules=parse_rules(rules),
    )

    from vandtia_env.learning.run import train

    with progress_bar("Training") as report:
        result = train(
            settings,
            folder.path,
            resume=resume,
            workers=workers,
            on_progress=lambda share, figures: report(share, _remark(figures)),
        )
    if result is None:
        return
    print(f"Saved {result.agent} after {result.steps:,} decisions in {result.seconds:.0f} s")
    if result.signal:
        print(
            f"Stopped early. To go on, add --resume --out {shlex.quote(str(folder.path))}",
            file=sys.stderr,
        )
        raise typer.Exit(128 + result.signal)
    print(result.evaluation)


def _remark(figures: dict[str, float]) -> str:
    speed, wins = figures.get("decisions_per_second", 0), figures["win_rate"]
    return f"{speed:,.0f} decisions/s, wins {wins:.0%}"
