"""Lending figures to pyplot, so that `plt.show()` and notebooks show each of them once."""

import inspect
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from io import BytesIO
from typing import Any

import matplotlib as mpl
from matplotlib._pylab_helpers import Gcf
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_MOST_SAVED_FIGURES_OPEN = 8
_is_off_screen = ContextVar("is_off_screen", default=False)


class _Figure(Figure):
    """Once the user has saved it, it steps aside, so that `plt.plot` draws somewhere else."""

    is_saved = False

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        super().savefig(*args, **kwargs)
        if not _caller_is_pyplot():
            self.is_saved = True
            for number, manager in list(Gcf.figs.items()):
                if manager is self.canvas.manager:
                    Gcf.figs.move_to_end(number, last=False)  # the last is pyplot's current one

    def gca(self) -> Axes:
        if self.is_saved and _caller_is_pyplot():
            return _pyplot().figure().gca()  # type: ignore[no-any-return]
        return super().gca()

    def _repr_png_(self) -> bytes:
        """Lets a notebook show the figure without pyplot."""
        return as_png(self)


@contextmanager
def off_screen() -> Iterator[None]:
    """Keep figures from pyplot, since they are only meant for files."""
    token = _is_off_screen.set(True)
    try:
        yield
    finally:
        _is_off_screen.reset(token)


def new_figure(size: tuple[float, float]) -> Figure:
    options: dict[str, Any] = {"figsize": size, "dpi": 110, "layout": "constrained"}
    if _may_be_shown():
        saved = [each for each in _open_figures() if getattr(each, "is_saved", False)]
        for figure in saved[_MOST_SAVED_FIGURES_OPEN - 1 :]:  # the latest come first
            _pyplot().close(figure)
        with suppress(ImportError):  # the chosen backend cannot start, but files need none
            return shown_once(_pyplot().figure(FigureClass=_Figure, **options))
    return _Figure(**options)


def shown_once(figure: Figure) -> Figure:
    """A notebook shows a cell's last value, and then all open figures. So the first closes it."""
    if _is_in_notebook():
        vars(figure)["_repr_mimebundle_"] = partial(_close_if_inline, figure)
    return figure


def as_png(figure: Figure) -> bytes:
    file = BytesIO()
    figure.savefig(file, format="png", pil_kwargs={"compress_level": 3})
    return file.getvalue()


def _may_be_shown() -> bool:
    """Windows belong to the main thread, and a script that never imports pyplot wants none."""
    if _is_off_screen.get() or threading.current_thread() is not threading.main_thread():
        return False
    return "matplotlib.pyplot" in sys.modules or _is_in_notebook()


def _is_in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _close_if_inline(figure: Figure, **_: Any) -> None:
    if "inline" in mpl.get_backend():
        _pyplot().close(figure)


def _open_figures() -> list[Figure]:
    return [manager.canvas.figure for manager in Gcf.get_all_fig_managers()]


def _caller_is_pyplot() -> bool:
    """Whether it was pyplot that called the method that asks."""
    frame: Any = inspect.currentframe()
    return bool(frame.f_back.f_back.f_globals.get("__name__") == "matplotlib.pyplot")


def _pyplot() -> Any:
    import matplotlib.pyplot as plt  # only here, since it may start a GUI toolkit

    return plt
