"""Ratings from the results of pairs, on the Elo scale, with a mean of 0.

The model is Bradley and Terry's, widened to a table: the odds that A reaches the table's aim
against copies of B are those of an even share, times A's strength over B's. So a seat wins in
proportion to the strength of its agent, or comes last in inverse proportion to it.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vandtia_env.arena.statistics import Z95, share_moments

_POINTS = 400 / np.log(10)
_MAX_STEPS = 200


def fit_ratings(
    pairs: Sequence[tuple[int, int]], shares: NDArray[np.float64], even_share: float
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each agent's rating, and the margin of its 95% interval.

    `shares[k]` is the share of each deal that the first of `pairs[k]` took from the second. All
    pairs play the same deals, so the margins come from the covariance between their results.
    """
    means, covariance = share_moments(shares)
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
    return _POINTS * strengths, _POINTS * Z95 * spread
