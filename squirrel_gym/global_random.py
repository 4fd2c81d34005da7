"""`np.random` and `random`, lent to one run at a time.

Many scripts draw from these instead of from `rng`. Each run has states of its own for them, so
that one seed gives one run, and the caller's are left as they were.
"""

import hashlib
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

GLOBAL_GENERATORS = np.random.mtrand._rand, random._inst
one_run_at_a_time = threading.RLock()


class GlobalRandom:
    """Within `with`, the global generators are this run's, and runs in other threads wait."""

    def __init__(self, seed: int | None) -> None:
        self._seed = seed
        self._state: Any = None

    def __enter__(self) -> None:
        one_run_at_a_time.acquire()
        _users.append(self)
        self._install()

    def __exit__(self, *exception: object) -> None:
        try:
            _users.pop()
            if len(_users) > 1 or not _pauses:
                _users[-1]._install()
        finally:
            one_run_at_a_time.release()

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
        if one_run_at_a_time.acquire(blocking=False):  # or else its holder gives them back
            try:
                _users[-1]._install()
            finally:
                one_run_at_a_time.release()
