"""Decoding one table of a block, with random access to any frame's columns."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from vmt_recorder.formats.vmtplay.arrays import COLUMN_BITS, BodyReader, checked_size
from vmt_recorder.formats.vmtplay.layout import ID, POOLED, TEXT, WHOLE
from vmt_recorder.model.values import ABSENT, NO_AGENT, Categorical, Floats, Ints, Mask


class TableDecoder:
    """Decodes one table of a block into columns by name, such as `x` or `carrying.fish`."""

    def __init__(
        self, description: list[Any], frames: int, body: BodyReader, pool: Floats, max_rows: int
    ) -> None:
        slots, has_presence, groups = description
        self._frames, self._slots, self._pool = frames, checked_size(slots), pool
        self.cells = checked_size(frames * slots * sum(len(group[2]) for group in groups))
        self._presence_changes = body.take_bytes(frames, (slots + 7) // 8) if has_presence else None
        if slots > max_rows and (
            self._presence_changes is None
            or np.count_nonzero(self._presence_mask(), axis=1).max() > max_rows
        ):
            raise ValueError(f"a frame has more than the limit of {max_rows:,} rows")
        self._names: dict[str, tuple[str | None, ...]] = {}
        self._groups = [self._read_group(body, *group) for group in groups]
        self._constant_columns: dict[str, Any] | None = None

    def _read_group(
        self, body: BodyReader, first_width: int, change_width: int, columns: list[Any]
    ) -> tuple[list[Any], Any, Any]:
        """Read a column group's first frame and its changes. Either is None if it is all zeros."""
        count, first, changes = len(columns), None, None
        if first_width:
            first = body.take_integers(first_width, count * self._slots).reshape(count, self._slots)
        if change_width:
            if count > len(COLUMN_BITS):
                raise ValueError("more than eight columns share a byte")
            changed = (body.take_bytes(self._frames - 1, self._slots) & COLUMN_BITS[:count]) != 0
            places = changed.ravel().nonzero()[0]
            values = body.take_integers(change_width, len(places))
            changes = np.zeros(changed.shape, values.dtype)
            changes.ravel()[places] = values
        return columns, first, changes

    def frame(self, frame_index: int) -> dict[str, Any]:
        slots = None
        if self._presence_changes is not None:
            present = np.bitwise_xor.reduce(self._presence_changes[: frame_index + 1])
            slots = np.unpackbits(present, count=self._slots).view(np.bool_).nonzero()[0]
        cached = self._constant_columns
        constant: dict[str, Any] = {}
        changing: dict[str, Any] = {}
        for columns, first, changes in self._groups:
            if changes is not None or cached is None:
                cells = self._frame_cells(len(columns), first, changes, frame_index, slots)
                self._decode_columns(columns, cells, constant if changes is None else changing)
        if cached is None and slots is None:
            self._constant_columns = constant
        return (cached or constant) | changing

    def _frame_cells(
        self, column_count: int, first: Any, changes: Any, frame_index: int, slots: Any
    ) -> Ints:
        """Return one frame's stored integers, by adding the changes so far to the first frame."""
        if changes is not None:
            # A block has too few frames for narrow changes to overflow the faster 32-bit sum.
            wide = np.int64 if changes.itemsize > 2 else np.int32
            cells: Ints = np.add.reduce(changes[:, :frame_index], 1, wide).astype(
                np.int64, copy=False
            )
            if first is not None:
                cells += first
            return cells if slots is None else cells.take(slots, axis=1)
        if first is None:
            return np.zeros((column_count, self._slots if slots is None else len(slots)), np.int64)
        return np.asarray(first if slots is None else first.take(slots, axis=1), np.int64)

    def frames(
        self, frame_indexes: range, fields: Collection[str] | None = None
    ) -> tuple[dict[str, Any], Ints]:
        """Decode consecutive frames as concatenated columns, and return each one's row count too.

        With `fields`, such as `x` or `carrying`, only the columns of those are decoded.
        """
        within = slice(frame_indexes.start, frame_indexes.stop)
        present, decoded = self._presence_mask()[within], dict[str, Any]()
        filled = np.flatnonzero(present)
        slots = filled % max(self._slots, 1)
        for columns, first, changes in self._groups if fields is None else self._groups_of(fields):
            if changes is None:
                cells = self._frame_cells(len(columns), first, None, 0, slots)
            else:
                history = self._slot_history(len(columns), first, changes, slice(None))
                cells = history[:, within].reshape(len(columns), -1)
                cells = cells if len(filled) == present.size else cells.take(filled, axis=1)
            self._decode_columns(columns, cells, decoded)
        return decoded, present.sum(axis=1)

    def _groups_of(self, fields: Collection[str]) -> Iterator[tuple[list[Any], Any, Any]]:
        """Yield the groups that have columns of these fields, without their other columns."""
        for columns, *arrays in self._groups:
            if kept := [
                n for n, (name, *_) in enumerate(columns) if name.partition(".")[0] in fields
            ]:
                first, changes = (None if each is None else each.take(kept, 0) for each in arrays)
                yield [columns[n] for n in kept], first, changes

    def track(self, name: str, value: int) -> tuple[Ints, dict[str, Any]]:
        """Return the frames that have a row with `value` in id column `name`, and those rows."""
        ids: dict[str, Any] = {}
        for columns, first, changes in self._groups_of([name]):
            history = self._slot_history(len(columns), first, changes, slice(None))
            self._decode_columns(columns, history.reshape(len(columns), -1), ids)
        matches = ids[name].reshape(self._frames, self._slots) == value
        frames, slots = np.nonzero(matches & self._presence_mask())
        frames, earliest = np.unique(frames, return_index=True)
        used, position = np.unique(slots[earliest], return_inverse=True)
        decoded: dict[str, Any] = {}
        for columns, first, changes in self._groups:
            cells = self._slot_history(len(columns), first, changes, used)[:, frames, position]
            self._decode_columns(columns, np.ascontiguousarray(cells), decoded)
        return frames, decoded

    def _presence_mask(self) -> Mask:
        """Return a frames × positions mask of where an agent or other row exists."""
        if self._presence_changes is None:
            return np.ones((self._frames, self._slots), np.bool_)
        present = np.bitwise_xor.accumulate(self._presence_changes, axis=0)
        return np.unpackbits(present, axis=1, count=self._slots).view(np.bool_)

    def _slot_history(
        self, column_count: int, first: Any, changes: Any, slots: Ints | slice
    ) -> Ints:
        """Return the stored integers at these row positions, as columns × frames × positions."""
        count = self._slots if isinstance(slots, slice) else len(slots)
        cells = np.zeros((column_count, self._frames, count), np.int64)
        if first is not None:
            cells[:, 0] = first[:, slots]
        if changes is not None:
            cells[:, 1:] = changes[:, :, slots]
        return cells.cumsum(axis=1, out=cells)

    def _decode_columns(self, columns: list[Any], cells: Ints, into: dict[str, Any]) -> None:
        """Convert stored integers back to numbers, ids or text, and add them to `into` by name."""
        for (name, kind, base, detail), stored in zip(columns, cells, strict=True):
            if kind in (WHOLE, ID):
                values: Any = stored + base if base else stored
                if kind == WHOLE:
                    values = values.astype(np.float64)
                if detail:
                    values = np.where(stored, values, ABSENT if kind == WHOLE else NO_AGENT)
                into[name] = values
            elif kind == POOLED:
                into[name] = self._pool[stored]
            elif kind == TEXT:
                if name not in self._names:
                    self._names[name] = tuple(detail)
                into[name] = _decode_texts(stored, self._names[name])


def _decode_texts(codes: Ints, names: tuple[str | None, ...]) -> Categorical[str | None]:
    # Read as unsigned, a negative code is the largest. On short columns `argmax` beats `max`.
    if len(codes) and not 0 <= codes.item(codes.view(np.uint64).argmax()) < len(names):
        raise ValueError("a code has no name")
    return Categorical(codes, names)
