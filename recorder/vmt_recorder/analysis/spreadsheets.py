"""Keeping text from running as a formula when a CSV file is opened in a spreadsheet."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@]")


def without_formulas(cells: Sequence[Any]) -> Iterable[Any]:
    """A spreadsheet takes a cell that starts with an apostrophe for text."""
    safe = {v: f"'{v}" for v in set(cells) if isinstance(v, str) and _FORMULA.match(v)}
    return map(safe.get, cells, cells) if safe else cells
