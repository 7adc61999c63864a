"""Converting the columns of a block's trades or transfers to the records of each frame."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from operator import eq
from typing import Any, Generic, TypeVar, overload

import numpy as np

from vmt_recorder.model.values import Categorical, Ints, column_values, id_values

Record = TypeVar("Record")

_RECORDS_PER_BATCH = 1_000


class RecordTable(Generic[Record]):
    """Builds each frame's trade or transfer records from the columns that a block stores.

    The columns hold all the block's frames in order. `starts` gives the first row of each frame,
    and then the total number of rows.
    """

    def __init__(
        self,
        record_type: Callable[..., Record],
        fields: Sequence[str],
        columns: Mapping[str, Any],
        steps: list[int],
        starts: list[int],
    ) -> None:
        self.columns = {name: columns[name] for name in fields}
        self._record_type, self._steps, self._starts = record_type, steps, starts

    def at(self, frame_index: int) -> Sequence[Record]:
        """Return the records of one frame, lazily if there are many."""
        step, rows = self._steps[frame_index], range(*self._starts[frame_index : frame_index + 2])
        if not rows:
            return ()
        if self._starts[-1] <= _RECORDS_PER_BATCH:
            values = self._all_values[rows.start : rows.stop]
            return tuple([self._record_type(step, *each) for each in values])
        records = LazyRecords(lambda chosen: self._build(step, chosen), rows)
        return records[:] if len(rows) <= _RECORDS_PER_BATCH else records

    @cached_property
    def _all_values(self) -> list[tuple[Any, ...]]:
        # Converting a column costs as much for one row as for a hundred.
        return list(self._values(np.arange(self._starts[-1])))

    def _build(self, step: int, rows: Ints) -> tuple[Record, ...]:
        return tuple([self._record_type(step, *each) for each in self._values(rows)])

    def _values(self, rows: Ints) -> Iterator[tuple[Any, ...]]:
        columns = (_python_values(name, column, rows) for name, column in self.columns.items())
        return zip(*columns, strict=True)


class LazyRecords(Sequence[Record]):
    """A lazy, tuple-like sequence of records, since a step may hold a million trades."""

    def __init__(self, build: Callable[[Ints], tuple[Record, ...]], rows: range) -> None:
        self._build, self._rows = build, rows

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> Record: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Record, ...]: ...
    def __getitem__(self, index: int | slice) -> Record | tuple[Record, ...]:
        if isinstance(index, slice):
            rows = self._rows[index]
            return self._build(np.arange(rows.start, rows.stop, rows.step))
        return self._build(np.array([self._rows[index]]))[0]

    def __iter__(self) -> Iterator[Record]:
        for start in range(0, len(self), _RECORDS_PER_BATCH):
            yield from self[start : start + _RECORDS_PER_BATCH]

    def __reversed__(self) -> Iterator[Record]:
        return iter(LazyRecords(self._build, self._rows[::-1]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and all(map(eq, self, other))


def _python_values(name: str, column: Any, rows: Ints) -> list[Any]:
    """Return `rows` of the trade or transfer column called `name` as plain Python values."""
    if isinstance(column, Categorical):
        return [str(column.names[code]) for code in column.codes[rows].tolist()]
    if column.dtype == np.int64:
        return list(column[rows].tolist()) if name.startswith("agent") else id_values(column[rows])
    return column_values(column[rows], whole=name.startswith("quantity"))
