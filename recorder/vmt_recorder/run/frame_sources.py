"""Where a run's frames come from: its `.vmtplay` or, if it has none, its `.vmtrec`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from operator import attrgetter
from typing import Any, Protocol

import numpy as np

from vmt_recorder.formats.vmtplay import scans
from vmt_recorder.formats.vmtplay.reader import PlaybackReader
from vmt_recorder.formats.vmtrec.layout import STEP_COLUMNS
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.model.columns import AgentColumns, FrameColumns
from vmt_recorder.model.records import Phase, TradeRecord
from vmt_recorder.model.summaries import Summaries
from vmt_recorder.model.values import Ints
from vmt_recorder.model.world import Bounds, bounds_of
from vmt_recorder.run import rebuilt_frames

_STEPS_AT_ONCE = 32


class FrameSource(Protocol):
    """What `Run` reads through, chosen once. Its methods mean what those of `Run` do."""

    def metadata(self) -> dict[str, Any]: ...
    def steps(self) -> Sequence[int]: ...
    def phases(self) -> list[tuple[int, Phase]]: ...
    def bounds(self) -> Iterable[Bounds]: ...
    def frame(self, step: int) -> FrameColumns: ...
    def frames(self, first: int, last: int, skip_damage: bool) -> Iterator[FrameColumns]: ...
    def summaries(self, first: int, last: int) -> Iterator[Summaries]: ...
    def track(
        self, agent_id: int, first: int, last: int
    ) -> Iterator[tuple[Ints, AgentColumns]]: ...
    def trades_by_step(self, first: int, last: int) -> Iterator[Sequence[TradeRecord]]: ...
    def latest_trades(self, first: int, last: int, most: int) -> list[TradeRecord]: ...


class StoredFrames:
    def __init__(self, reader: PlaybackReader) -> None:
        self._reader = reader

    def metadata(self) -> dict[str, Any]:
        return self._reader.metadata

    def steps(self) -> Sequence[int]:
        reader = self._reader
        whole = range(reader.first_step, reader.last_step + 1)
        blocks = reader.blocks.numbers(None, None)
        if len(whole) == len(reader):
            return whole
        return [step for number in blocks for step in reader.steps_of_block(number)]

    def phases(self) -> list[tuple[int, Phase]]:
        return scans.phase_changes(self._reader)

    def bounds(self) -> Iterable[Bounds]:
        return self._reader.bounds()

    def frame(self, step: int) -> FrameColumns:
        return self._reader.get_columns(step)

    def frames(self, first: int, last: int, skip_damage: bool) -> Iterator[FrameColumns]:
        return scans.frames_between(self._reader, first, last, skip_damage=skip_damage)

    def summaries(self, first: int, last: int) -> Iterator[Summaries]:
        return scans.summaries(self._reader, first, last)

    def track(self, agent_id: int, first: int, last: int) -> Iterator[tuple[Ints, AgentColumns]]:
        return scans.agent_track(self._reader, agent_id, first, last)

    def trades_by_step(self, first: int, last: int) -> Iterator[Sequence[TradeRecord]]:
        return scans.trades_by_step(self._reader, first, last)

    def latest_trades(self, first: int, last: int, most: int) -> list[TradeRecord]:
        steps = scans.trades_by_step(self._reader, first, last, backwards=True)
        return list(islice((trade for trades in steps for trade in reversed(trades)), most))


class RebuiltFrames:
    def __init__(self, recording: SimulationRecording) -> None:
        self._recording = recording

    def metadata(self) -> dict[str, Any]:
        return self._recording.get_metadata()

    def steps(self) -> Sequence[int]:
        held = list(self._recording.held_steps())
        if len(held) == 1:
            return range(held[0][0], held[0][1] + 1)
        return [step for first, last in held for step in range(first, last + 1)]

    def phases(self) -> list[tuple[int, Phase]]:
        return self._recording.phases()

    def bounds(self) -> Iterable[Bounds]:
        first = self.frame(self._recording.first_step or 0)
        return [*bounds_of([first]), *self._recording.bounds()]

    def frame(self, step: int) -> FrameColumns:
        return rebuilt_frames.frame_from_decisions(self._recording, step)

    def frames(self, first: int, last: int, skip_damage: bool) -> Iterator[FrameColumns]:
        return rebuilt_frames.frames_from_decisions(self._recording, first, last)

    def summaries(self, first: int, last: int) -> Iterator[Summaries]:
        rows = map(attrgetter(*STEP_COLUMNS), self._recording.step_summaries(first, last))
        phases = self.phases()
        while page := list(islice(rows, _STEPS_AT_ONCE)):
            steps, *columns = self._recording.pages.convert(_columns, [(page,)])[0]
            begun = [(step, phase) for step, phase in phases if steps[0] <= step <= steps[-1]]
            named: Any = dict(zip(STEP_COLUMNS[1:], columns, strict=True))
            yield Summaries(steps.astype(np.int64), phases=list(begun), **named)

    def track(self, agent_id: int, first: int, last: int) -> Iterator[tuple[Ints, AgentColumns]]:
        return rebuilt_frames.track_from_decisions(self._recording, agent_id, first, last)

    def trades_by_step(self, first: int, last: int) -> Iterator[Sequence[TradeRecord]]:
        steps = groupby(self._recording.trades(first, last), attrgetter("step"))
        return (tuple(trades) for _, trades in steps)

    def latest_trades(self, first: int, last: int, most: int) -> list[TradeRecord]:
        return self._recording.latest_trades(first, last, most)


def _columns(rows: list[tuple[Any, ...]]) -> Any:
    return np.array(rows, np.float64).T
