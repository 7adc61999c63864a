"""Standing between an object and the callers of one of its methods, without altering its state.

The object's class is swapped for a subclass that adds nothing but the detour. That works on
classes with slots, and on methods that are really instance attributes, as Mesa's are.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any

Detour = Callable[[Callable[..., Any], tuple[Any, ...], dict[str, Any]], Any]
"""Given the real method and the arguments of a call, makes the call and returns its result."""

Undo = Callable[[], None]

_set_class = object.__dict__["__class__"].__set__


def intercept(target: Any, name: str, detour: Detour) -> Undo:
    """Send every call of `target.name` through `detour`, until the returned function is called."""
    original = type(target)
    try:
        _set_class(target, _subclass(target, name, detour))
    except TypeError:
        return _replace_attribute(target, name, detour)
    return lambda: _set_class(target, original)


class _DetouredMethod(property):
    """Stands for a method in the subclass, so `type(target).method(target)` has to work."""

    def __call__(self, instance: Any, *args: Any, **kwargs: Any) -> Any:
        return self.__get__(instance)(*args, **kwargs)


def _detoured(method: Callable[..., Any], detour: Detour) -> Callable[..., Any]:
    @functools.wraps(method)
    def call(*args: Any, **kwargs: Any) -> Any:
        return detour(method, args, kwargs)

    if not inspect.iscoroutinefunction(method):
        return call

    # Callers may ask whether the method is a coroutine function.
    @functools.wraps(method)
    async def awaited(*args: Any, **kwargs: Any) -> Any:
        return await detour(method, args, kwargs)

    return awaited


def _subclass(target: Any, name: str, detour: Detour) -> type:
    original: Any = type(target)
    inherited: Any = next((vars(c)[name] for c in original.__mro__ if name in vars(c)), None)
    wrapped: list[Any] = []

    def get(self: Any) -> Any:
        own = getattr(self, "__dict__", {})
        method = own[name] if name in own else getattr(super(subclass, self), name)
        if self is not target:
            return method
        # Wrapping costs several microseconds, and the method is nearly always the same.
        if not wrapped or wrapped[0] != method:
            wrapped[:] = method, _detoured(method, detour)
        return wrapped[1]

    def assign(self: Any, value: Any) -> None:
        if hasattr(inherited, "__set__"):
            inherited.__set__(self, value)
        else:
            vars(self)[name] = value

    def reduce(self: Any, protocol: int) -> Any:
        # Copies and pickles name the host's own class.
        build, arguments, *rest = original.__reduce_ex__(self, protocol)
        arguments = tuple(original if value is subclass else value for value in arguments)
        return (original if build is subclass else build, arguments, *rest)

    members = {
        "__slots__": (),
        "__module__": original.__module__,
        "__qualname__": original.__qualname__,
        "__class__": property(lambda _: original),
        "__reduce_ex__": reduce,
        name: _DetouredMethod(get, assign, lambda self: vars(self).__delitem__(name)),
    }
    subclass: Any = _unnoticed_subclass(original, members)
    return subclass  # type: ignore[no-any-return]


class _Unannounced:
    __slots__ = ()

    def __init_subclass__(cls) -> None:
        """Comes before the host's own, which may keep a register of its subclasses."""


def _unnoticed_subclass(original: type, members: dict[str, Any]) -> Any:
    """A subclass that passes an assignment such as `type(self).count = 1` on to the original."""
    base: Any = type(original)
    order = {"mro": lambda cls: [cls, _Unannounced, *original.__mro__]}
    meta: Any = type(base)(base.__name__, (base,), order)
    subclass = meta(original.__name__, (original,), members)
    meta.__setattr__ = lambda _, name, value: setattr(original, name, value)
    return subclass


def _replace_attribute(target: Any, name: str, detour: Detour) -> Undo:
    """For objects whose class is fixed, such as a SimpleNamespace or a module."""
    method = getattr(target, name)
    setattr(target, name, _detoured(method, detour))
    return lambda: setattr(target, name, method)
