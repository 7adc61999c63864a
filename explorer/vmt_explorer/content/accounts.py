"""What the inspector says about one agent's step. The sentences are the recorder's."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from vmt_explorer.content.frame_data import shown_part
from vmt_explorer.content.plain import Json, finite, id_text
from vmt_recorder.formats.vmtrec.layout import OPTION_COLUMNS
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.preferences import describe_parameters, family_title
from vmt_recorder.model.records import (
    DecisionRecord,
    EventRecord,
    OptionRecord,
    RecordingLevel,
    TradeRecord,
)
from vmt_recorder.run.events import MOST_TRADES
from vmt_recorder.run.explanation import (
    WeighedOption,
    decision_seen_in,
    explain_decision,
    number,
    rank_options,
)


@dataclass(slots=True)
class _Evidence:
    decision: DecisionRecord | None = None
    options: list[OptionRecord] = field(default_factory=list)
    events: list[EventRecord] = field(default_factory=list)
    trades: list[TradeRecord] = field(default_factory=list)


def account_of(
    frame: FrameColumns, debug: SimulationRecording | None, agent_id: int
) -> Json | None:
    """One agent's account of the step that led to `frame`; None if it is not in the frame."""
    agent = frame.agents.state_of(agent_id)
    if agent is None:
        return None
    evidence = _happenings(frame, debug)[agent_id]
    if debug is not None:
        evidence.decision = debug.decision(frame.step, agent_id)
        evidence.options = debug.options_at_step(frame.step, agent_id)
    return _account(agent, frame, evidence, _keeps_decisions(debug))


def accounts_of(frames: Sequence[FrameColumns], debug: SimulationRecording | None) -> list[Json]:
    """The same accounts for everyone shown in consecutive frames, with far fewer queries."""
    evidence = {frame.step: _happenings(frame, debug) for frame in frames}
    if debug is not None:
        for step, of_agents in evidence.items():
            for decision in debug.decisions_at_step(step):
                of_agents[decision.agent_id].decision = decision
        columns = ("step", "agent_id", *OPTION_COLUMNS)
        for rows in debug.pages.of_agents("options", columns, frames[0].step, frames[-1].step):
            for step, agent_id, *option in rows:
                if step in evidence:
                    evidence[step][agent_id].options.append(OptionRecord(*option))
    kept = _keeps_decisions(debug)
    return [
        _account(agent, frame, evidence[frame.step][agent.id], kept)
        for frame in frames
        for agent in shown_part(frame).agents.records()
    ]


def _keeps_decisions(debug: SimulationRecording | None) -> bool:
    return debug is not None and debug.level >= RecordingLevel.ECONOMIC


def _happenings(frame: FrameColumns, debug: SimulationRecording | None) -> dict[int, _Evidence]:
    evidence: dict[int, _Evidence] = defaultdict(_Evidence)
    for trade in frame.trades[-MOST_TRADES:]:
        for agent_id in {trade.agent1_id, trade.agent2_id}:
            evidence[agent_id].trades.append(trade)
    for event in () if debug is None else debug.events_at_step(frame.step):
        evidence[event.agent_id].events.append(event)
    return evidence


def _account(
    agent: PlaybackAgentState, frame: FrameColumns, evidence: _Evidence, kept: bool
) -> Json:
    step = frame.step
    # No decision leads to the starting state.
    missing = kept and evidence.decision is None and step > 0
    decision = evidence.decision or decision_seen_in(agent, step)
    explanation = decision and explain_decision(
        decision, trades=evidence.trades, events=evidence.events, options=evidence.options
    )
    gain = None if decision is None else finite(decision.utility_gain)
    return {
        "agent": id_text(agent.id),
        "step": step,
        "about": _about(agent),
        "what": explanation and explanation.what,
        "why": explanation and explanation.why,
        "inferred": bool(explanation and explanation.inferred),
        "missing": missing,
        "lacks": _lacks(missing, len(frame.trades)),
        "utility": _utility(agent.utility, gain),
        "gain": number(gain, signed=True) if gain else None,
        "partner": id_text(agent.partner_id),
        "holdings": _holdings(agent),
        "attributes": [{"name": n, "value": number(v)} for n, v in agent.attributes.items()],
        "options": list(map(_option, rank_options(evidence.options))),
    }


def _lacks(missing: bool, trades: int) -> str | None:
    decision = "Its decision at this step is missing from the recording: only its state is known."
    some = f"This takes in only the last {MOST_TRADES:,} of the step’s {trades:,} trades."
    return " ".join([decision] * missing + [some] * (trades > MOST_TRADES)) or None


def _about(agent: PlaybackAgentState) -> str:
    family = agent.utility_function_type and family_title(agent.utility_function_type)
    parts = (agent.label, agent.kind, family, describe_parameters(agent.utility_parameters))
    return " · ".join(filter(None, parts))


def _utility(now: float | None, gain: float | None) -> str | None:
    if now is None:
        return None
    return f"{number(now - gain)} → {number(now)}" if gain else number(now)


def _holdings(agent: PlaybackAgentState) -> list[Json]:
    carried, stored = agent.carrying_inventory, agent.home_inventory
    return [
        {
            "good": good,
            "carried": finite(carried.get(good, 0), 6),
            "stored": finite(stored.get(good, 0), 6),
        }
        for good in {**carried, **stored}
    ]


def _option(weighed: WeighedOption) -> Json:
    option = weighed.option
    return {
        "title": weighed.title,
        "verdict": weighed.verdict,
        "chosen": weighed.chosen,
        "value": finite(option.value, 3),
        "gain": finite(option.gain, 3),
        "distance": finite(option.distance, 3),
    }
