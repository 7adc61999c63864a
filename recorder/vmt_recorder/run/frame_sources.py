"""The two sources of a run's frames: its `.vmtplay` or, if it has none, its `.vmtrec`.

Both classes have the same methods, which `RunReader` documents under the same names.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from operator import attrgetter
from typing import Any

import numpy as np

from vmt_recorder.formats.vmtplay import scans
from vmt_recorder.formats.vmtplay.reader import PlaybackReader
from vmt_recorder.formats.vmtrec.layout import STEP_COLUMNS
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.model.columns import AgentColumns, FrameColumns
from vmt_recorder.model.records import Phase, TradeRecord
from vmt_recorder.model.summaries import SummaryColumns
from vmt_recorder.model.values import Ints
from vmt_recorder.model.world import Bounds, frame_bounds
from vmt_recorder.run import rebuilt_frames

_STEPS_PER_BATCH = 32


class StoredFrames:
    """Reads the frames stored in a `.vmtplay`."""

    def __init__(self, reader: PlaybackReader) -> None:
        self._reader = reader

    def steps(self) -> Sequence[int]:
        reader = self._reader
        every_step = range(reader.first_step, reader.last_step + 1)
        blocks = reader.blocks.block_numbers(None, None)
        if len(every_step) == len(reader):
            return every_step
        return [step for number in blocks for step in reader.steps_of_block(number)]

    def phases(self) -> list[tuple[int, Phase]]:
        return scans.phase_changes(self._reader)

    def bounds(self) -> Iterable[Bounds]:
        return self._reader.bounds()

    def frame(self, step: int) -> FrameColumns:
        return self._reader.get_columns(step)

    def frames(self, first: int, last: int, skip_damage: bool) -> Iterator[FrameColumns]:
        return scans.frames_between(self._reader, first, last, skip_damage=skip_damage)

    def summaries(self, first: int, last: int) -> Iterator[SummaryColumns]:
        return scans.read_summaries(self._reader, first, last)

    def track(self, agent_id: int, first: int, last: int) -> Iterator[tuple[Ints, AgentColumns]]:
        return scans.agent_track(self._reader, agent_id, first, last)

    def trades_by_step(self, first: int, last: int) -> Iterator[Sequence[TradeRecord]]:
        return scans.trades_by_step(self._reader, first, last)

    def latest_trades(self, first: int, last: int, limit: int) -> list[TradeRecord]:
        steps = scans.trades_by_step(self._reader, first, last, backwards=True)
        return list(islice((trade for trades in steps for trade in reversed(trades)), limit))


class RebuiltFrames:
    """Rebuilds frames from the decisions and snapshots in a `.vmtrec`."""

    def __init__(self, recording: SimulationRecording) -> None:
        self._recording = recording

    def steps(self) -> Sequence[int]:
        ranges = list(self._recording.recorded_steps())
        if len(ranges) == 1:
            return range(ranges[0][0], ranges[0][1] + 1)
        return [step for first, last in ranges for step in range(first, last + 1)]

    def phases(self) -> list[tuple[int, Phase]]:
        return self._recording.phases()

    def bounds(self) -> Iterable[Bounds]:
        first = self.frame(self._recording.first_step or 0)
        return [*frame_bounds([first]), *self._recording.bounds()]

    def frame(self, step: int) -> FrameColumns:
        return rebuilt_frames.frame_from_decisions(self._recording, step)

    def frames(self, first: int, last: int, skip_damage: bool) -> Iterator[FrameColumns]:
        return rebuilt_frames.frames_from_decisions(self._recording, first, last)

    def summaries(self, first: int, last: int) -> Iterator[SummaryColumns]:
        rows = map(attrgetter(*STEP_COLUMNS), self._recording.step_summaries(first, last))
        phases = self.phases()
        while page := list(islice(rows, _STEPS_PER_BATCH)):
            steps, *columns = self._recording.pages.convert(_rows_to_columns, [(page,)])[0]
            started = [(step, phase) for step, phase in phases if steps[0] <= step <= steps[-1]]
            named: Any = dict(zip(STEP_COLUMNS[1:], columns, strict=True))
            yield SummaryColumns(steps.astype(np.int64), phases=list(started), **named)

    def track(self, agent_id: int, first: int, last: int) -> Iterator[tuple[Ints, AgentColumns]]:
        return rebuilt_frames.track_from_decisions(self._recording, agent_id, first, last)

    def trades_by_step(self, first: int, last: int) -> Iterator[Sequence[TradeRecord]]:
        steps = groupby(self._recording.trades(first, last), attrgetter("step"))
        return (tuple(trades) for _, trades in steps)

    def latest_trades(self, first: int, last: int, limit: int) -> list[TradeRecord]:
        return self._recording.latest_trades(first, last, limit)


def _rows_to_columns(rows: list[tuple[Any, ...]]) -> Any:
    return np.array(rows, np.float64).T
