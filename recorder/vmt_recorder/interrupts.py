"""Holding Ctrl-C back for the moment that it takes to put a step into both files."""

# The module `signal` wraps these functions in enums, at a cost above that of copying a small world.
import _signal  # type: ignore[import-not-found]
from types import FrameType
from typing import Any

_SIGNALS = _signal.SIGINT, _signal.SIGTERM


class InterruptsDeferred:
    """Runs Python's handlers of SIGINT and SIGTERM after the block, or at a second signal."""

    def __enter__(self) -> None:
        self._handlers: dict[int, Any] = {}
        self._arrived: tuple[int, FrameType | None] | None = None
        try:
            for number in _SIGNALS:
                if callable(handler := _signal.getsignal(number)):
                    self._handlers[number] = handler
                    _signal.signal(number, self._hold)
        except ValueError:
            # This is not the main thread, so no handler can interrupt it.
            self._handlers = {}
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            _signal.signal(number, handler)
        if self._arrived is not None:
            self._handlers[self._arrived[0]](*self._arrived)

    def _hold(self, number: int, frame: FrameType | None) -> None:
        if self._arrived is None:
            self._arrived = number, frame
        else:
            self._arrived = None
            self._handlers[number](number, frame)
