"""Listening to a host's own functions at TRACE. They are wrapped only while it takes a step."""

import functools
import inspect
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from enum import Enum
from itertools import chain, repeat
from typing import Any

import numpy as np

from vmt_recorder.model.credentials import Redactor
from vmt_recorder.model.records import CallRecord
from vmt_recorder.model.values import plain

_LONGEST_LISTED = 8
_RESULT_DEPTH = 3
_AS_THEY_ARE = {int, float, bool, type(None)}


def functions_in_package(member: object, names: Iterable[str]) -> list[tuple[object, str]]:
    """Every loaded module of `member`'s package that holds a function with one of these names."""
    package = member.__class__.__module__.partition(".")[0]
    modules = [m for name, m in list(sys.modules.items()) if name.partition(".")[0] == package]
    return [(m, name) for m in modules if m for name in names if callable(vars(m).get(name))]


@contextmanager
def traced(
    functions: Iterable[tuple[object, str]], redactor: Redactor
) -> Iterator[list[CallRecord]]:
    """Collect the calls that this thread makes of the functions."""
    calls: list[CallRecord] = []
    with ExitStack() as undo:
        for owner, name in functions:
            function = vars(owner)[name]
            setattr(owner, name, _listening(function, name, calls, redactor))
            undo.callback(setattr, owner, name, function)
        yield calls


def _listening(function: Any, name: str, calls: list[CallRecord], redactor: Redactor) -> Any:
    if isinstance(function, staticmethod | classmethod):
        return type(function)(_listening(function.__func__, name, calls, redactor))
    thread = threading.get_ident()
    call: Callable[..., Any] = function
    code = getattr(inspect.unwrap(function), "__code__", None)
    parameters = code.co_varnames[: code.co_argcount] if code else ()

    @functools.wraps(call)
    def listen(*args: Any, **kwargs: Any) -> Any:
        if threading.get_ident() != thread:
            return call(*args, **kwargs)
        named = zip(args, chain(parameters, repeat("")), strict=False)
        arguments = [_describe(value, 0, redactor, label) for value, label in named]
        if kwargs:
            arguments.append({k: _describe(value, 0, redactor, k) for k, value in kwargs.items()})
        start = time.perf_counter_ns()
        result = call(*args, **kwargs)
        duration = time.perf_counter_ns() - start
        agent_id = _agent_id(args[0]) if args else None
        returned = _describe(result, _RESULT_DEPTH, redactor, name)
        calls.append(CallRecord(name, arguments, returned, duration, agent_id))
        return result

    return listen


def _agent_id(value: Any) -> int | None:
    found = getattr(value, "id", None)
    found = getattr(value, "unique_id", None) if found is None else found
    return found if type(found) is int and found.bit_length() < 64 else None


def _describe(value: Any, depth: int, redactor: Redactor, name: str) -> Any:
    """A short, plain account of a value: an agent by its id, anything bulky by its type."""
    kind: Any = type(value)
    if kind in _AS_THEY_ARE:
        return value
    if kind is str:
        return redactor.text(value, name)
    try:
        return _describer(kind)(value, depth, redactor, name)
    except Exception:
        # This runs inside the host's step, which nothing of ours may break.
        return f"<{kind.__name__}, unreadable>"


@functools.lru_cache(maxsize=512)
def _describer(kind: type) -> Callable[[Any, int, Redactor, str], Any]:
    if issubclass(kind, Enum | np.generic):
        return lambda value, _, redactor, name: redactor.data(plain(value), name)
    if issubclass(kind, list | tuple | Mapping):
        return _describe_items
    type_name, fields = kind.__name__, getattr(kind, "__dataclass_fields__", None)

    def describe(value: Any, depth: int, redactor: Redactor, _: str) -> Any:
        if (agent_id := _agent_id(value)) is not None:
            return f"<{type_name} {agent_id}>"
        if fields is None or depth <= 0:
            return f"<{type_name}>"
        return {f: _describe(getattr(value, f), depth - 1, redactor, f) for f in fields}

    return describe


def _describe_items(items: Any, depth: int, redactor: Redactor, name: str) -> Any:
    named = hasattr(items, "_asdict")
    if depth < 0 or (len(items) > _LONGEST_LISTED and not named):
        return f"<{type(items).__name__} of {len(items)}>"
    if named or isinstance(items, Mapping):
        pairs = (items._asdict() if named else items).items()
        return {(key := str(k)): _describe(item, depth - 1, redactor, key) for k, item in pairs}
    return [_describe(item, depth - 1, redactor, name) for item in items]
