"""Turning the columns of consecutive frames into small integers and their changes.

Every column becomes integers: whole numbers as they are, text as positions in a list of names, and
other numbers as positions in the block's one pool. Columns are worked on in groups, since a NumPy
call costs much the same for one as for eight.
"""

from collections.abc import Mapping, Sequence
from itertools import compress, pairwise
from typing import Any, NamedTuple

import numpy as np

from vmt_recorder.formats.vmtplay.arrays import COLUMN_BITS, narrowest, to_planes
from vmt_recorder.formats.vmtplay.layout import ID, KINDS, POOLED, TEXT, WHOLE
from vmt_recorder.formats.vmtplay.slots import Slots
from vmt_recorder.model.columns import Column
from vmt_recorder.model.values import ABSENT_BITS, NO_AGENT, Coded, Ints

_BLANKS = np.array([NO_AGENT, ABSENT_BITS, ABSENT_BITS, -1])
"""What stands for no value, by the kind of column."""
_SPARE_BITS = 10
"""Those of an int64 beyond the whole numbers that a float holds exactly."""
_HIGHEST = 2**63 - 1


class _Series(NamedTuple):
    """One column over the block. Any number counts as WHOLE until its values have been seen."""

    name: str
    kind: int
    names: list[str | None] | None
    cells: Ints
    changes: int


class TableEncoder:
    """One table of a block. Of its fixed columns, those that are not given have no values."""

    def __init__(self, table: str, columns: Mapping[str, Column], slots: Slots) -> None:
        self._slots = slots
        every = [_series(name, column, slots) for name, column in columns.items()]
        self._blank = [
            [name, kind, 0, [None] if kind == TEXT else True]
            for name, (kind, *_) in KINDS[table].items()
            if name not in columns
        ]
        changing = sorted((s for s in every if s.changes), key=lambda series: -series.changes)
        eights = [changing[start : start + 8] for start in range(0, len(changing), 8)]
        groups = [[series for series in every if not series.changes], *eights]
        self._groups = [_Group(group) for group in groups if group]

    def pooled(self) -> list[Ints]:
        """The cells of each column that needs the pool, which puts its positions in their place."""
        return [cells for group in self._groups for cells in group.pooled]

    def encode(self) -> tuple[list[Any], list[bytes]]:
        """The table's description and its bytes."""
        parts, zeros, described = [], self._blank, []
        if (present := self._slots.present) is not None:
            rows = np.packbits(present, axis=1)
            rows[1:] ^= rows[:-1]
            parts.append(rows.tobytes())
        for group in self._groups:
            zeros += group.drop_zeros()
            if group.columns:
                description, data = group.encode()
                described.append(description)
                parts += data
        groups = [[0, 0, zeros], *described] if zeros else described
        return [self._slots.count, present is not None, groups], parts


def _series(name: str, column: Column, slots: Slots) -> _Series:
    if isinstance(column, Coded):
        return _Series(name, TEXT, list(column.names), *slots.cells(column.codes))
    kind = ID if column.dtype.kind == "i" else WHOLE
    return _Series(name, kind, None, *slots.cells(column.view(np.int64)))


class _Group:
    """Columns that never change, or up to eight that do, as integers: columns × frames × slots."""

    def __init__(self, group: Sequence[_Series]) -> None:
        cells = np.array([series.cells for series in group])
        bits, kinds = cells.reshape(len(group), -1), np.array([series.kind for series in group])
        absent = bits == _BLANKS[kinds, None]
        with np.errstate(invalid="ignore"):
            whole = bits.view(np.float64).astype(np.int64)
        whole <<= _SPARE_BITS
        whole >>= _SPARE_BITS
        exact = ((whole.astype(np.float64).view(np.int64) == bits) | absent).all(axis=1)
        kinds[(kinds == WHOLE) & ~exact] = POOLED
        np.copyto(bits, whole, where=(kinds == WHOLE)[:, None])
        # Integers are counted up from their least, with zero set aside for absence if there is any.
        counted = (kinds == WHOLE) | (kinds == ID)
        absent[~counted] = False
        gaps = absent.any(axis=1)
        np.putmask(bits, absent, _HIGHEST)
        bases = (bits.min(axis=1, initial=_HIGHEST) - gaps) * (counted & ~absent.all(axis=1))
        bits -= bases[:, None]
        np.putmask(bits, absent, 0)
        self._cells = cells
        self.pooled = [cells[row] for row in (kinds == POOLED).nonzero()[0].tolist()]
        described = zip(group, kinds.tolist(), bases.tolist(), gaps.tolist(), strict=True)
        self.columns = [
            [series.name, kind, base, series.names if kind in (TEXT, POOLED) else gap]
            for series, kind, base, gap in described
        ]

    def drop_zeros(self) -> list[list[Any]]:
        """Take out the columns that need no bytes."""
        if self._cells.shape[1] > 1:
            return []
        needed: Any = self._cells.any(axis=(1, 2))
        zeros = list(compress(self.columns, (~needed).tolist()))
        self.columns = list(compress(self.columns, needed.tolist()))
        self._cells = self._cells[needed]
        return zeros

    def encode(self) -> tuple[list[Any], list[bytes]]:
        """The first frame whole; then a byte a cell for which columns change, and those changes.

        What an agent does changes several columns at once, so the shared byte says it only once.
        """
        cells, count = self._cells, len(self.columns)
        first_width, change_width = narrowest(cells[:, 0]), 0
        parts = to_planes(cells[:, 0], first_width)
        if cells.shape[1] > 1:
            changes = (cells[:, 1:] - cells[:, :-1]).reshape(count, -1)
            changed = changes != 0
            places = changed.ravel().nonzero()[0]
            values = changes.ravel()[places]
            change_width = narrowest(values)
            bits = changed.view(np.uint8) * COLUMN_BITS[:count, 0]
            parts.append(np.bitwise_or.reduce(bits).tobytes())
            lowest, *upper = to_planes(values, change_width)
            ends = places.searchsorted(np.arange(count + 1) * changes.shape[1]).tolist()
            parts += [lowest[start:end] for start, end in pairwise(ends)] + upper
        return [first_width, change_width, self.columns], parts
