"""Recording calls of a host's functions at the TRACE level, by intercepting them in each step.

A function keeps its identity, and only its code is swapped. So a method that the model saved
earlier is heard too, and still equals the one that it looks up now.
"""

import inspect
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache, partial
from itertools import chain, repeat
from types import FunctionType
from typing import Any

import numpy as np

from vmt_recorder.hosts.reader import HostReader
from vmt_recorder.hosts.saved_methods import intercept_function
from vmt_recorder.model.records import CallRecord
from vmt_recorder.model.values import to_plain_data

_MAX_LISTED_ITEMS = 8
_RESULT_DEPTH = 3
_SCALAR_TYPES = {int, float, bool, type(None)}


def functions_in_package(member: object, names: Iterable[str]) -> list[tuple[object, str]]:
    """Find the named functions in the loaded modules of `member`'s package, as (module, name)."""
    package = member.__class__.__module__.partition(".")[0]
    modules = [m for name, m in list(sys.modules.items()) if name.partition(".")[0] == package]
    return [(m, name) for m in modules if m for name in names if callable(vars(m).get(name))]


@contextmanager
def trace_calls(reader: HostReader) -> Iterator[list[CallRecord]]:
    """Yield a list that collects this thread's calls of the host's traced functions."""
    tracer, traced = _Tracer(reader, threading.get_ident(), []), set()
    with ExitStack() as undo:
        for owner, name in reader.traced_functions():
            member = vars(owner)[name]
            function = member.__func__ if isinstance(member, staticmethod | classmethod) else member
            code = getattr(inspect.unwrap(function), "__code__", None)
            call = partial(tracer.call, name, code.co_varnames[: code.co_argcount] if code else ())
            if not isinstance(function, FunctionType):
                setattr(owner, name, partial(_call_through, call, function))
                undo.callback(setattr, owner, name, member)
            elif function not in traced and not inspect.isasyncgenfunction(function):
                traced.add(function)
                undo.callback(intercept_function(function, call))
        yield tracer.calls


def _call_through(call: Callable[..., Any], function: Any, /, *args: Any, **kwargs: Any) -> Any:
    return call(function, args, kwargs)


@dataclass(frozen=True, slots=True)
class _Tracer:
    """Logs the calls that one thread makes during one step."""

    reader: HostReader
    thread: int
    calls: list[CallRecord]

    def call(
        self, name: str, parameters: tuple[str, ...], function: Any, args: Any, kwargs: Any
    ) -> Any:
        """Call a traced function, and log its arguments, result and duration."""
        if threading.get_ident() != self.thread:
            return function(*args, **kwargs)
        named = zip(args, chain(parameters, repeat("")), strict=False)
        arguments = [self._summarize(value, 0, label) for value, label in named]
        if kwargs:
            arguments.append({key: self._summarize(value, 0, key) for key, value in kwargs.items()})
        start = time.perf_counter_ns()
        result = function(*args, **kwargs)
        duration = time.perf_counter_ns() - start
        agent_id = self.reader.identify(args[0]) if args else None
        returned = self._summarize(result, _RESULT_DEPTH, name)
        self.calls.append(CallRecord(name, arguments, returned, duration, agent_id))
        return result

    def _summarize(self, value: Any, depth: int, name: str) -> Any:
        """Summarise a value as short JSON data: an agent as its id, a large object as its type."""
        cls: Any = type(value)
        if cls in _SCALAR_TYPES:
            return value
        if cls is str:
            return self.reader.redactor.redact_text(value, name)
        try:
            return _summarizer_for_type(cls)(self, value, depth, name)
        except Exception:
            # This runs inside the host's step, which the recorder must never break.
            return f"<{cls.__name__}, unreadable>"

    def summarize_scalar(self, value: Any, depth: int, name: str) -> Any:
        return self.reader.redactor.redact_data(to_plain_data(value), name)

    def summarize_object(self, value: Any, depth: int, name: str) -> Any:
        """Summarise an agent as its class and id, a dataclass as its fields, or else the class."""
        cls = type(value)
        if (agent_id := self.reader.identify(value)) is not None:
            return f"<{cls.__name__} {agent_id}>"
        if depth <= 0 or (fields := getattr(cls, "__dataclass_fields__", None)) is None:
            return f"<{cls.__name__}>"
        return {field: self._summarize(getattr(value, field), depth - 1, field) for field in fields}

    def summarize_items(self, items: Any, depth: int, name: str) -> Any:
        """Summarise a list, tuple or dict item by item, or as its type and length if large."""
        named = hasattr(type(items), "_asdict")
        if depth < 0 or (len(items) > _MAX_LISTED_ITEMS and not named):
            return f"<{type(items).__name__} of {len(items)}>"
        if named or isinstance(items, Mapping):
            pairs = (items._asdict() if named else items).items()
            return {(key := str(k)): self._summarize(item, depth - 1, key) for k, item in pairs}
        return [self._summarize(item, depth - 1, name) for item in items]


@lru_cache(maxsize=512)
def _summarizer_for_type(cls: type) -> Callable[[_Tracer, Any, int, str], Any]:
    if issubclass(cls, Enum | np.generic):
        return _Tracer.summarize_scalar
    is_container = issubclass(cls, list | tuple | Mapping)
    return _Tracer.summarize_items if is_container else _Tracer.summarize_object
