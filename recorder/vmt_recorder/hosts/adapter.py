"""The seam between the recorder and a simulator."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, SupportsFloat, TypeVar

import numpy as np

from vmt_recorder.hosts.inference import counterparts, with_inferred_actions
from vmt_recorder.hosts.interception import Detour, Undo, intercept
from vmt_recorder.model.capture import Choice, DecisionColumns, OptionColumns, earlier_state
from vmt_recorder.model.columns import AgentColumns, FrameColumns, ResourceColumns
from vmt_recorder.model.frames import PlaybackAgentState, PlaybackResourceState
from vmt_recorder.model.records import (
    INFERRED,
    REPORTED,
    OptionRecord,
    Phase,
    RecordingLevel,
    TradeRecord,
    known_action,
)
from vmt_recorder.model.values import Coded, absent_column, id_column, optional_text, text_of

T = TypeVar("T")


class Reading(NamedTuple):
    """What an adapter saw after one step."""

    frame: FrameColumns
    decisions: DecisionColumns | None = None
    options: OptionColumns | None = None


class HostAdapter(ABC):
    """Tells the recorder how to read one kind of simulation. Only `agents` is required.

    Its methods are called when recording starts and after every step. They must not change the
    simulation or draw from its random stream.
    """

    step_method = "step"
    """The name of the simulation's method that takes one step."""

    _gains_are_collections = False
    _report: Callable[[str, Exception], None] = staticmethod(lambda what, error: None)

    def __init__(self, host: Any) -> None:
        self.host = host

    @abstractmethod
    def agents(self) -> Iterable[PlaybackAgentState]:
        """The agents now alive. Where `action` is left None, it is inferred from what changed."""

    def resources(self) -> Iterable[PlaybackResourceState]:
        return ()

    def trades(self) -> Iterable[TradeRecord]:
        """The trades of the latest step. The recorder fills in their `step`."""
        return ()

    def reasons(self) -> Mapping[int, str]:
        """Why each agent acted as it did in the latest step, by its id."""
        return {}

    def options(self) -> Mapping[int, Sequence[OptionRecord]]:
        """What each agent weighed in the latest step, best first. Asked from FULL_DEBUG up."""
        return {}

    def phase(self) -> Phase | None:
        return None

    def metadata(self) -> Mapping[str, Any]:
        """Such as `scenario_name`, `seed`, `grid_width`, `grid_height` and `goods`."""
        return {}

    def steps_taken(self) -> int | None:
        """The simulation's own count of steps, if it keeps one."""
        return None

    def traced_functions(self) -> Iterable[tuple[object, str]]:
        """What TRACE listens to: each a module or class, and the name of a function in it."""
        return ()

    # What follows is for the recorder and its own adapters, which read straight into columns.

    def _attach(self, detour: Detour, level: RecordingLevel) -> Undo:
        return intercept(self.host, self.step_method, detour)

    def _look_before_step(self) -> AgentColumns | None:
        """The agents as a step finds them, if that may differ from how the last one left them."""
        return None

    def _agent_columns(self) -> AgentColumns:
        agents = sorted(self.agents(), key=lambda agent: agent.id)
        try:
            return AgentColumns.from_states(agents)
        except (TypeError, ValueError) as error:
            columns = AgentColumns.from_states([_with_numeric_attributes(a) for a in agents])
            self._report("Reading an attribute that is not a number", error)
            return columns

    def _optional(self, what: str, read: Callable[[], T]) -> T | None:
        """Read something that a frame can do without."""
        try:
            return read()
        except Exception as error:
            self._report(f"Reading {what}", error)
            return None

    def _resource_columns(self) -> ResourceColumns:
        return ResourceColumns.from_states(list(self.resources()))

    def _trades(
        self, step: int, agents: AgentColumns, earlier: AgentColumns
    ) -> Iterable[TradeRecord]:
        return (trade_record(step, trade) for trade in self.trades())

    def _read(self, step: int, before: AgentColumns | None, level: RecordingLevel) -> Reading:
        """Read the world and, unless `before` is None, the step that led to it."""
        agents = self._agent_columns()
        if len(np.unique(agents.id)) < len(agents):
            raise ValueError("two agents have the same id")
        words, agents = agents.action, replace(agents, action=agents.action.map(known_action))
        if before is None:
            return Reading(self._frame(step, agents, ()))
        earlier = earlier_state(agents, before)
        trades = tuple(self._trades(step, agents, earlier))
        acted = with_inferred_actions(
            agents, earlier, trades, gains_are_collections=self._gains_are_collections
        )
        frame = self._frame(step, acted, trades)
        if level < RecordingLevel.ECONOMIC:
            return Reading(frame)
        decisions = DecisionColumns(
            Coded.of(self._choices(acted, words.tolist())),
            id_column(counterparts(acted, earlier, trades)),
            absent_column(len(agents)),
            absent_column(len(agents)),
        )
        if level < RecordingLevel.FULL_DEBUG:
            return Reading(frame, decisions)
        return Reading(frame, decisions, self._optional("options", lambda: self._options(agents)))

    def _options(self, agents: AgentColumns) -> OptionColumns | None:
        weighed = self.options()
        return (
            OptionColumns.of([weighed.get(a, ()) for a in agents.id.tolist()]) if weighed else None
        )

    def _choices(self, agents: AgentColumns, words: list[str | None]) -> list[Choice]:
        """`words` are the host's own for what each agent did. One that is not ours is a reason."""
        given = self._optional("reasons", lambda: dict(self.reasons())) or {}
        reasons = [optional_text(given.get(agent)) for agent in agents.id.tolist()]
        rows = zip(agents.action.tolist(), agents.intent.tolist(), reasons, words, strict=True)
        return [
            Choice(
                str(action),
                intent,
                why or (None if known_action(word) else word),
                None,
                REPORTED if word or why else INFERRED,
            )
            for action, intent, why, word in rows
        ]

    def _frame(
        self, step: int, agents: AgentColumns, trades: tuple[TradeRecord, ...]
    ) -> FrameColumns:
        phase = self.phase()
        if phase is not None:
            phase = Phase(text_of(phase.name), bool(phase.forage), bool(phase.trade))
        return FrameColumns(step, agents, self._resource_columns().in_order(), trades, phase)


def _with_numeric_attributes(agent: PlaybackAgentState) -> PlaybackAgentState:
    numeric = {name: n for name, n in agent.attributes.items() if isinstance(n, SupportsFloat)}
    return replace(agent, attributes=numeric)


class ColumnAdapter(HostAdapter):
    """An adapter of our own, which reads its host straight into columns."""

    @abstractmethod
    def _agent_columns(self) -> AgentColumns: ...

    def agents(self) -> Iterable[PlaybackAgentState]:
        return self._agent_columns().states()


_TRADE_NUMBERS = [
    *(f"agent{n}_utility_{when}" for n in (1, 2) for when in ("before", "after")),
    *(f"quantity_from_agent{n}" for n in (1, 2)),
]


def trade_record(step: int, trade: Any) -> TradeRecord:
    """A plain copy of anything that has the fields of a `TradeRecord`."""
    numbers: list[Any] = [getattr(trade, name, None) for name in _TRADE_NUMBERS]
    first, second = id_column([trade.agent1_id, trade.agent2_id]).tolist()
    plain: list[Any] = [n if n is None or type(n) is int else float(n) for n in numbers]
    plain.append(text_of(getattr(trade, "source", REPORTED)))
    goods = text_of(trade.good_from_agent1), text_of(trade.good_from_agent2)
    return TradeRecord(step, first, second, *goods, *plain)
