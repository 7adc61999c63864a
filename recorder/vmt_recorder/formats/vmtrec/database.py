"""Read-only access to a `.vmtrec`, with limits that make untrusted files and SQL safe."""

import marshal
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from operator import length_hint
from pathlib import Path
from typing import Any, TypeVar

from vmt_recorder.errors import DamageError, RecordingError, file_errors, file_replaced_error
from vmt_recorder.formats.vmtrec.query_process import QueryProcess, SqlParameters, adapt_parameters
from vmt_recorder.formats.vmtrec.read_only import (
    LOCK_WAIT_SECONDS,
    SqlRow,
    connect,
    decode_any_text,
    restrict_to_reading,
)
from vmt_recorder.formats.vmtrec.schema import check_format, is_busy
from vmt_recorder.limits import (
    MAX_QUERY_MEMORY_BYTES,
    MAX_QUERY_RESULT_BYTES,
    MAX_QUERY_ROWS,
    MAX_QUERY_SECONDS,
    MAX_QUERY_VALUE_BYTES,
    MAX_RECORD_BYTES,
)
from vmt_recorder.signatures import DEBUG_SUFFIX, require_format, sqlite_uri
from vmt_recorder.temporary_folders import scratch_folder
from vmt_recorder.wording import repair_command

T = TypeVar("T")

_CHECKED_BYTES_PER_SECOND = 5e6
_MAX_JOURNAL_RETRIES = 100
_TIMER_RANGE_SECONDS = 0.001, 1e6
_SHORT_VALUE_BYTES = 2_048
"""SQLite's limit on the length of a value during the first attempt at a query.

With short values, many rows can safely be fetched at once. If a value is longer, the query is run
again in smaller batches.
"""


@dataclass(frozen=True, slots=True)
class QueryResult:
    """The result of a SQL query. `truncated` is True if rows were cut off by a size limit."""

    columns: tuple[str, ...]
    rows: list[tuple[Any, ...]]
    truncated: bool = False


class Database:
    """A thread-safe, read-only SQLite connection on which every statement has a time limit.

    It keeps reading the file that it opened, even if another file later takes that name.
    """

    def __init__(self, path: Path, *, tolerant: bool = False, other: Path | None = None) -> None:
        """Open the file. With `tolerant`, open even a truncated file and read what remains.

        Queries can also read the tables of a second file, `other`, under that name.
        """
        require_format(path, DEBUG_SUFFIX)
        self.path = path
        self.rolled_back = False
        self._tolerant, self._other = tolerant, other
        self._lock, self._query_lock = threading.RLock(), threading.RLock()
        self._deadline = 0.0
        self._closed = False
        self._resources = ExitStack()
        self._process: QueryProcess | None = None
        self._run_id: list[SqlRow] = []
        self._checked_ns = 0
        """The file's modification time when its run id was last verified."""
        try:
            self._connect(path, "ro")
            with self._translate_sqlite_errors():
                self._read_with_recovery(self._configure)
            self.rows("SELECT count(*) FROM sqlite_master")
            with suppress(DamageError):
                self._run_id = self.rows("SELECT value FROM metadata WHERE key = 'run_id' LIMIT 1")
        except BaseException:
            self.close()
            raise

    @property
    def is_overwritten(self) -> bool:
        """Whether another run has been copied over the open file in place, as `cp` does."""
        if not self._run_id:
            return False
        try:
            now = self._file.stat()
        except OSError:
            return False
        if now.st_mtime_ns == self._checked_ns or not os.path.samestat(now, self._opened_stat):
            return False
        # Our own connection could answer from its cache of the earlier file.
        try:
            with closing(Database(self._file)) as fresh:
                if fresh._run_id != self._run_id:
                    return True
        except RecordingError as error:
            return not (isinstance(error.__cause__, Exception) and is_busy(error.__cause__))
        self._checked_ns = now.st_mtime_ns
        return False

    def joined_with(self, other: "Database") -> "Database":
        """Open this file again, with the tables of `other` under that name too."""
        if replaced := next((each for each in (self, other) if each.is_overwritten), None):
            raise file_replaced_error(replaced.path)
        with self._require_same_file(), other._require_same_file():
            return Database(self._file, other=other._file)

    def close(self) -> None:
        """Close the database, and abort any query that another thread is waiting for."""
        self._closed = True
        if process := self._process:
            process.kill()
        with self._query_lock, self._lock:
            self._end_query_process()
            self._resources.close()

    def rows(self, sql: str, parameters: SqlParameters = ()) -> list[SqlRow]:
        """Run a short internal query and return its rows. A missing table reads as empty."""
        try:
            return self._read_with_recovery(
                lambda: self._fetch_rows(sql, parameters, MAX_QUERY_SECONDS)
            )
        except (sqlite3.Error, UnicodeDecodeError) as error:
            if str(error).startswith("no such table"):
                return []
            raise self._to_recording_error(error) from error

    def query(
        self,
        sql: str,
        parameters: SqlParameters,
        max_rows: int,
        seconds: float,
        max_bytes: int = MAX_QUERY_RESULT_BYTES,
    ) -> QueryResult:
        """Run a user's query in a reusable subprocess. Only one query runs at a time."""
        try:
            request = sql, adapt_parameters(sql, parameters), float(max_rows), max_bytes
            with self._query_lock:
                return self._read_with_recovery(lambda: self._query_subprocess(request, seconds))
        except (sqlite3.Error, OverflowError, ValueError, MemoryError) as error:
            if is_busy(error):
                raise self._to_recording_error(error) from error
            raise RecordingError(_query_error_message(error)) from error

    def check_integrity(self) -> list[str]:
        """Run SQLite's integrity check, and return up to three problems that it finds."""
        seconds = MAX_QUERY_SECONDS + self._opened_stat.st_size / _CHECKED_BYTES_PER_SECOND
        with self._translate_sqlite_errors():
            sql = "PRAGMA integrity_check(3)"
            rows = self._read_with_recovery(lambda: self._fetch_rows(sql, (), seconds))
        return [str(finding).splitlines()[-1] for (finding,) in rows if finding != "ok"]

    def damage_error(self, cause: object) -> DamageError:
        """Return the error that says that the file is damaged, and how to repair it."""
        return DamageError(
            f"{self.path} is damaged: {cause}. "
            f"Run `{repair_command(self.path)}` to keep what can be read."
        )

    def _require_open(self) -> None:
        if self._closed:
            raise RecordingError(f"{self.path} has been closed. Load it again to read it.")

    def _fetch_rows(self, sql: str, parameters: SqlParameters, seconds: float) -> list[SqlRow]:
        with self._lock:
            self._require_open()
            self._deadline = time.monotonic() + seconds
            try:
                return self._fetch_within_limits(sql, parameters, _SHORT_VALUE_BYTES, str)
            except sqlite3.Error as error:
                # An error with no code is Python's own, about text that is not valid UTF-8.
                if _sqlite_error_code(error) not in (0, sqlite3.SQLITE_TOOBIG):
                    raise
            return self._fetch_within_limits(sql, parameters, MAX_RECORD_BYTES, decode_any_text)

    def _fetch_within_limits(
        self, sql: str, parameters: SqlParameters, value_bytes: int, decode: Callable[[bytes], str]
    ) -> list[SqlRow]:
        """Run a query, taking as many rows at a time as are safe with values of `value_bytes`."""
        self._connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, value_bytes)
        self._connection.text_factory = decode
        rows: list[SqlRow] = []
        bytes_left = MAX_RECORD_BYTES
        with closing(self._connection.execute(sql, parameters)) as cursor:
            width = len(cursor.description or ()) or 1
            size = max(min(2 * MAX_RECORD_BYTES // (width * value_bytes), MAX_QUERY_ROWS + 1), 1)
            while len(batch := cursor.fetchmany(size)) == size:
                rows += batch
                bytes_left -= sum(map(length_hint, chain.from_iterable(batch)), 2 * width * size)
                if len(rows) > MAX_QUERY_ROWS or bytes_left < 0:
                    raise self.damage_error("it answers with more rows than a recording can hold")
        return rows + batch

    def _query_subprocess(self, request: SqlRow, seconds: float) -> QueryResult:
        shortest, longest = _TIMER_RANGE_SECONDS
        start = time.monotonic()
        try:
            timer = min(max(float(seconds), shortest), longest)
            batches = self._ensure_query_process().request("query", *request, timer)
        except ChildProcessError as error:
            self._require_open()
            raise RecordingError(
                f"The query was stopped after {seconds:g} seconds. Narrow it to a range of steps."
                if time.monotonic() - start >= seconds
                else "The query's process was ended before it had an answer. Try again."
            ) from error
        columns, _, truncated = batches[-1]
        # Unmarshal only now, outside the query's time limit, freeing each batch as it is read.
        rows: list[SqlRow] = []
        while batches:
            rows += marshal.loads(batches.pop(0)[1])
        return QueryResult(columns, rows, truncated)

    def _ensure_query_process(self) -> QueryProcess:
        self._require_open()
        if self._process is None or not self._process.is_running:
            self._end_query_process()
            with file_errors(self.path, "start a process to query"):
                self._process = process = QueryProcess()
            try:
                limits = MAX_QUERY_MEMORY_BYTES, MAX_QUERY_VALUE_BYTES
                with self._require_same_file():
                    process.request("open", sqlite_uri(self._file, "ro"), *limits)
                self._require_open()
            except BaseException:
                self._end_query_process()
                raise
        return self._process

    def _end_query_process(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            process.close()

    def _connect(self, path: Path, mode: str) -> None:
        with file_errors(path, "read"):
            self._file, self._opened_stat = path.resolve(), path.stat()
        self._checked_ns = self._opened_stat.st_mtime_ns
        with self._translate_sqlite_errors(), self._require_same_file():
            connection = connect(sqlite_uri(self._file, mode))
            self._connection = self._resources.enter_context(closing(connection))

    def _configure(self) -> None:
        """Check the file's format, make the connection read-only, and set its limits."""
        connection = self._connection
        # Opening a file that needs rolling back comes here twice.
        connection.set_authorizer(None)
        connection.set_progress_handler(None, 0)
        connection.execute(f"PRAGMA writable_schema = {self._tolerant}")
        check_format(connection, self.path)
        if self._other is not None:
            connection.execute("ATTACH ? AS other", [sqlite_uri(self._other, "ro")])
        restrict_to_reading(connection)
        connection.set_progress_handler(lambda: time.monotonic() > self._deadline, 2_000)

    def _read_with_recovery(self, read: Callable[[], T]) -> T:
        """Call `read`, recovering from or waiting out a SQLite journal that blocks it.

        SQLite finds a journal by name, so it may belong to another file that has replaced this one.
        """
        if self.is_overwritten:
            raise file_replaced_error(self.path)
        for _ in range(_MAX_JOURNAL_RETRIES):
            try:
                return read()
            except sqlite3.Error as error:
                if _sqlite_error_code(error) != sqlite3.SQLITE_READONLY_ROLLBACK:
                    raise
            if self._is_file_replaced_or_gone():
                time.sleep(LOCK_WAIT_SECONDS / _MAX_JOURNAL_RETRIES)
            else:
                self._open_rolled_back_copy()
        raise file_replaced_error(self.path)

    def _open_rolled_back_copy(self) -> None:
        """Roll back a crashed commit in a temporary copy, and read from that copy instead."""
        with self._query_lock, self._lock, ExitStack() as undo:
            self._require_open()
            if self.rolled_back:
                return
            with file_errors(self.path, "recover"), self._require_same_file():
                copy = undo.enter_context(scratch_folder("recovery")) / "run.vmtrec"
                # A subprocess copies the files, since closing them here would drop our locks.
                with closing(QueryProcess()) as process:
                    for suffix in ("-journal", ""):
                        process.request("copy", f"{self._file}{suffix}", f"{copy}{suffix}")
            self._end_query_process()
            self._resources.close()
            self._resources.push(undo.pop_all())
            self.rolled_back = True
            self._connect(copy, "rw")
            self._configure()

    def _is_file_replaced_or_gone(self) -> bool:
        try:
            return not os.path.samestat(self._file.stat(), self._opened_stat)
        except OSError:
            return True

    @contextmanager
    def _require_same_file(self) -> Iterator[None]:
        """Raise an error after the block if the file's path now refers to a different file."""
        try:
            yield
        finally:
            if self._is_file_replaced_or_gone():
                raise file_replaced_error(self.path)

    @contextmanager
    def _translate_sqlite_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise self._to_recording_error(error) from error

    def _to_recording_error(self, error: Exception) -> RecordingError:
        if is_busy(error):
            return RecordingError(f"{self.path} is locked by another program. Try again shortly.")
        if _sqlite_error_code(error) == sqlite3.SQLITE_INTERRUPT:
            return self.damage_error(f"a simple query ran for {MAX_QUERY_SECONDS:g} seconds")
        if str(error).startswith("no such function: json"):
            return RecordingError(
                f"Reading {self.path} needs a SQLite with its JSON functions, which this Python's "
                f"({sqlite3.sqlite_version}) was built without. Use another Python."
            )
        return self.damage_error(error)


def _sqlite_error_code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0)


def _query_error_message(error: Exception) -> str:
    code = _sqlite_error_code(error) & 0xFF
    if code in (sqlite3.SQLITE_AUTH, sqlite3.SQLITE_READONLY) or "cannot modify" in str(error):
        return "A recording can only be read. Use a SELECT."
    if isinstance(error, MemoryError):
        return (
            f"The query needs more than {MAX_QUERY_MEMORY_BYTES >> 20} MiB of memory. "
            "Narrow it to a range of steps, or sort fewer columns."
        )
    if code == sqlite3.SQLITE_TOOBIG:
        return f"The query makes a value larger than the limit of {MAX_QUERY_VALUE_BYTES:,} bytes."
    return f"The query failed: {error}."
