"""Laying the states of any env on a grid, with the directions that its table bears out."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..envs.grids import ARROWS, STAY, Grid, grid_of
from ..maze.rules import MOVE_NAMES, MOVES
from ..maze.states import States
from ..maze.tiles import GROUND, HOME, START, WALL
from ..mdp.problem import Problem
from ..mdp.table import Flags, Floats, Table
from ..mdp.tabulation.tabulate import tabulate
from ..studies.remaking import LookAlike
from ..validation import check_integer
from .figures import NothingToPlot

Move = tuple[int, int]
Shape = tuple[int, int] | None
Moves = Sequence[Move | str] | None

#: A cell that ends the episode, and is not known to be a goal.
ENDING = "T"
_DIRECTIONS = np.array(list(ARROWS))
_NAMED = {
    **dict(zip(MOVE_NAMES, MOVES, strict=True)),
    **{arrow: move for move, arrow in ARROWS.items()},
    "stay": STAY,
}
_LONGEST_STEP = 2  # anything longer is a jump, such as the fall from a cliff
_LEAST_AGREEMENT = 0.85


class Layout(NamedTuple):
    grid: Grid
    #: The env if it has a table, or else the table that was worked out from it, if any.
    model: Problem | None


def lay_out(problem: Problem, shape: Shape, moves: Moves = None) -> Layout:
    """The map that we know of the env, or else one of the given shape."""
    grid, model = grid_of(problem), problem if _has_table(problem) else None
    if not getattr(problem.base, "keeps_numbering", True):
        raise NothingToPlot(f"{problem.name} has its states in the order found, not on a grid")
    if shape is not None and (grid is None or grid.shape != tuple(shape)):
        rows, cols = _checked_shape(shape, problem)
        model = model or _tabulated(problem)
        grid = _grid_from_table(model, (rows, cols)) if model else _bare_grid(problem, (rows, cols))
    if grid is None:
        raise NothingToPlot(
            f"the map of {problem.name} is not known. If its states are the cells of a grid, row "
            "by row, pass shape=(rows, cols)"
        )
    if moves is not None:
        grid = replace(grid, moves=_checked_moves(moves, problem.actions.size))
    return Layout(grid, model)


def starts_of(model: Problem) -> list[int]:
    with suppress(ValueError):  # it publishes none
        return np.flatnonzero(model.start).tolist()
    return []


def goals_of(model: Problem) -> Flags | None:
    """None unless they are known, and numbered as the table's states."""
    goals = model.goals
    return goals if goals is not None and len(goals) == model.states.size else None


def _has_table(problem: Problem) -> bool:
    with suppress(ValueError):
        return bool(problem.table)
    return False


def _tabulated(problem: Problem) -> Problem | None:
    if LookAlike not in problem.wrappers:
        with suppress(ValueError):
            if (env := tabulate(problem, progress=False)).keeps_numbering:
                return Problem(env)
    return None


def _checked_shape(shape: Any, problem: Problem) -> tuple[int, int]:
    if np.shape(shape) != (2,):
        raise ValueError(f"shape must be (rows, cols), not {shape!r}")
    rows, cols = (check_integer("each side of shape", side, 1) for side in shape)
    # Many tables add one last state, in which all episodes end.
    spare, n_states = problem.states.size - rows * cols, problem.states.size
    if not (spare == 0 or (spare == 1 and _has_table(problem) and _is_stuck(problem.table)[-1])):
        raise ValueError(
            f"shape {rows, cols} has {rows * cols:,} cells, but {problem.name} has "
            f"{n_states:,} states"
        )
    return rows, cols


def _checked_moves(moves: Sequence[Any], n_actions: int) -> tuple[Move, ...]:
    found = [_NAMED.get(m.lower()) if isinstance(m, str) else (*np.ravel(m),) for m in moves]
    if len(found) != n_actions or not set(found) <= {*ARROWS, STAY}:
        raise ValueError(
            f"moves must give each of the {n_actions} actions as 'left', 'right', 'up', 'down', "
            f"'stay' or a step (down, right) such as (-1, 0), not {moves!r:.100}"
        )
    return tuple((int(move[0]), int(move[1])) for move in found if move)


def _bare_grid(problem: Problem, shape: tuple[int, int]) -> Grid:
    n_cells = shape[0] * shape[1]
    moves = (STAY,) * problem.actions.size
    return Grid(shape, GROUND * n_cells, moves, np.zeros(n_cells, bool), States(n_cells))


def _grid_from_table(model: Problem, shape: tuple[int, int]) -> Grid:
    table, starts, n_cells = model.table, starts_of(model), shape[0] * shape[1]
    leaves = (table.probability > 0) & (table.next_state != table.state)
    states = np.arange(table.n_states)
    is_ending = np.isin(states, table.next_state[leaves & table.terminated])
    is_passed = np.isin(states, [*table.next_state[leaves & ~table.terminated], *starts])
    is_stuck = _is_stuck(table)
    # A cell whose every action collects a reward and ends the episode is an exit: it is acted in.
    is_idle = np.bincount(table.state, table.reward != 0, table.n_states) == 0
    final = (is_ending & ~is_passed) | (is_stuck & (is_idle | ~is_passed))

    letters = np.where(final, np.where(is_ending | is_passed, ENDING, WALL), GROUND)
    if (goals := goals_of(model)) is not None:
        letters[goals & final] = HOME
    if len(starts) == 1 and not final[starts[0]]:
        letters[starts] = START
    moves = _moves_from_table(table, shape, ~final)
    return Grid(shape, "".join(letters[:n_cells]), moves, final[:n_cells], States(n_cells))


def _is_stuck(table: Table) -> Flags:
    leaves = (table.probability > 0) & (table.next_state != table.state)
    return ~np.isin(np.arange(table.n_states), table.state[leaves])


def _moves_from_table(table: Table, shape: tuple[int, int], acting: Flags) -> tuple[Move, ...]:
    """Each action's direction, if the table leaves no doubt about any of them."""
    places = np.stack(np.divmod(np.arange(table.n_states), shape[1]), axis=1)
    steps = places[table.next_state] - places[table.state]
    is_jump = np.abs(steps).max(axis=1) > _LONGEST_STEP
    is_jump |= table.next_state >= shape[0] * shape[1]
    jumps = np.bincount(table.state, is_jump * table.probability, table.n_states) > 0
    ordinary = acting & ~jumps & table.legal.all(axis=1)

    def by_action(per_outcome: Floats) -> Floats:
        return table.sum_by_pair(table.probability * per_outcome).reshape(table.legal.shape)

    # How often each action takes each step, in the cells from which any action can.
    shares = np.zeros((table.n_actions, len(_DIRECTIONS)))
    for number, direction in enumerate(_DIRECTIONS):
        chances = (by_action((steps == direction).all(axis=1)) * table.legal)[acting]
        shares[:, number] = chances.sum(axis=0) / max(1, chances.any(axis=1).sum())
    moves = tuple(map(_direction, shares))

    ordinary = ordinary if ordinary.any() else acting & ~jumps
    for action, move in enumerate(moves):
        advance = by_action(steps @ move)[ordinary]
        leads = (advance[:, action] >= advance.max(axis=1) - 1e-9) | ~table.legal[ordinary, action]
        is_borne_out = leads.size and leads.mean() >= _LEAST_AGREEMENT and moves.count(move) == 1
        only_jumps = move == STAY and by_action(is_jump * 1.0)[acting, action].mean() > 0.5
        if only_jumps or not (move == STAY or is_borne_out):
            return (STAY,) * table.n_actions
    return moves


def _direction(shares: Floats) -> Move:
    """Slips to both sides cancel out. Wind adds diagonal steps, so straight ones are preferred."""
    straight, diagonal = shares[:4] @ _DIRECTIONS[:4], shares[4:] @ _DIRECTIONS[4:]
    pull = straight if np.abs(straight).max() >= 0.7 * np.abs(diagonal).max() else diagonal
    if np.abs(pull).max() < 0.2:
        return STAY
    down, right = np.round(pull / np.abs(pull).max())
    return int(down), int(right)
