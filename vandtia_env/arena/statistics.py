"""Intervals for results that are measured deal by deal."""

import math
from statistics import NormalDist
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from vandtia_env.engine.options import Options

Z95 = NormalDist().inv_cdf(0.975)

Interval = tuple[float, float]


class Scale(NamedTuple):
    """Puts rewards as shares, from 0 for the `worst` to 1 for the `best`."""

    worst: float
    best: float

    @classmethod
    def of(cls, table: Options, bound: float) -> Self:
        """So that a share is the chance of reaching the table's aim, or else up to `bound`."""
        for_the_others = 1 / (table.players - 1)
        ends = {"win": (-for_the_others, 1.0), "not_last": (-1.0, for_the_others)}
        return cls(*ends.get(table.aim, (-bound, bound)))

    def share(self, reward: Any) -> Any:
        return (reward - self.worst) / (self.best - self.worst)

    def rewards(self, shares: Interval) -> Interval:
        low, high = (self.worst + share * (self.best - self.worst) for share in shares)
        return low, high


def share_interval(shares: NDArray[np.float64]) -> Interval:
    """A 95% interval for the mean of independent values from 0 to 1, one for each deal."""
    means, covariance = share_moments(shares[None])
    mean, margin = float(means[0]), Z95 * math.sqrt(covariance[0, 0])
    return max(0.0, mean - margin), min(1.0, mean + margin)


def ratio_interval(wins: NDArray[np.float64], counted: NDArray[np.float64]) -> Interval:
    """`share_interval` for `sum(wins) / sum(counted)`, where only a part of each deal counts."""
    added = Z95**2
    deals = counted.sum() + added
    mean = (wins.sum() + added / 2) / deals
    squares = ((wins - mean * counted) ** 2).sum() + added / 2 * (mean**2 + (1 - mean) ** 2)
    margin = Z95 * math.sqrt(squares) / deals
    return max(0.0, float(mean - margin)), min(1.0, float(mean + margin))


def reward_interval(rewards: NDArray[np.float64], table: Options) -> Interval:
    """The same for the mean of a row of rewards for each deal."""
    # Points stay far below their limit, and a game from outside may not state its own.
    bound = max(min(1.0, table.max_reward), float(abs(rewards).max()))
    scale = Scale(-bound, bound)
    return scale.rewards(share_interval(scale.share(rewards.mean(axis=1))))


def share_moments(shares: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The mean of each row of a table with a column for each deal, and those means' covariance.

    The games of one deal are not independent, so the deal is the unit. As in the Agresti-Coull
    interval, about two made-up deals at each end keep it honest for few deals or no spread.
    """
    added = Z95**2
    deals = shares.shape[1] + added
    means = (shares.sum(axis=1) + added / 2) / deals
    errors = shares - means[:, None]
    made_up = np.diag(added / 2 * (means**2 + (1 - means) ** 2))
    return means, (errors @ errors.T + made_up) / deals**2
