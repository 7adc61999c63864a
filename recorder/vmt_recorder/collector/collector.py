"""Storing the runs that other machines upload, message by message, apart from any HTTP."""

import re
import secrets
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from vmt_recorder.collector.incoming_run import (
    STATE_FOLDER,
    IncomingRun,
    OutOfSpaceError,
    empty_run_bytes,
)
from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.model.messages import DECODE_ERRORS, unpack
from vmt_recorder.remote.protocol import (
    FRAME_STREAM,
    ROW_STREAM,
    VERSIONS,
    CollectorError,
    Message,
    validate_run_name,
    validate_token,
)

T = TypeVar("T")
OnRun = Callable[[IncomingRun], None]

_MIN_FREE_DISK_BYTES = 200_000_000
_MAX_CONCURRENT_MESSAGES = 8
"""The number of messages that may be decompressed at one time, which limits memory use."""


class Collector:
    """Stores the runs that senders upload in `folder`. It is thread-safe.

    `on_run` is called twice for each run: when it begins, and when it is closed.
    """

    def __init__(self, folder: Path, *, max_run_bytes: int, on_run: OnRun = lambda _: None) -> None:
        self._folder, self._max_run_bytes, self._on_run = folder, max_run_bytes, on_run
        self._locks = [threading.Lock() for _ in range(_MAX_CONCURRENT_MESSAGES)]
        with file_errors(folder, "write to the folder"):
            (folder / STATE_FOLDER).mkdir(parents=True, exist_ok=True)

    def handle_message(self, body: bytes) -> Message:
        """Process one message and return the reply. Any failure raises `CollectorError`."""
        try:
            message = _parse_message(body)
            sender_id = _get_field(message, "id", str)
            if not re.fullmatch("[0-9a-f]{32}", sender_id):
                raise ValueError("its id is not 32 hexadecimal digits")
            with self._locks[int(sender_id, 16) % len(self._locks)]:
                run = self._dispatch(message, sender_id)
                return {"name": run.name, "next": run.next_numbers()}
        except CollectorError:
            raise
        except (OSError, RecordingError) as error:
            raise CollectorError(503, f"It cannot write the recording: {error}") from error
        except DECODE_ERRORS as error:
            raise CollectorError(400, f"The message is malformed: {str(error)[:200]}.") from error

    def _dispatch(self, message: Message, sender_id: str) -> IncomingRun:
        """Act on a message by its type: begin a run, add data to it or close it. Return the run."""
        kind, run = _get_field(message, "type", str), IncomingRun.find(self._folder, sender_id)
        if kind == "hello":
            return run or self._create_run(message, sender_id)
        if run is None:
            raise CollectorError(409, "It does not know this run, which must begin with a hello.")
        if kind == "close":
            was_closed = run.closed
            run.close(message.get("next"), message.get("sha256"))
            if not was_closed:
                self._on_run(run)
        elif kind not in run.paths:
            raise ValueError(f"this run has no messages of type {kind!r}")
        elif _get_field(message, "number", int) == run.next_numbers()[kind]:
            data = _get_field(message, "data", bytes)
            if run.closed:
                raise CollectorError(400, "This run is closed, and takes nothing more.")
            with self._space_limit(run.size) as max_bytes:
                (run.add_frames if kind == FRAME_STREAM else run.add_rows)(data, max_bytes)
        return run

    def _create_run(self, message: Message, sender_id: str) -> IncomingRun:
        """Create the empty files for the run that a sender's first message announces."""
        name = validate_run_name(_get_field(message, "name", str))
        streams = _get_field(message, "streams", list)
        if not streams or not {*streams} <= {FRAME_STREAM, ROW_STREAM}:
            raise ValueError(f"its streams should be {FRAME_STREAM!r}, {ROW_STREAM!r} or both")
        with self._space_limit(empty_run_bytes(streams)):
            run = IncomingRun.create(self._folder, sender_id, name, sorted({*streams}))
        self._on_run(run)
        return run

    @contextmanager
    def _space_limit(self, run_bytes: int) -> Iterator[int]:
        """Yield how many bytes a run may grow by. Raise `CollectorError` if it needs more."""
        within_limit = self._max_run_bytes - run_bytes
        on_disk = shutil.disk_usage(self._folder).free - _MIN_FREE_DISK_BYTES
        try:
            if min(within_limit, on_disk) < 0:
                raise OutOfSpaceError
            yield min(within_limit, on_disk)
        except OutOfSpaceError:
            if on_disk < within_limit:
                raise CollectorError(507, "Its disk is nearly full.") from None
            raise CollectorError(
                413,
                f"The run is larger than the collector's limit of {self._max_run_bytes / 1e6:,g} "
                "MB. Raise that with `vmt collect --max-run-mb`.",
            ) from None


def _parse_message(body: bytes) -> Message:
    try:
        message: Message = {**unpack(body)}
    except DECODE_ERRORS:
        raise ValueError("it is not a MessagePack map") from None
    for what, ours in VERSIONS.items():
        if (theirs := _get_field(message, what, int)) != ours:
            raise CollectorError(
                400,
                f"The sender uses {what} version {theirs}, and the collector version {ours}. "
                "Install the same vmt-playback on both.",
            )
    return message


def _get_field(message: Message, key: str, kind: type[T]) -> T:
    """Return a field of a message. Raise `ValueError` unless it is of type `kind`."""
    if not isinstance(value := message.get(key), kind):
        raise ValueError(f"its {key} is missing, or is not of type {kind.__name__}")
    return value


def load_or_create_token(folder: Path) -> str:
    """Return the access token stored in `folder`, creating it the first time."""
    path = folder / STATE_FOLDER / "token"
    with file_errors(path, "keep a token in"):
        path.touch(mode=0o600)
        if not path.stat().st_size:
            path.write_text(secrets.token_hex(16), encoding="utf-8")
        return validate_token(path.read_text(encoding="utf-8-sig", errors="replace"))
