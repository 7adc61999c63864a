"""Laying out a line that has right-to-left text, with the HarfBuzz and libraqm in matplotlib.

They reorder the line, mirror its brackets, join Arabic letters and place vowel marks. pygame does
not do that, and Pillow does it only where the system has FriBiDi.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vmt_view.direction import mark_for_layout

if TYPE_CHECKING:
    from matplotlib.ft2font import FT2Font

_SUBPIXELS = 64


class ShapedLine(NamedTuple):
    """A line of text in reading order, its size, and the font files to try for each letter."""

    text: str
    pixels: int
    font_files: tuple[str, ...]

    def width(self) -> int:
        """Return the width of the line in pixels."""
        return -(-self._lay_out().get_width_height()[0] // _SUBPIXELS)

    def render(self) -> tuple[NDArray[np.uint8], tuple[int, int]]:
        """Return the alpha values, and their top left corner relative to the baseline's start."""
        font = self._lay_out()
        font.draw_glyphs_to_bitmap()
        ascent = font.get_width_height()[1] - font.get_descent()
        # matplotlib leaves one empty row above the tallest letter.
        corner = font.get_bitmap_offset()[0] // _SUBPIXELS, -(ascent // _SUBPIXELS) - 1
        return np.array(font.get_image()), corner

    def span_of(self, symbol: str) -> tuple[int, int]:
        """Return the left and right edge in pixels of a symbol that occurs once in the line."""
        from matplotlib.textpath import text_to_path

        font = self._lay_out()
        [(wanted, *_)] = text_to_path.get_glyphs_with_font(font, symbol)[0]
        glyphs = text_to_path.get_glyphs_with_font(font, mark_for_layout(self.text))[0]
        left = round(next(x for name, x, *_ in glyphs if name == wanted))
        return left, left + self._replace(text=symbol).width()

    def _lay_out(self) -> "FT2Font":
        from matplotlib.font_manager import get_font
        from matplotlib.ft2font import LoadFlags

        font = get_font(self.font_files)
        font.set_size(self.pixels, 72)
        font.set_text(mark_for_layout(self.text), flags=LoadFlags.NO_HINTING)
        return font
