"""Smooth shapes and text on pygame surfaces. None of it needs a display."""

import math
import os
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
import pygame as pygame

Frame = NDArray[np.uint8]
Point = tuple[float, float]

_RESOLUTION = 4


class Canvas:
    """A square of 100 by 100 units, drawn large so that it is smooth when scaled down."""

    def __init__(self, background: str | None = None) -> None:
        self.surface = pygame.Surface((100 * _RESOLUTION,) * 2, pygame.SRCALPHA)
        # Transparent pixels still tint their neighbours in scaling, so they are a dark brown.
        self.surface.fill(background or "#3a281800")

    def polygon(self, colour: str, *points: Point) -> None:
        scaled = [(x * _RESOLUTION, y * _RESOLUTION) for x, y in points]
        pygame.draw.polygon(self.surface, colour, scaled)

    def oval(self, colour: str, x: float, y: float, rx: float, ry: float, tilt: float = 0) -> None:
        rim = (pygame.Vector2(rx * math.cos(a), ry * math.sin(a)) for a in np.arange(48) * 0.131)
        self.polygon(colour, *((x + dx, y + dy) for dx, dy in (p.rotate(tilt) for p in rim)))

    def disc(self, colour: str, x: float, y: float, radius: float) -> None:
        centre = x * _RESOLUTION, y * _RESOLUTION
        pygame.draw.circle(self.surface, colour, centre, radius * _RESOLUTION)

    def box(self, colour: str, x: float, y: float, w: float, h: float, rounding: int = 0) -> None:
        rect = [side * _RESOLUTION for side in (x, y, w, h)]
        pygame.draw.rect(self.surface, colour, rect, border_radius=rounding * _RESOLUTION)

    def stroke(self, colour: str, *knots: Sequence[float]) -> None:
        """A brush stroke through (x, y, radius) knots."""
        for first, last in pairwise(knots):
            for x, y, radius in np.linspace(first, last, 60).tolist():
                self.disc(colour, x, y, radius)

    def scaled(self, size: int) -> pygame.Surface:
        return pygame.transform.smoothscale(self.surface, (size, size))


def surface_of(frame: Frame) -> pygame.Surface:
    """A surface that draws straight into `frame`."""
    return pygame.image.frombuffer(frame.data, (frame.shape[1], frame.shape[0]), "RGB")


def write(
    surface: pygame.Surface, text: str, x: int, y: int, size: int, colour: str, align: float = 0
) -> None:
    """Write `text`, centred vertically on y. An `align` of 0.5 centres it on x, 1 ends it there."""
    words = [_word(word, size, colour) for word in text.split()]
    gap = size // 5
    x -= round(align * (sum(word.get_width() + gap for word in words) - gap))
    top = y - _word("x", size, colour).get_height() // 2  # plain pygame's words vary in height
    for word in words:
        surface.blit(word, (x, top))
        x += word.get_width() + gap


@lru_cache(maxsize=4096)
def _word(word: str, size: int, colour: str) -> pygame.Surface:
    # Another env's pygame.quit() would spoil a kept font. Surfaces survive it.
    pygame.font.init()
    return pygame.font.Font(None, size).render(word, True, colour)
