"""What a recording holds on one agent's step, read for one agent or for everyone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vmt_recorder.formats.vmtrec.layout import OPTION_COLUMNS
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.comparing import earlier_state
from vmt_recorder.model.flows import changes_apart_from, net_flows
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.records import (
    DecisionRecord,
    EventRecord,
    OptionRecord,
    RecordingLevel,
    TradeRecord,
    TransferRecord,
)
from vmt_recorder.run.events import MOST_TRADES, frame_if_seen
from vmt_recorder.run.explanation import Goods, received
from vmt_recorder.run.run import Run
from vmt_recorder.run.swaps import Holder

_LONGEST_PARTNERSHIP = 5_000
_LAST_PAIRING = """SELECT step FROM steps s WHERE step BETWEEN :first AND :last AND EXISTS (
    SELECT 1 FROM partnerships p WHERE p.step = s.step AND action = 'pair'
    AND agent1_id IN (:one, :other) AND agent2_id IN (:one, :other)
) ORDER BY step DESC LIMIT 1"""


class Population:
    """The agents of a frame, by id. With `everyone`, all are unpacked at once."""

    def __init__(self, frame: FrameColumns, *, everyone: bool = False) -> None:
        self.frame = frame
        states = frame.agents.records() if everyone else ()
        self._known: dict[int, PlaybackAgentState | None] = {each.id: each for each in states}

    def get(self, agent_id: int) -> PlaybackAgentState | None:
        if agent_id not in self._known:
            self._known[agent_id] = self.frame.agents.state_of(agent_id)
        return self._known[agent_id]


class RecordedStep:
    """One step of a run. `before` is None if the frame before it is not known.

    Until `take_in`, it holds only what its frames do, and `level` is None.
    """

    def __init__(self, run: Run, now: Population, before: Population | None = None) -> None:
        self.run, self.frame, self.now, self.before = run, now.frame, now, before
        self.level: RecordingLevel | None = None
        self.decisions: dict[int, DecisionRecord] = {}
        self.options: dict[int, list[OptionRecord]] = defaultdict(list)
        self.events: dict[int, list[EventRecord]] = defaultdict(list)
        self.trades: dict[int, list[TradeRecord]] = defaultdict(list)
        for trade in self.frame.trades[-MOST_TRADES:]:
            for agent_id in {trade.agent1_id, trade.agent2_id}:
                self.trades[agent_id].append(trade)

    def take_in(self, decisions: Sequence[DecisionRecord], events: Sequence[EventRecord]) -> None:
        self.level = self.run.level
        self.decisions = {each.agent_id: self._corrected(each) for each in decisions}
        for event in events:
            self.events[event.agent_id].append(event)

    def _corrected(self, decision: DecisionRecord) -> DecisionRecord:
        """Engine version 1 blamed the quota for a resource that another agent took."""
        if decision.reason != "quota_reached" or self.run.metadata.get("engine_version") != 1:
            return decision
        agents, (x, y) = self.frame.agents, decision.position
        is_taken = (agents.action.equals("collect") & (agents.x == x) & (agents.y == y)).any()
        return replace(decision, reason="lost_resource") if is_taken else decision

    @cached_property
    def transfers(self) -> dict[int | None, list[TransferRecord]]:
        """Those that each agent gave or received."""
        found = defaultdict(list)
        for transfer in self.frame.transfers:
            for agent_id in {transfer.giver_id, transfer.receiver_id}:
                found[agent_id].append(transfer)
        return found

    def edits(self, agent_id: int) -> list[EventRecord]:
        return [event for event in self.events[agent_id] if event.kind == "edit"]

    def collected(self, agent_id: int) -> list[Goods]:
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
        now, was = (
            each.frame.agents.take(each.frame.agents.id == agent_id)
            for each in (self.now, self.before)
        )
        flows = net_flows(now, self.trades[agent_id], self.transfers[agent_id])
        for edit in self.edits(agent_id):
            if edit.good:
                flows[edit.good] = flows.get(edit.good, np.zeros(len(now))) + (edit.quantity or 0)
        changes = changes_apart_from(flows, now, earlier_state(now, was))
        return [(float(units[0]), good) for good, units in changes.items() if units[0] > 0]

    def holder(self, agent_id: int) -> Holder | None:
        """The agent as the step left it."""
        return Holder.of(self.now.get(agent_id), self.run.world.goods)

    def holder_before(self, agent_id: int) -> Holder | None:
        """The agent as it was when it decided: after any outside edit, and any gift."""
        edited = self.holder_edited(agent_id)
        gifts = [each for each in self.transfers[agent_id] if each.kind == "gift"]
        came = [(each.good, received(each, agent_id)) for each in gifts]
        goods = self.run.world.goods
        return edited and edited.given(*(sum(n for g, n in came if g == good) for good in goods))

    def holder_edited(self, agent_id: int) -> Holder | None:
        """The agent as the step found it: after any outside edit."""
        goods, edits = self.run.world.goods, self.edits(agent_id)
        holder = Holder.of(self.before.get(agent_id) if self.before else None, goods)
        if holder is None or any(edit.good is None for edit in edits):
            return None
        return holder.given(*(sum(e.quantity or 0 for e in edits if e.good == g) for g in goods))

    def pairing(self, agent_id: int, partner_id: int) -> "Pairing | None":
        """How these two partners came together, if that is recorded."""
        debug, step = self.run.debug, self.frame.step
        if debug is None or self.level is None:
            return None
        span = {"first": step - _LONGEST_PARTNERSHIP, "last": step}
        paired = debug.pages.integer(_LAST_PAIRING, span | {"one": agent_id, "other": partner_id})
        if paired is None or (self.run.lacks.lost | self.run.lacks.undecided).within(paired, step):
            return None
        decision = debug.decision(paired, agent_id)
        return Pairing(decision, debug.options_at_step(paired, agent_id)) if decision else None


@dataclass(frozen=True, slots=True)
class Pairing:
    """An agent's decision at the step at which it paired, and what it weighed then."""

    decision: DecisionRecord
    options: list[OptionRecord]


def recorded_step(run: Run, step: int, agent_id: int) -> RecordedStep:
    """A step, with the decision and the options of one agent."""
    recorded = RecordedStep(run, Population(run.frame(step)), _before(run, step, everyone=False))
    if (debug := run.debug) is not None:
        decision = debug.decision(step, agent_id)
        recorded.take_in([decision] if decision else [], debug.events_at_step(step))
        recorded.options[agent_id] = debug.options_at_step(step, agent_id)
    return recorded


def recorded_steps(run: Run, steps: Sequence[int]) -> Iterator[RecordedStep]:
    """Consecutive steps with everyone's decisions and options, in far fewer queries."""
    debug, columns = run.debug, ("step", "agent_id", *OPTION_COLUMNS)
    options: dict[int, dict[int, list[OptionRecord]]] = defaultdict(lambda: defaultdict(list))
    for rows in debug.pages.of_agents("options", columns, steps[0], steps[-1]) if debug else ():
        for step, agent_id, *option in rows:
            options[step][agent_id].append(OptionRecord(*option))
    before = _before(run, steps[0], everyone=True)
    for step in steps:
        now = Population(run.frame(step), everyone=True)
        follows = before and before.frame.step == step - 1 and step - 1 not in run.unseen
        recorded = RecordedStep(run, now, before if follows else None)
        if debug is not None:
            recorded.take_in(debug.decisions_at_step(step), debug.events_at_step(step))
            recorded.options = options[step]
        yield recorded
        before = now


def _before(run: Run, step: int, *, everyone: bool) -> Population | None:
    frame = frame_if_seen(run, step - 1)
    return None if frame is None else Population(frame, everyone=everyone)
