r"""Typesetting the maths between `\(` and `\)` in a lesson, with matplotlib and without LaTeX."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from vmt_view.fonts import font_with
from vmt_view.latex import to_mathtext

FORMULA = re.compile(r"\\\((.+?)\\\)", re.DOTALL)

_MAX_SIZE = 200, 12
"""The greatest width and height of a formula, in multiples of its font size."""


def split_formulas(text: str) -> Iterator[tuple[str, bool]]:
    """Split `text` into parts, and yield each part with whether it is a formula."""
    return ((piece, index % 2 == 1) for index, piece in enumerate(FORMULA.split(text)) if piece)


def escape_formulas(text: str) -> str:
    """Return text from a recording, changed so that no part of it is typeset as a formula."""
    return text.replace("\\(", "\\ (")


def check_formula(source: str) -> None:
    """Raise `ValueError` unless `source` can be typeset."""
    if re.search(r"[\x00-\x1f]", source):
        raise ValueError(
            "the maths has a line break, or a backslash that TOML took for one of its own. "
            "Write it on one line, in single quotes."
        )
    for letter in source:
        # mathtext has one font.
        if font_with(letter) != font_with("x"):
            raise ValueError(f"{letter!r} cannot be set as maths; put it outside the formula.")
    try:
        width, height, *_ = _typeset_with_matplotlib("path", source, 1)
    except (ValueError, RecursionError) as error:
        unknown = re.search(r"Unknown symbol: (\\\w+)", str(error))
        cause = f"{unknown[1]} is unknown" if unknown else "check its braces and commands"
        raise ValueError(f"{source} cannot be set as maths; {cause}.") from None
    if not (0 < width <= _MAX_SIZE[0] and 0 < height <= _MAX_SIZE[1]):
        raise ValueError(f"{source} comes out empty, or far too large.")


@lru_cache(maxsize=64)
def render_formula(source: str, pixels: int) -> tuple[NDArray[np.uint8], int]:
    """Render a formula. Return its alpha values, and how many rows lie below the baseline."""
    parsed = _typeset_with_matplotlib("agg", source, pixels)
    return np.array(parsed.image), round(parsed.depth)


def formula_outline(source: str, size: int) -> tuple[str, tuple[int, int, int, int]]:
    """Return a formula as an SVG path with its baseline at 0, and its bounding box."""
    from matplotlib.path import Path
    from matplotlib.textpath import TextPath

    commands = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C"}
    outline = TextPath((0, 0), to_mathtext(source), prop=_math_font(size))
    parts, corners = [], [(0, 0)]
    for values, code in outline.iter_segments(simplify=False):
        vertices = values.reshape(-1, 2) if code in commands else ()
        points = [(round(x), round(-y)) for x, y in vertices]
        parts.append(commands.get(code, "Z") + " ".join(f"{x} {y}" for x, y in points))
        corners += points
    (left, top), (width, height) = np.min(corners, axis=0), np.ptp(corners, axis=0)
    return "".join(parts), (int(left), int(top), int(width), int(height))


def _typeset_with_matplotlib(output: Literal["path", "agg"], source: str, pixels: int) -> Any:
    from matplotlib.mathtext import MathTextParser

    return MathTextParser(output).parse(to_mathtext(source), 72, _math_font(pixels))


def _math_font(size: int) -> Any:
    from matplotlib.font_manager import FontProperties

    return FontProperties(size=size, math_fontfamily="dejavusans")
