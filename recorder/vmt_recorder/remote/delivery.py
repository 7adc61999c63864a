"""The thread that carries a run to its collector, and what becomes of the local files."""

import os
import random
import threading
import time
import uuid
from contextlib import suppress
from pathlib import Path

from vmt_recorder.errors import file_errors, tell
from vmt_recorder.formats.vmtrec.batch import Batch
from vmt_recorder.model.messages import MALFORMED
from vmt_recorder.remote.protocol import FRAMES, ROWS, Message, RefusalError, digest
from vmt_recorder.remote.streams import FrameStream, RowStream, Stream

PATIENCE_SECONDS = 15.0
"""How long closing waits after the collector last took anything."""
_SILENCE = "It had not answered yet."
_IDLE_SECONDS = 0.25
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS, _CLOSING_PAUSE_SECONDS = 0.25, 30.0, 1.0


class Delivery:
    """Sends what the writers of one run put on disk. Only closing ever waits for the network."""

    def __init__(self, url: str, token: str | None, *, keep_files: bool) -> None:
        from vmt_recorder.remote.connection import Connection

        self.delivered_as: str | None = None
        self._connection = Connection(url, token)
        self._keep_files = keep_files
        self._id, self._pid = uuid.uuid4().hex, os.getpid()
        self._paths: list[Path] = []
        self._being_written: set[Path] = set()
        self._streams: dict[str, Stream] = {}
        self._rows: RowStream | None = None
        self._frames: FrameStream | None = None
        self._thread: threading.Thread | None = None
        self._closing, self._stopped = threading.Event(), threading.Event()
        self._problem, self._told_of_waiting = _SILENCE, False
        self._failures = 0
        self._progress_at = 0.0

    def add_debug(self, path: Path) -> None:
        """Call before the writer opens, so that no batch is missed."""
        with file_errors(path, "write"):
            path.parent.mkdir(parents=True, exist_ok=True)
            self._streams[ROWS] = self._rows = RowStream(path.parent)
        self._paths.append(path.absolute())

    def add_playback(self, path: Path) -> None:
        self._streams[FRAMES] = self._frames = FrameStream(path.absolute())
        self._paths.append(path.absolute())

    def start(self, name: str) -> None:
        """Begin to send, once the writers are open."""
        self._being_written = set(self._paths)
        self._thread = threading.Thread(
            target=self._deliver, args=(name,), name="vmt-send", daemon=True
        )
        self._thread.start()

    def add_batch(self, batch: Batch) -> None:
        if self._rows and not self._stopped.is_set():
            try:
                self._rows.add(batch)
            except (OSError, *MALFORMED) as error:
                self._stop(f"Its rows cannot be queued: {error}.")

    def file_closed(self, path: Path) -> None:
        """Safe to repeat. After the last file, waits for the rest to go and says how it went."""
        if self._pid != os.getpid() or self._thread is None or path not in self._being_written:
            return
        self._being_written.remove(path)
        if self._being_written:
            return
        self._progress_at = time.monotonic()
        self._closing.set()
        try:
            while self._thread.is_alive() and not self._stopped.is_set() and self._is_patient():
                self._thread.join(0.1)
        finally:
            self._stopped.set()
            self.release()
            self._conclude()

    def release(self) -> None:
        if self._rows:
            with suppress(OSError):
                self._rows.close()

    def _is_patient(self) -> bool:
        return time.monotonic() - self._progress_at < PATIENCE_SECONDS

    def _conclude(self) -> None:
        url = self._connection.url
        if self.delivered_as is None:
            tell(
                f"The run was not fully delivered to {url}. {self._problem} "
                f"The whole recording is kept here: {' and '.join(map(str, self._paths))}"
            )
            return
        tell(f"Recording delivered to {url} as {self.delivered_as}")
        for path in () if self._keep_files else self._paths:
            # Windows will not delete a file that a viewer has open.
            with suppress(OSError):
                path.unlink()

    def _stop(self, problem: str) -> None:
        self._problem = problem
        if not (self._stopped.is_set() or self._closing.is_set()):
            tell(
                f"Sending to {self._connection.url} has stopped. {problem} "
                "The run goes on, and is recorded on this machine."
            )
        self._stopped.set()

    def _deliver(self, name: str) -> None:
        while not self._stopped.is_set() and self.delivered_as is None:
            try:
                self._send_the_rest(name)
            except RefusalError as refusal:
                if refusal.temporary:
                    self._back_off(str(refusal))
                else:
                    self._stop(str(refusal))
            except (OSError, *MALFORMED) as error:
                self._stop(f"{type(error).__name__}: {error}.")

    def _back_off(self, problem: str) -> None:
        if not (self._told_of_waiting or self._stopped.is_set()):
            self._told_of_waiting = True
            tell(
                f"Waiting for {self._connection.url}. {problem} The run is kept on disk meanwhile."
            )
        self._problem = problem
        pause = min(_FIRST_PAUSE_SECONDS * 2 ** min(self._failures, 10), _LONGEST_PAUSE_SECONDS)
        self._failures += 1
        if self._closing.is_set():
            self._stopped.wait(min(pause, _CLOSING_PAUSE_SECONDS))
        else:
            # Jitter keeps a cluster from returning all at once. It must not draw from the global
            # random stream, which the simulation may be using.
            self._closing.wait(pause * random.SystemRandom().uniform(0.5, 1))

    def _send_the_rest(self, name: str) -> None:
        """Ask the collector what it has, and send the rest until the run is over."""
        welcome = self._send({"type": "hello", "name": name, "streams": list(self._streams)})
        numbers = {kind: int(welcome["next"][kind]) for kind in self._streams}
        while not self._stopped.is_set():
            # Read first: only a look that began after the last write proves that nothing is left.
            closing = self._closing.is_set()
            if self._send_waiting(numbers):
                continue
            if closing:
                checksum = digest(self._frames.path) if self._frames else None
                answer = self._send({"type": "close", "next": numbers, "sha256": checksum})
                self.delivered_as = "".join(filter(str.isprintable, answer["name"]))
                return
            self._closing.wait(_IDLE_SECONDS)

    def _send_waiting(self, numbers: dict[str, int]) -> bool:
        waiting = {kind: stream.read(numbers[kind]) for kind, stream in self._streams.items()}
        for kind, data in waiting.items():
            if data:
                answer = self._send({"type": kind, "number": numbers[kind], "data": data})
                if answer["next"][kind] == numbers[kind]:
                    raise RefusalError(503, "It takes nothing.")
                numbers[kind] = int(answer["next"][kind])
                self._problem, self._failures, self._progress_at = _SILENCE, 0, time.monotonic()
        return any(waiting.values())

    def _send(self, message: Message) -> Message:
        return self._connection.send({"id": self._id} | message)
