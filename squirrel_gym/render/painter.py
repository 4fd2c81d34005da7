"""Frames of a maze."""

import math

import numpy as np

from ..maze.rules import MOVES, Dynamics
from .canvas import Frame, pygame, surface_of, write
from .motion import carried_through, heading, is_caught, side, way_between
from .scene import Scene
from .scenery import Scenery
from .sprites import COLOURS, CREAM, sprite

BAR_COLOUR = "#33261c"
LARGEST_TILE, BOARD_PIXELS, BAR_HEIGHT, MIN_WIDTH = 96, 768, 48, 384
MAX_SIDE = 16_384
_LEFT = 1
_SMALLEST_ARROW, _SMALLEST_FIGURE = 12, 16


class Painter:
    """Draws the map once. A frame is a copy of it, with whatever moves drawn on top."""

    def __init__(self, dynamics: Dynamics) -> None:
        self.dynamics = dynamics
        self.n_rows, self.n_cols = dynamics.layout.shape
        side = max(self.n_rows, self.n_cols)
        if side > MAX_SIDE:
            raise ValueError(f"a picture shows at most {MAX_SIDE:,} cells a side, not {side:,}")
        self.tile = min(LARGEST_TILE, max(BOARD_PIXELS // side, 2 if side <= 1024 else 1))
        width, height = self.n_cols * self.tile, self.n_rows * self.tile
        # Video encoders need even sizes.
        self.size = max(MIN_WIDTH, width + width % 2), height + height % 2 + BAR_HEIGHT
        self.board = pygame.Rect((self.size[0] - width) // 2, 0, width, height)
        scenery = Scenery(dynamics, self.tile)
        self._bare = scenery.bare
        self._background = np.empty((self.size[1], self.size[0], 3), np.uint8)
        surface_of(self._background).fill(BAR_COLOUR)
        self._background[:height, self.board.left : self.board.right] = scenery.whole()

    def frame(self, scene: Scene, progress: float = 1.0) -> Frame:
        """The scene as RGB, with everyone `progress` of the way through the last move."""
        frame, tile = self._background.copy(), self.tile
        arrived = progress >= 1 or scene.steps == 0
        state = scene.state if arrived else scene.previous
        for cell in self.dynamics.states.eaten_cells(state):
            x, y = self._corner(cell)
            frame[y : y + tile, x : x + tile] = self._bare[cell]
        surface = surface_of(frame)
        if self.dynamics.routes:
            self._draw_patrols(surface, state, 0.0 if arrived else progress)
        if arrived:
            self._draw_resting(surface, scene)
        else:
            self._draw_moving(surface, scene, progress)
        self.draw_slip(surface, scene)
        self._draw_bar(surface, scene)
        return frame

    def shows_slip(self, scene: Scene) -> bool:
        return scene.action != scene.move and self.tile >= 2 * _SMALLEST_ARROW

    def draw_slip(self, surface: pygame.Surface, scene: Scene) -> None:
        """Two arrows from the cell that the squirrel left: the chosen move and the actual one."""
        if not self.shows_slip(scene):
            return
        size, (x, y) = self.tile // 2, self._corner(self._cell(scene.previous))
        for name, move in (("chosen", scene.action), ("actual", scene.move)):
            down, right = MOVES[move]
            place = x + size * (0.5 + 0.6 * right), y + size * (0.5 + 0.6 * down)
            surface.blit(sprite(name, size, MOVES[move]), place)

    def _cell(self, state: int) -> int:
        return int(self.dynamics.states.decode(state).cell)

    def _corner(self, cell: int) -> tuple[int, int]:
        row, col = divmod(cell, self.n_cols)
        return self.board.x + col * self.tile, row * self.tile

    def _between(self, first: int, last: int, progress: float) -> pygame.Vector2:
        eased = progress * progress * (3 - 2 * progress)
        return pygame.Vector2(self._corner(last)).lerp(self._corner(first), 1 - eased)

    def _draw_patrols(self, surface: pygame.Surface, state: int, progress: float) -> None:
        """Each is `progress` of the way through the step that it takes from `state`."""
        dynamics, phase = self.dynamics, self.dynamics.states.decode(state).phase
        for route, cell in zip(dynamics.routes, dynamics.hunter_cells(state), strict=True):
            down, right = way = heading(route, phase, self.n_cols)
            place = self._between(cell, cell + down * self.n_cols + right, progress)
            strides = any(way) and self.tile >= _SMALLEST_FIGURE and int(5 * progress) % 2
            picture = sprite("striding patrol" if strides else "patrol", self.tile, side(right))
            surface.blit(picture, place)
            if self.tile < _SMALLEST_FIGURE:
                _ring(surface, "patrol", place, self.tile)
            elif any(way):
                surface.blit(sprite("heading", self.tile, way), place)

    def _draw_resting(self, surface: pygame.Surface, scene: Scene) -> None:
        dynamics, cell, size = self.dynamics, self._cell(scene.state), self.tile
        place = pygame.Vector2(self._corner(cell))
        has_company = dynamics.routes and cell in dynamics.hunter_cells(scene.state)
        if (dynamics.final[cell] or has_company) and size >= _SMALLEST_FIGURE:
            # It steps aside, so that the tree or the hunter stays in view.
            size = size * 2 // 3
            place.y += self.tile - size
        self._draw_squirrel(surface, scene, place, size)
        if is_caught(dynamics, scene):
            surface.blit(sprite("net", size), place)

    def _draw_moving(self, surface: pygame.Surface, scene: Scene, progress: float) -> None:
        """A push takes the second half of the time, after the squirrel's own hop."""
        first, carried = self._cell(scene.previous), carried_through(self.dynamics, scene)
        if carried and progress >= 0.5:
            leg, part = divmod((2 * progress - 1) * (len(carried) - 1), 1)
            first, last = carried[int(leg) : int(leg) + 2]
            place = self._between(first, last, part)
            down, right = np.sign(way_between(first, last, self.n_cols)).tolist()
            behind = place - pygame.Vector2(right, down) * self.tile / 2
            surface.blit(sprite("gust", self.tile, (down, right)), behind)
        else:
            last, part = (
                (carried[0], 2 * progress) if carried else (self._cell(scene.state), progress)
            )
            hop = math.sin(math.pi * part) * self.tile / 5
            down, right = MOVES[scene.move] if first == last else (-1, 0)
            place = self._between(first, last, part)
            place += right * hop, down * hop
        self._draw_squirrel(surface, scene, place, self.tile)

    def _draw_squirrel(
        self, surface: pygame.Surface, scene: Scene, place: pygame.Vector2, size: int
    ) -> None:
        surface.blit(sprite("squirrel", size, side(-1 if scene.move == _LEFT else 1)), place)
        if size < _SMALLEST_FIGURE:
            _ring(surface, "squirrel", place, size)

    def _draw_bar(self, surface: pygame.Surface, scene: Scene) -> None:
        width, height = self.size
        slip = scene.slip
        y = height - (34 if slip else 24)
        steps, total, reward = scene.status
        write(surface, steps, 12, y, 24, CREAM)
        write(surface, total, width // 2 - 10, y, 24, CREAM, 0.5)
        write(surface, reward, width - 12, y, 24, "#ff9d8a" if scene.reward < 0 else "#b9ec8c", 1)
        write(surface, slip, width // 2, height - 13, 20, "#8fc2ff", 0.5)


def _ring(surface: pygame.Surface, name: str, place: pygame.Vector2, size: int) -> None:
    """Points out a figure that is too small to find."""
    pygame.draw.circle(surface, COLOURS[name], place.elementwise() + size / 2, 14, 2)
