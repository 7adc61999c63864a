"""Intercepting the calls of one object's method, without changing the object's state.

The object's class is swapped for a subclass that only wraps that method. This works for classes
with slots, and for methods that are really instance attributes, as Mesa's are.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any

Interceptor = Callable[[Callable[..., Any], tuple[Any, ...], dict[str, Any]], Any]
"""A wrapper that receives the real method, `args` and `kwargs`, and must make the call itself."""

Undo = Callable[[], None]

_set_class = object.__dict__["__class__"].__set__


def intercept(target: Any, name: str, interceptor: Interceptor) -> Undo:
    """Route calls of `target.name` through `interceptor`, until the returned function is called."""
    original = type(target)
    try:
        _set_class(target, _intercepting_subclass(target, name, interceptor))
    except TypeError:
        # The class of some objects, such as a module, cannot be swapped.
        method = getattr(target, name)
        setattr(target, name, _wrap_method(method, interceptor))
        return lambda: setattr(target, name, method)
    return lambda: _set_class(target, original)


class _InterceptedMethod(property):
    """A property that replaces a method. It is callable, so that `type(x).method(x)` works."""

    def __call__(self, instance: Any, *args: Any, **kwargs: Any) -> Any:
        return self.__get__(instance)(*args, **kwargs)


def _wrap_method(method: Callable[..., Any], interceptor: Interceptor) -> Callable[..., Any]:
    @functools.wraps(method)
    def call(*args: Any, **kwargs: Any) -> Any:
        return interceptor(method, args, kwargs)

    if not inspect.iscoroutinefunction(method):
        return call

    # Callers may ask whether the method is a coroutine function.
    @functools.wraps(method)
    async def call_async(*args: Any, **kwargs: Any) -> Any:
        return await interceptor(method, args, kwargs)

    return call_async


def _intercepting_subclass(target: Any, name: str, interceptor: Interceptor) -> Any:
    """Return a subclass of `target`'s class whose method `name` goes through `interceptor`."""
    original: Any = type(target)
    inherited: Any = next((vars(c)[name] for c in original.__mro__ if name in vars(c)), None)
    cache: list[Any] = []

    def get(self: Any) -> Any:
        attributes = getattr(self, "__dict__", {})
        method = attributes[name] if name in attributes else getattr(super(subclass, self), name)
        if self is not target:
            return method
        # Wrapping costs several microseconds, and the method is nearly always the same.
        if not cache or cache[0] != method:
            cache[:] = method, _wrap_method(method, interceptor)
        return cache[1]

    def assign(self: Any, value: Any) -> None:
        if hasattr(inherited, "__set__"):
            inherited.__set__(self, value)
        else:
            vars(self)[name] = value

    def reduce(self: Any, protocol: int) -> Any:
        # Copies and pickles must refer to the host's own class, not to the subclass.
        build, arguments, *rest = original.__reduce_ex__(self, protocol)
        arguments = tuple(original if value is subclass else value for value in arguments)
        return (original if build is subclass else build, arguments, *rest)

    members = {
        "__slots__": (),
        "__module__": original.__module__,
        "__qualname__": original.__qualname__,
        "__class__": property(lambda _: original),
        "__reduce_ex__": reduce,
        name: _InterceptedMethod(get, assign, lambda self: vars(self).__delitem__(name)),
    }
    subclass: Any = _transparent_subclass(original, members)
    return subclass


class _NoSubclassHook:
    """A base class that stops the simulation's own `__init_subclass__` from running."""

    __slots__ = ()

    def __init_subclass__(cls) -> None:
        """Do nothing, in place of a host's `__init_subclass__` that might register subclasses."""


def _transparent_subclass(original: type, members: dict[str, Any]) -> Any:
    """Create a subclass that forwards assignments such as `type(self).count = 1` to `original`."""
    base: Any = type(original)
    order = {"mro": lambda cls: [cls, _NoSubclassHook, *original.__mro__]}
    meta: Any = type(base)(base.__name__, (base,), order)
    subclass = meta(original.__name__, (original,), members)
    meta.__setattr__ = lambda _, name, value: setattr(original, name, value)
    return subclass
