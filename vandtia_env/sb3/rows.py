"""A matrix as a list of its rows, which `np.stack` makes whole again in one copy.

SB3 asks a vector environment for a list with each game's mask, and MaskablePPO stacks that at every
step. Row by row, the stacking takes longer than all the games' moves.
"""

import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray


def rows_of(matrix: NDArray[Any]) -> list[NDArray[Any]]:
    first = matrix[0].view(_FirstRow)
    first.matrix, first.others = matrix, list(matrix[1:])
    return [first, *first.others]


class _FirstRow(np.ndarray[Any, Any]):
    """NumPy lets any one array of a sequence take over a function. Else it is a plain array."""

    matrix: NDArray[Any] | None = None
    others: list[NDArray[Any]]

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        if (
            function is np.stack
            and self.matrix is not None
            and len(arguments) == 1
            and not keywords
        ):
            given, own = arguments[0], [self, *self.others]
            if len(given) == len(own) and all(map(operator.is_, given, own)):
                return self.matrix.copy()
        return super().__array_function__(function, types, arguments, keywords)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)

    def __repr__(self) -> str:
        return repr(np.asarray(self))
