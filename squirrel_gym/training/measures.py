"""What a user's `measure` says of the agent at each checkpoint."""

import reprlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Measure = Callable[[Any], Mapping[str, ArrayLike]]

_EXAMPLE = 'as in measure=lambda learner: {"top": learner.q.max()}'


class Measurements:
    def __init__(self, measure: Measure) -> None:
        if not callable(measure):
            raise TypeError(f"measure must be a function, {_EXAMPLE}, not {reprlib.repr(measure)}")
        self._measure = measure
        self._rows: list[dict[str, NDArray[Any]]] = []

    def take(self, learner: object) -> None:
        result = self._measure(learner)
        if not isinstance(result, Mapping):
            raise TypeError(f"measure must return a dict, {_EXAMPLE}, not {reprlib.repr(result)}")
        row = {name: _copied(name, value) for name, value in result.items()}
        if self._rows:
            _check_alike(self._rows[0], row, len(self._rows))
        self._rows.append(row)

    def stacked(self) -> dict[str, NDArray[Any]]:
        return {name: np.stack([row[name] for row in self._rows]) for name in self._rows[0]}


def _copied(name: object, value: object) -> NDArray[Any]:
    if not isinstance(name, str):
        raise TypeError(f"the keys that measure returns must be text, not {name!r}")
    with suppress(ValueError):  # rows of different lengths
        if (array := np.array(value)).dtype.kind in "iufb":
            return array
    raise TypeError(
        f"measure gave {reprlib.repr(value)} for {name!r}. Give a number or an array of numbers, "
        "with NaN for what is unknown"
    )


def _check_alike(first: dict[str, NDArray[Any]], row: dict[str, NDArray[Any]], index: int) -> None:
    if row.keys() != first.keys():
        raise ValueError(
            f"measure gave the keys {list(first)} at first, and {list(row)} at checkpoint {index}. "
            "Give the same keys each time, with NaN for what is unknown"
        )
    for name, value in row.items():
        if value.shape != first[name].shape:
            raise ValueError(
                f"measure gave {name!r} the shape {first[name].shape} at first, and {value.shape} "
                f"at checkpoint {index}. Give the same shape each time"
            )
