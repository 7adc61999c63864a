"""Rendering text in the bundled font, with fallback fonts for the letters that it lacks."""

import re
from collections.abc import Callable
from functools import cache, lru_cache, partial
from itertools import groupby
from typing import NamedTuple
from unicodedata import category

import numpy as np
import pygame
import pygame.freetype
from numpy.typing import NDArray

from vmt_recorder.errors import RecordingError
from vmt_view.direction import has_right_to_left
from vmt_view.fonts import font_with
from vmt_view.shaping import ShapedLine
from vmt_view.text import BOLD_FONT_FILE, MAX_TEXT_LENGTH, REGULAR_FONT_FILE, text_width
from vmt_viewer.paint.sprites import clear_surface

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_MISSING_LETTER = "\N{WHITE SQUARE}"


class Face(NamedTuple):
    """The bundled font at one size. Missing letters come from `file`, or else an installed font."""

    file: str | None
    pixels: int
    bold: bool = False

    @property
    def bundled_file(self) -> str:
        return BOLD_FONT_FILE if self.bold else REGULAR_FONT_FILE

    def measure(self, text: str) -> int:
        """Return the width of `text` in pixels."""
        if has_right_to_left(text):
            return self.shape(text).width()
        return sum(font.size(part)[0] for font, part in self.split_by_font(text))

    def split_by_font(self, text: str) -> list[tuple[pygame.font.Font, str]]:
        """Split `text` into parts, each with the font that can draw it."""
        text = _UNPRINTABLE.sub(" ", text[:MAX_TEXT_LENGTH])
        bundled = self.bundled_file
        if text.isascii():
            return [(_load_font(bundled, self.pixels), text)]
        parts = groupby(text, lambda letter: _font_file_for(letter, bundled, self.file) or bundled)
        return [(_load_font(file, self.pixels), "".join(letters)) for file, letters in parts]

    def shape(self, text: str) -> ShapedLine:
        """Return a line that has right-to-left text, with the fonts that can draw it."""
        text, bundled = _UNPRINTABLE.sub(" ", text[:MAX_TEXT_LENGTH]), self.bundled_file
        # Direction marks and joiners are invisible, so they need no font.
        letters = [each for each in dict.fromkeys(text) if category(each) != "Cf"]
        files = {each: _font_file_for(each, bundled, self.file) for each in letters}
        if missing := {ord(each): _MISSING_LETTER for each in letters if not files[each]}:
            text, files[_MISSING_LETTER] = text.translate(missing), font_with(_MISSING_LETTER)
        in_order = filter(None, (bundled, self.file, *files.values()))
        return ShapedLine(text, self.pixels, tuple(dict.fromkeys(in_order)))


@cache
def face_loader(file: str | None) -> Callable[[int, bool], Face]:
    """Return a function from (pixels, bold) to a font, with `file` for missing letters.

    It is always the same object for one file, because it is used as a cache key.
    """
    return cache(partial(Face, file))


@lru_cache(maxsize=1024)
def render_text(text: str, face: Face, color: str) -> pygame.Surface:
    """Render one line of text, which is given in reading order."""
    if has_right_to_left(text):
        alpha, (left, top) = face.shape(text).render()
        line, baseline = _blank_line(text, face)
        image = color_alpha(alpha, color)
        line.blit(image, (left, baseline + top), special_flags=pygame.BLEND_RGBA_MAX)
        return line
    parts = [(font, part) for font, part in face.split_by_font(text) if font.size(part)[0]]
    [(bundled, space)] = face.split_by_font(" ")
    if all(font is bundled for font, _ in parts):
        return bundled.render("".join(part for _, part in parts) or space, True, color)
    (line, baseline), x = _blank_line(text, face), 0
    for font, part in parts:
        corner = x, baseline - font.get_ascent()
        line.blit(font.render(part, True, color), corner, special_flags=pygame.BLEND_RGBA_MAX)
        x += font.size(part)[0]
    return line


def color_alpha(alpha: NDArray[np.uint8], color: str) -> pygame.Surface:
    """Return an image in one colour, with these rows of alpha values."""
    image = clear_surface((alpha.shape[1], alpha.shape[0]))
    image.fill(color)
    pygame.surfarray.pixels_alpha(image)[:] = alpha.T
    return image


def _blank_line(text: str, face: Face) -> tuple[pygame.Surface, int]:
    """Return a transparent image with room for `text`, and the row of its baseline."""
    [(bundled, space)] = face.split_by_font(" ")
    # The margin is for letters taller than the bundled font's.
    margin = face.pixels // 4
    size = text_width(text, face), bundled.size(space)[1] + 2 * margin
    return clear_surface(size), margin + bundled.get_ascent()


def _font_file_for(letter: str, bundled: str, fallback: str | None) -> str | None:
    """Return a font file that has `letter`: `bundled`, `fallback`, an installed one or None."""
    if _has_letter(bundled, letter):
        return bundled
    return fallback if fallback and _has_letter(fallback, letter) else font_with(letter)


@lru_cache(maxsize=48)
def _load_font(file: str, pixels: int) -> pygame.font.Font:
    if not pygame.font.get_init():
        pygame.font.init()
    # A font does not outlive pygame.quit(), which the program around us is free to call.
    pygame.register_quit(_load_font.cache_clear)
    try:
        font = pygame.font.Font(file, pixels)
        font.size("x")
    except (OSError, pygame.error) as error:
        raise RecordingError(f"Cannot use {file} as a font. Name a .ttf or .otf file.") from error
    return font


@lru_cache(maxsize=8192)
def _has_letter(file: str, letter: str) -> bool:
    # Only pygame.freetype tells a missing letter from the box that is drawn in its place.
    pygame.freetype.init()
    return pygame.freetype.Font(file, 12).get_metrics(letter) != [None]
