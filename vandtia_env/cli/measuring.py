"""The commands that measure agents."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from vandtia_env.cli import flags
from vandtia_env.cli.flags import flag, switch

Workers = Annotated[int | None, flag("N", "Does not change the result.  [default: all cores]")]
Against = Annotated[
    list[str] | None,
    flag("AGENT", "Takes the other seats. Repeat it to give one for each, in turn."),
]
Side = Annotated[
    str, typer.Argument(help="An agent, or a quoted pattern for a group of runs: 'runs/low-*'.")
]


def evaluate(
    agent: flags.AgentName,
    against: Against = None,
    games: Annotated[
        int | None,
        flag("N", "Rounded up to whole deals.  [default: 10000; with --until-clear, 1000000]"),
    ] = None,
    until_clear: Annotated[
        bool, switch("--until-clear", "Stop once one agent is clearly the stronger.")
    ] = False,
    game: flags.GameName = None,
    players: flags.Players = None,
    rules: flags.Rules = None,
    seed: flags.Seed = None,
    workers: Workers = None,
    records: Annotated[Path | None, flag("DIR", "Save the first games here, for replay.")] = None,
    record_games: Annotated[int, flag("N", "How many to save.")] = 100,
    as_json: flags.AsJson = False,
) -> None:
    """Measure one agent against others, by default greedy, or random in a game without it.

    Every deal is played with the agent in each seat, and the 95% interval is taken over deals.
    """
    from vandtia_env.arena.evaluation import default_games, evaluate
    from vandtia_env.cli.progress import counting_bar

    chosen, options = flags.game_and_options(game, players, rules)
    games = default_games(until_clear) if games is None else games
    with counting_bar("Playing", games) as advance:
        result = evaluate(
            agent,
            _one_or_each(against),
            game=chosen,
            games=games,
            until_clear=until_clear,
            seed=seed or 0,
            workers=workers,
            records=records,
            record_games=record_games,
            on_progress=advance,
            **options,
        )
    flags.print_result(result, as_json)


def compare(
    a: Side,
    b: Side,
    against: Against = None,
    games: Annotated[int, flag("N", "For each agent.")] = 10_000,
    game: flags.GameName = None,
    players: flags.Players = None,
    rules: flags.Rules = None,
    seed: flags.Seed = None,
    workers: Workers = None,
    as_json: flags.AsJson = False,
) -> None:
    """Tell whether A does better than B against the same opponents, on the same deals.

    For groups of runs with different seeds, the 95% interval covers the luck of training too.
    """
    from vandtia_env.arena.comparison import compare, members
    from vandtia_env.cli.progress import counting_bar

    chosen, options = flags.game_and_options(game, players, rules)
    with counting_bar("Playing", games * len(members(a) + members(b))) as advance:
        result = compare(
            a,
            b,
            _one_or_each(against),
            game=chosen,
            games=games,
            seed=seed or 0,
            workers=workers,
            on_progress=advance,
            **options,
        )
    flags.print_result(result, as_json)


def regret(
    agent: flags.AgentName,
    positions: Annotated[
        Path | None, flag("FILE", "JSON with your own endgames.  [default: the game's suite]")
    ] = None,
    costliest: Annotated[int, flag("N", "How many of its costliest positions to show.")] = 3,
    save: Annotated[Path | None, flag("DIR", "Save those here too, for advise.")] = None,
    game: flags.GameName = None,
    rules: flags.Rules = None,
    seed: flags.Seed = None,
    as_json: flags.AsJson = False,
) -> None:
    """Measure what an agent's moves give away in endgames that are solved exactly."""
    from vandtia_env.arena.regret import regret
    from vandtia_env.cli.progress import progress_bar
    from vandtia_env.support.files import check_writable, save_file

    chosen, options = flags.game_and_options(game, None, rules)
    if save:
        check_writable((save := Path(os.path.expanduser(save))) / "costliest-1.json")
    with progress_bar("Asking") as report:
        result = regret(
            agent,
            positions,
            game=chosen,
            seed=seed or 0,
            costliest=costliest,
            on_progress=lambda share: report(share, ""),
            **options,
        )
    flags.print_result(result, as_json)
    for number, mistake in enumerate(result.costliest if save else [], 1):
        path = Path(save or "") / f"costliest-{number}.json"
        save_file(path, f"{json.dumps(mistake.position)}\n".encode())
        print(f"Saved {path}", file=sys.stderr)


def tournament(
    agents: Annotated[list[str], typer.Argument(help=f"Two or more. {flags.AGENT_HELP}")],
    games: Annotated[int, flag("N", "For each match.")] = 10_000,
    game: flags.GameName = None,
    players: flags.Players = None,
    rules: flags.Rules = None,
    seed: flags.Seed = None,
    workers: Workers = None,
    as_json: flags.AsJson = False,
    csv: Annotated[Path | None, flag("FILE", "Save the pairs' results here.")] = None,
    heat_map: Annotated[Path | None, flag("FILE", "Draw them in this png, svg or pdf.")] = None,
) -> None:
    """Play everyone against everyone, and rate them.

    Every match has the same deals, each played with the agent in every seat.
    """
    from vandtia_env.arena.standings import check_heat_map
    from vandtia_env.arena.tournaments import pairings, tournament
    from vandtia_env.cli.progress import counting_bar
    from vandtia_env.support.files import check_writable, save_file

    chosen, options = flags.game_and_options(game, players, rules)
    csv, heat_map = (path and Path(os.path.expanduser(path)) for path in (csv, heat_map))
    for path in filter(None, (csv, heat_map)):
        check_writable(path)
    if heat_map:
        check_heat_map(_image_format(heat_map))
    matches = len(pairings(len(agents), chosen.parse_options(options).players))
    with counting_bar("Playing", matches * games) as advance:
        result = tournament(
            agents,
            game=chosen,
            games=games,
            seed=seed or 0,
            workers=workers,
            on_progress=advance,
            **options,
        )
    flags.print_result(result, as_json)
    if csv:
        save_file(csv, result.to_csv().encode())
    if heat_map:
        save_file(heat_map, result.heat_map(_image_format(heat_map)))


def _image_format(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")


def collect(
    agent: flags.AgentName,
    out: Annotated[Path, flag("FILE.npz", "Where to save the decisions.")],
    games: Annotated[int, flag("N", "How many to play.")] = 1_000,
    against: Against = None,
    history: Annotated[int, flag("N", "Also save the last N events before each decision.")] = 0,
    forced: Annotated[
        bool, switch("--forced", "Keep the turns that have a single legal move.")
    ] = False,
    game: flags.GameName = None,
    players: flags.Players = None,
    rules: flags.Rules = None,
    seed: flags.Seed = None,
) -> None:
    """Save an agent's decisions as NumPy arrays, to learn from or to study.

    The agent plays every seat, unless --against is given.
    """
    from vandtia_env.arena.collecting import collect
    from vandtia_env.cli.progress import counting_bar

    chosen, options = flags.game_and_options(game, players, rules)
    with counting_bar("Collecting", games) as advance:
        decisions = collect(
            agent,
            _one_or_each(against),
            game=chosen,
            games=games,
            out=out,
            history=history,
            forced=forced,
            seed=seed or 0,
            on_progress=advance,
            **options,
        )
    print(f"Saved {len(decisions['action']):,} decisions from {games:,} games in {out}")


def _one_or_each(agents: list[str] | None) -> str | list[str] | None:
    """A flag that is given once is for all the other seats."""
    return agents[0] if agents and len(agents) == 1 else agents or None
