"""Copying agents that have the usual attributes."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from numbers import Real
from typing import Any

from vmt_recorder.model.columns import copy_field, copy_states
from vmt_recorder.model.copies import Copy, by_key, named_numbers
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.values import ABSENT, packed_ids, packed_numbers, text_of

_UNCHANGEABLE = {int, float, str, bool, type(None)}


class Attributes:
    """Reads the same attributes of many objects. Each has a default, for one that lacks it."""

    def __init__(self, **defaults: Any) -> None:
        self.lacking: frozenset[str] = frozenset()
        """The attributes that some object has been found to lack."""
        self._defaults = defaults
        self._read = _reader(tuple(defaults), self.lacking)

    def flat(self, objects: Sequence[Any]) -> list[Any]:
        """The first object's values, then the second's, and so on."""
        try:
            return self._read(objects, self._defaults)
        except AttributeError:
            self.lacking |= {n for n in self._defaults if not all(hasattr(o, n) for o in objects)}
            self._read = _reader(tuple(self._defaults), self.lacking)
            return self._read(objects, self._defaults)

    def lists(self, objects: Sequence[Any]) -> list[list[Any]]:
        """One list for each attribute."""
        flat, width = self.flat(objects), len(self._defaults)
        return [flat[first::width] for first in range(width)]


@lru_cache(maxsize=64)
def _reader(names: tuple[str, ...], lacking: frozenset[str]) -> Callable[..., list[Any]]:
    # The interpreter tunes a written-out attribute to its class, which makes this three times as
    # fast as attrgetter. The names are always literals in this package.
    values = (f"getattr(o, '{n}', {n})" if n in lacking else f"o.{n}" for n in names)
    source = f"""
def read(objects, defaults):
    flat, {", ".join(names)} = [], *defaults.values()
    for o in objects:
        flat += ({", ".join(values)},)
    return flat
"""
    made: dict[str, Callable[..., list[Any]]] = {}
    exec(source, made)
    return made["read"]


class AttributeReader:
    """Copies one host's agents, step after step."""

    def __init__(self) -> None:
        self._editable = Attributes(
            id=None,
            x=None,
            y=None,
            utility=ABSENT,
            partner_id=None,
            carrying_inventory={},
            home_inventory={},
        )
        self._lasting = Attributes(
            id=None,
            home_x=None,
            home_y=None,
            sight=None,
            kind=None,
            label=None,
            utility_function=None,
        )
        self._seen: tuple[Any, ...] | None = None
        self._lasting_values: list[Any] | None = None
        self._lasting_copy: Copy = {}

    def unedited(self, agents: Sequence[Any]) -> bool:
        """Whether the `EDITABLE_FIELDS` are surely as they were last copied."""
        return self._seen is not None and self._seen == self._editable_values(agents)

    def copy(self, agents: Sequence[Any]) -> Copy:
        """What the agents are and hold."""
        self._seen = None
        if agents and isinstance(agents[0], PlaybackAgentState):
            return copy_states(agents)
        _, x, y, utility, partner, carrying, stored = seen = self._editable_values(agents)
        copy = {
            **self._copy_lasting(agents),
            "x": packed_numbers(x),
            "y": packed_numbers(y),
            "utility": packed_numbers(utility),
            "partner": packed_ids(partner),
            **named_numbers("carrying", carrying),
            **named_numbers("stored", stored),
        }
        self._seen = seen
        return copy

    def _editable_values(self, agents: Sequence[Any]) -> tuple[Any, ...]:
        ids, x, y, utility, partner, carrying, stored = self._editable.lists(agents)
        if not self._editable.lacking.isdisjoint("xy"):
            places = [(a.x, a.y) if hasattr(a, "x") else a.position for a in agents]
            x, y = ([None if p is None else p[n] for p in places] for n in (0, 1))
        return ids, x, y, utility, partner, by_key(carrying), by_key(stored)

    def _copy_lasting(self, agents: Sequence[Any]) -> Copy:
        """The fields that seldom change are compared as one list, and packed only if they have."""
        values = self._lasting.flat(agents)
        if values != self._lasting_values:
            _, *lists, functions = self._lasting.lists(agents)
            copy = copy_field("id", [agent.id for agent in agents])
            for field, column in zip(
                ("home_x", "home_y", "sight", "kind", "label"), lists, strict=True
            ):
                copy |= copy_field(field, column)
            copy |= copy_field("family", [None if f is None else _family(f) for f in functions])
            copy |= copy_field("parameters", list(map(numeric_attributes, functions)))
            self._lasting_copy = copy
            self._lasting_values = (
                values if all(map(_cannot_change, {*map(type, values)})) else None
            )
        return self._lasting_copy


def _cannot_change(kind: type) -> bool:
    frozen = getattr(getattr(kind, "__dataclass_params__", None), "frozen", False)
    return frozen or kind in _UNCHANGEABLE


def _family(function: Any) -> str:
    named = getattr(function, "get_preference_type", None)
    return text_of(named() if named else type(function).__name__)


def numeric_attributes(thing: Any) -> dict[str, Any]:
    """The public attributes of an object that hold one number."""
    kind: Any = type(thing)
    names = (*getattr(thing, "__dict__", ()), *_slots(kind))
    values: Any = ((name, getattr(thing, name, None)) for name in names if not name.startswith("_"))
    return {name: value for name, value in values if _is_number(value.__class__)}


@lru_cache(maxsize=256)
def _slots(kind: type) -> tuple[str, ...]:
    return tuple(name for base in kind.__mro__ for name in vars(base).get("__slots__", ()))


def is_number(kind: Any) -> bool:
    return _is_number(kind)


@lru_cache(maxsize=256)
def _is_number(kind: Any) -> bool:
    return issubclass(kind, Real) or kind.__name__ in ("Decimal", "bool")
