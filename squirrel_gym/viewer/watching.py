"""Watching a policy, in a window or as a GIF."""

import io
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any

from numpy.typing import NDArray
from PIL import Image

from ..files import FilePath, write_atomically
from ..mdp.problem import Problem
from ..mdp.reading import read_policy
from ..render.canvas import Frame
from ..render.window import REFRESH_SECONDS, Window
from .stage import Stage

KEYS = "space: pause, N: step, + -: speed, O: overlay, Q: quit"
MOST_GIF_STEPS = 200
MIN_SPEED, MAX_SPEED = 0.25, 64.0
_REST_BEATS = 3
_GIF_FRAMES_PER_MOVE = 4
# A GIF counts in hundredths of a second, and browsers show a frame of one hundredth for ten.
_SHORTEST_GIF_FRAME = 2
_MOST_SECONDS_CAUGHT_UP = 0.25


class Playback:
    """A policy playing `rollouts` episodes (or, for 0, on and on) at `speed` steps a second."""

    def __init__(
        self,
        problem: Problem,
        policy: NDArray[Any],
        q: NDArray[Any] | None,
        *,
        rollouts: int,
        seed: int = 0,
        speed: float = 3.0,
        overlay: bool = False,
    ) -> None:
        self._follower = read_policy(policy, problem).follower(seed)
        self.stage, self._policy, self._q = Stage(problem, seed), policy, q
        self.rollouts, self.speed, self.overlay = rollouts, speed, overlay
        self.returns = self.stage.returns
        self.paused = self.finished = False

    def advance(self) -> None:
        """Take a step or, after an ending, start the next episode."""
        stage = self.stage
        if not stage.over:
            stage.step(self._follower(stage.state))
        elif len(self.returns) == self.rollouts:
            self.finished = True
        else:
            stage.restart()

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

    def frame(self, progress: float, caption: tuple[str, ...] = ()) -> Frame:
        frame = self.stage.frame(progress, caption)
        if self.overlay:
            self.stage.draw_policy(frame, self._policy, self._q)
        return frame

    def in_window(self, title: str) -> None:
        size = self.frame(1, self._caption()).shape[1::-1]
        with closing(Window(title, (size[0], size[1]))) as window:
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
            due = moved + (_REST_BEATS if self.stage.over else 1) / self.speed
            if due > now:
                break
            self.advance()
            moved = due if now - due < _MOST_SECONDS_CAUGHT_UP else now  # as after a pause
        return moved

    def to_gif(self, path: FilePath) -> None:
        """Record up to `MOST_GIF_STEPS` steps. `finished` then tells whether that was all."""
        images, durations, palette = [], [], None
        for frame, hundredths in _in_gif_time(self._film()):
            image = Image.fromarray(frame)
            # One palette for all frames is quicker, and lets Pillow store only what has changed.
            palette = palette or _palette(frame)
            images.append(image.quantize(palette=palette, dither=Image.Dither.NONE))
            durations.append(10 * hundredths)
        file = io.BytesIO()
        images[0].save(
            file,
            "GIF",
            save_all=True,
            append_images=images[1:],
            duration=durations,
            loop=0,
            optimize=False,
        )
        write_atomically(path, file.getvalue())

    def _film(self) -> Iterator[tuple[Frame, float]]:
        beat = 1 / self.speed
        room = int(100 * beat / _SHORTEST_GIF_FRAME) - 1  # the frame of arrival lasts for two
        per_move = max(1, min(_GIF_FRAMES_PER_MOVE, room))
        for _ in range(MOST_GIF_STEPS):
            parts = per_move if self.stage.animates and self.stage.steps else 1
            for part in range(1, parts):
                yield self.frame(part / parts), beat / (parts + 1)
            rest = _REST_BEATS if self.stage.over else 2 / (parts + 1)
            yield self.frame(1), rest * beat
            self.advance()
            if self.finished:
                return

    def _caption(self) -> tuple[str, str]:
        episode = len(self.returns) + (not self.stage.over)
        pace = "paused" if self.paused else f"{self.speed:g} steps a second"
        return ", ".join(filter(None, [f"episode {episode}", self.stage.ending, pace])), KEYS


def _in_gif_time(film: Iterable[tuple[Frame, float]]) -> Iterator[tuple[Frame, int]]:
    """Seconds as whole hundredths. What is rounded off, or too brief to show, goes to the next."""
    owed = 0.0
    for frame, seconds in film:
        owed += 100 * seconds
        if (hundredths := round(owed)) >= _SHORTEST_GIF_FRAME:
            owed -= hundredths
            yield frame, hundredths


def _palette(first: Frame) -> Image.Image:
    """The first frame's colours, and a coarse colour cube for whatever appears later."""
    levels = (30, 110, 190, 255)
    cube = [part for r in levels for g in levels for b in levels for part in (r, g, b)]
    image = Image.fromarray(first).quantize(192, Image.Quantize.FASTOCTREE)
    image.putpalette([*(image.getpalette() or [])[: 192 * 3], *cube])
    return image
