"""A GIF that is compressed frame by frame. Pillow's `save` would hold them all until the last."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

from ..render.canvas import Frame

#: For each pixel, the number of its colour in the palette.
Indexed = NDArray[np.uint8]

_LEAVE_IN_PLACE, _TRAILER = 1, b";"


@dataclass
class _Patch:
    """What a frame changes in the one before."""

    pixels: Indexed
    hundredths: int
    corner: tuple[int, int] = 0, 0
    transparent: int | None = None

    def to_bytes(self) -> bytes:
        look = {"duration": 10 * self.hundredths, "disposal": _LEAVE_IN_PLACE}
        look |= {} if self.transparent is None else {"transparency": self.transparent}
        parts = GifImagePlugin.getdata(Image.fromarray(self.pixels), self.corner, **look)
        data = b"".join(parts)
        parts.clear()  # Pillow keeps the list in a cycle, which is seldom collected
        return data


class GifFile:
    """Frames may differ in size, as text does. The smaller ones are padded with `background`."""

    def __init__(self, first: Frame, hundredths: int, background: str) -> None:
        # One palette for all frames is quicker, and lets a frame store only what has changed.
        self._palette = _palette(Image.fromarray(first))
        self._n_colours = len(self._palette.getpalette() or []) // 3
        self._background = self._indexed(Image.new("RGB", (1, 1), background)).item()
        self._screen = self._indexed(Image.fromarray(first))
        # The first waits for the final size, and the latest for the time that it is shown.
        self._first = self._latest = _Patch(self._screen, hundredths)
        self._between: list[bytes] = []

    def add(self, frame: Frame, hundredths: int) -> None:
        pixels = self._indexed(Image.fromarray(frame))
        shape = tuple(map(max, pixels.shape, self._screen.shape))
        before, self._screen = self._padded(self._screen, shape), self._padded(pixels, shape)
        changed = before != self._screen
        if not changed.any():
            self._latest.hundredths += hundredths
            return
        if self._latest is not self._first:
            self._between.append(self._latest.to_bytes())
        self._latest = self._patch(changed, hundredths)

    def to_bytes(self) -> bytes:
        first = _Patch(self._padded(self._first.pixels, self._screen.shape), self._first.hundredths)
        screen = Image.new("P", first.pixels.shape[::-1])
        screen.putpalette(self._palette.getpalette() or [])
        header, _ = GifImagePlugin.getheader(screen, info={"loop": 0, "duration": 1})
        last = b"" if self._latest is self._first else self._latest.to_bytes()
        return b"".join([*header, first.to_bytes(), *self._between, last, _TRAILER])

    def _patch(self, changed: NDArray[np.bool_], hundredths: int) -> _Patch:
        rows, cols = (np.flatnonzero(changed.any(axis)).tolist() for axis in (1, 0))
        box = slice(rows[0], rows[-1] + 1), slice(cols[0], cols[-1] + 1)
        pixels, changed = self._screen[box], changed[box]
        # A colour that the change has no use for can stand for "as before", which compresses well.
        unused = np.flatnonzero(np.bincount(pixels[changed], minlength=self._n_colours) == 0)
        if not len(unused):
            return _Patch(pixels, hundredths, (cols[0], rows[0]))
        pixels = np.where(changed, pixels, np.uint8(unused[0]))
        return _Patch(pixels, hundredths, (cols[0], rows[0]), int(unused[0]))

    def _indexed(self, image: Image.Image) -> Indexed:
        return np.asarray(image.quantize(palette=self._palette, dither=Image.Dither.NONE))

    def _padded(self, pixels: Indexed, shape: tuple[int, ...]) -> Indexed:
        if pixels.shape == shape:
            return pixels
        margins = [(0, wanted - size) for wanted, size in zip(shape, pixels.shape, strict=True)]
        return np.pad(pixels, margins, constant_values=self._background)


def _palette(first: Image.Image) -> Image.Image:
    """The first frame's colours, and a coarse colour cube for whatever appears later."""
    levels = (30, 110, 190, 255)
    cube = [part for r in levels for g in levels for b in levels for part in (r, g, b)]
    image = first.quantize(192, Image.Quantize.FASTOCTREE)
    image.putpalette([*(image.getpalette() or [])[: 192 * 3], *cube])
    return image
