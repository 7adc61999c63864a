"""One way to walk a run, from whichever of its files there are."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from vmt_recorder.analysis.reconstruction import frame_from_decisions, frames_from_decisions
from vmt_recorder.debug.layout import STEP_COLUMNS
from vmt_recorder.debug.recording import SimulationRecording
from vmt_recorder.errors import RecordingError
from vmt_recorder.model.capture import summarise
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.records import Phase, RecordingLevel, StepSummary, TradeRecord
from vmt_recorder.model.step_ranges import StepRanges
from vmt_recorder.model.values import tidy
from vmt_recorder.model.world import World, goods_named
from vmt_recorder.omissions import Omissions, find_omissions
from vmt_recorder.playback import scans
from vmt_recorder.playback.block import Block, BlockSummary
from vmt_recorder.playback.reader import PlaybackReader
from vmt_recorder.runs import Run, open_run

Recording = str | Path | Run | SimulationRecording | PlaybackReader
"""A path stands for both files of its run. An open file stands for itself alone."""

Progress = Callable[[int, int], None]
"""Called with the work done and the total. It may raise to cancel."""

SUMMARY_FIELDS = STEP_COLUMNS
_FRACTIONAL = ("avg_utility", "price")


@dataclass(frozen=True)
class Source:
    """A run's steps as they stood when it was opened. Frames come from the `.vmtplay` if it can."""

    file: PlaybackReader | SimulationRecording
    debug: SimulationRecording | None
    first_step: int
    last_step: int

    @property
    def path(self) -> str:
        return self.file.filepath

    @cached_property
    def metadata(self) -> dict[str, Any]:
        file = self.file
        return file.metadata if isinstance(file, PlaybackReader) else file.get_metadata()

    @cached_property
    def level(self) -> RecordingLevel:
        """How much the `.vmtrec` holds; SUMMARY if there is none."""
        return RecordingLevel.SUMMARY if self.debug is None else self.debug.level

    @property
    def has_playback(self) -> bool:
        return isinstance(self.file, PlaybackReader)

    @property
    def has_agents(self) -> bool:
        return self.has_playback or self.level >= RecordingLevel.ECONOMIC

    @cached_property
    def world(self) -> World:
        if isinstance(self.file, PlaybackReader):
            return self.file.world
        return World.of(self.metadata, self.frame(self.first_step) if self.has_agents else None)

    @cached_property
    def phases(self) -> list[tuple[int, Phase]]:
        file = self.file
        return scans.phase_changes(file) if isinstance(file, PlaybackReader) else file.phases()

    @cached_property
    def lacks(self) -> Omissions:
        return find_omissions(
            self.file if isinstance(self.file, PlaybackReader) else None, self.debug
        )

    @cached_property
    def unseen(self) -> StepRanges:
        """The steps that were taken, and that these files cannot show."""
        return self.lacks.lost if self.has_playback else self.lacks.lost | self.lacks.undecided

    @property
    def is_whole(self) -> bool:
        """Whether a check that passes has seen every step that it should have."""
        return not (self.unseen or self.lacks.no_step_seen)

    @cached_property
    def unexplained(self) -> StepRanges:
        """Steps that follow a lost one. Their frames hold the world, but not what was done."""
        return StepRanges((last + 1, last + 1) for _, last in self.unseen)

    def stretches(self, first: int, last: int) -> StepRanges:
        """The parts of a range of steps that lie between unseen ones."""
        return self.unseen.complement(first, last)

    def omissions(self) -> list[str]:
        """What it lacks, in sentences that name the file."""
        return [f"{self.path}: {sentence}" for sentence in self.lacks.sentences()]

    @cached_property
    def _snapshot_steps(self) -> frozenset[int]:
        return frozenset(self.debug.snapshot_steps() if self.debug is not None else ())

    def holds_whole(self, step: int) -> bool:
        """Whether all of that frame is exact, and not only what decisions hold."""
        return self.has_playback or step in self._snapshot_steps

    def frame(self, step: int) -> FrameColumns:
        if isinstance(self.file, PlaybackReader):
            return self.file.get_columns(step)
        return frame_from_decisions(self.file, step)

    def frames(self, first: int, last: int, *, skip_damage: bool = False) -> Iterator[FrameColumns]:
        if not isinstance(self.file, PlaybackReader):
            return frames_from_decisions(self.file, first, last)
        return (scans.frames_between if skip_damage else _every_frame)(self.file, first, last)

    def summaries(self, first: int, last: int) -> Iterator[StepSummary]:
        """Quick, but a `.vmtplay` rounds the mean utility and the price."""
        if not isinstance(self.file, PlaybackReader):
            return self.file.step_summaries(first, last)
        blocks = scans.summaries(self.file, first, last)
        return (summary for block in blocks for summary in _summaries(block))

    def exact_summaries(self, first: int, last: int) -> Iterator[StepSummary]:
        summaries = self.summaries(first, last)
        if not self.has_playback:
            return summaries
        goods = goods_named(self.metadata)
        measured = (summarise(frame, None, goods) for frame in self.frames(first, last))
        return (
            replace(summary, avg_utility=exact.avg_utility, price=exact.price)
            for exact, summary in zip(measured, summaries, strict=True)
        )

    def trades(self, first: int, last: int) -> Iterator[TradeRecord]:
        if not isinstance(self.file, PlaybackReader):
            return self.file.trades(first, last)
        return (trade for frame in self.frames(first, last) for trade in frame.trades)


@contextmanager
def opened(recording: Recording) -> Iterator[Source]:
    """Closes only what it opened itself."""
    if isinstance(recording, str | Path):
        with open_run(recording) as run:
            yield source_of(run)
    else:
        yield source_of(recording)


def source_of(recording: Run | SimulationRecording | PlaybackReader) -> Source:
    if isinstance(recording, Run):
        file = recording.require_debug() if recording.playback is None else recording.playback
        debug = recording.debug
    else:
        file, debug = recording, recording if isinstance(recording, SimulationRecording) else None
    first, last = file.first_step, file.last_step
    if first is None or last is None:
        raise RecordingError(f"{file.filepath} holds no steps: its run has not begun.")
    return Source(file, debug, first, last)


def _every_frame(reader: PlaybackReader, first: int, last: int) -> Iterator[FrameColumns]:
    """Unlike a scan, this raises at damage: a frame that is missing must not pass for a match."""

    def frames(block: Block) -> list[FrameColumns]:
        return block.frames(block.head.frames_within(first, last))

    for gap in reader.blocks.index.gaps:
        if first <= (gap.after_step or 0) < last:
            raise reader.blocks.damaged(f"after step {gap.after_step or 0:,}", 0)
    for number in reader.blocks.numbers(first, last):
        yield from reader.blocks.use(number, frames, keep=False)


def _summaries(block: BlockSummary) -> Iterator[StepSummary]:
    columns = []
    for name in SUMMARY_FIELDS:
        column = getattr(block, name)
        values: list[Any] = column.tolist()
        values = values if name in _FRACTIONAL else list(map(tidy, values))
        for row in np.flatnonzero(np.isnan(column)).tolist():
            values[row] = None
        columns.append(values)
    return map(StepSummary, *columns)
