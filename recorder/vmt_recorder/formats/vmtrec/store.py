"""The connection that writes a `.vmtrec`, and what it does when a reader is in the way."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vmt_recorder.errors import RecordingError, tell
from vmt_recorder.formats.vmtrec.batch import Batch
from vmt_recorder.formats.vmtrec.schema import check_identity, create_tables, is_busy, metadata_from
from vmt_recorder.signatures import DEBUG_SUFFIX, require_kind

_BUSY_MS = 50
_RETRY_SECONDS = 0.25


class Store:
    """Uses the rollback journal, because only that leaves one plain file which opens anywhere."""

    def __init__(
        self, path: Path, *, existing: bool, on_commit: Callable[[Batch], None] = lambda _: None
    ) -> None:
        self._path = path
        self._on_commit = on_commit
        self._retry_at: float | None = None
        if existing:
            require_kind(path, DEBUG_SUFFIX)
        else:
            # Python names the cause of a refusal, where SQLite would only say "unable to open".
            path.touch()
            Path(f"{path}-journal").unlink(missing_ok=True)
        with self.errors():
            self.connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            try:
                self._set_up(existing=existing)
            except BaseException:
                self.connection.close()
                raise

    def _set_up(self, *, existing: bool) -> None:
        self.connection.execute("PRAGMA synchronous = NORMAL")
        # Spilling would lock readers out for the whole transaction instead of its commit.
        self.connection.execute("PRAGMA cache_spill = OFF")
        if existing:
            check_identity(self.connection, self._path)
        else:
            create_tables(self.connection)

    def metadata(self) -> dict[str, Any]:
        return metadata_from(self.connection.execute("SELECT key, value, is_json FROM metadata"))

    def last_row(self, table: str) -> tuple[Any, ...] | None:
        rows = self.connection.execute(
            f"SELECT * FROM {table} ORDER BY step DESC LIMIT 1"
        ).fetchall()
        return rows[0] if rows else None

    def try_commit(self, batch: Batch) -> bool:
        """Write the batch and clear it or, if the file is busy, keep it and return False."""
        if self._retry_at is not None and time.monotonic() < self._retry_at:
            return False
        with self.errors():
            try:
                self.connection.execute(f"PRAGMA busy_timeout = {_BUSY_MS}")
                # After a refusal, ask for the whole file first, so as not to insert in vain again.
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

    def commit(self, batch: Batch, *, patience_seconds: float) -> None:
        """Write the batch, waiting for whoever holds the file."""
        start, told = time.monotonic(), False
        while not self.try_commit(batch):
            waited = time.monotonic() - start
            if waited > patience_seconds:
                raise RecordingError(
                    f"{self._path} stayed locked, so its last steps are not written. "
                    "End the transaction in the program that has it open."
                )
            if waited > 1 and not told:
                tell(f"Waiting for another program to let go of {self._path}.")
                told = True
            time.sleep(_RETRY_SECONDS / 5)

    @contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise RecordingError(f"Cannot write {self._path}: {error}.") from error
