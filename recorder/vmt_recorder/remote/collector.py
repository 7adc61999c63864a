"""What a collector answers to each message. It knows nothing of HTTP but the status codes."""

import re
import secrets
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.model.messages import MALFORMED, unpack
from vmt_recorder.remote.arrival import NOTES_FOLDER, Arrival, NoRoomError, starting_size
from vmt_recorder.remote.protocol import (
    FRAMES,
    ROWS,
    VERSIONS,
    Message,
    RefusalError,
    check_name,
    check_token,
)

T = TypeVar("T")
OnRun = Callable[[Arrival], None]

_SPARE_DISK_BYTES = 200_000_000
_RUNS_AT_ONCE = 8
"""Messages being unpacked at one time, which bounds the memory that they take."""


class Collector:
    """Keeps runs in `folder`. Safe to share between threads.

    `on_run` hears of each run twice: when it begins, and when it is closed.
    """

    def __init__(self, folder: Path, *, max_run_bytes: int, on_run: OnRun = lambda _: None) -> None:
        self._folder, self._max_run_bytes, self._on_run = folder, max_run_bytes, on_run
        self._locks = [threading.Lock() for _ in range(_RUNS_AT_ONCE)]
        with file_errors(folder, "write to the folder"):
            (folder / NOTES_FOLDER).mkdir(parents=True, exist_ok=True)

    def answer(self, body: bytes) -> Message:
        """Act on one message. Raises nothing but `RefusalError`."""
        try:
            message = _opened(body)
            sender_id = _field(message, "id", str)
            if not re.fullmatch("[0-9a-f]{32}", sender_id):
                raise ValueError("its id is not 32 hexadecimal digits")
            with self._locks[int(sender_id, 16) % len(self._locks)]:
                arrival = self._act(message, sender_id)
                return {"name": arrival.stem.name, "next": arrival.next_numbers()}
        except RefusalError:
            raise
        except (OSError, RecordingError) as error:
            raise RefusalError(503, f"It cannot write the recording: {error}") from error
        except MALFORMED as error:
            raise RefusalError(400, f"The message is malformed: {str(error)[:200]}.") from error

    def _act(self, message: Message, sender_id: str) -> Arrival:
        kind, arrival = _field(message, "type", str), Arrival.find(self._folder, sender_id)
        if kind == "hello":
            return arrival or self._begin(message, sender_id)
        if arrival is None:
            raise RefusalError(409, "It does not know this run, which must begin with a hello.")
        if kind == "close":
            was_closed = arrival.closed
            arrival.close(message.get("next"), message.get("sha256"))
            if not was_closed:
                self._on_run(arrival)
        elif kind not in arrival.paths:
            raise ValueError(f"this run has no messages of type {kind!r}")
        elif _field(message, "number", int) == arrival.next_numbers()[kind]:
            self._add(arrival, kind, _field(message, "data", bytes))
        return arrival

    def _begin(self, message: Message, sender_id: str) -> Arrival:
        name, streams = check_name(_field(message, "name", str)), _field(message, "streams", list)
        if not streams or not {*streams} <= {FRAMES, ROWS}:
            raise ValueError(f"its streams should be {FRAMES!r}, {ROWS!r} or both")
        with self._room_for(starting_size(streams)):
            arrival = Arrival.begin(self._folder, sender_id, name, sorted({*streams}))
        self._on_run(arrival)
        return arrival

    def _add(self, arrival: Arrival, kind: str, data: bytes) -> None:
        if arrival.closed:
            raise RefusalError(400, "This run is closed, and takes nothing more.")
        with self._room_for(arrival.size) as room_bytes:
            (arrival.add_frames if kind == FRAMES else arrival.add_rows)(data, room_bytes)

    @contextmanager
    def _room_for(self, run_bytes: int) -> Iterator[int]:
        """How much a run of this size may grow. Words the refusal if it needs more."""
        within_limit = self._max_run_bytes - run_bytes
        on_disk = shutil.disk_usage(self._folder).free - _SPARE_DISK_BYTES
        try:
            if min(within_limit, on_disk) < 0:
                raise NoRoomError
            yield min(within_limit, on_disk)
        except NoRoomError:
            if on_disk < within_limit:
                raise RefusalError(507, "Its disk is nearly full.") from None
            raise RefusalError(
                413,
                f"The run is larger than the collector's limit of {self._max_run_bytes / 1e6:,g} "
                "MB. Raise that with `vmt collect --max-run-mb`.",
            ) from None


def _opened(body: bytes) -> Message:
    try:
        message: Message = {**unpack(body)}
    except MALFORMED:
        raise ValueError("it is not a MessagePack map") from None
    for what, ours in VERSIONS.items():
        if (theirs := _field(message, what, int)) != ours:
            raise RefusalError(
                400,
                f"The sender uses {what} version {theirs}, and the collector version {ours}. "
                "Install the same vmt-playback on both.",
            )
    return message


def _field(message: dict[str, Any], key: str, kind: type[T]) -> T:
    if not isinstance(value := message.get(key), kind):
        raise ValueError(f"its {key} is missing, or is not of type {kind.__name__}")
    return value


def folder_token(folder: Path) -> str:
    """A token made once and kept in the folder, so that senders still get in after a restart."""
    path = folder / NOTES_FOLDER / "token"
    with file_errors(path, "keep a token in"):
        path.touch(mode=0o600)
        if not path.stat().st_size:
            path.write_text(secrets.token_hex(16), encoding="utf-8")
        return check_token(path.read_text(encoding="utf-8-sig", errors="replace"))
