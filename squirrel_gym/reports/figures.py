"""The look that all plots share."""

import functools
import io
import textwrap
from collections.abc import Callable
from typing import Any, ParamSpec

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from ..numerals import number

Arguments = ParamSpec("Arguments")

# Okabe and Ito's palette, which stays distinct with colour blindness.
COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
_STYLE: Any = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 11,
    "axes.formatter.useoffset": False,
    "legend.fontsize": 9,
    "legend.frameon": False,
    "text.parse_math": False,  # a user's $ stays a dollar sign
}


class NothingToPlot(ValueError):
    """The run or study lacks what this plot shows."""


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """Lets a notebook show the figure without pyplot."""
        return as_png(self)


def styled(plot: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    @functools.wraps(plot)
    def wrapper(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Figure:
        with mpl.rc_context(_STYLE):
            return plot(*args, **kwargs)

    return wrapper


def new_figure(
    title: str, size: tuple[float, float] = (6.4, 4.0), grid: tuple[int, int] = (1, 1)
) -> tuple[Figure, list[Axes]]:
    figure = _Figure(size, dpi=110, layout="constrained")
    figure.suptitle(textwrap.fill(title, int(size[0] * 10), max_lines=3), fontsize=12)
    return figure, list(np.ravel(figure.subplots(*grid, squeeze=False)))


def short(label: str) -> str:
    return label if len(label) <= 70 else f"{label[:67]}..."


def as_png(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", pil_kwargs={"compress_level": 3})
    return file.getvalue()


def write_values(axes: Axes, image: AxesImage, size: float) -> None:
    """Write each cell's value on a heat map that runs from light to dark."""
    values = np.asarray(image.get_array())
    darkness = np.asarray(image.norm(values))
    for (row, col), value in np.ndenumerate(values):
        if np.isfinite(value):
            colour = "white" if darkness[row, col] > 0.6 else "black"
            axes.text(col, row, number(value), ha="center", va="center", color=colour, size=size)
