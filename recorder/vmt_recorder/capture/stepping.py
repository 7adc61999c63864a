"""Telling when a host's step begins and ends, be it a plain call, a coroutine or in a thread."""

import threading
from collections.abc import Callable, Coroutine, Generator, Iterator
from contextlib import contextmanager
from types import CoroutineType, GeneratorType
from typing import Any, Generic, Protocol, TypeVar

T = TypeVar("T")

PATIENCE_SECONDS = 10.0
_SUSPENDABLE = CoroutineType, GeneratorType


class StepListener(Protocol[T]):
    @property
    def recording(self) -> bool: ...
    def begin_step(self) -> T: ...
    def end_step(self, step: T) -> None: ...
    def drop_step(self, step: T, error: BaseException | None) -> None:
        """The step raised `error` or, if there is none, has not really begun."""


class Stepping(Generic[T]):
    """Threads take turns, so that each frame shows one whole step."""

    def __init__(self, listener: StepListener[T]) -> None:
        self.contended = False
        """Whether a thread has ever had to wait for its turn."""
        self._listener = listener
        self._turn = threading.Lock()
        self._turns_taken = 0
        self._take_turns = True
        self._under_way: dict[int, T] = {}

    def of_this_thread(self) -> T | None:
        """The step from within which this is called, if any."""
        return self._under_way.get(threading.get_ident())

    def around(
        self, method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        """Take a step. One that is taken inside another is a part of it."""
        listener, thread = self._listener, threading.get_ident()
        if thread in self._under_way or not listener.recording:
            return method(*args, **kwargs)
        has_turn = self._wait_for_turn()
        try:
            step = self._under_way[thread] = listener.begin_step()
            try:
                result = method(*args, **kwargs)
                if not isinstance(result, _SUSPENDABLE):
                    listener.end_step(step)
                    return result
            except BaseException as error:
                listener.drop_step(step, error)
                raise
            listener.drop_step(step, None)
            return (
                self._awaited(result)
                if isinstance(result, CoroutineType)
                else self._drained(result)
            )
        finally:
            self._under_way.pop(thread, None)
            if has_turn:
                self._turns_taken += 1
                self._turn.release()

    def _wait_for_turn(self) -> bool:
        """Steps that wait for each other would wait for ever, so taking turns may be given up."""
        if self._turn.acquire(blocking=False):
            return True
        self.contended = True
        while self._take_turns:
            taken = self._turns_taken
            if self._turn.acquire(timeout=PATIENCE_SECONDS):
                return True
            if self._turns_taken == taken:
                self._take_turns = False
        return False

    async def _awaited(self, coroutine: Coroutine[Any, Any, Any]) -> Any:
        with self._suspendable_step():
            return await coroutine

    def _drained(self, generator: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        with self._suspendable_step():
            return (yield from generator)

    @contextmanager
    def _suspendable_step(self) -> Iterator[None]:
        step = self._listener.begin_step()
        try:
            yield
            self._listener.end_step(step)
        except BaseException as error:
            self._listener.drop_step(step, error)
            raise
