"""Rendering, measuring, shortening and wrapping text, all cached."""

import re
from functools import lru_cache
from unicodedata import east_asian_width

import pygame

from vmt_viewer.paint.fonts import Face, pieces
from vmt_viewer.paint.sprites import clear_surface

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_LONGEST = 2000


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text[:_LONGEST])


@lru_cache(maxsize=4096)
def width_of(text: str, face: Face) -> int:
    return sum(font.size(piece)[0] for font, piece in pieces(_printable(text), face))


@lru_cache(maxsize=1024)
def rendered(text: str, face: Face, colour: str) -> pygame.Surface:
    parts = [(font, piece) for font, piece in pieces(_printable(text), face) if font.size(piece)[0]]
    [(ours, space)] = pieces(" ", face)
    if all(font is ours for font, _ in parts):
        return ours.render("".join(piece for _, piece in parts) or space, True, colour)
    # The margin is for letters taller than ours; all stand on the one baseline.
    margin, x = face.pixels // 4, 0
    line = clear_surface((width_of(text, face), ours.size(space)[1] + 2 * margin))
    for font, piece in parts:
        at = x, margin + ours.get_ascent() - font.get_ascent()
        line.blit(font.render(piece, True, colour), at, special_flags=pygame.BLEND_RGBA_MAX)
        x += font.size(piece)[0]
    return line


@lru_cache(maxsize=1024)
def shortened(text: str, face: Face, width: int) -> str:
    """The text, cut with an ellipsis if it is wider than `width`."""
    if width_of(text, face) <= width:
        return text
    return text[: _fitting(text, face, width - width_of("…", face))].rstrip() + "…"


@lru_cache(maxsize=256)
def wrapped(text: str, face: Face, width: int, most: int) -> tuple[str, ...]:
    """At most `most` lines. They break between words, or anywhere in one too long for a line."""
    lines: list[str] = []
    rest = " ".join(text[:_LONGEST].split())
    while rest and len(lines) < most - 1 and width_of(rest, face) > width:
        end = max(_fitting(rest, face, width), 1)
        end = next((at for at in range(end, 0, -1) if _may_break(rest, at)), end)
        lines.append(rest[:end].rstrip())
        rest = rest[end:].lstrip()
    return (*lines, shortened(rest, face, width)) if rest else tuple(lines)


@lru_cache(maxsize=64)
def balanced(text: str, face: Face, width: int) -> tuple[str, ...]:
    """As few lines as `wrapped` needs, but of like lengths, with no word left alone on the last."""
    lines = wrapped(text, face, width, _LONGEST)
    if len(lines) == 2:
        for end in re.finditer(r"[.:;?!] ", text):
            halves = text[: end.end() - 1], text[end.end() :]
            if all(width / 4 < width_of(half, face) <= width for half in halves):
                return halves
    for narrower in range(width_of(text, face) // max(len(lines), 1), width, face.pixels):
        even = wrapped(text, face, narrower, _LONGEST)
        if len(even) == len(lines) and all(_ends_whole(line, text) for line in even):
            return even
    return lines


def _ends_whole(line: str, text: str) -> bool:
    return _may_break(text, text.find(line) + len(line))


def _may_break(text: str, at: int) -> bool:
    """At a space or, as Chinese and Japanese have none, before any of their letters."""
    letter = text[at : at + 1] or " "
    return letter == " " or (letter.isalpha() and east_asian_width(letter) == "W")


def _fitting(text: str, face: Face, width: int) -> int:
    """How many of the first characters fit."""
    low, high = 0, min(len(text), _LONGEST)
    while low < high:
        middle = (low + high + 1) // 2
        fits = width_of.__wrapped__(text[:middle], face) <= width
        low, high = (middle, high) if fits else (low, middle - 1)
    return low
