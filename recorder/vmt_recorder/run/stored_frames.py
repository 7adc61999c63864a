"""Read a run's frames from its `.vmtplay`."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np

from vmt_recorder.formats.vmtplay import scans
from vmt_recorder.formats.vmtplay.arrays import BodyReader
from vmt_recorder.formats.vmtplay.block import BlockHead
from vmt_recorder.formats.vmtplay.framing import RecordHeader, decompress_payload
from vmt_recorder.formats.vmtplay.layout import check_columns
from vmt_recorder.formats.vmtplay.pool import read_pool
from vmt_recorder.formats.vmtplay.reader import PlaybackReader
from vmt_recorder.formats.vmtplay.table_decoding import TableDecoder
from vmt_recorder.limits import MAX_AGENTS
from vmt_recorder.model.columns import MAPPING_FIELDS, AgentColumns, FrameColumns
from vmt_recorder.model.copies import nest_columns
from vmt_recorder.model.messages import DECODE_ERRORS
from vmt_recorder.model.records import Phase, TradeRecord
from vmt_recorder.model.summaries import SummaryColumns
from vmt_recorder.model.values import Ints
from vmt_recorder.model.world import Bounds

AgentBlock = tuple[Ints, Ints, AgentColumns]
"""Some steps, the number of agents at each, and those agents in one table."""


class StoredFrames:
    """The frames stored in a `.vmtplay`. `RunReader` documents the methods."""

    def __init__(self, reader: PlaybackReader) -> None:
        self._reader = reader

    def steps(self) -> Sequence[int]:
        """Return the step of every frame, in order."""
        reader = self._reader
        every_step = range(reader.first_step, reader.last_step + 1)
        blocks = reader.blocks.block_numbers(None, None)
        if len(every_step) == len(reader):
            return every_step
        return [step for number in blocks for step in reader.steps_of_block(number)]

    def phases(self) -> list[tuple[int, Phase]]:
        """Return (first step, phase) for each named period of the run."""
        return scans.phase_changes(self._reader)

    def bounds(self) -> Iterable[Bounds]:
        """Return rectangles around the recorded positions, from which the world is sized."""
        return self._reader.bounds()

    def frame(self, step: int) -> FrameColumns:
        return self._reader.get_columns(step)

    def frames(self, first: int, last: int, skip_damage: bool) -> Iterator[FrameColumns]:
        return scans.frames_between(self._reader, first, last, skip_damage=skip_damage)

    def agent_blocks(self, first: int, last: int, fields: Collection[str]) -> Iterator[AgentBlock]:
        """Yield the agents of each intact block that overlaps a range, without building frames."""
        for number in self._reader.blocks.block_numbers(first, last):
            with suppress(*DECODE_ERRORS):
                yield _read_agents(*self._reader.blocks.read_record(number), fields)

    def summaries(self, first: int, last: int) -> Iterator[SummaryColumns]:
        """Yield the per-step totals of steps `first` to `last`, in blocks."""
        return scans.read_summaries(self._reader, first, last)

    def track(self, agent_id: int, first: int, last: int) -> Iterator[tuple[Ints, AgentColumns]]:
        """Yield batches of (steps, the agent's data at each), for the steps of its life."""
        return scans.agent_track(self._reader, agent_id, first, last)

    def trades_by_step(self, first: int, last: int) -> Iterator[Sequence[TradeRecord]]:
        return scans.trades_by_step(self._reader, first, last)

    def latest_trades(self, first: int, last: int, limit: int) -> list[TradeRecord]:
        steps = scans.trades_by_step(self._reader, first, last, backwards=True)
        return list(islice((trade for trades in steps for trade in reversed(trades)), limit))


class _FieldDecoder(TableDecoder):
    """A decoder of a block's agents that skips the columns which are not wanted."""

    def read(self, fields: Collection[str]) -> tuple[Ints, AgentColumns]:
        """Return the number of agents in each frame, and their `fields` in one table."""
        prefixes = tuple(f"{field}." for field in fields if field in MAPPING_FIELDS)
        plain = set(fields).difference(MAPPING_FIELDS)
        groups, self._groups = self._groups, []
        for columns, first, changes in groups:
            names = enumerate(column[0] for column in columns)
            if kept := [n for n, name in names if name in plain or name.startswith(prefixes)]:
                first, changes = (None if a is None else a.take(kept, 0) for a in (first, changes))
                self._groups.append(([columns[n] for n in kept], first, changes))
        decoded, rows = self.all_frames()
        counts = np.array([each.stop - each.start for each in rows], np.int64)
        return counts, AgentColumns.from_columns(**nest_columns(dict(sorted(decoded.items()))))


def _read_agents(header: RecordHeader, raw_payload: bytes, fields: Collection[str]) -> AgentBlock:
    """Decode only some fields of a block's agents, and none of its other tables."""
    head = BlockHead(header, payload := decompress_payload(header, raw_payload))
    body, description = BodyReader(payload, head.body_offset), head.parts["agents"]
    pool = read_pool(head.parts["pool"], body)
    check_columns("agents", description[2])
    decoder = _FieldDecoder(description, header.frames, body, pool, MAX_AGENTS)
    return np.array(head.steps, np.int64), *decoder.read({"id", *fields})
