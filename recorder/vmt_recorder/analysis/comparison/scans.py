"""Step-by-step scans of two runs, which yield the differences at each step."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import groupby, islice
from operator import attrgetter, itemgetter
from typing import Any, Literal

from vmt_recorder.analysis.comparison.differences import (
    Difference,
    attribute_pairs,
    join_sorted,
    mapping_differences,
    record_differences,
)
from vmt_recorder.analysis.comparison.model_values import (
    differing_constants,
    scan_model_values,
    stored_model_values,
    value_name,
)
from vmt_recorder.analysis.comparison.rules import ComparisonRules
from vmt_recorder.formats.vmtplay.scans import identical_blocks
from vmt_recorder.formats.vmtrec.layout import DECISION_COLUMNS, OPTION_COLUMNS, STEP_COLUMNS
from vmt_recorder.formats.vmtrec.pages import SqlRow
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.model.omissions import EARLY_SERIES_KEY, stores_series_late
from vmt_recorder.model.records import INFERRED, RecordingLevel, StepSummary
from vmt_recorder.model.step_ranges import StepRanges
from vmt_recorder.model.world import metadata_names
from vmt_recorder.run.reader import RunReader

DifferencesByStep = Iterator[tuple[int, list[Difference]]]
StepScan = Callable[[int], DifferencesByStep]
"""A function that yields (step, differences) for each step up to the step that it is given."""

# Two runs with different seeds differ in everything.
_MAX_DIFFERENCES_PER_STEP = 1_000
_LEVEL_DEPENDENT_COLUMNS = ("reason", "source", "alternatives_considered")
_ACTION_FIELDS = {"action", "intent", "target_x", "target_y", "trade", "transfer", *STEP_COLUMNS}
_ACTION_FIELDS -= {"agent_count", "avg_utility", "resource_count"}


class RunPair:
    """Two open runs being compared, and the steps and data that both recorded.

    With an `agent_id`, the scans report only that agent's differences. `exclude` names values to
    leave out.
    """

    def __init__(
        self,
        a: RunReader,
        b: RunReader,
        tolerance: float,
        agent_id: int | None = None,
        exclude: Iterable[str] = (),
    ) -> None:
        self.runs = a, b
        self._tolerance, self._agent_id = tolerance, agent_id
        self.rules = ComparisonRules(a.metadata, b.metadata, exclude)
        if self.rules.older is not None:
            self.rules.note_older_run(self.runs[self.rules.older])
        self.first_step = max(a.first_step, b.first_step)
        self.last_step = min(a.last_step, b.last_step)
        # A recording that began mid-run lacks the decisions that led to its first frame.
        self._first_decision_step = self.first_step + (a.first_step != b.first_step)
        self.level = min(a.level, b.level)
        self.has_agents = a.has_agents and b.has_agents
        self.has_decision_files = a.debug is not None and b.debug is not None

        self._frame_gaps, self._decision_gaps = a.gaps | b.gaps, StepRanges()
        self._steps_without_actions = a.steps_after_gaps | b.steps_after_gaps
        if self.level >= RecordingLevel.ECONOMIC:
            without_decisions = a.coverage.without_decisions | b.coverage.without_decisions
            self._decision_gaps = self._frame_gaps | without_decisions
        self.is_whole = a.is_complete and b.is_complete and not self._decision_gaps

        # Before format 1.2, some series were stored one step late.
        self.shifted_series: list[str] = []
        if stores_series_late(a.metadata) or stores_series_late(b.metadata):
            for run in (a, b):
                self.shifted_series += metadata_names(run.metadata, EARLY_SERIES_KEY)
        # Only the simulation's own series are compared, because a user's metrics may be timings.
        common = set(metadata_names(b.metadata, "series")).difference(self.shifted_series)
        self.series_names = [n for n in metadata_names(a.metadata, "series") if n in common]

        files = [file for file in map(stored_model_values, self.runs) if file is not None]
        self._model_values = files if len(files) == 2 else []

    @property
    def has_model_values(self) -> bool:
        """Whether both runs hold the model's own values."""
        return bool(self._model_values)

    @cached_property
    def differing_constants(self) -> dict[str, tuple[Any, Any]]:
        """The model's values that are set differently in the two runs, and never change."""
        if not self._model_values or self.first_step > self.last_step:
            return {}
        found = differing_constants(self._model_values, self.first_step, self._tolerance)
        return {name: pair for name, pair in found.items() if not self.rules.is_excluded(name)}

    def scan_model_values(self, last: int) -> DifferencesByStep:
        """Yield (step, differences) in the model's own changing values, up to step `last`."""
        if not self._model_values:
            return
        # After a crash, a .vmtrec may end before its .vmtplay does.
        last = min(last, *(run.debug.last_step or 0 for run in self.runs if run.debug))
        settings, gaps = self.differing_constants, self._frame_gaps | self._decision_gaps
        gaps |= self.runs[0].coverage.skipped | self.runs[1].coverage.skipped

        def is_compared(difference: Difference) -> bool:
            name = value_name(difference) or ""
            return not (name in settings or self.rules.leaves_out_model_value(name, self.runs))

        changes = scan_model_values(self._model_values, self.first_step, last, self._tolerance)
        for step, found in changes:
            yield step, [] if step in gaps else list(filter(is_compared, found))

    def scans(self) -> list[StepScan]:
        """Return a function that yields differences for each kind of data but model values."""
        scans: list[StepScan] = [self.scan_states]
        if self.level >= RecordingLevel.ECONOMIC and any(map(_has_own_decisions, self.runs)):
            is_full_debug = {run.level >= RecordingLevel.FULL_DEBUG for run in self.runs}
            ignored = _LEVEL_DEPENDENT_COLUMNS if len(is_full_debug) > 1 else ()
            columns = [name for name in DECISION_COLUMNS if name not in ignored]
            scans.append(partial(self._scan_rows, "decisions", columns))
        if self.level >= RecordingLevel.FULL_DEBUG:
            columns = ["step", "agent_id", "rank", *OPTION_COLUMNS]
            scans.append(partial(self._scan_rows, "options", columns))
        if self.series_names and self.has_decision_files:
            scans.append(self._scan_series)
        return scans

    def scan_states(self, last: int) -> DifferencesByStep:
        """Yield (step, differences) between the two runs' frames, up to step `last`.

        If a run recorded no agents, their per-step totals are compared instead.
        """
        first, files = self.first_step, [run.playback for run in self.runs if run.playback]
        if len(files) == 2 and self.rules.older is None:
            for step in identical_blocks(files[0], files[1], first, last):
                first = step + 1
                yield step, []
        streams: list[Iterable[Any]] = [
            (run.frames if self.has_agents else run.exact_summaries)(first, last)
            for run in self.runs
        ]
        for step, a, b in join_sorted(attrgetter("step"), *streams):
            if step in self._frame_gaps:
                yield step, []
            elif a is None or b is None:
                yield step, self._filter([Difference(step, None, "recorded", b is None, a is None)])
            else:
                found = self._state_differences(step, a, b)
                if step in self._steps_without_actions:
                    found = only_state_differences(found)
                yield step, self._filter(found)

    def _state_differences(self, step: int, a: Any, b: Any) -> Iterator[Difference]:
        """Yield the differences between two frames or, without agents, two steps' totals."""
        if not self.has_agents:
            return summary_differences(a, b, self._tolerance)
        in_a, in_b = (run.exact_fields(step) for run in self.runs)
        return self.rules.frame_differences(a, b, self._tolerance, in_a & in_b)

    def _scan_series(self, last: int) -> DifferencesByStep:
        """Yield (step, differences) in the simulation's own time series, up to step `last`."""
        first, gaps = self._first_decision_step, self._frame_gaps | self._decision_gaps
        streams = (series_by_step(run, self.series_names, first, last) for run in self.runs)
        for step, a, b in join_sorted(itemgetter(0), *streams):
            in_a, in_b = (each[1] if each else {} for each in (a, b))
            found = mapping_differences(step, "series.", in_a, in_b, self._tolerance)
            yield step, [] if step in gaps else self._filter(found)

    def _scan_rows(
        self, view: Literal["decisions", "options"], columns: list[str], last: int
    ) -> DifferencesByStep:
        """Compare the rows of a database view in the two .vmtrec files, up to step `last`."""
        files = [run.debug for run in self.runs if run.debug is not None]
        # After a crash, a .vmtrec may end before its .vmtplay does.
        last = min(last, *(file.last_step or 0 for file in files))
        row_key = itemgetter(slice(3 if view == "options" else 2))
        first = self._first_decision_step
        for step in files[0].pages.equal_agent_pages(files[1].pages, view, columns, first, last):
            first = step + 1
            yield step, []

        def rows_by_step(file: SimulationRecording) -> Iterator[tuple[int, list[SqlRow]]]:
            for page in file.pages.read_agent_pages(view, columns, first, last):
                yield from ((step, list(rows)) for step, rows in groupby(page, itemgetter(0)))

        for step, a, b in join_sorted(itemgetter(0), *map(rows_by_step, files)):
            if a == b or step in self._decision_gaps:
                yield step, []
            else:
                rows = join_sorted(row_key, a[1] if a else [], b[1] if b else [])
                yield step, self._filter(self._row_differences(rows, columns))

    def _row_differences(
        self, rows: Iterable[tuple[SqlRow, SqlRow | None, SqlRow | None]], columns: list[str]
    ) -> Iterator[Difference]:
        """Yield the differences in database rows that are paired as (key, row in A, row in B)."""
        for (step, agent_id, *rank), a, b in rows:
            label = f"option {rank[0]}" if rank else "decision"
            if a is None or b is None:
                yield Difference(step, agent_id, f"{label} recorded", b is None, a is None)
            elif a != b:
                # The scan of frames compares inventories good by good, within the tolerance.
                cells = zip(columns, a, b, strict=True)
                values = (cell for cell in cells if not cell[0].endswith("inventory"))
                yield from record_differences(step, agent_id, f"{label}.", values, self._tolerance)

    def _filter(self, differences: Iterable[Difference]) -> list[Difference]:
        """Return the differences to report for one step, up to a limit."""
        differences = filter(self.rules.is_real, differences)
        if self._agent_id is not None:
            differences = (each for each in differences if each.agent_id == self._agent_id)
        return list(islice(differences, _MAX_DIFFERENCES_PER_STEP))


def _has_own_decisions(run: RunReader) -> bool:
    """Return whether a run's decisions say anything that the scan of its frames would not find."""
    sql = f"""SELECT 1 FROM choices WHERE source IS NOT '{INFERRED}' OR reason NOTNULL
        UNION ALL SELECT 1 FROM event_kinds WHERE kind = 'edit' LIMIT 1"""
    return run.debug is None or not run.has_playback or bool(run.debug.pages.rows(sql))


def summary_differences(a: StepSummary, b: StepSummary, tolerance: float) -> Iterator[Difference]:
    """Yield the differences between two runs' totals for one step, such as their trade counts."""
    values = attribute_pairs(STEP_COLUMNS if a != b else (), a, b)
    return record_differences(a.step, None, "", values, tolerance)


def series_by_step(
    run: RunReader, names: Sequence[str], first: int, last: int
) -> Iterator[tuple[int, dict[str, float]]]:
    """Yield (step, {series name: value}) for each step from `first` to `last` that has values."""
    rows = () if run.debug is None else run.debug.metric_rows(names, first, last)
    for step, values in groupby(rows, itemgetter(0)):
        yield step, {name: value for _, name, value in values}


def only_state_differences(differences: Iterable[Difference]) -> Iterator[Difference]:
    """Keep the differences in state, and drop those in actions, trades and transfers."""
    return (each for each in differences if each.field.partition(".")[0] not in _ACTION_FIELDS)
