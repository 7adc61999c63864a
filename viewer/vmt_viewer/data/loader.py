"""Long reads, cut into short pieces that run between two pictures."""

import time
from collections.abc import Hashable

from vmt_recorder.errors import RecordingError
from vmt_recorder.progress import Job, finished


class Loader:
    """Takes turns among jobs. Without `background`, a job runs to its end when it is started.

    Jobs share the drawing's thread: a thread of their own would fight it for the interpreter.
    """

    def __init__(self, *, background: bool) -> None:
        self._background = background
        self._jobs: dict[Hashable, Job[None]] = {}
        self.failure: str | None = None
        """Why a job could not read what it needed."""

    def __contains__(self, key: Hashable) -> bool:
        return key in self._jobs

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def start(self, key: Hashable, job: Job[None]) -> None:
        """Start a job, in place of any with the same key."""
        if self._background:
            self._jobs[key] = self._guarded(job)
        else:
            finished(self._guarded(job))

    def work(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self._jobs and time.monotonic() < deadline:
            key = next(iter(self._jobs))
            job = self._jobs.pop(key)
            if next(job, job) is None:
                self._jobs.setdefault(key, job)

    def _guarded(self, job: Job[None]) -> Job[None]:
        try:
            yield from job
        except RecordingError as error:
            self.failure = str(error)
