"""Explain why an agent is not in a frame: it has died, is not born yet, or never existed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from vmt_recorder.accounts.contents import StepLink
from vmt_recorder.model.step_ranges import StepRanges
from vmt_recorder.model.summaries import SummaryColumns
from vmt_recorder.progress import Job
from vmt_recorder.run.events import frame_if_readable, readable_frames
from vmt_recorder.run.histories import History
from vmt_recorder.run.reader import RunReader


@dataclass(frozen=True, slots=True)
class Absence:
    """A sentence on why an agent is not in a frame, with links to steps at which it is."""

    text: str
    links: tuple[StepLink, ...] = ()


@dataclass(frozen=True, slots=True)
class LifeEvent:
    """An agent's birth or death.

    `absence` is what to show for that agent at steps before the birth or after the death.
    """

    step: int
    agent_id: int
    born: bool
    absence: Absence


class _FramesWithAgent(History):
    """Collects the indices of the frames that contain one agent."""

    def __init__(self, run: RunReader, first_step: int, agent_id: int) -> None:
        super().__init__(run, first_step)
        self.agent_id, self.frames = agent_id, StepRanges()

    def add_block(self, block: SummaryColumns) -> Job[None]:
        """Note which frames in a block of consecutive steps contain the agent."""
        for steps, _ in self.run.track(self.agent_id, *block.span):
            self.frames |= StepRanges((n, n) for n in map(self.run.index_of, steps.tolist()))
            yield


def explain_absence(run: RunReader, step: int, agent_id: int) -> Absence:
    """Say why an agent is not in the frame of `step`."""
    if not run.has_agents:
        return Absence("This recording holds only totals, and no agents.")
    if step in run.gaps:
        return Absence("The recording lacks the agents of this step.")
    presence, now = _FramesWithAgent.for_run(run, agent_id), run.index_of(step)
    earlier = [last for _, last in presence.frames if last < now]
    if earlier and presence.loaded_through >= step:
        return _explain_already_dead(run, agent_id, run.frame_steps[earlier[-1]])
    if later := [first for first, _ in presence.frames if first > now]:
        return _explain_not_yet_born(run, agent_id, run.frame_steps[later[0]])
    if presence.complete:
        return Absence(f"There is no agent {agent_id} at any step of this recording.")
    return Absence("Not in the world at this step.")


def births_and_deaths(run: RunReader, steps: Sequence[int]) -> Iterator[LifeEvent]:
    """Yield the births and deaths that happened in these consecutive steps."""
    start = run.frame_steps[run.index_of(steps[0] - 1)]
    for before, now in pairwise(readable_frames(run, start, steps[-1])):
        if now.agents.has_ids(before.agents.id):
            continue
        for agent in np.setdiff1d(now.agents.id, before.agents.id).tolist():
            yield LifeEvent(now.step, agent, True, _explain_not_yet_born(run, agent, now.step))
        for agent in np.setdiff1d(before.agents.id, now.agents.id).tolist():
            yield LifeEvent(now.step, agent, False, _explain_already_dead(run, agent, before.step))


def _explain_already_dead(run: RunReader, agent_id: int, last_seen: int) -> Absence:
    """Return a sentence on when an agent died, with a link to the last step at which it lived."""
    is_exact = frame_if_readable(run, last_seen + 1) is not None
    when = f"died at step {last_seen + 1:,}" if is_exact else f"was last seen at step {last_seen:,}"
    link = StepLink(f"Go to step {last_seen:,}, its last", last_seen)
    return Absence(f"{run.names.title(agent_id)} {when}.", (link,))


def _explain_not_yet_born(run: RunReader, agent_id: int, first_seen: int) -> Absence:
    """Return a sentence on when an agent will be born, with a link to that step."""
    is_exact = frame_if_readable(run, first_seen - 1) is not None
    when = f"is {'not born until' if is_exact else 'first seen at'} step {first_seen:,}"
    link = StepLink(f"Go to step {first_seen:,}, its first", first_seen)
    return Absence(f"{run.names.title(agent_id)} {when}.", (link,))
