"""Rendering text in the bundled font, with fallback fonts for the letters that it lacks."""

import re
from collections.abc import Callable
from functools import cache, lru_cache, partial
from itertools import groupby
from typing import NamedTuple

import pygame
import pygame.freetype

from vmt_recorder.errors import RecordingError
from vmt_view.fonts import font_with
from vmt_view.text import BOLD_FONT_FILE, MAX_TEXT_LENGTH, REGULAR_FONT_FILE, text_width
from vmt_viewer.paint.sprites import clear_surface

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class Face(NamedTuple):
    """The bundled font at one size. Missing letters come from `file`, or else an installed font."""

    file: str | None
    pixels: int
    bold: bool = False

    def measure(self, text: str) -> int:
        """Return the width of `text` in pixels."""
        return sum(font.size(part)[0] for font, part in self.split_by_font(text))

    def split_by_font(self, text: str) -> list[tuple[pygame.font.Font, str]]:
        """Split `text` into parts, each with the font that can draw it."""
        text = _UNPRINTABLE.sub(" ", text[:MAX_TEXT_LENGTH])
        bundled = BOLD_FONT_FILE if self.bold else REGULAR_FONT_FILE
        if text.isascii():
            return [(_load_font(bundled, self.pixels), text)]
        parts = groupby(text, lambda letter: _font_file_for(letter, bundled, self.file) or bundled)
        return [(_load_font(file, self.pixels), "".join(letters)) for file, letters in parts]


@cache
def face_loader(file: str | None) -> Callable[[int, bool], Face]:
    """Return a function from (pixels, bold) to a font, with `file` for missing letters.

    It is always the same object for one file, because it is used as a cache key.
    """
    return cache(partial(Face, file))


@lru_cache(maxsize=1024)
def render_text(text: str, face: Face, color: str) -> pygame.Surface:
    parts = [(font, part) for font, part in face.split_by_font(text) if font.size(part)[0]]
    [(bundled, space)] = face.split_by_font(" ")
    if all(font is bundled for font, _ in parts):
        return bundled.render("".join(part for _, part in parts) or space, True, color)
    # The margin is for letters taller than the bundled font's. All share one baseline.
    margin, x = face.pixels // 4, 0
    line = clear_surface((text_width(text, face), bundled.size(space)[1] + 2 * margin))
    for font, part in parts:
        corner = x, margin + bundled.get_ascent() - font.get_ascent()
        line.blit(font.render(part, True, color), corner, special_flags=pygame.BLEND_RGBA_MAX)
        x += font.size(part)[0]
    return line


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
