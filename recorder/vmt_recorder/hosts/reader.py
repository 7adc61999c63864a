"""Reading a host into columns: what the recorder asks of every kind of simulation."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from vmt_recorder.hosts.inference import counterparts, with_inferred_actions
from vmt_recorder.hosts.interception import Detour, Undo, intercept
from vmt_recorder.hosts.repeated_ids import ADDED_TO_A_REPEAT, distinct_ids
from vmt_recorder.model.capture import Choice, DecisionColumns, OptionColumns, earlier_state
from vmt_recorder.model.columns import (
    NO_EDGES,
    AgentColumns,
    EdgeColumns,
    FrameColumns,
    ResourceColumns,
)
from vmt_recorder.model.records import (
    INFERRED,
    REPORTED,
    OptionRecord,
    Phase,
    RecordingLevel,
    TradeRecord,
    known_action,
)
from vmt_recorder.model.values import (
    Coded,
    absent_column,
    id_column,
    optional_text,
    storable_number,
    text_of,
)

T = TypeVar("T")

Report = Callable[[str, Exception | None], None]
"""Takes what is being left out of the recording, as a sentence, and the error that caused it."""


class Reading(NamedTuple):
    """What a reader saw after one step."""

    frame: FrameColumns
    decisions: DecisionColumns | None = None
    options: OptionColumns | None = None


class HostReader(ABC):
    """The recorder's own side of an adapter. Users subclass `HostAdapter`, and never this.

    The methods that `HostAdapter` also has mean the same here.
    """

    step_method = "step"
    default_level = RecordingLevel.ECONOMIC
    unknown: tuple[str, ...] = ()
    """The counts of a step's summary that this host does not give."""
    metadata_changed = False
    """Set when `metadata` has something new to say, and cleared when that has been stored."""
    gains_are_collections = False
    """Whether an agent that only gained goods is taken to have collected them."""

    def __init__(self, host: Any) -> None:
        self.host = host
        self.report: Report = lambda what, error: None
        self._ids_checked = b""

    @property
    def name(self) -> str:
        """What to call it in an error."""
        return "reading it"

    @abstractmethod
    def metadata(self) -> Mapping[str, Any]: ...

    @abstractmethod
    def steps_taken(self) -> int | None: ...

    @abstractmethod
    def phase(self) -> Phase | None: ...

    @abstractmethod
    def traced_functions(self) -> Iterable[tuple[object, str]]: ...

    @abstractmethod
    def agent_columns(self) -> AgentColumns: ...

    @abstractmethod
    def resource_columns(self) -> ResourceColumns: ...

    def trades(
        self, step: int, agents: AgentColumns, earlier: AgentColumns
    ) -> Iterable[TradeRecord]:
        return ()

    def edge_columns(self) -> EdgeColumns | None:
        return None

    def series(self) -> Mapping[str, float]:
        """What the host has measured of itself since this was last asked."""
        return {}

    def reasons(self) -> Mapping[int, str]:
        return {}

    def options(self) -> Mapping[int, Sequence[OptionRecord]]:
        return {}

    def attach(self, detour: Detour, level: RecordingLevel) -> Undo:
        """Send the host's steps through `detour`."""
        return intercept(self.host, self.step_method, detour)

    def prepare_for_step(self) -> None:  # noqa: B027
        """Called just before each step."""

    def surely_unedited(self) -> bool:
        """A quick way, if there is one, to tell that the agents are as they were last read."""
        return False

    def look(self) -> AgentColumns:
        """The agents between two steps. Only the `EDITABLE_FIELDS` need be filled in."""
        return self._told_apart(self.agent_columns())

    def read(self, step: int, before: AgentColumns | None, level: RecordingLevel) -> Reading:
        """Read the world and, unless `before` is None, the step that led to it."""
        agents = self._told_apart(self.agent_columns())
        words, agents = agents.action, replace(agents, action=agents.action.map(known_action))
        if before is None:
            return Reading(self._frame(step, agents, ()))
        earlier = earlier_state(agents, before)
        trades = tuple(self.trades(step, agents, earlier))
        acted = with_inferred_actions(
            agents, earlier, trades, gains_are_collections=self.gains_are_collections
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

    def read_outcome(self, step: int) -> Reading:
        """Read a step whose start could not be read. Nothing can be inferred of it."""
        frame = self.read(step, None, RecordingLevel.SUMMARY).frame
        return Reading(replace(frame, trades=tuple(self.trades(step, frame.agents, frame.agents))))

    def _told_apart(self, agents: AgentColumns) -> AgentColumns:
        if (key := agents.id.tobytes()) == self._ids_checked:
            return agents
        given = agents.id.tolist()
        if (ids := distinct_ids(given)) == given:
            self._ids_checked = key
            return agents
        self.report(
            "Agents have the same id, and are told apart only by their order: each repeat is "
            f"recorded with {ADDED_TO_A_REPEAT:,} added.",
            None,
        )
        return replace(agents, id=id_column(ids))

    def _optional(self, what: str, read: Callable[[], T]) -> T | None:
        """Read something that a frame can do without."""
        try:
            return read()
        except Exception as error:
            self.report(f"The agents' {what} are left out.", error)
            return None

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
        resources, edges = self.resource_columns().in_order(), self.edge_columns() or NO_EDGES
        return FrameColumns(step, agents, resources, trades, phase, edges)


_TRADE_NUMBERS = [
    *(f"agent{n}_utility_{when}" for n in (1, 2) for when in ("before", "after")),
    *(f"quantity_from_agent{n}" for n in (1, 2)),
]


def trade_record(step: int, trade: Any) -> TradeRecord:
    """A plain copy of anything that has the fields of a `TradeRecord`."""
    plain: list[Any] = [storable_number(getattr(trade, name, None)) for name in _TRADE_NUMBERS]
    first, second = id_column([trade.agent1_id, trade.agent2_id]).tolist()
    plain.append(text_of(getattr(trade, "source", REPORTED)))
    goods = text_of(trade.good_from_agent1), text_of(trade.good_from_agent2)
    return TradeRecord(step, first, second, *goods, *plain)
