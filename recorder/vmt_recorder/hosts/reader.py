"""Copying a host: what the recorder asks of every kind of simulation."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from vmt_recorder.hosts.interception import Detour, Undo
from vmt_recorder.hosts.repeated_ids import RepeatedIds
from vmt_recorder.hosts.saved_methods import intercept_step
from vmt_recorder.model.capture import Capture, OptionColumns
from vmt_recorder.model.columns import NO_EDGES, EdgeColumns
from vmt_recorder.model.copies import EDITABLE_FIELDS, Copy, only
from vmt_recorder.model.credentials import Redactor
from vmt_recorder.model.records import REPORTED, Phase, RecordingLevel, TradeRecord, TransferRecord
from vmt_recorder.model.values import packed_ids, storable_number, text_of, unpacked_ids

T = TypeVar("T")

Report = Callable[[str, Exception | None], None]
"""Takes what is being left out of the recording, as a sentence, and the error that caused it."""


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
    finds_early_series = True
    """Whether a series measured at the top of a step is stored at the frame before that step."""
    gains_are_collections = False
    """Whether an agent that only gained goods is taken to have collected them."""

    def __init__(self, host: Any) -> None:
        self.host = host
        self.report: Report = lambda what, error: None
        self.redactor = Redactor()
        self.redactor.remember(getattr(host, "__dict__", {}))
        self.ids = RepeatedIds(lambda what: self.report(what, None))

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
    def copy_agents(self, level: RecordingLevel | None) -> Copy:
        """The agents and, unless `level` is None, what they say of the step that has just ended."""

    @abstractmethod
    def copy_resources(self) -> Copy: ...

    def trades(self, step: int) -> Sequence[TradeRecord] | None:
        """Those of the step that has just ended; None if they are to be inferred."""
        return ()

    def transfers(self, step: int) -> Sequence[TransferRecord]:
        """Those of the step that has just ended."""
        return ()

    def edge_columns(self) -> EdgeColumns:
        return NO_EDGES

    def series(self) -> Mapping[str, float]:
        """What the host has measured of itself since this was last asked."""
        return {}

    def early_series(self, *, closing: bool = False) -> Mapping[str, float]:
        """What the host measured after its previous frame, but before anything had changed.

        It is asked before `series`, which then leaves these out, and once more on `closing`.
        """
        return {}

    def options(self, agents: Copy) -> Sequence[Sequence[Any]]:
        """What each of the agents just copied has weighed; empty if the host does not say."""
        return ()

    def attach(self, detour: Detour, level: RecordingLevel) -> Undo:
        """Send the host's steps through `detour`."""
        return intercept_step(self.host, self.step_method, detour)

    def prepare_for_step(self) -> None:  # noqa: B027
        """Called just before each step."""

    def surely_unedited(self) -> bool:
        """A quick way, if there is one, to tell that the agents are as they were last read."""
        return False

    def look(self) -> Copy:
        """The `EDITABLE_FIELDS` of the agents between two steps."""
        return only(EDITABLE_FIELDS, self.copy_agents(None))

    def agents_since(self, last: Copy | None) -> Copy:
        """The agents between two steps: `last` itself, if they have not been edited since."""
        if last is None:
            return self._agents(None)
        if self.ids.may_need_renumbering(found := self.look()):
            found = only(EDITABLE_FIELDS, self._agents(None))
        return last if found == only(EDITABLE_FIELDS, last) else found

    def read(self, step: int, level: RecordingLevel | None = None) -> Capture:
        """Copy the world and, given a level, what the host says of the step that led to it."""
        agents, phase = self._agents(level), self.phase()
        if phase is not None:
            phase = Phase(text_of(phase.name), bool(phase.forage), bool(phase.trade))
        capture = Capture(step, agents, self.copy_resources(), phase, self.edge_columns())
        if level is not None and level >= RecordingLevel.FULL_DEBUG:
            capture.options = self._optional("options", lambda: self._copy_options(agents))
        return capture

    def _agents(self, level: RecordingLevel | None) -> Copy:
        return self.redactor.states(self.ids.renumbered(self.copy_agents(level)))

    def _optional(self, what: str, read: Callable[[], T]) -> T | None:
        """Read something that a frame can do without."""
        try:
            return read()
        except Exception as error:
            self.report(f"The agents' {what} are left out.", error)
            return None

    def _copy_options(self, agents: Copy) -> OptionColumns | None:
        weighed = self.options(agents)
        return OptionColumns.of(weighed) if weighed else None


_TRADE_NUMBERS = [
    *(f"agent{n}_utility_{when}" for n in (1, 2) for when in ("before", "after")),
    *(f"quantity_from_agent{n}" for n in (1, 2)),
]


def trade_record(step: int, trade: Any) -> TradeRecord:
    """A plain copy of anything that has the fields of a `TradeRecord`."""
    plain: list[Any] = [storable_number(getattr(trade, name, None)) for name in _TRADE_NUMBERS]
    first, second = unpacked_ids(packed_ids([trade.agent1_id, trade.agent2_id]))
    plain.append(text_of(getattr(trade, "source", REPORTED)))
    goods = text_of(trade.good_from_agent1), text_of(trade.good_from_agent2)
    return TradeRecord(step, first, second, *goods, *plain)
