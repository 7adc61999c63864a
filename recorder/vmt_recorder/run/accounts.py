"""The one account of an agent's step, which every front end shows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.records import INFERRED, DecisionRecord
from vmt_recorder.model.world import names_under
from vmt_recorder.run import explanation, reasons
from vmt_recorder.run.changes import Change, Value, changes_between, describe_changes, values_of
from vmt_recorder.run.events import MOST_TRADES
from vmt_recorder.run.evidence import Pairing, Population, RecordedStep, recorded_step
from vmt_recorder.run.reasons import WeighedOption
from vmt_recorder.run.run import Run
from vmt_recorder.wording import listed, number, place


@dataclass(frozen=True, slots=True)
class Link:
    """Words that lead to another step."""

    text: str
    step: int


@dataclass(frozen=True, slots=True)
class Account:
    """One agent's step in words. A field is None, or empty, where there is nothing to say."""

    step: int
    agent: PlaybackAgentState
    decision: DecisionRecord | None
    what: str | None
    why: str | None
    details: list[str]
    """More on a trade: the rates and the price, its part in the step, who was passed over."""
    links: list[Link]
    inferred: bool
    missing: bool
    """Whether the decision should have been recorded, and is not there."""
    lacks: str | None
    """A warning of what the account had to do without."""
    remarks: list[str]
    """How far it can be relied on."""
    utility: str | None
    gain: str | None
    """The whole step's change in utility, apart from any outside edit."""
    options: list[WeighedOption]
    no_options: str | None
    changes: list[Change] | None
    """The states and attributes that the step changed: none for a newborn, and None if unknown."""
    values: list[Value]
    """Its states and attributes."""
    values_title: str


def account_of(run: Run, step: int, agent_id: int) -> Account | None:
    """The agent's account of the step that led to this frame; None if it is not in the frame."""
    recorded = recorded_step(run, step, agent_id)
    agent = recorded.now.get(agent_id)
    return account_in(recorded, agent) if agent else None


def account_seen_in(run: Run, frame: FrameColumns, agent: PlaybackAgentState) -> Account:
    """As much as one frame tells, for while the rest cannot be read."""
    return account_in(RecordedStep(run, Population(frame)), agent)


def account_in(step: RecordedStep, agent: PlaybackAgentState) -> Account:
    return _Teller(step, agent).account()


def heading_of(run: Run, agent_id: int) -> str:
    """An agent's name together with the id that finds it: "Ann (agent 0)", or "Agent 3"."""
    name = run.names.own(agent_id)
    return f"{name} (agent {agent_id})" if name else f"Agent {agent_id}"


class _Teller:
    def __init__(self, step: RecordedStep, agent: PlaybackAgentState) -> None:
        self.step, self.run, self.agent, self.names = step, step.run, agent, step.run.names
        self.was = step.before.get(agent.id) if step.before else None
        self.recorded = step.decisions.get(agent.id)
        self.decision = self.recorded or self._decision_seen()
        self.trades, self.edits = step.trades[agent.id], step.edits(agent.id)
        self.sides = [explanation.side_of(trade, agent.id) for trade in self.trades]
        self.not_kept = explanation.explain_missing("decisions", step.level, self.run.files)
        self.is_first = step.frame.step == self.run.first_step
        self.missing = not (self.not_kept or self.recorded or self.is_first)
        self.called = {call.partition(":")[0] for call in names_under(self.run.metadata, "calls")}
        """What agents call out. That is told by their reasons, and so not as a change."""
        self.start, self.changes = self._utility_at_start(), self._changes()

    def account(self) -> Account:
        step, agent, recorded = self.step, self.agent, self.recorded
        now, start, options = agent.utility, self.start, step.options[agent.id]
        gain = None if now is None or start is None or _same(now, start) else now - start
        why, pairing = recorded and reasons.why(step, recorded), self._pairing()
        details = self._terms(), self._part_of_trade(), pairing and self._passed_over(pairing)
        # A trade that the simulation reported is no guess, even if it named no decision.
        inferred = bool(recorded and recorded.source == INFERRED) and (
            not self.trades or any(trade.source == INFERRED for trade in self.trades)
        )
        is_exact = "attributes" in self.run.exact_fields(step.frame.step)
        paired = pairing and pairing.decision.step
        return Account(
            step=step.frame.step,
            agent=agent,
            decision=recorded,
            what=" ".join(self._deeds()) or None,
            why=why or None,
            details=[detail for detail in details if detail],
            links=[Link(f"Go to step {paired:,}, when they paired", paired)] if paired else [],
            inferred=inferred,
            missing=self.missing,
            lacks=" ".join(self._lacks()) or None,
            remarks=list(self._remarks(inferred, has_reason=bool(why), has_gain=bool(gain))),
            utility=None if now is None else f"{number(start)} → " * bool(gain) + number(now),
            gain=number(gain, signed=True) if gain else None,
            options=reasons.rank_options(step, recorded, options) if recorded else [],
            no_options=None if options or inferred or not recorded else self._no_options(recorded),
            changes=self.changes,
            values=values_of(agent, self.changes or ()),
            values_title="States and attributes" + ", at the latest snapshot" * (not is_exact),
        )

    def _changes(self) -> list[Change] | None:
        step = self.step.frame.step
        if self.step.before is None:
            return None
        if self.was is None:
            return []
        is_exact = all("attributes" in self.run.exact_fields(each) for each in (step - 1, step))
        return changes_between(self.was, self.agent) if is_exact else None

    def _decision_seen(self) -> DecisionRecord | None:
        """As much of a decision as the frames hold. It has no reason."""
        agent, partner = self.agent, self.agent.partner_id
        if agent.action is None:
            return None
        if agent.action == "unpair" and self.was is not None:
            partner = self.was.partner_id
        return DecisionRecord(
            *(self.step.frame.step, agent.id, (agent.x, agent.y), {}, {}, agent.utility),
            decision_type=agent.action,
            target_position=agent.target,
            trade_partner_id=partner,
            intent=agent.intent,
        )

    def _deeds(self) -> Iterator[str]:
        agent, was, decision = self.agent, self.was, self.decision
        is_newborn = self.step.before is not None and was is None
        if is_newborn:
            yield f"Was born, and is at {place(agent.x, agent.y, brief=True)}."
        yield from self._rule_changes()
        transfers = self.step.transfers[agent.id]
        on_trades = [each for each in transfers if each.kind in explanation.ON_TRADES]
        others = [each for each in transfers if each.kind not in explanation.ON_TRADES]
        yield from explanation.describe_transfers(others, agent.id, self.names)
        if self.trades:
            yield explanation.describe_trades(self.trades, agent.id, self.names)
        elif decision and not (is_newborn and decision.decision_type == "idle"):
            yield from self._deed(decision)
            is_new = was is not None and agent.partner_id != was.partner_id and not self.edits
            if is_new and agent.partner_id is not None and decision.decision_type != "pair":
                yield f"Also paired with {self.names.of(agent.partner_id)}."
        elif self.is_first:
            yield "The recording starts here."
        yield from explanation.describe_transfers(on_trades, agent.id, self.names)
        yield from describe_changes(
            [each for each in self.changes or () if each.name not in self.called]
        )
        if self.edits:
            yield explanation.describe_edits(self.edits)

    def _rule_changes(self) -> Iterator[str]:
        """Those of this step whose settings matter to the agent, or whose gift moved its goods."""
        gifted = any(each.kind == "gift" for each in self.step.transfers[self.agent.id])
        for change in self.run.changes:
            is_now = change.step == self.step.frame.step
            if is_now and (change.touches(self.agent.kind) or (gifted and not change.settings)):
                yield f"The change “{change.name}” took effect."

    def _deed(self, decision: DecisionRecord) -> Iterator[str]:
        facts, agent = reasons.Facts(self.step, decision, self.step.holder), self.agent
        if decision.decision_type == "collect":
            deed = explanation.describe_collection(self.step.collected(agent.id), decision)
        else:
            deed = explanation.describe_deed(decision, self.step.events[agent.id], self.names)
        if decision.reason and (own := facts.say("deeds")):
            yield own
        elif (
            deed != explanation.STOOD_STILL
            or self.called
            or not (agent.states or agent.attributes or self.changes)
        ):
            yield deed
        elif not self.changes:
            is_same = self.changes == [] and self.was and _all_else(self.was) == _all_else(agent)
            yield "Nothing recorded about it changed." if is_same else deed

    def _utility_at_start(self) -> float | None:
        """Its utility as the step found it: after any outside edit."""
        now, earlier = self.agent.utility, self.was.utility if self.was else None
        gain = self.recorded.utility_gain if self.recorded else None
        start = None if now is None or gain is None else now - gain
        if not self.edits:
            return earlier if self.recorded is None else start
        if holder := self.step.holder_edited(self.agent.id):
            return holder.utility
        # A simulation may notice a gift only in its next step, which then seems to earn it.
        unnoticed = start is not None and earlier is not None and _same(start, earlier)
        return None if unnoticed and any(edit.good for edit in self.edits) else start

    def _terms(self) -> str | None:
        if len(self.trades) != 1:
            return None
        (trade,) = self.trades
        after = [self.step.holder(each) for each in (trade.agent1_id, trade.agent2_id)]
        return explanation.describe_terms(trade, after, self.run.world.goods, self.names)

    def _part_of_trade(self) -> str | None:
        """Tells the gain from trade from the whole step's change, where they differ."""
        gains = [side.gain for side in self.sides if side.gain is not None]
        if not gains or len(gains) < len(self.sides) or len(self.step.frame.trades) > MOST_TRADES:
            return None
        traded, now = sum(gains), self.agent.utility
        traded = 0 if now is not None and _same(now + traded, now) else traded
        text = f"Trading changed utility by {number(traded, signed=True)}"
        if now is None or self.start is None:
            return f"{text}." if self.step.level or not self.run.debug else None
        if _same(self.start + traded, now):
            return None
        whole, rest = (number(now - self.start - part, signed=True) for part in (0, traded))
        return f"{text}, and the rest of the step{self._other_goods()} by {rest}: {whole} in all."

    def _other_goods(self) -> str:
        """How its holdings changed apart from its trades and any edit, in brackets."""
        if self.was is None:
            return ""
        came = [*_held(self.agent), *(side.gave for side in self.sides)]
        went = [*_held(self.was), *(side.got for side in self.sides)]
        went += [(edit.quantity, edit.good) for edit in self.edits if edit.good]
        taxes = (
            each
            for each in self.step.transfers[self.agent.id]
            if each.kind in explanation.ON_TRADES
        )
        went += [(explanation.received(each, self.agent.id), each.good) for each in taxes]
        balance = explanation.describe_balance(came, went)
        return f" ({balance})" if balance else ""

    def _pairing(self) -> Pairing | None:
        partner = self.agent.partner_id
        if partner is None or all(side.partner_id != partner for side in self.sides):
            return None
        pairing = self.step.pairing(self.agent.id, partner)
        return pairing if pairing and pairing.decision.step < self.step.frame.step else None

    def _passed_over(self, pairing: Pairing) -> str | None:
        others = [
            f"{self.names.of(other)} ({weighed.verdict[:1].lower()}{weighed.verdict[1:]})"
            for weighed in reasons.rank_options(self.step, pairing.decision, pairing.options)
            if (other := weighed.option.partner_id) is not None and other != self.agent.partner_id
        ]
        if others:
            return f"Passed over when they paired: {listed(others)}."
        return (
            "No other partner was among the options when they paired." if pairing.options else None
        )

    def _lacks(self) -> Iterator[str]:
        if self.missing and self.run.is_live:
            yield "Its decision at this step has not been written yet."
        elif self.missing:
            yield "Its decision at this step is missing from the recording."
        if (trades := len(self.step.frame.trades)) > MOST_TRADES:
            yield f"There were {trades:,} trades. Only the last {MOST_TRADES:,} trades are counted."

    def _remarks(self, inferred: bool, *, has_reason: bool, has_gain: bool) -> Iterator[str]:
        if inferred:
            yield "Inferred from the change of state."
        is_read = self.step.level is not None or self.run.debug is None
        if self.decision and is_read and not (has_reason or self.missing or self.is_first):
            yield self.not_kept or "The simulation gave no reason."
        earlier = self.was.utility if self.was else None
        if self.edits and self.agent.utility is not None and self.start is None:
            yield "What the step did to utility cannot be told from what the edit did."
        elif self.edits and earlier is not None and not _same(self.start or 0, earlier):
            change = number((self.start or 0) - earlier, signed=True)
            yield f"The edit changed utility by {change}, which is no part of the step’s gain."
        elif has_gain and self.not_kept:
            yield "The change in utility is all that since the step before, whatever its cause."

    def _no_options(self, decision: DecisionRecord) -> str:
        if decision.alternatives_considered == 0:
            return "None were weighed in this step."
        not_kept = explanation.explain_missing("options", self.step.level, self.run.files)
        return not_kept or "None were recorded."


def _held(agent: PlaybackAgentState) -> list[explanation.Goods]:
    inventories = agent.carrying_inventory, agent.home_inventory
    return [(quantity, good) for held in inventories for good, quantity in held.items()]


def _all_else(agent: PlaybackAgentState) -> PlaybackAgentState:
    """The agent without its states and attributes, and without what it did."""
    return replace(agent, states={}, attributes={}, action=None, intent=None)


def _same(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=1e-12)
