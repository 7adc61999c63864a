"""Decoding one block of frames from a `.vmtplay`. Bad data raises one of `DECODE_ERRORS`."""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from copy import copy
from functools import cached_property
from itertools import accumulate, pairwise, product, repeat, starmap
from typing import Any, NamedTuple

import numpy as np

from vmt_recorder.formats.vmtplay.arrays import BodyReader
from vmt_recorder.formats.vmtplay.framing import (
    RecordHeader,
    decode_head,
    decompress_payload,
    head_end,
    payload_prefix,
)
from vmt_recorder.formats.vmtplay.layout import (
    COLUMN_KINDS,
    MAPPING_KINDS,
    OPTIONAL_KINDS,
    SUMMARY_FIELDS,
    TRADE_FIELDS,
    TRANSFER_FIELDS,
    check_columns,
)
from vmt_recorder.formats.vmtplay.pool import read_pool
from vmt_recorder.formats.vmtplay.record_table import RecordTable
from vmt_recorder.formats.vmtplay.table_decoding import TableDecoder
from vmt_recorder.limits import MAX_AGENTS, MAX_BLOCK_TRADES, MAX_EDGES, MAX_RESOURCES
from vmt_recorder.model.columns import (
    NO_EDGES,
    AgentColumns,
    ColumnTable,
    EdgeColumns,
    FrameColumns,
    ResourceColumns,
)
from vmt_recorder.model.records import Phase, TradeRecord, TransferRecord
from vmt_recorder.model.summaries import SummaryColumns
from vmt_recorder.model.values import Categorical, Floats, Ints
from vmt_recorder.model.world import Bounds

_TRADE_COUNT_INDEX = SUMMARY_FIELDS.index("trade_count")
_MAX_FLOAT32 = float(np.finfo(np.float32).max)
_MIN_SUMMARIES = np.array(
    [[-_MAX_FLOAT32 if n in ("avg_utility", "price") else 0] for n in SUMMARY_FIELDS]
)
_MEMORY_PER_HEAD_BYTE = 16
_MAX_SINGLY_DECODED_FRAMES = 6
_MAX_GOOD_PAIRS = 1_000
_TABLES = "agents", "resources", "trades", "edges", "transfers"
"""The tables that a block may have, in their stored order."""


class BlockHead:
    """The start of a stored block of frames, with their step numbers, phases and statistics."""

    def __init__(self, header: RecordHeader, payload: bytes) -> None:
        self.body_offset = head_end(payload)
        self.parts: dict[str, Any] = decode_head(payload)
        advances = self.parts["advances"]
        self.steps: list[int] = list(accumulate(advances, initial=header.first_step))
        if (len(self.steps), self.steps[-1]) != (header.frames, header.last_step):
            raise ValueError("its steps are not those of its header")
        if min(advances, default=1) < 1 or not isinstance(self.steps[-1], int):
            raise ValueError("its steps do not increase")
        if len(self.parts["phases"]) > header.frames:
            raise ValueError("it has more phases than frames")
        self.trade_counts: list[int] = self.parts["summary"][_TRADE_COUNT_INDEX]
        total = sum(self.trade_counts)
        if len(self.trade_counts) != header.frames or min(self.trade_counts) < 0:
            raise ValueError("its trades are miscounted")
        if not isinstance(total, int) or total > MAX_BLOCK_TRADES:
            raise ValueError(f"its trades are miscounted, or more than {MAX_BLOCK_TRADES:,}")

    @classmethod
    def read(cls, header: RecordHeader, raw_payload: bytes) -> "BlockHead":
        """Decode the head of a block of frames, without decompressing the frames after it."""
        length = head_end(payload_prefix(header, raw_payload, 4))
        return cls(header, payload_prefix(header, raw_payload, length))

    def frame_at(self, step: int) -> int:
        """Return the index in this block of the frame at or before `step`."""
        return bisect_right(self.steps, step) - 1

    def frames_within(self, first_step: int, last_step: int) -> range:
        """Return the indexes in this block of the frames from `first_step` to `last_step`."""
        return range(self.frame_at(first_step - 1) + 1, self.frame_at(last_step) + 1)

    @property
    def bounds(self) -> list[Bounds] | None:
        """The bounding box of the block's frames as a list, or None in format version 1.0."""
        if (boxes := self.parts.get("bounds")) is None:
            return None
        return [(int(a), int(b), int(c), int(d)) for a, b, c, d in boxes[:1]]

    def possible_trades(self) -> set[tuple[str, str]] | None:
        """Return every pair of goods that the block may trade, or None if there are too many."""
        if not any(self.trade_counts):
            return set()
        names = {column[0]: column[3] for *_, group in self.parts["trades"][2] for column in group}
        one, other = (set(map(str, names[f"good_from_agent{n}"])) for n in (1, 2))
        return set(product(one, other)) if len(one) * len(other) <= _MAX_GOOD_PAIRS else None

    def phase(self, frame_index: int) -> Phase | None:
        """Return the simulation's phase at one frame of this block, or None if it has none."""
        latest = None
        for start, phase in self.parts["phases"]:
            if start <= frame_index:
                latest = phase
        if latest is None:
            return None
        if not isinstance(latest[0], str):
            raise ValueError("a phase has no name")
        return Phase(latest[0], bool(latest[1]), bool(latest[2]))

    def summary(self, first_step: int, last_step: int) -> SummaryColumns:
        """Return the per-step statistics of this block from `first_step` to `last_step`."""
        within = self.frames_within(first_step, last_step)
        start, stop = within.start, within.stop
        rows = self.parts["summary"][: len(SUMMARY_FIELDS)]
        table = np.array(rows, np.float64).reshape(len(SUMMARY_FIELDS), len(self.steps))
        # Arithmetic on some kinds of NaN makes NumPy warn.
        table[np.isnan(table)] = np.nan
        if ((table < _MIN_SUMMARIES) | (table > _MAX_FLOAT32)).any():
            raise ValueError("a summary is out of range")
        changes = {start, *(frame_index for frame_index, _ in self.parts["phases"])}
        phases = [(self.steps[n], self.phase(n)) for n in sorted(changes) if start <= n < stop]
        columns: Any = dict(zip(SUMMARY_FIELDS, table[:, start:stop], strict=True))
        return SummaryColumns(np.array(self.steps[start:stop], np.int64), phases=phases, **columns)


class AgentBlock(NamedTuple):
    """Some steps, the number of agents at each, and those agents in one table."""

    steps: Ints
    counts: Ints
    agents: AgentColumns


class Block:
    """A decompressed group of consecutive frames. Its tables and frames are decoded on demand."""

    def __init__(self, header: RecordHeader, raw_payload: bytes) -> None:
        self._payload = decompress_payload(header, raw_payload)
        self.head = BlockHead(header, self._payload)
        self._tables: dict[str, tuple[TableDecoder, BodyReader]] = {}

    @cached_property
    def size(self) -> int:
        """An estimate of the bytes of memory that the block takes once a frame has been read."""
        names = (name for name in _TABLES if name != "trades" and name in self.head.parts)
        cells = sum(self._table(name).cells * (8 if name == "transfers" else 2) for name in names)
        return len(self._payload) + cells + _MEMORY_PER_HEAD_BYTE * self.head.body_offset

    def frame(self, frame_index: int) -> FrameColumns:
        agents, resources = (self._table(n).frame(frame_index) for n in ("agents", "resources"))
        return self._build_frame(frame_index, _agent_columns(agents), _resource_columns(resources))

    def frames(self, frame_indexes: range) -> list[FrameColumns]:
        """Decode the frames with these indexes, which is much faster than decoding each alone."""
        if len(frame_indexes) <= _MAX_SINGLY_DECODED_FRAMES:
            return list(map(self.frame, frame_indexes))
        agent_columns, agent_counts = self._table("agents").frames(frame_indexes)
        resource_columns, resource_counts = self._table("resources").frames(frame_indexes)
        agents = _split(_agent_columns(agent_columns), _row_slices(agent_counts))
        resources = _split(_resource_columns(resource_columns), _row_slices(resource_counts))
        return list(map(self._build_frame, frame_indexes, agents, resources))

    def agents(self, frame_indexes: range, fields: Collection[str]) -> AgentBlock:
        """Decode only the ids and `fields` of the agents in these frames."""
        columns, counts = self._table("agents").frames(frame_indexes, {"id", *fields})
        steps = np.array(self.head.steps[frame_indexes.start : frame_indexes.stop], np.int64)
        return AgentBlock(steps, counts, _agent_columns(columns))

    def _build_frame(
        self, frame_index: int, agents: AgentColumns, resources: ResourceColumns
    ) -> FrameColumns:
        step, phase = self.head.steps[frame_index], self.head.phase(frame_index)
        edges = NO_EDGES
        if "edges" in self.head.parts:
            decoded_columns = self._table("edges").frame(frame_index)
            edges = EdgeColumns(**{name: decoded_columns[name] for name in COLUMN_KINDS["edges"]})
        trades, transfers = self.trades(frame_index), self.transfers(frame_index)
        return FrameColumns(step, agents, resources, trades, phase, edges, transfers)

    def transfers(self, frame_index: int) -> Sequence[TransferRecord]:
        if "transfers" not in self.head.parts:
            return ()
        return self._transfers.at(frame_index)

    def trades(self, frame_index: int) -> Sequence[TradeRecord]:
        return self._trades.at(frame_index) if self.head.trade_counts[frame_index] else ()

    def traded_goods(self) -> set[tuple[str, str]]:
        """Return each pair of goods that the block's trades exchange. It must have some."""
        one, other = (self._trades.columns[f"good_from_agent{n}"] for n in (1, 2))
        rows = np.unique(one.codes * len(other.names) + other.codes, return_index=True)[1]
        return {(str(one[row]), str(other[row])) for row in rows.tolist()}

    @cached_property
    def _trades(self) -> RecordTable[TradeRecord]:
        columns, counts = self._table("trades").frame(0), self.head.trade_counts
        if len(columns["agent1_id"]) != sum(counts):
            raise ValueError("its trades are miscounted")
        starts = list(accumulate(counts, initial=0))
        return RecordTable(TradeRecord, TRADE_FIELDS, columns, self.head.steps, starts)

    @cached_property
    def _transfers(self) -> RecordTable[TransferRecord]:
        columns = self._table("transfers").frame(0)
        frames, steps = columns["frame"], self.head.steps
        if not (frames[1:] >= frames[:-1]).all() or np.isnan(columns["quantity"]).any():
            raise ValueError("its transfers are out of order, or have no quantity")
        starts = frames.searchsorted(range(len(steps) + 1)).tolist()
        return RecordTable(TransferRecord, TRANSFER_FIELDS, columns, steps, starts)

    def track(self, agent_id: int) -> tuple[Ints, AgentColumns]:
        """Return the steps at which the agent is alive, and its row at each of those steps."""
        frames, columns = self._table("agents").track("id", agent_id)
        return np.array(self.head.steps, np.int64)[frames], _agent_columns(columns)

    @cached_property
    def _pool(self) -> tuple[Floats, BodyReader]:
        """The block's floats, and a reader of the bytes that follow them."""
        body = BodyReader(self._payload, self.head.body_offset)
        return read_pool(self.head.parts["pool"], body), body

    def _table(self, name: str) -> TableDecoder:
        return self._open_table(name)[0]

    def _open_table(self, name: str) -> tuple[TableDecoder, BodyReader]:
        """Return a table's decoder, and a reader of the bytes that follow the table."""
        if name not in self._tables:
            (pool, body), description = self._pool, self.head.parts[name]
            if earlier := [n for n in _TABLES[: _TABLES.index(name)] if n in self.head.parts]:
                _, body = self._open_table(earlier[-1])
            check_columns(name, description[2])
            limits = {"agents": MAX_AGENTS, "resources": MAX_RESOURCES, "edges": MAX_EDGES}
            # A block's trades, and its transfers, are stored as the rows of a single frame.
            frames, body = len(self.head.steps) if name in limits else 1, copy(body)
            max_rows = limits.get(name, MAX_BLOCK_TRADES)
            self._tables[name] = TableDecoder(description, frames, body, pool, max_rows), body
        return self._tables[name]


def _row_slices(counts: Ints) -> list[slice]:
    return list(starmap(slice, pairwise(accumulate(counts.tolist(), initial=0))))


def _split(value: Any, parts: list[slice]) -> Iterator[Any]:
    """Yield the given rows of a table, a dict of columns or a column, working column by column."""
    if isinstance(value, ColumnTable):
        return map(type(value), *(_split(getattr(value, n), parts) for n in value.__slots__))
    if isinstance(value, dict):
        rows = zip(parts, *(_split(column, parts) for column in value.values()), strict=True)
        return (dict(zip(value, row[1:], strict=True)) for row in rows)
    if isinstance(value, Categorical):
        return map(Categorical, _split(value.codes, parts), repeat(value.names))
    return map(value.__getitem__, parts)


def _agent_columns(decoded_columns: dict[str, Any]) -> AgentColumns:
    """Build the agents' table from decoded columns, ignoring any that a later version adds."""
    fields = {n: decoded_columns[n] for n in COLUMN_KINDS["agents"] if n in decoded_columns}
    for name in sorted(decoded_columns.keys() - fields.keys()):
        field, dot, key = name.partition(".")
        if dot and field in MAPPING_KINDS:
            fields.setdefault(field, {})[key] = decoded_columns[name]
        elif name in OPTIONAL_KINDS:
            fields[name] = decoded_columns[name]
    return AgentColumns.from_columns(**fields)


def _resource_columns(decoded_columns: dict[str, Any]) -> ResourceColumns:
    return ResourceColumns(**{name: decoded_columns[name] for name in COLUMN_KINDS["resources"]})
