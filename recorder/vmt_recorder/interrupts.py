"""Deferring Ctrl-C briefly, so that a step is written to both files or to neither."""

# The module `signal` wraps these functions in enums, at a cost above that of copying a small world.
import _signal  # type: ignore[import-not-found]
from types import FrameType
from typing import Any

_SIGNALS = _signal.SIGINT, _signal.SIGTERM


class InterruptsDeferred:
    """Context manager that delays SIGINT and SIGTERM handlers until it exits or a second signal."""

    def __enter__(self) -> None:
        self._handlers: dict[int, Any] = {}
        self._pending: tuple[int, FrameType | None] | None = None
        try:
            for number in _SIGNALS:
                if callable(handler := _signal.getsignal(number)):
                    self._handlers[number] = handler
                    _signal.signal(number, self._defer_signal)
        except ValueError:
            # This is not the main thread, so no handler can interrupt it.
            self._handlers = {}
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            _signal.signal(number, handler)
        if self._pending is not None:
            self._handlers[self._pending[0]](*self._pending)

    def _defer_signal(self, number: int, frame: FrameType | None) -> None:
        if self._pending is None:
            self._pending = number, frame
        else:
            self._pending = None
            self._handlers[number](number, frame)
