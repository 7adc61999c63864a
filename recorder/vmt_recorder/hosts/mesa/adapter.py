"""The adapter for Mesa models, and its reader."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from inspect import isfunction
from typing import Any

from vmt_recorder.hosts.adapter import AdapterReader, HostAdapter
from vmt_recorder.hosts.interception import Detour, Undo
from vmt_recorder.hosts.mesa.clock import Clock
from vmt_recorder.hosts.mesa.model import Choices, MesaModel, is_users_class
from vmt_recorder.hosts.repeated_ids import ADDED_TO_A_REPEAT
from vmt_recorder.model.columns import AgentColumns, EdgeColumns, ResourceColumns
from vmt_recorder.model.copies import Copy
from vmt_recorder.model.frames import PlaybackAgentState, PlaybackResourceState
from vmt_recorder.model.records import RecordingLevel, TradeRecord

_DECIDING = re.compile(r"(step|advance|move|decide|choose|trade)(_|$)")


class MesaAdapter(HostAdapter):
    """Reads any Mesa model. Make one yourself to choose what is read, or for an economic reading.

    `goods` names the attributes that are an agent's holdings. `utility(agent)` gives its utility,
    `trades(model)` the trades of the latest step, and `kind(agent)` the group to draw it as.
    `include` names attributes or properties to read even if they look unsafe or private, and
    `exclude` those to leave alone.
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

    def attach(self, detour: Detour, level: RecordingLevel) -> Undo:
        if self.step_method != "step":
            return super().attach(detour, level)
        return self._clock.attach(detour)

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

    def series(self) -> Mapping[str, float]:
        return self._model.series()


def is_mesa_model(host: Any) -> bool:
    return any(base.__module__ == "mesa.model" for base in type(host).__mro__)
