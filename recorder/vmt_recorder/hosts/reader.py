"""The interface through which the recorder copies the state of every kind of simulation."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from vmt_recorder.hosts.interception import Interceptor, Undo
from vmt_recorder.hosts.objects.discovery import AgentFinder
from vmt_recorder.hosts.objects.inspection import stored_values
from vmt_recorder.hosts.objects.spaces import NO_RESOURCES
from vmt_recorder.hosts.repeated_ids import IdRenumberer
from vmt_recorder.hosts.saved_methods import intercept_all_calls
from vmt_recorder.model.capture import Capture, OptionColumns
from vmt_recorder.model.columns import NO_EDGES, EdgeColumns
from vmt_recorder.model.copies import EDITABLE_FIELDS, PackedTable, row_count, select_fields
from vmt_recorder.model.credentials import Redactor
from vmt_recorder.model.model_values import ModelValues
from vmt_recorder.model.records import REPORTED, Phase, RecordingLevel, TradeRecord, TransferRecord
from vmt_recorder.model.values import pack_ids, pack_numbers, storable_number, to_text, unpack_ids

_TRADE_NUMBERS = [
    *(f"agent{n}_utility_{when}" for n in (1, 2) for when in ("before", "after")),
    *(f"quantity_from_agent{n}" for n in (1, 2)),
]


class HostReader(ABC):
    """The internal base class for copying the state of one kind of simulation (the host).

    Users subclass `HostAdapter` instead. Methods that both classes have mean the same in both.
    """

    step_method = "step"
    default_level = RecordingLevel.ECONOMIC
    error_subject = "reading it"
    """The subject of the error message "... failed" when the host cannot be read."""
    unknown_counts: tuple[str, ...] = ()
    """The per-step counts, such as `trade_count`, that this host does not provide."""
    metadata_changed = False
    """Set when `metadata()` has changed, and cleared when the new metadata has been stored."""
    finds_early_series = True
    """Whether a series value measured at the start of a step is stored with the previous frame."""
    returns_new_model = False
    """Set when the step method has returned another object like the host, as its next state."""
    sees_steps = True
    """Whether the recorder runs around each step, and so can time it and see edits before it."""
    gains_are_collections = False
    """Whether an agent that only gained goods in a step is assumed to have collected them."""

    def __init__(self, host: Any) -> None:
        self.host = host
        self.on_omission: Callable[[str, Exception | None], None] = lambda message, error: None
        """The callback that receives each omission, with the error that caused it."""
        self.redactor = Redactor()
        self.redactor.remember(getattr(host, "__dict__", {}))
        self.renumberer = IdRenumberer(self.report_omission)

    @abstractmethod
    def metadata(self) -> Mapping[str, Any]: ...

    @abstractmethod
    def copy_agents(self, level: RecordingLevel | None) -> PackedTable:
        """Copy the agents' state and, unless `level` is None, their latest decisions."""

    def copy_resources(self) -> PackedTable:
        return NO_RESOURCES

    def steps_taken(self) -> int | None:
        return None

    def phase(self) -> Phase | None:
        """Return the current stage of the run and whether it allows foraging and trade, or None."""
        return None

    def traced_functions(self) -> Iterable[tuple[object, str]]:
        """Return the functions whose calls the TRACE level logs, as (module or class, name)."""
        return ()

    def trades(self, step: int) -> Sequence[TradeRecord] | None:
        """Return the trades of the latest step, or None if the recorder should infer them."""
        return ()

    def transfers(self, step: int) -> Sequence[TransferRecord]:
        """Return the one-way payments of the latest step, such as taxes and gifts."""
        return ()

    def network_edges(self) -> EdgeColumns:
        return NO_EDGES

    def series(self) -> Mapping[str, float]:
        """Return the simulation's own statistics, by name, measured since the previous call."""
        return {}

    def model_values(self) -> ModelValues:
        """Return the simulation's own numbers and text, such as a treasury, by name."""
        return {}

    def early_series(self, *, closing: bool = False) -> Mapping[str, float]:
        """Return the statistics that the simulation measured before its step changed anything.

        Call this before `series`, which then skips these values, and once more when `closing`.
        """
        return {}

    def options(self, agents: PackedTable) -> Sequence[Sequence[Any]]:
        """Return the options that each of `agents` considered, or `()` if the host gives none."""
        return ()

    def attach(self, interceptor: Interceptor, level: RecordingLevel) -> Undo:
        """Route the host's steps through `interceptor`, until the returned function is called."""
        return intercept_all_calls(self.host, self.step_method, interceptor)

    @property
    def awaits_agents(self) -> bool:
        """Whether the host has no agents yet, and may create them just before its first step."""
        return False

    def describe_contents(self, agents: PackedTable) -> str | None:
        """Return a message for the user on what was found in the host, if it may be a surprise."""
        if agents["x"] and agents["x"] == pack_numbers([None]) * row_count(agents):
            return (
                "The agents have no positions, so pictures group them by kind and by their links."
            )
        return None

    def step_owner(self) -> Any:
        """Return the object whose `step_method` takes the host's steps."""
        return self.host

    def take_step(self) -> None:
        # The method is looked up each time, because starting a recording replaces it.
        getattr(self.step_owner(), self.step_method)()

    def set_up(self) -> None:  # noqa: B027
        """Make a newly built host ready to be stepped, for a caller that takes the steps itself."""

    def identify(self, value: Any) -> int | None:
        """Return the id of the agent that a traced function was given, or None if it is none."""
        agent_id = getattr(value, "id", None)
        agent_id = getattr(value, "unique_id", None) if agent_id is None else agent_id
        return agent_id if type(agent_id) is int and agent_id.bit_length() < 64 else None

    def agent_objects(self) -> dict[int, Any]:
        """Return the objects that are the living agents, by id. A host may have none."""
        groups = AgentFinder().find(stored_values(self.host), self.host)
        found = {self.identify(agent): agent for group in groups for agent in group.agents}
        return {number: agent for number, agent in found.items() if number is not None}

    def own_state(self) -> Any:
        """Return the host or, if it only stands for the model, a dict of the model's values."""
        return self.host

    def skip_frames(self) -> Callable[[], object] | None:
        """Prepare for steps that will not be read. Return any function to call after each."""
        return None

    def watch_steps(self) -> Undo:
        """Listen for what `early_series` reports, until the returned function is called."""
        return lambda: None

    def prepare_for_step(self) -> None:  # noqa: B027
        """Do any setup that the reader needs just before the host takes a step."""

    def agents_are_unedited(self) -> bool:
        """Return True if a quick check shows that no agent has changed since it was last read."""
        return False

    def has_changed_since(self, capture: Capture) -> bool:
        """Return whether attributes, links or the host's own values differ from a captured step."""
        return False

    def note_result(self, result: Any) -> None:  # noqa: B027
        """Look at what the host's step method has just returned."""

    def copy_editable_fields(self) -> PackedTable:
        """Copy only the agent fields that are compared to detect changes made between steps."""
        return select_fields(EDITABLE_FIELDS, self.copy_agents(None))

    def read_agents_between_steps(self, last: PackedTable | None) -> PackedTable:
        """Copy the agents between two steps, or return the `last` copy if they have not changed."""
        if last is None:
            return self.read_agents(None)
        if self.renumberer.may_need_renumbering(current := self.copy_editable_fields()):
            current = select_fields(EDITABLE_FIELDS, self.read_agents(None))
        return last if current == select_fields(EDITABLE_FIELDS, last) else current

    def read_agents(self, level: RecordingLevel | None) -> PackedTable:
        """Copy the agents as they will be stored, with unique ids and credentials redacted."""
        return self.redactor.redact_states(self.renumberer.renumber(self.copy_agents(level)))

    def read(self, step: int, level: RecordingLevel | None = None) -> Capture:
        """Capture the host's current state and, unless `level` is None, its latest decisions."""
        agents, phase = self.read_agents(level), self.phase()
        if phase is not None:
            phase = Phase(to_text(phase.name), bool(phase.forage), bool(phase.trade))
        resources, options = self.copy_resources(), None
        if level is not None and level >= RecordingLevel.FULL_DEBUG:
            try:
                considered = self.options(agents)
                options = OptionColumns.from_options(considered) if considered else None
            except Exception as error:
                self.report_omission("The agents' options are left out.", error)
        edges, values = self.network_edges(), self._read_model_values()
        return Capture(step, agents, resources, phase, edges, options=options, model_values=values)

    def _read_model_values(self) -> ModelValues:
        try:
            values = self.model_values()
        except Exception as error:
            self.report_omission("The model's own values are left out.", error)
            return {}
        redact = self.redactor.redact_text
        return {name: redact(v, name) if type(v) is str else v for name, v in values.items()}

    def report_omission(self, message: str, error: Exception | None = None) -> None:
        """Report, in a sentence for the user, something that is left out of the recording."""
        self.on_omission(message, error)


def copy_trade(step: int, trade: Any, ids: Iterable[Any] = ()) -> TradeRecord:
    """Build a `TradeRecord` of plain values from any object that has the same fields.

    `ids` replaces the ids of its two agents.
    """
    terms: list[Any] = [storable_number(getattr(trade, name, None)) for name in _TRADE_NUMBERS]
    first, second = unpack_ids(pack_ids(ids or [trade.agent1_id, trade.agent2_id]))
    terms.append(to_text(getattr(trade, "source", REPORTED)))
    goods = to_text(trade.good_from_agent1), to_text(trade.good_from_agent2)
    return TradeRecord(step, first, second, *goods, *terms)
