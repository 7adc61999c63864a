"""Preparing a figure's text: no markup, no control characters, and fonts that have its letters."""

import re
from functools import cache

from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager, get_font
from matplotlib.text import Text

from vmt_recorder.errors import print_to_stderr
from vmt_recorder.model import to_one_line
from vmt_view.direction import LEFT_TO_RIGHT, has_right_to_left, label_direction, mark_for_layout
from vmt_view.fonts import describe_missing, font_with

_FAMILY = "DejaVu Sans"
"""The default font family, which comes with matplotlib."""
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
"""Characters that no font draws, most of which XML forbids. Newline is allowed."""
_EMBED_RIGHT_TO_LEFT, _END_EMBEDDING = "\u202b", "\u202c"


def truncate_text(text: str, max_length: int) -> str:
    """Return `text` on one line, cut with an ellipsis if it is longer than `max_length`."""
    text, max_length = to_one_line(text), max(max_length, 4)
    return text if len(text) <= max_length else text[: max_length - 1].rstrip() + "…"


def remove_control_characters(figure: Figure) -> None:
    """Replace control characters in a figure's text with spaces. They make an SVG file invalid.

    Tick labels are recreated on every draw, so they must be passed through `printable` instead.
    """
    for text in figure.findobj(Text):
        text.set_text(printable(text.get_text()))


def printable(text: str) -> str:
    """Return `text` with each control character, other than newline, replaced by a space.

    Right-to-left text stays in reading order, since matplotlib and SVG viewers reorder it. But
    they would each guess the direction of a mixed line in their own way, so it is marked.
    """
    text = _CONTROL_CHARACTERS.sub(" ", text)
    if not has_right_to_left(text) or text.startswith((_EMBED_RIGHT_TO_LEFT, LEFT_TO_RIGHT)):
        return text
    if all(map(has_right_to_left, "".join(text.split()))):
        return text
    lines = text.split("\n")
    if label_direction(text) != LEFT_TO_RIGHT:
        return "\n".join(_EMBED_RIGHT_TO_LEFT + line + _END_EMBEDDING for line in lines)
    return "\n".join(mark_for_layout(LEFT_TO_RIGHT + line) for line in lines)


def prepare_text(figure: Figure) -> None:
    """Turn off maths markup in a figure, add fallback fonts, and warn of missing letters."""
    remove_control_characters(figure)
    texts = figure.findobj(Text)
    letters = {letter for text in texts for letter in text.get_text()}
    files = {c: font_with(c) for c in sorted(letters) if not (c.isascii() or c.isspace())}
    if missing := [letter for letter, file in files.items() if file is None]:
        print_to_stderr(describe_missing(missing))
    families = dict.fromkeys([_FAMILY, *map(_register_font, filter(None, files.values()))])
    for text in texts:
        text.set(parse_math=False, usetex=False, fontfamily=[*families, "sans-serif"])


@cache
def _register_font(file: str) -> str:
    """Add a font file to matplotlib's list, and return its family name."""
    # matplotlib's list of fonts lacks those that were installed after its first use.
    fontManager.addfont(file)
    return get_font(file).family_name
