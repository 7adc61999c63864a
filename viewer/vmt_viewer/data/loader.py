"""Long reads, cut into short pieces that run between two pictures."""

import time
from collections.abc import Hashable, Iterator

Job = Iterator[None]
"""Does a little of its work each time that it is advanced."""


class Loader:
    """Takes turns among jobs. Without `background`, a job runs to its end when it is started.

    Jobs share the drawing's thread: a thread of their own would fight it for the interpreter.
    """

    def __init__(self, *, background: bool) -> None:
        self._background = background
        self._jobs: dict[Hashable, Job] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._jobs

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def start(self, key: Hashable, job: Job) -> None:
        """Start a job, in place of any with the same key."""
        if self._background:
            self._jobs[key] = job
        else:
            for _ in job:
                pass

    def cancel(self, key: Hashable) -> None:
        self._jobs.pop(key, None)

    def work(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self._jobs and time.monotonic() < deadline:
            key = next(iter(self._jobs))
            job = self._jobs.pop(key)
            if next(job, job) is None:
                self._jobs.setdefault(key, job)
