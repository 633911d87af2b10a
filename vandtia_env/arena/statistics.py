"""Intervals for results that are measured deal by deal."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

Z95 = NormalDist().inv_cdf(0.975)


def share_interval(shares: NDArray[np.float64]) -> tuple[float, float]:
    """A 95% interval for the mean of independent values from 0 to 1, one for each deal."""
    means, covariance = share_moments(shares[None])
    mean, margin = float(means[0]), Z95 * math.sqrt(covariance[0, 0])
    return max(0.0, mean - margin), min(1.0, mean + margin)


def ratio_interval(wins: NDArray[np.float64], counted: NDArray[np.float64]) -> tuple[float, float]:
    """`share_interval` for `sum(wins) / sum(counted)`, where only a part of each deal counts."""
    added = Z95**2
    deals = counted.sum() + added
    mean = (wins.sum() + added / 2) / deals
    squares = ((wins - mean * counted) ** 2).sum() + added / 2 * (mean**2 + (1 - mean) ** 2)
    margin = Z95 * math.sqrt(squares) / deals
    return max(0.0, float(mean - margin)), min(1.0, float(mean + margin))


def reward_interval(rewards: NDArray[np.float64], bound: float) -> tuple[float, float]:
    """The same for values from `-bound` to `bound`."""
    low, high = share_interval((rewards / bound + 1) / 2)
    return bound * (2 * low - 1), bound * (2 * high - 1)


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
