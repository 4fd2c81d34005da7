"""An episode on show: the env's picture, an overlay, and a caption."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..envs.grids import grid_of
from ..envs.single import SquirrelMazeEnv
from ..mdp.problem import Problem
from ..mdp.stepping import SteppedWorld
from ..render.canvas import Frame, pygame, surface_of, write
from ..render.painter import BAR_COLOUR, MIN_WIDTH
from ..render.sprites import CREAM, INK, SMALLEST_PICTURE, sprite

_LINE_HEIGHT = 20


class Stage:
    def __init__(self, problem: Problem, seed: int) -> None:
        """The env must have been made with render_mode="rgb_array"."""
        self.problem, self.grid = problem, grid_of(problem)
        self.world = SteppedWorld(problem, seed)
        self._maze = problem.base if isinstance(problem.base, SquirrelMazeEnv) else None
        self._overlays: dict[int, pygame.Surface] = {}
        self.returns: list[float] = []
        self.restart()

    @property
    def animates(self) -> bool:
        return self._maze is not None

    def restart(self) -> None:
        self.state, self.steps, self.total, self.over = self.world.reset(), 0, 0.0, False
        self.ending = ""

    def step(self, action: int) -> None:
        self.state, reward, terminated, truncated = self.world.step(self.state, action)
        self.steps, self.total = self.steps + 1, self.total + reward
        self.over = terminated or truncated or self.steps == self.world.step_limit
        if self.over:
            self.returns.append(self.total)
            success = self.world.succeeded(self.state)
            self.ending = "success!" if success else "the end" if terminated else "out of steps"

    def frame(self, progress: float, caption: Sequence[str] = ()) -> Frame:
        """The env's picture, at the top of a frame that is wide enough for the caption below."""
        if self._maze is None:
            picture = self._rendered()
            caption = [f"step {self.steps}, return {self.total:g}", *caption]
        else:
            picture = self._maze.renderer.painter.frame(self._maze.scene, progress)
        height, width, _ = picture.shape
        frame = np.empty((height + _LINE_HEIGHT * len(caption), max(width, MIN_WIDTH), 3), np.uint8)
        surface, left = surface_of(frame), (frame.shape[1] - width) // 2
        surface.fill(BAR_COLOUR)
        frame[:height, left : left + width] = picture
        for number, line in enumerate(caption):
            write(
                surface,
                line,
                frame.shape[1] // 2,
                height + 10 + number * _LINE_HEIGHT,
                19,
                CREAM,
                0.5,
            )
        self._board = (
            self._maze.renderer.painter.board if self._maze else pygame.Rect(left, 0, width, height)
        )
        return frame

    def _rendered(self) -> Frame:
        with suppress(NotImplementedError):  # as gym.Env's own method raises
            if (picture := np.asarray(self.problem.env.render())).ndim == 3:
                return np.asarray(picture, np.uint8)
        raise ValueError(f"{self.problem.name} does not draw rgb_array frames")

    def draw_policy(self, frame: Frame, policy: NDArray[Any], q: NDArray[Any] | None) -> None:
        """Draw arrows and values for the acorns still uneaten. The policy must not change."""
        if self.grid is None:
            return
        layer = self.state // self.grid.n_cells
        if layer not in self._overlays:
            overlay, states = (
                pygame.Surface(self._board.size, pygame.SRCALPHA),
                self.grid.layer_states(layer),
            )
            for cell in np.flatnonzero(self.grid.acting_cells(layer)).tolist():
                choice, place = policy[states][cell], self._cell(cell)
                actions = np.flatnonzero(choice == choice.max()) if choice.ndim else [choice]
                for action in actions:
                    self._draw_arrow(overlay, place, int(action), "policy")
                if q is not None and place.height >= 40:
                    points_down = self.grid.moves[int(actions[0])][0] > 0
                    top = place.top + 2 if points_down else place.bottom - 17
                    label = pygame.Rect(place.x + 2, top, 42, 15)
                    pygame.draw.rect(overlay, "#ffffffd0", label, border_radius=5)
                    write(overlay, f"{q[states][cell].max():.3g}"[:7], *label.center, 17, INK, 0.5)
            self._overlays = {layer: overlay}
        surface_of(frame).blit(self._overlays[layer], self._board)

    def draw_hint(self, frame: Frame, action: int) -> None:
        place = self._cell(self.state).move(self._board.topleft)
        self._draw_arrow(surface_of(frame), place, action, "actual")

    def _cell(self, state: int) -> pygame.Rect:
        assert self.grid is not None
        (row, col), (n_rows, n_cols) = self.grid.place(state), self.grid.shape
        width, height = self._board.width // n_cols, self._board.height // n_rows
        return pygame.Rect(col * width, row * height, width, height)

    def _draw_arrow(
        self, surface: pygame.Surface, cell: pygame.Rect, action: int, name: str
    ) -> None:
        assert self.grid is not None
        down, right = self.grid.moves[action]
        size = max(min(cell.size) * 2 // 5, min(*cell.size, 2 * SMALLEST_PICTURE))
        lean = (min(cell.size) - size) / 2
        arrow = sprite(name, size, (down, right))
        surface.blit(
            arrow, arrow.get_rect(center=(cell.centerx + right * lean, cell.centery + down * lean))
        )
