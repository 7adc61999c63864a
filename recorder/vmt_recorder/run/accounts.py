"""The one account of an agent's step, which every front end shows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from vmt_recorder.formats.vmtrec.layout import OPTION_COLUMNS
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.records import DecisionRecord, EventRecord, OptionRecord, TradeRecord
from vmt_recorder.run import explanation
from vmt_recorder.run.events import MOST_TRADES
from vmt_recorder.run.run import Run
from vmt_recorder.wording import number


@dataclass(frozen=True, slots=True)
class Account:
    """`lacks` warns of what it had to do without. `gain` is None where utility did not change."""

    step: int
    agent: PlaybackAgentState
    decision: DecisionRecord | None
    told: explanation.Explanation | None
    missing: bool
    lacks: str | None
    remarks: list[str]
    utility: str | None
    gain: str | None
    options: list[explanation.WeighedOption]
    no_options: str | None


def account_of(run: Run, step: int, agent_id: int) -> Account | None:
    """The agent's account of the step that led to this frame; None if it is not in the frame."""
    recorded = RecordedStep(run, run.frame(step))
    if (agent := recorded.frame.agents.state_of(agent_id)) is None:
        return None
    if run.debug is not None:
        recorded.take_in([*filter(None, [run.debug.decision(step, agent_id)])])
        recorded.options[agent_id] = run.debug.options_at_step(step, agent_id)
    return recorded.account(agent)


def recorded_steps(run: Run, steps: Sequence[int]) -> list["RecordedStep"]:
    """Consecutive steps, ready to give everyone's accounts with far fewer queries."""
    found = {step: RecordedStep(run, run.frame(step)) for step in steps}
    if (debug := run.debug) is not None:
        for step, recorded in found.items():
            recorded.take_in(debug.decisions_at_step(step))
        columns = ("step", "agent_id", *OPTION_COLUMNS)
        for rows in debug.pages.of_agents("options", columns, steps[0], steps[-1]):
            for step, agent_id, *option in rows:
                if step in found:
                    found[step].options[agent_id].append(OptionRecord(*option))
    return list(found.values())


class RecordedStep:
    """What is known of one step. Until `take_in`, that is only what its frame holds."""

    def __init__(self, run: Run, frame: FrameColumns) -> None:
        self.run, self.frame, self.is_read = run, frame, run.debug is None
        self.decisions: dict[int, DecisionRecord] = {}
        self.options: dict[int, list[OptionRecord]] = defaultdict(list)
        self.events: dict[int, list[EventRecord]] = defaultdict(list)
        self.trades: dict[int, list[TradeRecord]] = defaultdict(list)
        for trade in frame.trades[-MOST_TRADES:]:
            for agent_id in {trade.agent1_id, trade.agent2_id}:
                self.trades[agent_id].append(trade)

    def take_in(self, decisions: Sequence[DecisionRecord]) -> None:
        self.is_read, self.decisions = True, {each.agent_id: each for each in decisions}
        for event in self.run.debug.events_at_step(self.frame.step) if self.run.debug else ():
            self.events[event.agent_id].append(event)

    def account(self, agent: PlaybackAgentState) -> Account:
        run, step, trades = self.run, self.frame.step, len(self.frame.trades)
        recorded, options = self.decisions.get(agent.id), self.options[agent.id]
        decision = recorded or explanation.decision_seen_in(agent, step)
        own, events, told = self.trades[agent.id], self.events[agent.id], None
        if decision is not None:
            told = explanation.explain_decision(
                decision, trades=own, events=events, options=options
            )
        level = run.level if self.is_read and run.debug else None
        not_kept = explanation.explain_missing("decisions", level)
        missing = not (not_kept or recorded or step == run.first_step)
        lacks = ["Its decision at this step is missing from the recording."] * missing
        if trades > MOST_TRADES:
            lacks.append(
                f"There were {trades:,} trades. Only the last {MOST_TRADES:,} trades are counted."
            )
        remarks = ["Inferred from the change of state."] if told and told.inferred else []
        if told and not (told.why or missing) and self.is_read:
            remarks.append(not_kept or "The simulation gave no reason.")
        now, gain = agent.utility, recorded and recorded.utility_gain
        if recorded is None and self.is_read and now is not None and step - 1 in run.frame_steps:
            earlier = run.frame(step - 1).agents.state_of(agent.id)
            then = earlier.utility if earlier else None
            gain = None if then is None or then == now else now - then
        was = f"{number(now - gain)} → " if gain and now is not None else ""
        no_options = explanation.explain_missing("options", level) or "None were recorded."
        return Account(
            *(step, agent, recorded, told, missing, " ".join(lacks) or None, remarks),
            utility=None if now is None else was + number(now),
            gain=number(gain, signed=True) if gain else None,
            options=explanation.rank_options(options),
            no_options=no_options if recorded and not options else None,
        )
