"""The commands that make agents."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vandtia_env.cli import flags
from vandtia_env.cli.flags import flag, switch
from vandtia_env.errors import RunError, command_line
from vandtia_env.support.extras import require, require_training

if TYPE_CHECKING:
    from vandtia_env.learning.config import Config

Steps = Annotated[int | None, flag("N", "The budget, in decisions.")]
Init = Annotated[str | None, flag("AGENT", "Start from this network's weights.")]
Assignments = Annotated[
    list[str] | None,
    flag("KEY=VALUE", "A key of the config, as ppo.entropy=0.05. Repeatable.", "--set"),
]


def train(
    config: Annotated[
        str | None,
        typer.Argument(help="A TOML file, or the name of a game's config.  [default: the game's]"),
    ] = None,
    minutes: Annotated[float | None, flag("M", "The budget, in time.")] = None,
    steps: Steps = None,
    out: Annotated[Path | None, flag("DIR", "The run folder.  [default: runs/GAME-N]")] = None,
    resume: Annotated[bool, switch("--resume", "Go on with the run in DIR.")] = False,
    init: Init = None,
    assignments: Assignments = None,
    workers: Annotated[int, flag("N", "Processes on this machine.")] = 1,
    game: flags.GameName = None,
    players: flags.Players = None,
    rules: flags.Rules = None,
    seed: flags.Seed = None,
    as_json: flags.AsJson = False,
) -> None:
    """Train an agent, and measure it against greedy, or random in a game that has none."""
    require_training()
    from vandtia_env.cli.progress import training_bar
    from vandtia_env.learning.overrides import parse_assignments

    given = {"game": game, "players": players, "seed": seed, "init": init}
    given |= {f"rules.{name}": value for name, value in flags.given_options(None, rules).items()}
    budget = {"minutes": minutes, "steps": steps}
    changes = [*given.items(), *budget.items(), *parse_assignments(assignments or [])]
    settings = _settings(config, changes, out, resume)

    from vandtia_env.learning.run import train

    with training_bar() as report:
        result = train(settings, out, resume=resume, workers=workers, progress_bar=report)
    if result is None:
        return
    print(result.to_json() if as_json else result)
    if result.signal:
        flags_to_add = command_line("--resume", "--out", result.agent.parent)
        print(f"Stopped early. To go on, add {flags_to_add}", file=sys.stderr)
        raise typer.Exit(128 + result.signal)


def exploit(
    agent: flags.AgentName,
    minutes: Annotated[float | None, flag("M", "The budget, in time.  [default: 10]")] = None,
    steps: Steps = None,
    games: Annotated[int, flag("N", "To measure the reply.")] = 40_000,
    other_games: Annotated[
        int | None, flag("N", "For each other attacker.  [default: a fortieth of --games]")
    ] = None,
    search_budget: Annotated[int, flag("N", "For a move. 0 leaves search out.")] = 6_000,
    out: Annotated[
        Path | None, flag("DIR", "The run folder.  [default: runs/exploit-GAME-N]")
    ] = None,
    init: Init = None,
    from_scratch: Annotated[
        bool, switch("--from-scratch", "Do not start from the agent's own weights.")
    ] = False,
    assignments: Assignments = None,
    game: flags.GameName = None,
    players: flags.Players = None,
    rules: flags.Rules = None,
    seed: flags.Seed = None,
    as_json: flags.AsJson = False,
) -> None:
    """Attack one agent with a trained reply, with search, and with players that stall.

    The strongest one's reward on new deals is a lower bound on how far the agent can be exploited.
    """
    require_training()
    from vandtia_env.cli.progress import training_bar
    from vandtia_env.engine.game import code_names, find_game

    version, options = flags.game_and_options(game, players, rules)

    from vandtia_env.learning.exploit import exploit
    from vandtia_env.learning.overrides import parse_assignments
    from vandtia_env.learning.run_folder import RunFolder

    with training_bar() as report:
        result = exploit(
            agent,
            game=version,
            minutes=minutes,
            steps=steps,
            games=games,
            seed=seed or 0,
            out=out,
            init=init,
            from_scratch=from_scratch,
            search_budget=search_budget,
            other_games=other_games,
            settings=dict(parse_assignments(assignments or [])),
            progress_bar=report,
            **options,
        )
    if result.signal:
        folder = RunFolder(Path(result.exploiter).parent)
        config = folder.read_config()
        code: list[object] = [folder.config] if config.code_names() else []
        if name := code_names.get(find_game(config.game)):
            code += ["--game", name]
        go_on = command_line("vandtia", "train", *code, "--resume", "--out", folder.path)
        print(f"{result}. To go on: {go_on}", file=sys.stderr)
        raise typer.Exit(128 + result.signal)
    flags.print_result(result, as_json)


def imitate(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE.npz...", help="Decisions, as from collect.")
    ],
    out: Annotated[Path, flag("DIR", "The folder that becomes the agent.")],
    init: Annotated[str | None, flag("AGENT", "Go on from this agent's network.")] = None,
    minutes: Annotated[float | None, flag("M", "The budget, in time.  [default: 1]")] = None,
    epochs: Annotated[int | None, flag("N", "The budget, in passes over the data.")] = None,
    hidden: Annotated[
        list[int] | None, flag("N", "A layer's width. Repeatable.  [default: 128, 64]")
    ] = None,
    plain: Annotated[
        bool, switch("--plain", "Read the observation itself, and not the features.")
    ] = False,
    game: Annotated[str | None, flags.game_flag("that of the data")] = None,
    seed: flags.Seed = None,
    as_json: flags.AsJson = False,
) -> None:
    """Fit a network to an agent's decisions, and measure it on games that are held out.

    DIR is then an agent, and can be the --init of a training run.
    """
    require_training()
    from vandtia_env.cli.progress import progress_bar
    from vandtia_env.learning.imitation import imitate

    with progress_bar("Fitting") as report:
        result = imitate(
            files,
            out,
            game=game,
            init=init,
            minutes=minutes,
            epochs=epochs,
            hidden=hidden or None,
            features=not plain,
            seed=seed or 0,
            on_progress=lambda share, row: report(share, f"accuracy {row['accuracy']:.1%}"),
        )
    flags.print_result(result, as_json)
    if result.signal:
        raise typer.Exit(128 + result.signal)


def export(
    agent: Annotated[str, typer.Argument(help="champion, a checkpoint or a run folder.")],
    file: Annotated[Path, typer.Argument(metavar="FILE.onnx", help="The file to write.")],
    temperature: Annotated[
        float | None, flag("T", "0 always takes the likeliest move.  [default: its own]")
    ] = None,
    games: Annotated[int, flag("N", "Between the graph and the agent.")] = 2_000,
    game: flags.GameName = None,
    players: flags.Players = None,
    rules: flags.Rules = None,
    seed: flags.Seed = None,
    as_json: flags.AsJson = False,
) -> None:
    """Write a network as an ONNX graph, and measure the graph against it.

    The graph needs only the environment's observation and mask, and plays at any table.
    """
    from vandtia_env.cli.progress import counting_bar
    from vandtia_env.graphs.exporting import export

    options = flags.given_options(players, rules)
    with counting_bar("Playing", games) as report:
        result = export(
            agent,
            file,
            game=game,
            temperature=temperature,
            games=games,
            seed=seed or 0,
            on_progress=report,
            **options,
        )
    flags.print_result(result, as_json)


def plot(
    runs: Annotated[
        list[str],
        typer.Argument(metavar="RUN...", help="Run folders, or quoted patterns: 'runs/low-*'."),
    ],
    out: Annotated[Path, flag("FILE", "A .png, .svg or .pdf file.")],
    metrics: Annotated[
        list[str] | None,
        flag(
            "NAME",
            "A column of log.csv. Repeatable.  [default: what the table rewards]",
            "--metric",
        ),
    ] = None,
    x: Annotated[str, flag("AXIS", "steps or seconds.", "--x")] = "steps",
    game: Annotated[str | None, flags.game_flag("the runs'")] = None,
) -> None:
    """Draw the runs' learning curves in one picture.

    A pattern is one curve: the mean of its runs, in a band from the lowest to the highest. Each
    curve is labelled by what differs between the configs.
    """
    require("train", "matplotlib")
    from vandtia_env.engine.game import find_game
    from vandtia_env.learning.plotting import plot

    if game:
        find_game(game)
    plot(runs, out, metrics=metrics, x=x)
    print(f"Saved {out}")


def _settings(
    config: str | None, changes: list[tuple[str, Any]], out: Path | None, resume: bool
) -> "Config":
    """The config that is named, or the run's own, or the game's default, with the changes."""
    from vandtia_env.engine.game import find_game, imported_game
    from vandtia_env.learning.config import default_config, load_config
    from vandtia_env.learning.overrides import code_named_by, keyed, overridden
    from vandtia_env.learning.run_folder import RunFolder

    overrides = keyed(changes)
    # The game is imported first, since a config may have only its plain name.
    name = imported_game(overrides.get(("game",), flags.DEFAULT_GAME))
    if config:
        return overridden(load_config(config), overrides)
    game = find_game(str(name))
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
