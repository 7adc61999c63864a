"""A figure's text: never markup, and in a font that has its letters."""

import re
from functools import cache

from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager, get_font
from matplotlib.text import Text

from vmt_recorder.errors import tell
from vmt_recorder.model.losses import one_line
from vmt_view.fonts import describe_missing, font_with

_FAMILY = "DejaVu Sans"
"""It comes with matplotlib."""
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
"""No font draws these, and XML forbids most of them. A new line is not among them."""


def shortened(text: str, letters: int) -> str:
    """One printable line, cut with an ellipsis if it is longer than so many letters."""
    text, letters = one_line(text), max(letters, 4)
    return text if len(text) <= letters else text[: letters - 1].rstrip() + "…"


def remove_control_characters(figure: Figure) -> None:
    """Replace control characters in a figure's text with spaces. They make an SVG file invalid.

    The labels of ticks are made anew at each drawing, so they must be `printable` from the start.
    """
    for text in figure.findobj(Text):
        text.set_text(printable(text.get_text()))


def printable(text: str) -> str:
    return _CONTROL_CHARACTERS.sub(" ", text)


def set_plainly(figure: Figure) -> None:
    """Keep a `$` a dollar, find fonts for other scripts, and tell of letters that none has."""
    remove_control_characters(figure)
    texts = figure.findobj(Text)
    letters = {letter for text in texts for letter in text.get_text()}
    files = {c: font_with(c) for c in sorted(letters) if not (c.isascii() or c.isspace())}
    if missing := [letter for letter, file in files.items() if file is None]:
        tell(describe_missing(missing))
    families = dict.fromkeys([_FAMILY, *map(_family, filter(None, files.values()))])
    for text in texts:
        text.set(parse_math=False, usetex=False, fontfamily=[*families, "sans-serif"])


@cache
def _family(file: str) -> str:
    # matplotlib's list of fonts lacks those that were installed after its first use.
    fontManager.addfont(file)
    return get_font(file).family_name
