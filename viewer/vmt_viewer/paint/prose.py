"""Typesetting a lesson's text in centred lines, as large as fits, with line breaks and maths."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import pygame

from vmt_view.box import Point
from vmt_view.formulas import FORMULA, render_formula, split_formulas
from vmt_view.text import wrap_evenly
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.paint.fonts import Face, render_text
from vmt_viewer.paint.sprites import clear_surface

_LEADING = 1.36
_FORMULA_SIZE = 0.92
"""The size of maths relative to text: the maths font has larger letters."""
_WORD = re.compile(rf"(?:{FORMULA.pattern}|\S)+")


class RenderedLine(NamedTuple):
    """A rendered line of text, and the height that it takes."""

    text: str
    image: pygame.Surface
    height: int


class Prose(NamedTuple):
    """Typeset lines of text and maths, ready to draw."""

    rows: tuple[RenderedLine, ...]

    @property
    def width(self) -> int:
        return max((row.image.get_width() for row in self.rows), default=0)

    @property
    def height(self) -> int:
        return sum(row.height for row in self.rows)

    def draw(self, canvas: Canvas, midtop: Point) -> None:
        x, y = midtop
        for row in self.rows:
            canvas.labels.append((row.text, canvas.stamp(row.image, (x, y + row.height / 2))))
            y += row.height


def typeset(
    canvas: Canvas,
    text: str,
    room: tuple[int, int],
    sizes: Sequence[int],
    color: str,
    *,
    bold: bool = False,
) -> Prose:
    """Typeset `text` at the first of `sizes` at which it fits in `room`, or else smaller still."""
    for size in (*sizes, *range(sizes[-1] - 2, 2, -2)):
        prose = _typeset_at_size(text, canvas.face(size, bold=bold), room[0], color)
        if prose.width <= room[0] and prose.height <= room[1]:
            break
    return prose


@lru_cache(maxsize=128)
def _typeset_at_size(text: str, face: Face, width: int, color: str) -> Prose:
    rows, leading = list[RenderedLine](), round(face.pixels * _LEADING)
    for paragraph in filter(None, text.split("\n")):
        if FORMULA.search(paragraph):
            for line in _break_lines(paragraph, face, width):
                image = _render_line(line, face, color)
                rows.append(RenderedLine(line, image, max(leading, image.get_height())))
        else:
            lines = wrap_evenly(paragraph, face, width)
            rows += (RenderedLine(line, render_text(line, face, color), leading) for line in lines)
    return Prose(tuple(rows))


def _break_lines(paragraph: str, face: Face, width: int) -> list[str]:
    """Break a paragraph into as few lines as fit, of similar lengths. Formulas stay whole."""
    words = [match[0] for match in _WORD.finditer(paragraph)]
    widths = [_render_line(f"{word} ", face, "#000000").get_width() for word in words]

    def fill_lines(room: int) -> list[str]:
        lines, used = list[str](), room
        for word, needed in zip(words, widths, strict=True):
            fits = used + needed <= room
            lines.append(f"{lines.pop()} {word}" if fits else word)
            used = used + needed if fits else needed
        return lines

    fewest = fill_lines(width)
    narrower = map(fill_lines, range(sum(widths) // len(fewest), width, face.pixels))
    return next((lines for lines in narrower if len(lines) == len(fewest)), fewest)


def _render_line(line: str, face: Face, color: str) -> pygame.Surface:
    """Render a line of text and formulas on one baseline."""
    parts = [_render_part(*part, face, color) for part in split_formulas(line)]
    above = max(image.get_height() - depth for image, depth in parts)
    width = sum(image.get_width() for image, _ in parts)
    whole, x = clear_surface((width, above + max(depth for _, depth in parts))), 0
    for image, depth in parts:
        at = x, above + depth - image.get_height()
        whole.blit(image, at, special_flags=pygame.BLEND_RGBA_MAX)
        x += image.get_width()
    return whole


def _render_part(text: str, is_formula: bool, face: Face, color: str) -> tuple[pygame.Surface, int]:
    """Render a run of text or a formula. Return the image, and its depth below the baseline."""
    if not is_formula:
        [(font, space)], image = face.split_by_font(" "), render_text(text, face, color)
        return image, (image.get_height() + font.size(space)[1]) // 2 - font.get_ascent()
    alpha, depth = render_formula(text, max(round(face.pixels * _FORMULA_SIZE), 4))
    image = clear_surface((alpha.shape[1], alpha.shape[0]))
    image.fill(color)
    pygame.surfarray.pixels_alpha(image)[:] = alpha.T
    return image, depth
