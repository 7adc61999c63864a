"""The adapter for Mesa models, and its reader."""

import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack
from inspect import isfunction
from typing import Any

from vmt_recorder.hosts.adapter import HostAdapter
from vmt_recorder.hosts.adapter_reader import AdapterReader
from vmt_recorder.hosts.interception import Interceptor, Undo
from vmt_recorder.hosts.mesa.clock import MesaClock
from vmt_recorder.hosts.mesa.model import MesaModelCopier, is_user_class
from vmt_recorder.hosts.mesa.series import ModelSnapshot
from vmt_recorder.hosts.repeated_ids import REPEATED_ID_OFFSET
from vmt_recorder.model.capture import Capture
from vmt_recorder.model.columns import AgentColumns, EdgeColumns, ResourceColumns
from vmt_recorder.model.copies import EDITABLE_FIELDS, PackedTable, select_fields
from vmt_recorder.model.frames import PlaybackAgentState, PlaybackResourceState
from vmt_recorder.model.records import RecordingLevel, TradeRecord

_TRACED_METHOD_PATTERN = re.compile(r"(step|advance|move|decide|choose|trade)(_|$)")


class MesaAdapter(HostAdapter):
    """The adapter for Mesa models. Create one to choose what is read, or to add goods and trades.

    `goods` names the attributes that are an agent's holdings. `utility(agent)` gives its utility,
    `trades(model)` the trades of the latest step, and `kind(agent)` the group to draw it as.
    `include` names attributes or properties to read even if they look unsafe, private or secret.
    `exclude` names attributes, of the agents or the model, and series to leave out.
    """

    def __init__(
        self,
        host: Any,
        *,
        goods: Sequence[str] = (),
        utility: Callable[[Any], float | None] | None = None,
        trades: Callable[[Any], Iterable[TradeRecord]] | None = None,
        kind: Callable[[Any], object] | None = None,
        include: Collection[str] = (),
        exclude: Collection[str] = (),
    ) -> None:
        super().__init__(host)
        include = [include] if isinstance(include, str) else include
        exclude = [exclude] if isinstance(exclude, str) else exclude
        # These names are mangled, so that they cannot collide with a subclass's attributes.
        self.__model = MesaModelCopier(host, tuple(goods), utility, kind, include, exclude)
        self.__clock, self.__trades = MesaClock(host), trades

    def metadata(self) -> Mapping[str, Any]:
        return self.__model.metadata()

    def steps_taken(self) -> int | None:
        return self.__clock.steps_taken()

    def agents(self) -> Iterable[PlaybackAgentState]:
        return AgentColumns.from_copies([self.__model.copy_agents()]).records()

    def resources(self) -> Iterable[PlaybackResourceState]:
        return ResourceColumns.from_copies([self.__model.space.copy_resources()]).records()

    def trades(self) -> Iterable[TradeRecord]:
        return self.__trades(self.host) if self.__trades else ()

    def model_values(self) -> Mapping[str, Any]:
        return self.__model.scalar_attributes()

    def traced_functions(self) -> Iterable[tuple[object, str]]:
        """Return the agents' methods, such as `step` and `move`, whose calls are to be logged."""
        classes = dict.fromkeys(base for cls in self.host.agent_types for base in cls.__mro__)
        return [
            (owner, name)
            for owner in filter(is_user_class, classes)
            for name, member in vars(owner).items()
            if isfunction(member) and _TRACED_METHOD_PATTERN.match(name)
        ]


class MesaReader(AdapterReader):
    """Copies a Mesa model directly into columns, except where the adapter overrides a method."""

    def __init__(self, adapter: MesaAdapter) -> None:
        super().__init__(adapter)
        self._model: MesaModelCopier = vars(adapter)["_MesaAdapter__model"]
        self._clock: MesaClock = vars(adapter)["_MesaAdapter__clock"]
        self._model.attributes.on_error = lambda name, error: self.report_omission(
            f"The attribute {name!r} is left out for some agents.", error
        )
        self._overrides_agents = self.is_overridden(MesaAdapter, "agents")
        self._overrides_resources = self.is_overridden(MesaAdapter, "resources")
        if not (vars(adapter)["_MesaAdapter__trades"] or self.is_overridden(MesaAdapter, "trades")):
            self.unknown_counts = ("trade_count",)
        self.unknown_counts += () if self._overrides_agents else ("collections",)
        self._metadata_inputs: object = None
        self._snapshots: deque[ModelSnapshot] = deque(maxlen=2)
        """Snapshots of the model at the last two frames."""
        self.redactor.exempt_names.update(self._model.attributes.include)
        if self._clock.steps_taken():
            # Discard the rows collected before recording began, because their steps are unknown.
            self._model.series.take_latest_values()

    def attach(self, interceptor: Interceptor, level: RecordingLevel) -> Undo:
        """Route the model's steps through `interceptor`. Return a function that undoes it."""
        with ExitStack() as undo:
            if self.step_method == "step":
                undo.callback(self._clock.attach(interceptor))
            else:
                undo.callback(super().attach(interceptor, level))
            if self.finds_early_series:
                undo.callback(self._model.series.watch_collectors(self._snapshot_mid_step))
            return undo.pop_all().close

    def agents_are_unedited(self) -> bool:
        """Return True in the middle of a tick, when changes come from the model's own events."""
        return self._clock.is_mid_tick

    def copy_editable_fields(self) -> PackedTable:
        """Copy only the agent fields that are compared to detect changes made between steps."""
        if self._overrides_agents:
            return super().copy_editable_fields()
        return select_fields(EDITABLE_FIELDS, self._model.copy_core_fields())

    def copy_agents(self, level: RecordingLevel | None) -> PackedTable:
        model = self._model
        agents = super().copy_agents(level) if self._overrides_agents else model.copy_agents()
        if model.has_renumbered:
            added = f"{REPEATED_ID_OFFSET:,}"
            self.report_omission(f"Agents share an id: each repeat is recorded with {added} added.")
        inputs = model.space, len(model.attributes.unstorable), len(model.attributes.unsafe)
        self.metadata_changed |= inputs != self._metadata_inputs
        self._metadata_inputs = inputs
        return agents

    def copy_resources(self) -> PackedTable:
        if self._overrides_resources:
            return super().copy_resources()
        return self._model.space.copy_resources()

    def network_edges(self) -> EdgeColumns:
        return self._model.space.edges

    def read(self, step: int, level: RecordingLevel | None = None) -> Capture:
        """Copy the model's current state, and keep a snapshot of it to detect later changes."""
        capture = super().read(step, level)
        self._snapshots.append(self._snapshot(capture))
        return capture

    def series(self) -> Mapping[str, float]:
        """Return the values that the model's DataCollectors have gathered since the last call."""
        return self._model.series.take_latest_values()

    def early_series(self, *, closing: bool = False) -> Mapping[str, float]:
        """Return the DataCollector values gathered before the latest step changed the model."""
        series, (*earlier, latest) = self._model.series, self._snapshots
        known_count = len(series.early_names)
        # No frame follows the last one, so a call that saw no change yet counts as early.
        before, after = (latest, (None,) * len(latest)) if closing else (earlier[0], latest)
        values = series.take_early_values(before, after)
        self.metadata_changed |= len(series.early_names) > known_count
        return values

    def _snapshot_mid_step(self) -> ModelSnapshot:
        # A value that cannot be read halfway through a step is not an omission, so report nothing.
        report, self.on_omission = self.on_omission, lambda message, error: None
        try:
            return self._snapshot(super().read(0))
        finally:
            self.on_omission = report

    def _snapshot(self, capture: Capture) -> ModelSnapshot:
        """Return the model's agents, resources and attributes, for comparing with other moments."""
        agents = capture.agents | {"reason": None}
        return agents, capture.resources.get("quantity"), self._model.scalar_attributes()


def is_mesa_model(host: Any) -> bool:
    return any(base.__module__ == "mesa.model" for base in type(host).__mro__)
