"""The agents of several frames as one table, in a form that can be compared with SQL rows."""

from collections.abc import Sequence
from functools import cached_property
from itertools import count, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vmt_recorder.model.columns import FrameColumns, concatenate_columns
from vmt_recorder.model.values import Categorical, Floats, Ints, Texts

Objects = NDArray[np.object_]


class AgentRows:
    """A table with a row for each agent in each of some frames."""

    def __init__(self, frames: Sequence[FrameColumns]) -> None:
        self._tables = [frame.agents for frame in frames]
        self.counts = list(map(len, self._tables))
        self.steps: Ints = np.repeat([frame.step for frame in frames], self.counts)
        self.ids: list[int] = self.column("id").tolist()
        self._keys = self.steps.tolist(), self.ids

    def __len__(self) -> int:
        return len(self.ids)

    def column(self, field: str) -> Any:
        """Return the column, or dict of columns, of a field of `AgentColumns`."""
        return concatenate_columns([getattr(each, field) for each in self._tables], self.counts)

    def find(self, steps: Sequence[object], ids: Sequence[object]) -> Ints:
        """Return the row of each step and id, or −1. They may be of any type, if from damage."""
        if (list(steps), list(ids)) == self._keys:
            return np.arange(len(self))
        keys = zip(steps, ids, strict=True)
        return np.fromiter(map(self._row_of.get, keys, repeat(-1)), np.int64)

    @cached_property
    def _row_of(self) -> dict[tuple[object, ...], int]:
        return dict(zip(zip(*self._keys, strict=True), count()))


def as_objects(column: Floats | Texts) -> Objects:
    """Return a column as the Python values that SQLite would give back, in which NaN is None."""
    if isinstance(column, Categorical):
        return np.fromiter(column.names, object)[column.codes]
    values = column.astype(object)
    values[np.isnan(column)] = None
    return values
