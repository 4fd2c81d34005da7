"""Plots over the course of training, and across a sweep."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..kit.schedules import Schedule
from ..mdp.evaluation import ceiling
from ..mdp.making import EnvLike
from ..mdp.table import Floats
from ..numerals import number
from ..studies.outcomes import bin_starts
from ..studies.results import Results, rankings
from ..studies.samples import Sample
from ..training.checkpoints import EPISODE, EPSILON, RETURN
from ..training.runs import Run
from ..validation import check_names
from .figures import COLOURS, NothingToPlot, new_figure, short, styled, write_values
from .sources import Source, chosen_env, problem_of
from .wording import by_env

_MOST_POINTS = 2000
_MOST_LABELLED_CELLS = 150


@dataclass(frozen=True)
class _Line:
    """`values` has a row for each seed."""

    label: str
    episodes: Floats
    values: Floats
    marked: bool = False


@styled
def training_returns(source: Source, env: EnvLike | None = None) -> Figure:
    """The return while training, as a moving average, with a band across seeds."""
    if isinstance(source, Run):
        window = max(1, source.episodes // 50)
        totals = np.concatenate([[0], source.returns.cumsum()])
        ends = np.arange(window, source.episodes + 1, max(1, source.episodes // _MOST_POINTS))
        means = (totals[ends] - totals[ends - window]) / window
        lines = [_Line(source.agent, ends.astype(float), means[None])]
    else:
        lines, samples = [], _shown(source, env)
        episodes = samples[0].setup.episodes
        ends = np.append(bin_starts(episodes)[1:], episodes)
        window = round(2 * episodes / len(ends)) if len(ends) > 1 else episodes
        for sample in samples:
            bins = sample.curves()[0]
            means = (bins + np.hstack([bins[:, :1], bins[:, :-1]])) / 2
            lines.append(_Line(sample.name, ends.astype(float), means))
    label = f"Return, mean of the last {window:,} episodes"
    return _draw(f"Return while training on {chosen_env(source, env)}", label, lines)[0]


@styled
def greedy_returns(source: Source, env: EnvLike | None = None) -> Figure:
    """The greedy policy's exact return at each checkpoint, against the ceiling."""
    lines = _checkpoint_lines(source, env, RETURN)
    if _is_blank(lines):
        raise NothingToPlot(_why_no_scores(source, env, lines))
    if isinstance(source, Run):
        top = ceiling(problem_of(source, env))
    else:
        top = _shown(source, env)[0].summary["ceiling"]
    title = f"Greedy policy on {chosen_env(source, env)}"
    figure, axes = _draw(title, "Exact return", lines)
    axes.axhline(top, color="#555555", linestyle="--", linewidth=1)
    place = axes.get_yaxis_transform()
    axes.text(1, top, f"ceiling {number(top)}", transform=place, ha="right", va="bottom")
    return figure


@styled
def epsilon_schedule(source: Source, env: EnvLike | None = None) -> Figure:
    """The chance of a random action.

    It is drawn from the first episode on if the checkpoints bear out a schedule among the agent's
    settings. Otherwise it is known only at the checkpoints, which are marked.
    """
    lines = _checkpoint_lines(source, env, EPSILON)
    if isinstance(source, Run):
        settings = [source.settings]
    else:
        settings = [sample.setup.all_settings for sample in _shown(source, env)]
    if _is_blank(lines):
        raise NothingToPlot(_why_no_epsilon(lines, settings))
    figure, axes = _draw("Exploration", "Epsilon", [*map(_scheduled, lines, settings)])
    axes.set_ylim(-0.02, 1.02)
    return figure


@styled
def sweep_heat_map(results: Results, env: str | None = None, agent: str | None = None) -> Figure:
    """Mean return over the two settings that were swept for one agent."""
    if isinstance(results, Run):
        raise NothingToPlot("a heat map needs a study's results, and this is one run")
    env = chosen_env(results, env)
    groups = rankings(results.samples).get(env, {})
    swept = {name: group for name, group in groups.items() if len(group[0].swept) == 2}
    for sample in by_env(results)[env]:
        label = sample.setup.agent.label
        wanted = label == agent if agent else not swept
        if wanted and len(sample.swept) == 2 and label not in swept:
            raise NothingToPlot(f"no run of {label} finished on {env}")
    if not swept:
        raise NothingToPlot("a heat map needs an agent with exactly two swept settings")
    agent = agent or next(iter(swept))
    check_names("agent with two swept settings", [agent], swept)
    chosen = set(swept[agent])
    samples = [sample for sample in results.samples if sample in chosen]
    names = samples[0].swept
    places = [[str(sample.setup.all_settings[name]) for name in names] for sample in samples]
    rows, cols = (list(dict.fromkeys(labels)) for labels in zip(*places, strict=True))
    means = np.full((len(rows), len(cols)), math.nan)
    for sample, (row, col) in zip(samples, places, strict=True):
        means[rows.index(row), cols.index(col)] = sample.summary["mean_return"]

    figure, (axes,) = new_figure(f"Sweep of {agent} on {env}")
    image = axes.imshow(means, cmap="YlGn", aspect="auto")
    figure.colorbar(image, label="Mean return")
    for axis, labels, name in ((axes.yaxis, rows, names[0]), (axes.xaxis, cols, names[1])):
        every = math.ceil(len(labels) / 15)
        axis.set_ticks(range(0, len(labels), every), labels[::every], fontsize=9)
        axis.set_label_text(name)
    if sum(map(len, cols)) > 45:
        figure.autofmt_xdate(rotation=20)
    if means.size <= _MOST_LABELLED_CELLS:
        write_values(axes, image, 10 if len(cols) < 7 else 6)
    return figure


def _shown(results: Results, env: EnvLike | None) -> list[Sample]:
    """As many of the env's best setups as there are colours, in the study's order."""
    best = [sample for sample in by_env(results)[chosen_env(results, env)] if sample.finished]
    if not best:
        raise NothingToPlot("no run finished")
    shown = set(best[: len(COLOURS)])
    return [sample for sample in results.samples if sample in shown]


def _checkpoint_lines(source: Source, env: EnvLike | None, column: int) -> list[_Line]:
    if isinstance(source, Run):
        histories = [(source.agent, source.checkpoints[None])]
    else:
        histories = [(sample.name, sample.curves()[1]) for sample in _shown(source, env)]
    return [_Line(name, rows[0, :, EPISODE], rows[:, :, column]) for name, rows in histories]


def _is_blank(lines: list[_Line]) -> bool:
    return not any(np.isfinite(line.values).any() for line in lines)


def _why_no_scores(source: Source, env: EnvLike | None, lines: list[_Line]) -> str:
    """Checkpoints are advised only where they would help."""
    cause, sampled = None, len(lines[0].episodes) > 0
    if not isinstance(source, Run):
        sampled = not _shown(source, env)[0].summary["exact"]
    elif source.wrappers:
        cause = f"it was wrapped in {', '.join(source.wrappers)}"
    elif source.engine != "compiled":
        with suppress(ValueError):  # the env cannot be made again
            cause = problem_of(source, env).why_stepped
    if not (cause or sampled):
        return "no exact scores were recorded; train with checkpoints=20"
    return (
        f"checkpoints hold only exact scores, and those on {chosen_env(source, env)} must be "
        f"sampled{f' ({cause})' if cause else ''}. training_returns shows how learning went"
    )


def _why_no_epsilon(lines: list[_Line], settings: list[dict[str, Any]]) -> str:
    names = ", ".join(line.label for line in lines)
    if len(lines[0].episodes):
        return f"there is no number `epsilon` on {names} for checkpoints to record"
    advice = "no values of epsilon were recorded; train with checkpoints=20"
    if any("epsilon" in each for each in settings):
        return advice
    return f"{advice} and an agent that keeps a number `epsilon`. It is no setting of {names}"


def _scheduled(line: _Line, settings: dict[str, Any]) -> _Line:
    """The line of a schedule that gives every recorded value, or else the record, marked."""
    if np.isnan(line.values).all():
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
            evenly, early = (space(1, total, _MOST_POINTS) for space in (np.linspace, np.geomspace))
            episodes = np.unique(np.round([*evenly, *early, *line.episodes]))
            return _Line(line.label, episodes, values(schedule, episodes)[None])
    return replace(line, marked=True)


def _draw(title: str, quantity: str, lines: list[_Line]) -> tuple[Figure, Axes]:
    columns = 2 if max(len(line.label) for line in lines) <= 36 else 1
    figure, (axes,) = new_figure(title, (6.4, 3.7 + 0.2 * math.ceil(len(lines) / columns)))
    handles, labels = [], []
    # Each line is thinner than the one before, so that equal lines do not hide each other.
    for line, colour, width in zip(lines, COLOURS, np.linspace(2.8, 1.2, len(lines)), strict=False):
        if np.isnan(line.values).all():
            continue
        marker = "o" if line.marked or len(line.episodes) == 1 else None
        handles += axes.plot(
            line.episodes, line.values.mean(axis=0), color=colour, marker=marker, lw=width
        )
        labels.append(short(line.label))
        if len(line.values) > 1:
            low, high = np.percentile(line.values, [10, 90], axis=0)
            axes.fill_between(line.episodes, low, high, color=colour, alpha=0.15, linewidth=0)
    axes.set(xlabel="Episode", ylabel=quantity)
    axes.grid(alpha=0.25)
    figure.legend(handles, labels, loc="outside lower center", ncols=columns)
    return figure, axes
