"""Reading the model's own numbers and text, which a `.vmtrec` stores only when they change."""

import heapq
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import Any, Literal

from vmt_recorder.formats.vmtrec.pages import IN_RANGE, PagedDatabase

StoredValue = float | str | None


class StoredModelValues:
    """The model's own values in a `.vmtrec`. A file from before format 1.2 has none."""

    def __init__(self, pages: PagedDatabase) -> None:
        self._pages = pages

    def changing_names(self, column: Literal["number", "state"]) -> list[str]:
        """Return the names of the numbers, or of the texts, that do not keep one value."""
        rows = "FROM model_rows WHERE name = code"
        first = f"SELECT {column} {rows} ORDER BY step LIMIT 1"
        other = f"SELECT 1 {rows} AND {column} IS NOT ({first})"
        sql = f"SELECT name FROM attribute_names WHERE EXISTS ({other}) ORDER BY name"
        return self._pages.read(str, sql)

    def rows(
        self, names: Iterable[str], first_step: int, last_step: int
    ) -> Iterator[tuple[int, str, StoredValue]]:
        """Iterate over (step, name, value) for each step, by step. Text wins over a number."""
        sql = f"""SELECT step, name, coalesce(state, value) FROM model_values
            WHERE name = :name AND {IN_RANGE} ORDER BY step"""
        steps = first_step, last_step
        series = (self._pages.read_range(_parse_row, sql, *steps, name=name) for name in names)
        return heapq.merge(*series, key=itemgetter(0))


def _parse_row(step: Any, name: Any, value: Any) -> tuple[int, str, StoredValue]:
    return int(step), str(name), value if isinstance(value, str) else value + 0
