"""Finding the trades and events nearest to a step."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.model.records import TradeRecord
from vmt_recorder.playback import scans
from vmt_recorder.playback.block import Block, BlockSummary
from vmt_recorder.playback.reader import PlaybackReader
from vmt_viewer.data.loader import Job
from vmt_viewer.data.series import Trace

MOST_TRADES = 10_000
"""Of a step with more trades, the viewer takes the last so many."""

_EVENTS = ("trade", "collect", "pair", "unpair")
_STEPS_AT_A_TIME = 4096


def find_event(
    reader: PlaybackReader,
    step: int,
    agent_id: int | None,
    found: Callable[[int | None], None],
    *,
    backwards: bool,
) -> Job:
    """Look for the agent's next event or, with no agent, the next trade; then call `found`."""
    blocks = _blocks_before(reader, step) if backwards else scans.summaries(reader, step + 1)
    for block in blocks:
        steps: list[int] = []
        for more in _event_steps(reader, block, agent_id):
            steps += more
            yield
        if steps:
            found(max(steps) if backwards else min(steps))
            return
        yield
    found(None)


def trades_in(reader: PlaybackReader, summary: BlockSummary) -> Iterator[list[TradeRecord]]:
    """The trades that the viewer takes of a block, in batches that are quick to make."""
    first, last = int(summary.step[0]), int(summary.step[-1])

    def by_step(block: Block) -> list[Sequence[TradeRecord]]:
        return list(map(block.trades, block.head.frames_within(first, last)))

    steps = []
    if summary.trade_count.any():
        with suppress(RecordingError):
            steps = reader.blocks.use(reader.blocks.index.block_at(first), by_step, keep=False)
    trades = (trade for step in steps for trade in step[-MOST_TRADES:])
    while batch := list(islice(trades, MOST_TRADES)):
        yield batch


def trades_until(reader: PlaybackReader, counts: Trace, step: int, most: int) -> list[TradeRecord]:
    """The latest trades up to `step`, newest first. `counts` says where there are any to read."""
    starts = counts.step[(counts.high > 0) & (counts.step <= step)][-most:]
    if not len(starts):
        return []
    ends = np.minimum(starts + counts.span - 1, step)
    # Stretches that lie close together are read as one, so that no block is unpacked twice.
    apart = np.flatnonzero(starts[1:] - ends[:-1] > 64)
    stretches = zip(starts[np.r_[0, apart + 1]], ends[np.r_[apart, -1]], strict=True)
    trades = (
        trade
        for first, last in reversed(list(stretches))
        for trade in scans.trades_between(reader, int(first), int(last), backwards=True)
    )
    return list(islice(trades, most))


def _blocks_before(reader: PlaybackReader, step: int) -> Iterator[BlockSummary]:
    while step > reader.first_step:
        last = reader.step_at(reader.index_of(step - 1))
        step = max(last - _STEPS_AT_A_TIME, 0)
        yield from reversed(list(scans.summaries(reader, step, last)))


def _event_steps(
    reader: PlaybackReader, block: BlockSummary, agent_id: int | None
) -> Iterator[list[int]]:
    if agent_id is None:
        yield block.step[block.trade_count > 0].tolist()
        return
    for trades in trades_in(reader, block):
        yield [trade.step for trade in trades if agent_id in (trade.agent1_id, trade.agent2_id)]
    for lived, rows in scans.agent_track(reader, agent_id, int(block.step[0]), int(block.step[-1])):
        yield lived[rows.action.equals(*_EVENTS)].tolist()
