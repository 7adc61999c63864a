"""Turning the columns of consecutive frames into small integers and their changes.

Each row gets a slot that it keeps through the block, so that a value which stays the same is a
change of zero. Every column becomes integers: whole numbers as they are, text as positions in a
list of names, and other numbers as positions in the block's one sorted pool.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vmt_recorder.limits import MAX_BLOCK_CELLS
from vmt_recorder.model.columns import Column
from vmt_recorder.model.values import ABSENT_BITS, LARGEST_EXACT_INTEGER, NO_AGENT, Coded, Ints

ID, WHOLE, POOLED, TEXT = range(4)
_MOST_SLOTS_A_ROW = 8


@dataclass(slots=True)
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

    def encode(self, pool: Ints) -> tuple[list[Any], list[bytes]]:
        """The table's description and its bytes. Columns of equal widths are stored together."""
        groups: dict[tuple[int, int], list[tuple[_Series, bytes, bytes]]] = {}
        for series in self._series:
            cells = pool.searchsorted(series.cells) if series.kind == POOLED else series.cells
            first_width, first = _narrowest(cells[0], "u")
            change_width, changes = _narrowest(cells[1:] - cells[:-1], "i")
            groups.setdefault((first_width, change_width), []).append((series, first, changes))
        parts, described = [], []
        if self._present is not None:
            flips = np.diff(self._present, axis=0, prepend=False)
            parts.append(np.packbits(flips, axis=1).tobytes())
        for widths, members in groups.items():
            described.append([*widths, [[s.name, s.kind, s.base, s.detail] for s, _, _ in members]])
            parts.append(b"".join(first for _, first, _ in members))
            parts.append(b"".join(changes for _, _, changes in members))
        return [self._slots, self._present is not None, described], [p for p in parts if p]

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


def _narrowest(values: Ints, signedness: str) -> tuple[int, bytes]:
    if not values.any():
        return 0, b""
    low, high = int(values.min()), int(values.max())
    if signedness == "i":
        bits = max(high, -low - 1).bit_length() + 1
    else:
        bits = 64 if low < 0 else high.bit_length()
    width = next(width for width in (1, 2, 4, 8) if bits <= 8 * width)
    return width, values.astype(f"<{signedness}{width}").tobytes()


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
