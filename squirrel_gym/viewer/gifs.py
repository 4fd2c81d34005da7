"""Frames as a GIF."""

from collections.abc import Iterable, Iterator

from ..render.canvas import Frame
from ..render.painter import BAR_COLOUR
from .gif_file import GifFile
from .stage import Stage

#: Each frame, with the seconds for which it is shown.
Film = Iterable[tuple[Frame, float]]

#: An ending is shown for as long as this many steps.
REST_BEATS = 3
_FRAMES_PER_MOVE = 4
# A GIF counts in hundredths of a second, and browsers show a frame of one hundredth for ten.
_SHORTEST_FRAME = 2


def moments_of_step(stage: Stage, speed: float) -> Iterator[tuple[float, float]]:
    """For each frame of the last step, how far the move has got, and its seconds."""
    beat = 1 / speed
    room = int(100 * beat / _SHORTEST_FRAME) - 1  # the frame of arrival lasts for two
    parts = max(1, min(_FRAMES_PER_MOVE, room)) if stage.animates and stage.walk.steps else 1
    for part in range(1, parts):
        yield part / parts, beat / (parts + 1)
    yield 1.0, beat * (REST_BEATS if stage.walk.over else 2 / (parts + 1))


def encode(film: Film) -> bytes:
    frames = _in_gif_time(film)
    first, hundredths = next(frames)
    file = GifFile(first, hundredths, BAR_COLOUR)
    for frame, hundredths in frames:
        file.add(frame, hundredths)
    return file.to_bytes()


def _in_gif_time(film: Film) -> Iterator[tuple[Frame, int]]:
    """Seconds as whole hundredths. What is rounded off, or too brief to show, goes to the next."""
    owed = 0.0
    for frame, seconds in film:
        owed += 100 * seconds
        if (hundredths := round(owed)) >= _SHORTEST_FRAME:
            owed -= hundredths
            yield frame, hundredths
