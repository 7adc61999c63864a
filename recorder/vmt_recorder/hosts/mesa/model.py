"""A Mesa model as columns: its agents, its space, its parameters and its own series."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.attribute_reader import is_number
from vmt_recorder.hosts.mesa.series import OwnSeries
from vmt_recorder.hosts.mesa.spaces import find_space, loose_layers, reading_of
from vmt_recorder.hosts.public_values import PublicValues
from vmt_recorder.hosts.repeated_ids import RecordedIds
from vmt_recorder.model.copies import EDITABLE_FIELDS, Copy, number_columns, only, texts
from vmt_recorder.model.losses import EARLY_SERIES_KEY
from vmt_recorder.model.values import packed_ids, packed_numbers, unpacked_ids
from vmt_recorder.wording import listed

_MESAS_OWN = ("unique_id", "model", "pos", "cell", "space")
_NOT_PARAMETERS = ("steps", "running", "time", "agent_id_counter", "model", "rng")
_TEXT = str, Enum
_SIZES = ("grid_width", "grid_height")
_PLACES = [
    (f"attributes.{name}", axis)
    for name, axis in (("x", "x"), ("position[0]", "x"), ("y", "y"), ("position[1]", "y"))
]


@dataclass(frozen=True, slots=True)
class Choices:
    """What the user told `MesaAdapter`."""

    goods: tuple[str, ...]
    utility: Callable[[Any], float | None] | None
    kind: Callable[[Any], object] | None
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
            owners = [*members, model] if name in choices.include else members
            if members and not any(name in dir(owner) for owner in owners):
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
        """Whether any agent has been recorded under another id than its own."""
        self._ids: WeakKeyDictionary[Any, int] = WeakKeyDictionary()
        self._recorded_ids = RecordedIds()
        self._living: list[Any] = []
        self._members: list[Any] = []
        """The living agents, in order of their ids."""
        self._packed_ids = b""
        found = self.plain_attributes().items()
        self._parameters = {name: value for name, value in found if name not in choices.exclude}
        self.series = OwnSeries(model, choices.exclude)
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
            "series": [name for name, numeric in self.series.is_numeric.items() if numeric] or None,
            EARLY_SERIES_KEY: sorted(self.series.early_names) or None,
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
        if names := [name for name, numeric in self.series.is_numeric.items() if not numeric]:
            yield f"Series that are not numbers are left out: {listed(names)}."

    def look(self) -> Copy:
        """The agents' ids, places, goods and utility."""
        return only(EDITABLE_FIELDS, self._copy_editable())

    def copy_agents(self) -> Copy:
        copy = self._copy_editable()
        members, kind = self._members, self.choices.kind
        copy["kind"] = _kinds(members) if kind is None else texts(list(map(kind, members)))
        described = self.values.copy(members) | copy
        # An attribute that only repeats where the agents stand is dropped.
        for name, axis in _PLACES:
            if described.get(name) == copy[axis]:
                del described[name]
        return dict(sorted(described.items()))

    def _copy_editable(self) -> Copy:
        self._follow_space()
        self._number(list(self._model.agents))
        members, choices = self._members, self.choices
        copy = {"id": self._packed_ids, **self.space.locate(members)}
        for good in choices.goods:
            copy |= number_columns(f"carrying.{good}", [getattr(a, good, None) for a in members])
        if choices.utility is not None:
            copy["utility"] = packed_numbers(list(map(choices.utility, members)))
        return copy

    def plain_attributes(self) -> dict[str, Any]:
        """The model's own numbers and text, and its scenario's settings, as they are now."""
        settings = getattr(getattr(self._model, "scenario", None), "__dict__", {})
        return {
            name: value
            for name, value in (settings | vars(self._model)).items()
            if not name.startswith("_") and name not in _NOT_PARAMETERS
            if is_number(type(value)) or isinstance(value, _TEXT)
        }

    def _follow_space(self) -> None:
        known = self.space.space
        if known is not None and id(known) in map(id, vars(self._model).values()):
            return
        if (found := find_space(self._model)) is not known:
            before = self.metadata()
            self._earlier_sizes = {key: before[key] for key in _SIZES if key in before}
            self.space, self._space_changed = reading_of(found, self._model), known is not None

    def _number(self, living: list[Any]) -> None:
        """A copied model numbers its newborn from 1 again. Each agent keeps the id it first got."""
        if living == self._living:
            return
        known = self._ids
        newborn = [agent for agent in living if agent not in known]
        given = unpacked_ids(packed_ids([agent.unique_id for agent in newborn]))
        reserved = set(given)
        for agent, own_id in zip(newborn, given, strict=True):
            known[agent] = recorded = self._recorded_ids.new(own_id, reserved)
            self.renumbered |= recorded != own_id
        ids = {agent: known[agent] for agent in living}
        self._living, self._members = living, sorted(living, key=ids.__getitem__)
        self._packed_ids = packed_ids(sorted(ids.values()))


def is_users_class(kind: type) -> bool:
    return kind is not object and not re.match(r"mesa\.(?!examples)", kind.__module__)


def _kinds(agents: list[Any]) -> list[str]:
    """Each agent's class, and its `type` if it has one, as in Schelling's model."""
    subtypes = texts([getattr(agent, "type", None) for agent in agents])
    return list(map(_kind, map(type, agents), subtypes))


@lru_cache(maxsize=256)
def _kind(kind: Any, subtype: str | None) -> str:
    return str(kind.__name__) if subtype is None else f"{kind.__name__} {subtype}"
