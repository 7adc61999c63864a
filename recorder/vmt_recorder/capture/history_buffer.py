"""An in-memory buffer of a run's most recent frames."""

import threading
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from vmt_recorder.errors import RecordingError
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.frames import PlaybackFrame


class HistoryBuffer:
    """A rolling window of the last `size` frames. Safe to share between threads.

    Frames are copied on the way in and are read-only on the way out.
    """

    def __init__(self, size: int) -> None:
        self._frames: deque[FrameColumns] = bounded_deque(size)
        self.size = size
        self._dropped = 0
        self._lock = threading.Lock()

    @property
    def dropped(self) -> int:
        """The number of frames that have been evicted from the window."""
        return self._dropped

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
            self._dropped += len(self._frames) == self.size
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
    agents, resources = frame.agents.read_only(), frame.resources.read_only()
    frame = replace(frame, trades=tuple(frame.trades), transfers=tuple(frame.transfers))
    return replace(frame, agents=agents, resources=resources, edges=frame.edges.read_only())
