"""Noticing which values of the agents and the model have changed, one object at a time.

Each agent, and each dict, list or object inside it, has a `Holder` with a copy of its values. A
statement then needs to check only the objects that it has touched.
"""

import inspect
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np

from vmt_recorder.hosts.objects.inspection import (
    Shape,
    cache_by_class,
    is_user_class,
    shape_of,
    slot_names,
    stored_values,
)
from vmt_recorder.hosts.objects.spaces import POSITION_NAMES
from vmt_recorder.hosts.value_columns import is_number_type
from vmt_recorder.model.values import to_text
from vmt_recorder.why.values import (
    OWN_COPY_TYPES,
    SEQUENCE_TYPES,
    Owner,
    are_same,
    copy_collection,
    copy_value,
)

Difference = tuple[Owner, str, Any, Any]
"""Whose value has changed, its name, and copies of it before and after."""

_DEPTH = 3
_MAX_ITEMS_COMPARED = 64
_MAX_NAMED_ENTRIES = 500
"""The largest dict of numbers, such as a ledger, whose entries are watched one by one."""
_MAX_ARRAY_SIZE = 1_000_000
_WHOLE = ""
"""The key of the only value of a holder for a list, a set or an array."""


@dataclass(slots=True, eq=False)
class Holder:
    """An object whose values are watched. Those that are watched themselves appear as holders."""

    get: Callable[[], Any]
    depth: int
    read: Callable[[Any], Mapping[Any, Any]]
    """Returns what the object stores, by name."""
    is_whole: bool = False
    """Whether the object is one value, such as a list, and not several with names."""
    properties: tuple[str, ...] = ()
    places: list[tuple[Owner, str]] = field(default_factory=list)
    """Each owner that has the object, with its name there. An owner itself has the name ""."""
    values: dict[str, Any] = field(default_factory=dict)
    signature: Any = None
    """Something quick to compare, which changes when any of the values does."""
    toucher: Any = None
    """The activation whose current statement has touched the object, if any."""


class Watcher:
    """Watches a model, its agents and the global variables in `namespaces` for one step.

    `identify` gives the id of an agent that is not among `agents`, if it has one yet. `recorded`
    has the names of the agents' recorded values. If `row_count` is not 0, a list or an array of
    that length is copied whole, since it may hold a value for each agent.
    """

    def __init__(
        self,
        model: Any,
        agents: Mapping[int, Any],
        namespaces: Iterable[dict[str, Any]],
        identify: Callable[[Any], int | None],
        recorded: frozenset[str],
        row_count: int = 0,
    ) -> None:
        self.holders: dict[int, Holder] = {}
        """The holder of each watched object, keyed by the object's `id()`."""
        self.model = Owner(is_model=True)
        self.on_birth: Callable[[Owner], None] = lambda owner: None
        self.last_values: dict[Owner, dict[str, Any]] = {}
        """The values of the agents that no longer exist."""
        self._identify = identify
        self.owners = {id(each): Owner(n, type(each).__name__) for n, each in agents.items()}
        self._recorded, self._row_count = recorded, row_count
        self._properties: dict[type, tuple[str, ...]] = {}
        self._classes = set(map(type, agents.values())) - {dict, SimpleNamespace}
        self._hold(model, _DEPTH, [(self.model, "")], is_named=True)
        self.root = self.holders[id(model)]
        for namespace in namespaces:
            self._hold(namespace, 0, [(self.model, "")], is_named=True)
        for agent in agents.values():
            self._hold_agent(agent)

    def find_owner(self, value: Any) -> Owner | None:
        """Return the agent that `value` is, or None. One that is not known yet is a newborn."""
        owner = self.owners.get(id(value))
        if owner is None and type(value) in self._classes:
            owner = self.owners[id(value)] = Owner(self._identify(value), type(value).__name__)
            self._hold_agent(value)
            self.on_birth(owner)
        return owner

    def check(self, holder: Holder) -> list[Difference]:
        """Return how an object has changed since it was last checked."""
        if (live := holder.get()) is None:
            return []
        if (signature := self._signature(holder, live)) == holder.signature:
            return []
        before, holder.signature = holder.values, signature
        after = holder.values = self._read(holder, live)
        found: list[Difference] = []
        for key in {**before, **after}:
            old, new = before.get(key), after.get(key)
            if old is not new:
                # Until an agent assigns it, an attribute has its class's default.
                if (
                    key not in before
                    and type(default := getattr(type(live), key, None)) in OWN_COPY_TYPES
                ):
                    old = default
                for owner, prefix in holder.places:
                    found += self._replace(owner, _join(prefix, key), old, new)
        return found

    def flatten(self, name: str, value: Any) -> dict[str, Any]:
        """Return a copy under its name or, for a holder, all the values inside it under theirs."""
        if type(value) is not Holder:
            return {name: value}
        parts = (self.flatten(_join(name, key), each) for key, each in value.values.items())
        return {key: each for part in parts for key, each in part.items()}

    def _replace(self, owner: Owner, name: str, old: Any, new: Any) -> Iterator[Difference]:
        before, after = self.flatten(name, old), self.flatten(name, new)
        self._detach(old, owner, name)
        self._attach(new, owner, name)
        for key in {**before, **after}:
            if not are_same(was := before.get(key), now := after.get(key)):
                yield owner, key, was, now

    def _attach(self, value: Any, owner: Owner, name: str) -> None:
        if type(value) is Holder:
            value.places.append((owner, name))
            self.holders[id(value.get())] = value
            for key, each in value.values.items():
                self._attach(each, owner, _join(name, key))

    def _detach(self, value: Any, owner: Owner, name: str) -> None:
        if type(value) is Holder and (owner, name) in value.places:
            value.places.remove((owner, name))
            for key, each in value.values.items():
                self._detach(each, owner, _join(name, key))
            if not value.places:
                self.holders.pop(id(value.get()), None)

    def _hold_agent(self, agent: Any) -> None:
        address, owner = id(agent), self.owners[id(agent)]
        holder = self._hold(agent, _DEPTH, [(owner, "")], is_named=True)

        def forget(_: object) -> None:
            self.last_values[owner] = self.flatten("", holder)
            self._detach(holder, owner, "")
            holder.values = {}
            self.holders.pop(address, None)
            self.owners.pop(address, None)

        # Mesa skips an agent that was removed earlier in the step only if nothing refers to it.
        with suppress(TypeError):
            holder.get = weakref.ref(agent, forget)

    def _hold(
        self, live: Any, depth: int, places: list[tuple[Owner, str]], *, is_named: bool = False
    ) -> Holder:
        is_whole = not is_named and isinstance(live, SEQUENCE_TYPES) and not _is_record(live)
        holder = Holder(
            lambda: live,
            depth,
            _reader_for(type(live)),
            is_whole,
            self._settable_properties(type(live)),
        )
        holder.signature, holder.places = self._signature(holder, live), places
        if places:
            self.holders[id(live)] = holder
        holder.values = self._read(holder, live)
        for owner, name in places:
            for key, each in holder.values.items():
                self._attach(each, owner, _join(name, key))
        return holder

    def _signature(self, holder: Holder, live: Any) -> Any:
        if not holder.is_whole:
            stored = holder.read(live)
            addresses = tuple(map(id, stored.values()))
            return (
                (addresses, repr(self._read_properties(holder, live)))
                if holder.properties
                else addresses
            )
        if isinstance(live, np.ndarray):
            return live.tobytes() if live.size <= _MAX_ARRAY_SIZE else None
        if len(live) <= _MAX_ITEMS_COMPARED:
            return tuple(map(id, live))
        if self._is_column(live):
            return list(live)
        return len(live), id(live[-1]) if isinstance(live, list) else None

    def _read(self, holder: Holder, live: Any) -> dict[str, Any]:
        if holder.is_whole:
            is_column = self._is_column(live)
            return {_WHOLE: np.array(live) if is_column else copy_collection(live, self.find_owner)}
        values, cls = {}, type(live)
        for key, value in [*holder.read(live).items()]:
            name = key if type(key) is str else to_text(key)
            name = _public_name(cls, name) if name[:1] == "_" else name
            if type(value) in OWN_COPY_TYPES:
                values[name] = value
            elif holder.depth or shape_of(type(value)) is Shape.SCALAR:
                values[name] = self._read_value(holder, name, value)
        return values | self._read_properties(holder, live)

    def _read_value(self, holder: Holder, name: str, value: Any) -> Any:
        """Return a copy of one of a holder's values, or a holder for it if it can change inside."""
        if (owner := self.find_owner(value)) is not None:
            return owner
        cls, known = type(value), self.holders.get(id(value))
        if known is not None:
            # What the model holds is recorded as its own, and not as each agent's.
            is_new = holder.values.get(name) is not known
            is_foreign = (
                any(owner.is_model for owner, _ in known.places) or known.depth >= holder.depth
            )
            return copy_value(value, self.find_owner) if is_new and is_foreign else known
        is_container = isinstance(value, SEQUENCE_TYPES) and not isinstance(
            value, tuple | frozenset
        )
        is_part = shape_of(cls) is Shape.OBJECT and (is_user_class(cls) or cls is SimpleNamespace)
        if holder.depth > (not is_container) and (is_container or is_part):
            return self._hold(value, holder.depth - 1, [])
        return copy_value(value, self.find_owner)

    def _read_properties(self, holder: Holder, live: Any) -> dict[str, Any]:
        values = {}
        for name in holder.properties:
            # A newborn may not have its place yet.
            with suppress(Exception):
                values[name] = copy_value(getattr(live, name), self.find_owner)
        return values

    def _settable_properties(self, cls: type) -> tuple[str, ...]:
        """Return an agent class's properties that can be assigned, and that the recorder reads."""
        if cls not in self._properties:
            names = (*self._recorded, *POSITION_NAMES, "cell") if cls in self._classes else ()
            members = {name: inspect.getattr_static(cls, name, None) for name in sorted(names)}
            self._properties[cls] = tuple(
                name
                for name, member in members.items()
                if isinstance(member, property) and member.fset and member.fget
                if f"_{name}" not in _names_read(member) and len(_names_read(member)) != 1
            )
        return self._properties[cls]

    def _is_column(self, live: Any) -> bool:
        is_flat = type(live) is list or (isinstance(live, np.ndarray) and live.ndim == 1)
        if not (is_flat and self._row_count and len(live) == self._row_count):
            return False
        return is_number_type(type(live[0])) or isinstance(live[0], str)


@cache_by_class
def _public_name(cls: type, name: str) -> str:
    """Return the name of the property that gives access to a private attribute, or else its own."""
    if inspect.isdatadescriptor(inspect.getattr_static(cls, name[1:], None)):
        return name[1:]
    members = (item for base in cls.__mro__ for item in vars(base).items())
    return next((public for public, each in members if _names_read(each) == (name,)), name)


@cache_by_class
def _reader_for(cls: type) -> Callable[[Any], Mapping[Any, Any]]:
    """Return the quickest function that gives the values which an object of this class stores."""
    if issubclass(cls, dict):
        return lambda live: live
    return vars if cls.__dictoffset__ and not slot_names(cls) else stored_values


def _names_read(member: object) -> tuple[str, ...]:
    """Return the attribute names in a property's getter. Any other member of a class has none."""
    getter = member.fget if isinstance(member, property) else None
    return getter.__code__.co_names if isinstance(getter, FunctionType) else ()


def _is_record(live: Any) -> bool:
    """Return whether a container is a small dict, whose entries are values with names."""
    is_small = isinstance(live, dict) and len(live) <= _MAX_NAMED_ENTRIES
    if is_small and len(live) > _MAX_ITEMS_COMPARED:
        is_small = is_number_type(type(next(iter(live.values()))))
    return is_small and all(isinstance(key, str | Enum | int) for key in live)


def _join(prefix: str, key: str) -> str:
    return f"{prefix}.{key}" if prefix and key else prefix or key
