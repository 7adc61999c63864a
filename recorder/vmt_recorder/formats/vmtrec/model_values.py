"""Reading the model's own numbers and text, which a `.vmtrec` stores only when they change."""

from collections.abc import Collection, Iterator
from itertools import chain, groupby, zip_longest
from operator import itemgetter
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from vmt_recorder.formats.vmtrec.pages import IN_RANGE, PagedDatabase, SqlRow
from vmt_recorder.model.values import Ints

StoredValue = float | str | None
StoredValues = dict[str, StoredValue]
Part = Literal["number", "state", "value"]
"""What to read of a model value: its number, its text, or its text if it has both."""

_EXPRESSIONS = {"number": "number", "state": "state", "value": "coalesce(state, number)"}
_ROWS_OF_NAME = "FROM model_rows WHERE name = code"
_MAX_NAMES_BY_INDEX = 4


class StoredModelValues:
    """The model's own values in a `.vmtrec`. A file from before format 1.2 has none."""

    def __init__(self, pages: PagedDatabase) -> None:
        self._pages = pages

    def number_names(self) -> list[str]:
        """Return the names of the numbers and dates, whether or not they change."""
        has_number = f"EXISTS (SELECT 1 {_ROWS_OF_NAME} AND number NOTNULL)"
        sql = f"SELECT name FROM attribute_names WHERE {has_number} ORDER BY name"
        return self._pages.read(str, sql)

    def changing_names(self, part: Part) -> list[str]:
        """Return the names of the values that do not stay as they were first set."""
        value = _EXPRESSIONS[part]
        first = f"SELECT {value} {_ROWS_OF_NAME} ORDER BY step LIMIT 1"
        changes = f"EXISTS (SELECT 1 {_ROWS_OF_NAME} AND {value} IS NOT ({first}))"
        if part == "state":
            # Most rows are numbers, which one scan of the table rules out faster than the index.
            changes = f"code IN (SELECT name FROM model_rows WHERE state NOTNULL) AND {changes}"
        sql = f"SELECT name FROM attribute_names WHERE {changes} ORDER BY name"
        return self._pages.read(str, sql)

    def at(self, step: int, part: Part = "value") -> StoredValues:
        """Return the values that the model had at a step."""
        latest = f"""SELECT {_EXPRESSIONS[part]} {_ROWS_OF_NAME} AND step <= ?
            ORDER BY step DESC LIMIT 1"""
        rows = self._pages.rows(f"SELECT name, ({latest}) FROM attribute_names", [int(step)])
        return {str(name): value for name, value in rows if isinstance(value, int | float | str)}

    def changes(self, first: int, last: int) -> Iterator[tuple[int, StoredValues]]:
        """Yield all the values at step `first`, and then each later step's changed values."""
        yield first, self.at(first)
        names = {code: name for name, code in self._codes().items()}
        for page in self._pages_of_changes(first + 1, last):
            for step, rows in groupby(page, itemgetter(0)):
                yield step, {names[code]: value for _, code, value in rows if code in names}

    def last_step_alike(self, other: "StoredModelValues", first: int, last: int) -> int:
        """Return a step through which two files that agree at step `first` store the same changes.

        This is much faster than comparing `changes`, but may stop well before a difference.
        """
        if self._codes() == other._codes():
            pages = (each._pages_of_changes(first + 1, last) for each in (self, other))
            for ours, theirs in zip_longest(*pages):
                if ours != theirs:
                    return first
                first = ours[-1][0]
            return last
        return first

    def columns(
        self, names: Collection[str], steps: Ints, part: Part = "number"
    ) -> dict[str, NDArray[Any]]:
        """Return each named value at each of these ascending steps, NaN or None if it has none."""
        value_type = float if part == "number" else object
        if not (names and len(steps)):
            return {name: np.array([], value_type) for name in names}
        first, codes = int(steps[0]), self._codes()
        at_first = self.at(first, part)
        # The plus keeps SQLite from using the index, which is slower if most rows are wanted.
        plus = "+" if part == "number" and len(names) > _MAX_NAMES_BY_INDEX else ""
        sql = _changes_sql(part, f"{plus}name IN ({', '.join(str(codes[n]) for n in names)})")
        pages = chain(
            [[(first, codes[name], at_first.get(name)) for name in names]],
            self._pages.read_pages(sql, first + 1, int(steps[-1]), "model_rows" if plus else None),
        )
        layout = [("step", np.int64), ("code", np.int64), ("value", value_type)]
        rows = np.concatenate([self._pages.convert(np.array, [(p, layout)])[0] for p in pages])
        columns, row_codes = {}, rows["code"].copy()
        for name in names:
            own = rows[row_codes == codes[name]]
            columns[name] = own["value"][own["step"].searchsorted(steps, "right") - 1]
        return columns

    def _codes(self) -> dict[str, int]:
        sql = "SELECT name, code FROM attribute_names"
        return dict(self._pages.read(lambda name, code: (str(name), int(code)), sql))

    def _pages_of_changes(self, first: int, last: int) -> Iterator[list[SqlRow]]:
        return self._pages.read_pages(_changes_sql("value"), first, last, paged_by="model_rows")


def _changes_sql(part: Part, condition: str = "1") -> str:
    """Return the query for the (step, name's code, value) of each change in a range of steps."""
    return f"""SELECT step, name, {_EXPRESSIONS[part]} FROM model_rows
        WHERE {IN_RANGE} AND {condition} ORDER BY step"""
