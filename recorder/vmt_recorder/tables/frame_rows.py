"""`FrameRows`: a whole run's agents or patches as arrays, of which each frame is a slice."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from vmt_recorder.model.copies import PackedTable
from vmt_recorder.model.values import Categorical, Ints
from vmt_recorder.tables.values import Arrays

_MAX_SHARED_NAMES = 256
"""Text with more distinct values than this, and than a frame has rows, is listed for each frame."""


@dataclass(frozen=True, eq=False)
class FrameRows:
    """Arrays whose rows are sorted by frame. The rows of frame `n` start at `starts[n]`."""

    arrays: Arrays
    starts: list[int]

    @classmethod
    def from_sorted(cls, arrays: Arrays, frames: Ints, frame_count: int) -> Self:
        return cls(arrays, frames.searchsorted(np.arange(frame_count + 1)).tolist())

    @property
    def counts(self) -> Ints:
        """The number of rows in each frame."""
        return np.diff(self.starts)

    def at(self, frame: int) -> PackedTable:
        """Return one frame's rows, packed for the writers."""
        rows = slice(self.starts[frame], self.starts[frame + 1])
        most_names = max(rows.stop - rows.start + 1, _MAX_SHARED_NAMES)
        packed: PackedTable = {}
        for name, array in self.arrays.items():
            if not isinstance(array, Categorical):
                packed[name] = array[rows].tobytes()
            else:
                texts = array.take(rows)
                packed[name] = texts if len(texts.names) <= most_names else texts.tolist()
        return packed
