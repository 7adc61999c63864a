"""Reading the model's own numbers from a `.vmtrec` as arrays, without a query for each step."""

import numpy as np

from vmt_recorder.formats.vmtrec.pages import IN_RANGE, PagedDatabase, range_parameters
from vmt_recorder.formats.vmtrec.query_process import SqlParameters
from vmt_recorder.model.values import Floats, Ints

_ROWS_OF_NAME = "FROM model_rows WHERE name = (SELECT code FROM attribute_names WHERE name = :name)"


def number_names(pages: PagedDatabase) -> list[str]:
    """Return the names of the model's numbers and dates, whether or not they change."""
    has_number = "EXISTS (SELECT 1 FROM model_rows WHERE name = code AND number NOTNULL)"
    return pages.read(str, f"SELECT name FROM attribute_names WHERE {has_number} ORDER BY name")


def read_changes(pages: PagedDatabase, name: str, first: int, last: int) -> Floats:
    """Return a row of step and value for each change of a number. NaN ends the number."""
    sql = f"SELECT step, number {_ROWS_OF_NAME} AND {IN_RANGE} ORDER BY step"
    return read_table(pages, sql, range_parameters(first, last) | {"name": name})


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
    return read_table(pages, sql, range_parameters(first, last))


def read_table(pages: PagedDatabase, sql: str, parameters: SqlParameters, width: int = 2) -> Floats:
    """Run a query for `width` columns of numbers, and return them as an array with NaN for NULL."""
    rows = pages.rows(sql, parameters)
    return pages.convert(lambda: np.array(rows, np.float64).reshape(-1, width), [()])[0]
