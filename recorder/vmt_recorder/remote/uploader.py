"""Uploading a run to a collector from a background thread, with retries."""

import os
import secrets
import threading
import time
from contextlib import suppress
from pathlib import Path

from vmt_recorder.errors import file_errors, print_to_stderr
from vmt_recorder.formats.vmtrec.batch import RowBatch
from vmt_recorder.model.messages import DECODE_ERRORS
from vmt_recorder.remote.protocol import FRAME_STREAM, ROW_STREAM, CollectorError
from vmt_recorder.remote.streams import FrameStream, RowStream, file_sha256

CLOSE_TIMEOUT_SECONDS = 15.0
"""How long closing a recording waits after the collector last accepted any data."""
_NO_REPLY_YET = "It had not answered yet."
_IDLE_SECONDS = 0.25
_FIRST_PAUSE_SECONDS, _MAX_PAUSE_SECONDS, _CLOSING_PAUSE_SECONDS = 0.25, 30.0, 1.0


class Uploader:
    """Uploads one run's files as they are written. Only closing ever waits for the network."""

    def __init__(self, url: str, token: str | None, *, keep_files: bool) -> None:
        from vmt_recorder.remote.connection import CollectorClient

        self.delivered_as: str | None = None
        self._client = CollectorClient(url, token)
        self._keep_files = keep_files
        self._pid = os.getpid()
        self._paths: list[Path] = []
        self._open_streams: set[str] = set()
        self._streams: dict[str, FrameStream | RowStream] = {}
        self._rows: RowStream | None = None
        self._frames: FrameStream | None = None
        self._closing, self._stopped = threading.Event(), threading.Event()
        self._problem, self._has_reported_waiting = _NO_REPLY_YET, False
        self._failures = 0
        self._give_up_time = 0.0

    def add_debug(self, path: Path) -> None:
        """Include a `.vmtrec` in the upload. Call this before its writer opens."""
        with file_errors(path, "write"):
            path.parent.mkdir(parents=True, exist_ok=True)
            self._streams[ROW_STREAM] = self._rows = RowStream(path.parent)
        self._paths.append(path.absolute())

    def add_playback(self, path: Path) -> None:
        """Include a `.vmtplay` in the upload."""
        self._streams[FRAME_STREAM] = self._frames = FrameStream(path.absolute())
        self._paths.append(path.absolute())

    def start(self, name: str) -> None:
        """Start the upload thread. Call this after the writers have opened."""
        self._open_streams = set(self._streams)
        threading.Thread(target=self._upload, args=(name,), name="vmt-send", daemon=True).start()

    def add_batch(self, batch: RowBatch) -> None:
        """Queue a batch of `.vmtrec` rows for upload."""
        if self._rows and not self._stopped.is_set():
            try:
                self._rows.add(batch)
            except (OSError, *DECODE_ERRORS) as error:
                self._give_up(f"Its rows cannot be queued: {error}.")

    def close_stream(self, kind: str) -> None:
        """Mark the "frames" or "rows" file as closed. After the last, wait for the upload."""
        was_last = self._open_streams == {kind}
        self._open_streams.discard(kind)
        if self._pid != os.getpid() or not was_last:
            return
        self._give_up_time = time.monotonic() + CLOSE_TIMEOUT_SECONDS
        self._closing.set()
        try:
            while time.monotonic() < self._give_up_time and not self._stopped.wait(0.1):
                pass
        finally:
            self._stopped.set()
            self.close_row_queue()
            self._report_and_clean_up()

    def close_row_queue(self) -> None:
        """Delete the temporary file of rows that were queued for upload."""
        if self._rows:
            with suppress(OSError):
                self._rows.close()

    def _report_and_clean_up(self) -> None:
        """Print whether the run was delivered. If so, delete local files that need not be kept."""
        url = self._client.url
        if self.delivered_as is None:
            print_to_stderr(
                f"The run was not fully delivered to {url}. {self._problem} "
                f"The whole recording is kept here: {' and '.join(map(str, self._paths))}"
            )
            return
        print_to_stderr(f"Recording delivered to {url} as {self.delivered_as}")
        for path in () if self._keep_files else self._paths:
            # Windows will not delete a file that a viewer has open.
            with suppress(OSError):
                path.unlink()

    def _give_up(self, problem: str) -> None:
        """Stop uploading for good, and tell the user why. Local recording continues."""
        self._problem = problem
        if not (self._stopped.is_set() or self._closing.is_set()):
            print_to_stderr(
                f"Sending to {self._client.url} has stopped. {problem} "
                "The run goes on, and is recorded on this machine."
            )
        self._stopped.set()

    def _upload(self, name: str) -> None:
        """Send the run until it is delivered, retrying after temporary failures."""
        while not self._stopped.is_set():
            try:
                self._resume_upload(name)
            except CollectorError as rejection:
                if rejection.is_temporary:
                    self._back_off(str(rejection))
                else:
                    self._give_up(str(rejection))
            except (OSError, *DECODE_ERRORS) as error:
                self._give_up(f"{type(error).__name__}: {error}.")

    def _back_off(self, problem: str) -> None:
        """Wait before a retry, longer after each failure. Print the problem the first time."""
        if not (self._has_reported_waiting or self._stopped.is_set()):
            self._has_reported_waiting = True
            print_to_stderr(
                f"Waiting for {self._client.url}. {problem} The run is kept on disk meanwhile."
            )
        self._problem = problem
        pause = min(_FIRST_PAUSE_SECONDS * 2 ** min(self._failures, 10), _MAX_PAUSE_SECONDS)
        self._failures += 1
        if self._closing.is_set():
            self._stopped.wait(min(pause, _CLOSING_PAUSE_SECONDS))
        else:
            # Jitter keeps a cluster's nodes from retrying together. It must not use the global
            # random stream, which the simulation may be using.
            self._closing.wait(pause * secrets.SystemRandom().uniform(0.5, 1))

    def _resume_upload(self, name: str) -> None:
        """Ask the collector what it has, and send the rest until the run is over."""
        reply = self._client.send({"type": "hello", "name": name, "streams": list(self._streams)})
        numbers = {kind: int(reply["next"][kind]) for kind in self._streams}
        while not self._stopped.is_set():
            # Read the flag first: only a check made after the last write shows that all is sent.
            closing = self._closing.is_set()
            if self._send_pending(numbers):
                continue
            if closing:
                checksum = file_sha256(self._frames.path) if self._frames else None
                reply = self._client.send({"type": "close", "next": numbers, "sha256": checksum})
                self.delivered_as = "".join(filter(str.isprintable, reply["name"]))
                self._stopped.set()
            self._closing.wait(_IDLE_SECONDS)

    def _send_pending(self, numbers: dict[str, int]) -> bool:
        """Send each file's next message and advance `numbers`. Return whether any was sent."""
        pending = {kind: stream.read(numbers[kind]) for kind, stream in self._streams.items()}
        for kind, data in pending.items():
            if data:
                reply = self._client.send({"type": kind, "number": numbers[kind], "data": data})
                if reply["next"][kind] == numbers[kind]:
                    raise CollectorError(503, "It takes nothing.")
                numbers[kind] = int(reply["next"][kind])
                self._problem, self._failures = _NO_REPLY_YET, 0
                self._give_up_time = time.monotonic() + CLOSE_TIMEOUT_SECONDS
        return any(pending.values())
