"""Reading the model's own numbers and other series from a `.vmtrec`, as whole arrays."""

import numpy as np

from vmt_recorder.formats.vmtrec.layout import STEP_COLUMNS
from vmt_recorder.formats.vmtrec.pages import IN_RANGE, PagedDatabase
from vmt_recorder.model.step_ranges import StepRanges
from vmt_recorder.model.values import Floats, Ints

_ROWS_OF_NAME = "FROM model_rows WHERE name = (SELECT code FROM attribute_names WHERE name = :name)"


def number_names(pages: PagedDatabase) -> list[str]:
    """Return the names of the model's numbers and dates, whether or not they change."""
    has_number = "EXISTS (SELECT 1 FROM model_rows WHERE name = code AND number NOTNULL)"
    return pages.read(str, f"SELECT name FROM attribute_names WHERE {has_number} ORDER BY name")


def read_changes(pages: PagedDatabase, name: str, first: int, last: int) -> Floats:
    """Return a row of step and value for each change of a number. NaN ends the number."""
    sql = f"SELECT step, number {_ROWS_OF_NAME} AND {IN_RANGE} ORDER BY step"
    return _read_table(pages, sql, first, last, name=name)


def step_array(ranges: StepRanges) -> Ints:
    return np.concatenate([np.zeros(0, np.int64), *(np.arange(a, b + 1) for a, b in ranges)])


def values_at(changes: Floats, steps: Ints) -> Floats:
    """Return the value in force at each of `steps`, given the rows that `read_changes` returns."""
    values: Floats = np.r_[np.nan, changes[:, 1]][changes[:, 0].searchsorted(steps, side="right")]
    return values


def first_text(pages: PagedDatabase, name: str) -> str:
    """Return the text that is stored with a number's first value, such as a date's, or ""."""
    sql = f"SELECT coalesce(state, '') {_ROWS_OF_NAME} AND number NOTNULL ORDER BY step LIMIT 1"
    return "".join(pages.read(str, sql, {"name": name}))


def read_step_seconds(pages: PagedDatabase, first: int, last: int) -> Floats:
    """Return a row of seconds spent simulating and spent recording for each step, or of NaN."""
    sql = f"SELECT step_ns / 1e9, recorder_ns / 1e9 FROM steps WHERE {IN_RANGE} ORDER BY step"
    return _read_table(pages, sql, first, last)


def read_measured(pages: PagedDatabase, name: str, last: int) -> Floats:
    """Return a row of step and value for each measurement of a metric up to step `last`."""
    sql = f"SELECT step, value FROM metrics WHERE name = :name AND {IN_RANGE} ORDER BY step"
    return _read_table(pages, sql, 0, last, name=name)


def read_step_totals(pages: PagedDatabase, last: int) -> Floats:
    """Return a row of the `STEP_COLUMNS` for each step up to `last`."""
    sql = f"SELECT {', '.join(STEP_COLUMNS)} FROM steps WHERE {IN_RANGE} ORDER BY step"
    return _read_table(pages, sql, 0, last, width=len(STEP_COLUMNS))


def _read_table(
    pages: PagedDatabase, sql: str, first: int, last: int, *, width: int = 2, name: str = ""
) -> Floats:
    """Run a query for `width` columns of numbers, and return an array with NaN for NULL."""
    rows = list(pages.read_range(lambda *row: row, sql, first, last, name=name))
    return pages.convert(lambda: np.array(rows, np.float64).reshape(-1, width), [()])[0]
