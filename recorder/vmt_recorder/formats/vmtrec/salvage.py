"""Checking the structure of a `.vmtrec`, and copying the readable rows of a damaged one."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from vmt_recorder.errors import DamageError, RecordingError
from vmt_recorder.formats.vmtrec.database import Database
from vmt_recorder.formats.vmtrec.read_only import SqlRow
from vmt_recorder.formats.vmtrec.schema import (
    AGENT_BITS,
    SELECT_METADATA,
    decision_id_range,
    metadata_rows,
    parse_metadata,
)
from vmt_recorder.formats.vmtrec.store import WriteConnection
from vmt_recorder.model.messages import DECODE_ERRORS
from vmt_recorder.model.records import RecordingLevel

_PAGE_KEYS = 4_096
_MAX_KEY = 2**63 - 1
_SELECT_TABLE_NAMES = "SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'metadata'"
_DECISION_ID_RANGE = decision_id_range(":step", ":step")
_DELETE_STATEMENTS = {
    "summary": ["UPDATE steps SET agent_count = NULL, trade_count = NULL WHERE step = :step"],
    "decisions": [
        f"DELETE FROM decision_rows WHERE id {_DECISION_ID_RANGE}",
        f"DELETE FROM option_rows WHERE decision_id {_DECISION_ID_RANGE}",
    ],
    "trades": ["DELETE FROM trades WHERE step = :step"],
    "transfers": ["DELETE FROM transfers WHERE step = :step"],
    "snapshot": ["DELETE FROM snapshots WHERE step = :step"],
}


def find_structural_faults(path: Path) -> list[str]:
    """Return a sentence for each SQLite-level fault in the file, such as a damaged page."""
    try:
        with closing(Database(path)) as database:
            findings = database.check_integrity()
            faults = [f"{path} is damaged: {finding}." for finding in findings]
            if database.rolled_back:
                faults.append(f"{path} was left in the middle of a commit, and needs its -journal.")
            return faults
    except DamageError as error:
        return [str(error)]


class SalvageWriter(WriteConnection):
    """Writes a new `.vmtrec` from the readable rows of a damaged one."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, existing=False)
        self.connection.execute("PRAGMA synchronous = OFF")

    def copy_from(self, source: Path, metadata_overrides: dict[str, Any]) -> dict[str, Any]:
        """Copy every readable row of `source`. Return its metadata, or {} if it will not open."""
        try:
            database = Database(source, tolerant=True)
        except RecordingError:
            return {}
        with closing(database), self.errors():
            self.connection.execute("BEGIN")
            for (table,) in self.connection.execute(_SELECT_TABLE_NAMES).fetchall():
                columns = [row[1] for row in self.connection.execute(f"PRAGMA table_info({table})")]
                placeholders = ", ".join("?" * len(columns))
                insert = f"INSERT OR IGNORE INTO {table} VALUES ({placeholders})"
                for row in _readable_rows(database, table, columns):
                    with suppress(sqlite3.IntegrityError):
                        self.connection.execute(insert, row)
            self.connection.execute(
                f"INSERT OR IGNORE INTO steps (step) SELECT id >> {AGENT_BITS} FROM decision_rows"
            )
            metadata = _readable_metadata(database) | metadata_overrides
            if metadata.get("recording_level") not in list(RecordingLevel.__members__):
                metadata["recording_level"] = self._infer_recording_level().name
            rows = metadata_rows(metadata)
            self.connection.executemany("INSERT INTO metadata VALUES (?, ?, ?)", rows)
            self.connection.commit()
        return metadata

    def drop(self, part: str, step: int) -> None:
        """Delete a step's "summary", "decisions", "trades", "transfers" or "snapshot"."""
        with self.errors():
            for sql in _DELETE_STATEMENTS[part]:
                self.connection.execute(sql, {"step": step})

    def _infer_recording_level(self) -> RecordingLevel:
        tables = ("steps", "decision_rows", "option_rows", "calls")
        highest = RecordingLevel.SUMMARY
        for level, table in zip(RecordingLevel, tables, strict=True):
            if self.connection.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchall():
                highest = level
        return highest


def _readable_metadata(database: Database) -> dict[str, Any]:
    metadata: dict[str, Any] = {}
    for row in _query_or_none(database, SELECT_METADATA, []) or ():
        with suppress(*DECODE_ERRORS):
            metadata |= parse_metadata([row])
    return metadata


def _query_or_none(database: Database, sql: str, parameters: list[Any]) -> list[SqlRow] | None:
    try:
        return database.rows(sql, parameters)
    except DamageError:
        return None


def _readable_rows(database: Database, table: str, columns: list[str]) -> Iterator[SqlRow]:
    if table != "metrics":
        yield from _scan_table(database, table, columns, columns[0], "1", [])
        return
    name = ""
    following = "SELECT min(name) FROM metrics WHERE name > ?"
    while found := _query_or_none(database, following, [name]):
        earlier, (name,) = name, found[0]
        if not isinstance(name, str) or name <= earlier:
            return
        yield from _scan_table(database, table, columns, "step", "name = ?", [name])


def _scan_table(
    database: Database, table: str, columns: list[str], key: str, where: str, arguments: list[Any]
) -> Iterator[SqlRow]:
    """Yield a table's readable rows by integer `key`, in chunks that shrink to skip damage."""
    source = f"FROM {table} WHERE {where} AND {key} >= ?"

    def page_from(start: int, size: int) -> tuple[int | None, list[SqlRow]] | None:
        last = f"SELECT max({key}) FROM (SELECT {key} {source} ORDER BY {key} LIMIT {size})"
        found = _query_or_none(database, last, [*arguments, start])
        if found == [] or (found and found[0][0] is None):
            return None, []
        if found is None or not isinstance(end := found[0][0], int) or end < start:
            return None
        sql = f"SELECT {', '.join(columns)} {source} AND {key} <= ?"
        rows = _query_or_none(database, sql, [*arguments, start, end])
        return None if rows is None else (end, rows)

    start, size = 0, _PAGE_KEYS
    while start < _MAX_KEY:
        page = page_from(start, size)
        if page is None and size > 1:
            size //= 4
        elif page is None:
            start = _next_readable_key(start, lambda at: page_from(at, 1) is not None)
        elif page[0] is None:
            return
        else:
            yield from page[1]
            start, size = page[0] + 1, min(size * 4, _PAGE_KEYS)


def _next_readable_key(bad: int, readable: Callable[[int], bool]) -> int:
    """Return the first key after `bad` that is readable again, by exponential and binary search."""
    stride = 1
    while bad + stride < _MAX_KEY and not readable(bad + stride):
        bad, stride = bad + stride, stride * 2
    good = min(bad + stride, _MAX_KEY)
    while good - bad > 1:
        middle = (bad + good) // 2
        bad, good = (bad, middle) if readable(middle) else (middle, good)
    return good
