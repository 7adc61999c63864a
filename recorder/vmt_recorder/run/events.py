"""Find a run's events: trades, births, deaths, changes of state, and goods added from outside."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.formats.vmtrec.pages import IN_RANGE
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.records import TradeRecord, TransferRecord
from vmt_recorder.model.summaries import SummaryColumns
from vmt_recorder.model.values import columns_to_dicts
from vmt_recorder.progress import Job
from vmt_recorder.run.reader import RunReader
from vmt_recorder.run.series import Trace

MAX_TRADES_SHOWN = 5_000
"""The viewer and web pages use only this many trades of a step, the last ones."""

_EVENT_ACTIONS = ("trade", "collect", "pair", "unpair")
_FRAMES_PER_BATCH = 4096
_EDITS_SQL = f"""SELECT step, agent_id, good, quantity FROM events
WHERE kind = 'edit' AND good IS NOT NULL AND quantity IS NOT NULL AND {IN_RANGE}"""


def find_next_event(
    run: RunReader, step: int, agent_id: int | None, *, backwards: bool
) -> Job[int | None]:
    """Return the step of the nearest event after `step` (or before it), or None.

    An agent's events are its trades, collections, pairings, changes of state or links, birth and
    death. With no agent, any trade, birth or death counts.
    """
    if agent_id is not None and not run.has_agents:
        raise RecordingError("This recording holds no agents, so their events are not known.")
    here = run.frame_steps[run.index_of(step)]
    previous: tuple[int, Hashable] | None = None
    for block in (
        _totals_backwards_from(run, step) if backwards else run.summaries(here, run.last_step)
    ):
        steps: list[int] = []
        for more in _event_steps(run, block, agent_id):
            steps += more
            yield
        for at, key in sorted(_population_keys(run, block, agent_id), reverse=backwards):
            if previous is not None and previous[1] != key:
                steps.append(max(at, previous[0]))
            previous = at, key
        if steps := [each for each in steps if backwards or each > step]:
            return max(steps) if backwards else min(steps)
    return None


def no_event_message(run: RunReader, agent_id: int | None, *, backwards: bool) -> str:
    """Return the message to show when `find_next_event` finds nothing."""
    when = "earlier" if backwards else "later"
    if agent_id is not None:
        return f"{run.names.title(agent_id)} has no {when} event."
    if run.has_agents:
        return f"There is no {when} trade, birth or death."
    return f"There is no {when} trade, or change in the number of agents."


def readable_frames(run: RunReader, first: int, last: int) -> Iterator[FrameColumns]:
    """Yield the frames of a range, skipping gaps and damaged frames."""
    frames = run.frames(first, last, skip_damage=True)
    return (frame for frame in frames if frame.step not in run.gaps)


def frame_if_readable(run: RunReader, step: int) -> FrameColumns | None:
    """Return the frame of a step, or None if the step is in a gap or its frame is damaged."""
    if run.steps_between(step, step) and step not in run.gaps:
        with suppress(RecordingError):
            return run.frame(step)
    return None


def trade_batches(run: RunReader, summaries: SummaryColumns) -> Iterator[list[TradeRecord]]:
    """Yield the trades of the steps in `summaries` in batches, up to `MAX_TRADES_SHOWN` a step."""
    if (summaries.trade_count > 0).any():
        steps = run.trades_by_step(*summaries.span)
        trades = (trade for step in steps for trade in step[-MAX_TRADES_SHOWN:])
        while batch := list(islice(trades, MAX_TRADES_SHOWN)):
            yield batch


def recent_trades(run: RunReader, counts: Trace, step: int, limit: int) -> list[TradeRecord]:
    """Return up to `limit` trades at or before `step`, newest first.

    `counts` is the series of trades per step, used to skip the steps that have none.
    """
    starts = counts.step[(counts.high > 0) & (counts.step <= step)][-limit:]
    if not len(starts):
        return []
    ends = np.minimum(starts + counts.span - 1, step)
    # Ranges that lie close together are read as one, so that no block is decoded twice.
    breaks = np.flatnonzero(starts[1:] - ends[:-1] > 64)
    firsts, lasts = starts[np.r_[0, breaks + 1]].tolist(), ends[np.r_[breaks, -1]].tolist()
    ranges = zip(reversed(firsts), reversed(lasts), strict=True)
    found = (trade for first, last in ranges for trade in run.latest_trades(first, last, limit))
    return list(islice(found, limit))


def edited_goods(run: RunReader, first: int, last: int) -> dict[int, list[TransferRecord]]:
    """Return, by step, the goods that code outside the simulation gave to agents or took away."""

    def as_transfer(step: int, agent_id: int, good: str, quantity: float) -> TransferRecord:
        return TransferRecord(int(step), None, int(agent_id), str(good), float(quantity), "edit")

    by_step = defaultdict(list)
    if run.debug is not None:
        for edit in run.debug.pages.read_range(as_transfer, _EDITS_SQL, first, last):
            by_step[edit.step].append(edit)
    return dict(by_step)


def _totals_backwards_from(run: RunReader, step: int) -> Iterator[SummaryColumns]:
    """Yield blocks of per-step totals for the steps before `step`, the latest block first."""
    earlier = run.steps_between(0, step - 1)
    for end in range(len(earlier), 0, -_FRAMES_PER_BATCH):
        first = earlier[max(end - _FRAMES_PER_BATCH, 0)]
        yield from reversed(list(run.summaries(first, earlier[end - 1])))


def _event_steps(
    run: RunReader, summaries: SummaryColumns, agent_id: int | None
) -> Iterator[list[int]]:
    """Yield lists of the steps in a block at which the agent traded, collected, paired or parted.

    With no agent, they are the steps that have any trade.
    """
    if agent_id is None:
        yield summaries.step[summaries.trade_count > 0].tolist()
        return
    for trades in trade_batches(run, summaries):
        yield [trade.step for trade in trades if agent_id in (trade.agent1_id, trade.agent2_id)]
    for steps, rows in run.track(agent_id, *summaries.span):
        yield steps[rows.action.equals(*_EVENT_ACTIONS)].tolist()
    yield []


def _population_keys(
    run: RunReader, block: SummaryColumns, agent_id: int | None
) -> list[tuple[int, Hashable]]:
    """Pair each step with a key that changes at a birth, a death, or a new state or link."""
    if not run.has_agents:
        counts = np.nan_to_num(block.agent_count).tolist()
        return list(zip(block.step.tolist(), counts, strict=True))
    if agent_id is None:
        return [(f.step, np.sort(f.agents.id).tobytes()) for f in readable_frames(run, *block.span)]
    states = {
        step: tuple(frozenset(held.items()) for held in texts)
        for steps, rows in run.full_track(agent_id, *block.span)
        for step, *texts in zip(
            steps.tolist(),
            columns_to_dicts(rows.states, len(rows)),
            columns_to_dicts(rows.links, len(rows)),
            strict=True,
        )
    }
    return [(step, states.get(step)) for step in block.step.tolist() if step not in run.gaps]
