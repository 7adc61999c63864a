"""The base class for finding a script's models by watching calls of functions that may be steps."""

import os
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from types import FrameType, FunctionType
from typing import Any, Protocol

from vmt_recorder.hosts.interception import Undo
from vmt_recorder.hosts.saved_methods import intercept_function
from vmt_recorder.scripts.execution import is_own_frame

_MAX_FRUITLESS_CALLS = 100
_STEPPING_MODULES = ("vmt_recorder.capture.session", "vmt_recorder.replay.paused_simulation")
"""The modules through which the steps of a recorded or a replayed model pass."""


class RunListener(Protocol):
    """Hears of each run of a model in a script."""

    def begin_run(self, model: Any, step_method: str | None) -> None:
        """Receive a model before its first step, with the step method if the user named it."""

    def end_run(self, model: Any) -> None:
        """Hear that a model is about to be reset, after which its steps are another run."""


@dataclass(frozen=True, slots=True)
class Definition:
    """The place of a `def` statement."""

    module: str
    """The module's name or, for the script, its file name without the suffix."""
    class_name: str | None
    name: str
    is_user_code: bool


@dataclass(slots=True, eq=False)
class WatchedFunction:
    """A function of the script that may be a model's step."""

    function: FunctionType
    definition: Definition
    calls: int = 0
    is_step: bool = False
    """Whether a call of it has been taken for a step, so that it must stay watched."""
    undo: Undo | None = None
    """Gives the function its own code back. None while its calls are not being watched."""


@dataclass(frozen=True, slots=True)
class Call:
    """A call of a watched function that has not been made yet."""

    watched: WatchedFunction
    original: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    @property
    def receiver(self) -> Any:
        """The `self` of a method's call, or None for a plain function."""
        return self.args[0] if self.args and self.watched.definition.class_name else None

    @property
    def is_outermost_override(self) -> bool:
        """Whether looking the method up on its receiver leads here, and not to a subclass's."""
        name = self.watched.definition.name
        methods = (vars(cls).get(name) for cls in self.receiver.__class__.__mro__)
        return next(filter(None, methods), None) is self.watched.function

    def proceed(self) -> Any:
        return self.original(*self.args, **self.kwargs)

    def proceed_through_recorder(self) -> Any:
        """Make the call through its receiver, where a recording that has just begun hears it."""
        if not self.is_outermost_override:
            return self.proceed()
        return getattr(self.receiver, self.watched.definition.name)(*self.args[1:], **self.kwargs)


class ModelFinder(ABC):
    """Watches calls of a script's functions, and tells a listener of each model."""

    def __init__(self, listener: RunListener) -> None:
        self.watched: list[WatchedFunction] = []
        self._listener = listener
        self._models: dict[int, Any] = {}
        """The models that need no more attention, by `id`. Holding them keeps their ids unique."""
        self._handed_over: set[int] = set()
        self._lock = threading.RLock()
        self._is_stopped = False
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._stop_in_worker)

    @property
    @abstractmethod
    def names(self) -> Collection[str]:
        """The names of all functions that may be wanted."""

    @abstractmethod
    def searches_library(self, module: str, read_source: Callable[[], bytes]) -> bool:
        """Return whether an installed module may define a wanted function."""

    @abstractmethod
    def wants(self, definition: Definition) -> bool: ...

    @abstractmethod
    def _handle(self, call: Call) -> Any:
        """Look for a model in `call`, then make the call and return its result."""

    def watch(self, function: FunctionType, definition: Definition) -> None:
        """Start watching a wanted function, whose `def` statement has just run."""
        self.watched.append(watched := WatchedFunction(function, definition))
        self._start_watching(watched)

    def ignore(self, model: Any) -> None:
        """Never hand over `model`."""
        self._handed_over.discard(id(model))
        self._models[id(model)] = model

    def stop(self) -> None:
        """Look for no more models, so that no call costs anything."""
        self._is_stopped = True
        for watched in self.watched:
            self._stop_watching(watched)

    def _stop_in_worker(self) -> None:
        # Another thread may have held a lock at the fork, so no function is given its code back.
        self._is_stopped = True

    def _hand_over(self, model: Any, step_method: str | None = None) -> None:
        with self._lock:
            if id(model) not in self._models:
                self._models[id(model)] = model
                self._handed_over.add(id(model))
                self._listener.begin_run(model, step_method)

    def _take_back(self, model: Any) -> None:
        """End a model's run, if it has one, so that its next step hands it over again."""
        with self._lock:
            if id(model) in self._handed_over:
                self._handed_over.remove(id(model))
                self._listener.end_run(self._models.pop(id(model)))

    def _start_watching(self, watched: WatchedFunction) -> None:
        if watched.undo is None and not self._is_stopped:
            watched.undo = intercept_function(watched.function, partial(self._intercept, watched))

    def _dismiss(self, watched: WatchedFunction) -> None:
        """Let a function run at full speed again, unless it is some model's step."""
        if not watched.is_step:
            self._stop_watching(watched)

    def _dismiss_in_time(self, watched: WatchedFunction) -> None:
        """Dismiss a function that might still lead to a model, if it is called too often."""
        if watched.calls >= _MAX_FRUITLESS_CALLS:
            self._dismiss(watched)

    def _stop_watching(self, watched: WatchedFunction) -> None:
        undo, watched.undo = watched.undo, None
        if undo is not None:
            undo()

    def _intercept(self, watched: WatchedFunction, original: Any, args: Any, kwargs: Any) -> Any:
        if self._is_stopped:
            return original(*args, **kwargs)
        watched.calls += 1
        return self._handle(Call(watched, original, args, kwargs))


def is_inside_recorded_step() -> bool:
    """Return whether this thread is in the middle of a step of a model that is being recorded."""
    return any(frame.f_globals.get("__name__") in _STEPPING_MODULES for frame in _stack())


def calling_frame() -> FrameType:
    """Return the innermost frame that is not the recorder's."""
    return next(frame for frame in _stack() if not is_own_frame(frame))


def _stack() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        yield frame
        frame = frame.f_back
