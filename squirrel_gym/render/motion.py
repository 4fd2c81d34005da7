"""The ways that the squirrel and the patrols take between one state and the next."""

from collections import defaultdict

from ..maze.patrols import Route
from ..maze.rules import MOVES, Dynamics
from ..maze.tiles import WALL
from .scene import Scene

#: As (down, right).
Way = tuple[int, int]


def way_between(first: int, last: int, n_cols: int) -> Way:
    (row, col), (last_row, last_col) = divmod(first, n_cols), divmod(last, n_cols)
    return last_row - row, last_col - col


def side(right: int) -> Way:
    """Figures stay upright, so they face only left or right."""
    return 0, -1 if right < 0 else 1


def heading(route: Route, phase: int, n_cols: int) -> Way:
    """The step that a patrol takes next."""
    return way_between(route.item(phase % len(route)), route.item((phase + 1) % len(route)), n_cols)


def trails(dynamics: Dynamics) -> dict[int, set[Way]]:
    """For each cell on a route, the sides by which patrols enter or leave it."""
    n_cols, sides = dynamics.layout.shape[1], defaultdict(set)
    for cells in (route.tolist() for route in dynamics.routes if len(route) > 1):
        for first, last in set(zip(cells, cells[1:] + cells[:1], strict=True)):
            sides[first].add(way_between(first, last, n_cols))
            sides[last].add(way_between(last, first, n_cols))
    return dict(sides)


def carried_through(dynamics: Dynamics, scene: Scene) -> list[int]:
    """Where the last move led, where its push turned, and where that ended; or [] if not pushed."""
    layout, (n_rows, n_cols) = dynamics.layout, dynamics.layout.shape
    first, last = (dynamics.states.decode(state).cell for state in (scene.previous, scene.state))
    tile = layout.tiles.get(layout.characters[first])
    if tile is None or not any(tile.push) or dynamics.final[first]:
        return []
    (row, col), (down, right) = divmod(first, n_cols), MOVES[scene.move]
    stepped = first + down * n_cols + right
    is_inside = 0 <= row + down < n_rows and 0 <= col + right < n_cols
    if not is_inside or layout.letters[stepped] == WALL:
        stepped = first
    turn = stepped + way_between(stepped, last, n_cols)[0] * n_cols
    return [] if stepped == last else list(dict.fromkeys([stepped, turn, last]))


def is_caught(dynamics: Dynamics, scene: Scene) -> bool:
    """Whether the last step met a patrol: on one cell, or by swapping cells with it."""
    if not (dynamics.routes and scene.steps):
        return False
    cell, hunters = dynamics.states.decode(scene.state).cell, dynamics.hunter_cells(scene.state)
    if cell in hunters or scene.previous < 0:
        return cell in hunters
    steps = zip(dynamics.hunter_cells(scene.previous), hunters, strict=True)
    return (cell, dynamics.states.decode(scene.previous).cell) in steps
