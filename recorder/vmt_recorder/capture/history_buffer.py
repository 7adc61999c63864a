"""An in-memory buffer of a run's most recent frames."""

import threading
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.model.columns import ColumnTable, FrameColumns
from vmt_recorder.model.frames import PlaybackFrame
from vmt_recorder.model.values import Categorical


class HistoryBuffer:
    """A rolling window of the last `size` frames. Safe to share between threads.

    Frames are copied on the way in and are read-only on the way out.
    """

    def __init__(self, size: int) -> None:
        self._frames: deque[FrameColumns] = bounded_deque(size)
        self.size = size
        self.dropped = 0
        """The number of frames that have been evicted from the window."""
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._frames)

    def __iter__(self) -> Iterator[FrameColumns]:
        """Iterate over the frames currently in the buffer, oldest first."""
        return map(_read_only_frame, self._current_frames())

    def append(self, frame: PlaybackFrame | FrameColumns) -> None:
        """Add a frame, whose step must be later than that of the previous frame."""
        columns = FrameColumns.from_frame(frame) if isinstance(frame, PlaybackFrame) else frame
        columns = _read_only_frame(columns)
        with self._lock:
            if self._frames and frame.step <= (last := self._frames[-1].step):
                raise RecordingError(f"Steps must increase, and {frame.step} follows {last}.")
            self.dropped += len(self._frames) == self.size
            self._frames.append(columns)

    def get(self, step: int) -> FrameColumns | None:
        """Return the frame at `step`, or None if it is not in the window."""
        matches = (frame for frame in self._current_frames() if frame.step == step)
        return next(map(_read_only_frame, matches), None)

    def _current_frames(self) -> tuple[FrameColumns, ...]:
        with self._lock:
            return tuple(self._frames)


def bounded_deque(size: int) -> deque[Any]:
    if size < 1:
        raise ValueError(f"a history holds at least one step, not {size}")
    return deque(maxlen=size)


def _read_only_frame(frame: FrameColumns) -> FrameColumns:
    tables = {name: _read_only(getattr(frame, name)) for name in ("agents", "resources", "edges")}
    return replace(frame, trades=tuple(frame.trades), transfers=tuple(frame.transfers), **tables)


def _read_only(value: Any) -> Any:
    """Return a copy of a table, a dict of columns or a column, whose arrays cannot be changed."""
    if isinstance(value, ColumnTable):
        return type(value)(*(_read_only(getattr(value, name)) for name in value.__slots__))
    if isinstance(value, dict):
        return {key: _read_only(column) for key, column in value.items()}
    if isinstance(value, Categorical):
        return Categorical(_read_only(value.codes), value.names)
    return value if isinstance(value.base, bytes) else np.frombuffer(value.tobytes(), value.dtype)
