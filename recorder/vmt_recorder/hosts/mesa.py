"""The adapter for Mesa models. It does not import Mesa."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from inspect import isfunction
from typing import Any

from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.adapter import AdapterReader, HostAdapter
from vmt_recorder.hosts.attribute_reader import numeric_attributes
from vmt_recorder.hosts.interception import Detour, Undo, intercept
from vmt_recorder.hosts.mesa_space import MesaSpace
from vmt_recorder.hosts.repeated_ids import ADDED_TO_A_REPEAT, distinct_ids
from vmt_recorder.model.columns import AgentColumns, ResourceColumns
from vmt_recorder.model.frames import PlaybackAgentState, PlaybackResourceState
from vmt_recorder.model.records import RecordingLevel, TradeRecord
from vmt_recorder.model.values import id_column, named_columns, number_column, text_column, text_of

_DECIDING = re.compile(r"(step|advance|move|decide|choose|trade)(_|$)")


class MesaAdapter(HostAdapter):
    """Reads any Mesa model. Make one yourself only to give the model an economic reading.

    `goods` names the attributes that are an agent's holdings. `utility(agent)` gives its utility,
    `trades(model)` the trades of the latest step, and `kind(agent)` the group to draw it as.
    """

    def __init__(
        self,
        host: Any,
        *,
        goods: Sequence[str] = (),
        utility: Callable[[Any], float | None] | None = None,
        trades: Callable[[Any], Iterable[TradeRecord]] | None = None,
        kind: Callable[[Any], object] | None = None,
    ) -> None:
        super().__init__(host)
        # One mangled name, so that a subclass is free to use any other.
        self.__model = MesaModel(host, tuple(goods), utility, trades, kind or _default_kind)

    def metadata(self) -> Mapping[str, Any]:
        named = {
            "scenario_name": type(self.host).__name__,
            "seed": getattr(self.host, "_seed", None),
            "goods": self.__model.goods or None,
        }
        return named | self.__model.space.metadata()

    def steps_taken(self) -> int | None:
        return getattr(self.host, "steps", None)

    def agents(self) -> Iterable[PlaybackAgentState]:
        return self.__model.agents().states()

    def resources(self) -> Iterable[PlaybackResourceState]:
        return self.__model.space.resources().states()

    def trades(self) -> Iterable[TradeRecord]:
        find = self.__model.find_trades
        return find(self.host) if find else ()

    def traced_functions(self) -> Iterable[tuple[object, str]]:
        classes = dict.fromkeys(base for kind in self.host.agent_types for base in kind.__mro__)
        return [
            (owner, name)
            for owner in classes
            if not re.match(r"mesa\.(?!examples)", owner.__module__)
            for name, member in vars(owner).items()
            if isfunction(member) and _DECIDING.match(name)
        ]


class MesaModel:
    """A model's agents as columns, under ids that no two of them share."""

    def __init__(
        self,
        model: Any,
        goods: tuple[str, ...],
        utility: Callable[[Any], float | None] | None,
        trades: Callable[[Any], Iterable[TradeRecord]] | None,
        kind: Callable[[Any], object],
    ) -> None:
        if not hasattr(model, "agents"):
            raise RecordingError(
                f"Cannot record this {type(model).__name__}: it has no `agents`, as every model "
                "of Mesa 3 has. Upgrade Mesa, or pass adapter= with a HostAdapter of your own."
            )
        members = list(model.agents)
        for good in goods:
            if members and not any(hasattr(agent, good) for agent in members):
                raise RecordingError(
                    f"{good!r} is named as a good, but no agent has that attribute."
                )
        self.goods, self.find_trades, self.space = goods, trades, MesaSpace(model)
        self.renumbered = False
        """Whether any living agent is recorded under another id than its own."""
        self._model, self._utility, self._kind = model, utility, kind
        self._ids: dict[Any, int] = {}

    def agents(self, *, whole: bool = True) -> AgentColumns:
        """Unless `whole`, without their kinds and attributes."""
        id_of = self._number(list(self._model.agents))
        members, ids = sorted(id_of, key=id_of.__getitem__), sorted(id_of.values())
        x, y = self.space.positions(members, ids)
        described = {}
        if whole:
            attributes = named_columns([numeric_attributes(agent) for agent in members])
            for name in ("unique_id", "pos", *self.goods):
                attributes.pop(name, None)
            kinds = text_column([self._kind(agent) for agent in members])
            described = {"attributes": attributes, "kind": kinds}
        return AgentColumns.of(
            id_column(ids),
            x=x,
            y=y,
            carrying={g: number_column([getattr(a, g, None) for a in members]) for g in self.goods},
            utility=number_column([self._utility and self._utility(agent) for agent in members]),
            **described,
        )

    def _number(self, members: list[Any]) -> dict[Any, int]:
        """A copied model numbers its newborn from 1 again. Each agent keeps the id it first got."""
        known = self._ids
        if list(known) != members:
            newborn = [agent for agent in members if agent not in known]
            given = id_column([agent.unique_id for agent in newborn]).tolist()
            known = known | dict(zip(newborn, distinct_ids(given, known.values()), strict=True))
            self._ids = {agent: known[agent] for agent in members}
            self.renumbered = any(agent.unique_id != n for agent, n in self._ids.items())
        return self._ids


class MesaReader(AdapterReader):
    """Reads straight into columns, but for what a subclass of `MesaAdapter` has made its own."""

    def __init__(self, adapter: MesaAdapter) -> None:
        super().__init__(adapter)
        self._model: MesaModel = vars(adapter)["_MesaAdapter__model"]
        self._own_agents = type(adapter).agents is not MesaAdapter.agents
        self._own_resources = type(adapter).resources is not MesaAdapter.resources

    def attach(self, detour: Detour, level: RecordingLevel) -> Undo:
        # `step` and `run_for` both end up in `_user_step`, after Mesa has counted the step.
        inner = self.step_method == "step" and hasattr(self.host, "_user_step")
        return intercept(self.host, "_user_step" if inner else self.step_method, detour)

    def look(self) -> AgentColumns:
        return super().look() if self._own_agents else self._model.agents(whole=False)

    def agent_columns(self) -> AgentColumns:
        agents = super().agent_columns() if self._own_agents else self._model.agents()
        if self._model.renumbered:
            added = f"{ADDED_TO_A_REPEAT:,}"
            self.report(f"Agents share an id: each repeat is recorded with {added} added.", None)
        if (dimensions := self._model.space.dimensions) > 2:
            self.report(
                f"Only two of the space's {dimensions} dimensions are kept, and no layer.", None
            )
        return agents

    def resource_columns(self) -> ResourceColumns:
        return super().resource_columns() if self._own_resources else self._model.space.resources()


def is_mesa_model(host: Any) -> bool:
    return any(base.__module__ == "mesa.model" for base in type(host).__mro__)


def _default_kind(agent: Any) -> str:
    """The agent's class, and its `type` if it has one, as in Schelling's model."""
    name, subtype = type(agent).__name__, getattr(agent, "type", None)
    return name if subtype is None else f"{name} {text_of(subtype)}"
