"""Names for the kinds of NumPy array that the package passes about."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Int8s = NDArray[np.int8]
Int16s = NDArray[np.int16]
Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]
Structs = NDArray[np.void]
Tensors = dict[str, NDArray[Any]]

Rows = Int64s
"""The numbers of some games in a batch."""
Actions = Int64s
