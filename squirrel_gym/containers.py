"""Putting a container back as it was, in place."""

import operator
from array import array
from typing import Any


def refill(container: Any, saved: Any) -> None:
    """Give a list, dict, set or the like the contents of its earlier copy `saved`."""
    if isinstance(container, set):
        if container != saved:  # filling it anew can change its order
            container.clear()
            container.update(saved)
    elif _is_unchanged(container, saved):  # another thread may be reading it
        return
    elif isinstance(container, dict):
        container.clear()
        for key, item in saved.items():  # a Counter's update would add
            container[key] = item
    elif isinstance(container, list | array):
        container[:] = saved
    else:
        container.clear()
        container.extend(saved)


def _is_unchanged(container: Any, saved: Any) -> bool:
    now, then = ([*c, *c.values()] if isinstance(c, dict) else c for c in (container, saved))
    return len(now) == len(then) and all(map(operator.is_, now, then))
