"""The evidence for agents that are stuck, going in circles or pairing to no purpose."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby

from vmt_recorder.analysis.freeze.findings import Finding, Kind
from vmt_recorder.analysis.freeze.streaks import Period
from vmt_recorder.analysis.freeze.tracks import LOOKBACK
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.run.names import Names
from vmt_recorder.run.run import Run
from vmt_recorder.wording import counted, listed, place

_EXAMPLES = 3
_STEPS_LOOKED_AT = 60
_STEPS_AFTER_A_PHASE = 5

Track = list[PlaybackAgentState]


def fault(run: Run, kind: Kind, period: Period) -> Finding:
    agents = period.agents()
    summary, tell = _WORDING[kind]
    evidence = []
    for agent in agents[:_EXAMPLES]:
        first, last = period.spans[agent]
        seen_until = min(last, first + _STEPS_LOOKED_AT - 1)
        frames = run.frames(first, seen_until, skip_damage=True)
        if track := [state for frame in frames if (state := frame.agents.state_of(agent))]:
            why = _reasons(run, agent, first, seen_until)
            what = f"{run.names.of(agent)} {tell(track, run.names)}"
            evidence.append(f"From step {first:,}, {what}{why}.")
    evidence += phase_at_onset(run, period.first_step)
    headline = f"{counted(len(agents), 'agent')} {summary}"
    return Finding(kind, period.first_step, period.last_step, agents, headline, tuple(evidence))


def phase_at_onset(run: Run, step: int) -> Iterator[str]:
    for start, phase in run.phases:
        if start > run.first_step and abs(step - start) <= _STEPS_AFTER_A_PHASE:
            yield f'The phase "{phase.name}" began at step {start:,}.'
    for change in run.changes:
        if abs(step - change.step) <= _STEPS_AFTER_A_PHASE:
            yield f'The change "{change.name}" was made at step {change.step:,}.'


def _stuck(track: Track, names: Names) -> str:
    agent = track[0]
    text = f"stays at {place(agent.x, agent.y)}"
    if agent.target is not None and agent.target != (agent.x, agent.y):
        text += f", short of {place(*agent.target)}"
    if agent.partner_id is not None:
        text += f", paired with {names.of(agent.partner_id)}"
    return text + _intents(track)


def _oscillating(track: Track, names: Names) -> str:
    cycle = track[2 : 2 + LOOKBACK]
    cells = dict.fromkeys(place(agent.x, agent.y) for agent in cycle)
    targets = dict.fromkeys(place(*agent.target) for agent in cycle if agent.target is not None)
    aims = f", heading for {listed(list(targets))}" if targets else ""
    return f"goes round {listed(list(cells))}{aims}{_intents(cycle)}"


def _pairing(track: Track, names: Names) -> str:
    partners = [key for key, _ in groupby(a.partner_id for a in track) if key is not None]
    distinct = list(dict.fromkeys(partners))
    return (
        f"pairs {counted(len(partners), 'time')} in {counted(len(track), 'step')}, with "
        f"{listed(list(map(names.of, distinct)))}, and never trades"
    )


def _intents(track: Track) -> str:
    intents = list(dict.fromkeys(agent.intent for agent in track if agent.intent))
    return f"; intent: {listed(intents)}" if intents else ""


def _reasons(run: Run, agent: int, first: int, last: int) -> str:
    history = [] if run.debug is None else run.debug.agent_history(agent, first, last)
    common = Counter(decision.reason for decision in history if decision.reason).most_common(2)
    return f"; reason: {listed([reason for reason, _ in common])}" if common else ""


_WORDING: dict[Kind, tuple[str, Callable[[Track, Names], str]]] = {
    "stuck": ("stuck short of a target or a trade", _stuck),
    "oscillating": ("going back and forth between the same cells", _oscillating),
    "pairing_without_trade": ("pairing and parting without a trade", _pairing),
}
