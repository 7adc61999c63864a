r"""Maths between `\(` and `\)` in a lesson's words, set by matplotlib with no LaTeX installed."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from vmt_view.fonts import font_with

FORMULA = re.compile(r"\\\((.+?)\\\)", re.DOTALL)

_LARGEST = 200, 12
"""The width and height of a formula, in multiples of its type's size."""


def stretches_of(text: str) -> Iterator[tuple[str, bool]]:
    """The text in pieces, each with whether it is a formula."""
    return ((piece, rank % 2 == 1) for rank, piece in enumerate(FORMULA.split(text)) if piece)


def check_formula(source: str) -> None:
    """Raise `ValueError` unless it can be set."""
    if re.search(r"[\x00-\x1f]", source):
        raise ValueError(
            "the maths has a line break, or a backslash that TOML took for one of its own. "
            "Write it on one line, in single quotes."
        )
    for letter in (each for each in source if font_with(each) != font_with("x")):
        raise ValueError(f"{letter!r} cannot be set as maths; put it outside the formula.")
    try:
        width, height, *_ = _parsed("path", source, 1)
    except (ValueError, RecursionError) as error:
        unknown = re.search(r"Unknown symbol: (\\\w+)", str(error))
        cause = f"{unknown[1]} is unknown" if unknown else "check its braces and commands"
        raise ValueError(f"{source} cannot be set as maths; {cause}.") from None
    if not (0 < width <= _LARGEST[0] and 0 < height <= _LARGEST[1]):
        raise ValueError(f"{source} comes out empty, or far too large.")


@lru_cache(maxsize=64)
def formula_ink(source: str, pixels: int) -> tuple[NDArray[np.uint8], int]:
    """Rows of how much each pixel is covered, and how many of those rows lie below the baseline."""
    parsed = _parsed("agg", source, pixels)
    return np.array(parsed.image), round(parsed.depth)


def formula_outline(source: str, size: int) -> tuple[str, tuple[int, int, int, int]]:
    """An SVG path with its baseline at 0, and the left, top, width and height that hold it."""
    from matplotlib.path import Path
    from matplotlib.textpath import TextPath

    letters = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C"}
    outline, parts, corners = TextPath((0, 0), _marked_up(source), prop=_font(size)), [], [(0, 0)]
    for values, code in outline.iter_segments(simplify=False):
        points = [(round(x), round(-y)) for x, y in values.reshape(-1, 2)] * (code in letters)
        parts.append(letters.get(code, "Z") + " ".join(f"{x} {y}" for x, y in points))
        corners += points
    (left, top), (width, height) = np.min(corners, axis=0), np.ptp(corners, axis=0)
    return "".join(parts), (int(left), int(top), int(width), int(height))


def _parsed(output: Literal["path", "agg"], source: str, pixels: int) -> Any:
    from matplotlib.mathtext import MathTextParser

    return MathTextParser(output).parse(_marked_up(source), 72, _font(pixels))


def _font(size: int) -> Any:
    from matplotlib.font_manager import FontProperties

    return FontProperties(size=size, math_fontfamily="dejavusans")


def _marked_up(source: str) -> str:
    # To matplotlib, a bare dollar ends the maths and a bare percent sign is an error.
    escaped = re.sub(r"(?<!\\)[$%]", r"\\\g<0>", source)
    # A lecturer's fractions are full size. matplotlib lacks these three of LaTeX’s names.
    escaped = re.sub(r"\\(le|ge)\b", r"\\\1q", escaped.replace(r"\frac", r"\dfrac"))
    escaped = re.sub(r"\\implies\b", r"\\Rightarrow", escaped)
    return f"${escaped}$"
