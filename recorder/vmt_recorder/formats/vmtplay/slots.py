"""Giving each row of a table a slot that it keeps through a block.

A value that stays the same is then a change of zero, however its neighbours come and go.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from vmt_recorder.limits import MAX_BLOCK_CELLS
from vmt_recorder.model.values import Ints, Mask

_MOST_SLOTS_A_ROW = 8


class Slots:
    """`counts` gives the rows of each frame, and `slot_of` each row's slot: by default, its place
    in a frame that has them all."""

    def __init__(self, counts: Sequence[int], count: int, slot_of: Ints | None = None) -> None:
        self.frames, self.count, self._slot_of = len(counts), count, slot_of
        self.present: Mask | None = None
        """Frames × slots; None if every slot is always filled."""
        if slot_of is not None:
            self._cell_of = (np.arange(self.frames) * count).repeat(counts) + slot_of
            self.present = np.zeros((self.frames, count), np.bool_)
            self.present.ravel()[self._cell_of] = True

    @classmethod
    def in_order(cls, counts: Sequence[int], keys: Any, columns: int) -> Self:
        """Slots that keep the order of every frame. Where keys rise, equal ones share a slot."""
        frames, most, total = len(counts), max(counts), sum(counts)
        even = total == frames * most
        if even and (keys is None or (keys[most:] == keys[: total - most]).all()):
            return cls(counts, most)
        place = np.arange(total) - (np.cumsum(counts) - counts).repeat(counts)
        rise = keys is not None and ((keys[1:] > keys[:-1]) | (place[1:] == 0)).all()
        return (cls.by_key(counts, keys, columns) if rise else None) or cls(counts, most, place)

    @classmethod
    def by_key(cls, counts: Sequence[int], keys: Any, columns: int) -> Self | None:
        """One slot for each key, in their order. None for too many, or a repeat within a frame."""
        count, slot_of = _ranks(keys)
        if count > min(_MOST_SLOTS_A_ROW * max(counts), MAX_BLOCK_CELLS // (len(counts) * columns)):
            return None
        slots = cls(counts, count, slot_of)
        return slots if np.count_nonzero(np.asarray(slots.present)) == len(keys) else None

    def cells(self, column: Ints) -> tuple[Ints, int]:
        """The column as frames × slots, or as one frame if nothing changes; and its changes."""
        if self._slot_of is None:
            cells = column.reshape(self.frames, self.count)
        else:
            some = column[self._some_rows]
            if (some[self._slot_of] == column).all():
                return some[None], 0
            cells = column[self._rows]
        changes = int(np.count_nonzero(cells[1:] != cells[:-1]))
        return (cells if changes else cells[:1]), changes

    @cached_property
    def _some_rows(self) -> Ints:
        rows = np.empty(self.count, np.int64)
        rows[self._slot_of] = np.arange(len(self._cell_of))
        return rows

    @cached_property
    def _rows(self) -> Ints:
        """An empty slot repeats its latest row (or its first), so coming and going is no change."""
        present, slots = np.asarray(self.present), np.arange(self.count)
        rows = np.full(present.shape, -1)
        rows.ravel()[self._cell_of] = np.arange(len(self._cell_of))
        rows[0] = rows[present.argmax(axis=0), slots]
        return np.maximum.accumulate(rows, axis=0)


def _ranks(keys: Any) -> tuple[int, Ints]:
    """The number of distinct keys, and the place of each among them."""
    if keys.dtype.kind == "i" and len(keys) and keys.min() >= 0 and keys.max() < 8 * len(keys):
        used = np.bincount(keys).nonzero()[0]
        rank_of = np.empty(used[-1] + 1, np.int64)
        rank_of[used] = np.arange(len(used))
        return len(used), rank_of[keys]
    distinct, ranks = np.unique(keys, return_inverse=True)
    return len(distinct), ranks
