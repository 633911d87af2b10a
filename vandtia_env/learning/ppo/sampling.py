"""Prioritised sampling: spend the gradient steps on the decisions that have most to teach."""

import numpy as np

from vandtia_env.arrays import Floats, Int64s

_FLOOR = 0.25
"""Of the mean priority, added to each, so that no row gets a very large weight."""


def prioritised_sample(
    advantages: Floats, usable: Int64s, share: float, rng: np.random.Generator
) -> tuple[Int64s, Floats]:
    """This share of the `usable` rows, drawn by the size of their advantage, and a weight for
    every row. The weights undo the bias of the draw, so the expected gradient stays the same."""
    importance = np.ones(len(advantages), np.float32)
    if share == 1:
        return usable, importance
    sizes = np.abs(advantages[usable], dtype=np.float64)
    priorities = sizes + _FLOOR * sizes.mean() + 1e-8
    importance[usable] = priorities.mean() / priorities
    # Evenly spaced draws take each row about as often as its priority says.
    draws = np.ceil(share * len(usable))
    points = (np.arange(draws) + rng.random()) * priorities.sum() / draws
    return usable[np.searchsorted(priorities.cumsum()[:-1], points)], importance
