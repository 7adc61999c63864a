"""Detecting the start and end of a host's step, including in coroutines, generators and threads."""

import threading
from collections.abc import Callable, Coroutine, Generator, Iterator
from contextlib import contextmanager
from types import CoroutineType, GeneratorType
from typing import Any, Generic, Protocol, TypeVar

T = TypeVar("T")

TURN_TIMEOUT_SECONDS = 10.0
_SUSPENDABLE_TYPES = CoroutineType, GeneratorType


class StepListener(Protocol[T]):
    """An object that is notified when each step of a host starts and ends."""

    @property
    def is_recording(self) -> bool: ...
    def begin_step(self) -> T: ...
    def end_step(self, step: T) -> None: ...
    def abort_step(self, step: T, error: BaseException | None) -> None:
        """Discard a step that raised `error` or, if `error` is None, has not started yet."""


class StepWrapper(Generic[T]):
    """Wraps a host's step method. Threads take turns, so that each frame shows one whole step."""

    def __init__(self, listener: StepListener[T]) -> None:
        self.is_contended = False
        """Whether any thread has had to wait for another thread's step."""
        self._listener = listener
        self._turn_lock = threading.Lock()
        self._turns_taken = 0
        self._take_turns = True
        self._running_steps: dict[int, T] = {}

    def current_step(self) -> T | None:
        """Return the step that the calling thread is running, or None."""
        return self._running_steps.get(threading.get_ident())

    def around(
        self, method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        """Call the step `method` and notify the listener. A nested call is not a new step."""
        listener, thread = self._listener, threading.get_ident()
        if thread in self._running_steps or not listener.is_recording:
            return method(*args, **kwargs)
        has_turn = self._wait_for_turn()
        try:
            step = self._running_steps[thread] = listener.begin_step()
            try:
                result = method(*args, **kwargs)
                if not isinstance(result, _SUSPENDABLE_TYPES):
                    listener.end_step(step)
                    return result
            except BaseException as error:
                listener.abort_step(step, error)
                raise
            listener.abort_step(step, None)
            if isinstance(result, CoroutineType):
                return self._wrap_coroutine(result)
            return self._wrap_generator(result)
        finally:
            self._running_steps.pop(thread, None)
            if has_turn:
                self._turns_taken += 1
                self._turn_lock.release()

    def _wait_for_turn(self) -> bool:
        """Acquire the turn lock. If the steps seem deadlocked, give up and return False."""
        if self._turn_lock.acquire(blocking=False):
            return True
        self.is_contended = True
        while self._take_turns:
            taken = self._turns_taken
            if self._turn_lock.acquire(timeout=TURN_TIMEOUT_SECONDS):
                return True
            if self._turns_taken == taken:
                self._take_turns = False
        return False

    async def _wrap_coroutine(self, coroutine: Coroutine[Any, Any, Any]) -> Any:
        with self._suspendable_step():
            return await coroutine

    def _wrap_generator(self, generator: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        with self._suspendable_step():
            return (yield from generator)

    @contextmanager
    def _suspendable_step(self) -> Iterator[None]:
        step = self._listener.begin_step()
        try:
            yield
            self._listener.end_step(step)
        except BaseException as error:
            self._listener.abort_step(step, error)
            raise
