"""Where jobs run: in processes on this computer, or on a Dask cluster."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ..validation import check_integer

_IDLE_SECONDS = 300


@dataclass(frozen=True)
class Pool:
    #: Returns a working executor, also after a worker has died.
    executor: Callable[[], Executor]
    size: int


@contextmanager
def open_pool(
    workers: int | None, scheduler: str | None, executor: Executor | None
) -> Iterator[Pool]:
    size = None if workers is None else check_integer("workers", workers, 1, 4096)
    if scheduler is not None and executor is not None:
        raise ValueError("pass scheduler or executor, not both")
    if executor is not None:
        yield Pool(lambda: executor, size or os.cpu_count() or 1)
    else:
        with _local_pool(size) if scheduler is None else _dask_pool(scheduler, size) as pool:
            yield pool


@contextmanager
def _local_pool(size: int | None) -> Iterator[Pool]:
    # Unlike multiprocessing, loky needs no __main__ guard, and keeps its workers for the next call.
    import loky

    size = size or loky.cpu_count()
    used: list[Any] = []

    def executor() -> Executor:
        used[:] = [
            loky.get_reusable_executor(
                size, timeout=_IDLE_SECONDS, initializer=_follow_parent, initargs=(os.getpid(),)
            )
        ]
        return used[0]  # type: ignore[no-any-return]

    try:
        yield Pool(executor, size)
    except BaseException:
        for running in used:
            running.shutdown(wait=False, kill_workers=True)
        raise


def _follow_parent(parent: int) -> None:
    """Make a worker leave Ctrl-C to its parent, and end when the parent is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    sys.stdout = sys.stderr  # what an agent prints must not end up among printed results
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.getppid() == parent:  # on Windows, a launcher may stand between the two
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _dask_pool(address: str, size: int | None) -> Iterator[Pool]:
    try:
        from distributed import Client
    except ImportError as error:
        raise ImportError('a scheduler needs Dask: pip install "dask[distributed]"') from error
    with Client(address, timeout=10, set_as_default=False) as client:
        threads = sum(client.nthreads().values())
        # joblib's Dask backend hangs when a worker dies; this executor fails only the one future.
        executor = client.get_executor(pure=False)
        yield Pool(lambda: executor, size or max(1, threads))
