"""Read a run's frames from its `.vmtplay`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.formats.vmtplay import scans
from vmt_recorder.formats.vmtplay.block import Block, _agent_columns
from vmt_recorder.formats.vmtplay.reader import PlaybackReader
from vmt_recorder.model.columns import AgentColumns, FrameColumns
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

    def agent_blocks(self, first: int, last: int) -> Iterator[AgentBlock]:
        """Yield the agents of each intact block that overlaps a range, without building frames."""
        for number in self._reader.blocks.block_numbers(first, last):
            with suppress(RecordingError):
                yield self._reader.blocks.read_block(number, _all_agents)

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


def _all_agents(block: Block) -> AgentBlock:
    columns, rows = block._agents.all_frames()
    counts = np.array([each.stop - each.start for each in rows], np.int64)
    return np.array(block.head.steps, np.int64), counts, _agent_columns(columns)
