"""A test and an interval that stay valid however often they are looked at, by betting.

A gambler who stakes a fixed part of their wealth on each deal's share being above some mean, or
below it, plays a fair game if that is the true mean. By Ville's inequality, the chance that their
wealth ever grows twentyfold is then at most 5%. Here it is split over large and small stakes.
"""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

_WEALTH_NEEDED = 20
_STAKES = np.outer([1, -1], 0.9 / 2 ** np.arange(10)).ravel()
_BISECTIONS = 40


class Evidence:
    """Independent values from 0 to 1, one for each deal so far."""

    def __init__(self) -> None:
        self._counts: Counter[float] = Counter()

    def add(self, shares: NDArray[np.float64]) -> None:
        self._counts.update(shares.tolist())

    @property
    def mean(self) -> float:
        return sum(share * count for share, count in self._counts.items()) / self._counts.total()

    def rules_out(self, mean: float) -> bool:
        shares, counts = np.array(list(self._counts.items())).T
        growth = np.log1p(np.outer(_STAKES, shares - mean)) @ counts
        return bool(np.logaddexp.reduce(growth) >= np.log(_WEALTH_NEEDED * len(_STAKES)))

    def interval(self) -> tuple[float, float]:
        """The means that are not ruled out. They are an interval, as wealth is convex in them."""
        return self._edge(0.0), self._edge(1.0)

    def _edge(self, outside: float) -> float:
        inside = self.mean
        for _ in range(_BISECTIONS):
            middle = (inside + outside) / 2
            inside, outside = (inside, middle) if self.rules_out(middle) else (middle, outside)
        return outside
