"""How the states of the envs that we can draw lie on a map."""

from dataclasses import dataclass

import numpy as np

from ..maze.rules import MOVES
from ..maze.tiles import GROUND, HOME
from ..mdp.adapters.adapter import CLIFF, HOLE
from ..mdp.problem import Problem
from ..mdp.table import Flags
from .single import SquirrelMazeEnv

STAY = 0, 0
ARROWS = dict(zip([*MOVES, (-1, 1), (-1, -1), (1, 1), (1, -1)], "→←↑↓↗↖↘↙", strict=True))


def in_mask(acorns: tuple[int, ...], eaten: int) -> list[int]:
    return [cell for bit, cell in enumerate(acorns) if eaten >> bit & 1]


@dataclass(frozen=True, eq=False)
class Grid:
    """A map whose states are `layer * n_cells + row * n_cols + col`.

    `moves` gives each action as (down, right), or as STAY if it has no known direction. No action
    is ever taken in a `final` cell. A maze has a layer for each set of eaten `acorns`.
    """

    shape: tuple[int, int]
    letters: str
    moves: tuple[tuple[int, int], ...]
    final: Flags
    acorns: tuple[int, ...] = ()
    #: Whether its letters are a squirrel maze's, for which there are sprites.
    is_maze: bool = False

    @property
    def n_cells(self) -> int:
        return len(self.letters)

    @property
    def n_layers(self) -> int:
        return 1 << len(self.acorns)

    def arrow(self, action: int) -> str:
        return ARROWS.get(self.moves[action], "")

    def place(self, state: int) -> tuple[int, int]:
        return divmod(state % self.n_cells, self.shape[1])

    def layer_states(self, layer: int) -> slice:
        return slice(layer * self.n_cells, (layer + 1) * self.n_cells)

    def layer_letters(self, layer: int) -> list[str]:
        letters = list(self.letters)
        for cell in in_mask(self.acorns, layer):
            letters[cell] = GROUND
        return letters

    def acting_cells(self, layer: int) -> Flags:
        """The cells in which an action can be taken. Standing on an acorn, it is already eaten."""
        acting = ~self.final
        acting[in_mask(self.acorns, ~layer)] = False
        return acting

    def layer_name(self, layer: int) -> str:
        if not self.acorns:
            return ""
        eaten = [self.place(cell) for cell in in_mask(self.acorns, layer)]
        return f"eaten: {', '.join(map(str, eaten))}" if eaten else "no acorn eaten"


def grid_of(problem: Problem) -> Grid | None:
    """The map of a maze or of an adapter's env; None for others, or for rewritten observations."""
    base = problem.base
    if problem.env.observation_space != base.observation_space:
        return None
    if isinstance(base, SquirrelMazeEnv):
        dynamics, layout = base.dynamics, base.dynamics.layout
        acorns = dynamics.states.acorns
        return Grid(layout.shape, layout.letters, MOVES, dynamics.final, acorns, is_maze=True)
    if problem.adapter and (known := problem.adapter.grid_map(base)):
        final = np.isin(list(known.letters), [HOME, HOLE, CLIFF])
        return Grid(known.shape, known.letters, known.moves, final)
    return None
