"""Holding Ctrl-C back for the moment that it takes to put a step into both files."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any


@contextmanager
def interrupts_deferred() -> Iterator[None]:
    """Run Python's handlers of SIGINT and SIGTERM after the block, or at a second signal."""
    handlers: dict[int, Any] = {}
    arrived: list[tuple[int, FrameType | None]] = []

    def hold(number: int, frame: FrameType | None) -> None:
        if arrived:
            arrived.clear()
            handlers[number](number, frame)
        else:
            arrived.append((number, frame))

    try:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if callable(handler := signal.getsignal(number)):
                    handlers[number] = handler
                    signal.signal(number, hold)
        yield
    finally:
        for changed, handler in handlers.items():
            signal.signal(changed, handler)
        for held in arrived:
            handlers[held[0]](*held)
