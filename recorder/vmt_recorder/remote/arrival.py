"""One run at the collector. All that is known of it is on disk, so a restart loses nothing."""

import json
import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from vmt_recorder.errors import RecordingError
from vmt_recorder.formats.vmtrec.schema import create_tables
from vmt_recorder.formats.vmtrec.store import Store
from vmt_recorder.remote.protocol import FRAMES, ROWS, RefusalError, digest
from vmt_recorder.remote.rows import decode_batch
from vmt_recorder.signatures import DEBUG_SUFFIX, PLAYBACK_MAGIC, PLAYBACK_SUFFIX

NOTES_FOLDER = ".collector"
_SUFFIXES = {FRAMES: PLAYBACK_SUFFIX, ROWS: DEBUG_SUFFIX}


class NoRoomError(Exception):
    """Data needs more room than it was given, and none of it was written."""


@dataclass(slots=True)
class _Note:
    name: str
    streams: list[str]
    batches: int = 0
    closed: bool = False


class Arrival:
    """The files of one arriving run. Data counts once it is written, so a crash loses none."""

    def __init__(self, folder: Path, sender_id: str, note: _Note) -> None:
        self._note, self._note_path = note, _note_path(folder, sender_id)
        self.stem = folder / note.name
        self.paths = {kind: Path(f"{self.stem}{_SUFFIXES[kind]}") for kind in note.streams}

    @classmethod
    def find(cls, folder: Path, sender_id: str) -> Self | None:
        """None if the run is new, or if its files have been taken away."""
        try:
            note = _Note(**json.loads(_note_path(folder, sender_id).read_bytes()))
        except (FileNotFoundError, TypeError, ValueError):
            return None
        found = cls(folder, sender_id, note)
        return found if all(path.is_file() for path in found.paths.values()) else None

    @classmethod
    def begin(cls, folder: Path, sender_id: str, name: str, streams: list[str]) -> Self:
        arrival = cls(folder, sender_id, _Note(f"{name}-{secrets.token_hex(4)}", streams))
        arrival._note_path.parent.mkdir(parents=True, exist_ok=True)
        for path in arrival.paths.values():
            path.touch(exist_ok=False)
        if ROWS in streams:
            Store(arrival.paths[ROWS], existing=False).connection.close()
        arrival._save()
        return arrival

    @property
    def closed(self) -> bool:
        return self._note.closed

    @property
    def size(self) -> int:
        return sum(path.stat().st_size for path in self.paths.values())

    def next_numbers(self) -> dict[str, int]:
        return {
            kind: path.stat().st_size if kind == FRAMES else self._note.batches
            for kind, path in self.paths.items()
        }

    def add_frames(self, data: bytes, room_bytes: int) -> None:
        if len(data) > room_bytes:
            raise NoRoomError
        with self.paths[FRAMES].open("ab") as file:
            expected = PLAYBACK_MAGIC[file.tell() :]
            if data[: len(expected)] != expected[: len(data)]:
                raise ValueError(f"its frames are not a {PLAYBACK_SUFFIX}")
            file.write(data)
            file.flush()
            os.fsync(file.fileno())

    def add_rows(self, data: bytes, room_bytes: int) -> None:
        with _blaming_the_rows():
            store = Store(self.paths[ROWS], existing=True)
            with closing(store.connection), store.errors():
                # Only SQLite knows what rows will take, and it finds out before it writes any.
                pages = _pages(store.connection) + room_bytes // _page_bytes(store.connection)
                store.connection.execute(f"PRAGMA max_page_count = {pages}")
                if not store.try_commit(decode_batch(data, store.connection)):
                    raise RefusalError(503, "Another program there has the recording locked.")
        self._note.batches += 1
        self._save()

    def close(self, numbers: object, sha256: object) -> None:
        if numbers != self.next_numbers():
            raise RefusalError(409, "It does not have all of the run yet.")
        if not self.closed and FRAMES in self.paths and digest(self.paths[FRAMES]) != sha256:
            raise RefusalError(400, f"Its copy of the {PLAYBACK_SUFFIX} differs from the sender's.")
        self._note.closed = True
        self._save()

    def _save(self) -> None:
        draft = self._note_path.with_suffix(".part")
        draft.write_text(json.dumps(asdict(self._note)), encoding="utf-8")
        draft.replace(self._note_path)


def starting_size(streams: list[str]) -> int:
    """The bytes that a run takes before any of its data has come."""
    if ROWS not in streams:
        return 0
    with closing(sqlite3.connect(":memory:")) as connection:
        create_tables(connection)
        return _pages(connection) * _page_bytes(connection)


def _pages(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA page_count").fetchone()[0])


def _page_bytes(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA page_size").fetchone()[0])


def _note_path(folder: Path, sender_id: str) -> Path:
    return folder / NOTES_FOLDER / f"{sender_id}.json"


@contextmanager
def _blaming_the_rows() -> Iterator[None]:
    """Tell rows that can never be stored from trouble with the disk, which may pass."""
    try:
        yield
    except RecordingError as error:
        if isinstance(error.__cause__, sqlite3.IntegrityError | sqlite3.DataError):
            raise ValueError(error.__cause__) from error
        if getattr(error.__cause__, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
            raise NoRoomError from error
        raise
