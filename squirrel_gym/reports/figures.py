"""The look that all plots share. It is set on each artist, as threads share matplotlib's rc."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.ticker import ScalarFormatter

from ..numerals import number
from .showing import as_png as as_png
from .showing import new_figure, shown_once

#: Where to draw: the user's axes, several of them, or None for a new figure.
Where = Axes | Sequence[Axes] | np.ndarray[Any, Any] | None

# Okabe and Ito's palette, which stays distinct with colour blindness.
COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
_MOST_ENTRIES_INSIDE = 8
#: A user's $ stays a dollar sign.
AS_TEXT: dict[str, Any] = {"parse_math": False}


class NothingToPlot(ValueError):
    """Raised when a run or study lacks what a plot shows. The message says what is missing.

    Example:
        >>> run = sg.train("q-learning", "SquirrelMaze-v0", episodes=100)  # no checkpoints
        >>> try:
        ...     figure = sg.plots.greedy_returns(run)
        ... except sg.plots.NothingToPlot:
        ...     figure = sg.plots.training_returns(run)
    """


class Sheet:
    """What one plot is drawn on: a figure of its own, or the user's axes and nothing else."""

    def __init__(
        self,
        ax: Where,
        title: str,
        size: tuple[float, float] = (6.4, 4.0),
        grid: tuple[int, int] = (1, 1),
    ) -> None:
        self.is_own = ax is None
        if ax is None:
            self.figure: Figure = new_figure(size)
            self.figure.suptitle(_wrapped(title, size[0] * 10), fontsize=12, **AS_TEXT)
            self.panels: list[Axes] = [*self.figure.subplots(*grid, squeeze=False).flat]
        else:
            self.panels = given_axes(ax)
            if len(self.panels) > grid[0] * grid[1]:
                raise ValueError(f"this plot needs one axes, and ax holds {len(self.panels)}")
            self.figure = shown_once(self.axes.figure.figure)  # the root, if it is a subfigure
            width, _ = size_in_points(self.axes)
            self.axes.set_title(_wrapped(title, width / 5.2), fontsize=10, **AS_TEXT)
        for axes in self.panels:
            axes.spines[["top", "right"]].set_visible(False)
            for axis in (axes.xaxis, axes.yaxis):
                if isinstance(formatter := axis.get_major_formatter(), ScalarFormatter):
                    formatter.set_useOffset(False)

    @property
    def axes(self) -> Axes:
        return self.panels[0]

    def legend(
        self,
        entries: Sequence[tuple[Artist, str]],
        columns: int = 1,
        title: str | None = None,
        may_cover: bool = True,
    ) -> None:
        """Explain the entries, if there are any. A map has no free corner that it `may_cover`."""
        if not entries:
            return
        handles = [handle for handle, _ in entries]
        labels = [label if len(label) <= 70 else f"{label[:67]}..." for _, label in entries]
        look: dict[str, Any] = {"frameon": False, "title": title, "title_fontsize": 9}
        if self.is_own:
            look |= {"loc": "outside lower center", "ncols": columns, "fontsize": 9}
        elif not may_cover:
            look |= {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "fontsize": 8}
        elif len(entries) > _MOST_ENTRIES_INSIDE:
            look |= {"loc": "upper left", "bbox_to_anchor": (1, 1), "fontsize": 8}
        else:
            look |= {"loc": "best", "fontsize": 8, "frameon": True, "edgecolor": "none"}
        legend = (self.figure if self.is_own else self.axes).legend(handles, labels, **look)
        for text in legend.get_texts():
            text.set_parse_math(False)

    def colour_bar(self, colours: ScalarMappable, label: str, **options: Any) -> Colorbar:
        beside = self.panels if len(self.panels) > 1 else self.axes
        return self.axes.figure.colorbar(colours, ax=beside, label=label, **options)


def given_axes(ax: Where) -> list[Axes]:
    panels = list(np.asarray(ax, object).flat)
    if not panels or not all(isinstance(each, Axes) for each in panels):
        raise TypeError(f"ax must be matplotlib axes, as plt.subplots() returns, not {ax!r:.80}")
    return panels


def size_in_points(axes: Axes) -> tuple[float, float]:
    scale = 72 / axes.figure.dpi
    return axes.bbox.width * scale, axes.bbox.height * scale


def write_values(axes: Axes, image: AxesImage, size: float) -> None:
    """Write each cell's value on a heat map that runs from light to dark."""
    values = np.asarray(image.get_array())
    darkness = np.asarray(image.norm(values))
    for (row, col), value in np.ndenumerate(values):
        if np.isfinite(value):
            colour = "white" if darkness[row, col] > 0.6 else "black"
            axes.text(col, row, number(value), ha="center", va="center", color=colour, size=size)


def _wrapped(title: str, letters: float) -> str:
    return textwrap.fill(title, max(20, int(letters)), max_lines=3)
