"""Copying a Mesa model's agents into columns, and its parameters into metadata."""

import re
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.mesa.series import CollectedSeries
from vmt_recorder.hosts.mesa.spaces import create_space_reader, find_space, model_layers
from vmt_recorder.hosts.public_attributes import PublicAttributeReader
from vmt_recorder.hosts.repeated_ids import IdAllocator
from vmt_recorder.hosts.value_columns import TEXT_TYPES, is_number_type
from vmt_recorder.model.copies import PackedTable, copy_texts, pack_number_column
from vmt_recorder.model.omissions import EARLY_SERIES_KEY, MODEL_OMISSIONS_KEY
from vmt_recorder.model.values import pack_ids, pack_numbers, unpack_ids
from vmt_recorder.wording import join_words

_MESA_AGENT_ATTRIBUTES = ("unique_id", "model", "pos", "cell", "space")
_MESA_MODEL_ATTRIBUTES = ("steps", "running", "time", "agent_id_counter", "model", "rng")
_POSITION_ATTRIBUTES = {"x": "x", "position[0]": "x", "y": "y", "position[1]": "y"}


class MesaModelCopier:
    """Copies the agents and metadata of one Mesa model, for `MesaAdapter` and `MesaReader`."""

    def __init__(
        self,
        model: Any,
        goods: tuple[str, ...],
        utility: Callable[[Any], float | None] | None,
        kind: Callable[[Any], object] | None,
        include: Collection[str],
        exclude: Collection[str],
    ) -> None:
        if not hasattr(model, "agents"):
            raise RecordingError(
                f"Cannot record this {type(model).__name__}: it has no `agents`, as every model "
                "of Mesa 3 has. Upgrade Mesa, or pass adapter= with a HostAdapter of your own."
            )
        agents = list(model.agents)
        for name in (*goods, *include):
            owners = [*agents, model] if name in include else agents
            if agents and not any(name in dir(owner) for owner in owners):
                raise RecordingError(f"{name!r} is named, but no agent has that attribute.")
        self._model, self._goods, self._utility, self._kind = model, goods, utility, kind
        self.space = create_space_reader(find_space(model), model)
        self.attributes = PublicAttributeReader(
            is_user_class,
            lambda: (model, *vars(model).values(), *model.agents),
            include=frozenset(include),
            exclude=frozenset((*_MESA_AGENT_ATTRIBUTES, *goods, *exclude)),
        )
        self.has_renumbered = False
        """Whether any agent has been recorded under an id other than its `unique_id`."""
        self._ids: WeakKeyDictionary[Any, int] = WeakKeyDictionary()
        self._allocator = IdAllocator()
        self._living: list[Any] = []
        self._sorted_agents: list[Any] = []
        """The living agents, in order of their ids."""
        self._packed_ids = b""
        found = self.scalar_attributes().items()
        self._parameters = {name: value for name, value in found if name not in exclude}
        self.series = CollectedSeries(model, exclude)
        self._previous_sizes: dict[str, float] = {}
        self._space_changed = False

    def metadata(self) -> dict[str, Any]:
        space = self.space.metadata()
        for key, size in self._previous_sizes.items():
            space[key] = max(size, space.get(key, size))
        return space | {
            "scenario_name": type(self._model).__name__,
            "seed": getattr(self._model, "_seed", None),
            "goods": self._goods or None,
            "parameters": self._parameters or None,
            "series": [name for name, numeric in self.series.is_numeric.items() if numeric] or None,
            EARLY_SERIES_KEY: sorted(self.series.early_names) or None,
            MODEL_OMISSIONS_KEY: list(self._describe_unrecorded_parts()) or None,
        }

    def _describe_unrecorded_parts(self) -> Iterable[str]:
        yield from self.space.omissions()
        if names := sorted(model_layers(self._model).keys() - self.space.layers().keys()):
            yield f"Layers that do not cover the model's space are left out: {join_words(names)}."
        if self._space_changed:
            yield "The model changed its space during the run. The largest one is drawn throughout."
        if names := sorted(self.attributes.unstorable):
            yield f"Attributes that are neither numbers nor text are left out: {join_words(names)}."
        if names := sorted(self.attributes.unsafe):
            yield (
                "Properties that might be slow or change the model are left out: "
                f"{join_words(names)}. MesaAdapter(model, include=[...]) reads them all the same."
            )
        if names := [name for name, numeric in self.series.is_numeric.items() if not numeric]:
            yield f"Series that are not numbers are left out: {join_words(names)}."

    def copy_agents(self) -> PackedTable:
        copy = self.copy_core_fields()
        agents, kind = self._sorted_agents, self._kind
        copy["kind"] = _agent_kinds(agents) if kind is None else copy_texts(list(map(kind, agents)))
        columns = self.attributes.copy(agents) | copy
        # An attribute that only duplicates the agents' position is dropped.
        for name, axis in _POSITION_ATTRIBUTES.items():
            if columns.get(f"attributes.{name}") == copy[axis]:
                del columns[f"attributes.{name}"]
        return dict(sorted(columns.items()))

    def copy_core_fields(self) -> PackedTable:
        """Copy the agents' ids, positions, goods and utility."""
        self._check_for_new_space()
        self._assign_ids(list(self._model.agents))
        agents = self._sorted_agents
        copy = {"id": self._packed_ids, **self.space.copy_positions(agents)}
        for good in self._goods:
            copy |= pack_number_column(f"carrying.{good}", [getattr(a, good, None) for a in agents])
        if self._utility is not None:
            copy["utility"] = pack_numbers(list(map(self._utility, agents)))
        return copy

    def scalar_attributes(self) -> dict[str, Any]:
        """Return the public number and text attributes of the model and of its scenario."""
        settings = getattr(getattr(self._model, "scenario", None), "__dict__", {})
        return {
            name: value
            for name, value in (settings | vars(self._model)).items()
            if not name.startswith("_") and name not in _MESA_MODEL_ATTRIBUTES
            if is_number_type(type(value)) or isinstance(value, TEXT_TYPES)
        }

    def _check_for_new_space(self) -> None:
        known = self.space.space
        if known is not None and id(known) in map(id, vars(self._model).values()):
            return
        if (found := find_space(self._model)) is not known:
            before = self.metadata()
            self._previous_sizes = {key: before[key] for key in before if key.startswith("grid_")}
            self.space = create_space_reader(found, self._model)
            self._space_changed = known is not None

    def _assign_ids(self, living: list[Any]) -> None:
        """Give each new agent a unique id for life. A copied Mesa model reuses `unique_id`s."""
        if living == self._living:
            return
        known = self._ids
        newborn = [agent for agent in living if agent not in known]
        given = unpack_ids(pack_ids([agent.unique_id for agent in newborn]))
        reserved = set(given)
        for agent, own_id in zip(newborn, given, strict=True):
            known[agent] = recorded = self._allocator.allocate(own_id, reserved)
            self.has_renumbered |= recorded != own_id
        ids = {agent: known[agent] for agent in living}
        self._living, self._sorted_agents = living, sorted(living, key=ids.__getitem__)
        self._packed_ids = pack_ids(sorted(ids.values()))


def is_user_class(cls: type) -> bool:
    """Return whether a class belongs to the model's own code, and not to the Mesa framework."""
    return cls is not object and not re.match(r"mesa\.(?!examples)", cls.__module__)


def _agent_kinds(agents: list[Any]) -> list[str]:
    """Return each agent's kind: its class name, plus its `type` attribute if it has one."""
    subtypes = copy_texts([getattr(agent, "type", None) for agent in agents])
    return list(map(_join_class_name_and_subtype, map(type, agents), subtypes))


@lru_cache(maxsize=256)
def _join_class_name_and_subtype(cls: Any, subtype: str | None) -> str:
    return str(cls.__name__) if subtype is None else f"{cls.__name__} {subtype}"
