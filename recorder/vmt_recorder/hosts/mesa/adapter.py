"""The adapter for Mesa models, and its reader."""

import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack
from inspect import isfunction
from typing import Any

from vmt_recorder.hosts.adapter import AdapterReader, HostAdapter
from vmt_recorder.hosts.interception import Detour, Undo
from vmt_recorder.hosts.mesa.clock import Clock
from vmt_recorder.hosts.mesa.model import Choices, MesaModel, is_users_class
from vmt_recorder.hosts.mesa.series import State
from vmt_recorder.hosts.repeated_ids import ADDED_TO_A_REPEAT
from vmt_recorder.model.capture import Capture
from vmt_recorder.model.columns import AgentColumns, EdgeColumns, ResourceColumns
from vmt_recorder.model.copies import Copy
from vmt_recorder.model.frames import PlaybackAgentState, PlaybackResourceState
from vmt_recorder.model.records import RecordingLevel, TradeRecord

_DECIDING = re.compile(r"(step|advance|move|decide|choose|trade)(_|$)")


class MesaAdapter(HostAdapter):
    """Reads any Mesa model. Make one yourself to choose what is read, or for an economic reading.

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
        include, exclude = (
            [names] if isinstance(names, str) else names for names in (include, exclude)
        )
        # Mangled names, so that a subclass is free to use any other.
        self.__model = MesaModel(host, Choices(tuple(goods), utility, kind, include, exclude))
        self.__clock, self.__trades = Clock(host), trades

    def metadata(self) -> Mapping[str, Any]:
        return self.__model.metadata()

    def steps_taken(self) -> int | None:
        return self.__clock.steps_taken()

    def agents(self) -> Iterable[PlaybackAgentState]:
        return AgentColumns.from_copies([self.__model.copy_agents()]).records()

    def resources(self) -> Iterable[PlaybackResourceState]:
        return ResourceColumns.from_copies([self.__model.space.resources()]).records()

    def trades(self) -> Iterable[TradeRecord]:
        return self.__trades(self.host) if self.__trades else ()

    def traced_functions(self) -> Iterable[tuple[object, str]]:
        classes = dict.fromkeys(base for kind in self.host.agent_types for base in kind.__mro__)
        return [
            (owner, name)
            for owner in filter(is_users_class, classes)
            for name, member in vars(owner).items()
            if isfunction(member) and _DECIDING.match(name)
        ]


class MesaReader(AdapterReader):
    """Reads straight into columns, but for what a subclass of `MesaAdapter` has made its own."""

    def __init__(self, adapter: MesaAdapter) -> None:
        super().__init__(adapter)
        self._model: MesaModel = vars(adapter)["_MesaAdapter__model"]
        self._clock: Clock = vars(adapter)["_MesaAdapter__clock"]
        self._model.values.failed = lambda name, error: self.report(
            f"The attribute {name!r} is left out for some agents.", error
        )
        self._own_agents = self.overrides(MesaAdapter, "agents")
        self._own_resources = self.overrides(MesaAdapter, "resources")
        has_trades = vars(adapter)["_MesaAdapter__trades"] or self.overrides(MesaAdapter, "trades")
        self.unknown = () if has_trades else ("trade_count",)
        self.unknown += () if self._own_agents else ("collections",)
        self._known: object = None
        self._frames: deque[State] = deque(maxlen=2)
        """The model at the last two frames."""
        self.redactor.kept.update(self._model.choices.include)
        if self._clock.steps_taken():
            # Nothing says which step the rows that have been collected so far describe.
            self._model.series.take_latest()

    def attach(self, detour: Detour, level: RecordingLevel) -> Undo:
        with ExitStack() as undo:
            if self.step_method == "step":
                undo.callback(self._clock.attach(detour))
            else:
                undo.callback(super().attach(detour, level))
            if self.finds_early_series:
                undo.callback(self._model.series.watch(self._state_within_step))
            return undo.pop_all().close

    def surely_unedited(self) -> bool:
        return self._clock.mid_tick

    def look(self) -> Copy:
        return super().look() if self._own_agents else self._model.look()

    def copy_agents(self, level: RecordingLevel | None) -> Copy:
        model = self._model
        agents = super().copy_agents(level) if self._own_agents else model.copy_agents()
        if model.renumbered:
            added = f"{ADDED_TO_A_REPEAT:,}"
            self.report(f"Agents share an id: each repeat is recorded with {added} added.", None)
        known = model.space, len(model.values.unstorable), len(model.values.unsafe)
        self.metadata_changed |= known != self._known
        self._known = known
        return agents

    def copy_resources(self) -> Copy:
        return super().copy_resources() if self._own_resources else self._model.space.resources()

    def edge_columns(self) -> EdgeColumns:
        return self._model.space.edges

    def read(self, step: int, level: RecordingLevel | None = None) -> Capture:
        capture = super().read(step, level)
        self._frames.append(self._state(capture))
        return capture

    def series(self) -> Mapping[str, float]:
        return self._model.series.take_latest()

    def early_series(self, *, closing: bool = False) -> Mapping[str, float]:
        series, (*earlier, latest) = self._model.series, self._frames
        names = len(series.early_names)
        # When no frame follows, any change would come after a call.
        before, after = (latest, (None,) * len(latest)) if closing else (earlier[0], latest)
        values = series.take_early(before, after)
        self.metadata_changed |= len(series.early_names) > names
        return values

    def _state_within_step(self) -> State:
        # Values that cannot be read halfway through a step are no loss to the recording.
        report, self.report = self.report, lambda what, error: None
        try:
            return self._state(super().read(0))
        finally:
            self.report = report

    def _state(self, capture: Capture) -> State:
        agents = capture.agents | {"reason": None}
        return agents, capture.resources.get("quantity"), self._model.plain_attributes()


def is_mesa_model(host: Any) -> bool:
    return any(base.__module__ == "mesa.model" for base in type(host).__mro__)
