"""`np.random` and `random`, lent to one run at a time.

Many scripts draw from these instead of from `rng`. Each run has states of its own for them, so
that one seed gives one run, and the caller's are left as they were.
"""

import hashlib
import random
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

GLOBAL_GENERATORS = np.random.mtrand._rand, random._inst
_lock = threading.RLock()


class GlobalRandom:
    """Within `with`, the global generators are this run's.

    If another thread has them, it waits, unless `is_needed` says that the run can do without.
    """

    def __init__(self, seed: int | None, is_needed: Callable[[], bool] = lambda: True) -> None:
        self._seed, self._is_needed = seed, is_needed
        self._state: Any = None

    def __enter__(self) -> None:
        if _lock.acquire(blocking=False) or (self._is_needed() and _lock.acquire()):
            _users.append(self)
            self._install()

    def __exit__(self, *exception: object) -> None:
        if self not in _users:
            return
        try:
            _users.pop()
            if len(_users) > 1 or not _pauses:
                _users[-1]._install()
        finally:
            _lock.release()

    def is_unused(self) -> bool:
        """Whether nothing has drawn from them, or seeded them, within `with`."""
        states = []
        for each in self, GlobalRandom(self._seed):
            with each:
                numpy: Any = np.random.get_state()
                states.append((numpy[1].tobytes(), numpy[2:], random.getstate()))
        return states[0] == states[1]

    def _install(self) -> None:
        if _installed[0] is self:
            return
        _installed[0]._state = np.random.get_state(legacy=False), random.getstate()
        _installed[0] = self
        if self._state is None:
            # Scrambled, to be apart from any stream that the user starts from the same seed.
            digest = hashlib.sha256(f"global {self._seed}".encode()).digest()
            np.random.seed(int.from_bytes(digest[:4]))
            random.seed(int.from_bytes(digest[4:12]))
        else:
            np.random.set_state(self._state[0])
            random.setstate(self._state[1])


_caller = GlobalRandom(None)
_users, _installed = [_caller], [_caller]
_pauses: list[None] = []


@contextmanager
def caller_paused() -> Iterator[None]:
    """Give the caller's states back only at the end: a swap takes as long as 5,000 steps."""
    _pauses.append(None)
    try:
        yield
    finally:
        _pauses.pop()
        if _lock.acquire(blocking=False):  # or else its holder gives them back
            try:
                _users[-1]._install()
            finally:
                _lock.release()
