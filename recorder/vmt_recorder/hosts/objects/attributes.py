"""Discovering and copying the public attributes of agents of any class."""

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

import numpy as np

from vmt_recorder.hosts.objects.inspection import (
    Shape,
    inherits_from,
    is_named_tuple,
    is_user_class,
    shape_of,
    slot_names,
    stored_values,
)
from vmt_recorder.hosts.objects.links import LinkColumns
from vmt_recorder.hosts.objects.lists import ListUse, ListUses
from vmt_recorder.hosts.objects.safe_properties import SafetyChecker
from vmt_recorder.hosts.value_columns import ValueColumns, is_number_type, leading_components
from vmt_recorder.model.copies import PackedTable, pack_points, unpack_numbers
from vmt_recorder.model.values import ABSENT, to_text

ValueTable = dict[str, list[Any]]
"""The values of several objects, as a list for each attribute name. None stands for no value."""

_HEADING_NAMES = ("heading", "direction", "velocity")
_MAX_NESTING = 2
"""How many levels of objects inside an agent, as in `agent.account.balance`, are read."""
_PLAIN_TYPES = {bool, dict, float, int, list, set, str, tuple, type(None), np.ndarray}
_SIMPLE_TYPES = {bool, float, int, str, type(None)}
_NO_VALUES: Mapping[str, Any] = {}


@dataclass(eq=False)
class PublicAttributes:
    """Reads objects' public attributes, and those of their properties that are safe to evaluate."""

    reachable_objects: Callable[[], Iterable[object]]
    """Returns the objects that a property's code might access."""
    include: frozenset[str]
    """The names to read even if they are private or look unsafe."""
    on_error: Callable[[str, Exception], None] = lambda name, error: None
    unsafe: set[str] = field(default_factory=set)
    """The properties left out so far because they might be slow or have side effects."""
    _members_by_class: dict[type, frozenset[str]] = field(default_factory=dict)

    def read(self, objects: Sequence[Any], exclude: Collection[str]) -> ValueTable:
        """Return the objects' values by name, apart from the names in `exclude`."""
        members, dicts = self._members_and_dicts(objects, exclude)
        names = set[Any]().union(*members.values(), *dicts).difference(exclude)
        return {
            name: self._column(objects, name, members, dicts)
            for name in names
            if type(name) is str and (name[:1] != "_" or name in self.include)
        }

    def read_some(self, objects: Sequence[Any], names: Collection[str]) -> ValueTable:
        """Return the objects' values for only these names."""
        members, dicts = self._members_and_dicts(objects, ()) if names else ({}, [])
        return {name: self._column(objects, name, members, dicts) for name in names}

    def read_one(self, instance: Any, exclude: Collection[str]) -> dict[str, Any]:
        """Return one object's values by name, apart from the names in `exclude`."""
        members = self._readable_members(instance, exclude).difference(exclude)
        values = {
            name: value
            for name, value in stored_values(instance).items()
            if name not in exclude and (name[:1] != "_" or name in self.include)
        }
        return values | {name: self._try_getattr(instance, name) for name in sorted(members)}

    def safety_checker(self, example: Any) -> SafetyChecker:
        """Return a checker for code that is given this object, such as one of its properties."""
        reachable = (example, *stored_values(example).values(), *self.reachable_objects())
        owners = (each for each in reachable if shape_of(type(each)) is Shape.OBJECT)
        values = (item for owner in owners for item in stored_values(owner).items())
        iterators = {name for name, value in values if hasattr(type(value), "__next__")}
        return SafetyChecker({each.__class__ for each in reachable} - _PLAIN_TYPES, iterators)

    def _members_and_dicts(
        self, objects: Sequence[Any], exclude: Collection[str]
    ) -> tuple[dict[type, frozenset[str]], list[Any]]:
        """Return the names that are read with `getattr`, by class, and each object's own dict."""
        is_one_class = len(set(map(type, objects))) == 1
        sample = objects[:1] if is_one_class else objects
        examples = dict(zip(map(type, sample), sample, strict=True))
        members = {cls: self._readable_members(each, exclude) for cls, each in examples.items()}
        if all(cls.__dictoffset__ for cls in examples):
            return members, list(map(vars, objects))
        if not any(cls.__dictoffset__ or cls is dict for cls in examples):
            return members, [] if len(examples) == 1 else [_NO_VALUES] * len(objects)
        return members, list(map(_own_dict, objects))

    def _column(
        self,
        objects: Sequence[Any],
        name: str,
        members: dict[type, frozenset[str]],
        dicts: list[Any],
    ) -> list[Any]:
        classes = {cls for cls, names in members.items() if name in names}
        if not classes:
            return [values.get(name) for values in dicts] or [None] * len(objects)
        try:
            if len(classes) == len(members):
                return list(map(attrgetter(name), objects))
            pairs = zip(objects, dicts, strict=True)
            return [getattr(a, name) if type(a) in classes else d.get(name) for a, d in pairs]
        except Exception:
            return [
                self._try_getattr(a, name) if type(a) in classes else _own_dict(a).get(name)
                for a in objects
            ]

    def _readable_members(self, example: Any, exclude: Collection[str]) -> frozenset[str]:
        """Return the names of a class's slots, defaults, and safe or included properties."""
        cls = example.__class__
        if cls not in self._members_by_class:
            names = {n for base in cls.__mro__ if is_user_class(base) for n in vars(base)}
            readable = {name for name in self.include if hasattr(cls, name)}
            readable.update(name for name in slot_names(cls) if not name.startswith("_"))
            for name in names - readable - {*exclude}:
                member = inspect.getattr_static(cls, name)
                if name.startswith("_") or name.isupper():
                    continue
                if inspect.isdatadescriptor(member):
                    is_safe = self.safety_checker(example).is_safe_member(member)
                    (readable if is_safe else self.unsafe).add(name)
                elif shape_of(type(member)) is Shape.SCALAR:
                    readable.add(name)
            self._members_by_class[cls] = frozenset(readable)
        return self._members_by_class[cls]

    def _try_getattr(self, instance: Any, name: str) -> Any:
        try:
            return getattr(instance, name)
        except Exception as error:
            # A slot that has not been set yet simply has no value.
            if name not in slot_names(instance.__class__):
                self.on_error(name, error)
            return None


def _own_dict(instance: Any) -> Mapping[str, Any]:
    if type(instance) is dict:
        return instance
    return vars(instance) if type(instance).__dictoffset__ else _NO_VALUES


@dataclass(eq=False)
class AttributeColumns:
    """Turns the values of one frame's agents into columns of numbers, text and links."""

    attributes: PublicAttributes
    links: LinkColumns
    exclude: Collection[str]
    model_parts: Collection[int]
    """The addresses of the model and the objects inside it, which are recorded once, as its own."""
    lists: ListUses
    _values: ValueColumns = field(default_factory=ValueColumns)

    @property
    def unstorable(self) -> set[str]:
        """The attributes in which some value could not be stored."""
        return self._values.unstorable | self.links.unstorable

    def build(self, table: ValueTable) -> PackedTable:
        for name, values in table.items():
            self._add(to_text(name), values, _MAX_NESTING)
        columns = self._values.columns | self.links.columns
        for name in _HEADING_NAMES:
            if name in table:
                return columns | {"heading": _headings_in_degrees(table[name])}
        return columns

    def _add(self, name: str, values: list[Any], depth: int) -> None:
        types = set(map(type, values))
        if not types <= _SIMPLE_TYPES:
            if not types <= self.links.single_types:
                values = _cells_as_coordinates(self._without_model_parts(values, types), types)
            if (others := self.links.take_links(name, values, types, self._values.add)) is None:
                return
            values = self._take_objects(name, others, depth)
            if list in types:
                values = self._lists_as_vectors(name, values)
            types = set(map(type, values))
        self._values.add(name, values, types)

    def _without_model_parts(self, values: list[Any], types: set[type]) -> list[Any]:
        """Blank out the values that are tools, such as a random generator, or the model's own."""
        parts, tools = self.model_parts, {cls for cls in types if shape_of(cls) is Shape.TOOL}
        if not tools and set(map(id, values)).isdisjoint(parts):
            return values
        return [None if id(value) in parts or type(value) in tools else value for value in values]

    def _lists_as_vectors(self, name: str, values: list[Any]) -> list[Any]:
        """Replace the lists with tuples, which are stored, if all have always had one length."""
        lengths = {len(value) for value in values if type(value) is list}
        length = lengths.pop() if len(lengths) == 1 else -1
        if self.lists.update(name, length) is not ListUse.VECTOR or length < 0:
            return values
        # A list of one, such as the cash in a model's only currency, is just that number.
        return [(v[0] if length == 1 else tuple(v)) if type(v) is list else v for v in values]

    def _take_objects(self, name: str, values: list[Any], depth: int) -> list[Any]:
        """Add the attributes of the values that are objects. Return the other values."""
        types = set(map(type, values))
        classes = {c for c in types if shape_of(c) is Shape.OBJECT and not is_named_tuple(c)}
        if not (classes and depth):
            return values
        rows = [row for row, value in enumerate(values) if type(value) in classes]
        table = self.attributes.read([values[row] for row in rows], self.exclude)
        for inner_name, inner in table.items():
            if (full_name := f"{name}.{inner_name}") not in self.exclude:
                by_row = dict(zip(rows, inner, strict=True))
                self._add(full_name, list(map(by_row.get, range(len(values)))), depth - 1)
        # Which class an object has, such as a strategy, is state too.
        is_telling = len(classes) > 1 or not table or any(map(_has_sibling_classes, classes))
        names = {cls: cls.__name__ if is_telling else None for cls in classes}
        return [names.get(type(value), value) for value in values]


def _cells_as_coordinates(values: list[Any], types: set[type]) -> list[Any]:
    """Replace each cell of a Mesa space, such as an agent's home, with its coordinates."""
    cells = {cls for cls in types if inherits_from(cls, "Cell", "mesa.")}
    return [v.coordinate if type(v) in cells else v for v in values] if cells else values


def _has_sibling_classes(cls: type) -> bool:
    return any(map(is_user_class, cls.__bases__))


def _headings_in_degrees(vectors: Sequence[Any]) -> bytes:
    """Return the angle of each 2D vector. A bare number is skipped, because its unit is unknown."""
    rows = [
        leading_components(v) if isinstance(v, list | tuple | np.ndarray) else () for v in vectors
    ]
    pairs = [r if len(r) == 2 and all(is_number_type(type(n)) for n in r) else None for r in rows]
    x, y = map(unpack_numbers, pack_points(pairs))
    return np.where(np.hypot(x, y) > 0, np.arctan2(y, x) * (180 / np.pi), ABSENT).tobytes()
