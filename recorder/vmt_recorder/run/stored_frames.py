"""Read a run's frames from its `.vmtplay`."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import TypeVar

from vmt_recorder.formats.vmtplay import scans
from vmt_recorder.formats.vmtplay.block import AgentBlock, Block
from vmt_recorder.formats.vmtplay.reader import PlaybackReader
from vmt_recorder.model.columns import AgentColumns, FrameColumns
from vmt_recorder.model.records import Phase, TradeRecord, TransferRecord
from vmt_recorder.model.summaries import SummaryColumns
from vmt_recorder.model.values import Ints
from vmt_recorder.model.world import Bounds

T = TypeVar("T")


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

    def agent_blocks(
        self, first: int, last: int, fields: Collection[str], skip_damage: bool
    ) -> Iterator[AgentBlock]:
        decode = partial(Block.agents, fields=fields)
        blocks = scans.decode_blocks(self._reader, first, last, decode, skip_damage=skip_damage)
        return (block for block in blocks if len(block.steps))

    def trades(self, first: int, last: int) -> Iterator[TradeRecord]:
        return self._records(Block.trades, first, last)

    def transfers(self, first: int, last: int) -> Iterator[TransferRecord]:
        return self._records(Block.transfers, first, last)

    def _records(
        self, read: Callable[[Block, int], Sequence[T]], first: int, last: int
    ) -> Iterator[T]:
        def decode(block: Block, frame_indexes: range) -> list[Sequence[T]]:
            return [read(block, index) for index in frame_indexes]

        blocks = scans.decode_blocks(self._reader, first, last, decode, skip_damage=False)
        return (record for steps in blocks for records in steps for record in records)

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
