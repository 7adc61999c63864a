"""Reading a `.vmtrec` in short ranges of steps, so that memory use stays constant."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain
from typing import Literal, TypeVar

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.formats.vmtrec.database import Database
from vmt_recorder.formats.vmtrec.query_process import SqlParameters
from vmt_recorder.formats.vmtrec.read_only import SqlRow as SqlRow
from vmt_recorder.limits import MAX_STEP
from vmt_recorder.model.messages import DECODE_ERRORS
from vmt_recorder.model.values import Floats

T = TypeVar("T")

IN_RANGE = "step BETWEEN :first AND :last"

_PAGE_STEPS = 2_000
_PAGE_ROWS = 10_000
_SORT_COLUMNS = {"decisions": "step, agent_id", "options": "step, agent_id, rank"}
_KEY_COLUMNS = {"decisions": ("step", "id"), "options": ("step", "decision_id", "rank")}


class PagedDatabase(Database):
    """A database that is read a short range of steps (a page) at a time, to limit memory use."""

    def convert(self, build: Callable[..., T], rows: list[SqlRow]) -> list[T]:
        """Return `build(*row)` for each row. If that fails, report the file as damaged."""
        try:
            return [build(*row) for row in rows]
        except DECODE_ERRORS as error:
            raise self.damage_error("it holds a value of the wrong kind") from error

    def read(self, build: Callable[..., T], sql: str, parameters: SqlParameters = ()) -> list[T]:
        """Run a query, and return `build(*row)` for each row."""
        return self.convert(build, self.rows(sql, parameters))

    def read_integer(self, sql: str, parameters: SqlParameters = ()) -> int | None:
        """Run a query for a single integer. Return None if it gives NULL or no row."""
        found = self.read(lambda value: None if value is None else int(value), sql, parameters)
        return found[0] if found else None

    def read_range(
        self,
        build: Callable[..., T],
        sql: str,
        first_step: int | None = None,
        last_step: int | None = None,
        *,
        paged_by: str | None = None,
        **parameters: object,
    ) -> Iterator[T]:
        """Run `sql` over a range of steps, a chunk at a time, and yield `build(*row)` per row.

        For a table with many rows per step, name it in `paged_by` to size the chunks by its rows.
        """
        pages = self.read_pages(sql, first_step, last_step, paged_by, **parameters)
        return chain.from_iterable(self.convert(build, rows) for rows in pages)

    def read_numbers(
        self, columns: Sequence[str], table: str, first: int, last: int, **equal: object
    ) -> Floats:
        """Return a row of `columns` for each row in a range of steps, with NaN for NULL.

        `equal` gives the values that other columns must have.
        """
        condition = " AND ".join([IN_RANGE, *(f"{name} = :{name}" for name in equal)])
        sql = f"SELECT {', '.join(columns)} FROM {table} WHERE {condition} ORDER BY step"
        rows = list(chain.from_iterable(self.read_pages(sql, first, last, None, **equal)))
        numbers: Floats = self.convert(np.array, [(rows, np.float64)])[0]
        return numbers.reshape(-1, len(columns))

    def read_pages(
        self, sql: str, first: int | None, last: int | None, paged_by: str | None, **values: object
    ) -> Iterator[list[SqlRow]]:
        """Run `sql` as `read_range` does, and yield the unconverted rows of each chunk."""
        table, size = (paged_by, _PAGE_ROWS) if paged_by else ("steps", _PAGE_STEPS)
        return (
            self.rows(sql, values | each) for each in self._page_ranges(table, size, first, last)
        )

    def read_agent_pages(
        self,
        view: Literal["decisions", "options"],
        columns: Sequence[str],
        first_step: int | None,
        last_step: int | None,
    ) -> Iterator[list[SqlRow]]:
        """Yield a SQL view's rows in chunks of whole steps, ordered by step and agent."""
        order = _SORT_COLUMNS[view]
        sql = f"SELECT {', '.join(columns)} FROM {view} WHERE {IN_RANGE} ORDER BY {order}"
        for page in self.agent_page_ranges(first_step, last_step):
            if rows := self.rows(sql, page):
                yield rows

    def equal_agent_pages(
        self,
        other: Database,
        view: Literal["decisions", "options"],
        columns: Sequence[str],
        first_step: int,
        last_step: int,
    ) -> Iterator[int]:
        """Yield the last step of each chunk, for as long as a view's `columns` equal `other`'s.

        SQLite compares the rows, which is much faster than reading them. This stops at any damage,
        which reading the rows then reports.
        """
        same = " AND ".join(
            [f"b.{name} = a.{name}" for name in _KEY_COLUMNS[view]]
            + [f"b.{name} IS a.{name}" for name in columns]
        )
        counts = [f"SELECT count(*) FROM {db}.{view} WHERE {IN_RANGE}" for db in ("main", "other")]
        matches = f"""SELECT count(*) FROM main.{view} a CROSS JOIN other.{view} b
            WHERE a.{IN_RANGE} AND {same}"""
        sql = " UNION ".join([*counts, matches])
        with suppress(RecordingError), closing(self.joined_with(other)) as both:
            for page in self.agent_page_ranges(first_step, last_step):
                if len(both.rows(sql, page)) != 1:
                    return
                yield page["last"]

    def agent_page_ranges(self, first: int | None, last: int | None) -> Iterator[dict[str, int]]:
        """Split a range of steps into shorter ones that each have a page's worth of agents."""
        agent_count = self.read_integer(
            "SELECT coalesce((SELECT max(agent_count) FROM steps), (SELECT count(*) FROM agents))"
        )
        size = min(max(_PAGE_ROWS // (agent_count or 1), 1), _PAGE_STEPS)
        return self._page_ranges("steps", size, first, last)

    def _page_ranges(
        self, table: str, size: int, first_step: int | None, last_step: int | None
    ) -> Iterator[dict[str, int]]:
        """Split a range of steps into shorter ones that each cover about `size` table rows."""
        remaining = range_parameters(first_step, last_step)
        page_end = f"""SELECT max(step) FROM
            (SELECT step FROM {table} WHERE {IN_RANGE} ORDER BY step LIMIT {size})"""
        while (end := self.read_integer(page_end, remaining)) is not None:
            if not remaining["first"] <= end <= remaining["last"]:
                raise self.damage_error("its steps are out of order")
            yield remaining | {"last": end}
            remaining["first"] = end + 1


def range_parameters(first_step: int | None, last_step: int | None) -> dict[str, int]:
    """Return the `:first` and `:last` SQL parameters, clamped to the valid range of steps."""
    last = MAX_STEP if last_step is None else max(-1, min(int(last_step), MAX_STEP))
    return {"first": max(0, min(int(first_step or 0), MAX_STEP + 1)), "last": last}
