"""Turning the columns of consecutive frames into small integers and their changes.

Each row gets a slot that it keeps through the block, so that a value which stays the same is a
change of zero. Every column becomes integers: whole numbers as they are, text as positions in a
list of names, and other numbers as positions in the block's one sorted pool.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from vmt_recorder.formats.vmtplay.arrays import Pool, narrowest, to_planes
from vmt_recorder.limits import MAX_BLOCK_CELLS
from vmt_recorder.model.columns import Column
from vmt_recorder.model.values import ABSENT_BITS, LARGEST_EXACT_INTEGER, NO_AGENT, Coded, Ints

ID, WHOLE, POOLED, TEXT = range(4)
COLUMN_BITS = (1 << np.arange(8)).astype(np.uint8).reshape(8, 1, 1)
_MOST_SLOTS_A_ROW = 8


@dataclass(slots=True, eq=False)
class _Series:
    """One column over the block: `cells` is frames × slots, or one frame if nothing changes."""

    name: str
    kind: int
    cells: Ints
    base: int = 0
    detail: Any = None


class TableEncoder:
    """One table of a block. `counts` gives the rows of each frame within the joined `columns`.

    Rows with equal `keys` share a slot. Where keys do not rise within every frame, a row's slot is
    its position instead: that compresses less well, and keeps any order.
    """

    def __init__(
        self, columns: Iterable[tuple[str, Column]], counts: Sequence[int], keys: Column | None
    ) -> None:
        named = list(columns)
        self._frames = len(counts)
        self._slots, self._present, self._source = _place(counts, keys, len(named))
        self._series = [self._to_series(name, column) for name, column in named]

    def pooled_numbers(self) -> list[Ints]:
        """The bits of the numbers that this table needs in the pool."""
        pooled = [series.cells for series in self._series if series.kind == POOLED]
        return [part for c in pooled for part in (c[0], c[1:][c[1:] != c[:-1]])]

    def encode(self, pool: Pool) -> tuple[list[Any], list[bytes]]:
        """The table's description and its bytes."""
        parts, described = [], []
        if self._present is not None:
            flips = np.diff(self._present, axis=0, prepend=False)
            parts.append(np.packbits(flips, axis=1).tobytes())
        for series in self._series:
            if series.kind == POOLED:
                series.cells = pool.positions(series.cells)
        for group in _groups(self._series):
            description, data = _encode_group(group)
            described.append(description)
            parts += data
        return [self._slots, self._present is not None, described], parts

    def _to_series(self, name: str, column: Column) -> _Series:
        words = column.codes if isinstance(column, Coded) else column.view(np.int64)
        if self._source is None:
            cells = words.reshape(self._frames, self._slots)
        else:
            cells = words[self._source]
        if (cells[1:] == cells[0]).all():
            cells = cells[:1]
        if isinstance(column, Coded):
            return _Series(name, TEXT, cells, detail=list(column.names))
        if column.dtype == np.int64:
            return _from_base(name, ID, cells, cells == NO_AGENT)
        numbers, absent = cells.view(np.float64), cells == ABSENT_BITS
        whole = np.where(np.abs(numbers) <= LARGEST_EXACT_INTEGER, numbers, 0).astype(np.int64)
        if ((whole.astype(np.float64).view(np.int64) == cells) | absent).all():
            return _from_base(name, WHOLE, whole, absent)
        return _Series(name, POOLED, cells)


def _from_base(name: str, kind: int, values: Ints, absent: Any) -> _Series:
    """Integers counted up from their least, with zero set aside for absence if there is any."""
    if absent.all():
        return _Series(name, kind, np.zeros_like(values), detail=True)
    if not absent.any():
        base = int(values.min())
        return _Series(name, kind, values - base, base, detail=False)
    base = int(values[~absent].min()) - 1
    return _Series(name, kind, np.where(absent, 0, values - base), base, detail=True)


def _groups(every: list[_Series]) -> list[list[_Series]]:
    """Columns of zeros, columns that never change, and the rest by eights, busiest first."""
    still = [series for series in every if len(series.cells) == 1]
    zeros = [series for series in still if not series.cells.any()]
    changing = sorted(
        (series for series in every if len(series.cells) > 1),
        key=lambda series: -np.count_nonzero(series.cells[1:] != series.cells[:-1]),
    )
    eights = [changing[start : start + 8] for start in range(0, len(changing), 8)]
    return [group for group in (zeros, [s for s in still if s not in zeros], *eights) if group]


def _encode_group(group: list[_Series]) -> tuple[list[Any], list[bytes]]:
    """The first frame whole; then a byte a cell for which columns change, and those changes.

    What an agent does changes several columns at once, so the shared byte says it only once.
    """
    cells = np.array([series.cells for series in group])
    first, changes = cells[:, 0], cells[:, 1:] - cells[:, :-1]
    first_width = narrowest(first) if first.any() else 0
    parts = to_planes(first, first_width) if first_width else []
    changed = changes != 0
    values = changes.ravel()[np.flatnonzero(changed)]
    change_width = narrowest(values) if len(values) else 0
    if change_width:
        parts.append(np.add.reduce(changed * COLUMN_BITS[: len(group)], dtype=np.uint8).tobytes())
        lowest, *upper = to_planes(values, change_width)
        ends = accumulate((int(np.count_nonzero(column)) for column in changed), initial=0)
        parts += [lowest[start:end] for start, end in pairwise(ends)] + upper
    columns = [[series.name, series.kind, series.base, series.detail] for series in group]
    return [first_width, change_width, columns], parts


def _place(counts: Sequence[int], keys: Any, columns: int) -> tuple[int, Any, Ints | None]:
    """The number of slots, which are filled in each frame, and the row that each cell holds."""
    frames, most, total = len(counts), max(counts), sum(counts)
    even = total == frames * most
    if even and (keys is None or (keys.reshape(frames, most) == keys[:most]).all()):
        return most, None, None
    frame_of = np.repeat(np.arange(frames), counts)
    slots, slot_of = most, np.arange(total) - np.repeat(np.cumsum(counts) - counts, counts)
    if keys is not None and ((keys[1:] > keys[:-1]) | (frame_of[1:] != frame_of[:-1])).all():
        distinct, by_key = np.unique(keys, return_inverse=True)
        if len(distinct) <= min(_MOST_SLOTS_A_ROW * most, MAX_BLOCK_CELLS // (frames * columns)):
            slots, slot_of = len(distinct), by_key
    source = np.full((frames, slots), -1)
    source[frame_of, slot_of] = np.arange(total)
    present = source >= 0
    # An empty slot repeats its latest row (or its first), so that coming and going is no change.
    source[0] = source[present.argmax(axis=0), np.arange(slots)]
    return slots, present, np.maximum.accumulate(source, axis=0)
