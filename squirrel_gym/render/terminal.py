"""A picture of text as a terminal would show it, colours included."""

from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from rich.cells import cell_len
from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

from .canvas import Frame
from .painter import BAR_COLOUR
from .sprites import CREAM

_FONT_SIZE, _COLUMN, _ROW, _MARGIN = 24, 15, 28, 14


def picture_of_text(text: str) -> Frame:
    lines = Text.from_ansi(text.replace("\r\n", "\n").rstrip("\n").expandtabs()).split()
    size = _COLUMN * max((line.cell_len for line in lines), default=0), _ROW * len(lines)
    image = Image.new("RGB", (size[0] + 2 * _MARGIN, size[1] + 2 * _MARGIN), BAR_COLOUR)
    pen, console = ImageDraw.Draw(image), Console(force_jupyter=False)
    for row, line in enumerate(lines):
        x, y = _MARGIN, _MARGIN + row * _ROW
        for offset, character in enumerate(line.plain):
            style, width = line.get_style_at_offset(console, offset), _COLUMN * cell_len(character)
            if style.bgcolor:
                pen.rectangle((x, y, x + width, y + _ROW), style.bgcolor.get_truecolor(MONOKAI).hex)
            ink = style.color.get_truecolor(MONOKAI).hex if style.color else CREAM
            pen.text((x, y), character, ink, _font())
            x += width
    return np.array(image)


@cache
def _font() -> ImageFont.FreeTypeFont:
    import matplotlib  # neither pygame nor Pillow brings a font of fixed width

    path = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSansMono.ttf")
    return ImageFont.truetype(str(path), _FONT_SIZE)
