"""Turning the tables of one run into its frames."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.extent import Extent
from vmt_recorder.hosts.objects.spaces import NO_RESOURCES
from vmt_recorder.model.capture import Capture
from vmt_recorder.model.columns import copy_states
from vmt_recorder.model.credentials import Redactor
from vmt_recorder.model.omissions import MODEL_OMISSIONS_KEY, UNKNOWN_COUNTS_KEY
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.tables.agent_rows import read_agent_rows
from vmt_recorder.tables.frame_rows import FrameRows
from vmt_recorder.tables.ids import sort_rows, without_copies
from vmt_recorder.tables.keys import (
    FramedTable,
    KeyColumns,
    check_chosen_columns,
    find_key_columns,
    read_step_columns,
)
from vmt_recorder.tables.patches import PATCH_COORDINATES, build_layers, patch_places, read_links
from vmt_recorder.tables.runs import choose_run, select_run
from vmt_recorder.tables.series import ModelColumns
from vmt_recorder.tables.table import ROW_NUMBER_COLUMNS, Table
from vmt_recorder.tables.times import Timeline
from vmt_recorder.tables.values import value_columns
from vmt_recorder.tables.writing import ImportedRun
from vmt_recorder.wording import format_count


@dataclass(frozen=True, eq=False)
class RunTables:
    """The tables that hold a run. Each has a column of steps, and `series` have a row a step."""

    agents: Table | None
    series: Sequence[Table] = ()
    patches: Table | None = None
    links: Table | None = None
    is_world_export: bool = False
    """Whether `series` has every frame and all the model's values, as in NetLogo's worlds."""
    metadata: Mapping[str, Any] = field(default_factory=dict)

    @property
    def main(self) -> Table:
        """The table whose steps are the run's frames."""
        return self.series[0] if self.agents is None or self.is_world_export else self.agents


def agent_run(tables: RunTables) -> ImportedRun:
    """Check and convert a run's tables. Raise `RecordingError` if they cannot be a run."""
    given = [tables.agents, *tables.series, tables.patches, tables.links]
    check_chosen_columns([table for table in given if table is not None])
    frames, report, redactor = _Frames(tables), tables.main.report, Redactor()
    model, extent, agents, layers = ModelColumns(frames.timeline, redactor), Extent(), None, None
    if tables.agents is not None:
        source = frames.match(tables.agents, has_agents=True)
        agents, layers, places = read_agent_rows(source, None if tables.is_world_export else model)
        agents.arrays.update(redactor.redact_states(agents.arrays))
        extent.add(*places)
    for table in tables.series:
        _read_series(frames.match(table), model)
    if tables.patches is not None:
        source = frames.match(tables.patches)
        used = [*source.key_columns(), *PATCH_COORDINATES]
        layers = build_layers(source, value_columns(source.table, used))
        extent.add(*patch_places(source.table))
    if tables.links is not None and agents:
        agents.arrays.update(read_links(frames.match(tables.links), agents))
    report.omissions += redactor.model_omissions()
    metadata = extent.metadata() | model.metadata() | dict(tables.metadata)
    metadata |= {"layers": layers.arrays["type"].names} if layers else {}
    metadata[MODEL_OMISSIONS_KEY] = list(dict.fromkeys(report.omissions))
    metadata[UNKNOWN_COUNTS_KEY] = ["trade_count", "collections"]
    steps = frames.timeline.steps
    lines = [f"Read {tables.main.name} as {_describe(agents, steps)}.", *report.lines()]
    captures = _captures(steps, agents, layers, model)
    return ImportedRun(metadata, captures, RecordingLevel.SUMMARY, lines)


class _Frames:
    """Picks the run and its timeline from the main table, and matches other tables to them."""

    def __init__(self, tables: RunTables) -> None:
        self._given = main = tables.main
        if not len(main):
            raise RecordingError(f"There are no rows in {main.name}, and so no agents.")
        keys = find_key_columns(main, has_agents=main is tables.agents)
        self._run = choose_run(main, keys)
        main = _without_row_before_agents(select_run(main, self._run), keys)
        moments = read_step_columns(main, keys.step)
        self.timeline = Timeline.from_moments(moments, "" if keys.step[1:] else keys.step[0])
        self._main = self._framed(main, keys, self.timeline.frames_of(moments))
        use = "Step" if self.timeline.are_steps_given else "Clock"
        main.report.columns[use] += [name or "the row’s number" for name in keys.step]
        for name in self._main.run_columns:
            value = f" = {self._run[name]}" if name in self._run else ""
            main.report.columns["Run"].append(name + value)

    def match(self, table: Table, *, has_agents: bool = False) -> FramedTable:
        """Return the rows of a table that are in the run, with the frame of each."""
        if table is self._given:
            return self._main
        table = select_run(table, self._run)
        keys = find_key_columns(table, has_agents=has_agents)
        if keys.step[0] in ROW_NUMBER_COLUMNS:
            return self._match_by_order(table, keys)
        source = self._framed(
            table, keys, self.timeline.frames_of(read_step_columns(table, keys.step))
        )
        if outside := int((source.frames < 0).sum()):
            table.report.omissions.append(
                f"Left out of {table.name}: {format_count(outside, 'row')} for steps at which "
                "there are no agents."
            )
        return source.take(source.frames >= 0) if outside else source

    def _match_by_order(self, table: Table, keys: KeyColumns) -> FramedTable:
        """Match a table that only numbers its rows, as Mesa's table of the model does."""
        if len(table) != (count := len(self.timeline.steps)):
            raise RecordingError(
                f"{table.name} has no column of steps, and its {len(table):,} rows are not one for "
                f"each of the agents’ {count:,} steps. Add a column named step."
            )
        table.report.notes.append(f"The rows of {table.name} are taken for the steps, in order.")
        return self._framed(table, keys, np.arange(count))

    def _framed(self, table: Table, keys: KeyColumns, frames: Any) -> FramedTable:
        return FramedTable(table, keys, frames, len(self.timeline.steps), [*self._run])


def _without_row_before_agents(table: Table, keys: KeyColumns) -> Table:
    """Drop a first row with no agent, which Mesa writes for a step that it did not collect."""
    if keys.id is None or not table[keys.id].hasnans:
        return table
    flag = table.options.flag
    if not (has_id := table[keys.id].notna()).any():
        raise RecordingError(
            f"There are no agents in {table.name}: its column {keys.id!r} is empty. Name another "
            f"with {flag('id', 'COLUMN')}, or add {flag('series_only')}."
        )
    steps = table[keys.step[0]]
    if has_id.iloc[0] or (steps == steps.iloc[0]).sum() > 1:
        return table
    row = table.describe_row(table.data.index[0])
    table.report.notes.append(f"{row} is from before the first agents, and is left out.")
    return table.with_data(table.data.iloc[1:])


def _read_series(source: FramedTable, model: ModelColumns) -> None:
    """Give the model every column of a table that has a row for each step."""
    table, frames = source.table, source.frames
    kept = without_copies(table, source.keys, *sort_rows(frames, np.zeros_like(frames)))
    rows = np.full(source.frame_count, -1)
    rows[frames[kept]] = np.arange(len(table))[kept]
    for name, arrays in value_columns(table, source.key_columns()).items():
        model.add(table, name, arrays, rows)


def _describe(agents: FrameRows | None, steps: list[int]) -> str:
    """Return a phrase such as "147 to 174 agents at steps 0 to 10"."""
    low, high = (int(agents.counts.min()), int(agents.counts.max())) if agents else (0, 0)
    count = format_count(high, "agent") if high else "no agents"
    span = f"step {steps[0]:,}" if len(steps) == 1 else f"steps {steps[0]:,} to {steps[-1]:,}"
    return f"{low:,} to {count} at {span}" if low < high else f"{count} at {span}"


def _captures(
    steps: list[int], agents: FrameRows | None, layers: FrameRows | None, model: ModelColumns
) -> Iterator[Capture]:
    before, no_agents = None, copy_states([])
    for frame, step in enumerate(steps):
        now = agents.at(frame) if agents else no_agents
        resources = layers.at(frame) if layers else NO_RESOURCES
        values = model.at(frame)
        # A model's value is charted only if it changes, and these would be all that the run holds.
        is_only_result = agents is None and len(steps) == 1
        numbers = {n: v for n, v in values.items() if is_only_result and isinstance(v, int | float)}
        yield Capture(step, now, resources, before=before, metrics=numbers, model_values=values)
        before = now
