"""Checking the structure of a `.vmtrec`, and copying what is readable of a damaged one."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Self

from vmt_recorder.errors import DamageError, RecordingError
from vmt_recorder.formats.vmtrec.database import Database
from vmt_recorder.formats.vmtrec.schema import AGENT_BITS, metadata_from, metadata_rows
from vmt_recorder.formats.vmtrec.store import Store
from vmt_recorder.model.messages import MALFORMED
from vmt_recorder.model.records import RecordingLevel

_PAGE_KEYS = 4_096
_LARGEST_KEY = 2**63 - 1
_DECISIONS = f"BETWEEN :step << {AGENT_BITS} AND ((:step + 1) << {AGENT_BITS}) - 1"
_DROPS = {
    "summary": ["UPDATE steps SET agent_count = NULL, trade_count = NULL WHERE step = :step"],
    "decisions": [
        f"DELETE FROM decision_rows WHERE id {_DECISIONS}",
        f"DELETE FROM option_rows WHERE decision_id {_DECISIONS}",
    ],
    "trades": ["DELETE FROM trades WHERE step = :step"],
    "transfers": ["DELETE FROM transfers WHERE step = :step"],
    "snapshot": ["DELETE FROM snapshots WHERE step = :step"],
}


def structural_faults(path: Path) -> list[str]:
    try:
        with closing(Database(path)) as database:
            findings = database.check_integrity()
            faults = [f"{path} is damaged: {finding}." for finding in findings]
            if database.rolled_back:
                faults.append(f"{path} was left in the middle of a commit, and needs its -journal.")
            return faults
    except DamageError as error:
        return [str(error)]


class Salvage:
    """A new `.vmtrec` that is filled from a damaged one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._store = Store(path, existing=False)
        self._connection = self._store.connection
        self._connection.execute("PRAGMA synchronous = OFF")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    def copy_from(self, source: Path, from_frames: dict[str, Any]) -> dict[str, Any]:
        """Copy every readable row. Returns the metadata, or nothing if the file will not open."""
        try:
            database = Database(source, tolerant=True)
        except RecordingError:
            return {}
        with closing(database), self._store.errors():
            self._connection.execute("BEGIN")
            for table, columns in self._tables():
                marks = ", ".join("?" * len(columns))
                insert = f"INSERT OR IGNORE INTO {table} VALUES ({marks})"
                for row in _readable_rows(database, table, columns):
                    with suppress(sqlite3.IntegrityError):
                        self._connection.execute(insert, row)
            self._connection.execute(
                f"INSERT OR IGNORE INTO steps (step) SELECT id >> {AGENT_BITS} FROM decision_rows"
            )
            metadata = _readable_metadata(database) | from_frames
            if metadata.get("recording_level") not in list(RecordingLevel.__members__):
                metadata["recording_level"] = self._apparent_level().name
            self._connection.executemany(
                "INSERT INTO metadata VALUES (?, ?, ?)", metadata_rows(metadata)
            )
            self._connection.commit()
        return metadata

    def drop(self, part: str, step: int) -> None:
        """Remove a step's "summary", "decisions", "trades", "transfers" or "snapshot"."""
        with self._store.errors():
            for sql in _DROPS[part]:
                self._connection.execute(sql, {"step": step})

    def _tables(self) -> list[tuple[str, list[str]]]:
        names = "SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'metadata'"
        return [
            (name, [column[1] for column in self._connection.execute(f"PRAGMA table_info({name})")])
            for (name,) in self._connection.execute(names).fetchall()
        ]

    def _apparent_level(self) -> RecordingLevel:
        tables = ("steps", "decision_rows", "option_rows", "calls")
        held = (
            level
            for level, table in zip(RecordingLevel, tables, strict=True)
            if self._connection.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchall()
        )
        return max(held, default=RecordingLevel.SUMMARY)


def _readable_metadata(database: Database) -> dict[str, Any]:
    metadata: dict[str, Any] = {}
    for row in _attempt(database, "SELECT key, value, is_json FROM metadata", []) or ():
        with suppress(*MALFORMED):
            metadata |= metadata_from([row])
    return metadata


def _attempt(database: Database, sql: str, parameters: list[Any]) -> list[tuple[Any, ...]] | None:
    try:
        return database.rows(sql, parameters)
    except DamageError:
        return None


def _readable_rows(database: Database, table: str, columns: list[str]) -> Iterator[tuple[Any, ...]]:
    if table != "metrics":
        yield from _walk(database, table, columns, columns[0], "1", [])
        return
    name = ""
    following = "SELECT min(name) FROM metrics WHERE name > ?"
    while found := _attempt(database, following, [name]):
        earlier, (name,) = name, found[0]
        if not isinstance(name, str) or name <= earlier:
            return
        yield from _walk(database, table, columns, "step", "name = ?", [name])


def _walk(
    database: Database, table: str, columns: list[str], key: str, where: str, given: list[Any]
) -> Iterator[tuple[Any, ...]]:
    """The rows in order of an integer key, in pages that shrink near damage and then leap it."""
    source = f"FROM {table} WHERE {where} AND {key} >= ?"

    def page_from(start: int, size: int) -> tuple[int | None, list[tuple[Any, ...]]] | None:
        last = f"SELECT max({key}) FROM (SELECT {key} {source} ORDER BY {key} LIMIT {size})"
        found = _attempt(database, last, [*given, start])
        if found == [] or (found and found[0][0] is None):
            return None, []
        if found is None or not isinstance(end := found[0][0], int) or end < start:
            return None
        rows = _attempt(
            database, f"SELECT {', '.join(columns)} {source} AND {key} <= ?", [*given, start, end]
        )
        return None if rows is None else (end, rows)

    start, size = 0, _PAGE_KEYS
    while start < _LARGEST_KEY:
        page = page_from(start, size)
        if page is None and size > 1:
            size //= 4
        elif page is None:
            start = _past_damage(start, lambda at: page_from(at, 1) is not None)
        elif page[0] is None:
            return
        else:
            yield from page[1]
            start, size = page[0] + 1, min(size * 4, _PAGE_KEYS)


def _past_damage(bad: int, readable: Callable[[int], bool]) -> int:
    """A key after `bad` from which reading works again, as close to it as can be found."""
    leap = 1
    while bad + leap < _LARGEST_KEY and not readable(bad + leap):
        bad, leap = bad + leap, leap * 2
    good = min(bad + leap, _LARGEST_KEY)
    while good - bad > 1:
        middle = (bad + good) // 2
        bad, good = (bad, middle) if readable(middle) else (middle, good)
    return good
