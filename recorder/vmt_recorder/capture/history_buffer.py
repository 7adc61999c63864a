"""The last steps of a run, held in memory."""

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

    A frame cannot be changed once it is in, through the original or through what is handed out.
    """

    def __init__(self, size: int) -> None:
        self._frames: deque[FrameColumns] = window_of(size)
        self.size = size
        self._dropped = 0
        self._lock = threading.Lock()

    @property
    def dropped(self) -> int:
        """How many frames have left the window."""
        return self._dropped

    def __len__(self) -> int:
        return len(self._frames)

    def __iter__(self) -> Iterator[FrameColumns]:
        """The frames held at this moment, oldest first."""
        return map(_read_only, self._held())

    def append(self, frame: PlaybackFrame | FrameColumns) -> None:
        """Add a frame, whose step must be later than the last."""
        columns = FrameColumns.from_frame(frame) if isinstance(frame, PlaybackFrame) else frame
        columns = _read_only(columns)
        with self._lock:
            if self._frames and frame.step <= (last := self._frames[-1].step):
                raise RecordingError(f"Steps must increase, and {frame.step} follows {last}.")
            self._dropped += len(self._frames) == self.size
            self._frames.append(columns)

    def get(self, step: int) -> FrameColumns | None:
        """The frame of `step`, or None if it is not in the window."""
        return next((_read_only(frame) for frame in self._held() if frame.step == step), None)

    def _held(self) -> tuple[FrameColumns, ...]:
        with self._lock:
            return tuple(self._frames)


def window_of(size: int) -> deque[Any]:
    if size < 1:
        raise ValueError(f"a history holds at least one step, not {size}")
    return deque(maxlen=size)


def _read_only(frame: FrameColumns) -> FrameColumns:
    agents, resources = frame.agents.read_only(), frame.resources.read_only()
    frame = replace(frame, trades=tuple(frame.trades), transfers=tuple(frame.transfers))
    return replace(frame, agents=agents, resources=resources, edges=frame.edges.read_only())
