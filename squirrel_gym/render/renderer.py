"""The three render modes. Nothing here loads pygame until a picture is asked for."""

from typing import TYPE_CHECKING, Any

import gymnasium as gym

from ..maze.rules import Dynamics
from ..validation import check_names
from .scene import Scene
from .text import SQUIRREL, characters_in, in_rows

if TYPE_CHECKING:
    from .painter import Painter
    from .window import Window

RENDER_MODES = ("human", "rgb_array", "ansi")
FRAMES_PER_SECOND = 4


class Renderer:
    def __init__(self, dynamics: Dynamics, mode: str | None) -> None:
        if mode is not None:
            check_names("render_mode", [mode], RENDER_MODES)
        self.dynamics, self.mode = dynamics, mode
        self._painter: Painter | None = None
        self._window: Window | None = None
        self._shown: Scene | None = None

    @property
    def painter(self) -> "Painter":
        if self._painter is None:
            from .painter import Painter

            self._painter = Painter(self.dynamics)
        return self._painter

    def render(self, scene: Scene, fps: float | None) -> Any:
        """Only a window heeds `fps`. As with pygame's clock, 0 sets no limit."""
        if self.mode == "rgb_array":
            return self.painter.frame(scene)
        if self.mode == "ansi":
            return self._text(scene)
        if self.mode == "human":
            self._animate(scene, fps)
        else:
            gym.logger.warn(
                "render() needs a render_mode, such as gym.make(..., render_mode='ansi')"
            )
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
        self._window = None

    def _text(self, scene: Scene) -> str:
        characters = characters_in(self.dynamics, scene.state)
        characters[self.dynamics.states.decode(scene.state).cell] = SQUIRREL
        rows = in_rows(characters, self.dynamics.layout.shape[1])
        return "\n".join([rows, "  ".join([*scene.status, scene.slip]).rstrip(), ""])

    def _animate(self, scene: Scene, fps: float | None) -> None:
        from .window import Window

        if self._window is None:
            self._window = Window("Squirrel maze", self.painter.size)
        # A window that the user has closed stays closed, and the program runs on at full speed.
        seconds = 1 / fps if fps and scene != self._shown else 0.0
        self._window.animate(lambda progress: self.painter.frame(scene, progress), seconds)
        self._shown = scene

    def __reduce__(self) -> tuple[type, tuple[Dynamics, str | None]]:
        """A copy starts with no surfaces and no window."""
        return Renderer, (self.dynamics, self.mode)
