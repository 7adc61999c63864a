"""Progress callbacks for long tasks, and jobs that do their work incrementally."""

from collections.abc import Callable, Generator
from typing import TypeVar

T = TypeVar("T")

Progress = Callable[[int, int], None]
"""A callback that is given the amount of work done and the total. It may raise to cancel."""

Job = Generator[None, None, T]
"""A generator that does a little work each time that it is advanced, and returns its result."""


def split_progress(progress: Progress, count: int) -> list[Progress]:
    """Return `count` callbacks, each of which reports an equal share of 100 to `progress`."""

    def stage(index: int) -> Progress:
        return lambda done, total: progress(int(100 * (index + done / total) / count), 100)

    return [stage(index) for index in range(count)]


def run_to_completion(job: Job[T]) -> T:
    """Advance an incremental job until it ends, and return its result."""
    try:
        while True:
            next(job)
    except StopIteration as end:
        result: T = end.value
        return result
