"""The SQLite connection that writes a `.vmtrec`, retrying while a reader has it locked."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from vmt_recorder.errors import RecordingError, print_to_stderr
from vmt_recorder.formats.vmtrec.batch import RowBatch
from vmt_recorder.formats.vmtrec.schema import check_format, create_tables, is_busy
from vmt_recorder.signatures import DEBUG_SUFFIX, require_format

_BUSY_TIMEOUT_MS = 50
_RETRY_SECONDS = 0.25


class WriteConnection:
    """A connection that commits batches of rows to a `.vmtrec`.

    It uses a rollback journal rather than WAL, so that the result is one file that opens anywhere.
    """

    def __init__(
        self, path: Path, *, existing: bool, on_commit: Callable[[RowBatch], None] = lambda _: None
    ) -> None:
        self.path, self._on_commit = path, on_commit
        self._retry_at: float | None = None
        if existing:
            require_format(path, DEBUG_SUFFIX)
        else:
            # Python names the cause of a refusal, where SQLite would only say "unable to open".
            # SQLite itself deletes a stale journal that it finds beside an empty database.
            path.touch()
        with self.errors(), ExitStack() as undo:
            self.connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            undo.callback(self.close)
            self.connection.execute("PRAGMA synchronous = NORMAL")
            # Spilling would lock readers out for the whole transaction instead of its commit.
            self.connection.execute("PRAGMA cache_spill = OFF")
            if existing:
                check_format(self.connection, path)
            else:
                create_tables(self.connection)
            undo.pop_all()

    def close(self) -> None:
        self.connection.close()

    def last_row(self, table: str) -> Any:
        """Return the row of `table` with the highest step, or None if the table is empty."""
        sql = f"SELECT * FROM {table} ORDER BY step DESC LIMIT 1"
        return self.connection.execute(sql).fetchone()

    def try_commit(self, batch: RowBatch) -> bool:
        """Commit and clear the batch. If the file is locked, keep the batch and return False."""
        if self._retry_at is not None and time.monotonic() < self._retry_at:
            return False
        with self.errors():
            try:
                self.connection.execute(f"PRAGMA busy_timeout = {_BUSY_TIMEOUT_MS}")
                # On a retry, take the exclusive lock first, so as not to insert in vain again.
                self.connection.execute(f"BEGIN {'EXCLUSIVE' if self._retry_at else 'IMMEDIATE'}")
                batch.insert(self.connection)
                self.connection.commit()
            except sqlite3.Error as error:
                if not is_busy(error):
                    raise
                self._retry_at = time.monotonic() + _RETRY_SECONDS
                return False
            finally:
                self.connection.rollback()
        self._retry_at = None
        self._on_commit(batch)
        batch.clear()
        return True

    def commit(self, batch: RowBatch, *, timeout_seconds: float) -> None:
        """Commit the batch, waiting up to `timeout_seconds` for the file to be unlocked."""
        start, has_warned = time.monotonic(), False
        while not self.try_commit(batch):
            waited = time.monotonic() - start
            if waited > timeout_seconds:
                raise RecordingError(
                    f"{self.path} stayed locked, so its last steps are not written. "
                    "End the transaction in the program that has it open."
                )
            if waited > 1 and not has_warned:
                print_to_stderr(f"Waiting for another program to let go of {self.path}.")
                has_warned = True
            time.sleep(_RETRY_SECONDS / 5)

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Turn SQLite errors inside the `with` block into `RecordingError`."""
        try:
            yield
        except sqlite3.Error as error:
            raise RecordingError(f"Cannot write {self.path}: {error}.") from error
