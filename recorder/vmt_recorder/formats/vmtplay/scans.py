"""Walks over a range of steps, a block at a time, so that memory stays flat.

They pass over damaged blocks, and leave the reader's cache to whoever is seeking.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import TypeVar

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.formats.vmtplay.block import Block
from vmt_recorder.formats.vmtplay.reader import PlaybackReader
from vmt_recorder.limits import MAX_STEP
from vmt_recorder.model.columns import AgentColumns, FrameColumns
from vmt_recorder.model.records import Phase, TradeRecord
from vmt_recorder.model.step_ranges import StepRanges
from vmt_recorder.model.summaries import Summaries
from vmt_recorder.model.values import Ints

T = TypeVar("T")


def summaries(
    reader: PlaybackReader, first_step: int | None = None, last_step: int | None = None
) -> Iterator[Summaries]:
    """Each block's summaries of its steps. No frame is decoded."""
    first, last = first_step or 0, MAX_STEP if last_step is None else last_step
    read = partial(reader.blocks.use_head, take=lambda head: head.summary(first, last))
    found: Iterator[Summaries] = _intact(reader.blocks.numbers(first, last), read)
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
    reader: PlaybackReader, first_step: int, last_step: int, *, skip_damage: bool = True
) -> Iterator[FrameColumns]:
    def frames(block: Block) -> list[FrameColumns]:
        return block.frames(block.head.frames_within(first_step, last_step))

    for gap in () if skip_damage else reader.blocks.index.gaps:
        if first_step <= (gap.after_step or 0) < last_step:
            raise reader.blocks.damaged(f"after step {gap.after_step or 0:,}", 0)
    numbers = reader.blocks.numbers(first_step, last_step)
    read = partial(reader.blocks.use, take=frames, keep=False)
    for found in _intact(numbers, read) if skip_damage else map(read, numbers):
        yield from found


def trades_by_step(
    reader: PlaybackReader, first_step: int, last_step: int, *, backwards: bool = False
) -> Iterator[Sequence[TradeRecord]]:
    """The trades of each step that has any."""
    order = slice(None, None, -1 if backwards else 1)

    def trades(block: Block) -> list[Sequence[TradeRecord]]:
        return list(map(block.trades, block.head.frames_within(first_step, last_step)[order]))

    read = partial(reader.blocks.use, take=trades, keep=False)
    for steps in _intact(reader.blocks.numbers(first_step, last_step)[order], read):
        yield from filter(None, steps)


def agent_track(
    reader: PlaybackReader, agent_id: int, first_step: int, last_step: int
) -> Iterator[tuple[Ints, AgentColumns]]:
    """The steps at which the agent is alive, and its row at each."""
    read = partial(reader.blocks.use, take=lambda block: block.track(agent_id), keep=False)
    for steps, rows in _intact(reader.blocks.numbers(first_step, last_step), read):
        wanted = (steps >= first_step) & (steps <= last_step)
        if wanted.any():
            yield steps[wanted], rows.take(wanted)


def _intact(numbers: Iterable[int], read: Callable[[int], T]) -> Iterator[T]:
    for number in numbers:
        try:
            found = read(number)
        except RecordingError:
            continue
        yield found
