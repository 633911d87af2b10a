"""Whether one agent, or one group of runs, does better than another on the same deals."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from vandtia_env.agents.loading import AgentSpec, split_guide
from vandtia_env.arena.evaluation import GAMES, Evaluation, Verdict
from vandtia_env.arena.matches import Match, OnProgress, deal_count, worker_count
from vandtia_env.arena.statistics import Interval, difference_interval
from vandtia_env.engine.game import Game, find_game
from vandtia_env.engine.rng import LARGEST_SEED
from vandtia_env.errors import AgentError, OptionError, printable
from vandtia_env.runner.opponents import Opponents, seat_sides, seated
from vandtia_env.support.files import matching
from vandtia_env.support.schema import whole_number

MAX_RUNS = 100

Side = AgentSpec | Sequence[AgentSpec]


@dataclass(frozen=True)
class Comparison:
    a: str
    b: str
    difference: float
    """The mean reward of `a`, less that of `b`."""
    ci95: Interval
    verdict: Verdict
    """What `a` is. It is unclear while the interval holds 0."""
    a_results: tuple[Evaluation, ...]
    b_results: tuple[Evaluation, ...]
    """One for each agent of that side."""

    @classmethod
    def of(
        cls, names: Sequence[str], a: Sequence[Evaluation], b: Sequence[Evaluation]
    ) -> "Comparison":
        """From results on the same deals."""
        first, second = (np.array([result.rewards for result in side]) for side in (a, b))
        low, high = difference_interval(first, second)
        verdict: Verdict = "stronger" if low > 0 else "weaker" if high < 0 else "unclear"
        difference = float(first.mean() - second.mean())
        return cls(names[0], names[1], difference, (low, high), verdict, tuple(a), tuple(b))

    def __str__(self) -> str:
        a, b, match = printable(self.a), printable(self.b), self.a_results[0]
        finding = f"Clear: {a} is {self.verdict} than {b}"
        if self.verdict == "unclear":
            finding = f"Unclear: these games do not tell {a} from {b}"
        sides = (a, self.a_results), (b, self.b_results)
        groups = [name for name, results in sides if len(results) > 1]
        truncated = sum(result.truncated for _, results in sides for result in results)
        return "\n".join(
            [
                f"{finding}, against {printable(match.against)}",
                "The difference in mean reward is {:+.3f} (95% interval {:+.3f} to {:+.3f})".format(
                    self.difference, *self.ci95
                ),
                *(_summary(name, results) for name, results in sides),
                f"{match.table}: {match.games:,} games each, on the same {match.deals:,} deals; "
                f"{truncated:,} truncated in all",
                "The interval covers the luck of the cards, "
                + (f"and of training {' and '.join(groups)}" if groups else "but not of training"),
            ]
        )


def compare(
    a: Side,
    b: Side,
    against: Opponents | None = None,
    *,
    game: str | Game,
    games: int = GAMES,
    seed: int = 0,
    workers: int | None = None,
    on_progress: OnProgress | None = None,
    **options: Any,
) -> Comparison:
    """Play `a` and `b` against the same opponents on the same deals, each as `evaluate` does.

    A side may be a list of agents, or a pattern such as `"runs/low-*"`. Those are taken for runs of
    one setting with different seeds, and the interval then covers the luck of training too.
    """
    specs = members(a), members(b)
    against = find_game(game).yardstick if against is None else against
    game, table, (first, *others) = seat_sides(specs[0][0], against, game, options)
    deals = deal_count(games, table.players)
    seed, workers = whole_number("seed", seed, 0, LARGEST_SEED), worker_count(workers)
    sides = [
        [seated(spec, game, table) for spec in side] for side in ([first, *specs[0][1:]], specs[1])
    ]
    names, results = [], []
    for given, agents in zip((a, b), sides, strict=True):
        is_pattern = isinstance(given, str) and len(agents) > 1
        names.append(str(given) if is_pattern else ", ".join(agent.name for agent in agents))
        matches = [Match(agent, others, table, seed) for agent in agents]
        results.append([Evaluation.of(m, m.play(deals, workers, on_progress)) for m in matches])
        if len({result.rewards.tobytes() for result in results[-1]}) < len(agents):
            logging.getLogger(__name__).warning(
                f"Some of {printable(names[-1])} got the same result in every game. If they are "
                "runs with the same seed, the interval is too narrow"
            )
    return Comparison.of(names, *results)


def members(side: Side) -> list[AgentSpec]:
    """A pattern may also stand for the guides of a search: `search:600:runs/low-*`."""
    found: list[AgentSpec] = []
    listed: Sequence[Any] = side if isinstance(side, list | tuple) else [side]
    for spec in listed:
        search, guide = split_guide(spec)
        paths = matching(guide or spec, AgentError)
        found += [f"{search}:{path}" if guide else path for path in paths] if paths else [spec]
    if not 1 <= len(found) <= MAX_RUNS:
        raise OptionError(f"a side of a comparison has 1 to {MAX_RUNS} agents, not {len(found):,}")
    return found


def _summary(name: str, results: Sequence[Evaluation]) -> str:
    """What the table rewards comes first."""
    rewards = [result.mean_reward for result in results]
    figures = [f"gets a mean reward of {fmean(rewards):+.3f}"]
    if results[0].aim == "win":
        figures.insert(0, f"wins {fmean(result.win_rate for result in results):.1%}")
    elif results[0].aim == "not_last":
        figures.insert(0, f"comes last in {fmean(r.last_rate or 0 for r in results):.1%}")
    spread = f" ({len(rewards)} runs, from {min(rewards):+.3f} to {max(rewards):+.3f})"
    return f"{name} {' and '.join(figures)}{spread * (len(rewards) > 1)}"
