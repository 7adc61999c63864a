"""Checking that the fonts have the letters of a text, without painting it."""

from functools import lru_cache
from typing import TYPE_CHECKING

from vmt_recorder.errors import RecordingError
from vmt_view.fonts import describe_missing, font_with
from vmt_view.text import REGULAR_FONT_FILE

if TYPE_CHECKING:
    from PIL.ImageFont import FreeTypeFont


def check_font(file: str) -> None:
    """Raise `RecordingError` unless the file is a font."""
    try:
        _open_font(file)
    except OSError as error:
        raise RecordingError(f"Cannot use {file} as a font. Name a .ttf or .otf file.") from error


def missing_letters(text: str, file: str | None) -> list[str]:
    """Return the visible letters of `text` that no font has, not even the one in `file`."""
    letters = [each for each in dict.fromkeys(text) if each.isprintable() and not each.isascii()]
    for font_file in filter(None, (REGULAR_FONT_FILE, file)):
        letters = [letter for letter in letters if not _font_has_letter(font_file, letter)]
    return [letter for letter in letters if not font_with(letter)]


@lru_cache(maxsize=4)
def font_notices(text: str, file: str | None) -> tuple[str, ...]:
    """Return a warning if `text` has letters that no font can draw.

    `file` is a font to try in addition to the usual ones.
    """
    missing = missing_letters(text, file)
    return (describe_missing(missing),) if missing else ()


@lru_cache(maxsize=8192)
def _font_has_letter(file: str, letter: str) -> bool:
    # A missing letter is drawn with the same placeholder as U+FFFF, which is not a character.
    font = _open_font(file)
    return bytes(font.getmask(letter)) != bytes(font.getmask("\uffff"))


@lru_cache(maxsize=4)
def _open_font(file: str) -> "FreeTypeFont":
    from PIL.ImageFont import FreeTypeFont, Layout

    return FreeTypeFont(file, 24, layout_engine=Layout.BASIC)
