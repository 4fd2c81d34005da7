"""How the states of the envs that we can draw lie on a map."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..maze.rules import MOVES, Dynamics
from ..maze.states import States
from ..maze.tiles import GROUND, HOME
from ..mdp.adapters.adapter import CLIFF, HOLE
from ..mdp.problem import Problem
from ..mdp.table import Flags
from .single import SquirrelMazeEnv

STAY = 0, 0
ARROWS = dict(zip([*MOVES, (-1, 1), (-1, -1), (1, 1), (1, -1)], "→←↑↓↗↖↘↙", strict=True))


class Layer(NamedTuple):
    """The states that differ only in the squirrel's cell."""

    eaten: int = 0
    phase: int = 0


@dataclass(frozen=True, eq=False)
class Grid:
    """A map, and the `states` that lie on it. Cells are numbered in reading order.

    `moves` gives each action as (down, right), or as STAY if it has no known direction. No action
    is ever taken in a `final` cell. A maze has a layer for each phase and set of eaten acorns.
    """

    shape: tuple[int, int]
    letters: str
    moves: tuple[tuple[int, int], ...]
    final: Flags
    states: States
    #: The rules, if it is a squirrel maze, for which there are sprites.
    maze: Dynamics | None = None
    #: The cells on which a maze's squirrel begins, which a reset option may have chosen.
    starts: tuple[int, ...] = ()

    @property
    def n_cells(self) -> int:
        return len(self.letters)

    def arrow(self, action: int) -> str:
        return ARROWS.get(self.moves[action], "")

    def cell(self, state: int) -> int:
        return int(self.states.decode(state).cell)

    def place(self, state: int) -> tuple[int, int]:
        return divmod(self.cell(state), self.shape[1])

    def layer_of(self, state: int) -> Layer:
        _, eaten, phase = self.states.decode(state)
        return Layer(int(eaten), int(phase))

    def layer_states(self, layer: Layer) -> slice:
        first = self.states.encode(0, *layer)
        return slice(first, first + self.n_cells)

    def eaten_cells(self, layer: Layer) -> list[int]:
        return self.states.eaten_cells(self.states.encode(0, *layer))

    def hunter_cells(self, layer: Layer) -> list[int]:
        """Where the patrols stand. That is nowhere on a grid whose phases have been merged."""
        if self.maze is None or self.maze.states.period != self.states.period:
            return []
        return self.maze.hunter_cells(self.maze.states.encode(0, phase=layer.phase))

    def layer_letters(self, layer: Layer) -> list[str]:
        letters = list(self.letters)
        for cell in self.eaten_cells(layer):
            letters[cell] = GROUND
        return letters

    def acting_cells(self, layer: Layer) -> Flags:
        """The cells in which an action can be taken. Standing on an acorn, it is already eaten."""
        acting, uneaten = ~self.final, set(self.states.acorns) - set(self.eaten_cells(layer))
        if self.maze and self.maze.rules.hunters_end_episode:
            acting[self.hunter_cells(layer)] = False
        elif self.maze:  # the squirrel lives on after meeting a patrol, which leaves the acorn
            uneaten = uneaten.difference(*(route.tolist() for route in self.maze.routes))
        acting[list(uneaten)] = False
        return acting

    def final_states(self) -> Flags:
        """For each state, whether the episode is over in it."""
        final = np.tile(self.final, self.states.n_layers)
        if self.maze and self.maze.rules.hunters_end_episode:
            eaten = np.arange(1 << len(self.states.acorns))
            for phase in range(self.states.period):
                for cell in self.hunter_cells(Layer(0, phase)):
                    final[self.states.encode(cell, eaten, phase)] = True
        return final

    def layer_name(self, layer: Layer) -> str:
        parts = [f"phase {layer.phase}"] * (self.states.period > 1)
        if eaten := self.eaten_cells(layer):
            parts.append(f"eaten: {', '.join(str(self.place(cell)) for cell in eaten)}")
        elif self.states.acorns:
            parts.append("no acorn eaten")
        return ", ".join(parts)


def grid_of(problem: Problem) -> Grid | None:
    """The map of a maze or of an adapter's env; None for others, or for rewritten observations."""
    base = problem.base
    if problem.env.observation_space != base.observation_space:
        return None
    if isinstance(base, SquirrelMazeEnv):
        dynamics, layout = base.dynamics, base.dynamics.layout
        starts = layout.starts if problem.chosen_start is None else [problem.chosen_start]
        parts = layout.shape, layout.letters, MOVES, dynamics.final, dynamics.states
        return Grid(*parts, dynamics, tuple(starts))
    if problem.adapter and (known := problem.adapter.grid_map(base)):
        final = np.isin(list(known.letters), [HOME, HOLE, CLIFF])
        return Grid(known.shape, known.letters, known.moves, final, States(len(final)))
    return None
