"""The art, drawn from simple shapes."""

from collections.abc import Callable
from functools import cache, lru_cache, partial

from .canvas import Canvas, pygame

INK, CREAM, SHADOW = "#2e2018", "#fdebc8", "#1e321438"
GRASS = ("#a9d37a", "#9fcb70")
#: What stands for each thing when cells are too small for a picture.
COLOURS = {
    "start": "#e3d3a0",
    "home": "#17702f",
    "wall": "#666b70",
    "acorn": "#b5701f",
    "big_acorn": "#ffc400",
    "hunter": "#2c4fa3",
    "fierce_hunter": "#c01818",
    "patrol": "#6a35a8",
    "squirrel": "#ff5a00",
}
SMALLEST_PICTURE = 8


def _grass(shade: int) -> Canvas:
    canvas = Canvas(GRASS[shade])
    for x, y in ((14, 22), (84, 86)) if shade else ((82, 18), (12, 80)):
        for lean in (-4, 0, 4):
            canvas.stroke("#88b85b", (x + lean / 3, y, 1), (x + lean, y - 7 + abs(lean) / 2, 0.4))
    return canvas


def _start() -> Canvas:
    canvas = Canvas()
    canvas.oval("#cdb985", 50, 62, 39, 28)
    canvas.oval("#e3d3a0", 50, 60, 37, 26)
    for x, y in ((38, 66), (60, 56)):
        canvas.oval("#b39a66", x, y, 5, 4)
        for dx, dy in ((-6, -5), (-2, -8.5), (3, -8.5), (7, -4.5)):
            canvas.disc("#b39a66", x + dx, y + dy, 1.9)
    return canvas


def _wall() -> Canvas:
    canvas = Canvas("#5d6268")
    for row, edges in enumerate(((0, 58, 100), (0, 30, 72, 100), (0, 46, 100))):
        for index, left in enumerate(edges[:-1]):
            width, top = edges[index + 1] - left - 3, row * 33.3 + 1.5
            canvas.box("#adb2b5", left + 1.5, top, width, 30, 6)
            canvas.box(("#92989d", "#868d93")[(row + index) % 2], left + 1.5, top + 3, width, 27, 6)
    return canvas


def _home() -> Canvas:
    canvas = Canvas()
    canvas.oval(SHADOW, 50, 91, 33, 6)
    canvas.polygon("#7a4b28", (36, 44), (64, 44), (66, 80), (76, 93), (24, 93), (34, 80))
    canvas.polygon("#8f5c33", (36, 44), (45, 44), (41, 93), (24, 93), (34, 80))
    crown = (24, 38, 17), (76, 38, 17), (36, 22, 17), (64, 22, 17), (50, 18, 16), (50, 38, 19)
    for colour, lift, shrink in (("#1f6b35", 0, 0), ("#2f8a43", 2, 2.5)):
        for x, y, radius in crown:
            canvas.disc(colour, x, y - lift, radius - shrink)
    for x, y in ((33, 18), (52, 11), (21, 33), (67, 24), (46, 33), (77, 37)):
        canvas.oval("#57ad57", x, y, 5.5, 3.2, -25)
    canvas.box("#4a2a14", 40, 64, 20, 29, 10)
    canvas.box("#4a2a14", 40, 80, 20, 13)
    canvas.box("#ffd36b", 43, 67, 14, 26, 7)
    canvas.box("#ffd36b", 43, 80, 14, 13)
    return canvas


def _acorn(scale: float, nut: str, shine: str, sparkles: bool) -> Canvas:
    canvas = Canvas()

    def at(x: float, y: float, *sizes: float) -> tuple[float, ...]:
        return 50 + x * scale, 52 + y * scale, *(size * scale for size in sizes)

    canvas.oval(SHADOW, *at(0, 37, 22, 5))
    canvas.stroke(nut, at(0, 2, 23), at(0, 12, 20), at(0, 35, 1.5))
    canvas.oval(shine, *at(-11, 11, 3.5, 10), -14)  # type: ignore[call-arg]
    canvas.stroke("#4d2f17", at(0, -24, 3.2), at(2, -33, 2.6), at(7, -38, 2.2))
    canvas.oval("#6b4220", *at(0, -13, 27, 15))
    canvas.stroke("#57351a", at(-23, -5, 5), at(0, -2, 5), at(23, -5, 5))
    for x, y in ((-17, -13), (-6, -11), (6, -11), (17, -13), (-11, -20), (0, -19), (11, -20)):
        canvas.oval("#8d5c2e", *at(x, y, 4, 2.6))
    for x, y, r in ((14, 20, 8), (87, 64, 7), (84, 14, 5)) if sparkles else ():
        canvas.polygon("#fffbe0", (x - r, y), (x, y - r / 4), (x + r, y), (x, y + r / 4))
        canvas.polygon("#fffbe0", (x, y - r), (x + r / 4, y), (x, y + r), (x - r / 4, y))
    return canvas


def _hunter(coat: str, hat: str, fierce: bool, stride: int = 0) -> Canvas:
    canvas, skin, girth = Canvas(), "#f2c39b", 19 if fierce else 15
    canvas.oval(SHADOW, 48, 92, 27, 5)
    for side in (-1, 1):
        canvas.stroke("#4b4036", (48 + 7 * side, 74, 5.5), (48 + (8 + stride) * side, 86, 4.5))
        canvas.oval(INK, 48 + (10 + stride) * side, 90, 8, 4)
    canvas.box(coat, 48 - girth, 45, 2 * girth, 33, 9)
    canvas.box(INK, 48 - girth, 68, 2 * girth, 4)
    canvas.disc(skin, 48, 33, 14)
    if fierce:
        canvas.oval(INK, 48, 45, 14, 10)
        canvas.box("#ffffff", 43, 41.5, 10, 3.5, 1)
    for side in (-1, 1):
        canvas.disc(INK, 48 + 5.5 * side, 32, 1.9)
        if fierce:
            canvas.stroke(INK, (48 + 2.5 * side, 30, 1.2), (48 + 10 * side, 26.5, 1.4))
        else:
            canvas.oval("#7a4b28", 48 + 4.5 * side, 40, 5.5, 2.2, 18 * side)
    canvas.disc("#e39b78", 48, 36, 2.6)
    canvas.stroke("#f4efe2" if fierce else "#d9482b", (58, 18, 1.2), (65, 9, 3), (70, 4, 0.6))
    canvas.polygon(hat, (35, 22), (39, 8), (48, 10), (57, 8), (61, 22))
    canvas.oval(hat, 48, 22, 22, 4)
    canvas.stroke("#3f464d", (46, 62, 2.2), (90, 43, 3 if fierce else 1.8))
    canvas.stroke("#8a5526", (20, 74, 5), (34, 67, 3.2), (62, 56, 2.8))
    for x, y in ((37, 66), (62, 57)):
        canvas.disc(skin, x, y, 4.2)
    return canvas


def _squirrel() -> Canvas:
    canvas, fur, dark = Canvas(), "#d9692a", "#b44f1c"
    canvas.oval(SHADOW, 52, 90, 30, 5)
    tail = (40, 78, 7), (24, 66, 12), (22, 46, 14), (27, 29, 15), (20, 20, 12), (11, 25, 6)
    canvas.stroke(dark, *tail)
    canvas.stroke("#ec8f45", *((x + 1, y, radius * 0.55) for x, y, radius in tail))
    canvas.oval(fur, 55, 66, 17, 23, 12)
    canvas.oval(CREAM, 63, 67, 8.5, 17, 10)
    canvas.oval(dark, 48, 77, 13, 12)
    canvas.oval(dark, 58, 88, 13, 3.8)
    for x, colour in ((69, dark), (57, fur)):
        canvas.stroke(colour, (x, 27, 5.5), (x - 1, 18, 4), (x - 3, 9, 0.8))
    canvas.oval("#f6b89a", 56.5, 21, 2, 5, -8)
    canvas.stroke(fur, (64, 38, 15), (80, 42, 7))
    canvas.oval(CREAM, 73, 47, 11, 5.5, -10)
    canvas.disc(INK, 86, 40, 2.8)
    canvas.oval(INK, 70, 35, 3.6, 4.3)
    canvas.disc("#ffffff", 71.2, 33.4, 1.4)
    canvas.stroke(dark, (58, 58, 4), (68, 64, 3.2), (76, 60, 3))
    return canvas


def _arrow(colour: str, crossed: bool = False) -> Canvas:
    """Points right, from the middle of the square."""
    canvas = Canvas()
    for paint, grow in (("#ffffff", 2.5), (colour, 0)):
        canvas.stroke(paint, (28, 50, 5 + grow), (68, 50, 5 + grow))
        canvas.stroke(paint, (55, 33, 5 + grow), (73, 50, 5 + grow), (55, 67, 5 + grow))
    for lean in (-12, 12) if crossed else ():
        canvas.stroke(INK, (24, 50 - lean, 2.6), (46, 50 + lean, 2.6))
    return canvas


def _trail() -> Canvas:
    """Half of a step to the right, as footprints."""
    canvas = Canvas()
    for x, y in ((62, 46), (87, 54)):
        canvas.oval("#5b3f7a58", x, y, 5.5, 3)
    return canvas


def _heading() -> Canvas:
    canvas = Canvas()
    canvas.polygon("#ffffff", (86, 37), (100, 50), (86, 63))
    canvas.polygon(COLOURS["patrol"], (88, 42), (97, 50), (88, 58))
    return canvas


def _net() -> Canvas:
    canvas = Canvas()
    for colour, radius in ((INK, 1.7), (CREAM, 0.9)):
        for offset in (-36, -18, 0, 18, 36):
            half = (45**2 - offset**2) ** 0.5
            across, near, far = 50 + offset, 50 - half, 50 + half
            canvas.stroke(colour, (across, near, radius), (across, far, radius))
            canvas.stroke(colour, (near, across, radius), (far, across, radius))
    rim = (pygame.Vector2(45, 0).rotate(angle) for angle in range(0, 361, 15))
    canvas.stroke("#6b4220", *((50 + point.x, 50 + point.y, 2.6) for point in rim))
    return canvas


def _gust() -> Canvas:
    """Streaks behind whatever is blown to the right."""
    canvas = Canvas("#ffffff00")
    for x, y in ((14, 28), (2, 50), (10, 72)):
        canvas.stroke("#ffffff", (x, y, 0.8), (x + 55, y, 3.2))
    return canvas


#: A tile's art goes by the name of its kind.
_ART: dict[str, Callable[[], Canvas]] = {
    "light grass": partial(_grass, 0),
    "dark grass": partial(_grass, 1),
    "ground": Canvas,
    "start": _start,
    "wall": _wall,
    "home": _home,
    "acorn": partial(_acorn, 0.68, "#c98a42", "#e6b877", sparkles=False),
    "big_acorn": partial(_acorn, 1.05, "#f0b429", "#ffe28f", sparkles=True),
    "hunter": partial(_hunter, "#3f66a8", "#35592f", fierce=False),
    "fierce_hunter": partial(_hunter, "#bf2a22", "#2b2b30", fierce=True),
    "patrol": partial(_hunter, COLOURS["patrol"], "#e07b1a", fierce=False),
    "striding patrol": partial(_hunter, COLOURS["patrol"], "#e07b1a", fierce=False, stride=9),
    "trail": _trail,
    "heading": _heading,
    "net": _net,
    "gust": _gust,
    "squirrel": _squirrel,
    "chosen": partial(_arrow, "#d92f2f", crossed=True),
    "actual": partial(_arrow, "#1f6fd6"),
    "policy": partial(_arrow, "#3b2a68"),
}


@cache
def _drawing(name: str) -> Canvas:
    return _ART[name]()


@lru_cache(maxsize=256)
def sprite(name: str, size: int, facing: tuple[int, int] = (0, 1)) -> pygame.Surface:
    """A picture `size` pixels square, facing (down, right). Do not draw on it: it is shared."""
    if size < SMALLEST_PICTURE and name in COLOURS:
        return Canvas(COLOURS[name]).scaled(size)
    picture = _drawing(name).scaled(size)
    down, right = facing
    if down:
        return pygame.transform.rotate(picture, -90 * down)
    return pygame.transform.flip(picture, right < 0, False)
