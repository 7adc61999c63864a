"""Decoding one block of frames from a `.vmtplay`. Bad data raises one of `DECODE_ERRORS`."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property, partial
from itertools import accumulate, product
from operator import eq
from typing import Any, TypeVar, overload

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
from vmt_recorder.formats.vmtplay.table_decoding import TableDecoder
from vmt_recorder.limits import MAX_AGENTS, MAX_BLOCK_TRADES, MAX_EDGES, MAX_RESOURCES
from vmt_recorder.model.columns import (
    NO_EDGES,
    AgentColumns,
    EdgeColumns,
    FrameColumns,
    ResourceColumns,
)
from vmt_recorder.model.records import Phase, TradeRecord, TransferRecord
from vmt_recorder.model.summaries import SummaryColumns
from vmt_recorder.model.values import Categorical, Ints, column_values, id_values
from vmt_recorder.model.world import Bounds

_TRADE_COUNT_INDEX = SUMMARY_FIELDS.index("trade_count")
_MAX_FLOAT32 = float(np.finfo(np.float32).max)
_MIN_SUMMARIES = np.array(
    [[-_MAX_FLOAT32 if n in ("avg_utility", "price") else 0] for n in SUMMARY_FIELDS]
)
_MEMORY_PER_HEAD_BYTE = 16
_MAX_SINGLY_DECODED_FRAMES = 6
_RECORDS_PER_BATCH = 1_000
_MAX_GOOD_PAIRS = 1_000

Record = TypeVar("Record")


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


class Block:
    """A decompressed group of consecutive frames, each of which is decoded on demand."""

    def __init__(self, header: RecordHeader, raw_payload: bytes) -> None:
        payload = decompress_payload(header, raw_payload)
        self.head = BlockHead(header, payload)
        self._body = BodyReader(payload, self.head.body_offset)
        self._pool = read_pool(self.head.parts["pool"], self._body)
        self._agents = self._open_table("agents", header.frames, self._body, MAX_AGENTS)
        self._resources = self._open_table("resources", header.frames, self._body, MAX_RESOURCES)
        self.size = len(payload) + 2 * (self._agents.cells + self._resources.cells)
        self.size += _MEMORY_PER_HEAD_BYTE * self.head.body_offset
        self._edges = self._transfer_columns = None
        body = copy(self._body)
        if "trades" in self.head.parts and self.head.parts.keys() & {"edges", "transfers"}:
            # The trades are decoded on demand, but the tables after them must be found now.
            self._open_table("trades", 1, body, MAX_BLOCK_TRADES)
        if "edges" in self.head.parts:
            self._edges = self._open_table("edges", header.frames, body, MAX_EDGES)
            self.size += 2 * self._edges.cells
        if "transfers" in self.head.parts:
            table = self._open_table("transfers", 1, body, MAX_BLOCK_TRADES)
            self._transfer_columns = columns = table.frame(0)
            frames = columns["frame"]
            if not (frames[1:] >= frames[:-1]).all() or np.isnan(columns["quantity"]).any():
                raise ValueError("its transfers are out of order, or have no quantity")
            self.size += 8 * table.cells

    def frame(self, frame_index: int) -> FrameColumns:
        agents, resources = self._agents.frame(frame_index), self._resources.frame(frame_index)
        return self._build_frame(frame_index, _agent_columns(agents), _resource_columns(resources))

    def frames(self, frame_indexes: range) -> list[FrameColumns]:
        """Decode the frames with these indexes, which is much faster than decoding each alone."""
        if len(frame_indexes) <= _MAX_SINGLY_DECODED_FRAMES:
            return list(map(self.frame, frame_indexes))
        agent_columns, agent_rows = self._agents.all_frames()
        resource_columns, resource_rows = self._resources.all_frames()
        agents, resources = _agent_columns(agent_columns), _resource_columns(resource_columns)
        return [
            self._build_frame(n, agents.take(agent_rows[n]), resources.take(resource_rows[n]))
            for n in frame_indexes
        ]

    def _build_frame(
        self, frame_index: int, agents: AgentColumns, resources: ResourceColumns
    ) -> FrameColumns:
        step, phase = self.head.steps[frame_index], self.head.phase(frame_index)
        edges = NO_EDGES
        if self._edges is not None:
            decoded_columns = self._edges.frame(frame_index)
            edges = EdgeColumns(**{name: decoded_columns[name] for name in COLUMN_KINDS["edges"]})
        trades, transfers = self.trades(frame_index), self._read_transfers(frame_index)
        return FrameColumns(step, agents, resources, trades, phase, edges, transfers)

    def _read_transfers(self, frame_index: int) -> Sequence[TransferRecord]:
        if (columns := self._transfer_columns) is None:
            return ()
        rows = range(*columns["frame"].searchsorted((frame_index, frame_index + 1)).tolist())
        return (
            _read_records(TransferRecord, self.head.steps[frame_index], columns, rows)
            if rows
            else ()
        )

    def trades(self, frame_index: int) -> Sequence[TradeRecord]:
        counts = self.head.trade_counts
        if not counts[frame_index]:
            return ()
        start = sum(counts[:frame_index])
        rows = range(start, start + counts[frame_index])
        return _read_records(TradeRecord, self.head.steps[frame_index], self._trade_columns, rows)

    def traded_goods(self) -> set[tuple[str, str]]:
        """Return each pair of goods that the block's trades exchange. It must have some."""
        one, other = (self._trade_columns[f"good_from_agent{n}"] for n in (1, 2))
        rows = np.unique(one.codes * len(other.names) + other.codes, return_index=True)[1]
        return {(str(one[row]), str(other[row])) for row in rows.tolist()}

    @cached_property
    def _trade_columns(self) -> dict[str, Any]:
        columns = self._open_table("trades", 1, copy(self._body), MAX_BLOCK_TRADES).frame(0)
        if len(columns["agent1_id"]) != sum(self.head.trade_counts):
            raise ValueError("its trades are miscounted")
        return columns

    def track(self, agent_id: int) -> tuple[Ints, AgentColumns]:
        """Return the steps at which the agent is alive, and its row at each of those steps."""
        frames, columns = self._agents.track("id", agent_id)
        return np.array(self.head.steps, np.int64)[frames], _agent_columns(columns)

    def _open_table(self, name: str, frames: int, body: BodyReader, max_rows: int) -> TableDecoder:
        """Return a decoder for the next table in `body`, such as the agents or the trades."""
        description = self.head.parts[name]
        check_columns(name, description[2])
        return TableDecoder(description, frames, body, self._pool, max_rows)


def _agent_columns(decoded_columns: dict[str, Any]) -> AgentColumns:
    """Build the agents' table from decoded columns, ignoring any that a later version adds."""
    fields = {name: decoded_columns[name] for name in COLUMN_KINDS["agents"]}
    for name in sorted(decoded_columns.keys() - fields.keys()):
        field, dot, key = name.partition(".")
        if dot and field in MAPPING_KINDS:
            fields.setdefault(field, {})[key] = decoded_columns[name]
        elif name in OPTIONAL_KINDS:
            fields[name] = decoded_columns[name]
    return AgentColumns.from_columns(**fields)


def _resource_columns(decoded_columns: dict[str, Any]) -> ResourceColumns:
    return ResourceColumns(**{name: decoded_columns[name] for name in COLUMN_KINDS["resources"]})


def _read_records(
    record_type: Callable[..., Record], step: int, columns: Mapping[str, Any], rows: range
) -> Sequence[Record]:
    """Return `rows` of a table as `TradeRecord`s or `TransferRecord`s, lazily if there are many."""
    fields = TRADE_FIELDS if record_type is TradeRecord else TRANSFER_FIELDS
    records = LazyRecords(partial(record_type, step), {n: columns[n] for n in fields}, rows)
    return records[:] if len(rows) <= _RECORDS_PER_BATCH else records


class LazyRecords(Sequence[Record]):
    """A lazy, tuple-like sequence of records, since a step may hold a million trades."""

    def __init__(
        self, build: Callable[..., Record], columns: Mapping[str, Any], rows: range
    ) -> None:
        self._build, self._columns, self._rows = build, columns, rows

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> Record: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Record, ...]: ...
    def __getitem__(self, index: int | slice) -> Record | tuple[Record, ...]:
        if isinstance(index, slice):
            rows = self._rows[index]
            return self._build_records(np.arange(rows.start, rows.stop, rows.step))
        return self._build_records(np.array([self._rows[index]]))[0]

    def __iter__(self) -> Iterator[Record]:
        for start in range(0, len(self), _RECORDS_PER_BATCH):
            yield from self[start : start + _RECORDS_PER_BATCH]

    def __reversed__(self) -> Iterator[Record]:
        return iter(LazyRecords(self._build, self._columns, self._rows[::-1]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and all(map(eq, self, other))

    def _build_records(self, rows: Ints) -> tuple[Record, ...]:
        values = [_python_values(name, column, rows) for name, column in self._columns.items()]
        return tuple(map(self._build, *values))


def _python_values(name: str, column: Any, rows: Ints) -> list[Any]:
    """Return `rows` of the trade or transfer column called `name` as plain Python values."""
    if isinstance(column, Categorical):
        return [str(column.names[code]) for code in column.codes[rows].tolist()]
    if column.dtype == np.int64:
        return list(column[rows].tolist()) if name.startswith("agent") else id_values(column[rows])
    return column_values(column[rows], whole=name.startswith("quantity"))
