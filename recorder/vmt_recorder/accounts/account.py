"""Put together an account: the sentences that explain what one agent did in a step, and why."""

import math
from collections.abc import Iterator

from vmt_recorder.accounts import reasons, sentences
from vmt_recorder.accounts.contents import Account, StepLink
from vmt_recorder.accounts.links import LinkList, describe_link_changes, link_changes, list_links
from vmt_recorder.accounts.recorded_step import (
    AgentLookup,
    Pairing,
    RecordedStep,
    previous_agents,
    read_step,
)
from vmt_recorder.accounts.value_changes import (
    NOTHING_CHANGED,
    ValueChange,
    changes_between,
    describe_changes,
    describe_quiet_step,
    format_values,
    holding_changes,
    is_unchanged,
)
from vmt_recorder.economics.market import TAX_KINDS
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.records import INFERRED, DecisionRecord
from vmt_recorder.model.world import metadata_names
from vmt_recorder.run.events import MAX_TRADES_SHOWN
from vmt_recorder.run.reader import RunReader
from vmt_recorder.wording import format_number, format_position, format_total, join_words

_VALUES_TITLE = "States and attributes"


def read_account(run: RunReader, step: int, agent_id: int) -> Account | None:
    """Explain what an agent did in `step` and why. Return None if it is not in that frame."""
    recorded = read_step(run, step, agent_id)
    agent = recorded.now.get(agent_id)
    return build_account(recorded, agent) if agent else None


def account_from_frame(run: RunReader, frame: FrameColumns, agent: PlaybackAgentState) -> Account:
    """Explain an agent's step from frames alone, to show while its decision is loading."""
    # Without a .vmtplay, the frame before would come from the file that is being waited for.
    before = previous_agents(run, frame.step) if run.has_playback else None
    return build_account(RecordedStep(run, AgentLookup(frame), before), agent)


def build_account(step: RecordedStep, agent: PlaybackAgentState) -> Account:
    """Explain what an agent did and why, from a step whose records have already been read."""
    return _AccountBuilder(step, agent).account()


def agent_heading(run: RunReader, agent_id: int) -> str:
    """Return a heading with an agent's name and id: "Ann (agent 0)", "Firm 3" or "Agent 3"."""
    names = run.names
    return names.with_id(agent_id) if names.unique_name(agent_id) else names.title(agent_id)


def describe_place(run: RunReader, agent: PlaybackAgentState) -> str | None:
    """Return an agent's position as text, or None if it has none or the recorder chose it."""
    if agent.x is None or run.metadata.get("laid_out"):
        return None
    return format_position(agent.x, agent.y, brief=True)


class _AccountBuilder:
    """Writes the sentences that explain what one agent did in one step, and why."""

    def __init__(self, step: RecordedStep, agent: PlaybackAgentState) -> None:
        self.step, self.run, self.agent, self.names = step, step.run, agent, step.run.names
        self.previous = step.before.get(agent.id) if step.before else None
        self.recorded = step.decisions.get(agent.id)
        self.decision = self.recorded or self._decision_from_frames()
        self.trades, self.edits = step.trades[agent.id], step.outside_edits(agent.id)
        self.taxes = [each for each in step.transfers[agent.id] if each.kind in TAX_KINDS]
        self.sides = [sentences.trade_side(trade, agent.id) for trade in self.trades]
        self.why_no_reason = sentences.explain_not_recorded("decisions", step.level, self.run.files)
        self.is_first = step.frame.step == self.run.first_step
        self.missing = not (self.why_no_reason or self.recorded or self.is_first)
        calls = metadata_names(self.run.metadata, "calls")
        self.quoted_attributes = {call.partition(":")[0] for call in calls}
        """Attributes drawn as quotes beside agents. Reasons mention them, so changes need not."""
        self.start_utility, self.changes = self._utility_at_start(), self._value_changes()
        self.link_changes = link_changes(self.previous, agent) if self.previous else []
        self.has_place = agent.x is not None and self.run.has_space
        action = self.decision.decision_type if self.decision else "idle"
        self.only_changed_state = not self.has_place and action in ("idle", "move")
        """Whether the agent has no position and no action, so only its values are described."""

    def account(self) -> Account:
        """Return the whole explanation: the action, its reason, the options and the gain."""
        step, agent, recorded = self.step, self.agent, self.recorded
        now, start, options = agent.utility, self.start_utility, step.options[agent.id]
        gain = None if now is None or start is None or _is_close(now, start) else now - start
        why, pairing = recorded and reasons.describe_reason(step, recorded), self._earlier_pairing()
        rejected = pairing and self._rejected_partners(pairing)
        details = self._trade_terms(), self._gain_from_trade(), rejected
        # A trade that the simulation reported is no guess, even if it named no decision.
        has_reported_trades = self.trades and all(each.source != INFERRED for each in self.trades)
        inferred = bool(recorded and recorded.source == INFERRED and not has_reported_trades)
        is_exact = "attributes" in self.run.exact_fields(step.frame.step)
        utility = f"{format_number(start)} → {format_number(now)}" if gain else format_number(now)
        paired = pairing and pairing.decision.step
        quiet = None if self.has_place else describe_quiet_step(self.previous, agent, self.changes)
        return Account(
            step=step.frame.step,
            agent=agent,
            decision=recorded,
            what=" ".join(self._action_sentences()) or quiet,
            why=why or None,
            details=[detail for detail in details if detail],
            links=[StepLink(f"Go to step {paired:,}, when they paired", paired)] if paired else [],
            inferred=inferred,
            missing=self.missing,
            omission=" ".join(self._describe_missing_data()) or None,
            footnotes=list(self._footnotes(inferred, has_reason=bool(why), has_gain=bool(gain))),
            utility=None if now is None else utility,
            gain=format_number(gain, signed=True) if gain else None,
            options=reasons.rank_options(step, recorded, options) if recorded else [],
            no_options=None if options or inferred else self._why_no_options(),
            changes=self.changes,
            values=format_values(agent, self.changes or []),
            values_title=_VALUES_TITLE if is_exact else f"{_VALUES_TITLE}, at the latest snapshot",
            link_changes=self.link_changes,
            link_lists=self._link_lists(),
        )

    def _link_lists(self) -> list[LinkList]:
        step = self.step
        if not (step.frame.agents.links or self.link_changes):
            return []
        incoming = step.now.incoming_links, step.before.incoming_links if step.before else None
        return [*list_links(self.agent, self.link_changes, *incoming, self.names)]

    def _value_changes(self) -> list[ValueChange] | None:
        """List the states and attributes that the step changed, or return None if unknown."""
        step = self.step.frame.step
        if self.step.before is None:
            return None
        if self.previous is None:
            return []
        is_exact = all("attributes" in self.run.exact_fields(each) for each in (step - 1, step))
        return changes_between(self.previous, self.agent) if is_exact else None

    def _decision_from_frames(self) -> DecisionRecord | None:
        """Rebuild the decision from the frames when no `.vmtrec` has it. It has no reason."""
        agent, partner = self.agent, self.agent.partner_id
        if agent.action is None:
            return None
        if agent.action == "unpair" and self.previous is not None:
            partner = self.previous.partner_id
        return DecisionRecord(
            *(self.step.frame.step, agent.id, (agent.x, agent.y), {}, {}, agent.utility),
            decision_type=agent.action,
            target_position=agent.target,
            trade_partner_id=partner,
            intent=agent.intent,
        )

    def _action_sentences(self) -> Iterator[str]:
        """Yield a sentence for each thing that the agent did, or that befell it, in the step."""
        agent, previous, decision = self.agent, self.previous, self.decision
        is_newborn = self.step.before is not None and previous is None
        if is_newborn:
            place = describe_place(self.run, agent)
            yield f"Was born, and is at {place}." if place else "Was born."
        yield from self._rule_changes()
        others = [each for each in self.step.transfers[agent.id] if each.kind not in TAX_KINDS]
        yield from sentences.describe_transfers(others, agent.id, self.names)
        if self.trades:
            yield sentences.describe_trades(
                self.trades, agent.id, self.names, self.run.trading.money
            )
        elif decision and not (is_newborn and decision.decision_type == "idle"):
            yield from self._describe_decision(decision)
            is_new = previous and agent.partner_id != previous.partner_id and not self.edits
            if is_new and agent.partner_id is not None and decision.decision_type != "pair":
                yield f"Also paired with {self.names.mention(agent.partner_id)}."
        elif self.is_first:
            yield "The recording starts here."
        yield from sentences.describe_transfers(self.taxes, agent.id, self.names)
        yield from self._describe_changes()
        if self.edits:
            yield sentences.describe_edits(self.edits)

    def _describe_changes(self) -> Iterator[str]:
        """Yield sentences on the links and values that changed, links first as they are rarer."""
        agent, previous = self.agent, self.previous
        if previous and previous.x is not None and agent.x is None:
            yield "It no longer has a position."
        yield from describe_link_changes(self.link_changes, self.names)
        changes = [each for each in self.changes or () if each.name not in self.quoted_attributes]
        is_explained = self.trades or self.step.transfers[agent.id] or self.edits
        if previous and self.only_changed_state and not is_explained:
            changes = holding_changes(previous, agent) + changes
        yield from describe_changes(changes)

    def _rule_changes(self) -> Iterator[str]:
        """Name this step's rule changes that affect the agent or that gave or took its goods."""
        gifted = any(each.kind == "gift" for each in self.step.transfers[self.agent.id])
        for change in self.run.changes:
            is_now = change.step == self.step.frame.step
            if is_now and (change.affects(self.agent.kind) or (gifted and not change.settings)):
                yield f"The change “{change.name}” took effect."

    def _describe_decision(self, decision: DecisionRecord) -> Iterator[str]:
        """Yield the sentence, if one is needed, on what the agent did in a step with no trade."""
        step, agent = self.step, self.agent
        facts = reasons.TemplateFacts(step, decision, step.consumer_after)
        if decision.decision_type == "collect":
            action = sentences.describe_collection(step.collected(agent.id), decision)
        else:
            action = sentences.describe_action(decision, step.events[agent.id], self.names)
        has_changes = self.changes or self.link_changes
        has_values = agent.states or agent.attributes or agent.links or has_changes
        if decision.reason and (from_template := facts.render("deeds")):
            yield from_template
        elif self.only_changed_state:
            return
        elif action != sentences.STOOD_STILL or self.quoted_attributes or not has_values:
            yield action
        elif not (has_changes or self.step.transfers[agent.id]):
            is_same = is_unchanged(self.previous, agent, self.changes)
            yield NOTHING_CHANGED if is_same else action

    def _utility_at_start(self) -> float | None:
        """Return the utility that the step began with, after changes made outside the model."""
        now, earlier = self.agent.utility, self.previous.utility if self.previous else None
        gain = self.recorded.utility_gain if self.recorded else None
        start = None if now is None or gain is None else now - gain
        if not self.edits:
            return earlier if self.recorded is None else start
        if consumer := self.step.consumer_at_start(self.agent.id):
            return consumer.utility
        # A simulation may notice a gift only in its next step, which then seems to earn it.
        unnoticed = start is not None and earlier is not None and _is_close(start, earlier)
        return None if unnoticed and any(edit.good for edit in self.edits) else start

    def _trade_terms(self) -> str | None:
        """Compare the price with both sides' rates of substitution, if there was just one trade."""
        # Producers make one good in order to sell it, so their rates before the trade say nothing.
        if len(self.trades) != 1 or self.run.market.has_production:
            return None
        (trade,) = self.trades
        after = [self.step.consumer_after(each) for each in (trade.agent1_id, trade.agent2_id)]
        return sentences.describe_terms(trade, after, self.run.world.goods, self.names)

    def _gain_from_trade(self) -> str | None:
        """Say how much of the step's utility change came from trading, if not all of it did."""
        gains = [side.gain for side in self.sides if side.gain is not None]
        is_known = gains and len(gains) == len(self.sides)
        if not is_known or len(self.step.frame.trades) > MAX_TRADES_SHOWN:
            return None
        traded, start, now = sum(gains), self.start_utility, self.agent.utility
        traded = 0 if now is not None and _is_close(now + traded, now) else traded
        text = f"Trading changed utility by {format_total(traded, signed=True)}"
        if now is None or start is None:
            return f"{text}." if self.step.level or not self.run.debug else None
        if _is_close(start + traded, now):
            return None
        whole, rest = (format_number(now - start - part, signed=True) for part in (0, traded))
        goods = self._other_holding_changes()
        return f"{text}, and the rest of the step{goods} by {rest}: {whole} in all."

    def _other_holding_changes(self) -> str:
        """Describe, in brackets, the agent's change of goods apart from trades, taxes and edits.

        An edit is a change made between steps by code outside the simulation.
        """
        if self.previous is None:
            return ""
        gained = [*_holdings(self.agent), *(side.gave for side in self.sides)]
        spent = [*_holdings(self.previous), *(side.got for side in self.sides)]
        spent += [(edit.quantity, edit.good) for edit in self.edits if edit.good]
        spent += sentences.amounts_received(self.taxes, self.agent.id)
        balance = sentences.describe_balance(gained, spent)
        return f" ({balance})" if balance else ""

    def _earlier_pairing(self) -> Pairing | None:
        """Return the decision, at an earlier step, to pair with the partner just traded with."""
        partner = self.agent.partner_id
        if partner is None or all(side.partner_id != partner for side in self.sides):
            return None
        pairing = self.step.find_pairing(self.agent.id, partner)
        return pairing if pairing and pairing.decision.step < self.step.frame.step else None

    def _rejected_partners(self, pairing: Pairing) -> str | None:
        """Say which other partners the agent passed over when it paired, and why."""
        others = [
            f"{self.names.mention(other)} ({weighed.verdict[:1].lower()}{weighed.verdict[1:]})"
            for weighed in reasons.rank_options(self.step, pairing.decision, pairing.options)
            if (other := weighed.option.partner_id) is not None and other != self.agent.partner_id
        ]
        if not pairing.options:
            return None
        if others:
            return f"Passed over when they paired: {join_words(others)}."
        return "No other partner was among the options when they paired."

    def _describe_missing_data(self) -> Iterator[str]:
        if self.missing and self.run.is_live:
            yield "Its decision at this step has not been written yet."
        elif self.missing:
            yield "Its decision at this step is missing from the recording."
        if (trades := len(self.step.frame.trades)) > MAX_TRADES_SHOWN:
            yield f"There were {trades:,} trades."
            yield f"Only the last {MAX_TRADES_SHOWN:,} trades are counted."

    def _footnotes(self, inferred: bool, *, has_reason: bool, has_gain: bool) -> Iterator[str]:
        """Yield caveats on the explanation, such as that the action was only inferred."""
        if inferred and not self.only_changed_state:
            yield "Inferred from the change of state."
        is_loaded = self.step.level is not None or self.run.debug is None
        if self.decision and is_loaded and not (has_reason or self.missing or self.is_first):
            yield self.why_no_reason or "The simulation gave no reason."
        start, earlier = self.start_utility, self.previous.utility if self.previous else None
        if self.edits and self.agent.utility is not None and start is None:
            yield "What the step did to utility cannot be told from what the edit did."
        elif self.edits and earlier is not None and not _is_close(start or 0, earlier):
            change = format_number((start or 0) - earlier, signed=True)
            yield f"The edit changed utility by {change}, which is no part of the step’s gain."
        elif has_gain and self.why_no_reason:
            yield "The change in utility is all that since the step before, whatever its cause."

    def _why_no_options(self) -> str | None:
        """Say why there is no list of the options that the agent weighed."""
        if self.recorded is None:
            return None
        if self.recorded.alternatives_considered == 0:
            return "None were weighed in this step."
        why_none = sentences.explain_not_recorded("options", self.step.level, self.run.files)
        return why_none or "None were recorded."


def _holdings(agent: PlaybackAgentState) -> list[sentences.GoodAmount]:
    """List the (quantity, good) pairs that the agent carries or has at home."""
    inventories = agent.carrying_inventory, agent.home_inventory
    return [(quantity, good) for held in inventories for good, quantity in held.items()]


def _is_close(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=1e-12)
