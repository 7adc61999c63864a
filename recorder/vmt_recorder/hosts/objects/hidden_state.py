"""Finding the state that a model keeps outside its public attributes: private or global."""

import dis
from collections.abc import Iterable, Iterator, Mapping
from types import FunctionType
from typing import Any

from vmt_recorder.hosts.objects.inspection import (
    Shape,
    cache_by_class,
    is_user_class,
    shape_of,
    stored_values,
)


class PrivateValues:
    """Notices which of the user's private numbers and texts change, in a sample of objects."""

    def __init__(self) -> None:
        self.changed: set[str] = set()
        self._first: dict[tuple[object, str], Any] = {}

    def check(self, objects: Mapping[Any, Any]) -> None:
        """Compare these objects, given by a lasting key, with how they were when first seen."""
        for key, instance in objects.items():
            used = _names_used_by(type(instance))
            for name, value in stored_values(instance).items():
                is_private = name in used and name.startswith("_")
                is_known = is_private and shape_of(type(value)) is Shape.SCALAR and value == value
                if is_known and self._first.setdefault((key, name), value) != value:
                    self.changed.add(name)


def assigned_globals(classes: Iterable[type]) -> dict[str, Any]:
    """Return the global variables that the code around these classes assigns, by name."""
    found = (each for cls in classes for each in _global_assignments(cls))
    return {name: namespace.get(name) for namespace, name in found if not name.startswith("_")}


def _methods(cls: type) -> Iterator[FunctionType]:
    members = (each for base in filter(is_user_class, cls.__mro__) for each in vars(base).values())
    # While a method is intercepted, its own code is in `__wrapped__`.
    functions = (
        getattr(each, "__wrapped__", each) for each in members if type(each) is FunctionType
    )
    return (each for each in functions if type(each) is FunctionType)


@cache_by_class
def _names_used_by(cls: type) -> frozenset[str]:
    """Return the attribute names in the user's own methods, which leaves out a framework's."""
    return frozenset(name for method in _methods(cls) for name in method.__code__.co_names)


@cache_by_class
def _global_assignments(cls: type) -> list[tuple[dict[str, Any], str]]:
    """Return each global that a class's methods, or the functions that they name, assign."""
    functions = list(_methods(cls))
    named = [each.__globals__.get(name) for each in functions for name in each.__code__.co_names]
    modules = {each.__module__ for each in functions}
    functions += [
        each for each in named if type(each) is FunctionType and each.__module__ in modules
    ]
    return [
        (function.__globals__, instruction.argval)
        for function in dict.fromkeys(functions)
        for instruction in dis.get_instructions(function)
        if instruction.opname == "STORE_GLOBAL"
    ]
