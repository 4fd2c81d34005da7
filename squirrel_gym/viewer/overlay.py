"""A policy's arrows and values, drawn over a map."""

import numpy as np

from ..envs.grids import Grid, Layer
from ..mdp.policies import Policy
from ..mdp.table import Flags
from ..render.canvas import pygame, write
from ..render.sprites import INK, SMALLEST_PICTURE, sprite

_SMALLEST_CELL_WITH_VALUE = 40


class Overlay:
    """Values stand in a strip at the top of each cell, and arrows in the rest of it."""

    def __init__(self, grid: Grid, policy: Policy, hidden: Flags | None = None) -> None:
        self._grid, self._policy, self._shown = grid, policy, policy.known.copy()
        if hidden is not None:
            self._shown &= ~hidden
        if policy.visits is not None:
            self._shown &= policy.visits.reshape(len(self._shown), -1).any(axis=1)
        self._drawn: dict[tuple[Layer, int, int | None], pygame.Surface] = {}

    def picture(
        self, size: tuple[int, int], layer: Layer, step: int, slip_cell: int | None
    ) -> pygame.Surface:
        """The arrows for one layer and step. `slip_cell` is left to the arrows of the slip."""
        policy = self._policy
        if (key := (layer, step * policy.counts_steps, slip_cell)) not in self._drawn:
            self._drawn = {key: pygame.Surface(size, pygame.SRCALPHA)}
            if not policy.counts_steps or step < len(policy.rows):  # at the limit, nothing is left
                self._draw(self._drawn[key], policy.at(step), layer, slip_cell)
        return self._drawn[key]

    def _draw(
        self, surface: pygame.Surface, policy: Policy, layer: Layer, slip_cell: int | None
    ) -> None:
        grid, states = self._grid, self._grid.layer_states(layer)
        rows, q = policy.rows[states], None if policy.q is None else policy.q[states]
        shown = grid.acting_cells(layer) & self._shown[states]
        if q is not None:
            shown &= ~np.isnan(q).all(axis=1)
        for cell in np.flatnonzero(shown).tolist():
            place = cell_on(surface.get_rect(), grid, cell)
            if q is not None and min(place.size) >= _SMALLEST_CELL_WITH_VALUE:
                strip = _draw_value(surface, place, float(np.nanmax(q[cell])))
                place = pygame.Rect(place.x, place.y + strip, place.w, place.h - strip)
            chances = rows[cell]
            for action in np.flatnonzero(chances == chances.max()) if cell != slip_cell else ():
                draw_arrow(surface, place, grid.moves[action], "policy")


def cell_on(board: pygame.Rect, grid: Grid, state: int) -> pygame.Rect:
    (row, col), (n_rows, n_cols) = grid.place(state), grid.shape
    width, height = board.width // n_cols, board.height // n_rows
    return pygame.Rect(board.x + col * width, board.y + row * height, width, height)


def draw_arrow(
    surface: pygame.Surface, place: pygame.Rect, move: tuple[int, int], name: str
) -> None:
    """The arrow leans to the side that it points to, so that the cell's own picture shows."""
    size = max(min(place.width // 2, 44), min(*place.size, 2 * SMALLEST_PICTURE))
    ink = 0.7 * size  # the rest of the sprite is margin
    down, right = move
    centre = place.centerx + right * (place.w - ink) / 2, place.centery + down * (place.h - ink) / 2
    arrow = sprite(name, size, move)
    surface.blit(arrow, arrow.get_rect(center=centre))


def _draw_value(surface: pygame.Surface, cell: pygame.Rect, value: float) -> int:
    """Dark on an opaque label, in the top left corner. Returns the height that it takes."""
    size = min(max(cell.height // 4, 18), 24)
    text = short_number(value)
    width = sum(size * (0.25 if character in ".-" else 0.39) for character in text) + 7
    label = pygame.Rect(cell.x + 1, cell.y + 1, round(width), size * 3 // 4 + 1)
    pygame.draw.rect(surface, "white", label, border_radius=4)
    pygame.draw.rect(surface, "#8a8078", label, 1, border_radius=4)
    write(surface, text, label.centerx, label.centery + 1, size, INK, 0.5)
    return label.height


def short_number(value: float) -> str:
    """At most three digits, or the whole part, so that it fits in a cell."""
    if value and not 0.001 <= abs(value) < 1e5:
        return f"{value:.0e}".replace("e-0", "e-").replace("e+0", "e")
    return f"{value:.0f}" if abs(value) >= 100 else f"{round(value, 3) + 0.0:.3g}"
