"""The map under a plot: a panel for each layer, with its cells, sprites and labels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.colors import ListedColormap, to_rgb
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from ..envs.grids import Grid, Layer
from ..maze.rules import Dynamics
from ..maze.tiles import FIERCE_HUNTER, GROUND, HOME, HUNTER, KINDS, START, WALL
from ..mdp.adapters.adapter import CLIFF, HOLE
from ..mdp.table import Flags, Floats
from ..render.motion import Way, heading, side, trails
from ..validation import check_integer
from .figures import Sheet, Where, given_axes, size_in_points
from .routes import layers_of
from .shapes import ENDING

#: Only the light part of the scale, so that black and red are legible on all of it.
SHADES = ListedColormap(colormaps["YlGnBu"](np.linspace(0.08, 0.52, 256)))
BLANK, INK, RULING = "#ffffff", "#1a1a1a", "#c4c4c4"
_FLOORS = {WALL: "#5d6268", CLIFF: "#6b4a32", HOME: "#ffe9b0", ENDING: "#d9d9d9"}
_BARE_FLOOR, _WATER = "#f0f0f0", "#1d3f6e"
PATROL = "#ff9a2e"
# Not dotted or dashed: among numbers, that would read as decimal points or minus signs.
_TRAIL: dict[str, Any] = {"color": PATROL, "alpha": 0.65, "linewidth": 2}
_MOST_SPRITES_A_SIDE, _SPRITE_PIXELS = 64, 768
#: In points, the smallest cell that has room for a number.
_SMALLEST_LABELLED = 22


@dataclass(frozen=True)
class Board:
    """One layer of a grid on one axes. A cell's centre is at (col, row)."""

    axes: Axes
    grid: Grid
    layer: Layer
    #: In points, roughly.
    cell_size: float

    @property
    def states(self) -> slice:
        return self.grid.layer_states(self.layer)

    @property
    def acting(self) -> Flags:
        return self.grid.acting_cells(self.layer)

    @property
    def _has_room_for_numbers(self) -> bool:
        return self.cell_size >= _SMALLEST_LABELLED and self.grid.n_cells <= 400

    def centres(self, cells: Any) -> Floats:
        return np.stack(np.divmod(cells, self.grid.shape[1])[::-1], axis=-1).astype(np.float64)

    def paint(self, colours: Floats, painted: Flags, squirrels: Sequence[int] = ()) -> None:
        """Draw the map. Of the cells that are acted in, those not `painted` are blank.

        A squirrel marks each start in the first layer, and each of the cells `squirrels`.
        """
        acting, letters = self.acting, np.array(self.grid.layer_letters(self.layer))
        floor = np.where(painted[:, None], colours[:, :3], to_rgb(BLANK))
        floor[~acting] = to_rgb(_BARE_FLOOR)
        for letter, colour in _FLOORS.items():
            floor[(letters == letter) & ~acting] = to_rgb(colour)
        has_room = max(self.grid.shape) <= _MOST_SPRITES_A_SIDE
        if not has_room:
            self._tint(floor, letters)
        self.axes.imshow(floor.reshape(*self.grid.shape, 3), interpolation="nearest")
        if has_room:
            self._rule()
            if self.grid.maze:
                self._add_sprites(self.grid.maze, letters, squirrels)
                self._add_rewards(self.grid.maze)
            else:
                self._add_signs(letters, acting)
        if self.grid.maze:
            self._add_patrol_routes(self.grid.maze)
        self.axes.set(xticks=[], yticks=[], autoscale_on=False)
        self.axes.spines[:].set(visible=True, color=RULING)

    def write(self, values: Floats, offset: tuple[float, float], share: float, **look: Any) -> None:
        """Write each finite value, `offset` from its cell's centre, at a `share` of its size."""
        if self._has_room_for_numbers:
            look = {"ha": "center", "va": "center", "color": INK, "zorder": 6, **look}
            top = np.abs(values[np.isfinite(values)]).max(initial=0)
            for cell in np.flatnonzero(np.isfinite(values)):
                x, y = self.centres(cell) + offset
                text = self.axes.text(x, y, _brief(values[cell], top), **look)
                text.set(fontsize=min(12, share * self.cell_size), in_layout=False)

    def _rule(self) -> None:
        bottom, right = np.subtract(self.grid.shape, 0.5)
        across = [[(-0.5, y), (right, y)] for y in np.arange(0.5, bottom)]
        down = [[(x, -0.5), (x, bottom)] for x in np.arange(0.5, right)]
        width = min(0.8, self.cell_size / 40)
        self.axes.add_collection(LineCollection([*across, *down], colors=RULING, linewidths=width))

    def _tint(self, floor: Floats, letters: NDArray[np.str_]) -> None:
        """On a huge map, a colour stands for each thing."""
        tints = {HOLE: _WATER}
        if self.grid.maze:
            from ..render.sprites import COLOURS  # only a maze needs pygame

            tints = {k.letter: COLOURS[k.name] for k in KINDS.values() if k.name in COLOURS}
            tints[FIERCE_HUNTER] = tints[HUNTER]  # red is for mistakes
        for letter, colour in tints.items():
            floor[letters == letter] = to_rgb(colour)
        floor[self.grid.hunter_cells(self.layer)] = to_rgb(PATROL)

    def _add_sprites(
        self, maze: Dynamics, letters: NDArray[np.str_], squirrels: Sequence[int]
    ) -> None:
        """All in one image. In a cell that is acted in, a sprite makes way for the arrow."""
        from ..render.signs import WIND, wind  # only a maze needs pygame
        from ..render.sprites import sprite

        (rows, cols), tile = self.grid.shape, min(128, _SPRITE_PIXELS // max(self.grid.shape))
        tiles, acting = np.zeros((rows * cols, tile, tile, 4), np.uint8), self.acting
        small = tile * 2 // 5 if self.cell_size >= 16 else tile

        def stamp(cells: Any, picture: Any, top: int = 0) -> None:
            area = cells, slice(top, top + picture.get_height()), slice(picture.get_width())
            pixels = _pixels(picture)
            tiles[area] = np.where(pixels[..., 3:] >= tiles[area][..., 3:], pixels, tiles[area])

        def figure(cells: Any, name: str, facing: Way = (0, 1)) -> None:
            cells = np.array(cells, np.intp)
            for chosen, size in ((~acting[cells], tile), (acting[cells], small)):
                stamp(cells[chosen], sprite(name, size, facing))

        for special, cells in maze.layout.special_cells:
            if any(special.push):
                stamp(cells, wind(special.push, small, WIND), tile - small)
        for letter in sorted(set(letters.tolist()) - {GROUND, START}):
            figure(np.flatnonzero(letters == letter), KINDS[letter].name)
        figure([*squirrels, *(self.grid.starts if self.layer == Layer() else ())], "squirrel")
        for route, cell in zip(maze.routes, self.grid.hunter_cells(self.layer), strict=False):
            way = heading(route, self.layer.phase, cols)
            figure([cell], "patrol", side(way[1]))
            if any(way):
                stamp([cell], sprite("heading", tile, way))
        picture = tiles.reshape(rows, cols, tile, tile, 4).swapaxes(1, 2)
        extent = -0.5, cols - 0.5, rows - 0.5, -0.5
        self.axes.imshow(picture.reshape(rows * tile, cols * tile, 4), extent=extent, zorder=4)

    def _add_rewards(self, maze: Dynamics) -> None:
        from ..render.signs import reward_colour, reward_text  # only a maze needs pygame

        eaten = self.grid.eaten_cells(self.layer)
        look: dict[str, Any] = {"ha": "right", "va": "top", "weight": "bold", "zorder": 6}
        look |= {"size": min(11, 0.19 * self.cell_size), "in_layout": False, "gid": "reward"}
        for tile, cells in maze.layout.special_cells if self._has_room_for_numbers else ():
            if tile.reward is not None:
                colour = reward_colour(tile.reward)
                label = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": colour, "lw": 0.6}
                for x, y in self.centres(np.setdiff1d(cells, eaten)) + np.array([0.44, -0.44]):
                    self.axes.text(x, y, reward_text(tile.reward), c=colour, bbox=label, **look)

    def _add_patrol_routes(self, maze: Dynamics) -> None:
        """Each stretch is drawn once, or one that is walked both ways would be darker."""
        lines = [
            self.centres(cell) + np.array([(0, 0), (right, down)])
            for cell, sides in trails(maze).items()
            for down, right in sides
            if down + right > 0
        ]
        if lines:
            self.axes.add_collection(LineCollection(lines, gid="patrols", zorder=2.5, **_TRAIL))

    def _add_signs(self, letters: NDArray[np.str_], acting: Flags) -> None:
        """Pools for holes, one named band for a cliff, and letters for the start and the goals."""
        axes, size = self.axes, self.cell_size
        look: dict[str, Any] = {"ha": "center", "va": "center", "weight": "bold", "zorder": 4}
        if len(holes := np.flatnonzero(letters == HOLE)):
            places: dict[str, Any] = {"offsets": self.centres(holes), "units": "xy"}
            pools = EllipseCollection([0.8], [0.7], [0], offset_transform=axes.transData, **places)
            axes.add_collection(pools).set_color(_WATER)
        if len(cliff := self.centres(np.flatnonzero(letters == CLIFF))):
            (left, top), (right, bottom) = cliff[0] - 0.5, cliff[-1] + 0.5
            axes.fill_between([left, right], top, bottom, color=_FLOORS[CLIFF], lw=0, zorder=2.5)
            x, y = cliff.mean(axis=0)
            axes.text(x, y, "The cliff", color="white", size=0.4 * size, **look)
        for cell in np.flatnonzero(np.isin(letters, [START, HOME])):
            shift, share = (-0.33, 0.26) if acting[cell] else (0, 0.5)
            x, y = self.centres(cell) + shift
            axes.text(x, y, letters[cell], color=INK, size=max(4, share * size), **look)


def scenery_key(grid: Grid) -> list[tuple[Artist, str]]:
    entries: list[tuple[Artist, str]] = []
    if grid.maze and trails(grid.maze):
        entries.append((Line2D([], [], **_TRAIL), "patrol's round"))
    is_windy = grid.maze and any(any(tile.push) for tile, _ in grid.maze.layout.special_cells)
    if is_windy and max(grid.shape) <= _MOST_SPRITES_A_SIDE:
        from ..render.signs import WIND  # only a maze needs pygame

        chevron = Line2D([], [], color=WIND, linestyle="none", marker="$\\wedge$")
        entries.append((chevron, "wind, one cell each"))
    return entries


def chosen_layers(
    grid: Grid, routes: list[list[int]], eaten: int | None, phase: int | None
) -> list[Layer]:
    """The layers along the routes, but for what the user's `layer=` and `phase=` settle."""
    if phase is not None:
        phase = check_integer("phase", phase, 0, grid.states.period - 1)
    if eaten is None:
        return layers_of(routes, grid, phase)
    eaten = check_integer("layer", eaten, 0, (1 << len(grid.states.acorns)) - 1)
    if phase is not None:
        return [Layer(eaten, phase)]
    parts = [[state for state in route if grid.layer_of(state).eaten == eaten] for route in routes]
    layers = layers_of([part for part in parts if part], grid)
    return list(dict.fromkeys(Layer(eaten, each.phase) for each in layers))


def new_boards(
    ax: Where, title: str, grid: Grid, layers: list[Layer], least_cell: float = 0
) -> tuple[Sheet, list[Board]]:
    """A board for each of `layers`, or for as many of them as there are axes.

    A figure of our own grows, within reason, until its cells are `least_cell` inches wide.
    """
    if ax is not None:
        layers = layers[: len(given_axes(ax))]
    rows, cols = grid.shape
    if ax is None:
        across = min(len(layers), 2 if len(layers) == 4 or cols > 10 else 3)
        down = math.ceil(len(layers) / across)
        cell = _cell_inches(rows * down, cols * across, least_cell)
        height = 0.9 + down * (0.3 * (grid.states.n_layers > 1) + max(0.9, cell * rows))
        sheet = Sheet(ax, title, (max(6.4, 1.2 + cell * cols * across), height), (down, across))
        cell_size = 72 * cell
    else:
        sheet = Sheet(ax, title, grid=(1, len(given_axes(ax))))
        width, height = size_in_points(sheet.axes)
        cell_size = min(0.85 * width / cols, height / rows)  # a colour bar takes the rest
    panels = zip(sheet.panels, layers, strict=False)
    boards = [Board(axes, grid, each, cell_size) for axes, each in panels]
    for board in boards:
        above = board.axes.get_title() if board.axes is sheet.axes else ""
        if name := grid.layer_name(board.layer):
            board.axes.set_title(f"{above}\n{name}".strip(), size=9, parse_math=False)
    for spare in sheet.panels[len(boards) :]:
        spare.set_axis_off()
    return sheet, boards


def _cell_inches(rows: int, cols: int, least: float) -> float:
    """Cells fill a usual figure; or a slide, to be `least` wide; or a poster, to be seen at all."""

    def filling(width: float, height: float) -> float:
        return min(width / cols, height / rows)

    return max(filling(5.2, 4.2), min(least, filling(11.8, 7.5)), min(0.16, filling(18, 18)))


def _pixels(picture: Any) -> NDArray[np.uint8]:
    from ..render.canvas import pygame  # only a maze needs pygame

    data = pygame.image.tobytes(picture, "RGBA")
    return np.frombuffer(data, np.uint8).reshape(picture.get_height(), -1, 4)


def _brief(value: float, top: float) -> str:
    """Three digits, which is all that a cell has room for. `top` is the largest on the map."""
    if 0 < abs(value) < min(0.001, top / 1000):
        return "≈0"
    if 100 <= abs(value) < 1e5:
        return f"{value:.0f}"
    return f"{round(value, 3) + 0.0:.3g}" if abs(value) >= 0.001 else f"{value + 0.0:.1g}"
