"""Room for what an agent remembers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def doubled(rows: NDArray[Any]) -> NDArray[Any]:
    """The same rows, followed by room for as many again."""
    larger = np.empty((2 * len(rows), rows.shape[1]), rows.dtype)
    for row in range(len(rows)):  # numba compiles this far sooner than a slice assignment
        for column in range(rows.shape[1]):
            larger[row, column] = larger[len(rows) + row, column] = rows[row, column]
    return larger
