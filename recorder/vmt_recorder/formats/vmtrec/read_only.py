"""A connection that can only read and, as a script, the process that runs users' queries on one.

It imports the standard library alone, so that the process starts at once and runs no user's code.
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

Row = tuple[Any, ...]

LOCK_WAIT_SECONDS = 0.9
_MOST_COLUMNS = 250
_BYTES_A_VALUE = 8
_BATCH_BYTES = 2**18
_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE}
_READING_PRAGMAS = {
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
    connection.text_factory = lambda data: data.decode(errors="replace")
    return connection


def restrict(connection: sqlite3.Connection) -> None:
    """From now on the connection can only read, and only its own file."""
    connection.execute("PRAGMA query_only = ON")
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    connection.setlimit(sqlite3.SQLITE_LIMIT_COLUMN, _MOST_COLUMNS)
    connection.set_authorizer(_authorize)


def _authorize(action: int, first: str | None, second: str | None, *_: object) -> int:
    allowed = (
        action in _READING
        or (action == sqlite3.SQLITE_FUNCTION and second != "load_extension")
        or (action == sqlite3.SQLITE_PRAGMA and str(first).lower() in _READING_PRAGMAS)
        # SQLite asks for this when it sets up json_each; the connection itself cannot write.
        or (action == sqlite3.SQLITE_UPDATE and first == "sqlite_master")
    )
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


class _Requests:
    """Each public method is a request, and yields its replies."""

    def open(self, uri: str, memory_bytes: int, value_bytes: int) -> Iterable[object]:
        if sys.platform == "linux":
            import resource

            # SQLite before 3.31 has no heap limit. If this one is refused, a lower one holds.
            with suppress(ValueError):
                resource.setrlimit(resource.RLIMIT_DATA, (2 * memory_bytes, 2 * memory_bytes))
        self._connection = connect(uri)
        self._connection.execute(f"PRAGMA hard_heap_limit = {memory_bytes}")
        # Sorts stay under that limit, where nothing would bound their files on disk.
        self._connection.execute("PRAGMA temp_store = MEMORY")
        self._connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, value_bytes)
        restrict(self._connection)
        return ()

    def query(
        self, sql: str, parameters: Any, max_rows: float, max_bytes: int, seconds: float
    ) -> Iterator[tuple[tuple[str, ...], bytes, bool]]:
        """The columns, a marshalled batch of rows, and whether rows were left out after it."""
        # This ends the process from a thread of its own, even in the middle of a function call.
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            with closing(self._connection.execute(sql, parameters)) as cursor:
                columns = tuple(column[0] for column in cursor.description or ())
                batch: list[Row] = []
                size, sent, truncated = 0, 0, False
                for count, row in enumerate(cursor):
                    size += sum(map(length_hint, row), _BYTES_A_VALUE * len(row))
                    if truncated := count >= max_rows or size > max_bytes:
                        break
                    batch.append(row)
                    if size - sent > _BATCH_BYTES:
                        yield columns, marshal.dumps(batch), False
                        batch, sent = [], size
        finally:
            faulthandler.cancel_dump_traceback_later()
        yield columns, marshal.dumps(batch), truncated

    def copy(self, source: str, target: str) -> Iterable[object]:
        shutil.copyfile(source, target)
        return ()


def _answer(waiting: "queue.SimpleQueue[tuple[str, Row]]") -> None:
    """The replies to a request end with None, or with the exception that it raised."""

    def send(reply: object) -> None:
        pickle.dump(reply, sys.stdout.buffer)
        sys.stdout.buffer.flush()

    requests = _Requests()
    try:
        while True:
            name, arguments = waiting.get()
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
    """This thread only listens, so that the parent's end is noticed in the middle of a query."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    waiting: queue.SimpleQueue[tuple[str, Row]] = queue.SimpleQueue()
    threading.Thread(target=_answer, args=(waiting,), daemon=True).start()
    try:
        while True:
            waiting.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


if __name__ == "__main__":
    _serve()
