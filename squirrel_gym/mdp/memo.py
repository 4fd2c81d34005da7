"""What has been worked out from a table, kept for as long as the table lives."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from .table import Floats, Table

Answer = TypeVar("Answer")

_known: WeakKeyDictionary[Table, dict[Hashable, Any]] = WeakKeyDictionary()


def remembered(
    question: Hashable, table: Table, start: Floats, steps: int, find: Callable[[], Answer]
) -> Answer:
    """What `find` gives. It is called once for each question, table, start and number of steps."""
    known, key = _known.setdefault(table, {}), (question, start.tobytes(), steps)
    if key not in known:
        known[key] = find()
    return cast(Answer, known[key])
