"""The size, scale and fonts of a picture: all that a layout needs to know about its painter."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

from vmt_view.box import Box
from vmt_view.state.view import ViewState
from vmt_view.text import (
    BOLD_FONT_FILE,
    MAX_TEXT_LENGTH,
    REGULAR_FONT_FILE,
    SizedFont,
    shorten,
    text_width,
    wrap,
)

SMALL, BODY, TITLE = 13, 15, 20
UNIT = 8
"""Text sizes and the spacing unit, in design pixels: those of a window 720 high."""
_MIN_SIZE_WITH_CONTROLS = 880, 500
"""The design pixels that the buttons and tabs need, which limits the text size."""

FontLoader = Callable[[int, bool], SizedFont]
"""Returns the font for a size in pixels and a bold flag."""


class PillowFont:
    """The bundled font as Pillow measures it, for layouts that nothing is going to paint."""

    def __init__(self, pixels: int, bold: bool) -> None:
        from PIL import ImageFont

        self.pixels = pixels
        self._font = ImageFont.truetype(BOLD_FONT_FILE if bold else REGULAR_FONT_FILE, pixels)

    def measure(self, text: str) -> int:
        return round(self._font.getlength(text[:MAX_TEXT_LENGTH]))


_load_pillow_font = lru_cache(maxsize=32)(PillowFont)


@dataclass(frozen=True, slots=True)
class ScreenMetrics:
    """A picture's size in pixels, its scale relative to a window 720 high, and its fonts."""

    size: tuple[int, int]
    scale: float
    load_font: FontLoader = _load_pillow_font

    @classmethod
    def for_size(cls, size: tuple[int, int], load_font: FontLoader = _load_pillow_font) -> Self:
        """Return the metrics of a picture of this size, with text at its normal size."""
        scale = min(size[1] / 720, size[0] / 1000)
        # Small windows keep legible text for as long as the layout has room for it.
        return cls(size, max(scale, min(0.88, scale * 1.15), 0.2), load_font)

    @classmethod
    def for_view(
        cls, size: tuple[int, int], view: ViewState, load_font: FontLoader = _load_pillow_font
    ) -> Self:
        """Return the metrics of a picture of this size, with the view's text size."""
        metrics = cls.for_size(size, load_font).magnified(view.text_size)
        if view.controls and view.text_size > 1:
            return metrics.shrunk_to_fit(*_MIN_SIZE_WITH_CONTROLS)
        return metrics

    @property
    def bounds(self) -> Box:
        return Box(0, 0, *self.size)

    @property
    def unit(self) -> int:
        """The spacing unit, in pixels."""
        return self.px(UNIT)

    def px(self, length: float) -> int:
        """Scale a length designed for a window 720 high to whole pixels, and to at least one."""
        pixels = round(length * self.scale)
        return pixels if pixels > 1 else 1

    def magnified(self, factor: float) -> Self:
        return self if factor == 1 else replace(self, scale=self.scale * factor)

    def shrunk_to_fit(self, width: int, height: int) -> Self:
        """Return a copy scaled down, if needed, so that a layout of this unscaled size fits."""
        max_scale = min(self.size[0] / width, self.size[1] / height)
        return self.magnified(min(max_scale / self.scale, 1))

    def font(self, size: int, *, bold: bool = False) -> SizedFont:
        return self.load_font(max(self.px(size), 4), bold)

    def text_width(
        self, text: str, size: int = BODY, *, bold: bool = False, max_width: int | None = None
    ) -> int:
        """Return the width of `text` in pixels, after shortening it to any `max_width`."""
        font = self.font(size, bold=bold)
        return text_width(text if max_width is None else shorten(text, font, max_width), font)

    def line_height(self, size: int) -> int:
        return self.px(size * 1.36)

    def wrap(self, text: str, width: int, size: int, max_lines: int = 6) -> tuple[str, ...]:
        return wrap(text, self.font(size), width, max_lines)
