"""Reading the model's own numbers and text, which a `.vmtrec` stores only when they change."""

from collections.abc import Iterator
from itertools import chain, groupby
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


class StoredModelValues:
    """The model's own values in a `.vmtrec`. A file from before format 1.2 has none."""

    def __init__(self, pages: PagedDatabase) -> None:
        self._pages = pages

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
        for page in self._pages_of_rows("value", first + 1, last):
            for step, rows in groupby(page, itemgetter(0)):
                yield step, {names[code]: value for _, code, value in rows if code in names}

    def columns(self, steps: Ints, part: Literal["number", "state"]) -> dict[str, NDArray[Any]]:
        """Return each changing number, or each changing text, at each of these ascending steps."""
        names, codes = self.changing_names(part), self._codes()
        layout = [
            ("step", np.int64),
            ("code", np.int64),
            ("value", float if part == "number" else object),
        ]
        if not (names and len(steps)):
            return {name: np.array([], layout)["value"] for name in names}
        first, start = int(steps[0]), self.at(int(steps[0]), part)
        # The plus keeps SQLite from using the index, which is slower if most rows are wanted.
        wanted = (
            f"{'+' if part == 'number' else ''}name IN ({', '.join(str(codes[n]) for n in names)})"
        )
        pages = chain(
            [[(first, codes[name], start.get(name)) for name in names]],
            self._pages_of_rows(part, first + 1, int(steps[-1]), wanted),
        )
        rows = np.concatenate(
            [self._pages.convert(np.array, [(page, layout)])[0] for page in pages]
        )
        columns, row_codes = {}, rows["code"].copy()
        for name in names:
            own = rows[row_codes == codes[name]]
            columns[name] = own["value"][own["step"].searchsorted(steps, "right") - 1]
        return columns

    def _codes(self) -> dict[str, int]:
        sql = "SELECT name, code FROM attribute_names"
        return dict(self._pages.read(lambda name, code: (str(name), int(code)), sql))

    def _pages_of_rows(
        self, part: Part, first: int, last: int, condition: str = "1"
    ) -> Iterator[list[SqlRow]]:
        """Yield the changes in a range as lists of (step, name's code, value), in whole steps."""
        sql = f"""SELECT step, name, {_EXPRESSIONS[part]} FROM model_rows
            WHERE {IN_RANGE} AND {condition} ORDER BY step"""
        return self._pages.read_pages(sql, first, last, paged_by="model_rows")
