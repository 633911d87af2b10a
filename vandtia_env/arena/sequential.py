"""A test and an interval that stay valid however often they are looked at, by betting.

A gambler who stakes a fixed part of their wealth on each deal's result being above some mean, or
below it, plays a fair game if that is the true mean. By Ville's inequality, the chance that their
wealth ever grows twentyfold is then at most 5%. Here it is split over large and small stakes.
"""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from vandtia_env.arena.statistics import Interval, Scale

_SHARES = Scale(0.0, 1.0)
_WEALTH_NEEDED = 20
_STAKES = np.outer([1, -1], 0.9 / 2 ** np.arange(10)).ravel()
_BISECTIONS = 40


class Evidence:
    """Independent values on one `scale`, one for each deal so far."""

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
