"""Frames of a maze."""

import math

import numpy as np

from ..maze.rules import MOVES, Dynamics
from ..maze.tiles import GROUND
from .canvas import Frame, pygame, surface_of, write
from .scene import Scene
from .sprites import COLOURS, CREAM, sprite

BAR_COLOUR = "#33261c"
LARGEST_TILE, BOARD_PIXELS, BAR_HEIGHT, MIN_WIDTH = 96, 768, 48, 384
MAX_SIDE = 16_384
_LEFT = 1
_SMALLEST_ARROW = 12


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
        self._bare = [self._tile(GROUND, shade) for shade in (0, 1)]
        self._background = self._paint_map()

    def frame(self, scene: Scene, progress: float = 1.0) -> Frame:
        """The scene as RGB, with the squirrel `progress` of the way through its last move."""
        frame, tile = self._background.copy(), self.tile
        arrived = progress >= 1 or scene.steps == 0
        for cell in self.dynamics.states.eaten_cells(scene.state if arrived else scene.previous):
            x, y = self._corner(cell)
            frame[y : y + tile, x : x + tile] = self._bare[sum(divmod(cell, self.n_cols)) % 2]
        surface = surface_of(frame)
        self._draw_squirrel(surface, scene, 1.0 if arrived else progress)
        self.draw_slip(surface, scene)
        self._draw_bar(surface, scene)
        return frame

    def shows_slip(self, scene: Scene) -> bool:
        return scene.action != scene.move and self.tile >= 2 * _SMALLEST_ARROW

    def draw_slip(self, surface: pygame.Surface, scene: Scene) -> None:
        """Two arrows from the cell that the squirrel left: the chosen move and the actual one."""
        if not self.shows_slip(scene):
            return
        size, (x, y) = self.tile // 2, self._corner(scene.previous)
        for name, move in (("chosen", scene.action), ("actual", scene.move)):
            down, right = MOVES[move]
            place = x + size * (0.5 + 0.6 * right), y + size * (0.5 + 0.6 * down)
            surface.blit(sprite(name, size, MOVES[move]), place)

    def _corner(self, state: int) -> tuple[int, int]:
        row, col = divmod(state % (self.n_rows * self.n_cols), self.n_cols)
        return self.board.x + col * self.tile, row * self.tile

    def _draw_squirrel(self, surface: pygame.Surface, scene: Scene, progress: float) -> None:
        place, size = pygame.Vector2(self._corner(scene.state)), self.tile
        if progress < 1:
            hop = math.sin(math.pi * progress) * self.tile / 5
            down, right = MOVES[scene.move] if scene.state == scene.previous else (-1, 0)
            eased = progress * progress * (3 - 2 * progress)
            place = place.lerp(self._corner(scene.previous), 1 - eased)
            place += right * hop, down * hop
        elif self.dynamics.final[scene.state % len(self.dynamics.final)] and size >= 16:
            # It steps aside, so that the tree or the hunter stays in view.
            size = size * 2 // 3
            place.y += self.tile - size
        facing = 0, -1 if scene.move == _LEFT else 1
        surface.blit(sprite("squirrel", size, facing), place)
        if size < 16:
            pygame.draw.circle(surface, COLOURS["squirrel"], place.elementwise() + size / 2, 14, 2)

    def _draw_bar(self, surface: pygame.Surface, scene: Scene) -> None:
        width, height = self.size
        slip = scene.slip
        y = height - (34 if slip else 24)
        steps, total, reward = scene.status
        write(surface, steps, 12, y, 24, CREAM)
        write(surface, total, width // 2 - 10, y, 24, CREAM, 0.5)
        write(surface, reward, width - 12, y, 24, "#ff9d8a" if scene.reward < 0 else "#b9ec8c", 1)
        write(surface, slip, width // 2, height - 13, 20, "#8fc2ff", 0.5)

    def _tile(self, letter: str, shade: int) -> Frame:
        pixels = np.zeros((self.tile, self.tile, 3), np.uint8)
        for name in (("light grass", "dark grass")[shade], letter):
            surface_of(pixels).blit(sprite(name, self.tile), (0, 0))
        return pixels

    def _paint_map(self) -> Frame:
        codes = np.frombuffer(self.dynamics.layout.letters.encode(), np.uint8)
        atlas = np.zeros((128, 2, self.tile, self.tile, 3), np.uint8)
        for code in np.flatnonzero(np.bincount(codes)):
            atlas[code] = [self._tile(chr(code), shade) for shade in (0, 1)]
        shades = np.add.outer(np.arange(self.n_rows), np.arange(self.n_cols)) % 2
        tiles = atlas[codes.reshape(shades.shape), shades].swapaxes(1, 2)
        frame = np.empty((self.size[1], self.size[0], 3), np.uint8)
        surface_of(frame).fill(BAR_COLOUR)
        board = self.board
        frame[: board.bottom, board.left : board.right] = tiles.reshape(board.h, board.w, 3)
        return frame
