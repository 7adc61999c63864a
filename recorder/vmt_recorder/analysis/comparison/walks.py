"""Two runs walked side by side. Each walk yields every step's differences, mostly none."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby, islice
from operator import attrgetter, itemgetter
from typing import Any, Literal, TypeVar

from vmt_recorder.analysis.comparison.differences import (
    Difference,
    alike,
    comparable,
    frame_differences,
    record_differences,
    tolerance_for,
)
from vmt_recorder.formats.vmtrec.layout import DECISION_COLUMNS, OPTION_COLUMNS, STEP_COLUMNS
from vmt_recorder.formats.vmtrec.pages import Row
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.losses import EARLY_SERIES_KEY, holds_series_late
from vmt_recorder.model.records import RecordingLevel, StepSummary
from vmt_recorder.model.step_ranges import StepRanges
from vmt_recorder.model.world import names_under
from vmt_recorder.run.run import Run

T = TypeVar("T")
Walk = Iterator[tuple[int, list[Difference]]]

MOST_DIFFERENCES = 1_000
"""Of one step. Two runs with different seeds differ in everything."""

_STEP = attrgetter("step")
_FULLER_AT_FULL_DEBUG = ("reason", "source", "alternatives_considered")
_OF_THE_DEED = frozenset(("action", "intent", "target_x", "target_y", "trade", "transfer")) | set(
    STEP_COLUMNS
) - {"agent_count", "avg_utility", "resource_count"}
_OPTION_COLUMNS = ("step", "agent_id", "rank", *OPTION_COLUMNS)


@dataclass(frozen=True)
class RunPair:
    """Two runs, and what they both hold."""

    a: Run
    b: Run
    tolerance: float
    agent_id: int | None = None
    """Narrows the walks to one agent."""

    @property
    def first_step(self) -> int:
        return max(self.a.first_step, self.b.first_step)

    @property
    def last_step(self) -> int:
        return min(self.a.last_step, self.b.last_step)

    @property
    def has_agents(self) -> bool:
        return self.a.has_agents and self.b.has_agents

    @property
    def level(self) -> RecordingLevel:
        return min(self.a.level, self.b.level)

    @cached_property
    def unseen(self) -> StepRanges:
        """The steps whose frames cannot be compared."""
        return self.a.unseen | self.b.unseen

    @cached_property
    def unexplained(self) -> StepRanges:
        return self.a.unexplained | self.b.unexplained

    @cached_property
    def undecided(self) -> StepRanges:
        """The steps whose decisions cannot be compared, though both levels hold decisions."""
        if self.level < RecordingLevel.ECONOMIC:
            return StepRanges()
        return self.unseen | self.a.lacks.undecided | self.b.lacks.undecided

    @cached_property
    def _is_comparable(self) -> Callable[[Difference], bool]:
        return comparable(self.a.metadata, self.b.metadata)

    @cached_property
    def series_names(self) -> list[str]:
        """The simulation's own series that both hold. The user's metrics may be timings."""
        ours, theirs = (names_under(side.metadata, "series") for side in (self.a, self.b))
        return [name for name in ours if name in theirs and name not in self.shifted_series]

    @cached_property
    def shifted_series(self) -> list[str]:
        """The series that one run holds a step late, as releases before format 1.2 did."""
        sides = self.a.metadata, self.b.metadata
        if not any(map(holds_series_late, sides)):
            return []
        return [name for metadata in sides for name in names_under(metadata, EARLY_SERIES_KEY)]

    @property
    def is_whole(self) -> bool:
        return self.a.is_whole and self.b.is_whole and not self.undecided

    def walks(self) -> dict[str, Callable[[int], Walk]]:
        """By the name of what they compare. Each takes the step at which to stop."""
        walks: dict[str, Callable[[int], Walk]]
        walks = {"frames": self.frames} if self.has_agents else {"step summaries": self.summaries}
        if self.level >= RecordingLevel.ECONOMIC:
            walks["decisions"] = self.decisions
        if self.level >= RecordingLevel.FULL_DEBUG:
            walks["options"] = self.options
        if self.series_names and self.a.debug is not None and self.b.debug is not None:
            walks["series"] = self.series
        return walks

    def series(self, last: int) -> Walk:
        first = self.first_step + (self.a.first_step != self.b.first_step)
        streams = (
            series_by_step(side, self.series_names, first, last) for side in (self.a, self.b)
        )
        for step, ours, theirs in side_by_side(itemgetter(0), *streams):
            values = (side[1] if side else {} for side in (ours, theirs))
            found = series_differences(step, *values, tolerance=self.tolerance)
            yield step, [] if step in self.unseen or step in self.undecided else self._kept(found)

    def frames(self, last: int) -> Walk:
        streams = (side.frames(self.first_step, last) for side in (self.a, self.b))
        return self._walk(self._frame_differences, *streams)

    def _frame_differences(self, a: FrameColumns, b: FrameColumns) -> Iterator[Difference]:
        compared = self.a.exact_fields(a.step) & self.b.exact_fields(a.step)
        return frame_differences(a, b, self.tolerance, compared)

    def summaries(self, last: int) -> Walk:
        streams = (side.exact_summaries(self.first_step, last) for side in (self.a, self.b))
        return self._walk(partial(summary_differences, tolerance=self.tolerance), *streams)

    def _walk(self, compare: Callable[[T, T], Iterator[Difference]], *streams: Iterable[T]) -> Walk:
        for step, ours, theirs in side_by_side(_STEP, *streams):
            if step in self.unseen:
                yield step, []
            elif ours is None or theirs is None:
                yield step, self._kept([_in_one_only(step, None, "recorded", ours)])
            else:
                found = compare(ours, theirs)
                yield step, self._kept(of_the_world(found) if step in self.unexplained else found)

    def decisions(self, last: int) -> Walk:
        levels = {side.level >= RecordingLevel.FULL_DEBUG for side in (self.a, self.b)}
        ignored = _FULLER_AT_FULL_DEBUG if len(levels) > 1 else ()
        return self._rows("decisions", [c for c in DECISION_COLUMNS if c not in ignored], 2, last)

    def options(self, last: int) -> Walk:
        return self._rows("options", list(_OPTION_COLUMNS), 3, last)

    def _rows(
        self, view: Literal["decisions", "options"], columns: list[str], key_length: int, last: int
    ) -> Walk:
        files = [side.debug for side in (self.a, self.b) if side.debug is not None]
        # After a crash, a .vmtrec may end before its .vmtplay does.
        last = min(last, *(file.last_step or 0 for file in files))
        # A recording that began mid-run lacks the decisions that led to its first frame.
        first = self.first_step + (self.a.first_step != self.b.first_step)

        def steps(file: SimulationRecording) -> Iterator[tuple[int, list[Row]]]:
            for page in file.pages.of_agents(view, columns, first, last):
                yield from ((step, list(rows)) for step, rows in groupby(page, itemgetter(0)))

        for step, ours, theirs in side_by_side(itemgetter(0), *map(steps, files)):
            if ours == theirs or step in self.undecided:
                yield step, []
            else:
                sides = (side[1] if side else [] for side in (ours, theirs))
                rows = side_by_side(itemgetter(slice(key_length)), *sides)
                yield step, self._kept(self._row_differences(rows, columns))

    def _row_differences(
        self, rows: Iterable[tuple[Row, Row | None, Row | None]], columns: list[str]
    ) -> Iterator[Difference]:
        for (step, agent_id, *rank), ours, theirs in rows:
            what = f"option {rank[0]}" if rank else "decision"
            if ours is None or theirs is None:
                yield _in_one_only(step, agent_id, f"{what} recorded", ours)
            elif ours != theirs:
                for name, a, b in zip(columns, ours, theirs, strict=True):
                    # The frames' walk compares inventories good by good, within the tolerance.
                    if not name.endswith("inventory") and not alike(
                        a, b, tolerance_for(name, self.tolerance)
                    ):
                        yield Difference(step, agent_id, f"{what}.{name}", a, b)

    def _kept(self, differences: Iterable[Difference]) -> list[Difference]:
        differences = filter(self._is_comparable, differences)
        if self.agent_id is not None:
            differences = (each for each in differences if each.agent_id == self.agent_id)
        return list(islice(differences, MOST_DIFFERENCES))


def summary_differences(a: StepSummary, b: StepSummary, tolerance: float) -> Iterator[Difference]:
    values = ((name, getattr(a, name), getattr(b, name)) for name in STEP_COLUMNS)
    return record_differences(a.step, None, values if a != b else (), tolerance)


def series_by_step(
    run: Run, names: Sequence[str], first: int, last: int
) -> Iterator[tuple[int, dict[str, float]]]:
    rows = () if run.debug is None else run.debug.metric_rows(names, first, last)
    for step, values in groupby(rows, itemgetter(0)):
        yield step, {name: value for _, name, value in values}


def series_differences(
    step: int, *sides: Mapping[str, float], tolerance: float
) -> Iterator[Difference]:
    a, b = sides
    values = ((f"series.{name}", a.get(name), b.get(name)) for name in {**a, **b})
    return record_differences(step, None, values, tolerance)


def of_the_world(differences: Iterable[Difference]) -> Iterator[Difference]:
    """Only the differences in how things stand, and none in what was done to get there."""
    return (each for each in differences if each.field.partition(".")[0] not in _OF_THE_DEED)


def side_by_side(
    key: Callable[[T], Any], *sides: Iterable[T]
) -> Iterator[tuple[Any, T | None, T | None]]:
    """Two streams in order of `key`, matched up. None stands for what one of them lacks."""
    left, right = map(iter, sides)
    ours, theirs = next(left, None), next(right, None)
    while ours is not None or theirs is not None:
        least = min(key(each) for each in (ours, theirs) if each is not None)
        a, b = (
            each if each is not None and key(each) == least else None for each in (ours, theirs)
        )
        yield least, a, b
        ours = ours if a is None else next(left, None)
        theirs = theirs if b is None else next(right, None)


def _in_one_only(step: int, agent_id: int | None, field: str, ours: object) -> Difference:
    return Difference(step, agent_id, field, ours is not None, ours is None)
