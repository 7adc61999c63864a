"""Listing the agents that one container holds, with their keys or their cells."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from vmt_recorder.hosts.objects.inspection import (
    Shape,
    first_key,
    is_mapping,
    is_unordered,
    items_of,
    leaves,
    shape_of,
)

_GRID_NAME = re.compile(r"grid|board|lattice|cells|map|world|space|city", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class AgentGroup:
    """The agents that one of a model's attributes holds."""

    name: str
    agents: list[Any]
    keys: list[Any] | None = None
    """Each agent's key, if they are the values of a dict."""
    is_ordered: bool = True
    is_single: bool = False
    """Whether the attribute is one agent, such as `model.bank`, rather than a container."""
    values: Mapping[str, list[Any]] = field(default_factory=dict)
    """What the container says about each agent, such as its cell in a grid, by name."""


def read_group(name: str, container: Any) -> AgentGroup:
    """Return the agents in a container, which may be nested and may hold other things too."""
    label = name.rpartition(".")[2].lstrip("_")
    if shape_of(type(first_key(container))) is Shape.OBJECT:
        return AgentGroup(name, list(container.keys()), values={label: list(items_of(container))})
    items = list(items_of(container))
    keys = list(container.keys()) if is_mapping(container) else None
    classes = set(map(type, items))
    is_flat = all(shape_of(cls) is Shape.OBJECT for cls in classes)
    is_flat = is_flat or (classes == {dict} and is_dict_agent(items[0]))
    if cells := _cells(label, container, items, keys, is_flat=is_flat):
        placed = [(cell, agent) for cell, held in cells for agent in _agents_in([held])]
        places = {"position": [cell for cell, _ in placed]}
        return AgentGroup(name, [agent for _, agent in placed], values=places)
    if not is_flat:
        items, keys = _agents_in(items), None
    return AgentGroup(name, items, keys, is_ordered=not is_unordered(container))


def _cells(
    name: str, container: Any, items: list[Any], keys: list[Any] | None, *, is_flat: bool
) -> Iterable[tuple[Any, Any]] | None:
    """Return (coordinates, content) for each cell if the container is a grid, or else None."""
    if keys:
        is_point = type(keys[0]) is tuple and len(keys[0]) == 2
        return zip(keys, items, strict=True) if is_point and _is_numeric(keys[0]) else None
    if isinstance(container, np.ndarray):
        return zip(np.ndindex(container.shape), items, strict=True) if container.ndim == 2 else None
    if is_flat or not _GRID_NAME.search(name) or set(map(type, items)) != {list}:
        return None
    return (((x, y), held) for x, column in enumerate(items) for y, held in enumerate(column))


def _is_numeric(point: tuple[Any, ...]) -> bool:
    return all(isinstance(each, int | float | np.number) for each in point)


def _agents_in(container: Any) -> list[Any]:
    return [leaf for leaf in leaves(container) if shape_of(type(leaf)) is Shape.OBJECT]


def given_groups(given: Any, name: str = "agents") -> list[AgentGroup]:
    """Return the agents that a user has given: one, an iterable, or several of either."""
    if _is_given_agent(given):
        return [AgentGroup(name, [given], is_single=True)]
    if shape_of(type(given)) is not Shape.CONTAINER:
        given = list(given)
    if not _is_collection_of_collections(given):
        return [read_group(name, given)]
    parts = (
        given.items() if is_mapping(given) else ((f"{name} {n}", v) for n, v in enumerate(given))
    )
    return [group for key, part in parts for group in given_groups(part, str(key))]


def _is_given_agent(value: Any) -> bool:
    if type(value) is dict:
        return is_dict_agent(value)
    return shape_of(type(value)) is Shape.OBJECT and not isinstance(value, Iterable)


def _is_collection_of_collections(given: Any) -> bool:
    """Return whether `given` is a tuple or dict of collections, such as (households, firms)."""
    if not (type(given) is tuple or (is_mapping(given) and isinstance(first_key(given), str))):
        return False
    return any(isinstance(part, Iterable) and not _is_given_agent(part) for part in items_of(given))


def is_dict_agent(value: dict[Any, Any]) -> bool:
    """Return whether a dict is an agent's values by name, rather than a container of agents."""
    has_scalar = any(shape_of(type(each)) is Shape.SCALAR for each in value.values())
    return has_scalar and isinstance(first_key(value), str)
