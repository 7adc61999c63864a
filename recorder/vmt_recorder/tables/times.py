"""Reading a table's column of steps, times or dates, and putting its moments in order."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from vmt_recorder.errors import RecordingError
from vmt_recorder.limits import MAX_STEP
from vmt_recorder.model.model_values import ModelValue
from vmt_recorder.model.values import Ints
from vmt_recorder.tables.column_names import simplify
from vmt_recorder.tables.numbers import parse_numbers
from vmt_recorder.tables.options import ChoiceNeededError
from vmt_recorder.tables.table import Column, Table, distinct_values

_UNIT = re.compile(r"round|period|year|quarter|month|week|day|hour|turn|generation")
_DAY_AND_MONTH = re.compile(r"(\d\d?)([./-])(\d\d?)\2(?:\d\d){1,2}\b")
_OTHER_DATE = re.compile(
    r"\d{4}([./-]\d\d?\b|-?Q[1-4]$)"
    r"|(?=.*\b\d{4}\b|\d\d?-\w{3}-\d\d$).*\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)",
    re.IGNORECASE,
)
_TIME_OF_DAY = re.compile(r"\d+:\d\d(:\d\d(\.\d+)?)?")
_NUMBERED_WORD = re.compile(r"([^\W\d]+[ _-]?)(\d{1,12})")
_ZONE_SUFFIX = re.compile(r":\d\d(\.\d+)? ?(Z|[+-]\d\d:?\d\d)$")
_SPREADSHEET_EPOCH = "1899-12-30"
_SPREADSHEET_DATES = 20_000, 80_000
"""The days from 1954 to 2119, as a spreadsheet numbers them."""
_COMPACT_DATES = 1800_01_01, 2199_12_31


class Moments(NamedTuple):
    """A column's distinct values as a pandas Index of numbers or dates, and each row's index."""

    values: Any
    codes: Ints


@dataclass(frozen=True, eq=False)
class Timeline:
    """The distinct `moments` of a run in order, and the step of each one's frame.

    Whole numbers from 0 are steps as they stand. Other moments are numbered from 0, and become the
    run's clock, which is the model value `clock_name`.
    """

    moments: Any
    steps: list[int]
    clock_name: str | None

    @classmethod
    def from_moments(cls, given: Moments, column_name: str) -> Self:
        moments, name = given.values.unique().sort_values(), simplify(column_name)
        unit = found[0] if (found := _UNIT.search(name)) else None
        if isinstance(moments, pd.DatetimeIndex):
            return cls(moments, list(range(len(moments))), "date")
        are_whole = moments[0] >= 0 and moments[-1] <= MAX_STEP and not any(moments % 1)
        if are_whole and name != "timestamp":
            return cls(moments, moments.astype(np.int64).tolist(), unit)
        return cls(moments, list(range(len(moments))), unit or "time")

    @property
    def are_steps_given(self) -> bool:
        """Whether the table's own numbers are the steps."""
        return bool(self.moments.tolist() == self.steps)

    def frames_of(self, given: Moments) -> Ints:
        """Return the index of each row's frame, or −1 if the run has no frame at its moment."""
        return np.asarray(self.moments.get_indexer(given.values))[given.codes]

    def clock_values(self) -> list[ModelValue]:
        """Return the time or date at each frame."""
        if not isinstance(self.moments, pd.DatetimeIndex):
            return list(self.moments.tolist())
        return list(self.moments.round("us").to_pydatetime())


def read_moments(table: Table, column: Column) -> Moments:
    """Read a column of steps, times or dates. Raise `RecordingError` if a cell is none of them."""
    codes, _ = distinct_values(column)
    # The first row with each value stands for the others, also in messages.
    examples = column.iloc[pd.Series(codes).drop_duplicates().index]
    values = _parse_moments(table, examples) if codes.min(initial=0) >= 0 else None
    is_invalid = (
        examples.isna() if values is None else values.isna() | values.isin([np.inf, -np.inf])
    )
    if is_invalid.any():
        raise RecordingError(
            f"{table.describe_cell(examples, is_invalid)}, which is not a step, a time or a date "
            "like the others. Correct or delete that row, or name another column with "
            f"{table.options.flag('step', 'COLUMN')}."
        )
    return Moments(values, np.asarray(codes))


def _parse_moments(table: Table, examples: Column) -> Any:
    """Convert distinct values to an Index of numbers or dates, with NaN for an invalid one."""
    if isinstance(examples.dtype, pd.PeriodDtype):
        examples = examples.dt.to_timestamp()
    if examples.dtype.kind == "M":
        return pd.DatetimeIndex(examples)
    if examples.dtype.kind == "m":
        return pd.Index(examples.dt.total_seconds())
    numbers, is_word = parse_numbers(table, examples)
    texts = examples.astype(str).str.strip()
    if is_word.any() and (dates := parse_dates(table, texts)) is not None:
        return dates
    if is_word.all() and (counted := _count_words(examples, texts)) is not None:
        return pd.Index(counted, np.float64)
    if simplify(examples.name) in ("date", "datetime", "timestamp"):
        if _all_between(numbers, _SPREADSHEET_DATES):
            days = pd.to_datetime(numbers, unit="D", origin=_SPREADSHEET_EPOCH)
            return days.round("s")
        if _all_between(numbers, _COMPACT_DATES):
            digits = numbers.astype(np.int64).astype(str)
            return pd.to_datetime(digits, format="%Y%m%d", errors="coerce")
    return pd.Index(numbers)


def _all_between(numbers: Any, limits: tuple[int, int]) -> bool:
    return bool(((numbers >= limits[0]) & (numbers <= limits[1])).all())


def _count_words(examples: Column, texts: Column) -> Any:
    """Return numbers for ordered categories, times of day, or words such as "t2", or else None."""
    if isinstance(examples.dtype, pd.CategoricalDtype) and examples.cat.ordered:
        return examples.cat.codes.to_numpy()
    if all(map(_TIME_OF_DAY.fullmatch, texts)):
        parts = (text.split(":") for text in texts)
        return [sum(float(n) * 60 ** (2 - place) for place, n in enumerate(p)) for p in parts]
    matches = list(filter(None, map(_NUMBERED_WORD.fullmatch, texts)))
    if len(matches) == len(texts) and len({simplify(each[1]) for each in matches}) == 1:
        return [int(each[2]) for each in matches]
    return None


def parse_dates(table: Table, texts: Column) -> Any:
    """Return texts as a DatetimeIndex with NaT for any that is no date, or None if most are not.

    Raise `ChoiceNeededError` if nothing tells whether the day or the month comes first.
    """
    matches = list(map(_DAY_AND_MONTH.match, texts))
    is_short_form = np.array(list(map(bool, matches)))
    is_other_form = np.array([bool(_OTHER_DATE.match(text)) for text in texts]) & ~is_short_form
    if (is_short_form | is_other_form).mean() <= 0.5:
        return None
    iso_like = texts.where(is_other_form).tolist()
    if is_short_form.any():
        day_first = _is_day_first(table, texts[is_short_form], list(filter(None, matches)))
        for row, match in enumerate(matches):
            iso_like[row] = _with_year_first(match, day_first) if match else iso_like[row]
    zones = {found and found[2] for found in map(_ZONE_SUFFIX.search, texts)}
    is_iso = all(re.match(r"\d{4}[./-]\d", each) for each in iso_like if isinstance(each, str))
    form = "ISO8601" if is_iso else "mixed"
    return pd.to_datetime(iso_like, format=form, errors="coerce", utc=len(zones) > 1)


def _with_year_first(match: re.Match[str], day_first: bool) -> str:
    """Rewrite a date such as 31/1/24 9:30 as 2024-01-31 09:30:00."""
    day, month = (match[1], match[3]) if day_first else (match[3], match[1])
    year, rest = int(match[0].rpartition(match[2])[2]), match.string[match.end() :].lstrip(" ,")
    year += 0 if year >= 100 else 2000 if year < 69 else 1900
    date = f"{year}-{month:0>2}-{day:0>2}"
    return str(pd.to_datetime(f"{date} {rest}", errors="coerce")) if rest else date


def _is_day_first(table: Table, texts: Column, matches: list[re.Match[str]]) -> bool:
    """Return whether dates such as 01/02/2024 give the day before the month."""
    if table.options.dates:
        return table.options.dates == "day-first"
    first, second = np.array([(int(each[1]), int(each[3])) for each in matches]).T
    is_ambiguous = (first != second) & [each[2] != "." for each in matches]
    if (first > 12).any() or (second > 12).any() or not is_ambiguous.any():
        return not (second > 12).any() or bool((first > 12).any())
    flags = [table.options.flag("dates", each) for each in ("day-first", "month-first")]
    raise ChoiceNeededError(
        f"{table.describe_cell(texts, is_ambiguous)}, and no date there shows whether the day or "
        "the month comes first.",
        f"Choose with {' or '.join(flags)}.",
        "dates",
        "Type the order of the dates: day-first or month-first",
    )
