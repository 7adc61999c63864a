"""Checking from its bytecode whether a property is sure to be fast and free of side effects.

Running it to find out would be too late, and timing it would make equal runs record differently.
So the check is strict: the code may only read values and do arithmetic on them.
"""

import builtins
import dis
import inspect
import math
from collections.abc import Collection, Iterator
from enum import EnumMeta
from types import CodeType, FunctionType
from typing import Any

_SAFE_BUILTIN_NAMES = "abs all any bool float int isinstance len max min pow round str sum tuple"
_METHOD_NAMES = "count endswith get items keys lower max mean min startswith sum upper values"
_SAFE_BUILTINS = [getattr(builtins, name) for name in _SAFE_BUILTIN_NAMES.split()]
_SAFE_METHODS = frozenset((*_METHOD_NAMES.split(), *vars(math)))
_RISKY_ATTRIBUTES = frozenset(("random", "rng", "agents", "agents_by_type"))
_RISKY_OPERATIONS = (
    *("STORE_ATTR", "STORE_GLOBAL", "STORE_DEREF", "STORE_SUBSCR", "STORE_SLICE", "DELETE_"),
    *("FOR_ITER", "JUMP_BACKWARD", "POP_JUMP_BACKWARD", "IMPORT_", "LOAD_DEREF", "MAKE_FUNCTION"),
    *("CALL_FUNCTION_EX", "RETURN_GENERATOR"),
)


class SafetyChecker:
    """Checks one property for side effects, following attribute lookups into `classes`.

    `iterator_names` are the attributes that hold an iterator, which `sum` or `in` would consume.
    """

    def __init__(self, classes: Collection[type], iterator_names: Collection[str] = ()) -> None:
        self._classes = classes
        self._risky_names = _RISKY_ATTRIBUTES.union(iterator_names)
        self._visited: set[CodeType] = set()

    def is_safe_member(self, member: Any) -> bool:
        """Return whether a class member can be evaluated without loops or side effects."""
        if isinstance(member, property):
            return isinstance(member.fget, FunctionType) and self.is_safe_member(member.fget)
        if isinstance(member, staticmethod | classmethod):
            return self.is_safe_member(member.__func__)
        if isinstance(member, Iterator) or (callable(member) and not hasattr(member, "__get__")):
            # A class may keep a function such as `random.random`, whose code cannot be read.
            return self._is_safe_global(member)
        if not isinstance(member, FunctionType):
            # Any other descriptor, such as a cached property, may store its result on the object.
            return not hasattr(type(member), "__get__") or inspect.ismemberdescriptor(member)
        if member.__code__ in self._visited:
            return True
        self._visited.add(member.__code__)
        return all(self._is_safe_instruction(each, member) for each in dis.get_instructions(member))

    def _is_safe_instruction(self, instruction: dis.Instruction, function: FunctionType) -> bool:
        operation, name = instruction.opname, instruction.argval
        if operation == "LOAD_GLOBAL":
            value = function.__globals__.get(name, getattr(builtins, name, None))
            return self._is_safe_global(value)
        if operation in ("LOAD_ATTR", "LOAD_METHOD"):
            members = [inspect.getattr_static(cls, name, None) for cls in self._classes]
            members = [member for member in members if member is not None]
            called = operation == "LOAD_METHOD" or "NULL" in instruction.argrepr
            known = bool(members) or name in _SAFE_METHODS or not called
            is_allowed = known and name not in self._risky_names
            return is_allowed and all(map(self.is_safe_member, members))
        if operation == "BINARY_OP" and instruction.argrepr.endswith("="):
            return False
        if operation == "BINARY_SUBSCR" or instruction.argrepr == "[]":
            # Indexing a defaultdict with a key that it lacks would add that key.
            return not any(hasattr(cls, "__missing__") for cls in self._classes)
        return not operation.startswith(_RISKY_OPERATIONS)

    def _is_safe_global(self, value: Any) -> bool:
        """Return whether a property can use this global without loops or side effects."""
        if isinstance(value, FunctionType):
            return self.is_safe_member(value)
        constant = isinstance(value, int | float | str | tuple | EnumMeta) or value is math
        is_math = getattr(value, "__module__", None) == "math"
        return constant or is_math or any(value is each for each in _SAFE_BUILTINS)
