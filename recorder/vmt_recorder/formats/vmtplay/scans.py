"""Iterating over a range of steps one block at a time, so that memory use stays constant.

These functions skip damaged blocks, and do not evict the blocks that the reader has cached.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, pairwise
from typing import Any, TypeVar

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.formats.vmtplay.block import Block
from vmt_recorder.formats.vmtplay.reader import PlaybackReader
from vmt_recorder.limits import MAX_STEP
from vmt_recorder.model.columns import AgentColumns, FrameColumns
from vmt_recorder.model.messages import DECODE_ERRORS
from vmt_recorder.model.records import Phase, TradeRecord
from vmt_recorder.model.step_ranges import StepRanges
from vmt_recorder.model.summaries import SummaryColumns
from vmt_recorder.model.values import Ints

T = TypeVar("T")


def read_summaries(
    reader: PlaybackReader, first_step: int | None = None, last_step: int | None = None
) -> Iterator[SummaryColumns]:
    """Yield the step summaries of each block in a range of steps, without decoding any frame."""
    first, last = first_step or 0, MAX_STEP if last_step is None else last_step
    numbers = reader.blocks.block_numbers(first, last)
    found = _read_intact(numbers, reader.blocks.read_head, lambda head: head.summary(first, last))
    return (summary for summary in found if len(summary.step))


def phase_changes(reader: PlaybackReader) -> list[tuple[int, Phase]]:
    """Return each phase of the run with the step at which it starts."""
    changes: list[tuple[int, Phase]] = []
    latest = None
    for summary in read_summaries(reader):
        for step, phase in summary.phases:
            if phase is not None and phase != latest:
                changes.append((step, phase))
            latest = phase
    return changes


def find_gaps(reader: PlaybackReader) -> StepRanges:
    """Return the steps that were not recorded, between the first and last that were."""
    index = reader.blocks.index
    columns = index.frames_through, index.first_steps, index.last_steps
    count = len(index)
    through, firsts, lasts = (np.array(column[:count], np.int64) for column in columns)
    jumps = np.flatnonzero(firsts[1:] > lasts[:-1] + 1)
    neighbors = list(zip(lasts[jumps].tolist(), firsts[jumps + 1].tolist(), strict=True))
    sparse = np.flatnonzero(np.diff(through, prepend=0) <= lasts - firsts).tolist()
    for steps in _read_intact(sparse, reader.blocks.read_head, lambda head: head.steps):
        neighbors += pairwise(steps)
    return StepRanges((before + 1, after - 1) for before, after in neighbors)


def frames_between(
    reader: PlaybackReader, first_step: int, last_step: int, *, skip_damage: bool = True
) -> Iterator[FrameColumns]:
    """Yield the frames from `first_step` to `last_step`. Without `skip_damage`, damage raises."""
    blocks = decode_blocks(reader, first_step, last_step, Block.frames, skip_damage=skip_damage)
    return chain.from_iterable(blocks)


def decode_blocks(
    reader: PlaybackReader,
    first_step: int,
    last_step: int,
    decode: Callable[[Block, range], T],
    *,
    skip_damage: bool,
) -> Iterator[T]:
    """Yield `decode(block, indexes of its frames in the range)` for the blocks of a range."""

    def extract(block: Block) -> T:
        return decode(block, block.head.frames_within(first_step, last_step))

    for region in () if skip_damage else reader.blocks.index.damaged_regions:
        if first_step <= (region.after_step or 0) < last_step:
            raise reader.blocks.damage_error(f"after step {region.after_step or 0:,}", 0)
    numbers = reader.blocks.block_numbers(first_step, last_step)
    read = reader.blocks.read_block
    strictly = (read(number, extract) for number in numbers)
    yield from _read_intact(numbers, read, extract) if skip_damage else strictly


def identical_blocks(
    a: PlaybackReader, b: PlaybackReader, first_step: int, last_step: int
) -> Iterator[int]:
    """Yield the last step of each block of a range, for as long as two files hold the same bytes.

    No frame is decoded. This stops at any damage, which reading the frames then reports.
    """
    if a.blocks.index.damaged_regions or b.blocks.index.damaged_regions:
        return
    numbers = (each.blocks.block_numbers(first_step, last_step) for each in (a, b))
    with suppress(RecordingError, *DECODE_ERRORS):
        for in_a, in_b in zip(*numbers, strict=False):
            header, _ = record = a.blocks.read_record(in_a)
            if record != b.blocks.read_record(in_b):
                return
            yield min(header.last_step, last_step)


def trades_by_step(
    reader: PlaybackReader, first_step: int, last_step: int, *, backwards: bool = False
) -> Iterator[Sequence[TradeRecord]]:
    """Yield the trades of each step in a range, skipping steps that have none."""
    order = slice(None, None, -1 if backwards else 1)

    def trades(block: Block) -> list[Sequence[TradeRecord]]:
        return list(map(block.trades, block.head.frames_within(first_step, last_step)[order]))

    numbers = reader.blocks.block_numbers(first_step, last_step)[order]
    for steps in _read_intact(numbers, reader.blocks.read_block, trades):
        yield from filter(None, steps)


def agent_track(
    reader: PlaybackReader, agent_id: int, first_step: int, last_step: int
) -> Iterator[tuple[Ints, AgentColumns]]:
    """Yield, block by block, the steps at which an agent is alive and its data at each."""
    numbers = reader.blocks.block_numbers(first_step, last_step)
    for steps, rows in _read_intact(numbers, reader.blocks.read_block, lambda b: b.track(agent_id)):
        wanted = (steps >= first_step) & (steps <= last_step)
        if wanted.any():
            yield steps[wanted], rows.take(wanted)


def _read_intact(
    numbers: Iterable[int], read: Callable[[int, Any], Any], extract: Callable[[Any], T]
) -> Iterator[T]:
    """Yield `read(number, extract)` for each block number, skipping damaged blocks."""
    for number in numbers:
        with suppress(RecordingError):
            yield read(number, extract)
