"""Intervals for results that are measured deal by deal."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

Z95 = NormalDist().inv_cdf(0.975)


def share_interval(shares: NDArray[np.float64]) -> tuple[float, float]:
    """A 95% interval for the mean of independent values from 0 to 1, one for each deal.

    The games of one deal are not independent, so the deal is the unit. As in the Agresti-Coull
    interval, about two made-up deals at each end keep it honest for few deals or no spread.
    """
    added = Z95**2
    deals = len(shares) + added
    mean = (float(shares.sum()) + added / 2) / deals
    variance = (float(np.square(shares).sum()) + added / 2) / deals - mean**2
    margin = Z95 * math.sqrt(variance / deals)
    return max(0.0, mean - margin), min(1.0, mean + margin)
