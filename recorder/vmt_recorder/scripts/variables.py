"""Reading the variables around a call, which are the state of a model that has no class."""

import dis
import inspect
import sys
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice
from types import CodeType, FunctionType
from typing import Any

from vmt_recorder.hosts.objects.discovery import AgentFinder
from vmt_recorder.hosts.objects.inspection import (
    Shape,
    first_key,
    items_of,
    shape_of,
    stored_values,
)
from vmt_recorder.scripts.finder import Call, calling_frame

_SAMPLE_SIZE = 5


class CallVariables:
    """A call's arguments, its caller's variables, and the globals of its module and the script."""

    def __init__(self, call: Call) -> None:
        self._caller = calling_frame()
        parameters, own_globals = _parameters_and_globals(call.watched.function)
        self._globals = own_globals if call.watched.definition.is_user_code else {}
        arguments = dict(zip(parameters, call.args, strict=False)) | call.kwargs
        self._arguments: dict[str, Any] = {}
        self.before = self._read()
        # An argument that the caller has a name for is read under that name, which stays current.
        named = set(map(id, self.before.values()))
        self._arguments = {name: each for name, each in arguments.items() if id(each) not in named}
        if self._arguments:
            self.before = self._read()

    def after(self, result: Any) -> dict[str, Any]:
        """Return the variables as they will be once the caller has assigned `result`."""
        names, is_unpacked = _assigned_names(self._caller.f_code, self._caller.f_lasti)
        values = result if is_unpacked else [result]
        # Unpacking anything else might use up an iterator.
        assigned = zip(names, values, strict=False) if isinstance(values, list | tuple) else ()
        return self._read() | dict(assigned)

    def _read(self) -> dict[str, Any]:
        script = vars(sys.modules["__main__"])
        variables = {**self._globals, **script, **self._arguments, **self._caller.f_locals}
        # Holding a file would stop Python from closing it when the script lets go of it.
        return {
            name: value
            for name, value in variables.items()
            if shape_of(type(value)) is not Shape.TOOL and not name.startswith("__")
        }


@lru_cache(maxsize=64)
def _parameters_and_globals(function: FunctionType) -> tuple[tuple[str, ...], dict[str, Any]]:
    """Return the positional parameters and the globals of a function under its decorators."""
    inner = inspect.unwrap(function)
    if not isinstance(inner, FunctionType):
        return (), {}
    return inner.__code__.co_varnames[: inner.__code__.co_argcount], inner.__globals__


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
        self._paths = [group.name.split(".") for group in AgentFinder().find(variables)]
        self._samples: list[list[Any]] = []
        """The first few agents of each group after the latest call."""
        self._has_lasted = False

    def remember(self, variables: Mapping[str, Any]) -> None:
        groups = (_members(variables, path) for path in self._paths)
        self._samples = [list(islice(members, _SAMPLE_SIZE)) for members in groups]

    def was_replaced(self, variables: Mapping[str, Any]) -> bool:
        """Return whether most agents are gone since `remember`, where they used to last."""
        balance = 0
        for path, sample in zip(self._paths, self._samples, strict=False):
            is_gone = set(map(id, sample)).isdisjoint(map(id, _members(variables, path)))
            balance += len(sample) if is_gone else -len(sample)
        self._has_lasted |= balance < 0
        return balance > 0 and self._has_lasted


def _members(variables: Mapping[str, Any], path: list[str]) -> Iterator[Any]:
    """Iterate over any container at a path of attributes, such as `world.firms`."""
    value: Any = variables.get(path[0])
    for name in path[1:]:
        value = stored_values(value).get(name)
    if shape_of(type(value)) is not Shape.CONTAINER:
        return iter(())
    # A dict may have its agents as keys.
    has_agent_keys = shape_of(type(first_key(value))) is Shape.OBJECT
    return iter(value.keys()) if has_agent_keys else items_of(value)
