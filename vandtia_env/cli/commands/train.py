"""`vandtia train`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vandtia_env.cli.options import DEFAULT_GAME, GameName, Players, Rules, Seed, parse_rules
from vandtia_env.errors import RunError, command_line
from vandtia_env.extras import require_training

if TYPE_CHECKING:
    from vandtia_env.learning.config import Config

Init = Annotated[
    str | None, typer.Option(metavar="AGENT", help="Start from this network's weights.")
]
Assignments = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="A key of the config, as ppo.entropy=0.05. Repeatable."
    ),
]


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
    init: Init = None,
    assignments: Assignments = None,
    workers: Annotated[int, typer.Option(metavar="N", help="Processes on this machine.")] = 1,
    game: GameName = None,
    players: Players = None,
    rules: Rules = None,
    seed: Seed = None,
) -> None:
    """Train an agent, and measure it against greedy."""
    require_training()
    from vandtia_env.cli.progress import announce_compiling, training_bar
    from vandtia_env.learning.overrides import parse_assignments

    announce_compiling()
    flags = {"game": game, "players": players, "seed": seed, "init": init}
    flags |= {f"rules.{name}": value for name, value in parse_rules(rules).items()}
    budget = {"minutes": minutes, "steps": steps}
    changes = [*flags.items(), *budget.items(), *parse_assignments(assignments or [])]
    settings = _settings(config, changes, out, resume)

    from vandtia_env.learning.run import train, word_of_best

    with training_bar() as report:
        result = train(settings, out, resume=resume, workers=workers, progress_bar=report)
    if result is None:
        return
    print(f"Saved {result.agent} after {result.steps:,} decisions in {result.seconds:.0f} s")
    if result.best:
        print(word_of_best(result.best))
    if result.signal:
        flags_to_add = command_line("--resume", "--out", result.agent.parent)
        print(f"Stopped early. To go on, add {flags_to_add}", file=sys.stderr)
        raise typer.Exit(128 + result.signal)
    print(result.evaluation)


def _settings(
    config: str | None, changes: list[tuple[str, Any]], out: Path | None, resume: bool
) -> "Config":
    """The config that is named, or the run's own, or the game's default, with the changes."""
    from vandtia_env.engine.registry import find_game
    from vandtia_env.learning.config import default_config, load_config
    from vandtia_env.learning.overrides import code_named_by, keyed, overridden
    from vandtia_env.learning.runtime.run_folder import RunFolder

    overrides = keyed(changes)
    if config:
        return overridden(load_config(config), overrides)
    game = find_game(str(overrides.get(("game",), DEFAULT_GAME)))
    if resume:
        folder = RunFolder(out) if out else RunFolder.numbered(game.name, resume)
        if folder.holds_run():
            settings = overridden(folder.read_config(), overrides)
            if stored := settings.code_names() - code_named_by(overrides, settings.game):
                raise RunError(
                    f"{folder.path}: this run uses your own code ({', '.join(sorted(stored))}), "
                    "which is never imported from a run folder. Start it as you did before, "
                    "with its config, and add --resume"
                )
            return settings
    return overridden(default_config(game.id), overrides)
