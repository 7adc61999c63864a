"""The adapter for Mesa models. It does not import Mesa."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from inspect import isfunction
from operator import attrgetter
from typing import Any

from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.adapter import ColumnAdapter
from vmt_recorder.hosts.interception import Detour, Undo, intercept
from vmt_recorder.hosts.mesa_space import MesaSpace
from vmt_recorder.hosts.surface import numeric_attributes
from vmt_recorder.model.columns import AgentColumns, ResourceColumns
from vmt_recorder.model.records import RecordingLevel, TradeRecord
from vmt_recorder.model.values import id_column, named_columns, number_column, text_column, text_of

_DECIDING = re.compile(r"(step|advance|move|decide|choose|trade)(_|$)")


class MesaAdapter(ColumnAdapter):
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
        self._goods, self._utility, self._find_trades = tuple(goods), utility, trades
        self._kind = kind or _default_kind
        self._space = MesaSpace(host)
        members = list(host.agents)
        for good in self._goods:
            if members and not any(hasattr(agent, good) for agent in members):
                raise RecordingError(
                    f"{good!r} is named as a good, but no agent has that attribute."
                )

    @staticmethod
    def recognises(host: Any) -> bool:
        return any(base.__module__ == "mesa.model" for base in type(host).__mro__)

    def metadata(self) -> Mapping[str, Any]:
        seed = getattr(self.host, "_seed", None)
        named = {
            "scenario_name": type(self.host).__name__,
            "seed": seed,
            "goods": self._goods or None,
        }
        return named | self._space.metadata()

    def steps_taken(self) -> int | None:
        return getattr(self.host, "steps", None)

    def trades(self) -> Iterable[TradeRecord]:
        return self._find_trades(self.host) if self._find_trades else ()

    def traced_functions(self) -> Iterable[tuple[object, str]]:
        classes = dict.fromkeys(base for kind in self.host.agent_types for base in kind.__mro__)
        return [
            (owner, name)
            for owner in classes
            if not re.match(r"mesa\.(?!examples)", owner.__module__)
            for name, member in vars(owner).items()
            if isfunction(member) and _DECIDING.match(name)
        ]

    def _attach(self, detour: Detour, level: RecordingLevel) -> Undo:
        # `step` and `run_for` both end up in `_user_step`, after Mesa has counted the step.
        inner = hasattr(self.host, "_user_step")
        return intercept(self.host, "_user_step" if inner else self.step_method, detour)

    def _agent_columns(self) -> AgentColumns:
        members = sorted(self.host.agents, key=attrgetter("unique_id"))
        x, y = self._space.positions(members)
        attributes = named_columns([numeric_attributes(agent) for agent in members])
        for name in ("unique_id", "pos", *self._goods):
            attributes.pop(name, None)
        return AgentColumns.of(
            id_column([agent.unique_id for agent in members]),
            x=x,
            y=y,
            carrying={
                g: number_column([getattr(a, g, None) for a in members]) for g in self._goods
            },
            utility=number_column([self._utility and self._utility(agent) for agent in members]),
            kind=text_column([self._kind(agent) for agent in members]),
            attributes=attributes,
        )

    def _resource_columns(self) -> ResourceColumns:
        return self._space.resources()


def _default_kind(agent: Any) -> str:
    """The agent's class, and its `type` if it has one, as in Schelling's model."""
    name, subtype = type(agent).__name__, getattr(agent, "type", None)
    return name if subtype is None else f"{name} {text_of(subtype)}"
