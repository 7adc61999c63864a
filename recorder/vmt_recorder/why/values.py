"""Copies of the values that the user's code evaluates, taken without running any of that code."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from enum import Enum
from typing import Any

import numpy as np

from vmt_recorder.hosts.objects.inspection import cache_by_class, inherits_from
from vmt_recorder.hosts.value_columns import is_number_type

OWN_COPY_TYPES: set[type] = {bool, float, int, str, type(None)}
"""The types whose values need no copying. Each enum joins them when it is first seen."""
SEQUENCE_TYPES = list, tuple, set, frozenset, deque, dict, np.ndarray
MAX_VECTOR_LENGTH = 8
_MAX_MEMBERS = 20_000


@dataclass(slots=True, eq=False)
class Owner:
    """An agent, or the model. It stands for the agent in copies, so that none keeps one alive.

    `number` is the agent's id in the recording, which a newborn gets when its step has ended.
    """

    number: int | None = None
    kind: str = ""
    is_model: bool = False


@dataclass(frozen=True, slots=True)
class Opaque:
    """A value of which only a description is kept, such as "a Grid"."""

    text: str


@dataclass(frozen=True, slots=True)
class Members:
    """A collection: its size, the agents in it and, if it is a list of numbers, its last entry."""

    size: int
    agents: tuple[Owner, ...] = ()
    last: float | None = None


FindOwner = Callable[[Any], Owner | None]


def copy_value(value: Any, find_owner: FindOwner) -> Any:
    """Return a number, text, an enum, a tuple of these, an `Owner`, `Members` or an `Opaque`."""
    cls = type(value)
    if cls in OWN_COPY_TYPES:
        return value
    return find_owner(value) or _copier(cls)(value, find_owner)


def copy_collection(collection: Any, find_owner: FindOwner) -> Any:
    """Copy a collection as `copy_value` does, but with the agents that are in it."""
    copy = _copy_sequence(collection, find_owner)
    if isinstance(collection, np.ndarray) or not isinstance(copy, Members):
        return copy
    items: Iterable[Any] = collection if copy.size <= _MAX_MEMBERS else ()
    if isinstance(collection, dict) and items:
        items = [*collection, *collection.values()]
    if copy.last is not None:
        return copy
    agents = tuple(filter(None, map(find_owner, items)))
    return Members(copy.size, agents)


@cache_by_class
def _copier(cls: type) -> Callable[[Any, FindOwner], Any]:
    if issubclass(cls, Enum | date):
        OWN_COPY_TYPES.add(cls)
        return lambda value, _: value
    if issubclass(cls, np.generic):
        return lambda value, _: value.item()
    if is_number_type(cls):
        return lambda value, _: float(value)
    if issubclass(cls, SEQUENCE_TYPES) and cls.__module__.partition(".")[0] != "agentpy":
        return _copy_sequence
    if cls is range:
        return lambda value, _: Opaque(repr(value))
    if issubclass(cls, type):
        return lambda value, _: Opaque(value.__name__)
    if inherits_from(cls, "Cell", "mesa."):
        return _copy_cell
    described = Opaque(f"<{cls.__name__}>")
    return lambda *_: described


def _copy_cell(cell: Any, find_owner: FindOwner) -> Any:
    coordinate = cell.coordinate
    return coordinate if type(coordinate) is tuple else copy_value(coordinate, find_owner)


def _copy_sequence(sequence: Any, find_owner: FindOwner) -> Any:
    """Copy a short vector item by item. Of any other collection, keep little more than its size."""
    if isinstance(sequence, np.ndarray):
        if sequence.size > MAX_VECTOR_LENGTH or sequence.ndim > 1 or sequence.dtype.kind == "O":
            return Members(sequence.size)
        sequence = sequence.tolist()
        return tuple(sequence) if type(sequence) is list else sequence
    if not isinstance(sequence, list | tuple | deque) or not sequence:
        return Members(len(sequence))
    if not is_number_type(type(sequence[-1])) and not isinstance(sequence, tuple):
        return Members(len(sequence))
    if len(sequence) > MAX_VECTOR_LENGTH:
        last = copy_value(sequence[-1], find_owner)
        return Members(len(sequence), last=last if is_number(last) else None)
    return tuple(copy_value(item, find_owner) for item in sequence)


def is_number(copy: Any) -> bool:
    """Return whether a copy is an amount, which a switch is not."""
    return type(copy) in (int, float)


def are_same(one: Any, other: Any) -> bool:
    """Return whether two copies are equal, counting NaN as equal to itself."""
    if isinstance(one, np.ndarray) or isinstance(other, np.ndarray):
        return one is other
    return bool(one == other or (one != one and other != other))
