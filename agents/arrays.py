"""Room for what an agent remembers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def doubled(rows: NDArray[Any]) -> NDArray[Any]:
    """The same rows, followed by room for as many again."""
    larger = np.zeros((2 * len(rows), rows.shape[1]), rows.dtype)
    larger[: len(rows)] = rows
    return larger
