"""Jobs on several cores. A fork starts at once, with everything imported and nothing to send."""

import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")

_MOST_FORKS = 4
_inherited: list[Callable[[], Any]] = []


def do_all(jobs: Sequence[Callable[[], Result]], most: int | None = None) -> list[Result]:
    """What each job returns. Forking is safe only on Linux, and with no other thread at work."""
    count = 1
    if sys.platform == "linux" and not multiprocessing.current_process().daemon:
        count = min(len(os.sched_getaffinity(0)), len(jobs), most or _MOST_FORKS, _MOST_FORKS)
    if count < 2 or threading.active_count() > 1:
        return [job() for job in jobs]
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _inherit, (jobs,))
    try:
        # Python takes the idle threads of NumPy's linear algebra for a danger.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            results = pool.map(_do, range(len(jobs)))
        return list(results)
    finally:
        pool.shutdown(cancel_futures=True)


def _inherit(jobs: Sequence[Callable[[], Any]]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    _inherited[:] = jobs


def _do(index: int) -> Any:
    return _inherited[index]()
