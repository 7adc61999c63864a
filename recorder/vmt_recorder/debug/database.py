"""The one read-only connection to a `.vmtrec`. The file and the SQL may both be a stranger's."""

import shutil
import sqlite3
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from operator import length_hint
from pathlib import Path
from typing import Any

from vmt_recorder.debug.schema import check_identity, is_busy
from vmt_recorder.errors import DamageError, RecordingError, file_errors
from vmt_recorder.limits import (
    MAX_QUERY_ROWS,
    MAX_QUERY_SECONDS,
    MAX_QUERY_VALUE_BYTES,
    MAX_RECORD_BYTES,
)
from vmt_recorder.signatures import DEBUG_SUFFIX, require_kind

Parameters = Sequence[Any] | Mapping[str, Any]

_LOCK_WAIT_SECONDS = 0.9
_MOST_COLUMNS = 250
_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE}
_CHECKED_BYTES_A_SECOND = 5e6
_READING_PRAGMAS = {
    "integrity_check",
    "table_info",
    "table_xinfo",
    "table_list",
    "index_list",
    "index_info",
}


@dataclass(frozen=True, slots=True)
class QueryResult:
    """The answer to a query. `truncated` says that it had more rows than were allowed."""

    columns: tuple[str, ...]
    rows: list[tuple[Any, ...]]
    truncated: bool = False


class Database:
    """Safe to share between threads. Every statement has a deadline, and can only read."""

    def __init__(self, path: Path, *, tolerant: bool = False) -> None:
        """A `tolerant` connection opens a file that is cut short, and reads what is left."""
        require_kind(path, DEBUG_SUFFIX)
        self.path = path
        self.rolled_back = False
        self._tolerant = tolerant
        self._lock = threading.RLock()
        self._deadline = 0.0
        self._resources = ExitStack()
        self._connection: sqlite3.Connection | None = None
        try:
            self._connect(path, "ro")
            self.rows("SELECT count(*) FROM sqlite_master")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._resources.close()
            self._connection = None

    def rows(self, sql: str, parameters: Parameters = ()) -> list[tuple[Any, ...]]:
        """Run one of our own short queries. A table that the file lacks reads as empty."""
        try:
            result = self._run(sql, parameters, MAX_QUERY_ROWS, MAX_QUERY_SECONDS, MAX_RECORD_BYTES)
        except (sqlite3.Error, UnicodeDecodeError) as error:
            if str(error).startswith("no such table"):
                return []
            raise self._unreadable(error) from error
        if result.truncated:
            raise self.damaged("it answers with more rows than a recording can hold")
        return result.rows

    def query(self, sql: str, parameters: Parameters, max_rows: int, seconds: float) -> QueryResult:
        """Run a user's query."""
        try:
            return self._run(sql, parameters, max_rows, seconds, MAX_QUERY_VALUE_BYTES)
        except (sqlite3.Error, OverflowError, ValueError) as error:
            if is_busy(error):
                raise self._unreadable(error) from error
            raise RecordingError(_refusal(error, seconds)) from error

    def check_integrity(self) -> list[str]:
        """What SQLite finds wrong with the file's pages and indexes."""
        seconds = MAX_QUERY_SECONDS + self.path.stat().st_size / _CHECKED_BYTES_A_SECOND
        with self._sqlite_errors():
            rows = self._run("PRAGMA integrity_check(3)", (), 3, seconds, MAX_RECORD_BYTES).rows
        return [str(finding).splitlines()[-1] for (finding,) in rows if finding != "ok"]

    def damaged(self, cause: object) -> DamageError:
        return DamageError(
            f"{self.path} is damaged: {cause}. Run `vmt verify` on it to see what can be saved."
        )

    def _run(
        self, sql: str, parameters: Parameters, max_rows: int, seconds: float, value_bytes: int
    ) -> QueryResult:
        with self._lock:
            try:
                return self._fetch(sql, parameters, max_rows, seconds, value_bytes)
            except sqlite3.Error as error:
                if not _needs_rollback(error):
                    raise
            self._open_rolled_back_copy()
            return self._fetch(sql, parameters, max_rows, seconds, value_bytes)

    def _fetch(
        self, sql: str, parameters: Parameters, max_rows: int, seconds: float, value_bytes: int
    ) -> QueryResult:
        if self._connection is None:
            raise RecordingError(f"{self.path} has been closed. Load it again to read it.")
        self._deadline = time.monotonic() + seconds
        self._connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, value_bytes)
        with closing(self._connection.execute(sql, parameters)) as cursor:
            columns = tuple(column[0] for column in cursor.description or ())
            rows: list[tuple[Any, ...]] = []
            room = MAX_RECORD_BYTES
            for row in cursor:
                room -= sum(map(length_hint, row), 2 * len(row))
                if len(rows) >= max_rows or room < 0:
                    return QueryResult(columns, rows, truncated=True)
                rows.append(row)
        return QueryResult(columns, rows)

    def _connect(self, path: Path, mode: str) -> None:
        # An empty authority lets a Windows network path through, whose host as_uri() puts there.
        uri = path.absolute().as_uri()
        uri = uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)
        with self._sqlite_errors():
            connection = sqlite3.connect(
                f"{uri}?mode={mode}",
                timeout=_LOCK_WAIT_SECONDS,
                isolation_level=None,
                check_same_thread=False,
                uri=True,
            )
            self._connection = self._resources.enter_context(closing(connection))
            connection.text_factory = lambda data: data.decode(errors="replace")
            try:
                connection.execute(f"PRAGMA writable_schema = {self._tolerant}")
                check_identity(connection, self.path)
            except sqlite3.Error as error:
                if mode == "rw" or not _needs_rollback(error):
                    raise
                self._open_rolled_back_copy()
                return
            connection.execute("PRAGMA query_only = ON")
            connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
            connection.setlimit(sqlite3.SQLITE_LIMIT_COLUMN, _MOST_COLUMNS)
            connection.set_authorizer(_authorize)
            connection.set_progress_handler(lambda: time.monotonic() > self._deadline, 2_000)

    def _open_rolled_back_copy(self) -> None:
        """A crash mid-commit leaves a journal to undo, and the original is not ours to edit."""
        self._resources.close()
        copy = Path(self._resources.enter_context(tempfile.TemporaryDirectory())) / "run.vmtrec"
        with file_errors(self.path, "recover"):
            shutil.copyfile(f"{self.path.resolve()}-journal", f"{copy}-journal")
            shutil.copyfile(self.path, copy)
        self.rolled_back = True
        self._connect(copy, "rw")

    @contextmanager
    def _sqlite_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise self._unreadable(error) from error

    def _unreadable(self, error: Exception) -> RecordingError:
        if is_busy(error):
            return RecordingError(f"{self.path} is locked by another program. Try again shortly.")
        if _code(error) == sqlite3.SQLITE_INTERRUPT:
            return self.damaged(f"a simple query ran for {MAX_QUERY_SECONDS:g} seconds")
        return self.damaged(error)


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0)


def _needs_rollback(error: sqlite3.Error) -> bool:
    return _code(error) == sqlite3.SQLITE_READONLY_ROLLBACK


def _authorize(action: int, first: str | None, second: str | None, *_: object) -> int:
    allowed = (
        action in _READING
        or (action == sqlite3.SQLITE_FUNCTION and second != "load_extension")
        or (action == sqlite3.SQLITE_PRAGMA and str(first).lower() in _READING_PRAGMAS)
        # SQLite asks for this when it sets up json_each; the connection itself cannot write.
        or (action == sqlite3.SQLITE_UPDATE and first == "sqlite_master")
    )
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def _refusal(error: Exception, seconds: float) -> str:
    code = _code(error) & 0xFF
    if code in (sqlite3.SQLITE_AUTH, sqlite3.SQLITE_READONLY) or "cannot modify" in str(error):
        return "A recording can only be read. Use a SELECT."
    if code == sqlite3.SQLITE_INTERRUPT:
        return f"The query was stopped after {seconds:g} seconds. Narrow it to a range of steps."
    if code == sqlite3.SQLITE_TOOBIG:
        return f"The query makes a value larger than the limit of {MAX_QUERY_VALUE_BYTES:,} bytes."
    return f"The query failed: {error}."
