"""Periods in which nothing at all changes, which any kind of model can have."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from vmt_recorder.analysis.freeze.findings import Finding
from vmt_recorder.analysis.freeze.standstills import PATIENCE
from vmt_recorder.model.columns import Column, FrameColumns
from vmt_recorder.model.values import Coded
from vmt_recorder.model.world import names_under
from vmt_recorder.run.run import Run
from vmt_recorder.wording import counted, listed

_DEEDS = ("action", "intent")


class Sameness:
    """Watches frames pass. `periods` holds the first and last step of each long enough one."""

    def __init__(self) -> None:
        self.periods: list[tuple[int, int]] = []

    def watching(self, frames: Iterable[FrameColumns]) -> Iterator[FrameColumns]:
        before, since = None, 0
        for frame in frames:
            if before is None or frame.step != before.step + 1 or not _same(before, frame):
                since = frame.step + 1
            elif frame.step - since + 1 >= PATIENCE:
                earlier = [each for each in self.periods if each[0] != since]
                self.periods = [*earlier, (since, frame.step)]
            before = frame
            yield frame


def unchanging(run: Run, first_step: int, last_step: int) -> Finding | None:
    """None if the files do not hold the agents' attributes at every step."""
    if not all("attributes" in run.exact_fields(step) for step in (first_step, first_step + 1)):
        return None
    summary = "nothing changes any more" if last_step == run.last_step else "nothing changes"
    doubt = "The recording cannot tell a model that has settled from one that is stuck."
    if moving := _changing_series(run, first_step, last_step):
        summary = "the agents and their world do not change"
        doubt = f"Something else does, as the model's own series show: {listed(moving)}."
    evidence = (
        f"For {counted(last_step - first_step + 1, 'step')}, all that is recorded of the agents "
        f"and their world stays as it was at step {first_step - 1:,}.",
        doubt,
    )
    return Finding("unchanging", first_step, last_step, (), summary, evidence)


def _changing_series(run: Run, first_step: int, last_step: int) -> list[str]:
    if run.debug is None:
        return []
    firsts: dict[str, Any] = {}
    rows = run.debug.metric_rows(names_under(run.metadata, "series"), first_step, last_step)
    return sorted({name for _, name, value in rows if firsts.setdefault(name, value) != value})


def _same(one: FrameColumns, other: FrameColumns) -> bool:
    if other.trades or other.transfers:
        return False
    for table in ("agents", "resources", "edges"):
        ours, theirs = (getattr(frame, table) for frame in (one, other))
        if len(ours) != len(theirs) or not _same_column(ours.x, theirs.x):
            return False
        columns = dict(theirs.columns())
        for name, column in ours.columns():
            if not _same_column(column, columns.pop(name, None)) and name not in _DEEDS:
                return False
        if columns:
            return False
    return True


def _same_column(one: Column, other: Column | None) -> bool:
    if isinstance(one, Coded):
        return isinstance(other, Coded) and not one.differs(other).any()
    return isinstance(other, np.ndarray) and one.tobytes() == other.tobytes()
