"""Plots of what an agent has learned."""

import contextlib
import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from ..envs.grids import Grid, grid_of
from ..maze.layout import GROUND, WALL
from ..mdp.making import EnvLike
from ..mdp.sampling import sample_episodes
from ..mdp.solving import solve
from ..mdp.table import Flags, Floats, Integers
from ..numerals import number
from ..studies.caller import left_as_given
from ..studies.results import TEST_EPISODES
from ..training.runs import Run
from ..validation import check_integer
from .audit import layers_on_route
from .figures import COLOURS, NothingToPlot, new_figure, styled, write_values
from .remaking import LookAlike
from .sources import Learned, Source, learned

_ENV_IS_LOST = "that needs the study's env, which cannot be made again from its id"
_WRONG, _VALUES = "#d7191c", "YlGnBu"
_MOST_LABELS_A_SIDE, _MOST_ARROWS_A_SIDE, _MOST_ROWS_SHOWN = 16, 100, 2000


@styled
def test_returns(
    source: Source, env: EnvLike | None = None, episodes: int = TEST_EPISODES
) -> Figure:
    """A histogram of the returns of seeded episodes under the greedy policy."""
    agent = learned(source, env)
    count, problem = check_integer("episodes", episodes, 1), agent.problem
    if agent.test_returns is not None and count <= len(agent.test_returns):
        returns = agent.test_returns[:count]
    elif problem is None or LookAlike in problem.wrappers:
        raise NothingToPlot(_ENV_IS_LOST)
    else:
        with (contextlib.nullcontext if isinstance(source, Run) else left_as_given)(
            problem
        ) as lent:
            sample = sample_episodes(agent.policy, lent, count, seed=0)
        returns = np.array([episode.total_reward for episode in sample])
    figure, (axes,) = new_figure(f"{count} test episodes of {agent.name}")
    values, counts = np.unique(returns, return_counts=True)
    if len(values) <= 40:
        gap = np.diff(values).min() if len(values) > 1 else 1.0
        axes.bar(values, counts, 0.8 * max(gap, np.ptp(values) / 80), color=COLOURS[1])
    else:
        axes.hist(returns, 30, color=COLOURS[1])
    if len(values) <= 4:
        axes.set(xticks=values, xlim=(values[0] - 2 * gap, values[-1] + 2 * gap))
    mean = axes.axvline(returns.mean(), color=COLOURS[0], linestyle="--")
    axes.legend([mean], [f"mean {number(returns.mean())}"])
    axes.set(xlabel="Return", ylabel="Episodes")
    return figure


@styled
def q_table(source: Source, env: EnvLike | None = None) -> Figure:
    """Every action value, as a heat map."""
    agent = learned(source, env)
    if agent.q is None or agent.q.ndim != 2:
        raise NothingToPlot("this agent has no action values q")
    (n_states, n_actions), grid = agent.q.shape, agent.problem and grid_of(agent.problem)
    every = math.ceil(n_states / _MOST_ROWS_SHOWN)
    figure, (axes,) = new_figure(f"Q-table of {agent.name}", (6.4, 4.6))
    extent = -0.5, n_actions - 0.5, n_states - 0.5, -0.5
    image = axes.imshow(
        agent.q[::every], _VALUES, aspect="auto", interpolation="nearest", extent=extent
    )
    figure.colorbar(image, label="Action value")
    axes.set(xlabel="Action", ylabel="State" if every == 1 else f"State (one in {every} shown)")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    if grid:
        axes.set_xticks(range(n_actions), [f"{a} {grid.arrow(a)}" for a in range(n_actions)])
    if n_states <= 20 and n_actions <= 6:
        write_values(axes, image, 8)
    return figure


@styled
def policy_map(source: Source, env: EnvLike | None = None) -> Figure:
    """The policy and its values over the map. Where it differs from the optimum, it is red."""
    return draw_policy(learned(source, env))


@styled
def draw_policy(agent: Learned) -> Figure:
    if (problem := agent.problem) is None:
        raise NothingToPlot(_ENV_IS_LOST)
    policy, grid = agent.policy, grid_of(problem)
    if grid is None or policy.ndim != 1:
        raise NothingToPlot(
            "a policy map needs a maze, a lake or the cliff, and one action a state"
        )
    policy = policy.astype(np.int64)
    layers, wrong = [0], np.zeros(len(policy), np.bool_)
    note = "the optimum is unknown here"
    with contextlib.suppress(ValueError):  # no table, or no finite optimum
        layers = layers_on_route(grid, problem, policy)
        wrong = ~solve(problem, agent.gamma).optimal_actions[np.arange(len(policy)), policy]
        note = f"differs from the optimum for gamma {agent.gamma:g}"
    values = np.full(len(policy), np.nan) if agent.q is None else agent.q.max(axis=1)
    shown = np.concatenate([values[grid.layer_states(n)][grid.acting_cells(n)] for n in layers])
    shown = shown[np.isfinite(shown)]
    # In a large maze, a few walled-in cells would otherwise take up the whole colour scale.
    span = np.percentile(shown, [2 * (len(shown) > 500), 100]) if len(shown) else (0, 1)
    colours = ScalarMappable(Normalize(*span), _VALUES)

    n_cols = min(len(layers), 3 if len(layers) == 3 and grid.shape[1] <= 5 else 2)
    n_rows, aspect = math.ceil(len(layers) / n_cols), grid.shape[0] / grid.shape[1]
    zoom = min(3.0, max(1.0, grid.shape[1] * n_cols / 40))
    size = 6.4 * zoom, 1.1 + n_rows * (0.3 + zoom * min(4.2, max(0.6, 5.2 / n_cols * aspect)))
    figure, panels = new_figure(f"Policy of {agent.name}", size, (n_rows, n_cols))
    for axes, layer in zip(panels, layers, strict=False):
        states = grid.layer_states(layer)
        _draw_layer(
            axes, grid, layer, policy[states], values[states], wrong[states], colours, n_cols
        )
    for axes in panels[len(layers) :]:
        axes.set_axis_off()
    if len(shown):
        figure.colorbar(colours, ax=panels, label="Value", shrink=0.8)
    figure.legend([Patch(color=_WRONG)], [note], loc="outside lower center")
    return figure


def _draw_layer(
    axes: Axes,
    grid: Grid,
    layer: int,
    actions: Integers,
    values: Floats,
    wrong: Flags,
    colours: ScalarMappable,
    panels_across: int,
) -> None:
    letters, acting, side = (
        np.array(grid.layer_letters(layer)),
        grid.acting_cells(layer),
        max(grid.shape),
    )
    picture = colours.to_rgba(np.nan_to_num(values))[:, :3]
    picture[~acting | np.isnan(values)] = 0.93
    picture[letters == WALL] = 0.35
    ink = np.where(picture.mean(axis=1) < 0.45, "#ffffff", "#000000")
    if side > _MOST_ARROWS_A_SIDE:
        picture[wrong & acting] = (0.84, 0.1, 0.11)
    axes.imshow(picture.reshape(*grid.shape, 3), interpolation="nearest")
    axes.set_title(grid.layer_name(layer), size=9)
    axes.set_axis_off()
    rows, cols = np.divmod(np.arange(grid.n_cells), grid.shape[1])
    if side <= _MOST_ARROWS_A_SIDE and acting.any():
        down, right = np.array(grid.moves)[actions[acting]].T / 2
        paint = np.where(wrong, _WRONG, ink)[acting].tolist()
        lengths: dict[str, Any] = {
            "angles": "xy",
            "scale_units": "xy",
            "scale": 1,
            "units": "xy",
            "width": 0.06,
        }
        axes.quiver(
            cols[acting],
            rows[acting],
            right,
            down,
            color=paint,
            pivot="mid",
            headwidth=4,
            **lengths,
        )
    size = min(11, 80 / side / panels_across + 1)
    for cell in range(grid.n_cells) if side <= _MOST_LABELS_A_SIDE else ():
        x, y = cols[cell], rows[cell]
        if letters[cell] not in (GROUND, WALL):
            dx, scale = (-0.36, 1.0) if acting[cell] else (0, 1.6)
            text: dict[str, Any] = {
                "ha": "center",
                "va": "center",
                "weight": "bold",
                "size": size * scale,
            }
            axes.text(x + dx, y + dx * 0.9, letters[cell], color=ink[cell], **text)
        if acting[cell] and size >= 6 and np.isfinite(values[cell]):
            label = f"{values[cell]:.3g}"
            axes.text(
                x, y + 0.47, label, ha="center", va="bottom", color=ink[cell], size=size * 0.8
            )
