"""The adapter for any model whose agents are Python objects, and its reader."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.adapter import HostAdapter
from vmt_recorder.hosts.adapter_reader import AdapterReader, UnknownAgentError
from vmt_recorder.hosts.agentpy import AgentPyCopier
from vmt_recorder.hosts.interception import Interceptor, Undo
from vmt_recorder.hosts.mesa.model import MesaCopier, is_mesa_model
from vmt_recorder.hosts.objects.discovery import find_step_method
from vmt_recorder.hosts.objects.inspection import inherits_from, stored_values
from vmt_recorder.hosts.objects.model import ModelCopier, ReadingOptions
from vmt_recorder.hosts.objects.variables import Variables
from vmt_recorder.hosts.repeated_ids import REPEATED_ID_OFFSET
from vmt_recorder.hosts.simpy import SimPyCopier, find_environment
from vmt_recorder.hosts.variables_copier import VariablesCopier
from vmt_recorder.model.agent_changes import VALUE_FIELDS
from vmt_recorder.model.capture import Capture
from vmt_recorder.model.columns import AgentColumns, EdgeColumns, ResourceColumns
from vmt_recorder.model.copies import EDITABLE_FIELDS, PackedTable, select_fields
from vmt_recorder.model.frames import PlaybackAgentState, PlaybackResourceState
from vmt_recorder.model.records import RecordingLevel, TradeRecord


class ObjectAdapter(HostAdapter):
    """The adapter that `record` uses unasked. Create one to add goods, trades or other hooks.

    `step_method` names the method that takes one step, and `agents(model)` returns the agents, as
    one collection or a tuple of them. `goods` names the attributes that are an agent's holdings.
    `utility(agent)` gives its utility, `trades(model)` the trades of the latest step, and
    `kind(agent)` the group to draw it as. `include` names attributes or properties to read even if
    they look unsafe, private or secret. `exclude` names attributes and series to leave out.
    """

    def __init__(
        self,
        host: Any,
        *,
        step_method: str | None = None,
        agents: Callable[[Any], Any] | None = None,
        goods: Sequence[str] = (),
        utility: Callable[[Any], float | None] | None = None,
        trades: Callable[[Any], Iterable[TradeRecord]] | None = None,
        kind: Callable[[Any], object] | None = None,
        include: Collection[str] = (),
        exclude: Collection[str] = (),
    ) -> None:
        super().__init__(host)
        if agents is not None and not callable(agents):
            raise RecordingError(
                "agents= takes a function of the model, such as lambda model: model.people, so "
                "that births and deaths are seen."
            )
        if step_method is not None:
            self.step_method = step_method
        elif self.step_method == HostAdapter.step_method:
            self.step_method = find_step_method(host) or self.step_method
        options = ReadingOptions(agents, _names(include), _names(exclude), (*goods,), utility, kind)
        # These names are mangled, so that they cannot collide with a subclass's attributes.
        self.__model, self.__trades = _copier_class(host)(host, options), trades
        self.__model.check_names()

    def metadata(self) -> Mapping[str, Any]:
        return self.__model.metadata()

    def steps_taken(self) -> int | None:
        return self.__model.steps_taken()

    def agents(self) -> Iterable[PlaybackAgentState]:
        return AgentColumns.from_copies([self.__model.copy_agents()]).records()

    def resources(self) -> Iterable[PlaybackResourceState]:
        return ResourceColumns.from_copies([self.__model.space.copy_resources()]).records()

    def trades(self) -> Iterable[TradeRecord]:
        return self.__trades(self.host) if self.__trades else ()

    def model_values(self) -> Mapping[str, Any]:
        return self.__model.own_values.values

    def traced_functions(self) -> Iterable[tuple[object, str]]:
        return self.__model.traced_functions(self.step_method)


class MesaAdapter(ObjectAdapter):
    """An `ObjectAdapter` for a Mesa model."""


def _names(given: Collection[str]) -> frozenset[str]:
    return frozenset([given] if isinstance(given, str) else given)


def _copier_class(host: Any) -> type[ModelCopier]:
    if isinstance(host, Variables):
        return VariablesCopier
    if is_mesa_model(host):
        return MesaCopier
    if inherits_from(type(host), "Model", "agentpy"):
        return AgentPyCopier
    return ModelCopier if find_environment(host) is None else SimPyCopier


class ObjectReader(AdapterReader):
    """Reads a model's objects into columns, or calls its adapter's method if that is overridden."""

    def __init__(self, adapter: ObjectAdapter) -> None:
        super().__init__(adapter)
        self.model: ModelCopier = vars(adapter)["_ObjectAdapter__model"]
        self.model.attributes.on_error = lambda name, error: self.report_omission(
            f"The attribute {name!r} is left out for some agents.", error
        )
        self._overrides_agents = self.is_overridden(ObjectAdapter, "agents")
        self._overrides_resources = self.is_overridden(ObjectAdapter, "resources")
        has_trades = vars(adapter)["_ObjectAdapter__trades"] is not None
        if not (has_trades or self.is_overridden(ObjectAdapter, "trades")):
            self.unknown_counts = ("trade_count",)
        self.unknown_counts += () if self._overrides_agents else ("collections",)
        self._metadata_inputs: object = None
        self.redactor.remember(self.model.stored_values())
        self.redactor.exempt_names.update(self.model.options.include)

    @property
    def awaits_agents(self) -> bool:
        return not self.model.ids.living

    def describe_contents(self, agents: PackedTable) -> str | None:
        if self._overrides_agents:
            return super().describe_contents(agents)
        return self.model.describe_contents()

    def metadata(self) -> Mapping[str, Any]:
        options = self.model.options
        lists = {"include": sorted(options.include), "exclude": sorted(options.exclude)}
        return {"reading": {"step_method": self.step_method, **lists}, **super().metadata()}

    def step_owner(self) -> Any:
        return self.model.step_owner(self.step_method)

    def prepare_for_step(self) -> None:
        self.model.has_stepped = True

    def set_up(self) -> None:
        self.model.set_up()

    def attach(self, interceptor: Interceptor, level: RecordingLevel) -> Undo:
        return self.model.attach(self.step_method, interceptor)

    def note_result(self, result: Any) -> None:
        if type(result) is self.host.__class__ and result is not self.host:
            self.returns_new_model = True
            self.report_omission(
                f"{self.step_method}() returns a new {type(result).__name__}, which is not "
                "recorded. If that is the next state, use record_frames in the loop."
            )

    def copy_editable_fields(self) -> PackedTable:
        if self._overrides_agents:
            return super().copy_editable_fields()
        return select_fields(EDITABLE_FIELDS, self.model.copy_core_fields())

    def copy_agents(self, level: RecordingLevel | None) -> PackedTable:
        model = self.model
        if self._overrides_agents:
            agents = super().copy_agents(level)
            model.copy_core_fields()
            model.read_own_values()
        else:
            agents = model.copy_agents()
        if model.ids.has_repeats:
            added = f"{REPEATED_ID_OFFSET:,}"
            self.report_omission(f"Agents share an id: each repeat is recorded with {added} added.")
        inputs = model.metadata_inputs()
        self.metadata_changed |= inputs != self._metadata_inputs
        self._metadata_inputs = inputs
        return agents

    def copy_resources(self) -> PackedTable:
        if self._overrides_resources:
            return super().copy_resources()
        return self.model.space.copy_resources()

    def network_edges(self) -> EdgeColumns:
        return self.model.space.edges

    def series(self) -> Mapping[str, float]:
        return self.model.series()

    def has_changed_since(self, capture: Capture) -> bool:
        agents, values = self.read_agents(None), self._read_model_values()
        earlier = capture.model_values or {}
        # Results that are added to a model after its run are not part of the run.
        changed = (name for name in earlier if values.get(name, earlier[name]) != earlier[name])
        if any(earlier[name] == earlier[name] for name in changed):
            return True
        columns = select_fields(VALUE_FIELDS, agents).items()
        return any(capture.agents.get(name, column) != column for name, column in columns)

    def recorded_id(self, reference: Any) -> int | None:
        """Return the id in the recording of an agent, given as itself or by its own id."""
        if self._overrides_agents or reference is None:
            return super().recorded_id(reference)
        if len(numbers := self.model.ids.find(reference)) > 1:
            raise UnknownAgentError(
                f"Several agents have the id {reference!r}. Give the agent itself in its place."
            )
        if not numbers and not isinstance(reference, Integral):
            name = repr(reference) if isinstance(reference, str) else type(reference).__name__
            raise UnknownAgentError(
                f"It names {name}, which is no recorded agent. In a transfer, None stands for the "
                "outside world."
            )
        return min(numbers) if numbers else int(reference)

    def agent_objects(self) -> dict[int, Any]:
        agents = self.model.living_agents()[0]
        numbered = ((self.identify(agent), agent) for agent in agents)
        return {number: agent for number, agent in numbered if number is not None}

    def own_state(self) -> Any:
        values = self.model.stored_values()
        return self.host if values.keys() == stored_values(self.host).keys() else dict(values)

    def skip_frames(self) -> Callable[[], object] | None:
        model = self.model
        model.own_values.lists.note_skipped_frames()
        # Agents without integer ids of their own are numbered in the order of their births.
        has_own_ids = all(isinstance(each.own_id, int) for each in model.ids.living.values())
        return None if has_own_ids and model.ids.living else model.living_agents

    def identify(self, value: Any) -> int | None:
        ids = self.model.ids
        if self._overrides_agents:
            return super().identify(value)
        # An agent born in this step has no id in the recording yet, unless the framework gives one.
        is_unknown = (number := ids.number_at.get(id(value))) is None
        return super().identify(value) if is_unknown and not self.model.ids_are_per_kind else number
