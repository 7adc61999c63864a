"""One block of a `.vmtplay`, opened. Malformed data raises one of `MALFORMED`."""

from bisect import bisect_right
from copy import copy
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np

from vmt_recorder.limits import MAX_AGENTS, MAX_COLUMNS, MAX_RESOURCES
from vmt_recorder.model.columns import (
    ID_FIELDS,
    MAPPING_FIELDS,
    TEXT_FIELDS,
    AgentColumns,
    FrameColumns,
    ResourceColumns,
)
from vmt_recorder.model.messages import unpack
from vmt_recorder.model.records import Phase, TradeRecord
from vmt_recorder.model.values import Coded, Floats, Ints, column_values
from vmt_recorder.playback.block_encoding import SUMMARY_FIELDS, TRADE_FIELDS
from vmt_recorder.playback.planes import Body
from vmt_recorder.playback.pool import read_pool
from vmt_recorder.playback.records import Header, payload_of, payload_start
from vmt_recorder.playback.table_decoding import TableDecoder
from vmt_recorder.playback.table_encoding import ID, POOLED, TEXT, WHOLE

_NUMBER = (WHOLE, POOLED)
_KINDS = {
    "agents": {
        **dict.fromkeys(set(AgentColumns.__slots__) - set(MAPPING_FIELDS), _NUMBER),
        **dict.fromkeys(ID_FIELDS, (ID,)),
        **dict.fromkeys(TEXT_FIELDS, (TEXT,)),
    },
    "resources": {"x": _NUMBER, "y": _NUMBER, "type": (TEXT,), "quantity": _NUMBER},
    "trades": {
        **dict.fromkeys(TRADE_FIELDS, _NUMBER),
        **dict.fromkeys(("agent1_id", "agent2_id"), (ID,)),
        **dict.fromkeys(("good_from_agent1", "good_from_agent2", "source"), (TEXT,)),
    },
}
_TRADE_COUNT = SUMMARY_FIELDS.index("trade_count")


@dataclass(frozen=True, slots=True, eq=False)
class BlockSummary:
    """The fields of `StepSummary` for each frame of a block, and the phases that apply in it.

    `phases` starts with the phase of the block's first step, and then lists each change.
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


class BlockHead:
    """The first part of a block, which describes its frames without holding them."""

    def __init__(self, header: Header, payload: bytes) -> None:
        self.body_offset = _head_end(payload)
        self.parts: dict[str, Any] = unpack(memoryview(payload)[4 : self.body_offset])
        advances = self.parts["advances"]
        self.steps: list[int] = list(accumulate(advances, initial=header.first_step))
        if (len(self.steps), self.steps[-1]) != (header.frames, header.last_step):
            raise ValueError("its steps are not those of its header")
        if min(advances, default=1) < 1 or not isinstance(self.steps[-1], int):
            raise ValueError("its steps do not increase")

    @classmethod
    def read(cls, header: Header, stored: bytes) -> "BlockHead":
        length = _head_end(payload_start(header, stored, 4))
        return cls(header, payload_start(header, stored, length))

    def frame_at(self, step: int) -> int:
        """The number of the frame at or before `step`."""
        return bisect_right(self.steps, step) - 1

    def phase(self, number: int) -> Phase | None:
        latest = None
        for start, phase in self.parts["phases"]:
            if start <= number:
                latest = phase
        return None if latest is None else Phase(str(latest[0]), bool(latest[1]), bool(latest[2]))

    def trade_counts(self) -> list[int]:
        counts: list[int] = self.parts["summary"][_TRADE_COUNT]
        return counts

    def summary(self, first_step: int, last_step: int) -> BlockSummary:
        """The summaries of this block's frames from `first_step` to `last_step`."""
        start, stop = self.frame_at(first_step - 1) + 1, self.frame_at(last_step) + 1
        rows = self.parts["summary"][: len(SUMMARY_FIELDS)]
        table = np.array(rows, np.float64).reshape(len(SUMMARY_FIELDS), len(self.steps))
        changes = {start, *(number for number, _ in self.parts["phases"])}
        phases = [(self.steps[n], self.phase(n)) for n in sorted(changes) if start <= n < stop]
        columns: Any = dict(zip(SUMMARY_FIELDS, table[:, start:stop], strict=True))
        return BlockSummary(np.array(self.steps[start:stop], np.int64), phases=phases, **columns)


def _head_end(payload: bytes) -> int:
    return 4 + int.from_bytes(payload[:4], "little")


class Block:
    """The frames of one block."""

    def __init__(self, header: Header, stored: bytes) -> None:
        payload = payload_of(header, stored)
        self.head = BlockHead(header, payload)
        self._body = Body(payload, self.head.body_offset)
        self._pool = read_pool(self.head.parts["pool"], self._body)
        self._agents = self._table("agents", header.frames, self._body, MAX_AGENTS)
        self._resources = self._table("resources", header.frames, self._body, MAX_RESOURCES)
        self.size = len(payload) + 2 * (self._agents.cells + self._resources.cells)
        self._trade_columns: dict[str, Any] | None = None

    def frame(self, number: int) -> FrameColumns:
        resources = self._resources.frame(number)
        return FrameColumns(
            self.head.steps[number],
            _agent_columns(self._agents.frame(number)),
            ResourceColumns(
                resources["x"], resources["y"], resources["type"], resources["quantity"]
            ),
            self.trades(number),
            self.head.phase(number),
        )

    def trades(self, number: int) -> tuple[TradeRecord, ...]:
        counts = self.head.trade_counts()
        if not counts[number]:
            return ()
        if self._trade_columns is None:
            self._trade_columns = self._table("trades", 1, copy(self._body), MAX_RESOURCES).frame(0)
        start = sum(counts[:number])
        rows, columns = slice(start, start + counts[number]), self._trade_columns
        values = [_values(name, columns[name], rows) for name in TRADE_FIELDS]
        return tuple(
            TradeRecord(self.head.steps[number], *row) for row in zip(*values, strict=True)
        )

    def track(self, agent_id: int) -> tuple[Ints, AgentColumns]:
        """The steps at which the agent is alive, and its row at each."""
        frames, columns = self._agents.track("id", agent_id)
        return np.array(self.head.steps, np.int64)[frames], _agent_columns(columns)

    def _table(self, name: str, frames: int, body: Body, most_rows: int) -> TableDecoder:
        description, kinds = self.head.parts[name], _KINDS[name]
        found = {column[0]: column[1] for group in description[2] for column in group[2]}
        if len(found) > MAX_COLUMNS + len(kinds):
            raise ValueError(f"a table has more than the limit of {MAX_COLUMNS:,} columns")
        if any(found[column] not in kind for column, kind in kinds.items()):
            raise ValueError("a column is of the wrong kind")
        return TableDecoder(description, frames, body, self._pool, most_rows)


def _agent_columns(decoded: dict[str, Any]) -> AgentColumns:
    mappings: dict[str, dict[str, Floats]] = {name: {} for name in MAPPING_FIELDS}
    for name in sorted(decoded.keys() - _KINDS["agents"].keys()):
        field, _, key = name.partition(".")
        # Columns that a later version adds are passed over.
        if field in mappings:
            if decoded[name].dtype != np.float64:
                raise ValueError("a column is of the wrong kind")
            mappings[field][key] = decoded[name]
    decoded |= mappings
    return AgentColumns(*map(decoded.__getitem__, AgentColumns.__slots__))


def _values(name: str, column: Any, rows: slice) -> list[Any]:
    if isinstance(column, Coded):
        return [str(column.names[code]) for code in column.codes[rows].tolist()]
    if column.dtype == np.int64:
        return list(column[rows].tolist())
    return column_values(column[rows], whole=name.startswith("quantity"))
