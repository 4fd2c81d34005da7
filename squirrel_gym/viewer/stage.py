"""An episode on show: the env's picture, an overlay, and a caption."""

from collections.abc import Sequence

import numpy as np

from ..envs.grids import Grid, Layer, grid_of
from ..envs.single import SquirrelMazeEnv
from ..mdp.problem import Problem
from ..mdp.tabulation.tabulated_env import TabulatedEnv
from ..render.canvas import Frame, pygame, surface_of, write
from ..render.painter import BAR_COLOUR, MIN_WIDTH
from ..render.scene import Scene
from ..render.sprites import CREAM
from .camera import Camera, source_of
from .overlay import Overlay, cell_on, draw_arrow
from .walk import Walk

_LINE_HEIGHT = 20


class Stage:
    """Draws a walk. Entering `with` readies the env for that, and starts the first episode."""

    def __init__(self, walk: Walk) -> None:
        self.walk, self._camera = walk, Camera(walk.env)
        source = source_of(walk.env).unwrapped
        self._maze = source if isinstance(source, SquirrelMazeEnv) else None
        #: Whether there are frames between one step and the next.
        self.animates = self._maze is walk.env.unwrapped
        self.grid = grid_to_draw_on(walk)
        self._stills: dict[int, Frame] = {}

    def __enter__(self) -> "Stage":
        self._camera.__enter__()
        try:
            self.restart()
        except BaseException:
            self._camera.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self._camera.__exit__()

    def restart(self) -> None:
        self._stills.clear()
        self.walk.restart()

    def frame(
        self, progress: float, caption: Sequence[str] = (), overlay: Overlay | None = None
    ) -> Frame:
        """The env's picture, at the top of a frame that is wide enough for the caption below."""
        if self._maze is None:
            picture = self._still()
            self._board = pygame.Rect((0, 0), picture.shape[1::-1])
            caption = [f"step {self.walk.steps}, return {self.walk.total:g}", *caption]
            if overlay:
                surface_of(picture).blit(
                    overlay.picture(self._board.size, Layer(), self.walk.steps, None), self._board
                )
        else:
            picture = self._maze_picture(self._maze, progress, overlay)
        height, width, _ = picture.shape
        frame = np.empty((height + _LINE_HEIGHT * len(caption), max(width, MIN_WIDTH), 3), np.uint8)
        surface, left = surface_of(frame), (frame.shape[1] - width) // 2
        surface.fill(BAR_COLOUR)
        frame[:height, left : left + width] = picture
        self._board = self._board.move(left, 0)
        for number, line in enumerate(caption):
            y = height + 10 + number * _LINE_HEIGHT
            write(surface, line, frame.shape[1] // 2, y, 19, CREAM, 0.5)
        return frame

    def draw_hint(self, frame: Frame, action: int) -> None:
        assert self.grid is not None
        place = cell_on(self._board, self.grid, self.walk.state)
        draw_arrow(surface_of(frame), place, self.grid.moves[action], "actual")

    def _still(self) -> Frame:
        """A window asks for sixty frames a second, but the env draws only once a step."""
        if (key := self.walk.steps) not in self._stills:
            self._stills = {key: self._camera.picture()}
        return self._stills[key].copy()

    def _maze_picture(
        self, maze: SquirrelMazeEnv, progress: float, overlay: Overlay | None
    ) -> Frame:
        painter, scene = maze.renderer.painter, self._scene(maze)
        progress = progress if self.animates and scene.steps else 1.0
        picture, self._board = painter.frame(scene, progress), painter.board
        if overlay and self.grid:
            grid, surface = self.grid, surface_of(picture)
            layer = grid.layer_of(scene.state if progress >= 1 else scene.previous)
            slip_cell = grid.cell(scene.previous) if painter.shows_slip(scene) else None
            step = scene.steps - (progress < 1)
            surface.blit(overlay.picture(self._board.size, layer, step, slip_cell), self._board)
            painter.draw_slip(surface, scene)
        return picture

    def _scene(self, maze: SquirrelMazeEnv) -> Scene:
        walk = self.walk
        if not isinstance(table := walk.env.unwrapped, TabulatedEnv):
            return maze.scene
        with table.source_in_place():  # a table knows the state, but not the move that led there
            state = maze.scene.state
        return Scene(state, walk.steps, walk.total, walk.reward)


def grid_to_draw_on(walk: Walk) -> Grid | None:
    """A tabulated env has the map of its source."""
    if walk.problem is None:
        return None
    base = walk.env.unwrapped
    if isinstance(base, TabulatedEnv) and base.keeps_numbering:
        keeps_states = walk.env.observation_space == base.observation_space
        return grid_of(Problem(source_of(base))) if keeps_states else None
    return grid_of(walk.problem)
