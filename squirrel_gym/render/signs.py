"""What a tile of the user's own says about itself: its push and its reward."""

import math
from functools import lru_cache

from .canvas import Canvas, pygame, write
from .sprites import INK

WIND, GAIN, LOSS = "#0b3a8c", "#1d6b2c", "#a32018"
_MOST_CHEVRONS = 3
_SMALLEST_WRITTEN_ON = 24


def reward_text(reward: float) -> str:
    return f"{reward:+g}" if reward else "0"


def reward_colour(reward: float) -> str:
    return GAIN if reward > 0 else LOSS if reward < 0 else INK


@lru_cache(maxsize=64)
def wind(push: tuple[int, int], size: int, colour: str) -> pygame.Surface:
    """A chevron for each cell of the push. A slanting or a long one has its numbers too."""
    (down, right), canvas = push, Canvas(f"{colour}00")
    count, angle = min(_MOST_CHEVRONS, max(map(abs, push))), math.degrees(math.atan2(down, right))
    for number in range(count):
        tip = 8 + 22 * (number - (count - 1) / 2)
        knots = (tip - 16, -24, 2.5), (tip, 0, 5), (tip - 16, 24, 2.5)
        turned = ((pygame.Vector2(x, y).rotate(angle), radius) for x, y, radius in knots)
        canvas.stroke(colour, *((50 + point.x, 50 + point.y, radius) for point, radius in turned))
    picture = canvas.scaled(size)
    if size >= _SMALLEST_WRITTEN_ON and abs(down) + abs(right) > count:
        text, height = ",".join(str(abs(part)) for part in push if part), max(16, size // 4)
        write(picture, text, 2, size - height // 3 - 1, height, INK)
    return picture


def draw_wind(tile: pygame.Surface, push: tuple[int, int]) -> None:
    """The stronger, the bluer: that still shows where a cell is too small for chevrons."""
    haze = pygame.Surface(tile.get_size(), pygame.SRCALPHA)
    haze.fill((120, 190, 240, 45 + 45 * min(_MOST_CHEVRONS, max(map(abs, push)))))
    tile.blit(haze, (0, 0))
    tile.blit(wind(push, tile.get_width(), "#eef8ff"), (0, 0))


def draw_reward(tile: pygame.Surface, reward: float) -> None:
    """On a label at the bottom right, clear of an overlay's value. A tiny cell gets its colour."""
    side, text, colour = tile.get_width(), reward_text(reward), reward_colour(reward)
    if side < _SMALLEST_WRITTEN_ON:
        tile.fill(colour, (side - side // 2, side - side // 2, side // 2, side // 2))
        return
    size = min(max(16, side * 3 // 10), int((side - 6) / (0.42 * len(text))))
    label = pygame.Rect(0, 0, round(0.42 * size * len(text)) + 5, size * 3 // 4 + 2)
    label.bottomright = side - 1, side - 1
    pygame.draw.rect(tile, colour, label, border_radius=4)
    write(tile, text, label.centerx, label.centery + 1, size, "#ffffff", 0.5)
