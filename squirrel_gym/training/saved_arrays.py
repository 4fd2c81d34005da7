"""Arrays that users have named, in a file. A name is any text, so they are stored by number."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray


def numbered(prefix: str, arrays: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    return {f"{prefix}_{number}": array for number, array in enumerate(arrays.values())}


def named(prefix: str, names: Any, archive: Mapping[str, Any]) -> dict[str, NDArray[Any]]:
    """Undo `numbered`, given the names in their order."""
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise ValueError(f"the names of its {prefix} arrays are not a list of texts")
    arrays = {name: archive[f"{prefix}_{number}"] for number, name in enumerate(names)}
    if not all(array.ndim and array.dtype.kind in "iufb" for array in arrays.values()):
        raise ValueError(f"one of its {prefix} arrays is of the wrong kind")
    return arrays
