"""Long pieces of work: telling how far they have got, and doing them a little at a time."""

from collections.abc import Callable, Generator
from typing import TypeVar

T = TypeVar("T")

Progress = Callable[[int, int], None]
"""Called with the work done and the total. It may raise to cancel."""

Job = Generator[None, None, T]
"""Does a little of its work each time that it is advanced, and returns its result."""


def stages(progress: Progress, count: int) -> list[Progress]:
    """One for each of so many equal parts of the work, which count to 100 together."""

    def stage(rank: int) -> Progress:
        return lambda done, total: progress(int(100 * (rank + done / total) / count), 100)

    return [stage(rank) for rank in range(count)]


def finished(job: Job[T]) -> T:
    try:
        while True:
            next(job)
    except StopIteration as end:
        result: T = end.value
        return result
