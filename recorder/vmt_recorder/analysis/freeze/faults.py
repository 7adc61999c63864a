"""Describe agents that are stuck, going in circles or pairing without trading."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from vmt_recorder.analysis.freeze.findings import Finding, FindingKind
from vmt_recorder.analysis.freeze.streaks import Period
from vmt_recorder.analysis.freeze.tracks import LOOKBACK_FRAMES
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.run.names import AgentNames
from vmt_recorder.run.reader import RunReader
from vmt_recorder.wording import format_count, format_position, join_words

_MAX_EXAMPLES = 3
_MAX_EXAMPLE_STEPS = 60
_NEARBY_STEPS = 5

StatesByStep = list[PlaybackAgentState]


def fault_finding(run: RunReader, kind: FindingKind, period: Period) -> Finding:
    """Describe a period in which agents were stuck, circling or pairing in vain, with examples."""
    agents = period.agents()
    summary, describe = _WORDING[kind]
    evidence = []
    for agent in agents[:_MAX_EXAMPLES]:
        first, last = period.spans[agent]
        example_end = min(last, first + _MAX_EXAMPLE_STEPS - 1)
        frames = run.frames(first, example_end, skip_damage=True)
        if states := [state for frame in frames if (state := frame.agents.state_of(agent))]:
            why = _describe_reasons(run, agent, first, example_end)
            what = f"{run.names.mention(agent)} {describe(states, run.names)}"
            evidence.append(f"From step {first:,}, {what}{why}.")
    evidence += describe_nearby_changes(run, period.first_step)
    headline = f"{format_count(len(agents), 'agent')} {summary}"
    return Finding(kind, period.first_step, period.last_step, agents, headline, tuple(evidence))


def describe_nearby_changes(run: RunReader, step: int) -> Iterator[str]:
    """Yield a sentence for each scenario phase or rule change that began close to `step`."""
    for start, phase in run.phases:
        if start > run.first_step and abs(step - start) <= _NEARBY_STEPS:
            yield f'The phase "{phase.name}" began at step {start:,}.'
    for change in run.changes:
        if abs(step - change.step) <= _NEARBY_STEPS:
            yield f'The change "{change.name}" was made at step {change.step:,}.'


def _describe_stuck_agent(states: StatesByStep, names: AgentNames) -> str:
    agent = states[0]
    text = f"stays at {format_position(agent.x, agent.y)}"
    if agent.target is not None and agent.target != (agent.x, agent.y):
        text += f", short of {format_position(*agent.target)}"
    if agent.partner_id is not None:
        text += f", paired with {names.mention(agent.partner_id)}"
    return text + _describe_intents(states)


def _describe_oscillating_agent(states: StatesByStep, names: AgentNames) -> str:
    cycle = states[2 : 2 + LOOKBACK_FRAMES]
    cells = _join_distinct(format_position(agent.x, agent.y) for agent in cycle)
    targets = _join_distinct(format_position(*agent.target) for agent in cycle if agent.target)
    heading = f", heading for {targets}" if targets else ""
    return f"goes round {cells}{heading}{_describe_intents(cycle)}"


def _describe_pairing(states: StatesByStep, names: AgentNames) -> str:
    """Return a phrase that says how often, and with whom, an agent paired without trading."""
    partners = [key for key, _ in groupby(a.partner_id for a in states) if key is not None]
    times = f"{format_count(len(partners), 'time')} in {format_count(len(states), 'step')}"
    return f"pairs {times}, with {_join_distinct(map(names.mention, partners))}, and never trades"


def _describe_intents(states: StatesByStep) -> str:
    """Return a clause such as "; intent: forage" for what an agent meant to do, or ""."""
    intents = _join_distinct(agent.intent for agent in states if agent.intent)
    return f"; intent: {intents}" if intents else ""


def _join_distinct(words: Iterable[str]) -> str:
    return join_words(list(dict.fromkeys(words)))


def _describe_reasons(run: RunReader, agent: int, first: int, last: int) -> str:
    """Return a clause with the two commonest reasons for an agent's decisions in these steps."""
    history = [] if run.debug is None else run.debug.agent_history(agent, first, last)
    common = Counter(decision.reason for decision in history if decision.reason).most_common(2)
    return f"; reason: {join_words([reason for reason, _ in common])}" if common else ""


_WORDING: dict[FindingKind, tuple[str, Callable[[StatesByStep, AgentNames], str]]] = {
    "stuck": ("stuck short of a target or a trade", _describe_stuck_agent),
    "oscillating": ("going back and forth between the same cells", _describe_oscillating_agent),
    "pairing_without_trade": ("pairing and parting without a trade", _describe_pairing),
}
