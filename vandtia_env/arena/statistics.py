"""Intervals, tests and ratings for results that are measured deal by deal."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import NormalDist
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vandtia_env.engine.state import Options

_Z95 = NormalDist().inv_cdf(0.975)
_WEALTH_NEEDED = 20
_STAKES = np.outer([1, -1], 0.9 / 2 ** np.arange(10)).ravel()
_BISECTIONS = 40
_POINTS = 400 / np.log(10)
_MAX_STEPS = 200

Interval = tuple[float, float]


class Scale(NamedTuple):
    """Puts rewards as shares, from 0 for the `worst` to 1 for the `best`."""

    worst: float
    best: float

    @classmethod
    def of(cls, table: Options, bound: float) -> Self:
        """So that a share is the chance of reaching the table's aim, or else up to `bound`."""
        return cls(-bound, bound) if table.aim == "reward" else cls(*table.reward_range)

    def share(self, reward: Any) -> Any:
        return (reward - self.worst) / (self.best - self.worst)

    def rewards(self, shares: Interval) -> Interval:
        low, high = (self.worst + share * (self.best - self.worst) for share in shares)
        return low, high


_SHARES = Scale(0.0, 1.0)


def share_interval(shares: NDArray[np.float64], counted: ArrayLike = 1.0) -> Interval:
    """A 95% interval for the mean of independent values from 0 to 1, one for each deal.

    Where only a part of each deal is `counted`, it is for `sum(shares) / sum(counted)`.
    """
    means, covariance = _moments(shares[None], counted)
    mean, margin = float(means[0]), _Z95 * math.sqrt(covariance[0, 0])
    return max(0.0, mean - margin), min(1.0, mean + margin)


def reward_interval(rewards: NDArray[np.float64], table: Options) -> Interval:
    """The same for the mean of a row of rewards for each deal."""
    # Points stay far below their limit, and a game from outside may not state its own.
    bound = max(min(1.0, table.max_reward), float(abs(rewards).max()))
    scale = Scale(-bound, bound)
    return scale.rewards(share_interval(scale.share(rewards.mean(axis=1))))


def difference_interval(a: NDArray[np.float64], b: NDArray[np.float64]) -> Interval:
    """A 95% interval for the mean of `a` less that of `b`: rewards, as runs by deals by seats.

    All have played the same deals, so the luck of the cards is only what is left in each deal's
    gap. Two made-up gaps, as large as the largest reward, keep that honest where few deals differ.
    The luck of training shows in the spread of a side's runs, and is weighed as in Welch's test.
    """
    largest = float(max(abs(a).max(), abs(b).max())) or 1.0
    sides = a.mean(axis=2), b.mean(axis=2)
    gaps = sides[0].mean(axis=0) - sides[1].mean(axis=0)
    deals, difference = len(gaps), float(gaps.mean())
    of_cards = (gaps.var() + 2 * largest**2 / deals) / (deals + 1)

    groups = [runs for runs in sides if len(runs) > 1]
    of_runs = np.array([runs.mean(axis=1).var(ddof=1) / len(runs) for runs in groups])
    # Each run also has luck of its own with the cards, which is in both of those variances.
    in_both = sum(
        (runs - runs.mean(axis=0)).var(axis=1).mean() / (len(runs) - 1) for runs in groups
    )
    squared = _t95(deals + 1) ** 2 * max(of_cards - in_both / deals, 0)
    if of_runs.any():
        freedom = of_runs.sum() ** 2 / (of_runs**2 / [len(runs) - 1 for runs in groups]).sum()
        squared += _t95(freedom) ** 2 * of_runs.sum()
    # Three runs may agree by chance, which does not make the deals any more.
    margin = math.sqrt(max(squared, _t95(deals + 1) ** 2 * of_cards))
    return difference - margin, difference + margin


def _t95(freedom: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975))


class Evidence:
    """Independent values on one `scale`, one for each deal so far, to be looked at any time.

    A gambler who stakes a fixed part of their wealth on each deal's result being above some mean,
    or below it, plays a fair game if that is the true mean. By Ville's inequality, the chance that
    their wealth ever grows twentyfold is then at most 5%. It is split over large and small stakes.
    """

    def __init__(self, scale: Scale = _SHARES) -> None:
        self._scale = scale
        self._counts: Counter[float] = Counter()

    def add(self, values: NDArray[np.float64]) -> None:
        """The scale grows to hold them, as a game from outside may not state its limit."""
        self._counts.update(values.tolist())
        ends = *self._scale, float(values.min()), float(values.max())
        self._scale = Scale(min(ends), max(ends))

    @property
    def mean(self) -> float:
        return sum(value * count for value, count in self._counts.items()) / self._counts.total()

    def rules_out(self, mean: float) -> bool:
        values, counts = np.array(list(self._counts.items())).T
        gains = self._scale.share(values) - self._scale.share(mean)
        growth = np.log1p(np.outer(_STAKES, gains)) @ counts
        return bool(np.logaddexp.reduce(growth) >= np.log(_WEALTH_NEEDED * len(_STAKES)))

    def interval(self) -> Interval:
        """The means that are not ruled out. They are an interval, as wealth is convex in them."""
        return self._edge(self._scale.worst), self._edge(self._scale.best)

    def _edge(self, outside: float) -> float:
        inside = self.mean
        for _ in range(_BISECTIONS):
            middle = (inside + outside) / 2
            inside, outside = (inside, middle) if self.rules_out(middle) else (middle, outside)
        return outside


def fit_ratings(
    pairs: Sequence[tuple[int, int]], shares: NDArray[np.float64], even_share: float
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each agent's rating, and the margin of its 95% interval.

    The model is Bradley and Terry's, widened to a table: the odds that A reaches the table's aim
    against copies of B are those of an even share, times A's strength over B's. So a seat wins in
    proportion to the strength of its agent, or comes last in inverse proportion to it.

    `shares[k]` is the share of each deal that the first of `pairs[k]` took from the second. All
    pairs play the same deals, so the margins come from the covariance between their results.
    """
    means, covariance = _moments(shares)
    agents = np.eye(np.max(pairs) + 1)
    design = np.array([agents[first] - agents[second] for first, second in pairs])
    strengths = np.zeros(len(agents))
    for _ in range(_MAX_STEPS):  # Newton's method, with short steps while it is far off.
        expected = 1 / (1 + (1 / even_share - 1) * np.exp(-design @ strengths))
        curvature = design.T @ (design * (expected * (1 - expected))[:, None])
        # Adding a constant holds the mean at 0, about which the results say nothing.
        response = np.linalg.solve(curvature + 1, design.T)
        step = response @ (means - expected)
        strengths += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-10:
            break
    spread = np.sqrt(np.diag(response @ covariance @ response.T))
    return _POINTS * strengths, _POINTS * _Z95 * spread


def _moments(
    shares: NDArray[np.float64], counted: ArrayLike = 1.0
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The mean of each row of a table with a column for each deal, and those means' covariance.

    The games of one deal are not independent, so the deal is the unit. As in the Agresti-Coull
    interval, about two made-up deals at each end keep it honest for few deals or no spread.
    """
    added, weights = _Z95**2, np.broadcast_to(counted, shares.shape[1])
    deals = weights.sum() + added
    means = (shares.sum(axis=1) + added / 2) / deals
    errors = shares - np.outer(means, weights)
    made_up = np.diag(added / 2 * (means**2 + (1 - means) ** 2))
    return means, (errors @ errors.T + made_up) / deals**2
