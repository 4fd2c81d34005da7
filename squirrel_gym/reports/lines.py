"""Lines over the episodes of training: smoothing them, pooling seeds, and drawing them."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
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
    """`values` has a row for each seed, and a column for each of `episodes`. NaN is unknown."""

    episodes: Floats
    values: Floats
    marked: bool = False

    @property
    def is_blank(self) -> bool:
        return not np.isfinite(self.values).any()

    def smoothed(self, window: int | None) -> "Line":
        """The mean of the last `window` episodes. A point stands for those since the one before."""
        if window is None or window == 1 or self.is_blank:
            return self
        weights = np.diff(self.episodes, prepend=0)
        totals = np.pad((self.values * weights).cumsum(axis=1), [(0, 0), (1, 0)])
        firsts = self.episodes.searchsorted(self.episodes - window, "right")
        spans = self.episodes - np.append(0, self.episodes)[firsts]
        return replace(self, values=(totals[:, 1:] - totals[:, firsts]) / spans)

    def thinned(self, first_episode: int = 1) -> "Line":
        """No more points than a picture can show. The last one is always kept."""
        last = len(self.episodes) - 1
        first = min(int(self.episodes.searchsorted(first_episode)), last)
        kept = np.append(np.arange(first, last, max(1, last // MOST_POINTS)), last)
        return replace(self, episodes=self.episodes[kept], values=self.values[:, kept])


def pooled(seeds: Sequence[Line]) -> Line:
    """One line with a row for each seed. A row is NaN beyond its own run."""
    episodes = np.unique(np.concatenate([line.episodes for line in seeds]))
    rows = [
        np.interp(episodes, line.episodes, row, np.nan, np.nan)
        for line in seeds
        if len(line.episodes)
        for row in line.values
    ]
    return Line(episodes, np.array(rows).reshape(len(rows), len(episodes)))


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
        episodes, values = line.episodes[known], line.values[:, known]
        marker = "o" if line.marked or len(episodes) == 1 else None
        means = np.nanmean(values, axis=0)
        (drawn,) = axes.plot(episodes, means, marker=marker, label=label, gid="curve", **look)
        entries.append((drawn, label))
        if len(values) > 1:
            percentile = np.nanpercentile if np.isnan(values).any() else np.percentile  # for speed
            low, high = percentile(values, [10, 90], axis=0)
            axes.fill_between(episodes, low, high, color=look["color"], alpha=0.15, linewidth=0)
    axes.set(xlabel="Episode", ylabel=textwrap.fill(quantity, 40))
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
