"""Rebuild frames from a `.vmtrec` when there is no `.vmtplay`.

Positions, inventories, utilities, targets, actions and trades are exact at every step. From format
1.1, so are attributes, states, links and transfers. Partners follow the recorded pairings.
Resources and the agents' other fields come from a snapshot, and there are no edges.
"""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, islice
from operator import attrgetter, itemgetter
from typing import Any, Generic, TypeVar

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.formats.vmtplay.block import AgentBlock
from vmt_recorder.formats.vmtrec.agent_values import StoredAgentValues
from vmt_recorder.formats.vmtrec.codes import parse_inventory
from vmt_recorder.formats.vmtrec.layout import STEP_COLUMNS
from vmt_recorder.formats.vmtrec.pages import SqlRow
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.model.agent_changes import VALUE_FIELDS
from vmt_recorder.model.columns import (
    MAPPING_FIELDS,
    AgentColumns,
    FrameColumns,
    ResourceColumns,
    build_column,
    take_rows,
)
from vmt_recorder.model.frames import WorldSnapshot
from vmt_recorder.model.omissions import MINOR_VERSION_KEY
from vmt_recorder.model.records import (
    PartnershipRecord,
    Phase,
    RecordingLevel,
    TradeRecord,
    TransferRecord,
)
from vmt_recorder.model.summaries import SummaryColumns
from vmt_recorder.model.values import NO_AGENT, Categorical, Floats, Ints, id_column
from vmt_recorder.model.world import Bounds, frame_bounds

T = TypeVar("T")

_COLUMN_OF_FIELD = {
    "x": "position_x",
    "y": "position_y",
    "carrying": "carrying_inventory",
    "stored": "home_inventory",
    "utility": "current_utility",
    "target_x": "target_x",
    "target_y": "target_y",
    "action": "decision_type",
    "intent": "intent",
}
EXACT_FIELDS = frozenset(_COLUMN_OF_FIELD)
"""The fields of `AgentColumns` that are stored with every decision."""

_DECISION_COLUMNS = ("step", "agent_id", *_COLUMN_OF_FIELD.values())
_STEPS_PER_BATCH = 2_000
_SUMMARIES_PER_BLOCK = 32
_NO_AGENTS = AgentColumns.from_columns(id_column([]))


class RebuiltFrames:
    """The frames rebuilt from a `.vmtrec`. It has the same methods as `StoredFrames`."""

    def __init__(self, recording: SimulationRecording) -> None:
        self._recording = recording

    def steps(self) -> Sequence[int]:
        """Return the number of every recorded step, in order."""
        ranges = [range(first, last + 1) for first, last in self._recording.recorded_steps()]
        return ranges[0] if len(ranges) == 1 else [step for each in ranges for step in each]

    def phases(self) -> list[tuple[int, Phase]]:
        """Return (first step, phase) for each named period of the run."""
        return self._recording.phases()

    def bounds(self) -> Iterable[Bounds]:
        """Return rectangles around the recorded positions, from which the world is sized."""
        first = self.frame(self._recording.first_step or 0)
        return [*frame_bounds([first]), *self._recording.bounds()]

    def frame(self, step: int) -> FrameColumns:
        """Rebuild the frame of one step, with the resources of the nearest snapshot."""
        recording = self._recording
        if (frame := next(self.frames(step, step), None)) is None:
            first, last = recording.first_step, recording.last_step
            held = "It is empty." if last is None else f"Its steps run from {first:,} to {last:,}."
            raise RecordingError(f"{recording.filepath} has no step {step:,}. {held}")
        nearest = recording.snapshot_at_step(step)
        if nearest is None or nearest.step <= step:
            return frame
        later, resources = _snapshot_columns(recording, nearest)
        exact = [*EXACT_FIELDS, "partner"]
        if stores_attributes(recording.get_metadata()):
            exact += VALUE_FIELDS
        agents = _rows_for(frame.agents.id, later.concatenate(frame.agents))
        agents = replace(agents, **{field: getattr(frame.agents, field) for field in exact})
        return replace(frame, agents=agents, resources=resources)

    def frames(self, first: int, last: int, skip_damage: bool = False) -> Iterator[FrameColumns]:
        """Rebuild the frames of a range, each with the resources of the latest snapshot."""
        recording = self._recording
        if recording.level < RecordingLevel.ECONOMIC:
            raise RecordingError(
                f"{recording.filepath} was recorded at SUMMARY, which keeps no agents. "
                "Use the run's .vmtplay, or record at ECONOMIC."
            )
        snapshot = _SnapshotState(recording, first, last)
        decisions = _StepCursor(_decisions_by_step(recording, first, last))
        trades = _StepCursor(_group_by_step(recording.trades(first, last)))
        transfers = _StepCursor(_group_by_step(recording.transfers(first, last)))
        attributes, phases = _ValueState(recording, first, last), self.phases()
        for step in (summary.step for summary in recording.step_summaries(first, last)):
            agents = attributes.apply_to(snapshot.agents_at(step, decisions.at(step)), step)
            begun = bisect_right(phases, step, key=itemgetter(0))
            phase = phases[begun - 1][1] if begun else None
            made, moved = trades.at(step) or (), transfers.at(step) or ()
            yield FrameColumns(step, agents, snapshot.resources, made, phase, transfers=moved)

    def agent_blocks(
        self, first: int, last: int, fields: Collection[str], skip_damage: bool
    ) -> Iterator[AgentBlock]:
        """Yield the agents of each step as a block of its own, with all their fields."""
        for frame in self.frames(first, last):
            yield AgentBlock(np.array([frame.step]), np.array([len(frame.agents)]), frame.agents)

    def trades(self, first: int, last: int) -> Iterator[TradeRecord]:
        return self._recording.trades(first, last)

    def transfers(self, first: int, last: int) -> Iterator[TransferRecord]:
        return self._recording.transfers(first, last)

    def summaries(self, first: int, last: int) -> Iterator[SummaryColumns]:
        """Yield the per-step totals of steps `first` to `last`, in blocks."""
        rows = map(attrgetter(*STEP_COLUMNS), self._recording.step_summaries(first, last))
        phases, as_floats = self.phases(), partial(np.array, dtype=np.float64)
        while page := list(islice(rows, _SUMMARIES_PER_BLOCK)):
            steps, *columns = _convert(self._recording, as_floats, page).T
            started = [(step, phase) for step, phase in phases if steps[0] <= step <= steps[-1]]
            named: Any = dict(zip(STEP_COLUMNS[1:], columns, strict=True))
            yield SummaryColumns(steps.astype(np.int64), phases=list(started), **named)

    def track(self, agent_id: int, first: int, last: int) -> Iterator[tuple[Ints, AgentColumns]]:
        """Yield batches of an agent's steps, with its position, goods, utility and action."""
        recording = self._recording
        # The run's first frame has no decision, so it is read from the snapshot.
        if first <= (start := recording.first_step or 0) <= last:
            if (snapshot := recording.snapshot_at_step(start)) and snapshot.step == start:
                agents, _ = _snapshot_columns(recording, snapshot)
                if agent_id in agents.id:
                    yield np.array([start]), agents.take(agents.id == agent_id)
            first = start + 1
        rows = recording.rows_of_agent(_DECISION_COLUMNS, agent_id, first, last)
        while page := list(islice(rows, _STEPS_PER_BATCH)):
            steps, columns = _convert(recording, _decision_columns, page)
            yield steps, AgentColumns.from_columns(**columns)

    def trades_by_step(self, first: int, last: int) -> Iterator[Sequence[TradeRecord]]:
        return (trades for _, trades in _group_by_step(self._recording.trades(first, last)))

    def latest_trades(self, first: int, last: int, limit: int) -> list[TradeRecord]:
        return self._recording.latest_trades(first, last, limit)


class _StepCursor(Generic[T]):
    """Looks up increasing steps in an iterator of (step, value) that is sorted by step."""

    def __init__(self, stream: Iterator[tuple[int, T]]) -> None:
        self._stream, self._next = stream, next(stream, None)

    def at(self, step: int) -> T | None:
        """Advance to `step` and return its value, or None if it has none."""
        while self._next is not None and self._next[0] < step:
            self._next = next(self._stream, None)
        return self._next[1] if self._next is not None and self._next[0] == step else None


def _group_by_step(records: Iterable[T]) -> Iterator[tuple[int, tuple[T, ...]]]:
    return ((step, tuple(group)) for step, group in groupby(records, attrgetter("step")))


class _SnapshotState:
    """Tracks what decisions do not store: the latest snapshot, and the pairings since then."""

    def __init__(self, recording: SimulationRecording, first: int, last: int) -> None:
        self._recording = recording
        self._snapshots = set(recording.snapshot_steps())
        self._snapshot = self._agents = _NO_AGENTS
        self._partners: dict[int, int] = {}
        self._partners_changed = False
        self.resources = ResourceColumns.from_states([])
        start = max((step for step in self._snapshots if step <= first), default=-1)
        if 0 <= start < first:
            self._load_snapshot(start)
        for record in recording.partnerships(start + 1, first - 1):
            self._apply_partnership(record)
        self._changes = _StepCursor(_group_by_step(recording.partnerships(first, last)))

    def agents_at(self, step: int, decisions: dict[str, Any] | None) -> AgentColumns:
        """Return the agents of a step, given the columns of their decisions."""
        if step in self._snapshots:
            self._load_snapshot(step)
        else:
            for record in self._changes.at(step) or ():
                self._apply_partnership(record)
        if decisions is None:
            return self._snapshot if step in self._snapshots else _NO_AGENTS
        ids = decisions["id"]
        if not self._agents.has_ids(ids):
            with_newborns = self._snapshot.concatenate(AgentColumns.from_columns(ids))
            self._agents, self._partners_changed = _rows_for(ids, with_newborns), True
        if self._partners_changed:
            partner = id_column(map(self._partners.get, ids.tolist()))
            self._agents, self._partners_changed = replace(self._agents, partner=partner), False
        return replace(self._agents, **decisions)

    def _load_snapshot(self, step: int) -> None:
        if snapshot := self._recording.snapshot_at_step(step):
            agents, self.resources = _snapshot_columns(self._recording, snapshot)
            self._snapshot = self._agents = agents
            paired = agents.take(agents.partner != NO_AGENT)
            self._partners = dict(zip(paired.id.tolist(), paired.partner.tolist(), strict=True))

    def _apply_partnership(self, record: PartnershipRecord) -> None:
        """Update who is paired with whom, from a record of two agents pairing or parting."""
        self._partners_changed = True
        pair = record.agent1_id, record.agent2_id
        for agent, other in (pair, pair[::-1]):
            if record.action == "pair":
                self._partners[agent] = other
            elif self._partners.get(agent) == other:
                del self._partners[agent]


class _ValueState:
    """Tracks each agent's attributes, states and links from the latest snapshot and the changes."""

    def __init__(self, recording: SimulationRecording, first: int, last: int) -> None:
        self._recording = recording
        start = max((n for n in recording.snapshot_steps() if n <= first), default=-1)
        self._values = StoredAgentValues(recording, start + 1, last)
        self._has_changes = self._values.has_changes and stores_attributes(recording.get_metadata())
        snapshot = recording.snapshot_at_step(start) if self._has_changes and start >= 0 else None
        for agent in snapshot.agents if snapshot else ():
            self._values.by_agent[agent.id] |= {f: getattr(agent, f) for f in VALUE_FIELDS}

    def apply_to(self, agents: AgentColumns, step: int) -> AgentColumns:
        """Return `agents` with their values as of `step`. Steps must increase."""
        if not self._has_changes:
            return agents
        self._values.advance_to(step, ids := agents.id.tolist())
        return replace(agents, **_convert(self._recording, self._columns, ids))

    def _columns(self, ids: list[int]) -> dict[str, Any]:
        """Return the current values of these agents, as an array for each field and name."""
        held = [self._values.by_agent[agent_id] for agent_id in ids]
        return {f: build_column(f, [each[f] for each in held]) for f in VALUE_FIELDS}


def stores_attributes(metadata: Mapping[str, Any]) -> bool:
    """Return whether a `.vmtrec` with this metadata stores attributes at every step (from 1.1)."""
    return MINOR_VERSION_KEY in metadata


def _rows_for(ids: Ints, table: AgentColumns) -> AgentColumns:
    """Return the first row in `table` of each of these agents."""
    return table.take(table.rows_of(ids))


def _convert(recording: SimulationRecording, convert: Callable[[Any], T], data: object) -> T:
    """Call `convert` on data read from a recording, reporting a failure as a damaged file."""
    return recording.pages.convert(convert, [(data,)])[0]


def _snapshot_columns(
    recording: SimulationRecording, snapshot: WorldSnapshot
) -> tuple[AgentColumns, ResourceColumns]:
    """Convert a snapshot's agents and resources to tables with an array for each field."""
    agents = _convert(recording, AgentColumns.from_states, snapshot.agents)
    return agents, _convert(recording, ResourceColumns.from_states, snapshot.resources)


def _decisions_by_step(
    recording: SimulationRecording, first: int, last: int
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each step with arrays of its agents' ids, positions, goods, utilities and actions."""
    for rows in recording.pages.read_agent_pages("decisions", _DECISION_COLUMNS, first, last):
        steps, page = _convert(recording, _decision_columns, rows)
        cuts = [0, *(np.flatnonzero(np.diff(steps)) + 1).tolist(), len(steps)]
        for part in map(slice, cuts, cuts[1:]):
            yield int(steps[part.start]), take_rows(page, part)


def _decision_columns(rows: list[SqlRow]) -> tuple[Ints, dict[str, Any]]:
    """Convert SQL rows of decisions to an array of steps, and an array for each agent field."""
    steps, ids, *others = zip(*rows, strict=True)
    page = {
        name: _parse_inventories(values) if name in MAPPING_FIELDS else build_column(name, values)
        for name, values in zip(_COLUMN_OF_FIELD, others, strict=True)
    }
    return id_column(steps), page | {"id": id_column(ids)}


def _parse_inventories(texts: tuple[str, ...]) -> dict[str, Floats]:
    """Parse the JSON of many inventories into an array of amounts for each good."""
    coded = Categorical.from_values(texts)
    distinct = build_column("stored", [parse_inventory(text) for text in coded.names])
    return {good: column[coded.codes] for good, column in distinct.items()}
