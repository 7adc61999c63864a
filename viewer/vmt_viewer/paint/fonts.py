"""The bundled font, and others for the letters that it lacks."""

from functools import lru_cache
from itertools import groupby
from typing import NamedTuple
from unicodedata import bidirectional

import fontpkg_fira_sans
import pygame
import pygame.freetype

from vmt_recorder.errors import RecordingError
from vmt_view.fonts import describe_missing, font_with

_REGULAR, _BOLD = (
    str(fontpkg_fira_sans.ROOT / "files" / f"FiraSans-{weight}.ttf")
    for weight in ("Regular", "SemiBold")
)


class Face(NamedTuple):
    """Text at one size. Letters that the bundled font lacks come from the font in `file`.

    Those that it lacks too come from an installed one.
    """

    file: str | None
    pixels: int
    bold: bool = False


def pieces(text: str, face: Face) -> list[tuple[pygame.font.Font, str]]:
    """The text in stretches, each with the font that draws it."""
    ours = _BOLD if face.bold else _REGULAR
    if text.isascii():
        return [(_font(ours, face.pixels), text)]
    stretches = groupby(text, lambda letter: _file_for(letter, ours, face.file) or ours)
    return [(_font(file, face.pixels), "".join(letters)) for file, letters in stretches]


def undrawable(text: str, file: str | None) -> list[str]:
    """The visible letters of a text that no font has, be it the one in `file`."""
    return [c for c in dict.fromkeys(text) if c.isprintable() and not _file_for(c, _REGULAR, file)]


@lru_cache(maxsize=4)
def font_notices(text: str, file: str | None) -> tuple[str, ...]:
    """Sentences on what cannot be drawn truly of this text."""
    missing = undrawable(text, file)
    notices = [describe_missing(missing)] if missing else []
    if any(bidirectional(letter) in ("R", "AL") for letter in set(text)):
        notices.append("Right-to-left names are drawn in reverse here, but not on the web pages.")
    return tuple(notices)


def check_font(file: str) -> None:
    """Raise `RecordingError` unless the file is a font."""
    _font(file, 12)


def _file_for(letter: str, ours: str, users: str | None) -> str | None:
    if _has(ours, letter):
        return ours
    return users if users and _has(users, letter) else font_with(letter)


@lru_cache(maxsize=48)
def _font(file: str, pixels: int) -> pygame.font.Font:
    if not pygame.font.get_init():
        pygame.font.init()
    # A font does not outlive pygame.quit(), which the program around us is free to call.
    pygame.register_quit(_font.cache_clear)
    try:
        font = pygame.font.Font(file, pixels)
        font.size("x")
    except (OSError, pygame.error) as error:
        raise RecordingError(f"Cannot use {file} as a font. Name a .ttf or .otf file.") from error
    return font


@lru_cache(maxsize=8192)
def _has(file: str, letter: str) -> bool:
    # Only pygame.freetype tells a missing letter from the box that is drawn in its place.
    pygame.freetype.init()
    return pygame.freetype.Font(file, 12).get_metrics(letter) != [None]
