"""The summary statistics of many steps, stored as one NumPy column per field."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from vmt_recorder.model.records import Phase, StepSummary
from vmt_recorder.model.values import ABSENT, Floats, Ints, column_values


@dataclass(frozen=True, slots=True, eq=False)
class SummaryColumns:
    """The fields of `StepSummary` for consecutive frames, and the phases that start in them.

    `phases` may also include the phase that is already in progress at the first frame.
    """

    step: Ints
    agent_count: Floats
    trade_count: Floats
    avg_utility: Floats
    active: Floats
    moves: Floats
    collections: Floats
    resource_count: Floats
    price: Floats
    phases: list[tuple[int, Phase | None]]

    @property
    def span(self) -> tuple[int, int]:
        """The first and last step."""
        return int(self.step[0]), int(self.step[-1])

    def rows(self) -> Iterator[StepSummary]:
        """Iterate over one `StepSummary` per step."""
        columns = []
        for name in self.__slots__[1:-1]:
            known = np.where(np.isnan(column := getattr(self, name)), ABSENT, column)
            columns.append(column_values(known, whole=name not in ("avg_utility", "price")))
        return map(StepSummary, self.step.tolist(), *columns)
