"""All that a host's agents show of themselves, sorted into numbers and text."""

import inspect
import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from enum import Enum
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np

from vmt_recorder.hosts.attribute_reader import is_number
from vmt_recorder.hosts.safe_properties import is_safe
from vmt_recorder.model.copies import Copy, number_columns, packed_points, texts
from vmt_recorder.model.values import ABSENT, text_of

_HEADINGS = ("heading", "direction", "velocity")
_MOST_COMPONENTS = 4
_MOST_KEYS = 16
_PLAIN_NUMBERS = {bool, float, int}


class Columns:
    """Named values as columns. `unstorable` collects the names of those that fit none."""

    def __init__(self, unstorable: set[str]) -> None:
        self.copy: Copy = {}
        self._unstorable = unstorable

    def add(self, name: str, values: Sequence[Any]) -> None:
        """One value for each agent, or None. Short vectors and small dicts are taken apart."""
        kinds = set(map(type, values)) - {type(None)}
        if kinds and kinds <= _PLAIN_NUMBERS:
            self._add_numbers(name, values)
            return
        stored: set[type] = set()
        for takes, store in (
            (is_number, self._add_numbers),
            (_is_text, self._add_text),
            (_is_vector, self._add_components),
            (_is_mapping, self._add_items),
        ):
            if taken := set(filter(takes, kinds)):
                store(name, values if taken == kinds else _only(taken, values))
                stored |= taken
        if stored != kinds:
            self._unstorable.add(name)

    def _add_numbers(self, name: str, values: Sequence[Any]) -> None:
        self.copy |= number_columns(f"attributes.{name}", values)

    def _add_text(self, name: str, values: Sequence[Any]) -> None:
        self.copy[f"states.{name}"] = texts(values)

    def _add_components(self, name: str, values: Sequence[Any]) -> None:
        parts = [() if value is None else _components(value) for value in values]
        if (longest := max(map(len, parts))) > _MOST_COMPONENTS:
            self._unstorable.add(name)
            return
        for n in range(longest):
            self._add_part(name, f"{name}[{n}]", [p[n] if n < len(p) else None for p in parts])

    def _add_items(self, name: str, values: Sequence[Any]) -> None:
        keys = dict.fromkeys(chain.from_iterable(filter(None, values)))
        if len(keys) > _MOST_KEYS or not all(isinstance(key, str | int | Enum) for key in keys):
            self._unstorable.add(name)
            return
        for key in keys:
            self._add_part(
                name, f"{name}.{text_of(key)}", [v.get(key) if v else None for v in values]
            )

    def _add_part(self, whole: str, name: str, values: list[Any]) -> None:
        if any(_is_vector(kind) or _is_mapping(kind) for kind in set(map(type, values))):
            self._unstorable.add(whole)
        else:
            self.add(name, values)


class PublicValues:
    """Reads public attributes, and those properties that are safe to read.

    `own(base)` says whether a class's properties are the user's, and `neighbours()` gives the
    objects that a property's code may reach. Names in `include` are read whatever their code.
    """

    def __init__(
        self,
        own: Callable[[type], bool],
        neighbours: Callable[[], Iterable[object]],
        *,
        include: Collection[str] = (),
        exclude: Collection[str] = (),
    ) -> None:
        self.unstorable: set[str] = set()
        self.unsafe: set[str] = set()
        self.failed: Callable[[str, Exception], None] = lambda name, error: None
        self._own, self._neighbours = own, neighbours
        self._include, self._exclude = frozenset(include), frozenset(exclude)
        self._readable: dict[type, frozenset[str]] = {}

    def copy(self, agents: Sequence[Any]) -> Copy:
        """The agents' `attributes`, `states` and `heading`."""
        dicts = [getattr(agent, "__dict__", {}) for agent in agents]
        examples = {agent.__class__: agent for agent in agents}
        computed = {kind: self._computed(kind, agent) for kind, agent in examples.items()}
        by_getter = self._include.union(*computed.values())
        columns, found = Columns(self.unstorable), {}
        for name in by_getter.union(*dicts) - self._exclude:
            if name in by_getter:
                values = [
                    self._get(agent, name) if name in computed[agent.__class__] else own.get(name)
                    for agent, own in zip(agents, dicts, strict=True)
                ]
            elif name.startswith("_"):
                continue
            else:
                values = [own.get(name) for own in dicts]
            columns.add(text_of(name), values)
            if name in _HEADINGS:
                found[name] = values
        vectors = next((found[name] for name in _HEADINGS if name in found), None)
        return columns.copy | ({} if vectors is None else {"heading": _headings(vectors)})

    def _computed(self, kind: type, example: Any) -> frozenset[str]:
        """The names to read through the class: its slots, and its safe or chosen properties."""
        if kind not in self._readable:
            nearby = (example, *getattr(example, "__dict__", {}).values(), *self._neighbours())
            classes = {each.__class__ for each in nearby} - set(_PLAIN_TYPES)
            names = {n for base in kind.__mro__ if self._own(base) for n in vars(base)}
            members = {name: inspect.getattr_static(kind, name) for name in names - self._exclude}
            getters = {
                name: member
                for name, member in members.items()
                if not name.startswith("_") and inspect.isdatadescriptor(member)
            }
            safe = {name for name, member in getters.items() if is_safe(member, classes)}
            self.unsafe |= getters.keys() - safe - self._include
            self._readable[kind] = frozenset(safe | {n for n in self._include if hasattr(kind, n)})
        return self._readable[kind]

    def _get(self, agent: Any, name: str) -> Any:
        try:
            return getattr(agent, name)
        except Exception as error:
            self.failed(name, error)
            return None


_PLAIN_TYPES = (bool, dict, float, int, list, set, str, tuple, type(None), np.ndarray)


def _headings(vectors: Sequence[Any]) -> bytes:
    """In degrees. A lone number is passed over, since its unit and its zero are not known."""
    pairs = [_components(v) if isinstance(v, list | tuple | np.ndarray) else () for v in vectors]
    usable = [p if len(p) == 2 and all(is_number(type(n)) for n in p) else None for p in pairs]
    x, y = map(np.frombuffer, packed_points(usable))
    return np.where(np.hypot(x, y) > 0, np.arctan2(y, x) * (180 / math.pi), ABSENT).tobytes()


def _only(kinds: set[type], values: Sequence[Any]) -> list[Any]:
    return [value if type(value) in kinds else None for value in values]


def _components(vector: Any) -> Sequence[Any]:
    some = np.atleast_1d(vector) if isinstance(vector, np.ndarray) else vector
    return list(some[: _MOST_COMPONENTS + 1])


@lru_cache(maxsize=256)
def _is_text(kind: type) -> bool:
    return issubclass(kind, str | Enum)


@lru_cache(maxsize=256)
def _is_vector(kind: type) -> bool:
    return issubclass(kind, tuple | np.ndarray)


@lru_cache(maxsize=256)
def _is_mapping(kind: type) -> bool:
    return issubclass(kind, Mapping)
