"""Reading a model's own numbers and text, as opposed to those of its agents."""

from collections.abc import Callable, Collection, Mapping
from datetime import date, timedelta
from enum import Enum
from typing import Any, cast

import numpy as np

from vmt_recorder.hosts.objects.attributes import PublicAttributes
from vmt_recorder.hosts.objects.discovery import MAX_PART_DEPTH, is_log_name
from vmt_recorder.hosts.objects.identities import AgentIds
from vmt_recorder.hosts.objects.inspection import (
    Shape,
    first_key,
    first_leaf,
    is_immutable,
    items_of,
    shape_of,
)
from vmt_recorder.hosts.objects.lists import ListUse, ListUses
from vmt_recorder.model.values import to_text

MAX_MODEL_VALUES = 1_000

_TIME_TYPES = np.datetime64, np.timedelta64, timedelta
_MAX_DICT_KEYS = 64
_MAX_VECTOR_LENGTH = 8


class OwnValueReader:
    """Reads the values in a model's attributes, and in the dicts and objects that those hold.

    A list that grows by at most one entry a step is the model's own time series, and its latest
    entry is read.
    """

    def __init__(
        self,
        attributes: PublicAttributes,
        ids: AgentIds,
        exclude: Collection[str],
        expand: Callable[[Any], Mapping[str, Any] | None],
    ) -> None:
        """`expand` gives the values in a framework's object, `{}` to skip it, or else None."""
        self.values: dict[str, Any] = {}
        self.parts: set[int] = set()
        """The addresses of the model, and of the objects and containers that it holds."""
        self.unread: set[str] = set()
        self.partly_read: set[str] = set()
        """The lists of which only the latest entry is read, although earlier ones might change."""
        self.has_unread_objects = False
        """Whether an unread container has held objects, which might be agents."""
        self._attributes, self._ids, self._exclude, self._expand = attributes, ids, exclude, expand
        self._sources: Collection[str] = ()
        self.lists = ListUses()

    def read(self, model: Any, values: Mapping[str, Any], sources: Collection[str]) -> None:
        """Set `values` and `parts` from the model's attribute `values`. `sources` hold agents."""
        self._sources = sources
        self.values, self.parts = {}, {id(model)}
        self._add_all("", values, MAX_PART_DEPTH)

    def _add_all(self, prefix: str, values: Mapping[Any, Any], depth: int) -> None:
        for key, value in values.items():
            name = prefix + (key if type(key) is str else to_text(key))
            if isinstance(value, _TIME_TYPES):
                value = _date_or_seconds(value)
            shape = shape_of(type(value))
            if name in self._exclude or shape is Shape.NONE or shape is Shape.TOOL:
                continue
            if len(self.values) >= MAX_MODEL_VALUES:
                self.unread.add(f"all after the first {MAX_MODEL_VALUES:,} values")
            elif shape is Shape.SCALAR:
                self.values[name] = value
            elif (number := self._ids.number_at.get(id(value))) is not None:
                self.values[name] = f"agent {number}"
            elif id(value) not in self.parts:
                self._add_part(name, value, shape, depth)

    def _add_part(self, name: str, value: Any, shape: Shape, depth: int) -> None:
        """Add the values inside an object or a container, or note that it cannot be read."""
        if type(value) is not tuple:
            # Equal tuples may be one object, which is then no part of the model's.
            self.parts.add(id(value))
        if (inner := self._expand(value)) is None and shape is Shape.OBJECT:
            inner = self._attributes.read_one(value, self._exclude)
        if inner is None and shape is Shape.CONTAINER:
            if self._add_sequence(name, value, depth):
                return
            inner = _small_dict(value)
        if inner is None or (inner and not depth):
            self.unread.add(name)
            if shape is Shape.CONTAINER and shape_of(type(first_leaf(value))) is Shape.OBJECT:
                self.has_unread_objects = True
        else:
            self._add_all(f"{name}.", inner, depth - 1)

    def _add_sequence(self, name: str, container: Any, depth: int) -> bool:
        """Add a short vector, or a time series' latest entry. Return False for other containers."""
        if name in self._sources or self._holds_agents(container):
            return True
        if not isinstance(container, list | tuple | np.ndarray):
            return not len(container)
        use = self.lists.update(name, len(container)) if type(container) is list else None
        if use is ListUse.TIME_SERIES or (use is ListUse.VECTOR and len(container) == 1):
            entry = container[-1] if container else None
            if len(container) > 1 and _is_mutable_object(entry) and not is_log_name(name):
                self.partly_read.add(name)
            values = _components(entry) if type(entry) is list else {"": entry}
        else:
            values = None if use is ListUse.OTHER else _components(container)
        if values is not None:
            self.unread.discard(name)
            self._add_all(name, values, depth)
        return values is not None

    def _holds_agents(self, container: Any) -> bool:
        known, first = self._ids.number_at, next(items_of(container), None)
        is_direct = id(first) in known or id(first_key(container)) in known
        return is_direct or id(first_leaf(container)) in known


def _is_mutable_object(value: Any) -> bool:
    return shape_of(type(value)) is Shape.OBJECT and not is_immutable(type(value))


def _date_or_seconds(value: Any) -> date | float | None:
    """Return a NumPy date as a Python one, or a length of time in seconds."""
    if isinstance(value, np.datetime64):
        return cast(date | None, value.astype("datetime64[us]").item())
    return float(np.timedelta64(value, "us") / np.timedelta64(1, "s"))


def _components(vector: Any, depth: int = 2) -> dict[str, Any] | None:
    """Return a short vector's or a small matrix's values by suffix, such as "[0]", or else None."""
    if isinstance(vector, np.ndarray) and not vector.ndim:
        return {"": vector.item()}
    if len(vector) > _MAX_VECTOR_LENGTH:
        return None
    values = {}
    for index, item in enumerate(vector):
        if shape_of(type(item)) in (Shape.SCALAR, Shape.NONE):
            values[f"[{index}]"] = item
            continue
        is_row = depth > 1 and isinstance(item, list | tuple | np.ndarray)
        if (row := _components(item, depth - 1) if is_row else None) is None:
            return None
        values |= {f"[{index}]{suffix}": value for suffix, value in row.items()}
    return values


def _small_dict(container: Any) -> Mapping[Any, Any] | None:
    is_small = isinstance(container, dict) and len(container) <= _MAX_DICT_KEYS
    return container if is_small and all(isinstance(k, str | Enum) for k in container) else None
