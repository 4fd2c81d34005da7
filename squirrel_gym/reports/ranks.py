"""The plot of each agent's score across envs."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..studies.results import Results
from .figures import AS_TEXT, COLOURS, NothingToPlot, Sheet, Where

_MOST_AGENTS, _LONGEST_NAME = 40, 36


def overall(results: Results, *, ax: Where = None) -> Figure:
    """Draw each agent's interquartile mean across envs, with its interval and its mean on each env.

    Args:
        results: A study's results.
        ax: The axes to draw on; by default those of a new figure.

    Returns:
        The figure.

    Example:
        >>> envs = ["FrozenLake-v1", "SquirrelMaze-v0"]
        >>> results = sg.compare("q-learning", envs, seeds=2, episodes=50)
        >>> sg.plots.overall(results).get_suptitle()
        'Overall, on 2 envs'
    """
    if not isinstance(results, Results):
        raise NothingToPlot("a ranking needs a study's results")
    ranked = [row for row in results.overall if row["rank"]]
    if not (rows := ranked[:_MOST_AGENTS]):
        causes = [f"on {env}, {why}" for env, why in results.unscaled.items()]
        cause = "each lacks a finished run on some env" if results.scales else causes[0]
        raise NothingToPlot(f"no agent has a rank: {cause}")
    envs = len(results.scales)
    sheet = Sheet(ax, f"Overall, on {envs} env{'s' * (envs > 1)}", (6.4, 1.7 + 0.28 * len(rows)))
    axes, places = sheet.axes, np.arange(len(rows))
    for mark in (0, 1):
        axes.axvline(mark, color="#555555", linestyle="--", linewidth=1)
    scores = np.ravel([list(row["scores"].values()) for row in rows])
    (ticks,) = axes.plot(scores, places.repeat(envs), "|", color="#888888", markersize=11)
    for place, row in enumerate(rows):
        if interval := row["iqm_interval"]:
            axes.hlines(place, *interval, color=COLOURS[0], linewidth=6, alpha=0.45)
    axes.plot([row["iqm_score"] for row in rows], places, "o", color=COLOURS[0])
    axes.set_yticks(places, [_shortened(row["agent"]) for row in rows], fontsize=9, **AS_TEXT)
    # One env on which an agent does far worse than chance must not squeeze all the rest.
    lowest = min(
        0, max(-0.5, scores.min()), *((r["iqm_interval"] or [r["iqm_score"]])[0] for r in rows)
    )
    axes.set(xlim=(lowest - 0.04, 1.04), ylim=(len(rows) - 0.5, -0.5))
    axes.set_xlabel("Score (random policy 0, ceiling 1)")
    axes.grid(axis="y", alpha=0.25)
    sample = Line2D([], [], marker="o", color=COLOURS[0])
    cut = " (some are off the scale)" * bool(scores.min() < lowest)
    entries = [(sample, "Interquartile mean, 95% interval"), (ticks, f"Mean on one env{cut}")]
    note = f"The best {len(rows)} of {len(ranked)}" if len(ranked) > len(rows) else None
    sheet.legend(entries, 2, note)
    return sheet.figure


def _shortened(name: str) -> str:
    """From the left, since a path ends in what tells it apart."""
    return name if len(name) <= _LONGEST_NAME else f"...{name[3 - _LONGEST_NAME :]}"
