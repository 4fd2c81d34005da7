"""Plots over the course of training."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..kit.schedules import Schedule
from ..mdp.ceilings import ceiling
from ..mdp.making import EnvLike
from ..mdp.table import Floats
from ..numerals import number
from ..studies.outcomes import bin_starts
from ..studies.samples import Sample
from ..training.checkpoints import EPISODE, EPSILON, RETURN, STEPS
from ..training.runs import Run
from ..validation import check_integer
from .figures import NothingToPlot, Where
from .groups import Comparison, Group, Runs, compared
from .lines import MOST_POINTS, Line, draw_lines, pooled
from .sources import problem_of


def training_returns(
    source: Runs, env: EnvLike | None = None, *, ax: Where = None, window: int | None = None
) -> Figure:
    """Draw the return while training, as a moving average with a band across seeds.

    Args:
        source: A run, a list or dict of runs, or a study's results. An entry may be a list of
            seeds, which share a line.
        env: For results, the label of one of the study's envs; by default the first.
        ax: The axes to draw on; by default those of a new figure.
        window: How many episodes to average. By default it grows with the runs' length.

    Returns:
        The figure.
    """
    comparison, window = compared(source, env), _checked(window)
    if comparison.runs:
        lines, window = _moving_averages(comparison, lambda run: run.returns, window)
    else:
        lines = [_binned_returns(sample) for sample in comparison.samples]
        episodes, bins = lines[0].episodes[-1], len(lines[0].episodes)
        window = int(min(episodes, max(window or round(2 * episodes / bins), episodes // bins)))
        lines = [line.smoothed(window) for line in lines]
    title = f"Return while training on {comparison.env_name}"
    return draw_lines(ax, title, _averaged("Return", window), comparison, lines).figure


def episode_lengths(
    source: Runs, env: EnvLike | None = None, *, ax: Where = None, window: int | None = None
) -> Figure:
    """Draw the steps per episode while training. A study knows their mean between checkpoints.

    Args:
        source: A run, a list or dict of runs, or a study's results.
        env: For results, the label of one of the study's envs; by default the first.
        ax: The axes to draw on; by default those of a new figure.
        window: How many episodes to average. By default it grows with the runs' length.

    Returns:
        The figure.
    """
    comparison, window = compared(source, env), _checked(window)
    if comparison.runs:
        lines, window = _moving_averages(comparison, lambda run: run.lengths, window)
        quantity = _averaged("Steps", window)
    else:
        totals = [_at_checkpoints(group, STEPS) for group in comparison.groups]
        if all(line.is_blank for line in totals):
            raise NothingToPlot("a study counts steps at its checkpoints; use checkpoints=20")
        lines = [_per_episode(line).smoothed(window) for line in totals]
        quantity = "Steps, mean between checkpoints"
    title = f"Steps per episode on {comparison.env_name}"
    return draw_lines(ax, title, quantity, comparison, lines).figure


def greedy_returns(
    source: Runs, env: EnvLike | None = None, *, ax: Where = None, window: int | None = None
) -> Figure:
    """Draw the greedy policy's exact return at each checkpoint, against the ceiling.

    Args:
        source: A run, a list or dict of runs, or a study's results.
        env: For results, the label of one of the study's envs; by default the first. For runs,
            their env, if it cannot be made again from its id.
        ax: The axes to draw on; by default those of a new figure.
        window: Average the checkpoints of this many episodes. By default none are averaged.

    Returns:
        The figure.
    """
    comparison, window = compared(source, env), _checked(window)
    lines = [_at_checkpoints(group, RETURN).smoothed(window) for group in comparison.groups]
    if all(line.is_blank for line in lines):
        raise NothingToPlot(_why_no_scores(comparison, env, lines))
    ceilings, title = _ceilings(comparison, env), f"Greedy policy on {comparison.env_name}"
    sheet = draw_lines(ax, title, _averaged("Exact return", window), comparison, lines)
    for top in ceilings:
        sheet.axes.axhline(top, color="#555555", linestyle="--", linewidth=1)
        place = sheet.axes.get_yaxis_transform()
        sheet.axes.text(1, top, f"ceiling {number(top)}", transform=place, ha="right", va="bottom")
    if ceilings:  # room for the label, below the title
        low, high = sheet.axes.get_ylim()
        sheet.axes.set_ylim(top=max(high, max(ceilings) + 0.08 * (high - low)))
    return sheet.figure


def epsilon_schedule(
    source: Runs, env: EnvLike | None = None, *, ax: Where = None, window: int | None = None
) -> Figure:
    """Draw the chance of a random action.

    It is drawn from the first episode on if the checkpoints bear out a schedule among the agent's
    settings. Otherwise it is known only at the checkpoints, which are marked.

    Args:
        source: A run, a list or dict of runs, or a study's results.
        env: For results, the label of one of the study's envs; by default the first.
        ax: The axes to draw on; by default those of a new figure.
        window: How many episodes to average. By default none are averaged.

    Returns:
        The figure.
    """
    comparison, window = compared(source, env), _checked(window)
    lines = [_at_checkpoints(group, EPSILON) for group in comparison.groups]
    if all(line.is_blank for line in lines):
        raise NothingToPlot(_why_no_epsilon(comparison.groups, lines))
    lines = [
        _scheduled(line, group.settings).smoothed(window)
        for line, group in zip(lines, comparison.groups, strict=True)
    ]
    sheet = draw_lines(ax, "Exploration", _averaged("Epsilon", window), comparison, lines)
    sheet.axes.set_ylim(-0.02, 1.02)
    return sheet.figure


def _checked(window: int | None) -> int | None:
    return None if window is None else check_integer("window", window, 1)


def _averaged(quantity: str, window: int | None) -> str:
    return quantity if window in (None, 1) else f"{quantity}, mean of the last {window:,} episodes"


def _moving_averages(
    comparison: Comparison, record: Callable[[Run], Any], window: int | None
) -> tuple[list[Line], int]:
    """A line for each group, from the first full window on; and the window that was used."""
    sizes = [run.episodes for run in comparison.runs]
    window = min(window or max(1, min(sizes) // 50), max(sizes))

    def average(run: Run) -> Line:
        each_episode = Line(np.arange(1.0, run.episodes + 1), record(run)[None].astype(float))
        return each_episode.smoothed(window).thinned(first_episode=window)

    return [pooled([*map(average, group.runs)]) for group in comparison.groups], window


def _binned_returns(sample: Sample) -> Line:
    episodes = sample.setup.episodes
    return Line(np.append(bin_starts(episodes)[1:], episodes).astype(float), sample.curves()[0])


def _at_checkpoints(group: Group, column: int) -> Line:
    if group.sample:
        rows = group.sample.curves()[1]
        return Line(rows[0, :, EPISODE], rows[:, :, column])
    records = (run.checkpoints.T for run in group.runs)
    return pooled([Line(record[EPISODE], record[None, column]) for record in records])


def _per_episode(totals: Line) -> Line:
    gains = np.diff(totals.values, prepend=0)
    return replace(totals, values=gains / np.diff(totals.episodes, prepend=0))


def _ceilings(comparison: Comparison, env: EnvLike | None) -> set[float]:
    """One for each env on which a run was scored."""
    if comparison.samples:
        return {comparison.samples[0].summary["ceiling"]}
    one_run_for_each = {
        repr((run.env_name, run.env_args, run.env_traits, run.step_limit)): run
        for run in comparison.runs
        if np.isfinite(run.checkpoints[:, RETURN]).any()
    }
    return {ceiling(problem_of(run, env)) for run in one_run_for_each.values()}


def _why_no_scores(comparison: Comparison, env: EnvLike | None, lines: list[Line]) -> str:
    """Checkpoints are advised only where they would help."""
    cause, sampled = None, len(lines[0].episodes) > 0
    if comparison.samples:
        sampled = not comparison.samples[0].summary["exact"]
    elif (run := comparison.runs[0]).wrappers:
        cause = f"it was wrapped in {', '.join(run.wrappers)}"
    elif run.engine != "compiled":
        with suppress(ValueError):  # the env cannot be made again
            cause = problem_of(run, env).why_stepped
    if not (cause or sampled):
        return "no exact scores were recorded; train with checkpoints=20"
    return (
        f"checkpoints hold only exact scores, and those on {comparison.env_name} must be "
        f"sampled{f' ({cause})' if cause else ''}. training_returns shows how learning went"
    )


def _why_no_epsilon(groups: list[Group], lines: list[Line]) -> str:
    names = ", ".join(group.label for group in groups)
    if len(lines[0].episodes):
        return f"there is no number `epsilon` on {names} for checkpoints to record"
    advice = "no values of epsilon were recorded; train with checkpoints=20"
    if any("epsilon" in group.settings for group in groups):
        return advice
    return f"{advice} and an agent that keeps a number `epsilon`. It is no setting of {names}"


def _scheduled(line: Line, settings: dict[str, Any]) -> Line:
    """The line of a schedule that gives every recorded value, or else the record, marked."""
    if line.is_blank:
        return line
    total = int(line.episodes[-1])  # the last checkpoint is at the end of the run

    def values(schedule: Schedule, episodes: Floats) -> Floats:
        return np.array([schedule.at(int(episode) - 1, total) for episode in episodes])

    for name in sorted(settings, key=lambda name: name != "epsilon"):
        try:
            schedule = Schedule.parse(settings[name])
        except (TypeError, ValueError):
            continue
        # Another constant, such as a floor, can match checkpoints that all came after the decay.
        eligible = name == "epsilon" or schedule.start != schedule.end
        if eligible and np.allclose(line.values, values(schedule, line.episodes), 1e-9, 0):
            evenly, early = (space(1, total, MOST_POINTS) for space in (np.linspace, np.geomspace))
            episodes = np.unique(np.round([*evenly, *early, *line.episodes]))
            return Line(episodes, values(schedule, episodes)[None])
    return replace(line, marked=True)
