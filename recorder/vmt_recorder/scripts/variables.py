"""Reading the variables around a call, which are the state of a model that has no class."""

import dis
import inspect
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import islice
from types import CodeType, FrameType
from typing import Any

_SAMPLE_SIZE = 5
_COLLECTIONS = (list, dict, set, tuple)


class CallVariables:
    """The script's globals, a call's arguments and its caller's variables, by name."""

    def __init__(
        self, caller: FrameType, function: Callable[..., Any], args: Any, kwargs: Any
    ) -> None:
        self._caller = caller
        arguments = dict(zip(_parameter_names(function), args, strict=False)) | kwargs
        # An argument that the caller has a name for is read under that name, which stays current.
        named = set(map(id, self._callers_variables().values()))
        self._arguments = {name: v for name, v in arguments.items() if id(v) not in named}

    def before(self) -> dict[str, Any]:
        variables = self._callers_variables()
        return variables | {k: v for k, v in self._arguments.items() if k not in variables}

    def after(self, result: Any) -> dict[str, Any]:
        """Return the variables as they will be once the caller has assigned `result`."""
        names, is_unpacked = _assigned_names(self._caller.f_code, self._caller.f_lasti)
        values = result if is_unpacked else [result]
        # Unpacking anything else might use up an iterator.
        if not isinstance(values, list | tuple):
            return self.before()
        return self.before() | dict(zip(names, values, strict=False))

    def _callers_variables(self) -> dict[str, Any]:
        return {**vars(sys.modules["__main__"]), **self._caller.f_locals}


@lru_cache(maxsize=64)
def _parameter_names(function: Callable[..., Any]) -> tuple[str, ...]:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return code.co_varnames[: code.co_argcount] if code else ()


@lru_cache(maxsize=64)
def _assigned_names(code: CodeType, call_offset: int) -> tuple[tuple[str, ...], bool]:
    """Return the variables that a call's result is assigned to, and whether it is unpacked."""
    following = (each for each in dis.get_instructions(code) if each.offset > call_offset)
    names: list[str] = []
    count = None
    for instruction in following:
        operation, name = instruction.opname, instruction.argval
        if operation == "UNPACK_SEQUENCE" and count is None and not names:
            count = name
        elif operation in ("STORE_NAME", "STORE_GLOBAL", "STORE_FAST", "STORE_DEREF"):
            names.append(name)
        elif operation == "STORE_FAST_STORE_FAST":
            names += name
        elif operation == "STORE_FAST_LOAD_FAST":
            names.append(name[0])
            break
        elif operation != "EXTENDED_ARG":
            break
    return tuple(names[: count or 1]), count is not None


class PopulationTracker:
    """Notices that a script has started another run, by its agents being replaced between calls."""

    def __init__(self, variables: Mapping[str, Any]) -> None:
        self._paths = list(_find_populations(variables))
        self._samples: list[tuple[int, list[Any]]] = []
        """The size and the first few members of each population after the latest call."""
        self._has_lasted = False

    def remember(self, variables: Mapping[str, Any]) -> None:
        populations = (_members(variables, path) for path in self._paths)
        self._samples = [(len(each), list(islice(each, _SAMPLE_SIZE))) for each in populations]

    def was_replaced(self, variables: Mapping[str, Any]) -> bool:
        """Return whether most agents are gone since `remember`, where they used to last."""
        balance = 0
        for path, (size, sample) in zip(self._paths, self._samples, strict=False):
            ids = set(map(id, sample))
            balance += size if ids.isdisjoint(map(id, _members(variables, path))) else -size
        self._has_lasted |= balance < 0
        return balance > 0 and self._has_lasted


def _find_populations(variables: Mapping[str, Any]) -> Iterator[tuple[str, str | None]]:
    """Yield (variable, attribute or None) for each collection of objects among the variables."""
    for name, value in variables.items():
        if not (name.startswith("__") or inspect.ismodule(value) or callable(value)):
            for attribute in (None, *_attributes(value)):
                first = next(iter(_members(variables, (name, attribute))), None)
                if isinstance(first, dict) or type(first).__module__ not in ("builtins", "numpy"):
                    yield name, attribute


def _members(variables: Mapping[str, Any], path: tuple[str, str | None]) -> Any:
    name, attribute = path
    value = variables.get(name)
    if attribute is not None:
        value = _attributes(value).get(attribute)
    if isinstance(value, dict):
        return value.values()
    return value if isinstance(value, _COLLECTIONS) else ()


def _attributes(value: Any) -> Mapping[str, Any]:
    """Return an object's own attributes, without running its `__getattr__`."""
    try:
        attributes: Mapping[str, Any] = object.__getattribute__(value, "__dict__")
    except AttributeError:
        return {}
    return attributes
