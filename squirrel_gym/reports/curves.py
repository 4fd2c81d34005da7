"""Plots over the course of training. They go by steps if a budget was in steps."""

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
from ..studies.bins import bin_edges, whole_episodes
from ..studies.samples import Sample
from ..training.checkpoints import EPISODE, EPSILON, RETURN, STEPS
from ..training.runs import Run
from ..validation import check_integer
from .figures import NothingToPlot, Where
from .groups import Comparison, Group, Runs, compared
from .lines import BLANK, MOST_POINTS, Line, draw_lines, held_until, pooled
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
        window: How many episodes (or steps) to average. By default it grows with the runs' length.

    Returns:
        The figure.

    Example:
        >>> runs = [sg.train("q-learning", "FrozenLake-v1", episodes=500, seed=s) for s in (0, 1)]
        >>> figure = sg.plots.training_returns({"Q-learning": runs}, window=50)
    """
    comparison, window = compared(source, env), _checked(window)
    if comparison.runs:
        lines, window = _moving_averages(comparison, lambda run: run.returns, window)
    else:
        ends = _bin_ends(comparison.samples[0])
        size, bins = ends[-1], len(ends)
        window = int(min(size, max(window or round(2 * size / bins), size // bins)))
        lines = [_binned_returns(sample, window) for sample in comparison.samples]
    title = f"Return while training on {comparison.env_name}"
    return draw_lines(ax, title, _averaged("Return", window, comparison), comparison, lines).figure


def episode_lengths(
    source: Runs, env: EnvLike | None = None, *, ax: Where = None, window: int | None = None
) -> Figure:
    """Draw the steps per episode while training. A study knows their mean between checkpoints.

    Args:
        source: A run, a list or dict of runs, or a study's results.
        env: For results, the label of one of the study's envs; by default the first.
        ax: The axes to draw on; by default those of a new figure.
        window: How many episodes (or steps) to average. By default it grows with the runs' length.

    Returns:
        The figure.

    Example:
        >>> run = sg.train("q-learning", "SquirrelMaze-v0", episodes=200)
        >>> figure = sg.plots.episode_lengths(run, window=20)
    """
    comparison, window = compared(source, env), _checked(window)
    if comparison.runs:
        lines, window = _moving_averages(comparison, lambda run: run.lengths, window)
        quantity = _averaged("Steps", window, comparison)
    else:
        totals = _at_checkpoints(comparison, STEPS)
        if all(line.is_blank for line in totals):
            raise NothingToPlot("a study counts steps at its checkpoints; use checkpoints=20")
        pairs = zip(totals, _at_checkpoints(comparison, EPISODE), strict=True)
        lines = [_lengths_between(steps, episodes, window) for steps, episodes in pairs]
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
        window: Average the checkpoints of this many episodes (or steps); by default none.

    Returns:
        The figure.

    Example:
        >>> run = sg.train("q-learning", "SquirrelMaze-v0", episodes=200, checkpoints=10)
        >>> figure = sg.plots.greedy_returns(run)
    """
    comparison, window = compared(source, env), _checked(window)
    lines = [line.smoothed(window) for line in _at_checkpoints(comparison, RETURN)]
    if all(line.is_blank for line in lines):
        raise NothingToPlot(_why_no_scores(comparison, env, lines))
    ceilings, title = _ceilings(comparison, env), f"Greedy policy on {comparison.env_name}"
    sheet = draw_lines(ax, title, _averaged("Exact return", window, comparison), comparison, lines)
    for top in ceilings:
        sheet.axes.axhline(top, color="#555555", linestyle="--", linewidth=1)
        place = sheet.axes.get_yaxis_transform()
        sheet.axes.text(1, top, f"ceiling {number(top)}", transform=place, ha="right", va="bottom")
    if ceilings:  # room for the label, below the title
        low, high = sheet.axes.get_ylim()
        sheet.axes.set_ylim(top=max(high, max(ceilings) + 0.08 * (high - low)))
    return sheet.figure


def regret(source: Runs, env: EnvLike | None = None, *, ax: Where = None) -> Figure:
    """Draw the running sum of the ceiling minus each episode's return, with a band across seeds.

    It flattens once an agent earns the ceiling while it trains.

    Args:
        source: A run, a list or dict of runs, or a study's results.
        env: For results, the label of one of the study's envs; by default the first.
        ax: The axes to draw on; by default those of a new figure.

    Returns:
        The figure.

    Example:
        >>> run = sg.train("q-learning", "SquirrelMaze-v0", episodes=200)
        >>> sg.plots.regret(run).get_suptitle()
        'Regret on SquirrelMaze-v0'
    """
    comparison = compared(source, env)
    lines = [_regret(group, comparison.in_steps) for group in comparison.groups]
    if all(line.is_blank for line in lines):
        raise NothingToPlot(
            f"no regret was recorded on {comparison.env_name}. It needs a ceiling, which "
            "sg.tabulate can give an env, and runs that 0.1.0 saved have none"
        )
    title = f"Regret on {comparison.env_name}"
    return draw_lines(ax, title, "Regret so far", comparison, lines).figure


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
        window: How many episodes (or steps) to average. By default none are averaged.

    Returns:
        The figure.

    Example:
        >>> run = sg.train("q-learning", "SquirrelMaze-v0", episodes=200, checkpoints=10)
        >>> figure = sg.plots.epsilon_schedule(run)
    """
    comparison, window = compared(source, env), _checked(window)
    lines = _at_checkpoints(comparison, EPSILON)
    if all(line.is_blank for line in lines):
        raise NothingToPlot(_why_no_epsilon(comparison.groups, lines))
    lines = [
        _scheduled(line, group.settings, comparison.in_steps).smoothed(window)
        for line, group in zip(lines, comparison.groups, strict=True)
    ]
    sheet = draw_lines(
        ax, "Exploration", _averaged("Epsilon", window, comparison), comparison, lines
    )
    sheet.axes.set_ylim(-0.02, 1.02)
    return sheet.figure


def _checked(window: int | None) -> int | None:
    return None if window is None else check_integer("window", window, 1)


def _averaged(quantity: str, window: int | None, comparison: Comparison) -> str:
    if window in (None, 1):
        return quantity
    return f"{quantity}, mean of the last {window:,} {comparison.unit}s"


def _episode_ends(run: Run, in_steps: bool) -> Floats:
    return run.lengths.cumsum().astype(float) if in_steps else np.arange(1.0, run.episodes + 1)


def _moving_averages(
    comparison: Comparison, record: Callable[[Run], Any], window: int | None
) -> tuple[list[Line], int]:
    """A line for each group, from the first full window on; and the window that was used."""
    in_steps = comparison.in_steps
    sizes = [run.steps if in_steps else run.episodes for run in comparison.runs]
    window = min(window or max(1, min(sizes) // 50), max(sizes))

    def average(run: Run) -> Line:
        ends = _episode_ends(run, in_steps)
        whole = whole_episodes(run.lengths, run.step_limit) if run.total_steps else run.episodes
        line = Line(ends[:whole], record(run)[None, :whole].astype(float), episodes=np.ones(whole))
        return held_until(line.smoothed(window).thinned(earliest=window), ends[-1])

    return [pooled([*map(average, group.runs)]) for group in comparison.groups], window


def _bin_ends(sample: Sample) -> Floats:
    return bin_edges(sample.setup.budget)[1:].astype(float)


def _binned_returns(sample: Sample, window: int) -> Line:
    ends, (returns, episodes, _) = _bin_ends(sample), sample.curves()
    if not sample.setup.budget.in_steps:
        return Line(ends, returns).smoothed(window)
    seeds = (
        Line(ends[counts > 0], means[None, counts > 0], episodes=counts[counts > 0])
        for means, counts in zip(returns, episodes, strict=True)
    )
    return pooled([held_until(line.smoothed(window), ends[-1]) for line in seeds])


def _regret(group: Group, in_steps: bool) -> Line:
    if sample := group.sample:
        return Line(_bin_ends(sample), sample.regret_curves()) if sample.regrets else BLANK
    seeds = [
        Line(np.append(0, _episode_ends(run, in_steps)), np.append(0, run.regret)[None]).thinned(0)
        for run in group.runs
        if run.regret is not None
    ]
    return pooled(seeds) if seeds else BLANK


def _at_checkpoints(comparison: Comparison, column: int) -> list[Line]:
    clock = STEPS if comparison.in_steps else EPISODE

    def line(group: Group) -> Line:
        if group.sample:
            rows = group.sample.curves().checkpoints
            return Line(rows[0, :, clock], rows[:, :, column])
        records = (run.checkpoints.T for run in group.runs)
        return pooled([Line(record[clock], record[None, column]) for record in records])

    return [*map(line, comparison.groups)]


def _lengths_between(steps: Line, episodes: Line, window: int | None) -> Line:
    """From the totals at each checkpoint. Where no episode ended, the next stretch takes it in."""
    seeds = []
    for taken, ended in zip(steps.values, episodes.values, strict=True):
        kept = np.diff(ended, prepend=0) > 0
        more_steps, more_episodes = (np.diff(each[kept], prepend=0) for each in (taken, ended))
        seeds.append(Line(steps.times[kept], (more_steps / more_episodes)[None]).smoothed(window))
    return pooled(seeds)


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
    cause, sampled = None, len(lines[0].times) > 0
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
    if len(lines[0].times):
        return f"there is no number `epsilon` on {names} for checkpoints to record"
    advice = "no values of epsilon were recorded; train with checkpoints=20"
    if any("epsilon" in group.settings for group in groups):
        return advice
    return f"{advice} and an agent that keeps a number `epsilon`. It is no setting of {names}"


def _scheduled(line: Line, settings: dict[str, Any], in_steps: bool) -> Line:
    """The line of a schedule that gives every recorded value, or else the record, marked."""
    if line.is_blank:
        return line
    total = int(line.times[-1])  # the last checkpoint is at the end of the run

    lag = total / 100 if in_steps else 0  # under a budget of steps, schedules move in strides

    def values(schedule: Schedule, times: Floats) -> Floats:
        return np.array([schedule.at(max(int(time) - 1, 0), total) for time in times])

    for name in sorted(settings, key=lambda name: name != "epsilon"):
        try:
            schedule = Schedule.parse(settings[name])
        except (TypeError, ValueError):
            continue
        # Another constant, such as a floor, can match checkpoints that all came after the decay.
        eligible = name == "epsilon" or schedule.start != schedule.end
        due = values(schedule, line.times)
        slack = np.abs(due - values(schedule, line.times - lag)) + 1e-9 * np.abs(due)
        if eligible and (np.abs(line.values - due) <= slack).all():
            evenly, early = (space(1, total, MOST_POINTS) for space in (np.linspace, np.geomspace))
            times = np.unique(np.round([*evenly, *early, *line.times]))
            return Line(times, values(schedule, times)[None])
    return replace(line, marked=True)
