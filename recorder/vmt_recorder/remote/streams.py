"""Where data waits on the sender's disk. Any part can be read again until the run is closed."""

import tempfile
import threading
from array import array
from pathlib import Path
from typing import Protocol

from vmt_recorder.formats.vmtplay.index import BlockIndex
from vmt_recorder.formats.vmtrec.batch import Batch
from vmt_recorder.remote.rows import encode_batch

_FRAME_BYTES_A_MESSAGE = 1_000_000


class Stream(Protocol):
    def read(self, number: int) -> bytes:
        """The data of the message with this number; empty if there is none yet."""


class FrameStream:
    """The `.vmtplay` itself. A message's number is the offset of its first byte."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._index = BlockIndex()

    def read(self, number: int) -> bytes:
        with self.path.open("rb") as file:
            # Only whole records go, because an interrupted writer writes the last one afresh.
            self._index.scan(file)
            file.seek(number)
            return file.read(max(0, min(self._index.end - number, _FRAME_BYTES_A_MESSAGE)))


class RowStream:
    """The batches of a `.vmtrec`, in a file that vanishes with the process. Numbered from 0."""

    def __init__(self, folder: Path) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 (open until `close`)
        self._offsets = array("q", [0])
        self._lock = threading.Lock()

    def add(self, batch: Batch) -> None:
        for data in encode_batch(batch):
            with self._lock:
                self._file.seek(self._offsets[-1])
                self._file.write(data)
                self._file.flush()
                self._offsets.append(self._offsets[-1] + len(data))

    def read(self, number: int) -> bytes:
        with self._lock:
            if number + 1 >= len(self._offsets):
                return b""
            self._file.seek(self._offsets[number])
            return self._file.read(self._offsets[number + 1] - self._offsets[number])

    def close(self) -> None:
        with self._lock:
            self._file.close()
