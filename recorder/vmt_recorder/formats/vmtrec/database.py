"""The one way to read a `.vmtrec`. The file and the SQL may both be a stranger's."""

import marshal
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from operator import length_hint
from pathlib import Path
from typing import Any, TypeVar

from vmt_recorder.errors import DamageError, RecordingError, file_errors, replaced_error
from vmt_recorder.formats.vmtrec.query_process import Parameters as Parameters
from vmt_recorder.formats.vmtrec.query_process import QueryProcess, plain_parameters
from vmt_recorder.formats.vmtrec.read_only import LOCK_WAIT_SECONDS, Row, connect, restrict
from vmt_recorder.formats.vmtrec.schema import check_identity, is_busy
from vmt_recorder.limits import (
    MAX_QUERY_MEMORY_BYTES,
    MAX_QUERY_RESULT_BYTES,
    MAX_QUERY_ROWS,
    MAX_QUERY_SECONDS,
    MAX_QUERY_VALUE_BYTES,
    MAX_RECORD_BYTES,
)
from vmt_recorder.signatures import DEBUG_SUFFIX, require_kind, sqlite_uri
from vmt_recorder.temporary_folders import scratch_folder
from vmt_recorder.wording import repair_command

T = TypeVar("T")

_CHECKED_BYTES_A_SECOND = 5e6
_JOURNAL_TRIES = 100
_TIMER_RANGE_SECONDS = 0.001, 1e6


@dataclass(frozen=True, slots=True)
class QueryResult:
    """The answer to a query. `truncated` says that it had more rows or bytes than were allowed."""

    columns: tuple[str, ...]
    rows: list[tuple[Any, ...]]
    truncated: bool = False


class Database:
    """Safe to share between threads. Every statement has a deadline, and can only read.

    It reads the file that it opened, and never another that has since taken its name.
    """

    def __init__(self, path: Path, *, tolerant: bool = False) -> None:
        """A `tolerant` connection opens a file that is cut short, and reads what is left."""
        require_kind(path, DEBUG_SUFFIX)
        self.path = path
        self.rolled_back = False
        self._tolerant = tolerant
        self._lock, self._query_lock = threading.RLock(), threading.RLock()
        self._deadline = 0.0
        self._closed = False
        self._resources = ExitStack()
        self._process: QueryProcess | None = None
        self._run_id: list[Row] = []
        self._checked_ns = 0
        """The file's modification time when it was last seen to hold the run that was opened."""
        try:
            self._connect(path, "ro")
            with self._sqlite_errors():
                self._past_journal(self._prepare)
            self.rows("SELECT count(*) FROM sqlite_master")
            with suppress(DamageError):
                self._run_id = self.rows("SELECT value FROM metadata WHERE key = 'run_id' LIMIT 1")
        except BaseException:
            self.close()
            raise

    @property
    def is_overwritten(self) -> bool:
        """Whether another run has been copied into the open file, as `cp` does."""
        if not self._run_id:
            return False
        try:
            now = self._file.stat()
        except OSError:
            return False
        if now.st_mtime_ns == self._checked_ns or not os.path.samestat(now, self._opened):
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

    def close(self) -> None:
        """This also ends a query that another thread is waiting for."""
        self._closed = True
        if process := self._process:
            process.kill()
        with self._query_lock, self._lock:
            self._end_process()
            self._resources.close()

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Row]:
        """Run one of our own short queries. A table that the file lacks reads as empty."""
        try:
            return self._past_journal(lambda: self._fetch(sql, parameters, MAX_QUERY_SECONDS))
        except (sqlite3.Error, UnicodeDecodeError) as error:
            if str(error).startswith("no such table"):
                return []
            raise self._unreadable(error) from error

    def query(
        self,
        sql: str,
        parameters: Parameters,
        max_rows: int,
        seconds: float,
        max_bytes: int = MAX_QUERY_RESULT_BYTES,
    ) -> QueryResult:
        """Run a user's query, in a process that stays for the next. Queries take turns."""
        try:
            request = sql, plain_parameters(sql, parameters), float(max_rows), max_bytes
            with self._query_lock:
                return self._past_journal(lambda: self._ask(request, seconds))
        except (sqlite3.Error, OverflowError, ValueError, MemoryError) as error:
            if is_busy(error):
                raise self._unreadable(error) from error
            raise RecordingError(_refusal(error)) from error

    def check_integrity(self) -> list[str]:
        """What SQLite finds wrong with the file's pages and indexes."""
        seconds = MAX_QUERY_SECONDS + self._opened.st_size / _CHECKED_BYTES_A_SECOND
        with self._sqlite_errors():
            rows = self._past_journal(lambda: self._fetch("PRAGMA integrity_check(3)", (), seconds))
        return [str(finding).splitlines()[-1] for (finding,) in rows if finding != "ok"]

    def damaged(self, cause: object) -> DamageError:
        return DamageError(
            f"{self.path} is damaged: {cause}. "
            f"Run `{repair_command(self.path)}` to keep what can be read."
        )

    def _require_open(self) -> None:
        if self._closed:
            raise RecordingError(f"{self.path} has been closed. Load it again to read it.")

    def _fetch(self, sql: str, parameters: Parameters, seconds: float) -> list[Row]:
        with self._lock:
            self._require_open()
            self._deadline = time.monotonic() + seconds
            rows: list[Row] = []
            room = MAX_RECORD_BYTES
            with closing(self._connection.execute(sql, parameters)) as cursor:
                for row in cursor:
                    room -= sum(map(length_hint, row), 2 * len(row))
                    if len(rows) >= MAX_QUERY_ROWS or room < 0:
                        raise self.damaged("it answers with more rows than a recording can hold")
                    rows.append(row)
            return rows

    def _ask(self, request: Row, seconds: float) -> QueryResult:
        shortest, longest = _TIMER_RANGE_SECONDS
        start = time.monotonic()
        try:
            timer = min(max(float(seconds), shortest), longest)
            batches = self._running_process().ask("query", *request, timer)
        except ChildProcessError as error:
            self._require_open()
            raise RecordingError(
                f"The query was stopped after {seconds:g} seconds. Narrow it to a range of steps."
                if time.monotonic() - start >= seconds
                else "The query's process was ended before it had an answer. Try again."
            ) from error
        columns, _, truncated = batches[-1]
        # Rows become objects only now, off the query's clock, and each batch is freed as they do.
        rows: list[Row] = []
        while batches:
            rows += marshal.loads(batches.pop(0)[1])
        return QueryResult(columns, rows, truncated)

    def _running_process(self) -> QueryProcess:
        self._require_open()
        if self._process is None or not self._process.running:
            self._end_process()
            with file_errors(self.path, "start a process to query"):
                self._process = process = QueryProcess()
            try:
                limits = MAX_QUERY_MEMORY_BYTES, MAX_QUERY_VALUE_BYTES
                with self._same_file():
                    process.ask("open", sqlite_uri(self._file, "ro"), *limits)
                self._require_open()
            except BaseException:
                self._end_process()
                raise
        return self._process

    def _end_process(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            process.close()

    def _connect(self, path: Path, mode: str) -> None:
        with file_errors(path, "read"):
            self._file, self._opened = path.resolve(), path.stat()
        self._checked_ns = self._opened.st_mtime_ns
        with self._sqlite_errors(), self._same_file():
            connection = connect(sqlite_uri(self._file, mode))
            self._connection = self._resources.enter_context(closing(connection))

    def _prepare(self) -> None:
        connection = self._connection
        # Opening a file that needs rolling back comes here twice.
        connection.set_authorizer(None)
        connection.set_progress_handler(None, 0)
        connection.execute(f"PRAGMA writable_schema = {self._tolerant}")
        check_identity(connection, self.path)
        restrict(connection)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_RECORD_BYTES)
        connection.set_progress_handler(lambda: time.monotonic() > self._deadline, 2_000)

    def _past_journal(self, read: Callable[[], T]) -> T:
        """SQLite finds a journal by its name, so it may be ours or that of a later recording."""
        if self.is_overwritten:
            raise replaced_error(self.path)
        for _ in range(_JOURNAL_TRIES):
            try:
                return read()
            except sqlite3.Error as error:
                if _code(error) != sqlite3.SQLITE_READONLY_ROLLBACK:
                    raise
            if self._is_replaced():
                time.sleep(LOCK_WAIT_SECONDS / _JOURNAL_TRIES)
            else:
                self._open_rolled_back_copy()
        raise replaced_error(self.path)

    def _open_rolled_back_copy(self) -> None:
        """A crash mid-commit leaves a journal to undo, and the original is not ours to edit."""
        with self._query_lock, self._lock, ExitStack() as undo:
            self._require_open()
            if self.rolled_back:
                return
            with file_errors(self.path, "recover"), self._same_file():
                copy = undo.enter_context(scratch_folder("recovery")) / "run.vmtrec"
                _copy_with_journal(self._file, copy)
            self._end_process()
            self._resources.close()
            self._resources.push(undo.pop_all())
            self.rolled_back = True
            self._connect(copy, "rw")
            self._prepare()

    def _is_replaced(self) -> bool:
        try:
            return not os.path.samestat(self._file.stat(), self._opened)
        except OSError:
            return True

    @contextmanager
    def _same_file(self) -> Iterator[None]:
        """For whatever reaches the file by its name. Its being replaced explains any failure."""
        try:
            yield
        finally:
            if self._is_replaced():
                raise replaced_error(self.path)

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
        if str(error).startswith("no such function: json"):
            return RecordingError(
                f"Reading {self.path} needs a SQLite with its JSON functions, which this Python's "
                f"({sqlite3.sqlite_version}) was built without. Use another Python."
            )
        return self.damaged(error)


def _copy_with_journal(source: Path, target: Path) -> None:
    """Another process copies: closing the file in this one would drop all its SQLite locks."""
    with closing(QueryProcess()) as process:
        for suffix in ("-journal", ""):
            process.ask("copy", f"{source}{suffix}", f"{target}{suffix}")


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0)


def _refusal(error: Exception) -> str:
    code = _code(error) & 0xFF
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
