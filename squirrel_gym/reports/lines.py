"""Lines over the course of training: smoothing them, pooling seeds, and drawing them."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.lines import Line2D

from ..mdp.table import Floats
from .figures import COLOURS, Sheet, Where
from .groups import Comparison

MOST_POINTS = 2000
_DASHES = ("-", "--", "-.", ":")


@dataclass(frozen=True)
class Line:
    """`values` has a row for each seed, and a column for each of `times`. NaN is unknown.

    The times count episodes, or steps.
    """

    times: Floats
    values: Floats
    marked: bool = False
    #: How many episodes each point is the mean of, if the times do not say.
    episodes: Floats | None = None

    @property
    def is_blank(self) -> bool:
        return not np.isfinite(self.values).any()

    def smoothed(self, window: int | None) -> "Line":
        """The mean over the last `window`. A point stands for the time since the one before."""
        if window is None or window == 1 or self.is_blank:
            return self
        weights = np.diff(self.times, prepend=0) if self.episodes is None else self.episodes
        firsts = self.times.searchsorted(self.times - window, "right")

        def in_window(amounts: Floats) -> Floats:
            totals = np.insert(amounts.cumsum(axis=-1), 0, 0, axis=-1)
            return np.asarray(totals[..., 1:] - totals[..., firsts])

        return Line(self.times, in_window(self.values * weights) / in_window(weights), self.marked)

    def thinned(self, earliest: int = 1) -> "Line":
        """No more points than a picture can show. The last one is always kept."""
        last = len(self.times) - 1
        first = min(int(self.times.searchsorted(earliest)), last)
        kept = np.append(np.arange(first, last, max(1, last // MOST_POINTS)), last)
        return Line(self.times[kept], self.values[:, kept], self.marked)


BLANK = Line(np.empty(0), np.empty((0, 0)))


def held_until(line: Line, end: float) -> Line:
    """The line with its last values carried on, so that seeds end together."""
    if line.times[-1] >= end:
        return line
    return Line(np.append(line.times, end), np.pad(line.values, [(0, 0), (0, 1)], "edge"))


def pooled(seeds: Sequence[Line]) -> Line:
    """One line with a row for each seed. A row is NaN beyond its own run."""
    times = np.unique(np.concatenate([line.times for line in seeds]))
    rows = [
        np.interp(times, line.times, row, np.nan, np.nan)
        for line in seeds
        if len(line.times)
        for row in line.values
    ]
    return Line(times, np.array(rows).reshape(len(rows), len(times)))


def draw_lines(
    ax: Where, title: str, quantity: str, comparison: Comparison, lines: Sequence[Line]
) -> Sheet:
    """Draw each group's mean, in a band from the 10th to the 90th percentile of its seeds."""
    labels = [group.label for group in comparison.groups]
    columns = 2 if max(map(len, labels)) <= 36 else 1
    sheet = Sheet(ax, title, (6.4, 3.7 + 0.2 * math.ceil(len(lines) / columns)))
    axes, entries = sheet.axes, []
    # A second plot on the same axes joins the first, in other colours and in one legend.
    earlier = [(line, str(line.get_label())) for line in axes.lines if line.get_gid() == "curve"]
    looks = _looks(len(earlier) + len(lines))[len(earlier) :]
    for line, label, look in zip(lines, labels, looks, strict=True):
        if line.is_blank:
            entries.append((Line2D([], [], linestyle="none"), f"{label}: not recorded"))
            continue
        known = np.isfinite(line.values).any(axis=0)
        times, values = line.times[known], line.values[:, known]
        marker = "o" if line.marked or len(times) == 1 else None
        means = np.nanmean(values, axis=0)
        (drawn,) = axes.plot(times, means, marker=marker, label=label, gid="curve", **look)
        entries.append((drawn, label))
        if len(values) > 1:
            percentile = np.nanpercentile if np.isnan(values).any() else np.percentile  # for speed
            low, high = percentile(values, [10, 90], axis=0)
            axes.fill_between(times, low, high, color=look["color"], alpha=0.15, linewidth=0)
    axes.set(xlabel=comparison.unit.title(), ylabel=textwrap.fill(quantity, 40))
    axes.grid(alpha=0.25)
    sheet.legend([*earlier, *entries], columns, comparison.note)
    return sheet


def _looks(count: int) -> list[dict[str, Any]]:
    """Each line is thinner than the one before, so that equal lines do not hide each other."""
    widths = np.linspace(2.8, 1.2, count)
    if count <= len(COLOURS):
        return [{"color": COLOURS[n], "linewidth": widths[n]} for n in range(count)]
    colours = colormaps["turbo"](np.linspace(0.05, 0.95, count))
    return [
        {"color": colours[n], "linewidth": 1.4, "linestyle": _DASHES[n % len(_DASHES)]}
        for n in range(count)
    ]
