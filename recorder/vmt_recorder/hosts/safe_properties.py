"""Telling, from its code alone, whether reading a property is sure to be quick and harmless.

Running it to find out would be too late, and timing it would make equal runs record differently.
So the test is strict: the code may only read values and do arithmetic on them.
"""

import builtins
import dis
import inspect
import math
from collections.abc import Iterable
from enum import EnumMeta
from types import CodeType, FunctionType
from typing import Any

_FUNCTIONS = "abs all any bool float int isinstance len max min pow round str sum tuple"
_METHODS = "count endswith get items keys lower max mean min startswith sum upper values"
_HARMLESS_FUNCTIONS = [getattr(builtins, name) for name in _FUNCTIONS.split()]
_HARMLESS_METHODS = frozenset((*_METHODS.split(), *vars(math)))
_RISKY_ATTRIBUTES = frozenset(("random", "rng", "agents", "agents_by_type"))
_RISKY_OPERATIONS = (
    *("STORE_ATTR", "STORE_GLOBAL", "STORE_DEREF", "STORE_SUBSCR", "STORE_SLICE", "DELETE_"),
    *("FOR_ITER", "JUMP_BACKWARD", "POP_JUMP_BACKWARD", "IMPORT_", "LOAD_DEREF", "MAKE_FUNCTION"),
    *("CALL_FUNCTION_EX", "RETURN_GENERATOR"),
)


def is_safe(member: Any, classes: Iterable[type]) -> bool:
    """Whether this member of a class can be read. `classes` are those that its code may meet."""
    return _Check(tuple(classes)).member(member)


class _Check:
    def __init__(self, classes: tuple[type, ...]) -> None:
        self._classes = classes
        self._seen: set[CodeType] = set()

    def member(self, member: Any) -> bool:
        if isinstance(member, property):
            return isinstance(member.fget, FunctionType) and self.member(member.fget)
        if isinstance(member, staticmethod | classmethod):
            return self.member(member.__func__)
        if isinstance(member, FunctionType):
            return self._function(member)
        # Any other descriptor, such as a cached property, may keep what it works out.
        return not hasattr(type(member), "__get__") or inspect.ismemberdescriptor(member)

    def _function(self, function: FunctionType) -> bool:
        if function.__code__ in self._seen:
            return True
        self._seen.add(function.__code__)
        return all(self._instruction(each, function) for each in dis.get_instructions(function))

    def _instruction(self, instruction: dis.Instruction, function: FunctionType) -> bool:
        operation, name = instruction.opname, instruction.argval
        if operation == "LOAD_GLOBAL":
            return self._global(function.__globals__.get(name, getattr(builtins, name, None)))
        if operation in ("LOAD_ATTR", "LOAD_METHOD"):
            members = [inspect.getattr_static(kind, name, None) for kind in self._classes]
            members = [member for member in members if member is not None]
            called = operation == "LOAD_METHOD" or "NULL" in instruction.argrepr
            known = bool(members) or name in _HARMLESS_METHODS or not called
            return known and name not in _RISKY_ATTRIBUTES and all(map(self.member, members))
        if operation == "BINARY_OP" and instruction.argrepr.endswith("="):
            return False
        return not operation.startswith(_RISKY_OPERATIONS)

    def _global(self, value: Any) -> bool:
        if isinstance(value, FunctionType):
            return self._function(value)
        constant = isinstance(value, int | float | str | tuple | EnumMeta) or value is math
        is_math = getattr(value, "__module__", None) == "math"
        return constant or is_math or any(value is each for each in _HARMLESS_FUNCTIONS)
