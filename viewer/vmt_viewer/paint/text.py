"""Rendering, measuring, shortening and wrapping text, all cached."""

import re
from functools import lru_cache
from typing import NamedTuple

import fontpkg_fira_sans
import pygame

from vmt_recorder.errors import RecordingError

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_LONGEST = 2000


class Face(NamedTuple):
    """A font at one size. With no `file` it is the bundled one."""

    file: str | None
    pixels: int
    bold: bool = False


@lru_cache(maxsize=32)
def _font(face: Face) -> pygame.font.Font:
    if not pygame.font.get_init():
        pygame.font.init()
    # A font does not outlive pygame.quit(), which the program around us is free to call.
    pygame.register_quit(_font.cache_clear)
    weight = "SemiBold" if face.bold else "Regular"
    file = face.file or str(fontpkg_fira_sans.ROOT / "files" / f"FiraSans-{weight}.ttf")
    try:
        font = pygame.font.Font(file, face.pixels)
        font.size("x")
    except (OSError, pygame.error) as error:
        raise RecordingError(f"Cannot use {file} as a font. Name a .ttf or .otf file.") from error
    return font


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text[:_LONGEST])


@lru_cache(maxsize=4096)
def width_of(text: str, face: Face) -> int:
    return _font(face).size(_printable(text))[0]


@lru_cache(maxsize=1024)
def rendered(text: str, face: Face, colour: str) -> pygame.Surface:
    return _font(face).render(_printable(text) if width_of(text, face) else " ", True, colour)


@lru_cache(maxsize=1024)
def shortened(text: str, face: Face, width: int) -> str:
    """The text, cut with an ellipsis if it is wider than `width`."""
    if width_of(text, face) <= width:
        return text
    return text[: _fitting(text, face, width - width_of("…", face))].rstrip() + "…"


@lru_cache(maxsize=256)
def wrapped(text: str, face: Face, width: int, most: int) -> tuple[str, ...]:
    """At most `most` lines. They break at spaces, or anywhere in a word too long for a line."""
    lines: list[str] = []
    rest = " ".join(text[:_LONGEST].split())
    while rest and len(lines) < most - 1 and width_of(rest, face) > width:
        end = max(_fitting(rest, face, width), 1)
        space = rest.rfind(" ", 0, end + 1)
        end = space if space > 0 else end
        lines.append(rest[:end])
        rest = rest[end:].lstrip()
    return (*lines, shortened(rest, face, width)) if rest else tuple(lines)


def _fitting(text: str, face: Face, width: int) -> int:
    """How many of the first characters fit."""
    font, text = _font(face), _printable(text)
    low, high = 0, len(text)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if font.size(text[:middle])[0] <= width else (low, middle - 1)
    return low
