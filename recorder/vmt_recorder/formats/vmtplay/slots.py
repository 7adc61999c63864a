"""Assigning each row of a table a slot that it keeps in every frame of a block.

An unchanged value is then stored as a change of zero, even when other rows appear or disappear.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from vmt_recorder.limits import MAX_BLOCK_CELLS
from vmt_recorder.model.values import Ints, Mask

_MAX_SLOTS_PER_ROW = 8


class Slots:
    """A fixed position (slot) for each agent or other row across several frames.

    `count` is the number of slots. `rows_per_frame` gives the row count of each frame and `slot_of`
    the slot of each row. Without `slot_of`, every frame fills all the slots in order.
    """

    def __init__(
        self, rows_per_frame: Sequence[int], count: int, slot_of: Ints | None = None
    ) -> None:
        self.frames, self.count, self._slot_of = len(rows_per_frame), count, slot_of
        self.present: Mask | None = None
        """A frames × slots mask of the filled slots, or None if every slot is always filled."""
        if slot_of is not None:
            self._cell_of = (np.arange(self.frames) * count).repeat(rows_per_frame) + slot_of
            self.present = np.zeros((self.frames, count), np.bool_)
            self.present.ravel()[self._cell_of] = True

    @classmethod
    def in_order(cls, rows_per_frame: Sequence[int], keys: Any, column_count: int) -> Self:
        """Give rows positions that keep each frame's order, and follow their keys if sorted."""
        frames, max_rows, total = len(rows_per_frame), max(rows_per_frame), sum(rows_per_frame)
        is_uniform = total == frames * max_rows
        if is_uniform and (keys[max_rows:] == keys[: total - max_rows]).all():
            return cls(rows_per_frame, max_rows)
        position = np.arange(total) - (np.cumsum(rows_per_frame) - rows_per_frame).repeat(
            rows_per_frame
        )
        is_sorted = ((keys[1:] > keys[:-1]) | (position[1:] == 0)).all()
        keyed = cls.by_key(rows_per_frame, keys, column_count) if is_sorted else None
        return keyed or cls(rows_per_frame, max_rows, position)

    @classmethod
    def by_key(cls, rows_per_frame: Sequence[int], keys: Any, column_count: int) -> Self | None:
        """Give all rows with the same key, such as an agent id, one position in every frame.

        Return None if there are too many keys, or if a frame repeats one.
        """
        distinct, slot_of = rank_keys(keys)
        max_slots = MAX_BLOCK_CELLS // (len(rows_per_frame) * column_count)
        if len(distinct) > min(_MAX_SLOTS_PER_ROW * max(rows_per_frame), max_slots):
            return None
        slots = cls(rows_per_frame, len(distinct), slot_of)
        return slots if np.count_nonzero(np.asarray(slots.present)) == len(keys) else None

    def cells(self, column: Ints) -> tuple[Ints, int]:
        """Reshape a column to frames × positions, and count its changes from frame to frame.

        A column that never changes is returned as a single frame.
        """
        if self._slot_of is None:
            cells = column.reshape(self.frames, self.count)
        else:
            examples = column[self._example_rows]
            if (examples[self._slot_of] == column).all():
                return examples[None], 0
            cells = column[self._row_of_cell]
        changes = int(np.count_nonzero(cells[1:] != cells[:-1]))
        return (cells if changes else cells[:1]), changes

    @cached_property
    def _example_rows(self) -> Ints:
        """For each slot (a position kept across frames), the index of one row that fills it."""
        rows = np.empty(self.count, np.int64)
        rows[self._slot_of] = np.arange(len(self._cell_of))
        return rows

    @cached_property
    def _row_of_cell(self) -> Ints:
        """The row index at each frame and position. An empty position repeats a nearby row."""
        present, slots = np.asarray(self.present), np.arange(self.count)
        rows = np.full(present.shape, -1)
        rows.ravel()[self._cell_of] = np.arange(len(self._cell_of))
        rows[0] = rows[present.argmax(axis=0), slots]
        return np.maximum.accumulate(rows, axis=0)


def rank_keys(keys: Any) -> tuple[Any, Ints]:
    """Return the sorted distinct keys, and the rank of each key among them."""
    if keys.dtype.kind == "i" and len(keys) and keys.min() >= 0 and keys.max() < 8 * len(keys):
        used = np.bincount(keys).nonzero()[0]
        rank_of = np.empty(used[-1] + 1, np.int64)
        rank_of[used] = np.arange(len(used))
        return used, rank_of[keys]
    return np.unique(keys, return_inverse=True)
