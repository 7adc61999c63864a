"""Typesetting a lesson's text in centred lines, as large as fits, with line breaks and maths."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import pygame

from vmt_view.box import Point
from vmt_view.direction import has_right_to_left, paragraph_direction
from vmt_view.formulas import FORMULA, render_formula, split_formulas
from vmt_view.text import wrap_evenly
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.paint.fonts import Face, color_alpha, render_text
from vmt_viewer.paint.sprites import clear_surface

_LEADING = 1.36
_FORMULA_SIZE = 0.92
"""The size of maths relative to text: the maths font has larger letters."""
_WORD = re.compile(rf"(?:{FORMULA.pattern}|\S)+")
_STAND_INS = range(0x1F030, 0x1F094)
"""Domino tiles: a hundred symbols that have no direction, and that matplotlib's own font has."""

_Part = tuple[pygame.Surface, int]
"""An image of text or maths, and how many of its rows lie below the baseline."""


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
            mark = paragraph_direction(FORMULA.sub(" ", paragraph))
            for line in _break_lines(paragraph, face, width):
                marked = mark + line if has_right_to_left(mark + line) else line
                image = _render_line(marked, face, color)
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
    parts = _render_parts(line, face, color)
    above = max(image.get_height() - depth for image, depth in parts)
    width = sum(image.get_width() for image, _ in parts)
    whole, x = clear_surface((width, above + max(depth for _, depth in parts))), 0
    for image, depth in parts:
        at = x, above + depth - image.get_height()
        whole.blit(image, at, special_flags=pygame.BLEND_RGBA_MAX)
        x += image.get_width()
    return whole


def _render_parts(line: str, face: Face, color: str) -> list[_Part]:
    """Render the runs of text and the formulas of a line, in order from left to right."""
    if has_right_to_left(FORMULA.sub("", line)):
        return _render_reordered_parts(line, face, color)
    return [
        _render_maths(text, face, color) if is_formula else _render_words(text, face, color)
        for text, is_formula in split_formulas(line)
    ]


def _render_reordered_parts(line: str, face: Face, color: str) -> list[_Part]:
    """Render a line with a symbol in place of each formula, and then swap the formulas in.

    The order of the words, and the way that brackets face, depend on the whole line.
    """
    sources: dict[str, str] = {}
    unused = (symbol for symbol in map(chr, _STAND_INS) if symbol not in line)

    def stand_in(formula: re.Match[str]) -> str:
        sources[symbol := next(unused)] = formula[1]
        return symbol

    text = FORMULA.sub(stand_in, line)
    image, depth = _render_words(text, face, color)
    spans = sorted((face.shape(text).span_of(each), source) for each, source in sources.items())

    def columns(start: int, end: int) -> _Part:
        area = image.get_rect().clip(start, 0, max(end - start, 0), image.get_height())
        return image.subsurface(area) if area else clear_surface((0, image.get_height())), depth

    parts, x = list[_Part](), 0
    for (left, right), source in spans:
        parts += columns(x, left), _render_maths(source, face, color)
        x = right
    return [*parts, columns(x, image.get_width())]


def _render_words(text: str, face: Face, color: str) -> _Part:
    [(font, space)], image = face.split_by_font(" "), render_text(text, face, color)
    return image, (image.get_height() + font.size(space)[1]) // 2 - font.get_ascent()


def _render_maths(source: str, face: Face, color: str) -> _Part:
    alpha, depth = render_formula(source, max(round(face.pixels * _FORMULA_SIZE), 4))
    return color_alpha(alpha, color), depth
