"""Walks over a range of steps, a block at a time, so that memory stays flat.

They pass over damaged blocks, and leave the reader's cache to whoever is seeking.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import TypeVar

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.limits import MAX_STEP
from vmt_recorder.model.columns import AgentColumns, FrameColumns
from vmt_recorder.model.records import Phase, TradeRecord
from vmt_recorder.model.step_ranges import StepRanges
from vmt_recorder.model.values import Ints
from vmt_recorder.playback.block import Block, BlockSummary
from vmt_recorder.playback.reader import PlaybackReader

T = TypeVar("T")


def summaries(
    reader: PlaybackReader, first_step: int | None = None, last_step: int | None = None
) -> Iterator[BlockSummary]:
    """Each block's summaries of its steps. No frame is decoded."""
    first, last = first_step or 0, MAX_STEP if last_step is None else last_step
    read = partial(reader.blocks.use_head, take=lambda head: head.summary(first, last))
    found: Iterator[BlockSummary] = _intact(reader.blocks.numbers(first, last), read)
    return (summary for summary in found if len(summary.step))


def phase_changes(reader: PlaybackReader) -> list[tuple[int, Phase]]:
    """The first step of each phase."""
    changes: list[tuple[int, Phase]] = []
    latest = None
    for summary in summaries(reader):
        for step, phase in summary.phases:
            if phase is not None and phase != latest:
                changes.append((step, phase))
            latest = phase
    return changes


def gaps(reader: PlaybackReader) -> StepRanges:
    """The steps between the first and the last that have no frame. Few blocks need be read."""
    index = reader.blocks.index
    columns = index.frames_through, index.first_steps, index.last_steps
    count = len(index)
    through, firsts, lasts = (np.array(column[:count], np.int64) for column in columns)
    apart = np.flatnonzero(firsts[1:] > lasts[:-1] + 1)
    around = list(zip(lasts[apart].tolist(), firsts[apart + 1].tolist(), strict=True))
    sparse = np.flatnonzero(np.diff(through, prepend=0) <= lasts - firsts).tolist()
    for steps in _intact(sparse, lambda n: reader.blocks.use_head(n, lambda head: head.steps)):
        around += pairwise(steps)
    return StepRanges((before + 1, after - 1) for before, after in around)


def frames_between(
    reader: PlaybackReader, first_step: int, last_step: int
) -> Iterator[FrameColumns]:
    def frames(block: Block) -> list[FrameColumns]:
        return block.frames(block.head.frames_within(first_step, last_step))

    for found in _blocks(reader, first_step, last_step, frames):
        yield from found


def trades_between(
    reader: PlaybackReader, first_step: int, last_step: int, *, backwards: bool = False
) -> Iterator[TradeRecord]:
    def trades(block: Block) -> list[Sequence[TradeRecord]]:
        return list(map(block.trades, block.head.frames_within(first_step, last_step)))

    for steps in _blocks(reader, first_step, last_step, trades, backwards=backwards):
        for found in reversed(steps) if backwards else steps:
            yield from reversed(found) if backwards else found


def agent_track(
    reader: PlaybackReader,
    agent_id: int,
    first_step: int,
    last_step: int,
    *,
    backwards: bool = False,
) -> Iterator[tuple[Ints, AgentColumns]]:
    """The agent's steps and its row at each. `backwards` reverses the blocks, not their rows."""
    tracks = _blocks(
        reader, first_step, last_step, lambda b: b.track(agent_id), backwards=backwards
    )
    for steps, rows in tracks:
        wanted = (steps >= first_step) & (steps <= last_step)
        if wanted.any():
            yield steps[wanted], rows.take(wanted)


def _blocks(
    reader: PlaybackReader,
    first_step: int,
    last_step: int,
    take: Callable[[Block], T],
    *,
    backwards: bool = False,
) -> Iterator[T]:
    numbers = reader.blocks.numbers(first_step, last_step)
    read = partial(reader.blocks.use, take=take, keep=False)
    return _intact(reversed(numbers) if backwards else numbers, read)


def _intact(numbers: Iterable[int], read: Callable[[int], T]) -> Iterator[T]:
    for number in numbers:
        try:
            found = read(number)
        except RecordingError:
            continue
        yield found
