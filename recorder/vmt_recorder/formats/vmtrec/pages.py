"""Reading a `.vmtrec` a short range of steps at a time, so that memory stays flat."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, Literal, TypeVar

from vmt_recorder.formats.vmtrec.database import Database, Parameters
from vmt_recorder.limits import MAX_STEP
from vmt_recorder.model.messages import MALFORMED

T = TypeVar("T")
Row = tuple[Any, ...]

BETWEEN = "step BETWEEN :first AND :last"

_PAGE_STEPS = 2_000
_PAGE_ROWS = 10_000
_ORDER = {"decisions": "step, agent_id", "options": "step, agent_id, rank"}


class Pages:
    """Our own queries. A row that `build` cannot use is reported as damage to the file."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def convert(self, build: Callable[..., T], rows: list[Row]) -> list[T]:
        try:
            return [build(*row) for row in rows]
        except MALFORMED as error:
            raise self._database.damaged("it holds a value of the wrong kind") from error

    def read(self, build: Callable[..., T], sql: str, parameters: Parameters = ()) -> list[T]:
        return self.convert(build, self._database.rows(sql, parameters))

    def integer(self, sql: str, parameters: Parameters = ()) -> int | None:
        found = self.read(lambda value: None if value is None else int(value), sql, parameters)
        return found[0] if found else None

    def each(
        self,
        build: Callable[..., T],
        sql: str,
        first_step: int | None,
        last_step: int | None,
        *,
        crowded: str | None = None,
        **parameters: object,
    ) -> Iterator[T]:
        """Run `sql` on short ranges in turn. A `crowded` table has many rows a step."""
        table, size = (crowded, _PAGE_ROWS) if crowded else ("steps", _PAGE_STEPS)
        ranges = self._ranges(table, size, first_step, last_step)
        return chain.from_iterable(self.read(build, sql, parameters | each) for each in ranges)

    def of_agents(
        self,
        view: Literal["decisions", "options"],
        columns: Sequence[str],
        first_step: int | None,
        last_step: int | None,
    ) -> Iterator[list[Row]]:
        """Plain rows, in order of step and agent. A page holds whole steps, and is never empty."""
        crowd = self.integer(
            "SELECT coalesce((SELECT max(agent_count) FROM steps), (SELECT count(*) FROM agents))"
        )
        size = min(max(_PAGE_ROWS // (crowd or 1), 1), _PAGE_STEPS)
        sql = f"SELECT {', '.join(columns)} FROM {view} WHERE {BETWEEN} ORDER BY {_ORDER[view]}"
        for page in self._ranges("steps", size, first_step, last_step):
            if rows := self._database.rows(sql, page):
                yield rows

    def _ranges(
        self, table: str, size: int, first_step: int | None, last_step: int | None
    ) -> Iterator[dict[str, int]]:
        left = bounds(first_step, last_step)
        page_end = f"""SELECT max(step) FROM
            (SELECT step FROM {table} WHERE {BETWEEN} ORDER BY step LIMIT {size})"""
        while (end := self.integer(page_end, left)) is not None:
            if not left["first"] <= end <= left["last"]:
                raise self._database.damaged("its steps are out of order")
            yield left | {"last": end}
            left["first"] = end + 1


def bounds(first_step: int | None, last_step: int | None) -> dict[str, int]:
    """The parameters of `BETWEEN`, kept within what SQLite can hold."""
    last = MAX_STEP if last_step is None else max(-1, min(int(last_step), MAX_STEP))
    return {"first": max(0, min(int(first_step or 0), MAX_STEP + 1)), "last": last}
