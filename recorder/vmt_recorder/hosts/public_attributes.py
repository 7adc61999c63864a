"""Discovering and copying the public attributes of agents of any class."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from vmt_recorder.hosts.safe_properties import SafetyChecker
from vmt_recorder.hosts.value_columns import ValueColumns, is_number_type, leading_components
from vmt_recorder.model.copies import PackedTable, pack_points
from vmt_recorder.model.values import ABSENT, to_text

_HEADING_NAMES = ("heading", "direction", "velocity")
_PLAIN_TYPES = {bool, dict, float, int, list, set, str, tuple, type(None), np.ndarray}


@dataclass(eq=False)
class PublicAttributeReader:
    """Copies agents' public attributes, and the properties that are safe to evaluate."""

    is_user_class: Callable[[type], bool]
    """Tells the user's classes, whose properties are read, from those of a framework."""
    reachable_objects: Callable[[], Iterable[object]]
    """Returns the objects that a property's code might access."""
    include: frozenset[str]
    """The names to read even if they are private or look unsafe."""
    exclude: frozenset[str]
    on_error: Callable[[str, Exception], None] = lambda name, error: None
    unstorable: set[str] = field(default_factory=set)
    """The attributes left out so far because their values are neither numbers nor text."""
    unsafe: set[str] = field(default_factory=set)
    """The properties left out so far because they might be slow or have side effects."""
    _descriptors_by_class: dict[type, frozenset[str]] = field(default_factory=dict)

    def copy(self, agents: Sequence[Any]) -> PackedTable:
        """Copy the agents' public values into number, text and heading (direction) columns."""
        dicts = [getattr(agent, "__dict__", {}) for agent in agents]
        examples = {agent.__class__: agent for agent in agents}
        descriptors = {cls: self._readable_descriptors(agent) for cls, agent in examples.items()}
        needs_getattr = self.include.union(*descriptors.values())
        builder, vectors = ValueColumns(), {}
        for name in needs_getattr.union(*dicts) - self.exclude:
            if name in needs_getattr:
                values = [
                    self._try_getattr(a, name) if name in descriptors[a.__class__] else d.get(name)
                    for a, d in zip(agents, dicts, strict=True)
                ]
            elif name.startswith("_"):
                continue
            else:
                values = [attributes.get(name) for attributes in dicts]
            builder.add(to_text(name), values)
            if name in _HEADING_NAMES:
                vectors[name] = values
        self.unstorable |= builder.unstorable
        for name in _HEADING_NAMES:
            if name in vectors:
                return builder.columns | {"heading": _headings_in_degrees(vectors[name])}
        return builder.columns

    def _readable_descriptors(self, agent: Any) -> frozenset[str]:
        """Return the names of the agent's slots, and of its safe or included properties."""
        cls = agent.__class__
        if cls not in self._descriptors_by_class:
            reachable = (agent, *getattr(agent, "__dict__", {}).values(), *self.reachable_objects())
            classes = {each.__class__ for each in reachable} - _PLAIN_TYPES
            names = {n for base in cls.__mro__ if self.is_user_class(base) for n in vars(base)}
            readable = {name for name in self.include if hasattr(cls, name)}
            for name in names - self.exclude - self.include:
                member = inspect.getattr_static(cls, name)
                if not name.startswith("_") and inspect.isdatadescriptor(member):
                    is_safe = SafetyChecker(classes).is_safe_member(member)
                    (readable if is_safe else self.unsafe).add(name)
            self._descriptors_by_class[cls] = frozenset(readable)
        return self._descriptors_by_class[cls]

    def _try_getattr(self, agent: Any, name: str) -> Any:
        try:
            return getattr(agent, name)
        except Exception as error:
            self.on_error(name, error)
            return None


def _headings_in_degrees(vectors: Sequence[Any]) -> bytes:
    """Return the angle of each 2D vector. A bare number is skipped, because its unit is unknown."""
    rows = [
        leading_components(v) if isinstance(v, list | tuple | np.ndarray) else () for v in vectors
    ]
    pairs = [r if len(r) == 2 and all(is_number_type(type(n)) for n in r) else None for r in rows]
    x, y = map(np.frombuffer, pack_points(pairs))
    return np.where(np.hypot(x, y) > 0, np.arctan2(y, x) * (180 / np.pi), ABSENT).tobytes()
