"""Read everything recorded about one step, in order to explain what its agents did."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vmt_recorder.accounts.links import IncomingLinks
from vmt_recorder.accounts.sentences import GoodAmount, amounts_received
from vmt_recorder.economics.swaps import Consumer
from vmt_recorder.formats.vmtrec.layout import OPTION_COLUMNS
from vmt_recorder.model.agent_changes import align_earlier_state
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.flows import net_flows, unexplained_changes
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.records import (
    DecisionRecord,
    EventRecord,
    OptionRecord,
    RecordingLevel,
    TradeRecord,
    TransferRecord,
)
from vmt_recorder.run.events import MAX_TRADES_SHOWN, frame_if_readable
from vmt_recorder.run.reader import RunReader

_MAX_PARTNERSHIP_STEPS = 5_000
_LAST_PAIRING_SQL = """SELECT step FROM steps s WHERE step BETWEEN :first AND :last AND EXISTS (
    SELECT 1 FROM partnerships p WHERE p.step = s.step AND action = 'pair'
    AND agent1_id IN (:one, :other) AND agent2_id IN (:one, :other)
) ORDER BY step DESC LIMIT 1"""


class AgentLookup:
    """Looks up a frame's agents by id. With `everyone`, it decodes them all up front."""

    def __init__(self, frame: FrameColumns, *, everyone: bool = False) -> None:
        self.frame = frame
        states = frame.agents.records() if everyone else ()
        self._cache: dict[int, PlaybackAgentState | None] = {each.id: each for each in states}

    def get(self, agent_id: int) -> PlaybackAgentState | None:
        if agent_id not in self._cache:
            self._cache[agent_id] = self.frame.agents.state_of(agent_id)
        return self._cache[agent_id]

    @cached_property
    def incoming_links(self) -> IncomingLinks:
        """The frame's links, indexed by the agent that they lead to."""
        return IncomingLinks(self.frame.agents)


class RecordedStep:
    """The frames, decisions, events and trades of one step.

    `before` is None if the previous frame is not recorded. `level` is None until `add_records` has
    supplied the data from the `.vmtrec`.
    """

    def __init__(self, run: RunReader, now: AgentLookup, before: AgentLookup | None = None) -> None:
        self.run, self.frame, self.now, self.before = run, now.frame, now, before
        self.level: RecordingLevel | None = None
        self.decisions: dict[int, DecisionRecord] = {}
        self.options: dict[int, list[OptionRecord]] = defaultdict(list)
        self.events: dict[int, list[EventRecord]] = defaultdict(list)
        self.trades: dict[int, list[TradeRecord]] = defaultdict(list)
        for trade in self.frame.trades[-MAX_TRADES_SHOWN:]:
            for agent_id in {trade.agent1_id, trade.agent2_id}:
                self.trades[agent_id].append(trade)

    def add_records(
        self, decisions: Sequence[DecisionRecord], events: Sequence[EventRecord]
    ) -> None:
        """Attach the step's decisions and events, once they have been read from the `.vmtrec`."""
        self.level = self.run.level
        self.decisions = {each.agent_id: self._corrected(each) for each in decisions}
        for event in events:
            self.events[event.agent_id].append(event)

    def _corrected(self, decision: DecisionRecord) -> DecisionRecord:
        """Fix a reason from engine version 1, which blamed the quota if a rival took a resource."""
        if decision.reason != "quota_reached" or self.run.metadata.get("engine_version") != 1:
            return decision
        agents, (x, y) = self.frame.agents, decision.position
        is_taken = (agents.action.equals("collect") & (agents.x == x) & (agents.y == y)).any()
        return replace(decision, reason="lost_resource") if is_taken else decision

    @cached_property
    def transfers(self) -> dict[int | None, list[TransferRecord]]:
        """The transfers that each agent gave or received, by agent id."""
        found = defaultdict(list)
        for transfer in self.frame.transfers:
            for agent_id in {transfer.giver_id, transfer.receiver_id}:
                found[agent_id].append(transfer)
        return found

    def outside_edits(self, agent_id: int) -> list[EventRecord]:
        """List the changes that code outside the simulation made to the agent before this step."""
        return [event for event in self.events[agent_id] if event.kind == "edit"]

    def collected(self, agent_id: int) -> list[GoodAmount]:
        """Return what an agent collected in this step. Empty if that is not known.

        Version 1.1 counted transfers into its `collect` events. So wherever the agent had one, the
        amounts are worked out again from its holdings.
        """
        if not self.transfers[agent_id]:
            events = (each for each in self.events[agent_id] if each.kind == "collect")
            return [(each.quantity, each.good) for each in events if each.good]
        # Without the events of a .vmtrec, an outside edit could pass for a harvest.
        if self.before is None or agent_id not in self.decisions:
            return []
        tables = self.frame.agents, self.before.frame.agents
        now, was = (agents.take(agents.id == agent_id) for agents in tables)
        flows = net_flows(now, self.trades[agent_id], self.transfers[agent_id])
        for edit in self.outside_edits(agent_id):
            if edit.good:
                flows[edit.good] = flows.get(edit.good, np.zeros(len(now))) + (edit.quantity or 0)
        changes = unexplained_changes(flows, now, align_earlier_state(now, was))
        return [(float(units[0]), good) for good, units in changes.items() if units[0] > 0]

    def consumer_after(self, agent_id: int) -> Consumer | None:
        """Return the agent's preference and goods at the end of the step."""
        return Consumer.from_agent(self.now.get(agent_id), self.run.world.goods)

    def consumer_at_decision(self, agent_id: int) -> Consumer | None:
        """Return the agent's preference and goods when it decided, after any gifts of the step."""
        consumer = self.consumer_at_start(agent_id)
        gifts = [each for each in self.transfers[agent_id] if each.kind == "gift"]
        return consumer and consumer.plus(amounts_received(gifts, agent_id), self.run.world.goods)

    def consumer_at_start(self, agent_id: int) -> Consumer | None:
        """Return the agent's preference and goods as the step began, or None if not known.

        The goods include any that code outside the simulation gave or took just before the step.
        """
        goods, edits = self.run.world.goods, self.outside_edits(agent_id)
        consumer = Consumer.from_agent(self.before.get(agent_id) if self.before else None, goods)
        if consumer is None or any(edit.good is None for edit in edits):
            return None
        return consumer.plus([(edit.quantity, edit.good) for edit in edits if edit.good], goods)

    def find_pairing(self, agent_id: int, partner_id: int) -> "Pairing | None":
        """Return the decision with which an agent last paired with this partner, if recorded."""
        debug, step = self.run.debug, self.frame.step
        if debug is None or self.level is None:
            return None
        first = step - _MAX_PARTNERSHIP_STEPS
        values = {"first": first, "last": step, "one": agent_id, "other": partner_id}
        paired = debug.pages.read_integer(_LAST_PAIRING_SQL, values)
        missing = self.run.coverage.gaps | self.run.coverage.without_decisions
        if paired is None or missing.within(paired, step):
            return None
        decision = debug.decision(paired, agent_id)
        return Pairing(decision, debug.options_at_step(paired, agent_id)) if decision else None


@dataclass(frozen=True, slots=True)
class Pairing:
    """An agent's decision at the step when it paired, and the options that it weighed then."""

    decision: DecisionRecord
    options: list[OptionRecord]


def read_step(run: RunReader, step: int, agent_id: int) -> RecordedStep:
    """Read a step with the decision and options of one agent."""
    recorded = RecordedStep(run, AgentLookup(run.frame(step)), previous_agents(run, step))
    if (debug := run.debug) is not None:
        decision = debug.decision(step, agent_id)
        recorded.add_records([decision] if decision else [], debug.events_at_step(step))
        recorded.options[agent_id] = debug.options_at_step(step, agent_id)
    return recorded


def read_steps(run: RunReader, steps: Sequence[int]) -> Iterator[RecordedStep]:
    """Read consecutive steps with every agent's decisions and options, in few queries."""
    debug, columns = run.debug, ("step", "agent_id", *OPTION_COLUMNS)
    options: dict[int, dict[int, list[OptionRecord]]] = defaultdict(lambda: defaultdict(list))
    if debug is not None:
        for rows in debug.pages.read_agent_pages("options", columns, steps[0], steps[-1]):
            for step, agent_id, *option in rows:
                options[step][agent_id].append(OptionRecord(*option))
    before = previous_agents(run, steps[0], everyone=True)
    for step in steps:
        now = AgentLookup(run.frame(step), everyone=True)
        follows = before and before.frame.step == step - 1 and step - 1 not in run.gaps
        recorded = RecordedStep(run, now, before if follows else None)
        if debug is not None:
            recorded.add_records(debug.decisions_at_step(step), debug.events_at_step(step))
            recorded.options = options[step]
        yield recorded
        before = now


def previous_agents(run: RunReader, step: int, *, everyone: bool = False) -> AgentLookup | None:
    """Return the agents of the step before, if readable. `everyone` decodes them all at once."""
    frame = frame_if_readable(run, step - 1)
    return None if frame is None else AgentLookup(frame, everyone=everyone)
