"""A policy and its action values, drawn over the map."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize, to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ..envs.grids import STAY, Grid
from ..maze.rules import MOVES
from ..mdp.making import EnvLike
from ..mdp.table import Flags, Floats
from .boards import BLANK, INK, RULING, SHADES, Board, chosen_layers, new_boards, scenery_key
from .figures import NothingToPlot, Sheet, Where
from .marks import Marks, marks_of
from .routes import stretch_of
from .shapes import Moves, Shape, lay_out
from .sources import NO_ACTION_VALUES, learned

WRONG, ROUTE, _STEP = "#d7191c", "#8455c9", "#7a3d00"
_ROUTE_ALPHA = 0.5
_MOST_ARROWS_A_SIDE, _MOST_NUMBERS_A_SIDE = 100, 30


def policy_map(
    source: Any,
    env: EnvLike | None = None,
    ax: Where = None,
    shape: Shape = None,
    *,
    moves: Moves = None,
    layer: int | None = None,
    gamma: float | None = None,
    phase: int | None = None,
    step: int | None = None,
) -> Figure:
    """Draw a policy over the map, with its values and its likeliest route. Mistakes are red.

    Args:
        source: Any policy, as for `evaluate`, or a study's results.
        env: The env, which a run knows by itself. For results, the label of one of its envs.
        ax: The axes to draw on, or several for a maze's layers; by default a new figure's.
        shape: `(rows, cols)`, for an env whose map we do not know. States count row by row.
        moves: Each action's direction, such as `["up", "right", "down", "left"]`. By default it
            is worked out from the env's table; failing that, actions are shown as numbers.
        layer: Which acorns are eaten: bit i is the i-th acorn, in reading order. By default the
            layers along the route are drawn.
        gamma: The discount by which mistakes are judged; by default the policy's own. Failing
            that it is 0.99, or 1 for a policy that counts steps.
        phase: Where the patrols stand: the steps taken, modulo their period. By default a few
            moments along the route are drawn.
        step: For a policy that counts steps, the steps already taken. By default each cell is
            drawn at the step when the policy is likeliest to be there or, if it never is, at the
            first when it could be. Mistakes are judged by the steps that then remain.

    Returns:
        The figure.

    Example:
        >>> run = sg.train("q-learning", "FrozenLake-v1", episodes=1000)
        >>> sg.plots.policy_map(run).savefig("policy.png")
    """
    policy, problem = learned(source, env).with_env()
    layout = lay_out(problem, shape, moves)
    marks, grid = marks_of(source, policy, layout, gamma, step), layout.grid
    title = "The policy" if policy.name == "the policy" else f"Policy of {policy.name}"
    sheet, boards = _boards(ax, title, grid, marks, layer, phase, 0.55)
    colours = _colour_scale(sheet, boards, marks.values, marks.value_label)
    for board in boards:
        values = np.where(board.acting, marks.values[board.states], np.nan)
        floor, painted = colours.to_rgba(np.nan_to_num(values)), np.isfinite(values)
        if max(grid.shape) > _most_marks_a_side(board) and marks.wrong is not None:
            is_wrong = marks.wrong[board.states].any(axis=1)
            floor[is_wrong], painted = to_rgba(WRONG), painted | is_wrong
        board.paint(floor, painted, _squirrels(board, marks))
        for route in marks.routes:
            _draw_route(board, stretch_of(route, grid, board.layer, [b.layer for b in boards]))
        if max(grid.shape) <= _most_marks_a_side(board):
            _draw_actions(board, marks)
        board.write(values, (0.47, 0.48), 0.21, ha="right", va="bottom")
        _write_steps(board, marks)
    entries = [*_mistakes_key(boards, marks), *_route_key(boards, marks)]
    entries += [*_blank_key(boards, marks), *scenery_key(grid), *_steps_key(boards)]
    most_columns = 2 if marks.moments else len(entries) if len(boards) > 1 else 3
    sheet.legend(entries, min(most_columns, len(entries)), may_cover=False)
    return sheet.figure


def action_values(
    source: Any,
    env: EnvLike | None = None,
    ax: Where = None,
    shape: Shape = None,
    *,
    moves: Moves = None,
    layer: int | None = None,
    phase: int | None = None,
    step: int | None = None,
) -> Figure:
    """Draw each cell as four triangles, one for the value of each move. The best is bold.

    Args:
        source: A policy that has action values, such as a run, a Solution or `greedy_policy(q)`;
            or a study's results.
        env: The env, which a run knows by itself. For results, the label of one of its envs.
        ax: The axes to draw on, or several for a maze's layers; by default a new figure's.
        shape: `(rows, cols)`, as for `policy_map`.
        moves: Each action's direction, as for `policy_map`.
        layer: Which acorns are eaten, as for `policy_map`.
        phase: Where the patrols stand, as for `policy_map`.
        step: The steps already taken, as for `policy_map`.

    Returns:
        The figure.

    Example:
        >>> figure = sg.plots.action_values(sg.solve("FrozenLake-v1"), "FrozenLake-v1")
    """
    policy, problem = learned(source, env).with_env()
    layout = lay_out(problem, shape, moves)
    if sorted(layout.grid.moves) != sorted(MOVES):
        raise NothingToPlot(
            "triangles need four actions that go up, down, left and right. If these do, say which "
            "is which with moves=; otherwise use q_table"
        )
    marks, grid = marks_of(source, policy, layout, None, step), layout.grid
    if marks.q is None:
        raise NothingToPlot(NO_ACTION_VALUES)
    label = f"Action {marks.value_label.lower()}"
    q = np.where(marks.blank[:, None] | ~np.isfinite(marks.q), np.nan, marks.q)
    title = f"Action values of {policy.name}"
    sheet, boards = _boards(ax, title, grid, marks, layer, phase, 0.9)
    colours = _colour_scale(sheet, boards, q, label)
    for board in boards:
        board.paint(np.ones((grid.n_cells, 3)), board.acting, _squirrels(board, marks))
        _draw_triangles(board, np.where(board.acting[:, None], q[board.states], np.nan), colours)
    sheet.legend([*_blank_key(boards, marks), *scenery_key(grid)], 3, may_cover=False)
    return sheet.figure


def _boards(
    ax: Where,
    title: str,
    grid: Grid,
    marks: Marks,
    layer: int | None,
    phase: int | None,
    least_cell: float,
) -> tuple[Sheet, list[Board]]:
    if moments := marks.moments:
        title += f", {moments.words('cell')}"
        if phase is None and moments.step is not None:
            phase = moments.step % grid.states.period
    layers = chosen_layers(grid, marks.routes, layer, phase)
    return new_boards(ax, title, grid, layers, least_cell)


def _write_steps(board: Board, marks: Marks) -> None:
    if marks.moments and marks.moments.step is None:
        is_shown = board.acting & ~marks.blank[board.states]
        steps = np.where(is_shown, marks.moments.steps[board.states], np.nan)
        maze = board.grid.maze
        has_labels = maze and any(tile.reward is not None for tile, _ in maze.layout.special_cells)
        look = {"ha": "right", "va": "top", "color": _STEP, "style": "italic", "gid": "step"}
        board.write(steps, (0.45, -0.22 if has_labels else -0.45), 0.19, **look)


def _colour_scale(sheet: Sheet, boards: list[Board], values: Floats, label: str) -> ScalarMappable:
    shown = np.concatenate([values[board.states][board.acting] for board in boards])
    shown = shown[np.isfinite(shown)]
    # In a large maze, a few walled-in cells would otherwise take up the whole colour scale.
    low, high = np.percentile(shown, [2 * (len(shown) > 500), 100]) if len(shown) else (0, 1)
    colours = ScalarMappable(Normalize(low, high), SHADES)
    if len(shown):
        beyond = "min" if low > shown.min() else "neither"
        sheet.colour_bar(colours, label, shrink=0.8 if len(boards) < 4 else 0.5, extend=beyond)
    return colours


def _most_marks_a_side(board: Board) -> int:
    """Arrows are drawn in bulk, but each number is an artist."""
    return _MOST_ARROWS_A_SIDE if set(board.grid.moves) != {STAY} else _MOST_NUMBERS_A_SIDE


def _squirrels(board: Board, marks: Marks) -> list[int]:
    """Among patrols a board shows one moment, and so where the squirrel is at that moment."""
    grid = board.grid
    routes = marks.routes if grid.states.period > 1 else []
    if marks.moments and marks.moments.step is not None:  # the routes begin at that step
        routes = [route[:2] for route in routes]
    stretches = (stretch_of(route, grid, board.layer, []) for route in routes)
    return [grid.cell(stretch[0]) for stretch in stretches if stretch]


def _draw_route(board: Board, states: list[int]) -> None:
    if states:
        x, y = board.centres([*map(board.grid.cell, states)]).T
        width = max(4.0, 0.2 * board.cell_size)
        look: dict[str, Any] = {"solid_capstyle": "round", "zorder": 3, "gid": "route"}
        board.axes.plot(x, y, color=ROUTE, alpha=_ROUTE_ALPHA, linewidth=width, **look)


def _draw_actions(board: Board, marks: Marks) -> None:
    """A lone arrow lies across its cell, and several spread from its centre."""
    weights = marks.weights[board.states] * board.acting[:, None]
    cells, actions = np.nonzero(weights)
    is_wrong = False if marks.wrong is None else marks.wrong[board.states][cells, actions]
    paints = np.where(np.broadcast_to(is_wrong, cells.shape), WRONG, INK)
    steps = np.array(board.grid.moves, np.float64)[actions, ::-1]
    has_arrow, is_lone = steps.any(axis=1), np.count_nonzero(weights, axis=1)[cells] == 1
    lengths = np.where(is_lone, 0.52, 0.14 + 0.24 * weights[cells, actions])
    steps *= (lengths / np.maximum(1, np.hypot(*steps.T)))[:, None]
    look: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1, "units": "xy"}
    look |= {"headwidth": 3.4, "headlength": 3, "headaxislength": 2.7, "zorder": 5}
    look |= {"edgecolor": "white", "linewidth": min(0.7, board.cell_size / 60)}
    for chosen, pivot, width in ((is_lone, "mid", 0.08), (~is_lone, "tail", 0.055)):
        if (chosen := chosen & has_arrow).any():
            arrows = *board.centres(cells[chosen]).T, *steps[chosen].T
            board.axes.quiver(*arrows, color=paints[chosen], pivot=pivot, width=width, **look)
    if max(board.grid.shape) <= _MOST_NUMBERS_A_SIDE:
        _number_actions(board, cells[~has_arrow], actions[~has_arrow], paints[~has_arrow])


def _number_actions(board: Board, cells: Any, actions: Any, paints: Any) -> None:
    for cell in np.unique(cells):
        here = cells == cell
        text, (x, y) = ",".join(map(str, actions[here])), board.centres(cell)
        colour = WRONG if WRONG in paints[here] else INK
        size = board.cell_size * min(0.36, 1.2 / len(text))
        look: dict[str, Any] = {"ha": "center", "va": "center", "weight": "bold", "zorder": 5}
        board.axes.text(x, y, text, color=colour, size=size, gid="action", **look)


def _draw_triangles(board: Board, q: Floats, colours: ScalarMappable) -> None:
    cells, actions = np.nonzero(np.isfinite(q))
    outward = np.array(board.grid.moves)[:, ::-1] / 2
    sideways = outward[:, ::-1]
    corners = np.stack([0 * outward, outward + sideways, outward - sideways], axis=1)
    triangles = PolyCollection(
        board.centres(cells)[:, None] + corners[actions],
        facecolors=colours.to_rgba(q[cells, actions]),
        edgecolors="white",
        linewidths=min(0.6, board.cell_size / 80),
        zorder=0.5,
    )
    board.axes.add_collection(triangles)
    if board.cell_size >= 36:  # points: room for four numbers
        is_best: Flags = q == np.fmax.reduce(q, axis=1, keepdims=True)
        for action, (right, down) in enumerate(outward):
            for chosen, weight in ((is_best, "bold"), (~is_best, "normal")):
                values = np.where(chosen[:, action], q[:, action], np.nan)
                board.write(values, (0.56 * right, 0.68 * down), 0.135, weight=weight)


def _mistakes_key(boards: list[Board], marks: Marks) -> list[tuple[Artist, str]]:
    if marks.wrong is None:
        return [(Line2D([], [], linestyle="none"), "the optimum is unknown here")]
    if any(marks.wrong[board.states][board.acting].any() for board in boards):
        within = " in the steps left" * bool(marks.moments)
        return [(Patch(color=WRONG), f"not optimal for gamma {marks.gamma:g}{within}")]
    return []


def _route_key(boards: list[Board], marks: Marks) -> list[tuple[Artist, str]]:
    if any(line.get_gid() == "route" for board in boards for line in board.axes.lines):
        label = "likeliest route" + " from that step" * bool(marks.moments and marks.moments.step)
        label += ", as patrols walk on" * (boards[0].grid.states.period > 1)
        return [(Line2D([], [], color=ROUTE, alpha=_ROUTE_ALPHA, linewidth=5), label)]
    return []


def _steps_key(boards: list[Board]) -> list[tuple[Artist, str]]:
    if any(text.get_gid() == "step" for board in boards for text in board.axes.texts):
        digit = Line2D([], [], color=_STEP, linestyle="none", marker="$\\mathit{7}$", mew=0.2, ms=8)
        return [(digit, "step (off its path, the earliest)")]
    return []


def _blank_key(boards: list[Board], marks: Marks) -> list[tuple[Artist, str]]:
    if any(marks.blank[board.states][board.acting].any() for board in boards):
        return [(Patch(facecolor=BLANK, edgecolor=RULING), marks.why_blank)]
    return []
