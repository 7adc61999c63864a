"""Frames rebuilt from a `.vmtrec` alone.

Positions, inventories, utilities, targets, actions and trades are exact at every step, as from
version 1.1 are attributes, states and transfers. Partners follow the recorded pairings. Resources
and the agents' other fields are those of a snapshot, and there are no edges.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby, islice
from operator import attrgetter
from typing import Any, Generic, TypeVar

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.formats.vmtrec.codes import inventory_from
from vmt_recorder.formats.vmtrec.pages import Row
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.model.columns import (
    MAPPING_FIELDS,
    AgentColumns,
    FrameColumns,
    ResourceColumns,
    column_of,
    take_rows,
)
from vmt_recorder.model.frames import WorldSnapshot
from vmt_recorder.model.losses import MINOR_VERSION_KEY
from vmt_recorder.model.records import PartnershipRecord, RecordingLevel
from vmt_recorder.model.values import (
    NO_AGENT,
    Coded,
    Floats,
    Ints,
    id_column,
)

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
"""The fields of `AgentColumns` that every decision holds."""

_WANTED = ("step", "agent_id", *_COLUMN_OF_FIELD.values())
_STEPS_AT_ONCE = 2_000
_NOBODY = AgentColumns.of(id_column([]))


def frame_from_decisions(recording: SimulationRecording, step: int) -> FrameColumns:
    """The world after `step` steps, with the resources of the nearest snapshot."""
    frame = next(frames_from_decisions(recording, step, step), None)
    if frame is None:
        first, last = recording.first_step, recording.last_step
        held = "It is empty." if last is None else f"Its steps run from {first:,} to {last:,}."
        raise RecordingError(f"{recording.filepath} has no step {step:,}. {held}")
    nearest = recording.snapshot_at_step(step)
    if nearest is None or nearest.step <= step:
        return frame
    later, resources = _columns_of(recording, nearest)
    agents = frame.agents
    described = _rows_for(agents.id, later.joined(agents))
    exact = {field: getattr(agents, field) for field in (*EXACT_FIELDS, "partner")}
    if keeps_attributes(recording.get_metadata()):
        exact |= {"attributes": agents.attributes, "states": agents.states}
    return replace(frame, agents=replace(described, **exact), resources=resources)


def frames_from_decisions(
    recording: SimulationRecording, first_step: int, last_step: int
) -> Iterator[FrameColumns]:
    """Each frame of a range, with the resources of the latest snapshot at or before it."""
    if recording.level < RecordingLevel.ECONOMIC:
        raise RecordingError(
            f"{recording.filepath} was recorded at SUMMARY, which keeps no agents. "
            "Use the run's .vmtplay, or record at ECONOMIC."
        )
    backdrop = _Backdrop(recording, first_step, last_step)
    decided = _ByStep(_decided(recording, first_step, last_step))
    trades = _ByStep(_grouped(recording.trades(first_step, last_step)))
    transfers = _ByStep(_grouped(recording.transfers(first_step, last_step)))
    attributes = _Attributes(recording, first_step, last_step)
    phases = recording.phases()
    starts = [start for start, _ in phases]
    for summary in recording.step_summaries(first_step, last_step):
        step = summary.step
        agents = attributes.added_to(backdrop.agents_at(step, decided.at(step)), step)
        begun = bisect_right(starts, step)
        phase = phases[begun - 1][1] if begun else None
        made, moved = trades.at(step) or (), transfers.at(step) or ()
        yield FrameColumns(step, agents, backdrop.resources, made, phase, transfers=moved)


def track_from_decisions(
    recording: SimulationRecording, agent_id: int, first_step: int, last_step: int
) -> Iterator[tuple[Ints, AgentColumns]]:
    """An agent's steps, and the `EXACT_FIELDS` at each. No decision led to the first frame."""
    if first_step <= (start := recording.first_step or 0) <= last_step:
        snapshot = recording.snapshot_at_step(start)
        agents = _NOBODY if snapshot is None else _columns_of(recording, snapshot)[0]
        if snapshot is not None and snapshot.step == start and agent_id in agents.id:
            yield np.array([start]), agents.take(agents.id == agent_id)
        first_step = start + 1
    rows = recording.rows_of_agent(_WANTED, agent_id, first_step, last_step)
    while page := list(islice(rows, _STEPS_AT_ONCE)):
        steps, columns = recording.pages.convert(_page_columns, [(page,)])[0]
        yield steps, AgentColumns.of(**columns)


class _ByStep(Generic[T]):
    """Look-ups, at increasing steps, in a stream that is in order of steps."""

    def __init__(self, stream: Iterator[tuple[int, T]]) -> None:
        self._stream, self._next = stream, next(stream, None)

    def at(self, step: int) -> T | None:
        while self._next is not None and self._next[0] < step:
            self._next = next(self._stream, None)
        return self._next[1] if self._next is not None and self._next[0] == step else None


def _grouped(records: Iterable[T]) -> Iterator[tuple[int, tuple[T, ...]]]:
    return ((step, tuple(group)) for step, group in groupby(records, attrgetter("step")))


class _Backdrop:
    """What decisions leave out: the latest snapshot, and who has paired or parted since."""

    def __init__(self, recording: SimulationRecording, first_step: int, last_step: int) -> None:
        self._recording = recording
        self._snapshots = set(recording.snapshot_steps())
        self._snapshot = self._described = _NOBODY
        self._partners: dict[int, int] = {}
        self._partners_changed = False
        self.resources = ResourceColumns.from_states([])
        start = max((step for step in self._snapshots if step <= first_step), default=-1)
        if 0 <= start < first_step:
            self._load(start)
        for record in recording.partnerships(start + 1, first_step - 1):
            self._apply(record)
        self._changes = _ByStep(_grouped(recording.partnerships(first_step, last_step)))

    def agents_at(self, step: int, decided: dict[str, Any] | None) -> AgentColumns:
        if step in self._snapshots:
            self._load(step)
            return replace(self._described_as(decided), **decided) if decided else self._snapshot
        for record in self._changes.at(step) or ():
            self._apply(record)
        if decided is None:
            return _NOBODY
        return replace(self._described_as(decided), **decided)

    def _described_as(self, decided: dict[str, Any]) -> AgentColumns:
        ids = decided["id"]
        if not self._described.has_ids(ids):
            self._described = _rows_for(ids, self._snapshot.joined(AgentColumns.of(ids)))
            self._partners_changed = True
        if self._partners_changed:
            self._partners_changed = False
            partner = id_column(map(self._partners.get, ids.tolist()))
            self._described = replace(self._described, partner=partner)
        return self._described

    def _load(self, step: int) -> None:
        if snapshot := self._recording.snapshot_at_step(step):
            agents, self.resources = _columns_of(self._recording, snapshot)
            self._snapshot = self._described = agents
            paired = agents.take(agents.partner != NO_AGENT)
            self._partners = dict(zip(paired.id.tolist(), paired.partner.tolist(), strict=True))

    def _apply(self, record: PartnershipRecord) -> None:
        self._partners_changed = True
        pair = record.agent1_id, record.agent2_id
        for agent, other in (pair, pair[::-1]):
            if record.action == "pair":
                self._partners[agent] = other
            elif self._partners.get(agent) == other:
                del self._partners[agent]


class _Attributes:
    """Each agent's attributes and states: those of the latest snapshot, and the changes since."""

    def __init__(self, recording: SimulationRecording, first_step: int, last_step: int) -> None:
        self._recording, self._kept = recording, keeps_attributes(recording.get_metadata())
        self._numbers: dict[int, dict[str, Any]] = defaultdict(dict)
        self._states: dict[int, dict[str, Any]] = defaultdict(dict)
        start = max((n for n in recording.snapshot_steps() if n <= first_step), default=-1)
        self._changes = recording.attribute_changes(start + 1, last_step)
        self._next = next(self._changes, None)
        snapshot = recording.snapshot_at_step(start) if self._next and start >= 0 else None
        for agent in snapshot.agents if snapshot else ():
            self._numbers[agent.id], self._states[agent.id] = agent.attributes, agent.states
        self._kept &= self._next is not None

    def added_to(self, agents: AgentColumns, step: int) -> AgentColumns:
        if not self._kept:
            return agents
        while self._next is not None and self._next[0] <= step:
            _, agent_id, name, number, state = self._next
            self._numbers[agent_id][name], self._states[agent_id][name] = number, state
            self._next = next(self._changes, None)
        ids = agents.id.tolist()
        for held in (self._numbers, self._states):
            for gone in held.keys() - ids:
                del held[gone]
        return replace(agents, **self._recording.pages.convert(self._columns, [(ids,)])[0])

    def _columns(self, ids: list[int]) -> dict[str, Any]:
        return {
            field: column_of(
                field, [{n: v for n, v in held[i].items() if v is not None} for i in ids]
            )
            for field, held in (("attributes", self._numbers), ("states", self._states))
        }


def keeps_attributes(metadata: Mapping[str, Any]) -> bool:
    return MINOR_VERSION_KEY in metadata


def _rows_for(ids: Ints, table: AgentColumns) -> AgentColumns:
    """The first row of each of these agents."""
    return table.take(table.rows_of(ids))


def _columns_of(
    recording: SimulationRecording, snapshot: WorldSnapshot
) -> tuple[AgentColumns, ResourceColumns]:
    def columns(agents: Any, resources: Any) -> tuple[AgentColumns, ResourceColumns]:
        return AgentColumns.from_states(agents), ResourceColumns.from_states(resources)

    return recording.pages.convert(columns, [(snapshot.agents, snapshot.resources)])[0]


def _decided(
    recording: SimulationRecording, first_step: int, last_step: int
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each step's ids and exact fields, as columns."""
    for rows in recording.pages.of_agents("decisions", _WANTED, first_step, last_step):
        steps, page = recording.pages.convert(_page_columns, [(rows,)])[0]
        cuts = [0, *(np.flatnonzero(np.diff(steps)) + 1).tolist(), len(steps)]
        for part in map(slice, cuts, cuts[1:]):
            yield int(steps[part.start]), take_rows(page, part)


def _page_columns(rows: list[Row]) -> tuple[Ints, dict[str, Any]]:
    steps, ids, *others = zip(*rows, strict=True)
    page = {
        name: _inventories(values) if name in MAPPING_FIELDS else column_of(name, values)
        for name, values in zip(_COLUMN_OF_FIELD, others, strict=True)
    }
    return id_column(steps), page | {"id": id_column(ids)}


def _inventories(texts: tuple[str, ...]) -> dict[str, Floats]:
    coded = Coded.of(texts)
    distinct = column_of("stored", [inventory_from(text) for text in coded.names])
    return {good: column[coded.codes] for good, column in distinct.items()}
