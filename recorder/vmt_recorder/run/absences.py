"""Why an agent is not in a frame: it has died, is not born yet, or never was."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from vmt_recorder.model.step_ranges import StepRanges
from vmt_recorder.model.summaries import Summaries
from vmt_recorder.progress import Job
from vmt_recorder.run.accounts import Link
from vmt_recorder.run.events import frame_if_seen, frames_seen
from vmt_recorder.run.histories import History
from vmt_recorder.run.run import Run


@dataclass(frozen=True, slots=True)
class Absence:
    text: str
    links: tuple[Link, ...] = ()


@dataclass(frozen=True, slots=True)
class Turnover:
    """A birth or a death, with what to say of the agent before the one, or after the other."""

    step: int
    agent_id: int
    born: bool
    absence: Absence


class Presence(History):
    """The numbers of the frames that hold an agent."""

    def __init__(self, run: Run, first_step: int, agent_id: int) -> None:
        super().__init__(run, first_step)
        self.agent_id, self.frames = agent_id, StepRanges()

    def take_in(self, block: Summaries) -> Job[None]:
        for steps, _ in self.run.track(self.agent_id, *block.span):
            self.frames |= StepRanges((n, n) for n in map(self.run.index_of, steps.tolist()))
            yield


def absence_of(run: Run, step: int, agent_id: int) -> Absence:
    """For an agent that is not in the frame of this step."""
    if not run.has_agents:
        return Absence("This recording holds only totals, and no agents.")
    if step in run.unseen:
        return Absence("The recording lacks the agents of this step.")
    presence, now, steps = Presence.of(run, agent_id), run.index_of(step), run.frame_steps
    earlier = [last for _, last in presence.frames if last < now]
    if earlier and presence.through >= step:
        return _death(run, agent_id, steps[earlier[-1]])
    if later := [first for first, _ in presence.frames if first > now]:
        return _birth(run, agent_id, steps[later[0]])
    if presence.complete:
        return Absence(f"There is no agent {agent_id} at any step of this recording.")
    return Absence("Not in the world at this step.")


def turnover_in(run: Run, steps: Sequence[int]) -> Iterator[Turnover]:
    """The births and deaths that led to these consecutive frames."""
    start = run.frame_steps[run.index_of(steps[0] - 1)]
    for before, now in pairwise(frames_seen(run, start, steps[-1])):
        if now.agents.has_ids(before.agents.id):
            continue
        for agent in np.setdiff1d(now.agents.id, before.agents.id).tolist():
            yield Turnover(now.step, agent, True, _birth(run, agent, now.step))
        for agent in np.setdiff1d(before.agents.id, now.agents.id).tolist():
            yield Turnover(now.step, agent, False, _death(run, agent, before.step))


def _death(run: Run, agent_id: int, last_seen: int) -> Absence:
    is_sure = frame_if_seen(run, last_seen + 1) is not None
    when = f"died at step {last_seen + 1:,}" if is_sure else f"was last seen at step {last_seen:,}"
    link = Link(f"Go to step {last_seen:,}, its last", last_seen)
    return Absence(f"{run.names.title(agent_id)} {when}.", (link,))


def _birth(run: Run, agent_id: int, first_seen: int) -> Absence:
    is_sure = frame_if_seen(run, first_seen - 1) is not None
    when = f"is {'not born until' if is_sure else 'first seen at'} step {first_seen:,}"
    link = Link(f"Go to step {first_seen:,}, its first", first_seen)
    return Absence(f"{run.names.title(agent_id)} {when}.", (link,))
