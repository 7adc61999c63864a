"""Looking inside a model's objects and containers without running any of the model's code."""

import inspect
import io
import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from datetime import date
from enum import Enum, auto
from functools import lru_cache
from itertools import islice
from pathlib import PurePath
from random import Random
from types import FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary, WeakSet, WeakValueDictionary

import numpy as np

from vmt_recorder.hosts.value_columns import TEXT_TYPES, is_number_type

Function = TypeVar("Function", bound=Callable[..., Any])

MAX_CONTAINER_DEPTH = 3

_LIBRARY_NAMES = (
    "agentpy geopandas jax matplotlib mesa mesa_geo networkx numpy pandas polars pydantic pygame "
    "pyproj scipy shapely simpy sklearn torch tqdm vmt_recorder"
)
_LIBRARIES = frozenset(_LIBRARY_NAMES.split()) | sys.stdlib_module_names - {"__main__"}
_TOOL_TYPES = (
    *(type, ModuleType, FunctionType, MethodType, type(len), io.IOBase, PurePath),
    Random,
)
_TOOL_MODULES = (
    "numpy.random",
    "matplotlib",
    "tqdm",
    "logging",
    "_thread",
    "threading",
    "_csv",
    "itertools",
)
_BUILTIN_CONTAINERS = list, tuple, set, frozenset, deque
_WEAK_CONTAINERS = WeakSet, WeakKeyDictionary, WeakValueDictionary


def cache_by_class(function: Function) -> Function:
    """Cache a function of a class. Type checkers reject a class as an argument of `lru_cache`."""
    return cast(Function, lru_cache(maxsize=1024)(function))


class Shape(Enum):
    """What kind of thing a value is, as far as recording is concerned."""

    NONE = auto()
    SCALAR = auto()
    """A number, text or a date."""
    CONTAINER = auto()
    """A list, tuple, set, dict, array or the like, which can be listed without changing it."""
    OBJECT = auto()
    """An instance of one of the user's classes."""
    TOOL = auto()
    """A random number generator, a file, a function or the like, which is not model state."""
    OTHER = auto()


@cache_by_class
def shape_of(cls: type) -> Shape:
    if cls is type(None):
        return Shape.NONE
    if is_number_type(cls) or issubclass(cls, (*TEXT_TYPES, date)):
        return Shape.SCALAR
    if issubclass(cls, _TOOL_TYPES) or cls.__module__.startswith(_TOOL_MODULES):
        return Shape.TOOL
    if _is_container_class(cls) and not is_named_tuple(cls):
        return Shape.CONTAINER
    is_object = cls is SimpleNamespace or is_user_class(cls) or inherits_from(cls, "Agent")
    return Shape.OBJECT if is_object and not issubclass(cls, BaseException) else Shape.OTHER


def _is_container_class(cls: type) -> bool:
    builtin = issubclass(cls, (*_BUILTIN_CONTAINERS, *_WEAK_CONTAINERS, dict, np.ndarray))
    return builtin or _is_framework_agent_set(cls)


def _is_framework_agent_set(cls: type) -> bool:
    """Return whether `cls` is one of Mesa's or AgentPy's sequences that can be iterated safely."""
    names = "AgentSet", "AbstractAgentSet", "AgentDList"
    return not is_user_class(cls) and any(inherits_from(cls, name) for name in names)


def is_user_class(cls: type) -> bool:
    """Return whether a class belongs to the model's own code, and not to Python or a library."""
    module = str(cls.__module__)
    is_generated = module == "types" and hasattr(cls, "__dataclass_fields__")
    return module.partition(".")[0] not in _LIBRARIES or "examples" in module or is_generated


@cache_by_class
def inherits_from(cls: type, name: str, module: str = "") -> bool:
    """Return whether `cls` or a base of it has this name, and is in `module` or inside it."""
    return any(base.__name__ == name and base.__module__.startswith(module) for base in cls.__mro__)


def is_named_tuple(cls: type) -> bool:
    return issubclass(cls, tuple) and hasattr(cls, "_fields")


def is_immutable(cls: type) -> bool:
    """Return whether `cls` is a frozen dataclass or a named tuple."""
    frozen = getattr(getattr(cls, "__dataclass_params__", None), "frozen", False)
    return frozen or is_named_tuple(cls)


@cache_by_class
def slot_names(cls: type) -> tuple[str, ...]:
    """Return the names of the attributes that instances of `cls` keep outside a `__dict__`."""
    if is_named_tuple(cls):
        return tuple(vars(next(base for base in cls.__mro__ if "_fields" in vars(base)))["_fields"])
    members = (item for base in cls.__mro__ for item in vars(base).items())
    slots = (name for name, member in members if inspect.ismemberdescriptor(member))
    return tuple(name for name in slots if not name.startswith("__"))


def stored_values(instance: Any) -> Mapping[str, Any]:
    """Return the values that an object, or a dict that stands for one, stores by name."""
    cls = type(instance)
    if isinstance(instance, dict):
        return instance
    values: dict[str, Any] = vars(instance) if cls.__dictoffset__ else {}
    if not (slots := slot_names(cls)):
        return values
    return {name: _slot_value(instance, name) for name in slots} | values


def select_by_class(values: Mapping[str, Any], is_wanted: Callable[[type], bool]) -> dict[str, Any]:
    """Return the named values whose class passes a test. The test's results are cached."""
    classes = _wanted_classes(tuple(map(type, values.values())), is_wanted)
    return {name: each for name, each in values.items() if type(each) in classes} if classes else {}


@lru_cache(maxsize=256)
def _wanted_classes(classes: tuple[type, ...], is_wanted: Callable[[type], bool]) -> set[type]:
    return set(filter(is_wanted, classes))


def _slot_value(instance: Any, name: str) -> Any:
    try:
        return object.__getattribute__(instance, name)
    except AttributeError:
        return None


def user_methods(cls: type) -> list[tuple[type, str]]:
    """Return (class, name) for each method that the user wrote, other than the special ones."""
    kinds = FunctionType, staticmethod, classmethod
    return [
        (base, name)
        for base in filter(is_user_class, cls.__mro__)
        for name, member in vars(base).items()
        if isinstance(member, kinds) and not name.endswith("__")
    ]


@cache_by_class
def _iterator_for(cls: type) -> Callable[[Any], Iterator[Any]]:
    if issubclass(cls, dict):
        return lambda mapping: iter(dict.values(mapping))
    if issubclass(cls, WeakKeyDictionary | WeakValueDictionary):
        return lambda mapping: iter(mapping.values())
    if issubclass(cls, np.ndarray):
        return lambda array: iter(array.flat if array.dtype == object else ())
    # A subclass's own `__iter__` might shuffle, or count its calls.
    base: Any = next((each for each in _BUILTIN_CONTAINERS if issubclass(cls, each)), None)
    return iter if base is None else base.__iter__


def items_of(container: Any) -> Iterator[Any]:
    """Iterate over a container's items, or a dict's values. An array of numbers has none."""
    return _iterator_for(type(container))(container)


def is_mapping(value: Any) -> bool:
    return isinstance(value, dict | WeakKeyDictionary | WeakValueDictionary)


def is_unordered(container: Any) -> bool:
    return isinstance(container, set | frozenset | WeakSet)


def leaves(container: Any, depth: int = MAX_CONTAINER_DEPTH) -> Iterator[Any]:
    """Iterate over the items of a container and of those inside it. An empty one gives None."""
    for item in items_of(container):
        if depth > 1 and shape_of(type(item)) is Shape.CONTAINER:
            yield None
            yield from leaves(item, depth - 1)
        else:
            yield item


def first_leaf(container: Any, max_items: int = 200) -> Any:
    """Return the first item inside a container that is not None, among the first `max_items`."""
    peeked = islice(leaves(container), max_items)
    return next((item for item in peeked if item is not None), None)


def first_key(container: Any) -> Any:
    """Return the first key of a dict, or None if it is empty or is another kind of container."""
    return next(iter(container.keys()), None) if is_mapping(container) else None
