"""A run that the collector is receiving. Its state is on disk, so a restart loses nothing."""

import json
import math
import os
import secrets
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from vmt_recorder.errors import RecordingError
from vmt_recorder.formats.vmtrec.schema import create_tables
from vmt_recorder.formats.vmtrec.store import WriteConnection
from vmt_recorder.remote.protocol import FRAME_STREAM, ROW_STREAM, CollectorError
from vmt_recorder.remote.rows import decode_batch
from vmt_recorder.remote.streams import file_sha256
from vmt_recorder.signatures import DEBUG_SUFFIX, PLAYBACK_MAGIC, PLAYBACK_SUFFIX

STATE_FOLDER = ".collector"
_SUFFIXES = {FRAME_STREAM: PLAYBACK_SUFFIX, ROW_STREAM: DEBUG_SUFFIX}


class OutOfSpaceError(Exception):
    """Received data would exceed the allowed size, so none of it was written."""


@dataclass
class IncomingRun:
    """The files of one run that is being received. Data is written before it is acknowledged."""

    folder: Path
    sender_id: str
    name: str
    streams: list[str]
    batches: int = 0
    closed: bool = False

    def __post_init__(self) -> None:
        self.stem = self.folder / self.name
        self.paths = {kind: Path(f"{self.stem}{_SUFFIXES[kind]}") for kind in self.streams}

    @classmethod
    def find(cls, folder: Path, sender_id: str) -> Self | None:
        """Return the sender's run, or None if it is new or its files have been removed."""
        try:
            run = cls(folder, sender_id, **json.loads(_state_path(folder, sender_id).read_bytes()))
        except (FileNotFoundError, TypeError, ValueError):
            return None
        return run if all(path.is_file() for path in run.paths.values()) else None

    @classmethod
    def create(cls, folder: Path, sender_id: str, name: str, streams: list[str]) -> Self:
        """Create an empty file for each of `streams` ("frames", "rows"), and return the run."""
        run = cls(folder, sender_id, f"{name}-{secrets.token_hex(4)}", streams)
        (folder / STATE_FOLDER).mkdir(parents=True, exist_ok=True)
        for path in run.paths.values():
            path.touch(exist_ok=False)
        if ROW_STREAM in streams:
            WriteConnection(run.paths[ROW_STREAM], existing=False).connection.close()
        run._save_state()
        return run

    @property
    def size(self) -> int:
        """The total size of the run's files, in bytes."""
        return sum(path.stat().st_size for path in self.paths.values())

    def next_numbers(self) -> dict[str, int]:
        """Return the number of the next message expected for each of the run's files."""
        return {
            kind: path.stat().st_size if kind == FRAME_STREAM else self.batches
            for kind, path in self.paths.items()
        }

    def add_frames(self, data: bytes, max_bytes: int) -> None:
        """Append bytes to the `.vmtplay`. Raise `OutOfSpaceError` if more than `max_bytes`."""
        if len(data) > max_bytes:
            raise OutOfSpaceError
        with self.paths[FRAME_STREAM].open("ab") as file:
            expected = PLAYBACK_MAGIC[file.tell() :]
            if data[: len(expected)] != expected[: len(data)]:
                raise ValueError(f"its frames are not a {PLAYBACK_SUFFIX}")
            file.write(data)
            file.flush()
            os.fsync(file.fileno())

    def add_rows(self, data: bytes, max_bytes: int) -> None:
        """Insert a message's rows into the `.vmtrec`, which may grow by at most `max_bytes`."""
        try:
            store = WriteConnection(self.paths[ROW_STREAM], existing=True)
            with closing(store.connection), store.errors():
                # Only SQLite knows how much space rows need, and it checks before writing any.
                pages, page_bytes = _sqlite_page_count_and_size(store.connection)
                pages += max_bytes // page_bytes
                store.connection.execute(f"PRAGMA max_page_count = {pages}")
                if not store.try_commit(decode_batch(data, store.connection)):
                    raise CollectorError(503, "Another program there has the recording locked.")
        except RecordingError as error:
            # Invalid rows and a full database are permanent, but a disk error may be temporary.
            if isinstance(error.__cause__, sqlite3.IntegrityError | sqlite3.DataError):
                raise ValueError(error.__cause__) from error
            if getattr(error.__cause__, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
                raise OutOfSpaceError from error
            raise
        self.batches += 1
        self._save_state()

    def close(self, numbers: object, sha256: object) -> None:
        """Mark the run as complete, if it matches the sender's message counts and checksum."""
        if numbers != self.next_numbers():
            raise CollectorError(409, "It does not have all of the run yet.")
        frames = self.paths.get(FRAME_STREAM)
        if frames and not self.closed and file_sha256(frames) != sha256:
            raise CollectorError(400, "Its copy of the .vmtplay differs from the sender's.")
        self.closed = True
        self._save_state()

    def _save_state(self) -> None:
        state = {key: getattr(self, key) for key in ("name", "streams", "batches", "closed")}
        draft = _state_path(self.folder, self.sender_id).with_suffix(".part")
        draft.write_text(json.dumps(state), encoding="utf-8")
        draft.replace(draft.with_suffix(".json"))


def empty_run_bytes(streams: list[str]) -> int:
    """Return the size of a new run's files before any data has been received."""
    if ROW_STREAM not in streams:
        return 0
    with closing(sqlite3.connect(":memory:")) as connection:
        create_tables(connection)
        return math.prod(_sqlite_page_count_and_size(connection))


def _sqlite_page_count_and_size(connection: sqlite3.Connection) -> tuple[int, int]:
    count, size = connection.execute("SELECT * FROM pragma_page_count, pragma_page_size").fetchone()
    return count, size


def _state_path(folder: Path, sender_id: str) -> Path:
    """Return the JSON file that records how much of a sender's run has been received."""
    return folder / STATE_FOLDER / f"{sender_id}.json"
