"""Encoding the columns of consecutive frames as small integers and their frame-to-frame changes.

Every column becomes integers: whole numbers as they are, text as positions in a list of names, and
other numbers as positions in the block's one pool. Columns are worked on in groups, since a NumPy
call costs much the same for one as for eight.
"""

from collections.abc import Mapping, Sequence
from itertools import compress, pairwise
from typing import Any, NamedTuple

import numpy as np

from vmt_recorder.formats.vmtplay.arrays import COLUMN_BITS, min_byte_width, to_byte_planes
from vmt_recorder.formats.vmtplay.layout import COLUMN_KINDS, ID, POOLED, TEXT, WHOLE
from vmt_recorder.formats.vmtplay.slots import Slots
from vmt_recorder.model.columns import Column
from vmt_recorder.model.values import ABSENT_BITS, NO_AGENT, Categorical, Ints

_MISSING_BITS = np.array([NO_AGENT, ABSENT_BITS, ABSENT_BITS, -1])
"""The bit pattern of a missing value, indexed by column type."""
_SPARE_BITS = 10
"""The high bits of an int64 that are unused by the integers that a float holds exactly."""
_MAX_INT64 = 2**63 - 1


class _BlockColumn(NamedTuple):
    """One column's cells in all frames of a block. Numbers have type WHOLE until examined."""

    name: str
    kind: int
    names: list[str | None] | None
    cells: Ints
    changes: int


class TableEncoder:
    """Encodes one table, such as the agents, for a block of consecutive frames.

    A required column that is not given is stored as empty.
    """

    def __init__(self, table: str, columns: Mapping[str, Column], slots: Slots) -> None:
        self._slots = slots
        block_columns = [_block_column(name, column, slots) for name, column in columns.items()]
        self._missing_columns = [
            [name, kind, 0, [None] if kind == TEXT else True]
            for name, (kind, *_) in COLUMN_KINDS[table].items()
            if name not in columns
        ]
        changing = sorted((s for s in block_columns if s.changes), key=lambda s: -s.changes)
        chunks = [changing[start : start + 8] for start in range(0, len(changing), 8)]
        groups = [[column for column in block_columns if not column.changes], *chunks]
        self._groups = [_ColumnGroup(group) for group in groups if group]

    def pooled_cells(self) -> list[Ints]:
        """Return the cells of the non-integer columns, which `encode_pool` turns into indexes."""
        return [cells for group in self._groups for cells in group.pooled_cells]

    def encode(self) -> tuple[list[Any], list[bytes]]:
        """Return a description of the table's columns and encoding, and the encoded bytes."""
        parts, zeros, described = [], self._missing_columns, []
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


def _block_column(name: str, column: Column, slots: Slots) -> _BlockColumn:
    """Arrange a column's raw integers by frame and row position, ready for encoding."""
    if isinstance(column, Categorical):
        return _BlockColumn(name, TEXT, list(column.names), *slots.cells(column.codes))
    kind = ID if column.dtype.kind == "i" else WHOLE
    return _BlockColumn(name, kind, None, *slots.cells(column.view(np.int64)))


class _ColumnGroup:
    """Columns that are encoded together: all constant ones, or up to eight changing ones.

    They are held as integers, in an array of columns × frames × slots.
    """

    def __init__(self, group: Sequence[_BlockColumn]) -> None:
        cells = np.array([column.cells for column in group])
        bits, kinds = cells.reshape(len(group), -1), np.array([column.kind for column in group])
        absent = bits == _MISSING_BITS[kinds, None]
        with np.errstate(invalid="ignore"):
            whole = bits.view(np.float64).astype(np.int64)
        whole <<= _SPARE_BITS
        whole >>= _SPARE_BITS
        exact = ((whole.astype(np.float64).view(np.int64) == bits) | absent).all(axis=1)
        kinds[(kinds == WHOLE) & ~exact] = POOLED
        np.copyto(bits, whole, where=(kinds == WHOLE)[:, None])
        # Store integers as offsets from their minimum, reserving zero for missing values if any.
        is_integer = (kinds == WHOLE) | (kinds == ID)
        absent[~is_integer] = False
        has_missing = absent.any(axis=1)
        np.putmask(bits, absent, _MAX_INT64)
        has_base = is_integer & ~absent.all(axis=1)
        bases = (bits.min(axis=1, initial=_MAX_INT64) - has_missing) * has_base
        bits -= bases[:, None]
        np.putmask(bits, absent, 0)
        self._cells = cells
        self.pooled_cells = [cells[row] for row in (kinds == POOLED).nonzero()[0].tolist()]
        described = zip(group, kinds.tolist(), bases.tolist(), has_missing.tolist(), strict=True)
        self.columns = [
            [column.name, kind, base, column.names if kind in (TEXT, POOLED) else is_nullable]
            for column, kind, base, is_nullable in described
        ]

    def drop_zeros(self) -> list[list[Any]]:
        """Remove the all-zero columns, which need no bytes, and return their descriptions."""
        if self._cells.shape[1] > 1:
            return []
        needed: Any = self._cells.any(axis=(1, 2))
        zeros = list(compress(self.columns, (~needed).tolist()))
        self.columns = list(compress(self.columns, needed.tolist()))
        self._cells = self._cells[needed]
        return zeros

    def encode(self) -> tuple[list[Any], list[bytes]]:
        """Encode the first frame, then a bit mask of changed columns per cell, then the changes.

        What an agent does changes several columns at once, so the shared byte says it only once.
        """
        cells, count = self._cells, len(self.columns)
        first_width, change_width = min_byte_width(cells[:, 0]), 0
        parts = to_byte_planes(cells[:, 0], first_width)
        if cells.shape[1] > 1:
            changes = (cells[:, 1:] - cells[:, :-1]).reshape(count, -1)
            changed = changes != 0
            places = changed.ravel().nonzero()[0]
            values = changes.ravel()[places]
            change_width = min_byte_width(values)
            bits = changed.view(np.uint8) * COLUMN_BITS[:count, 0]
            parts.append(np.bitwise_or.reduce(bits).tobytes())
            lowest, *upper = to_byte_planes(values, change_width)
            ends = places.searchsorted(np.arange(count + 1) * changes.shape[1]).tolist()
            parts += [lowest[start:end] for start, end in pairwise(ends)] + upper
        return [first_width, change_width, self.columns], parts
