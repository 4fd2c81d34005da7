"""Plots of what an agent has learned: its returns, its Q-table and where it has been."""

import math
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, NullFormatter

from ..envs.grids import Grid, grid_of
from ..maze.states import States
from ..mdp.greedy import GreedyPolicy
from ..mdp.making import EnvLike
from ..mdp.moments import Moments, moments_of, refuse_step
from ..mdp.sampling import sample_episodes
from ..mdp.table import Floats
from ..numerals import number
from ..studies.caller import left_as_given
from ..studies.remaking import LookAlike
from ..studies.results import TEST_EPISODES, Results
from ..validation import check_integer
from .boards import BLANK, RULING, SHADES, chosen_layers, new_boards, scenery_key
from .figures import COLOURS, NothingToPlot, Sheet, Where, write_values
from .shapes import Shape, lay_out
from .sources import ENV_IS_LOST, NO_ACTION_VALUES, Learned, learned

_MOST_ROWS_SHOWN, _MOST_BARS = 2000, 100


def test_returns(
    source: Any, env: EnvLike | None = None, episodes: int = TEST_EPISODES, *, ax: Where = None
) -> Figure:
    """Draw a histogram of a policy's returns in seeded episodes.

    Args:
        source: Any policy, as for `evaluate`, or a study's results.
        env: The env, which a run knows by itself. For results, the label of one of its envs.
        episodes: How many episodes to run.
        ax: The axes to draw on; by default those of a new figure.

    Returns:
        The figure.

    Example:
        >>> env = "SquirrelMaze-stoch-v0"
        >>> figure = sg.plots.test_returns(sg.solve(env), env, episodes=50)
    """
    agent, count = learned(source, env), check_integer("episodes", episodes, 1)
    if agent.test_returns is not None and count <= len(agent.test_returns):
        returns = agent.test_returns[:count]
    else:
        policy, problem = agent.with_env()
        if LookAlike in problem.wrappers:
            raise NothingToPlot(ENV_IS_LOST)
        with (left_as_given if isinstance(source, Results) else nullcontext)(problem) as lent:
            sample = sample_episodes(policy, lent, count, seed=0)
        returns = np.array([episode.total_reward for episode in sample])
    sheet = Sheet(ax, f"{count} test episodes of {agent.name}")
    axes, (values, counts) = sheet.axes, np.unique(returns, return_counts=True)
    if len(values) <= 40:
        gap = np.diff(values).min() if len(values) > 1 else 1.0
        axes.bar(values, counts, 0.8 * max(gap, np.ptp(values) / 80), color=COLOURS[1])
    else:
        axes.hist(returns, 30, color=COLOURS[1])
    if len(values) <= 4:
        axes.set(xticks=values, xlim=(values[0] - 2 * gap, values[-1] + 2 * gap))
    mean = axes.axvline(returns.mean(), color=COLOURS[0], linestyle="--")
    axes.legend([mean], [f"mean {number(returns.mean())}"], frameon=False, fontsize=9)
    axes.set(xlabel="Return", ylabel="Episodes")
    return sheet.figure


def q_table(
    source: Any, env: EnvLike | None = None, *, ax: Where = None, step: int | None = None
) -> Figure:
    """Draw every action value, as a heat map with a row for each state.

    Args:
        source: A policy that has action values, such as a run, a Solution or `greedy_policy(q)`;
            or a study's results.
        env: The env, if its arrows should name the actions. For results, one of its envs' labels.
        ax: The axes to draw on; by default those of a new figure.
        step: The steps already taken, as for `policy_map`. With no env, the default is 0.

    Returns:
        The figure.

    Example:
        >>> figure = sg.plots.q_table(sg.greedy_policy([[0.0, 2.0], [5.0, 1.0]]))
    """
    agent = learned(source, env, needs_env=False)
    if isinstance(source, GreedyPolicy) and agent.policy is None and step is not None:
        # With no env, only `step` tells q[step, state, action] from q[row, col, action].
        agent = agent if isinstance(source.q, dict) else agent._replace(q=source.q)
    q, moments = _rows_shown(agent, step)
    (n_states, n_actions), grid = q.shape, agent.problem and grid_of(agent.problem)
    every = math.ceil(n_states / _MOST_ROWS_SHOWN)
    title = "The Q-table" if agent.name == "the Q-table" else f"Q-table of {agent.name}"
    sheet = Sheet(ax, f"{title}, {moments.words('state')}" if moments else title, (6.4, 4.6))
    axes, extent = sheet.axes, (-0.5, n_actions - 0.5, n_states - 0.5, -0.5)
    image = axes.imshow(q[::every], "YlGnBu", aspect="auto", interpolation="nearest", extent=extent)
    sheet.colour_bar(image, "Action value")
    axes.set(xlabel="Action", ylabel="State" if every == 1 else f"State (one in {every} shown)")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    if grid:
        axes.set_xticks(range(n_actions), [f"{a} {grid.arrow(a)}" for a in range(n_actions)])
    if n_states <= 20 and n_actions <= 6:
        write_values(axes, image, 8)
    if n_states <= 20 and moments and moments.step is None:
        when = np.where(moments.out_of_reach, "", np.char.mod(" (step %d)", moments.steps))
        axes.set_yticks(range(n_states), [f"{state}{each}" for state, each in enumerate(when)])
    return sheet.figure


def _rows_shown(agent: Learned, step: int | None) -> tuple[Floats, Moments | None]:
    """A row of action values for each state, and the steps that they are taken from."""
    if agent.q is None or agent.q.ndim not in (2, 3):
        raise NothingToPlot(NO_ACTION_VALUES)
    if agent.q.ndim == 2:
        refuse_step(step)
        return agent.q, None
    moments = agent.policy and moments_of(agent.policy, agent.problem, step)
    moments = moments or Moments.at(0 if step is None else step, *agent.q.shape[:2])
    return np.where(moments.out_of_reach[:, None], np.nan, moments.pick(agent.q)), moments


def state_visits(
    source: Any,
    env: EnvLike | None = None,
    ax: Where = None,
    shape: Shape = None,
    *,
    layer: int | None = None,
    phase: int | None = None,
) -> Figure:
    """Draw how often the agent acted in each state while training: on the map, or else as bars.

    Args:
        source: A run, or a study's results.
        env: The env, which a run knows by itself. For results, the label of one of its envs.
        ax: The axes to draw on; by default those of a new figure.
        shape: `(rows, cols)`, as for `policy_map`.
        layer: Which acorns are eaten, as for `policy_map`. By default all layers are added up.
        phase: Where the patrols stand, as for `policy_map`. By default all phases are added up.

    Returns:
        The figure.

    Example:
        >>> figure = sg.plots.state_visits(sg.train("q-learning", "FrozenLake-v1", episodes=200))
    """
    agent, grid = learned(source, env, needs_env=shape is not None), None
    if agent.visits is None:
        raise NothingToPlot("only sg.train and studies count visits, and 0.1.0 saved none")
    visits = agent.visits.reshape(len(agent.visits), -1).sum(axis=1).astype(np.float64)
    title = f"State visits of {agent.name}"
    with suppress(NothingToPlot) if shape is None else nullcontext():
        grid = lay_out(agent.with_env()[1], shape).grid
    if grid:
        return _visits_on_map(ax, title, grid, visits, layer, phase)
    sheet = Sheet(ax, title)
    if len(visits) <= _MOST_BARS:
        sheet.axes.bar(np.arange(len(visits)), visits, color=COLOURS[1])
    else:  # one outline, with an edge so that no bar is too thin to see
        edges = np.arange(len(visits) + 1) - 0.5
        sheet.axes.stairs(visits, edges, fill=True, color=COLOURS[1], linewidth=0.6)
    sheet.axes.set(xlabel="State", ylabel="Visits")
    sheet.axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    return sheet.figure


def _visits_on_map(
    ax: Where, title: str, grid: Grid, visits: Floats, layer: int | None, phase: int | None
) -> Figure:
    layers, states = chosen_layers(grid, [], layer, phase), grid.states
    # Whatever was not chosen is added up, and its acorns or patrols then block no cell.
    acorns, period = (() if layer is None else states.acorns), 1 if phase is None else states.period
    merged, parts = States(grid.n_cells, acorns, period), states.decode(np.arange(states.size))
    places = merged.encode(parts.cell, parts.eaten * bool(acorns), parts.phase % period)
    visits = np.bincount(places, visits[: states.size]).astype(np.float64)
    sheet, (board,) = new_boards(ax, title, replace(grid, states=merged), layers, 0.5)
    visits = visits[board.states]
    counts = np.where(board.acting & (visits > 0), visits, np.nan)
    # Visits near the start outnumber the others by orders of magnitude.
    colours = ScalarMappable(LogNorm(1, max(10, visits.max())), SHADES)
    board.paint(colours.to_rgba(np.maximum(visits, 1)), visits > 0)
    board.write(counts, (0, 0.08), 0.22)
    bar = sheet.colour_bar(colours, "Visits", shrink=0.8, format="{x:,.0f}")
    bar.ax.yaxis.set_minor_formatter(NullFormatter())
    entries = scenery_key(grid)
    if (board.acting & (visits == 0)).any():
        entries.insert(0, (Patch(facecolor=BLANK, edgecolor=RULING), "never visited"))
    sheet.legend(entries, 3, may_cover=False)
    return sheet.figure
