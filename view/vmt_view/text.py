"""Shortening and wrapping text, for any font that can measure it. Results are cached."""

import re
from bisect import bisect_right
from functools import lru_cache
from typing import Protocol
from unicodedata import east_asian_width

import fontpkg_fira_sans

from vmt_view.direction import label_direction, paragraph_direction, with_direction

MAX_TEXT_LENGTH = 2000
_MAX_LABEL_LENGTH, _MIN_KEPT_LETTERS = 200, 4
_IDENTIFIER = re.compile(r"(?=\w*(_|[a-z][A-Z]))[\w…]{12,}", re.ASCII)
REGULAR_FONT_FILE, BOLD_FONT_FILE = (
    str(fontpkg_fira_sans.ROOT / "files" / f"FiraSans-{weight}.ttf")
    for weight in ("Regular", "SemiBold")
)


class SizedFont(Protocol):
    """A font at one size, which can measure text."""

    @property
    def pixels(self) -> int:
        """The font's size in pixels."""

    def measure(self, text: str) -> int:
        """Return the width of `text` in pixels."""

    def __hash__(self) -> int: ...


@lru_cache(maxsize=4096)
def text_width(text: str, font: SizedFont) -> int:
    return font.measure(text)


@lru_cache(maxsize=1024)
def shorten(text: str, font: SizedFont, width: int) -> str:
    """Return `text`, cut with an ellipsis if it is wider than `width` pixels.

    A long identifier is cut in its middle if that is enough, since such names often begin alike.
    """
    if text_width(text, font) <= width:
        return text
    if names := [*_IDENTIFIER.finditer(text, 0, _MAX_LABEL_LENGTH)]:
        start, end = max(names, key=lambda name: len(name[0])).span()
        for kept in range((end - start) // 2 - 1, _MIN_KEPT_LETTERS - 1, -1):
            cut = f"{text[: start + kept]}…{text[end - kept :]}"
            if len(cut) < _MAX_LABEL_LENGTH and font.measure(cut) <= width:
                return cut
    return text[: _count_fitting(text, font, width - text_width("…", font))].rstrip() + "…"


@lru_cache(maxsize=256)
def wrap(text: str, font: SizedFont, width: int, max_lines: int) -> tuple[str, ...]:
    """Break `text` into lines between words, or within a word that is too long for a line.

    A line starts with a direction mark if it needs one to run the same way as the whole text.
    """
    direction = label_direction(text)
    return tuple(with_direction(line, direction) for line in _wrap(text, font, width, max_lines))


@lru_cache(maxsize=64)
def wrap_evenly(text: str, font: SizedFont, width: int) -> tuple[str, ...]:
    """Break `text` into as few lines as `wrap` does, but make their lengths similar."""
    direction = paragraph_direction(text)
    return tuple(with_direction(line, direction) for line in _wrap_evenly(text, font, width))


def _wrap(text: str, font: SizedFont, width: int, max_lines: int) -> tuple[str, ...]:
    lines: list[str] = []
    rest = " ".join(text[:MAX_TEXT_LENGTH].split())
    while rest and len(lines) < max_lines - 1 and text_width(rest, font) > width:
        end = max(_count_fitting(rest, font, width), 1)
        end = next((at for at in range(end, 0, -1) if can_break_at(rest, at)), end)
        lines.append(rest[:end].rstrip())
        rest = rest[end:].lstrip()
    return (*lines, shorten(rest, font, width)) if rest else tuple(lines)


def _wrap_evenly(text: str, font: SizedFont, width: int) -> tuple[str, ...]:
    lines = _wrap(text, font, width, MAX_TEXT_LENGTH)
    if len(lines) == 2:
        for end in re.finditer(r"[.:;?!] ", text):
            halves = text[: end.end() - 1], text[end.end() :]
            if all(width / 4 < text_width(half, font) <= width for half in halves):
                return halves
    for narrower in range(text_width(text, font) // max(len(lines), 1), width, font.pixels):
        even = _wrap(text, font, narrower, MAX_TEXT_LENGTH)
        ends = (text.find(line) + len(line) for line in even)
        if len(even) == len(lines) and all(can_break_at(text, end) for end in ends):
            return even
    return lines


def can_break_at(text: str, index: int) -> bool:
    """Return True at a space, or before a Chinese or Japanese letter: those have no spaces."""
    letter = text[index : index + 1] or " "
    return letter == " " or (letter.isalpha() and east_asian_width(letter) == "W")


def _count_fitting(text: str, font: SizedFont, width: int) -> int:
    """Return how many leading characters of `text` fit in `width` pixels."""
    lengths = range(1, min(len(text), MAX_TEXT_LENGTH) + 1)
    return bisect_right(lengths, width, key=lambda length: font.measure(text[:length]))
