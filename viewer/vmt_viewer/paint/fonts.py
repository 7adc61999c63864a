"""The bundled font, and a second one for the letters that it lacks."""

from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import fontpkg_fira_sans
import pygame
import pygame.freetype

from vmt_recorder.errors import RecordingError

_REGULAR, _BOLD = (
    str(fontpkg_fira_sans.ROOT / "files" / f"FiraSans-{weight}.ttf")
    for weight in ("Regular", "SemiBold")
)


class Face(NamedTuple):
    """Text at one size. Letters that the bundled font lacks come from the font in `file`."""

    file: str | None
    pixels: int
    bold: bool = False


def pieces(text: str, face: Face) -> list[tuple[pygame.font.Font, str]]:
    """The text in stretches, each with the font that draws it."""
    ours = _BOLD if face.bold else _REGULAR
    if face.file is None or text.isascii():
        return [(_font(ours, face.pixels), text)]
    stretches = groupby(text, lambda letter: ours if _has(ours, letter) else face.file or ours)
    return [(_font(file, face.pixels), "".join(letters)) for file, letters in stretches]


def undrawable(text: str, file: str | None) -> list[str]:
    """The visible letters of a text that neither the bundled font nor the one in `file` has."""
    files = [_REGULAR, *filter(None, [file])]
    return [c for c in text if c.isprintable() and not any(_has(each, c) for each in files)]


def check_font(file: str) -> None:
    """Raise `RecordingError` unless the file is a font."""
    _font(file, 12)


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
