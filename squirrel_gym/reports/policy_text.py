"""A policy on its map, as text."""

from ..envs.grids import Grid, Layer
from ..maze.tiles import GROUND
from ..mdp.problem import Problem
from ..mdp.table import Integers
from ..render.text import SQUIRREL, characters_in, ground_mark, in_rows, patrol_mark
from .routes import MOST_ROUTES_SHOWN, layers_of, likeliest_route
from .shapes import starts_of

_MOST_MOVES_SHOWN = 60


def policy_texts(grid: Grid, problem: Problem, policy: Integers) -> list[str]:
    """A named map for each of a few layers that the policy passes through."""
    starts = starts_of(problem)[:MOST_ROUTES_SHOWN] if grid.states.n_layers > 1 else []
    routes = [likeliest_route(problem.table, policy, start).states for start in starts]
    # Only among patrols is a map one moment, at which the squirrel has one place.
    timed = routes[0] if grid.states.period > 1 and routes else []
    texts = [
        f"{grid.layer_name(layer) or 'policy'}\n{_map(grid, policy, layer, timed)}"
        for layer in layers_of(routes, grid)
    ]
    if timed and grid.maze:
        moves = [grid.arrow(policy[state]) for state in timed[:_MOST_MOVES_SHOWN]]
        moves += ["..."] * (len(timed) > len(moves))
        texts.insert(
            0,
            f"Moves from {grid.place(timed[0])}, on the likeliest route: {' '.join(moves)}\n"
            f"Each map is one moment of it. {SQUIRREL} is the squirrel, and "
            f"{patrol_mark(grid.maze)} is a patrol.",
        )
    return texts


def _map(grid: Grid, policy: Integers, layer: Layer, route: list[int]) -> str:
    """Each cell's character, followed by the policy's arrow there."""
    states, maze = grid.layer_states(layer), grid.maze
    characters = characters_in(maze, states.start) if maze else list(grid.letters)
    for state in [state for state in route if grid.layer_of(state) == layer][:1]:
        characters[grid.cell(state)] = SQUIRREL
    ground, acting = ground_mark(maze) if maze else GROUND, grid.acting_cells(layer)
    marks = [
        character.replace(ground, " ") + (grid.arrow(action) if acts else " ")
        for character, action, acts in zip(characters, policy[states], acting, strict=True)
    ]
    return in_rows(marks, grid.shape[1])
