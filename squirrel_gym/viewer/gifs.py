"""Frames as a GIF."""

import io
from collections.abc import Iterable, Iterator

from PIL import Image, ImageOps

from ..render.canvas import Frame
from ..render.painter import BAR_COLOUR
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
    images, durations, palette = [], [], None
    for frame, hundredths in _in_gif_time(film):
        image = Image.fromarray(frame)
        # One palette for all frames is quicker, and lets Pillow store only what has changed.
        palette = palette or _palette(image)
        images.append(image.quantize(palette=palette, dither=Image.Dither.NONE))
        durations.append(10 * hundredths)
    width, height = map(max, zip(*(image.size for image in images), strict=True))
    for index, image in enumerate(images):
        if image.size != (width, height):  # text can grow and shrink
            border = 0, 0, width - image.width, height - image.height
            padded = ImageOps.expand(image.convert("RGB"), border, BAR_COLOUR)
            images[index] = padded.quantize(palette=palette, dither=Image.Dither.NONE)
    file = io.BytesIO()
    first, *rest = images
    first.save(
        file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0, optimize=False
    )
    return file.getvalue()


def _in_gif_time(film: Film) -> Iterator[tuple[Frame, int]]:
    """Seconds as whole hundredths. What is rounded off, or too brief to show, goes to the next."""
    owed = 0.0
    for frame, seconds in film:
        owed += 100 * seconds
        if (hundredths := round(owed)) >= _SHORTEST_FRAME:
            owed -= hundredths
            yield frame, hundredths


def _palette(first: Image.Image) -> Image.Image:
    """The first frame's colours, and a coarse colour cube for whatever appears later."""
    levels = (30, 110, 190, 255)
    cube = [part for r in levels for g in levels for b in levels for part in (r, g, b)]
    image = first.quantize(192, Image.Quantize.FASTOCTREE)
    image.putpalette([*(image.getpalette() or [])[: 192 * 3], *cube])
    return image
