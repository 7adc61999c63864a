"""Intercepting method calls that bypass attribute lookup on the object.

`step = model.step`, taken before recording began, and `Model.step(model)` both go straight to the
function. So while an object is recorded, the function's code is replaced by a wrapper that checks
whether `self` is that object. The original code runs unchanged, in a copy of the function.
"""

import inspect
import threading
from contextlib import ExitStack
from functools import lru_cache, partial
from types import CodeType, FunctionType, MethodType
from typing import Any, cast

from vmt_recorder.hosts.interception import Interceptor, Undo, intercept

_DISPATCH_PARAMETER = "_vmt_dispatch"

_originals: dict[object, FunctionType] = {}
"""Maps each function whose code was replaced to a copy that still has the original code."""
_interceptors: dict[tuple[FunctionType, int | None], Interceptor] = {}
"""The active interceptors, by the original function and the `id` of `self`, or None for any."""
_lock = threading.RLock()


def intercept_all_calls(target: Any, name: str, interceptor: Interceptor) -> Undo:
    """Intercept a method, including calls made through the class or through a saved reference."""
    method = getattr(target, name)

    def intercept_once(method: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if isinstance(method, MethodType) and _is_replaced(function := method.__func__):
            method = MethodType(_originals[function], method.__self__)
        return interceptor(method, args, kwargs)

    with ExitStack() as undo:
        undo.callback(intercept(target, name, intercept_once))
        function = getattr(method, "__func__", None)
        is_python_code = isinstance(function, FunctionType) and method.__self__ is target
        if is_python_code and not inspect.isasyncgenfunction(function):
            undo.callback(intercept_function(method.__func__, interceptor, id(target)))
        return undo.pop_all().close


def intercept_in_place(target: Any, name: str, interceptor: Interceptor) -> Undo:
    """Intercept a method without changing `type(target)`, if it is written in Python."""
    function = inspect.getattr_static(target, name, None)
    is_plain = isinstance(function, FunctionType) and not inspect.isasyncgenfunction(function)
    if is_plain and isinstance(getattr(target, name), MethodType):
        return intercept_function(cast(FunctionType, function), interceptor, id(target))
    return intercept_all_calls(target, name, interceptor)


def intercept_function(
    function: FunctionType, interceptor: Interceptor, self_address: int | None = None
) -> Undo:
    """Intercept every call of a function, or those for one `self`, however it is reached."""
    with _lock:
        original = _originals.get(function) or _replace_code(function)
        key = original, self_address
        _interceptors[key] = interceptor

    def undo() -> None:
        with _lock:
            _interceptors.pop(key, None)
            if function in _originals and all(other is not original for other, _ in _interceptors):
                _restore_code(function)

    return undo


def _is_replaced(function: Any) -> bool:
    """Return whether `function` still runs our wrapper, which a notebook's autoreload removes."""
    return function in _originals and _DISPATCH_PARAMETER in function.__code__.co_varnames


def _replace_code(function: FunctionType) -> FunctionType:
    """Swap a function's code for a wrapper that can intercept it. Return an unchanged copy."""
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
    dispatch = {_DISPATCH_PARAMETER: partial(_dispatch, original)}
    function.__kwdefaults__ = (function.__kwdefaults__ or {}) | dispatch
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
    """Call `original`, through the interceptor registered for its `self` if there is one."""
    interceptor = _interceptors.get((original, id(args[0]))) if args else None
    if interceptor is not None:
        return interceptor(MethodType(original, args[0]), args[1:], kwargs)
    if (interceptor := _interceptors.get((original, None))) is not None:
        return interceptor(original, args, kwargs)
    return original(*args, **kwargs)


@lru_cache(maxsize=64)
def _dispatching_code(flags: int, closure_size: int) -> CodeType:
    """Compile the wrapper code that replaces a function's own code.

    It must be of the same kind (plain, generator or coroutine) and have as many free variables as
    the original, and only compiling source can produce that.
    """
    define, wait = "def", ""
    if flags & inspect.CO_COROUTINE:
        define, wait = "async def", "await"
    elif flags & inspect.CO_GENERATOR:
        wait = "yield from"
    cells = ", ".join(f"cell_{number}" for number in range(closure_size))
    source = f"""
def enclosing({cells}):
    {define} recorded_step(*args, {_DISPATCH_PARAMETER}, **kwargs):
        return ({wait} {_DISPATCH_PARAMETER}(args, kwargs))
        [{cells}]
"""
    code = compile(source, "<vmt_recorder>", "exec")
    for _ in ("enclosing", "recorded_step"):
        (code,) = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return code
