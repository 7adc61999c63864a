"""A Mesa model as columns: its agents, its space, its parameters and its own series."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from enum import Enum
from typing import Any

from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.attribute_reader import is_number
from vmt_recorder.hosts.mesa.spaces import find_space, loose_layers, reading_of
from vmt_recorder.hosts.public_values import PublicValues
from vmt_recorder.hosts.repeated_ids import distinct_ids
from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.values import as_float, id_column, number_column, text_column, text_of
from vmt_recorder.wording import listed

_MESAS_OWN = ("unique_id", "model", "pos", "cell", "space")
_NOT_PARAMETERS = ("steps", "running", "time", "agent_id_counter", "model", "rng")
_SIZES = ("grid_width", "grid_height")


@dataclass(frozen=True, slots=True)
class Choices:
    """What the user told `MesaAdapter`."""

    goods: tuple[str, ...]
    utility: Callable[[Any], float | None] | None
    kind: Callable[[Any], object]
    include: Collection[str]
    exclude: Collection[str]


class MesaModel:
    def __init__(self, model: Any, choices: Choices) -> None:
        if not hasattr(model, "agents"):
            raise RecordingError(
                f"Cannot record this {type(model).__name__}: it has no `agents`, as every model "
                "of Mesa 3 has. Upgrade Mesa, or pass adapter= with a HostAdapter of your own."
            )
        members = list(model.agents)
        for name in (*choices.goods, *choices.include):
            if members and not any(name in dir(agent) for agent in members):
                raise RecordingError(f"{name!r} is named, but no agent has that attribute.")
        self.choices, self._model = choices, model
        self.space = reading_of(find_space(model), model)
        self.values = PublicValues(
            is_users_class,
            lambda: (model, *vars(model).values(), *model.agents),
            include=choices.include,
            exclude=(*_MESAS_OWN, *choices.goods, *choices.exclude),
        )
        self.renumbered = False
        """Whether any living agent is recorded under another id than its own."""
        self._ids: dict[Any, int] = {}
        self._parameters = _parameters(model)
        self._collected: dict[str, int] = {}
        self._series: dict[str, bool] = {}
        """For each series of the model's DataCollectors, whether it holds numbers."""
        self._earlier_sizes: dict[str, float] = {}
        self._space_changed = False

    def metadata(self) -> dict[str, Any]:
        space = self.space.metadata()
        for key, size in self._earlier_sizes.items():
            space[key] = max(size, space.get(key, size))
        return space | {
            "scenario_name": type(self._model).__name__,
            "seed": getattr(self._model, "_seed", None),
            "goods": self.choices.goods or None,
            "parameters": self._parameters or None,
            "series": [name for name, numeric in self._series.items() if numeric] or None,
            "caveats": list(self.caveats()) or None,
        }

    def caveats(self) -> Iterable[str]:
        yield from self.space.caveats()
        if names := sorted(loose_layers(self._model).keys() - self.space.layers().keys()):
            yield f"Layers that do not cover the model's space are left out: {listed(names)}."
        if self._space_changed:
            yield "The model changed its space during the run. The largest one is drawn throughout."
        if names := sorted(self.values.unstorable):
            yield f"Attributes that are neither numbers nor text are left out: {listed(names)}."
        if names := sorted(self.values.unsafe):
            yield (
                f"Properties that might be slow or change the model are left out: {listed(names)}. "
                "MesaAdapter(model, include=[...]) reads them all the same."
            )
        if names := [name for name, numeric in self._series.items() if not numeric]:
            yield f"Series that are not numbers are left out: {listed(names)}."

    def agents(self, *, whole: bool = True) -> AgentColumns:
        """Unless `whole`, without their kinds, attributes and states."""
        self._follow_space()
        id_of, choices = self._number(list(self._model.agents)), self.choices
        members = sorted(id_of, key=id_of.__getitem__)
        located, described = self.space.locate(members), {}
        x, y = located.pop("x"), located.pop("y")
        if whole:
            described = self.values.columns(members)
            described["attributes"] = _without_place(described["attributes"] | located, x, y)
            described["kind"] = text_column(list(map(choices.kind, members)))
        utility = choices.utility or (lambda agent: None)
        held = {good: [getattr(agent, good, None) for agent in members] for good in choices.goods}
        return AgentColumns.of(
            id_column(sorted(id_of.values())),
            x=x,
            y=y,
            carrying={good: number_column(amounts) for good, amounts in held.items()},
            utility=number_column(list(map(utility, members))),
            **described,
        )

    def series(self) -> dict[str, float]:
        """The newest value of each model reporter that has collected since this was last asked."""
        newest: dict[str, float] = {}
        for collector in vars(self._model).values():
            if any(base.__name__ == "DataCollector" for base in type(collector).__mro__):
                for key, values in collector.model_vars.items():
                    name = text_of(key)
                    known, self._collected[name] = self._collected.get(name, 0), len(values)
                    if values and len(values) != known and values[-1] is not None:
                        numeric = self._series[name] = is_number(type(values[-1]))
                        newest |= {name: as_float(values[-1])} if numeric else {}
        return newest

    def _follow_space(self) -> None:
        known = self.space.space
        if known is not None and any(known is value for value in vars(self._model).values()):
            return
        if (found := find_space(self._model)) is not known:
            before = self.metadata()
            self._earlier_sizes = {key: before[key] for key in _SIZES if key in before}
            self.space, self._space_changed = reading_of(found, self._model), known is not None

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


def is_users_class(kind: type) -> bool:
    return kind is not object and not re.match(r"mesa\.(?!examples)", kind.__module__)


def _parameters(model: Any) -> dict[str, Any]:
    """Its scenario's settings and its own plain attributes, as recording found them."""
    settings = getattr(getattr(model, "scenario", None), "__dict__", {}) | vars(model)
    return {
        name: value
        for name, value in settings.items()
        if not name.startswith("_") and name not in _NOT_PARAMETERS
        if is_number(type(value)) or isinstance(value, str | Enum)
    }


def _without_place(attributes: dict[str, Any], x: Any, y: Any) -> dict[str, Any]:
    """Drop the attributes that only repeat where the agents stand."""
    places = {"x": x, "position[0]": x, "y": y, "position[1]": y}
    return {
        name: column
        for name, column in sorted(attributes.items())
        if name not in places or column.tobytes() != places[name].tobytes()
    }
