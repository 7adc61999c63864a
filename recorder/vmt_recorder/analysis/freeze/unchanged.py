"""Find periods in which nothing recorded changes, which can happen in any kind of model."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from vmt_recorder.analysis.freeze.findings import MIN_FREEZE_STEPS, Finding
from vmt_recorder.model.columns import Column, FrameColumns
from vmt_recorder.model.values import Categorical
from vmt_recorder.model.world import metadata_names
from vmt_recorder.run.reader import RunReader
from vmt_recorder.run.real_time import is_timing
from vmt_recorder.wording import format_count, join_words

_ACTION_FIELDS = ("action", "intent")


class UnchangedPeriods:
    """Finds long sequences of identical frames. `periods` maps each first step to its last."""

    def __init__(self) -> None:
        self.periods: dict[int, int] = {}

    def scan(self, frames: Iterable[FrameColumns]) -> Iterator[FrameColumns]:
        """Yield the frames unchanged, comparing each with the one before."""
        before, since = None, 0
        for frame in frames:
            if before is None or frame.step != before.step + 1 or not _is_same_frame(before, frame):
                since = frame.step + 1
            elif frame.step - since + 1 >= MIN_FREEZE_STEPS:
                self.periods[since] = frame.step
            before = frame
            yield frame


def unchanging_finding(run: RunReader, first_step: int, last_step: int) -> Finding | None:
    """Describe a period of identical frames, in which the model has settled or is stuck.

    Returns None if the files do not store the agents' attributes at every step.
    """
    if not all("attributes" in run.exact_fields(step) for step in (first_step, first_step + 1)):
        return None
    summary = "nothing changes any more" if last_step == run.last_step else "nothing changes"
    comment = "The recording cannot tell a model that has settled from one that is stuck."
    if moving := _changing_series(run, first_step, last_step):
        summary = "the agents and their world do not change"
        comment = f"Something else does, as the model's own values show: {join_words(moving)}."
    evidence = (
        f"For {format_count(last_step - first_step + 1, 'step')}, all that is recorded of the "
        f"agents and their world stays as it was at step {first_step - 1:,}."
    )
    return Finding("unchanging", first_step, last_step, (), summary, (evidence, comment))


def _changing_series(run: RunReader, first_step: int, last_step: int) -> list[str]:
    """Return the names of the model's own series and values that change in these steps."""
    if run.debug is None:
        return []
    values, firsts = run.debug.model_values, dict[str, Any]()
    names = set(values.changing_names("value"))
    series = [name for name in metadata_names(run.metadata, "series") if name not in names]
    changes = values.changes(first_step - 1, last_step)
    rows = chain(
        run.debug.metric_rows(series, first_step, last_step),
        ((step, name, new[name]) for step, new in changes for name in names & new.keys()),
    )
    changing = {name for _, name, value in rows if firsts.setdefault(name, value) != value}
    return sorted(name for name in changing if not is_timing(run.debug, run.metadata, name))


def _is_same_frame(one: FrameColumns, other: FrameColumns) -> bool:
    """Return whether nothing but the agents' actions and intents changed between two frames."""
    if other.trades or other.transfers:
        return False
    for table in ("agents", "resources", "edges"):
        ours, theirs = (getattr(frame, table) for frame in (one, other))
        if len(ours) != len(theirs) or not _is_same_column(ours.x, theirs.x):
            return False
        columns = dict(theirs.columns())
        for name, column in ours.columns():
            if not _is_same_column(column, columns.pop(name, None)) and name not in _ACTION_FIELDS:
                return False
        if columns:
            return False
    return True


def _is_same_column(one: Column, other: Column | None) -> bool:
    if isinstance(one, Categorical):
        return isinstance(other, Categorical) and not one.differs(other).any()
    return isinstance(other, np.ndarray) and one.tobytes() == other.tobytes()
