"""The heat map of a sweep. The step limit counts as a setting."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from ..studies.records import EnvRecord
from ..studies.results import Results
from ..studies.samples import Sample
from ..validation import check_names
from .figures import AS_TEXT, NothingToPlot, Sheet, Where, write_values
from .sources import chosen_env

STEP_LIMIT = "step_limit"
_MOST_LABELLED_CELLS = 150


def sweep_heat_map(
    results: Results,
    env: str | None = None,
    agent: str | None = None,
    *,
    ax: Where = None,
    over: Sequence[str] | None = None,
) -> Figure:
    """Draw one agent's mean return over two swept settings, or over one and the step limit.

    Args:
        results: A study's results.
        env: The label of one of the study's envs, with or without its step limit; by default
            the first.
        agent: The agent's label; by default the first that has such a sweep.
        ax: The axes to draw on; by default those of a new figure.
        over: The names for the rows and columns, such as `("step_limit", "alpha")`. A cell then
            shows the best of whatever else was swept.

    Returns:
        The figure.

    Example:
        >>> sweep = {"alpha": [0.1, 0.5], "gamma": [0.9, 0.99]}
        >>> results = sg.compare("q-learning", "SquirrelMaze-v0", seeds=2, episodes=50, **sweep)
        >>> figure = sg.plots.sweep_heat_map(results)
    """
    if not isinstance(results, Results):
        raise NothingToPlot("a heat map needs a study's results, and this is one run")
    agent, names, samples = _chosen_sweep(results, _env_label(results, env), agent, over)
    places = [[_value(sample, name) for name in names] for sample in samples]
    rows, cols = (list(dict.fromkeys(labels)) for labels in zip(*places, strict=True))
    means = np.full((len(rows), len(cols)), math.nan)
    for sample, (row, col) in zip(samples, places, strict=True):
        if sample.finished:
            cell = rows.index(row), cols.index(col)
            means[cell] = np.fmax(means[cell], sample.summary["mean_return"])

    where = _family(samples[0].setup.env) if STEP_LIMIT in names else samples[0].setup.env.label
    sheet = Sheet(ax, f"Sweep of {agent} on {where}")
    axes = sheet.axes
    image = axes.imshow(means, cmap="YlGn", aspect="auto")
    sheet.colour_bar(image, "Mean return" if len(samples) <= means.size else "Best mean return")
    for axis, labels, name in ((axes.yaxis, rows, names[0]), (axes.xaxis, cols, names[1])):
        every = math.ceil(len(labels) / 15)
        axis.set_ticks(range(0, len(labels), every), labels[::every], fontsize=9, **AS_TEXT)
        axis.set_label_text("step limit" if name == STEP_LIMIT else name, **AS_TEXT)
    if sum(map(len, cols)) > (45 if sheet.is_own else 25):
        for label in axes.get_xticklabels():
            label.set(rotation=20, horizontalalignment="right")
    if means.size <= _MOST_LABELLED_CELLS:
        write_values(axes, image, 10 if len(cols) < 7 else 6)
    return sheet.figure


def agents_to_map(results: Results, env: str) -> list[str]:
    """The agents whose heat map belongs with `env`. One across step limits goes with the first."""
    is_first = _envs_like(results, env)[0] == env
    sweeps = _sweeps(results, env, None)
    return [agent for agent, names in sweeps.items() if is_first or STEP_LIMIT not in names]


def _chosen_sweep(
    results: Results, env: str, agent: str | None, over: Sequence[str] | None
) -> tuple[str, Sequence[str], list[Sample]]:
    if over is not None and (isinstance(over, str) or len(over) != 2 or over[0] == over[1]):
        raise ValueError(f'over must be two names, such as ("step_limit", "alpha"), not {over!r}')
    sweeps = _sweeps(results, env, over)
    if not sweeps:
        swept = {name: None for names in results.plan.swept.values() for name in names}
        check_names("swept setting", over or [], [*swept, STEP_LIMIT])
        raise NothingToPlot(
            "a heat map needs an agent with exactly two swept settings, or with one and several "
            "step limits. Among more, over=(name, name) chooses two"
        )
    check_names("agent with two swept settings", [agent] if agent else [], sweeps)
    for label in [agent] if agent else sweeps:
        envs = _envs_like(results, env) if STEP_LIMIT in sweeps[label] else [env]
        samples = [
            sample
            for sample in results.samples
            if sample.setup.agent.label == label and sample.setup.env.label in envs
        ]
        if any(sample.finished for sample in samples):
            return label, sweeps[label], samples
    raise NothingToPlot(f"no run of {agent or next(iter(sweeps))} finished on {env}")


def _sweeps(results: Results, env: str, over: Sequence[str] | None) -> dict[str, Sequence[str]]:
    """For each agent that can be drawn, the names for its rows and columns."""
    limits = [STEP_LIMIT] if len(_envs_like(results, env)) > 1 else []
    found: dict[str, Sequence[str]] = {}
    for agent, swept in results.plan.swept.items():
        names = over or (swept if len(swept) == 2 else [*limits, *swept])
        if len(names) == 2 and set(names) <= {*swept, *limits}:
            found[agent] = names
    return found


def _env_label(results: Results, env: str | None) -> str:
    envs = [setup.env for setup in results.plan.setups]
    if all(each.label != env for each in envs):
        env = next((each.label for each in envs if _family(each) == env), env)
    return chosen_env(results, env)


def _envs_like(results: Results, env: str) -> list[str]:
    """The labels of the envs that differ from `env` in nothing but their step limit."""
    families = {setup.env.label: _family(setup.env) for setup in results.plan.setups}
    return [label for label, family in families.items() if family == families[env]]


def _family(env: EnvRecord) -> str:
    return env.label.replace(f", {env.facts[STEP_LIMIT]} steps", "")


def _value(sample: Sample, name: str) -> str:
    setup = sample.setup
    return str(setup.all_settings[name] if name in sample.swept else setup.env.facts[name])
