"""Reading numbers as people and spreadsheets write them: 1,234.5, 1.234,5, (18.5) or $95."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from vmt_recorder.errors import RecordingError
from vmt_recorder.model.values import Floats, Mask
from vmt_recorder.tables.options import ChoiceNeededError
from vmt_recorder.tables.privacy import IP_ADDRESS
from vmt_recorder.tables.table import Column, Table, distinct_values

MISSING_WORDS = (
    *("", "NA", "N/A", "n/a", "NaN", "nan", "<NA>", "None", "NULL", "null", "missing", "-", "."),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"),
)
"""What programs and people write among numbers for a value that is unknown."""

_NUMBER = r"(?:(?:\d+|[1-9]\d{{0,2}}(?:[{0} '’]\d{{3}})+)(?:[{1}]\d*)?|[{1}]\d+)(?:e[+-]?\d+)?"
_PATTERNS = {
    "point": re.compile(_NUMBER.format(",", "."), re.ASCII),
    "comma": re.compile(_NUMBER.format(".", ","), re.ASCII),
}
_TO_PYTHON = {"point": str.maketrans("", "", ", '’"), "comma": str.maketrans(",", ".", ". '’")}
_WORD_VALUES = {"true": 1.0, "false": 0.0, "inf": math.inf, "infinity": math.inf}
NUMPY_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)")
_NEGATIVE = re.compile(r"-(.*)|(.*)-|\((.*)\)")
_CURRENCY = " $€£¥₹"


class ParsedNumbers(NamedTuple):
    """A column's numbers, with NaN for a missing value and for each cell that `is_word`."""

    numbers: Floats
    is_word: Mask


def parse_numbers(table: Table, column: Column) -> ParsedNumbers:
    """Convert a column to floats. Raise `ChoiceNeededError` if its decimal mark is ambiguous."""
    if pd.api.types.is_numeric_dtype(column):
        numbers = np.asarray(column.to_numpy(np.float64, na_value=np.nan))
        return ParsedNumbers(numbers, np.zeros(len(numbers), np.bool_))
    codes, distinct = distinct_values(column)
    readings = [possible_values(str(text)) for text in distinct]
    is_ambiguous = np.array([len({*each.values()}) > 1 for each in readings] + [False])[codes]
    mark = _choose_mark(table, column, readings, is_ambiguous) if is_ambiguous.any() else "point"
    values = [each.get(mark, next(iter(each.values()), math.nan)) for each in readings]
    is_word = [not each for each in readings]
    return ParsedNumbers(np.array([*values, math.nan])[codes], np.array([*is_word, False])[codes])


def require_numbers(table: Table, column: Column, meaning: str, limit: float) -> Floats:
    """Convert a column to floats, with NaN for blanks. Refuse words, and numbers over `limit`."""
    numbers, is_word = parse_numbers(table, column)
    if is_word.any():
        cell = table.describe_cell(column, is_word)
        raise RecordingError(f"{cell}, and {meaning} must be a number. Correct that cell.")
    if (is_too_large := np.abs(numbers) > limit).any():
        cell = table.describe_cell(column, is_too_large)
        raise RecordingError(f"{cell}, and {meaning} must lie within ±{limit:,.0f}.")
    return numbers


def possible_values(text: str) -> dict[str, float]:
    """Return what `text` means under each decimal mark that fits it. A word fits neither."""
    text = unicodedata.normalize("NFKC", text).strip().replace("−", "-")
    if text in MISSING_WORDS:
        return dict.fromkeys(_PATTERNS, math.nan)
    text, scale = NUMPY_SCALAR.sub(r"\1", text).lower().strip(_CURRENCY).removeprefix("+"), 1
    if negative := _NEGATIVE.fullmatch(text):
        text, scale = negative[negative.lastindex or 0].strip(_CURRENCY), -1
    if text.endswith("%"):
        text, scale = text[:-1].strip(), 100 * scale
    if text in _WORD_VALUES:
        return dict.fromkeys(_PATTERNS, _WORD_VALUES[text] / scale)
    return {
        mark: float(text.translate(_TO_PYTHON[mark])) / scale
        for mark, pattern in _PATTERNS.items()
        if pattern.fullmatch(text) and not IP_ADDRESS.fullmatch(text)
    }


def proven_mark(readings: Iterable[dict[str, float]]) -> str | None:
    """Return the decimal mark that some of these numbers need, unless others need the other."""
    marks = {next(iter(each)) for each in readings if len(each) == 1}
    return marks.pop() if len(marks) == 1 else None


def _choose_mark(
    table: Table, column: Column, readings: list[dict[str, float]], is_ambiguous: Mask
) -> str:
    """Return the decimal mark for a column that has a value such as 1,234, which fits both."""
    if mark := table.options.decimal or proven_mark(readings) or table.decimal:
        return mark
    is_unsure = is_ambiguous & (column.astype(str).str.contains(",") | table.may_use_commas)
    if not is_unsure.any():
        return "point"
    values = possible_values(str(column[is_unsure].iloc[0]))
    point, comma = (f"{values[each]:.12g}" for each in _PATTERNS)
    flags = [table.options.flag("decimal", each) for each in _PATTERNS]
    raise ChoiceNeededError(
        f"{table.describe_cell(column, is_unsure)}, which is {point} if the decimal mark is a "
        f"point, and {comma} if it is a comma.",
        f"Choose with {' or '.join(flags)}.",
        "decimal",
        "Type the decimal mark: point or comma",
    )
