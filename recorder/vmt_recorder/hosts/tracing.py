"""Recording calls of a host's functions at the TRACE level, by wrapping them during each step."""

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
def trace_calls(
    functions: Iterable[tuple[object, str]], redactor: Redactor
) -> Iterator[list[CallRecord]]:
    """Yield a list that collects this thread's calls of `functions` until the block ends."""
    calls: list[CallRecord] = []
    with ExitStack() as undo:
        for owner, name in functions:
            function = vars(owner)[name]
            setattr(owner, name, _wrap_with_tracing(function, name, calls, redactor))
            undo.callback(setattr, owner, name, function)
        yield calls


def _wrap_with_tracing(func: Any, name: str, calls: list[CallRecord], redactor: Redactor) -> Any:
    if isinstance(func, staticmethod | classmethod):
        return type(func)(_wrap_with_tracing(func.__func__, name, calls, redactor))
    thread = threading.get_ident()
    code = getattr(inspect.unwrap(func), "__code__", None)
    parameters = code.co_varnames[: code.co_argcount] if code else ()

    @functools.wraps(func)
    def traced_call(*args: Any, **kwargs: Any) -> Any:
        if threading.get_ident() != thread:
            return func(*args, **kwargs)
        named = zip(args, chain(parameters, repeat("")), strict=False)
        arguments = [_summarize(value, 0, redactor, label) for value, label in named]
        if kwargs:
            arguments.append({k: _summarize(value, 0, redactor, k) for k, value in kwargs.items()})
        start = time.perf_counter_ns()
        result = func(*args, **kwargs)
        duration = time.perf_counter_ns() - start
        agent_id = _agent_id(args[0]) if args else None
        returned = _summarize(result, _RESULT_DEPTH, redactor, name)
        calls.append(CallRecord(name, arguments, returned, duration, agent_id))
        return result

    return traced_call


def _agent_id(value: Any) -> int | None:
    agent_id = getattr(value, "id", None)
    agent_id = getattr(value, "unique_id", None) if agent_id is None else agent_id
    return agent_id if type(agent_id) is int and agent_id.bit_length() < 64 else None


def _summarize(value: Any, depth: int, redactor: Redactor, name: str) -> Any:
    """Summarise a value as short JSON data: an agent as its id, and a large object as its type."""
    cls: Any = type(value)
    if cls in _SCALAR_TYPES:
        return value
    if cls is str:
        return redactor.redact_text(value, name)
    try:
        return _summarizer_for_type(cls)(value, depth, redactor, name)
    except Exception:
        # This runs inside the host's step, which the recorder must never break.
        return f"<{cls.__name__}, unreadable>"


@functools.lru_cache(maxsize=512)
def _summarizer_for_type(cls: type) -> Callable[[Any, int, Redactor, str], Any]:
    """Return the function that turns values of this class into short JSON data for the call log."""
    if issubclass(cls, Enum | np.generic):
        return lambda value, _, redactor, name: redactor.redact_data(to_plain_data(value), name)
    if issubclass(cls, list | tuple | Mapping):
        return _summarize_items
    type_name, fields = cls.__name__, getattr(cls, "__dataclass_fields__", None)

    def summarize(value: Any, depth: int, redactor: Redactor, _: str) -> Any:
        if (agent_id := _agent_id(value)) is not None:
            return f"<{type_name} {agent_id}>"
        if fields is None or depth <= 0:
            return f"<{type_name}>"
        return {f: _summarize(getattr(value, f), depth - 1, redactor, f) for f in fields}

    return summarize


def _summarize_items(items: Any, depth: int, redactor: Redactor, name: str) -> Any:
    """Summarise a list, tuple or dict as short JSON data, or as its type and length if large."""
    named = hasattr(items, "_asdict")
    if depth < 0 or (len(items) > _MAX_LISTED_ITEMS and not named):
        return f"<{type(items).__name__} of {len(items)}>"
    if named or isinstance(items, Mapping):
        pairs = (items._asdict() if named else items).items()
        return {(key := str(k)): _summarize(item, depth - 1, redactor, key) for k, item in pairs}
    return [_summarize(item, depth - 1, redactor, name) for item in items]
