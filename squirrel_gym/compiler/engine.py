"""Finding the kernel for a run: in memory, on disk, or by building and rehearsing it."""

import hashlib
import sys
import sysconfig
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .. import jit
from ..global_random import GlobalRandom
from ..plugins.fingerprint import Fingerprint
from ..plugins.loop import Loop
from ..user_code.quiet import quietly
from .backup import Backup, beyond_undoing
from .failures import CompileError
from .kernel import CompiledLoop, Kernel
from .rehearsal import Stage, rehearse
from .snapshot import Snapshot

#: For each name, its kernel or the reason why there is none.
_kernels: dict[str, Kernel | str] = {}


class CompiledRun(NamedTuple):
    advance: Callable[[int, int], None]
    calls_python: bool
    #: To be restored if the run has to be repeated.
    backup: Backup
    snapshot: Snapshot
    kernel: Kernel


def compile_loop(
    loop: Loop,
    make_again: Callable[[], Loop],
    seed: int,
    shared: Sequence[object],
    exposed: bool,
    n_lanes: int = 1,
) -> CompiledRun:
    """The compiled form of `loop`, or a CompileError.

    `make_again` gives runs to try things on. What they do to `shared` objects is undone.
    """
    with _failures_explained():
        if sysconfig.get_config_var("Py_GIL_DISABLED") or sys.maxsize < 2**32:
            raise CompileError("kernels need a 64-bit Python with the GIL")
        if jit.is_disabled():
            raise CompileError("NUMBA_DISABLE_JIT is set")
        snapshot, errors = Snapshot(loop, exposed), _floating_point_errors()
        backup = Backup(snapshot.scope, [*snapshot.shared, *shared], loop.agent)

        @contextmanager
        def stage() -> Iterator[Snapshot]:
            with GlobalRandom(seed), quietly():
                try:
                    if (fresh := Snapshot(make_again(), exposed)).digest != snapshot.digest:
                        raise CompileError("two agents that are made from one seed differ")
                    yield fresh
                finally:
                    backup.restore()

        name = f"kernel_{snapshot.digest[:32]}_{_version()[:16]}_{n_lanes}_{'_'.join(errors)}"
        if name not in _kernels:
            if exposed:
                _refuse_lasting_trial(snapshot)
            _kernels[name] = jit.load(name) or _new_kernel(name, stage, errors, n_lanes)
        if isinstance(kernel := _kernels[name], str):
            raise CompileError(kernel)
        return CompiledRun(
            CompiledLoop(kernel, snapshot).advance, kernel.calls_python, backup, snapshot, kernel
        )


def look_again(loop: Loop) -> Snapshot:
    """A snapshot of a compiled run whose agent is exposed, or a CompileError."""
    with _failures_explained():
        return Snapshot(loop, exposed=True)


@contextmanager
def _failures_explained() -> Iterator[None]:
    try:
        yield
    except CompileError:
        raise
    except Exception as error:  # most likely a release of numba or Python that is new to us
        raise CompileError(f"the compiler failed with {type(error).__name__}: {error}") from error


def _refuse_lasting_trial(snapshot: Snapshot) -> None:
    """Building calls each defaultdict's factory, which for the user's own agent must be undone."""
    reached = Fingerprint([snapshot.loop.agent], snapshot.scope).seen if snapshot.factories else ()
    if kind := beyond_undoing(reached):
        raise CompileError(f"it holds a defaultdict, and a {kind} that a trial could use up")


def _new_kernel(name: str, stage: Stage, errors: list[str], n_lanes: int) -> Kernel | str:
    from .builder import build_kernel  # a warm start does without it

    try:
        with jit.compiling():
            with stage() as snapshot:
                kernel = build_kernel(name, snapshot, errors, n_lanes)
            rehearse(kernel, stage)
    except CompileError as error:
        return str(error)
    jit.save(name, kernel)
    return kernel


def _floating_point_errors() -> list[str]:
    """Those that NumPy would do more about than show a warning, such as "divide" and "under"."""
    warnings_raise = any(
        action == "error" and issubclass(RuntimeWarning, category)
        for action, _, category, *_ in warnings.filters
    )
    harmless = ("ignore",) if warnings_raise else ("ignore", "warn")
    return [error for error, mode in np.geterr().items() if mode not in harmless]


@cache
def _version() -> str:
    paths = *sorted(Path(__file__).parent.rglob("*.py")), Path(jit.__file__)
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
