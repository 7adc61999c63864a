"""Read-only SQLite connections. Run as a script, this is the subprocess for users' queries.

It imports only the standard library, so that the subprocess starts quickly and runs no user code.
"""

import faulthandler
import marshal
import os
import pickle
import queue
import shutil
import signal
import sqlite3
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from operator import length_hint
from typing import Any

SqlRow = tuple[Any, ...]

LOCK_WAIT_SECONDS = 0.9
_MAX_COLUMNS = 250
_BYTES_PER_VALUE = 8
_BATCH_BYTES = 2**18
_READ_ACTIONS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE}
_READ_PRAGMAS = {
    "integrity_check",
    "table_info",
    "table_xinfo",
    "table_list",
    "index_list",
    "index_info",
}


def connect(uri: str) -> sqlite3.Connection:
    connection = sqlite3.connect(
        uri, timeout=LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True
    )
    connection.text_factory = decode_any_text
    return connection


def decode_any_text(data: bytes) -> str:
    return data.decode(errors="replace")


def restrict_to_reading(connection: sqlite3.Connection) -> None:
    """Restrict the connection to reading, and prevent it from attaching other files."""
    connection.execute("PRAGMA query_only = ON")
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    connection.setlimit(sqlite3.SQLITE_LIMIT_COLUMN, _MAX_COLUMNS)
    connection.set_authorizer(_authorize)


def _authorize(action: int, first: str | None, second: str | None, *_: object) -> int:
    """Act as SQLite's authorizer callback, allowing only the actions needed for reading."""
    allowed = (
        action in _READ_ACTIONS
        or (action == sqlite3.SQLITE_FUNCTION and second != "load_extension")
        or (action == sqlite3.SQLITE_PRAGMA and str(first).lower() in _READ_PRAGMAS)
        # SQLite asks for this when it sets up json_each; the connection itself cannot write.
        or (action == sqlite3.SQLITE_UPDATE and first == "sqlite_master")
    )
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


class _RequestHandlers:
    """The subprocess's request handlers. Each public method returns an iterable of replies."""

    def open(self, uri: str, memory_bytes: int, value_bytes: int) -> Iterable[object]:
        """Open the database read-only, with limits on total memory and on each value's size."""
        if sys.platform == "linux":
            import resource

            # SQLite before 3.31 has no heap limit. If this one is refused, a lower one holds.
            with suppress(ValueError):
                resource.setrlimit(resource.RLIMIT_DATA, (2 * memory_bytes, 2 * memory_bytes))
        self._connection = connect(uri)
        self._connection.execute(f"PRAGMA hard_heap_limit = {memory_bytes}")
        # Sort in memory, where that limit applies. Temporary files on disk would be unbounded.
        self._connection.execute("PRAGMA temp_store = MEMORY")
        self._connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, value_bytes)
        restrict_to_reading(self._connection)
        return ()

    def query(
        self, sql: str, parameters: Any, max_rows: float, max_bytes: int, seconds: float
    ) -> Iterator[tuple[tuple[str, ...], bytes, bool]]:
        """Run a query. Yield its column names, a marshalled batch of rows, and `truncated`."""
        # This exits the process from a watchdog thread, even during a SQL function call.
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            with closing(self._connection.execute(sql, parameters)) as cursor:
                columns = tuple(column[0] for column in cursor.description or ())
                batch: list[SqlRow] = []
                size, sent, truncated = 0, 0, False
                for count, row in enumerate(cursor):
                    size += sum(map(length_hint, row), _BYTES_PER_VALUE * len(row))
                    if truncated := count >= max_rows or size > max_bytes:
                        break
                    batch.append(row)
                    if size - sent > _BATCH_BYTES:
                        yield columns, marshal.dumps(batch), False
                        batch, sent = [], size
        finally:
            faulthandler.cancel_dump_traceback_later()
        yield columns, marshal.dumps(batch), truncated

    def copy(self, source_path: str, target_path: str) -> Iterable[object]:
        shutil.copyfile(source_path, target_path)
        return ()


def _handle_requests(pending: queue.SimpleQueue[tuple[str, SqlRow]]) -> None:
    """Handle queued requests. Each one's replies end with None, or with the exception it raised."""

    def send(reply: object) -> None:
        pickle.dump(reply, sys.stdout.buffer)
        sys.stdout.buffer.flush()

    requests = _RequestHandlers()
    try:
        while True:
            name, arguments = pending.get()
            try:
                for reply in getattr(requests, name)(*arguments):
                    send(reply)
            except Exception as error:
                send(error)
            else:
                send(None)
    finally:
        os._exit(1)


def _serve() -> None:
    """Queue requests from stdin for a worker thread, and exit when the parent closes stdin."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    pending: queue.SimpleQueue[tuple[str, SqlRow]] = queue.SimpleQueue()
    threading.Thread(target=_handle_requests, args=(pending,), daemon=True).start()
    try:
        while True:
            pending.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


if __name__ == "__main__":
    _serve()
