"""Finding the trades, births, deaths and other events nearest to a step."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.records import TradeRecord
from vmt_recorder.model.summaries import Summaries
from vmt_recorder.model.values import row_mappings
from vmt_recorder.progress import Job
from vmt_recorder.run.run import Run
from vmt_recorder.run.series import Trace

MOST_TRADES = 5_000
"""Of a step with more trades, a front end takes the last so many."""

_EVENTS = ("trade", "collect", "pair", "unpair")
_FRAMES_AT_A_TIME = 4096


def next_event(run: Run, step: int, agent_id: int | None, *, backwards: bool) -> Job[int | None]:
    """The step of the agent's nearest event past `step`: also a new state, its birth or its death.

    With no agent, that of anyone's nearest trade, birth or death.
    """
    if agent_id is not None and not run.has_agents:
        raise RecordingError("This recording holds no agents, so their events are not known.")
    here = run.frame_steps[run.index_of(step)]
    previous: tuple[int, Hashable] | None = None
    for some in _before(run, step) if backwards else run.summaries(here, run.last_step):
        steps: list[int] = []
        for more in _event_steps(run, some, agent_id):
            steps += more
            yield
        for at, alive in sorted(_who_lives(run, some, agent_id), reverse=backwards):
            if previous is not None and previous[1] != alive:
                steps.append(max(at, previous[0]))
            previous = at, alive
        if steps := [each for each in steps if backwards or each > step]:
            return max(steps) if backwards else min(steps)
    return None


def no_event(run: Run, agent_id: int | None, *, backwards: bool) -> str:
    """What to say when `next_event` finds none."""
    when = "earlier" if backwards else "later"
    if agent_id is not None:
        return f"{run.names.title(agent_id)} has no {when} event."
    if run.has_agents:
        return f"There is no {when} trade, birth or death."
    return f"There is no {when} trade, or change in the number of agents."


def frames_seen(run: Run, first: int, last: int) -> Iterator[FrameColumns]:
    """The frames of a range that can be read, and whose agents are known."""
    frames = run.frames(first, last, skip_damage=True)
    return (frame for frame in frames if frame.step not in run.unseen)


def frame_if_seen(run: Run, step: int) -> FrameColumns | None:
    """The same for one step, through the reader's cache."""
    if run.steps_between(step, step) and step not in run.unseen:
        with suppress(RecordingError):
            return run.frame(step)
    return None


def trades_in(run: Run, summaries: Summaries) -> Iterator[list[TradeRecord]]:
    """The trades that a front end takes of these steps, in batches that are quick to make."""
    if (summaries.trade_count > 0).any():
        steps = run.trades_by_step(*summaries.span)
        trades = (trade for step in steps for trade in step[-MOST_TRADES:])
        while batch := list(islice(trades, MOST_TRADES)):
            yield batch


def trades_until(run: Run, counts: Trace, step: int, most: int) -> list[TradeRecord]:
    """The latest trades up to `step`, newest first. `counts` says where there are any to read."""
    starts = counts.step[(counts.high > 0) & (counts.step <= step)][-most:]
    if not len(starts):
        return []
    ends = np.minimum(starts + counts.span - 1, step)
    # Stretches that lie close together are read as one, so that no block is unpacked twice.
    apart = np.flatnonzero(starts[1:] - ends[:-1] > 64)
    stretches = zip(
        starts[np.r_[0, apart + 1]].tolist(), ends[np.r_[apart, -1]].tolist(), strict=True
    )
    found = (t for a, b in reversed(list(stretches)) for t in run.latest_trades(a, b, most))
    return list(islice(found, most))


def _before(run: Run, step: int) -> Iterator[Summaries]:
    earlier = run.steps_between(0, step - 1)
    for end in range(len(earlier), 0, -_FRAMES_AT_A_TIME):
        first = earlier[max(end - _FRAMES_AT_A_TIME, 0)]
        yield from reversed(list(run.summaries(first, earlier[end - 1])))


def _event_steps(run: Run, summaries: Summaries, agent_id: int | None) -> Iterator[list[int]]:
    if agent_id is None:
        yield summaries.step[summaries.trade_count > 0].tolist()
        return
    for trades in trades_in(run, summaries):
        yield [trade.step for trade in trades if agent_id in (trade.agent1_id, trade.agent2_id)]
    for lived, rows in run.track(agent_id, *summaries.span):
        yield lived[rows.action.equals(*_EVENTS)].tolist()
    yield []


def _who_lives(run: Run, some: Summaries, agent_id: int | None) -> list[tuple[int, Hashable]]:
    """Each step, with a value that changes at a birth, a death, or a new state of the agent."""
    if not run.has_agents:
        return list(zip(some.step.tolist(), np.nan_to_num(some.agent_count).tolist(), strict=True))
    if agent_id is None:
        return [(f.step, np.sort(f.agents.id).tobytes()) for f in frames_seen(run, *some.span)]
    states = {
        step: tuple(sorted(held.items()))
        for steps, rows in run.full_track(agent_id, *some.span)
        for step, held in zip(steps.tolist(), row_mappings(rows.states, len(rows)), strict=True)
    }
    return [(step, states.get(step)) for step in some.step.tolist() if step not in run.unseen]
