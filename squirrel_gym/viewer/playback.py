"""A policy playing episodes, in a window or as a GIF."""

import time
import warnings
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property

from ..mdp.policies import NotATable
from ..render.canvas import Frame
from ..render.window import REFRESH_SECONDS, Window
from ..validation import check_flag, check_integer
from .gifs import REST_BEATS, Film, encode, moments_of_step
from .limits import MAX_SPEED, MIN_SPEED, MOST_GIF_FRAMES, speed_for
from .overlay import Overlay
from .stage import Stage
from .walk import Actor, Walk

KEYS = "space: pause, N: step, + -: speed, O: overlay, Q: quit"
_MOST_GIF_STEPS = 200
_MOST_SECONDS_CAUGHT_UP = 0.25


class Playback:
    """A policy playing `rollouts` episodes (or, for 0, on and on) at `speed` steps a second."""

    def __init__(
        self,
        policy: object,
        walk: Walk,
        *,
        rollouts: int,
        speed: float | None = None,
        overlay: bool = False,
    ) -> None:
        self.walk, self.stage, self.actor = walk, Stage(walk), Actor(policy, walk)
        self.rollouts, self.speed = check_integer("rollouts", rollouts, 0), speed_for(walk, speed)
        self.overlay = check_flag("overlay", overlay)
        self.paused = self.finished = False
        #: A simulation takes many small steps, with one frame for each.
        self.most_gif_steps = _MOST_GIF_STEPS if walk.problem else MOST_GIF_FRAMES
        self._steps_taken = 0

    @property
    def title(self) -> str:
        return f"{self.actor.policy.name if self.actor.policy else 'A policy'} on {self.walk.name}"

    def advance(self) -> None:
        """Take a step or, after an ending, start the next episode."""
        if not self.walk.over:
            self.walk.step(self.actor.act())
            self._steps_taken += 1
        elif len(self.walk.returns) == self.rollouts:
            self.finished = True
        else:
            self.stage.restart()

    def press(self, key: str) -> bool:
        """Obey a key, and return whether it asks for a single step."""
        if key == "space":
            self.paused = not self.paused
        elif key in ("n", "right"):
            self.paused = True
            return True
        elif key in ("+", "=", "[+]", "up"):
            self.speed = min(2 * self.speed, MAX_SPEED)
        elif key in ("-", "[-]", "down"):
            self.speed = max(self.speed / 2, MIN_SPEED)
        elif key == "o":
            self.overlay = not self.overlay
        elif key in ("q", "escape"):
            self.finished = True
        return False

    def frame(self, progress: float, caption: Sequence[str] = ()) -> Frame:
        return self.stage.frame(progress, caption, self._arrows if self.overlay else None)

    @cached_property
    def _arrows(self) -> Overlay | None:
        reason = f"the states of {self.walk.name} lie on no map that is known"
        if self.stage.grid and self.actor.policy:
            try:
                return Overlay(self.stage.grid, self.actor.policy)
            except NotATable as error:
                reason = str(error)
        warnings.warn(f"there is no overlay: {reason}", stacklevel=1)
        return None

    def in_window(self) -> None:
        with self.stage:
            height, width, _ = self.frame(1, self._caption()).shape
            with closing(Window(self.title, (width, height))) as window:
                self._play(window)

    def _play(self, window: Window) -> None:
        moved = time.monotonic()
        while not self.finished and not window.closed:
            beats = (time.monotonic() - moved) * self.speed
            window.show(self.frame(min(1.0, 1.3 * beats), self._caption()))
            for _ in range(sum(map(self.press, window.pressed_keys()))):
                self.advance()
                moved = time.monotonic()
            moved = self._keep_pace(moved)
            time.sleep(REFRESH_SECONDS)

    def _keep_pace(self, moved: float) -> float:
        """Take the steps that have come due since `moved`, and return when the last one did."""
        now = time.monotonic()
        while not self.paused and not self.finished:
            due = moved + (REST_BEATS if self.walk.over else 1) / self.speed
            if due > now:
                break
            self.advance()
            moved = due if now - due < _MOST_SECONDS_CAUGHT_UP else now  # as after a pause
        return moved

    def to_gif(self) -> bytes:
        """Record up to `most_gif_steps` steps. `finished` then tells whether that was all."""
        with self.stage:
            return encode(self._film())

    def _film(self) -> Film:
        while not self.finished:
            for progress, seconds in moments_of_step(self.stage, self.speed):
                yield self.frame(progress), seconds
            if self._steps_taken == self.most_gif_steps and not self.walk.over:
                return
            self.advance()

    def _caption(self) -> tuple[str, str]:
        walk = self.walk
        episode = len(walk.returns) + (not walk.over)
        pace = "paused" if self.paused else f"{self.speed:g} steps a second"
        return ", ".join(filter(None, [f"episode {episode}", walk.ending, pace])), KEYS
