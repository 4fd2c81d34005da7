"""heapq for numbers and tuples of them. It leaves a list in the same order as Python's does."""

import heapq
from typing import Any

import numpy as np

from ..operations.calls import stands_in_for
from ..operations.lists import swap

_NUMBER = (int, float, np.number, np.bool_)


def _is_less(a: Any, b: Any) -> Any:
    if isinstance(a, _NUMBER) and isinstance(b, _NUMBER):
        return a < b
    if not (isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b)):
        return NotImplemented
    if len(a) == 0:
        return False
    if not (isinstance(a[0], _NUMBER) and isinstance(b[0], _NUMBER)):
        return NotImplemented
    if a[0] != a[0]:  # Python would ask whether the two are one object
        raise ValueError
    return _is_less(a[1:], b[1:]) if a[0] == b[0] else a[0] < b[0]


def _rise(heap: Any, position: int) -> None:
    item = heap[position]
    while position > 0 and _is_less(item, heap[(position - 1) >> 1]):
        swap(heap, position, (position - 1) >> 1)
        position = (position - 1) >> 1


@stands_in_for(heapq.heappush)
def push(heap: Any, item: Any, /) -> Any:
    if not isinstance(heap, list):
        return NotImplemented
    heap.append(item)
    return _rise(heap, len(heap) - 1)


@stands_in_for(heapq.heappop)
def pop(heap: Any, /) -> Any:
    if not isinstance(heap, list):
        return NotImplemented
    swap(heap, 0, -1)
    smallest, position = heap.pop(), 0
    while (child := 2 * position + 1) < len(heap):
        if child + 1 < len(heap):
            child += not _is_less(heap[child], heap[child + 1])
        swap(heap, position, child)
        position = child
    if heap:
        _rise(heap, position)
    return smallest
