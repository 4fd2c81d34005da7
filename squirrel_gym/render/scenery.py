"""The part of a frame that never moves."""

import numpy as np

from ..maze.rules import Dynamics
from ..maze.tiles import GROUND, KINDS, Tile
from .canvas import Frame, surface_of
from .motion import Way, trails
from .signs import draw_reward, draw_wind
from .sprites import sprite

_N_LETTER_CODES = 128


class Scenery:
    """The map with cells of `size` pixels. Each kind of cell is drawn once."""

    def __init__(self, dynamics: Dynamics, size: int) -> None:
        self._layout, self._size, self._trails = dynamics.layout, size, trails(dynamics)
        #: What each acorn's cell looks like once it is eaten.
        self.bare = {cell: self._cell(cell, is_eaten=True) for cell in dynamics.states.acorns}

    def whole(self) -> Frame:
        layout, size, (n_rows, n_cols) = self._layout, self._size, self._layout.shape
        codes = np.frombuffer(layout.letters.encode(), np.uint8).astype(np.uint32)
        tiles = {ord(letter): Tile(letter) for letter in KINDS}
        for code, (tile, cells) in enumerate(layout.special_cells, _N_LETTER_CODES):
            codes[cells], tiles[code] = code, tile
        atlas = np.zeros((max(tiles) + 1, 2, size, size, 3), np.uint8)
        for code in np.flatnonzero(np.bincount(codes)).tolist():
            atlas[code] = [self._picture(tiles[code], shade, set()) for shade in (0, 1)]
        shades = np.add.outer(np.arange(n_rows), np.arange(n_cols)) % 2
        pictures = atlas[codes.reshape(shades.shape), shades]
        for cell in self._trails:
            pictures[divmod(cell, n_cols)] = self._cell(cell)
        return np.asarray(pictures.swapaxes(1, 2).reshape(n_rows * size, n_cols * size, 3))

    def _cell(self, cell: int, is_eaten: bool = False) -> Frame:
        layout = self._layout
        tile = layout.tiles.get(layout.characters[cell], Tile(layout.letters[cell]))
        tile = Tile(GROUND, push=tile.push) if is_eaten else tile
        shade = sum(divmod(cell, layout.shape[1])) % 2
        return self._picture(tile, shade, self._trails.get(cell, set()))

    def _picture(self, tile: Tile, shade: int, trail: set[Way]) -> Frame:
        pixels = np.zeros((self._size, self._size, 3), np.uint8)
        surface = surface_of(pixels)
        surface.blit(sprite(("light grass", "dark grass")[shade], self._size), (0, 0))
        if any(tile.push):
            draw_wind(surface, tile.push)
        for way in sorted(trail):
            surface.blit(sprite("trail", self._size, way), (0, 0))
        surface.blit(sprite(KINDS[tile.like].name, self._size), (0, 0))
        if tile.reward is not None:
            draw_reward(surface, tile.reward)
        return pixels
