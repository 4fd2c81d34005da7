"""Where jobs run: in processes on this computer, or on a Dask cluster."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from ..validation import check_integer
from .surroundings import Surroundings

_IDLE_SECONDS = 300
_ENVIRONMENT = {
    # All workers order their sets of strings alike, so that checking one run speaks for all.
    "PYTHONHASHSEED": "0",
    # Tables and compiled code soon pass the 300 MB that loky would take for a leak.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "4e9",
}


class PoolClosedError(Exception):
    """No run is at fault."""


@dataclass(frozen=True)
class Pool:
    #: Returns a working executor, also after a worker has died.
    executor: Callable[[], Executor]
    #: The number of workers, which in a cluster can change.
    size: Callable[[], int]
    name: str
    #: These two are for workers that are ours to replace and to change.
    renew: Callable[[], None] | None = None
    surroundings: Surroundings | None = None
    #: Whether the caller left the choice to us, so that a short study may do without workers.
    is_optional: bool = False

    def closed(self) -> PoolClosedError:
        return PoolClosedError(f"{self.name} was closed before the study had finished")


@contextmanager
def open_pool(
    workers: int | None, scheduler: str | None, executor: Executor | None
) -> Iterator[Pool]:
    size = None if workers is None else check_integer("workers", workers, 1, 4096)
    if scheduler is not None and executor is not None:
        raise ValueError("pass scheduler or executor, not both")
    if executor is not None:
        yield Pool(lambda: executor, lambda: size or os.cpu_count() or 1, "the executor")
    else:
        with _local_pool(size) if scheduler is None else _dask_pool(scheduler, size) as pool:
            yield pool


@contextmanager
def _local_pool(size: int | None) -> Iterator[Pool]:
    # Unlike multiprocessing, loky needs no __main__ guard, and keeps its workers for the next call.
    import loky

    count = size or loky.cpu_count()
    used: list[Any] = []

    def executor() -> Executor:
        used[:] = [
            loky.get_reusable_executor(
                count,
                timeout=_IDLE_SECONDS,
                initializer=_follow_parent,
                initargs=(os.getpid(),),
                env={name: os.environ.get(name, value) for name, value in _ENVIRONMENT.items()},
            )
        ]
        return used[0]  # type: ignore[no-any-return]

    def stop(wait: bool = True) -> None:
        for running in used:
            running.shutdown(wait=wait, kill_workers=True)

    try:
        yield Pool(
            executor, lambda: count, "the pool of workers", stop, Surroundings.here(), not size
        )
    except BaseException:
        stop(wait=False)
        raise


def _follow_parent(parent: int) -> None:
    """Make a worker leave Ctrl-C to its parent, and end when the parent is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    sys.stdout = sys.stderr  # what an agent prints must not end up among printed results
    gc.set_threshold(100_000)  # most of what importing and compiling make lasts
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
        name = f"the Dask cluster at {address}"

        def connected() -> Any:
            if client.status != "running":
                raise pool.closed()
            return client

        @lru_cache(maxsize=1)
        def threads(second: int) -> int:
            try:
                return size or max(1, sum(connected().nthreads().values()))
            except OSError as error:
                raise pool.closed() from error

        # joblib's Dask backend hangs when a worker dies; this executor fails only the one future.
        executor = partial(Client.get_executor, pure=False)
        pool = Pool(lambda: executor(connected()), lambda: threads(int(time.monotonic())), name)
        yield pool
