"""Decisions, options and trades in plain words, for every front end.

Only what was recorded is said. A reason that is not one of the known codes is quoted as it is.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.records import (
    INFERRED,
    DecisionRecord,
    EventRecord,
    OptionRecord,
    RecordingLevel,
    TradeRecord,
)
from vmt_recorder.wording import amount as amount
from vmt_recorder.wording import number as number
from vmt_recorder.wording import place

_REASONS = {
    "best_resource": "Allowing for distance, that was worth more than anything else in sight.",
    "lost_resource": "Another agent got there first and took it.",
    "best_partner": "Allowing for distance, a trade with {partner} was the best thing in sight.",
    "partner_taken": "It wanted to trade with {partner}, who had just paired with another.",
    "offer_lapsed": "It proposed to {partner}, whose new harvest left no swap that helps both.",
    "was_chosen": "It set its own plan aside when {partner} proposed a trade that helps both.",
    "meeting_partner": "Partners must stand side by side to trade.",
    "mutual_gain": "Of the swaps that help both, this one had the largest product of gains.",
    "no_gain_left": "No swap was left that would help both.",
    "trade_closed": "Trade is closed in this phase.",
    "load_full": "Its load was full, so it could carry no more.",
    "stored_load": "Its load was full, and storing it frees its hands.",
    "nothing_in_sight": "It saw nothing to collect and nobody to trade with.",
    "nothing_worthwhile": "Nothing in sight was worth going for.",
    "all_closed": "This phase allows neither foraging nor trade.",
}
_REASONS_FOR_STANDING = {
    "meeting_partner": "Its partner had just come alongside, so they can trade next step.",
    "mutual_gain": "A swap would have helped both, but none was made.",
}
_VERDICTS = {
    "chosen": "Chosen: the highest value",
    "lower_value": "Worth less",
    "tie": "A tie, which goes to the nearer or first",
    "no_gain": "Would add no utility",
    "taken": "Busy: paired, or taking a load home",
    "just_parted": "They have only just parted",
    "cannot_harvest": "It cannot harvest this good",
}
_LEVEL_HOLDING = {
    "decisions": RecordingLevel.ECONOMIC,
    "options": RecordingLevel.FULL_DEBUG,
    "calls": RecordingLevel.TRACE,
}


@dataclass(frozen=True, slots=True)
class Explanation:
    """What an agent did in a step, and why. `why` is None where no reason was recorded.

    `inferred` says that the account was worked out from the change of state.
    """

    what: str
    why: str | None
    inferred: bool


@dataclass(frozen=True, slots=True)
class WeighedOption:
    """An option with its name, such as "fish at (3, 4)", and why it won or lost."""

    option: OptionRecord
    title: str
    verdict: str
    chosen: bool

    @property
    def value(self) -> float:
        return self.option.value or 0


def explain_decision(
    decision: DecisionRecord,
    *,
    trades: Sequence[TradeRecord] = (),
    events: Sequence[EventRecord] = (),
    options: Sequence[OptionRecord] = (),
) -> Explanation:
    """Word a decision. `trades` and `events` may be all those of its step; `options` its own."""
    own_trades = [t for t in trades if decision.agent_id in (t.agent1_id, t.agent2_id)]
    own_events = [event for event in events if event.agent_id == decision.agent_id]
    what = " ".join(describe_trade(trade, decision.agent_id) for trade in own_trades[:2])
    if len(own_trades) > 2:
        what += f" Made {len(own_trades) - 2:,} more."
    what = (what or _deed(decision, own_events)) + _edits(own_events)
    return Explanation(what, _why(decision, options), decision.source == INFERRED)


def decision_seen_in(agent: PlaybackAgentState, step: int) -> DecisionRecord | None:
    """As much of a decision as a frame holds, for when there is no `.vmtrec`. It has no reason."""
    if agent.action is None:
        return None
    return DecisionRecord(
        step,
        agent.id,
        (agent.x, agent.y),
        agent.carrying_inventory,
        agent.home_inventory,
        agent.utility,
        agent.action,
        target_position=agent.target,
        trade_partner_id=agent.partner_id,
        intent=agent.intent,
    )


def rank_options(options: Sequence[OptionRecord]) -> list[WeighedOption]:
    """The options, best first, each with why it won or lost."""
    ranked = sorted(options, key=lambda o: (o.verdict != "chosen", -_finite(o.value)))
    winner = ranked[0] if ranked and ranked[0].verdict == "chosen" else None
    return [WeighedOption(o, _title(o), _verdict(o, winner), o is winner) for o in ranked]


def explain_missing(what: str, level: RecordingLevel | None) -> str | None:
    """Why a run holds no "decisions", "options" or "calls"; None if its level does hold them.

    `level` is None for a run that has no `.vmtrec`.
    """
    needed = _LEVEL_HOLDING[what]
    if level is None:
        return f"The {what} are in a .vmtrec recorded at {needed.name}, and this run has none."
    if level < needed:
        advice = f"Record at {needed.name} to see any that the simulation gives."
        return f"The {level.name} level holds no {what}. {advice}"
    return None


def describe_trade(trade: TradeRecord, agent_id: int | None = None) -> str:
    """A trade as one of its two agents saw it or, by default, as a bystander did."""
    first = amount(trade.quantity_from_agent1, trade.good_from_agent1)
    second = amount(trade.quantity_from_agent2, trade.good_from_agent2)
    if agent_id == trade.agent1_id:
        return f"Traded {first} for {second} with agent {trade.agent2_id}."
    if agent_id == trade.agent2_id:
        return f"Traded {second} for {first} with agent {trade.agent1_id}."
    return f"Agent {trade.agent1_id} gave {first} to agent {trade.agent2_id} for {second}."


def trade_gains(trade: TradeRecord) -> tuple[float | None, float | None]:
    """The utility that the first and the second agent gained, where it was recorded."""

    def gain(before: float | None, after: float | None) -> float | None:
        return None if before is None or after is None else after - before

    return (
        gain(trade.agent1_utility_before, trade.agent1_utility_after),
        gain(trade.agent2_utility_before, trade.agent2_utility_after),
    )


def _deed(decision: DecisionRecord, events: Sequence[EventRecord]) -> str:
    kind = decision.decision_type
    event = next((event for event in events if event.kind == kind), None)
    if kind == "collect":
        good = (event and event.good) or decision.target_resource
        if good is None:
            return "Collected a resource."
        return f"Collected {amount(event.quantity if event else None, good)}."
    if kind in ("trade", "pair", "unpair"):
        other = decision.trade_partner_id if event is None else event.other_id
        verb = {"trade": "Traded with", "pair": "Paired with", "unpair": "Parted from"}[kind]
        return f"{verb} {_partner(other)}."
    if decision.reason == "stored_load":
        return "Stored its load at home."
    if kind == "move":
        return _journey(decision)
    return _standstill(decision) if kind == "idle" else _sentence(kind.replace("_", " "))


def _edits(events: Sequence[EventRecord]) -> str:
    changes = [_edit(event.quantity, event.good) for event in events if event.kind == "edit"]
    return f" Before this step, an outside edit {' and '.join(changes)}." if changes else ""


def _edit(quantity: float | None, good: str | None) -> str:
    if quantity is None or good is None:
        return "changed it"
    return f"{'gave it' if quantity > 0 else 'took away'} {amount(abs(quantity), good)}"


def _standstill(decision: DecisionRecord) -> str:
    target = decision.target_position
    if target is None or target == decision.position or decision.intent == "seek_partner":
        return "Stood still."
    return f"Meant to reach {_goal(decision, target)}, but did not move."


def _goal(decision: DecisionRecord, target: tuple[float, float]) -> str:
    what = "home" if decision.intent == "go_home" else decision.target_resource
    return f"{what} at {place(*target, brief=True)}" if what else place(*target, brief=True)


def _journey(decision: DecisionRecord) -> str:
    target = decision.target_position
    if decision.intent == "go_home":
        return "Walked toward home."
    if decision.intent == "seek_partner":
        return f"Walked toward {_partner(decision.trade_partner_id)}."
    if target is None:
        return f"Moved to {place(*decision.position, brief=True)}."
    if decision.intent == "explore":
        return f"Explored toward {place(*target, brief=True)}."
    return f"Walked toward {_goal(decision, target)}."


def _why(decision: DecisionRecord, options: Sequence[OptionRecord]) -> str | None:
    reason = decision.reason
    if not reason or not reason.strip():
        return None
    if reason not in _REASONS:
        return _sentence(reason if " " in reason.strip() else reason.replace("_", " "))
    wording = _REASONS | _REASONS_FOR_STANDING if decision.decision_type == "idle" else _REASONS
    why = wording[reason].format(partner=_partner(decision.trade_partner_id))
    if reason == "nothing_worthwhile" and options:
        causes = dict.fromkeys(map(_obstacle, options))
        return f"{why[:-1]}: {'; '.join(causes)}."
    return why


def _obstacle(option: OptionRecord) -> str:
    partner, good = _partner(option.partner_id), option.good or "that good"
    if option.verdict == "cannot_harvest":
        return f"it cannot harvest {good}"
    if option.verdict == "taken":
        return f"{partner} was busy"
    if option.verdict == "just_parted":
        return f"it had just parted from {partner}"
    if option.kind == "partner":
        return f"no swap with {partner} helps both"
    return f"more {good} would add no utility"


def _title(option: OptionRecord) -> str:
    if option.partner_id is not None:
        return f"Trade with agent {option.partner_id}"
    title = f"Collect {option.good}" if option.good else _sentence(option.kind).rstrip(".")
    if option.x is None or option.y is None:
        return title
    return f"{title} at {place(option.x, option.y, brief=True)}"


def _verdict(option: OptionRecord, winner: OptionRecord | None) -> str:
    if option.verdict == "no_gain" and option.kind == "partner":
        return "No swap would help both"
    if option.verdict == "lower_value" and winner is not None:
        farther = _finite(option.distance) > _finite(winner.distance)
        if _finite(option.gain) < _finite(winner.gain):
            return "A smaller gain, and farther away" if farther else "A smaller gain"
        if farther:
            same = option.gain == winner.gain
            return f"{'The same' if same else 'A larger'} gain, but too far away"
    if option.verdict is None:
        return "No verdict was recorded"
    return _VERDICTS.get(option.verdict, option.verdict.replace("_", " "))


def _partner(agent_id: int | None) -> str:
    return "its partner" if agent_id is None else f"agent {agent_id}"


def _sentence(text: str) -> str:
    text = " ".join(text.split())
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "!", "?")) else ".")


def _finite(value: float | None) -> float:
    return value if value is not None and math.isfinite(value) else 0.0
