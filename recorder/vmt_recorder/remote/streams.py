"""The sender's on-disk queues of data to upload.

`read(number)` returns the data of the message with that number, or nothing if there is none yet.
Any message can be read again until the run is closed.
"""

import hashlib
import tempfile
import threading
from array import array
from pathlib import Path

from vmt_recorder.formats.vmtplay.index import BlockIndex
from vmt_recorder.formats.vmtrec.batch import RowBatch
from vmt_recorder.remote.rows import encode_batch

_MAX_FRAME_MESSAGE_BYTES = 1_000_000


class FrameStream:
    """Reads a growing `.vmtplay` as messages, each numbered by the offset of its first byte."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._index = BlockIndex()

    def read(self, number: int) -> bytes:
        """Return the next bytes to upload from offset `number`, or none if there are none yet."""
        with self.path.open("rb") as file:
            # Only whole records are sent, because an interrupted writer rewrites the last one.
            self._index.scan(file)
            file.seek(number)
            return file.read(max(0, min(self._index.end - number, _MAX_FRAME_MESSAGE_BYTES)))


class RowStream:
    """Queues batches of `.vmtrec` rows in a temporary file, as messages numbered from 0."""

    def __init__(self, folder: Path) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 (open until `close`)
        self._offsets = array("q", [0])
        self._lock = threading.Lock()

    def add(self, batch: RowBatch) -> None:
        """Queue a batch of database rows for upload, as one or more messages."""
        for data in encode_batch(batch):
            with self._lock:
                self._file.seek(self._offsets[-1])
                self._file.write(data)
                self._file.flush()
                self._offsets.append(self._offsets[-1] + len(data))

    def read(self, number: int) -> bytes:
        """Return the queued message with this number, or no bytes if there is none yet."""
        with self._lock:
            if number + 1 >= len(self._offsets):
                return b""
            self._file.seek(self._offsets[number])
            return self._file.read(self._offsets[number + 1] - self._offsets[number])

    def close(self) -> None:
        with self._lock:
            self._file.close()


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
