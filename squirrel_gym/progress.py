"""A progress bar on standard error, which appears only once a job has proved long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any

_PATIENCE_SECONDS = 1.0


def progress_bar(
    label: str, total: int, show: bool | None
) -> AbstractContextManager[Callable[..., None]]:
    """Within `with`, a function to call with the amount done, and any new total.

    If `show` is None, the bar is shown to people and not to pipes.
    """
    if show is None:
        show = sys.stderr.isatty() or "ipykernel" in sys.modules
    return _bar(label, total) if show else nullcontext(lambda *amounts, **named: None)


@contextmanager
def _bar(label: str, total: int) -> Iterator[Callable[..., None]]:
    started = time.monotonic()
    bars: list[Any] = []

    with ExitStack() as stack:

        def report(done: int, total: int = total) -> None:
            if not bars and time.monotonic() - started > _PATIENCE_SECONDS:
                from rich import progress
                from rich.console import Console

                bar = progress.Progress(
                    progress.TextColumn("{task.description}", markup=False),
                    progress.BarColumn(),
                    progress.MofNCompleteColumn(),
                    progress.TimeRemainingColumn(),
                    # rich's own notebook display needs ipywidgets.
                    console=Console(stderr=True, force_jupyter=False, force_terminal=True),
                    transient=True,
                    redirect_stdout=False,
                )
                bars.append((stack.enter_context(bar), bar.add_task(label, total=total)))
            for shown, task in bars:
                shown.update(task, completed=done, total=total)

        yield report
