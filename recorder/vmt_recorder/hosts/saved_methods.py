"""Catching the calls of a method that do not look it up on the object.

`step = model.step`, taken before recording began, and `Model.step(model)` both go straight to the
function. So while an object is recorded, the function's code is replaced by a few lines that ask
whether `self` is that object. The original code runs unchanged, in a copy of the function.
"""

import inspect
import threading
from contextlib import ExitStack
from functools import lru_cache, partial
from types import CodeType, FunctionType, MethodType
from typing import Any

from vmt_recorder.hosts.interception import Detour, Undo, intercept

_HOOK = "_vmt_dispatch"

_originals: dict[object, FunctionType] = {}
"""For each function whose code has been replaced, the copy that has its own code."""
_detours: dict[tuple[FunctionType, int], Detour] = {}
"""By that copy, and the id of the object."""
_lock = threading.RLock()


def intercept_step(target: Any, name: str, detour: Detour) -> Undo:
    """Like `intercept`, but also for calls through the class or through an earlier reference."""
    method = getattr(target, name)

    def detour_once(method: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if isinstance(method, MethodType) and _is_replaced(function := method.__func__):
            method = MethodType(_originals[function], method.__self__)
        return detour(method, args, kwargs)

    with ExitStack() as undo:
        undo.callback(intercept(target, name, detour_once))
        function = getattr(method, "__func__", None)
        is_python_code = isinstance(function, FunctionType) and method.__self__ is target
        if is_python_code and not inspect.isasyncgenfunction(function):
            undo.callback(_intercept_function(method.__func__, target, detour))
        return undo.pop_all().close


def _intercept_function(function: FunctionType, target: Any, detour: Detour) -> Undo:
    with _lock:
        original = _originals.get(function) or _replace_code(function)
        key = original, id(target)
        _detours[key] = detour

    def undo() -> None:
        with _lock:
            _detours.pop(key, None)
            if function in _originals and all(other is not original for other, _ in _detours):
                _restore_code(function)

    return undo


def _is_replaced(function: Any) -> bool:
    """Whether the function still runs our wrapper. A notebook's autoreload may have removed it."""
    return function in _originals and _HOOK in function.__code__.co_varnames


def _replace_code(function: FunctionType) -> FunctionType:
    code = function.__code__
    original = FunctionType(
        code, function.__globals__, function.__name__, function.__defaults__, function.__closure__
    )
    for name in ("__kwdefaults__", "__annotations__", "__doc__", "__qualname__", "__module__"):
        setattr(original, name, getattr(function, name))
    vars(original).update(vars(function))
    _originals[function] = original
    # `inspect` follows `__wrapped__` to the signature and the source.
    vars(function).setdefault("__wrapped__", original)
    function.__kwdefaults__ = {
        **(function.__kwdefaults__ or {}),
        _HOOK: partial(_dispatch, original),
    }
    function.__code__ = _dispatching_code(code.co_flags, len(code.co_freevars))
    return original


def _restore_code(function: FunctionType) -> None:
    original = _originals[function]
    if _is_replaced(function):
        function.__code__, function.__kwdefaults__ = original.__code__, original.__kwdefaults__
    if vars(function).get("__wrapped__") is original:
        del vars(function)["__wrapped__"]
    del _originals[function]


def _dispatch(original: FunctionType, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    detour = _detours.get((original, id(args[0]))) if args else None
    if detour is None:
        return original(*args, **kwargs)
    return detour(MethodType(original, args[0]), args[1:], kwargs)


@lru_cache(maxsize=64)
def _dispatching_code(flags: int, closure_size: int) -> CodeType:
    """Code of the same kind as the original and with as many free variables, as Python requires."""
    define, wait = "def", ""
    if flags & inspect.CO_COROUTINE:
        define, wait = "async def", "await"
    elif flags & inspect.CO_GENERATOR:
        wait = "yield from"
    cells = ", ".join(f"cell_{number}" for number in range(closure_size))
    source = f"""
def enclosing({cells}):
    {define} recorded_step(*args, {_HOOK}, **kwargs):
        return ({wait} {_HOOK}(args, kwargs))
        [{cells}]
"""
    code = compile(source, "<vmt_recorder>", "exec")
    for _ in ("enclosing", "recorded_step"):
        (code,) = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return code
