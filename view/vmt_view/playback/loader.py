"""A scheduler that runs long reads in short slices between redraws of the window."""

import time
from collections.abc import Hashable

from vmt_recorder.errors import RecordingError
from vmt_recorder.progress import Job, run_to_completion


class Loader:
    """Runs generator jobs round-robin. Without `background`, `start` runs a job to its end.

    Jobs share the drawing's thread: a separate thread would compete with it for the GIL.
    """

    def __init__(self, *, background: bool) -> None:
        self._background = background
        self._jobs: dict[Hashable, Job[None]] = {}
        self.failure: str | None = None
        """The error message of the last job that failed."""

    def __contains__(self, key: Hashable) -> bool:
        return key in self._jobs

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def start(self, key: Hashable, job: Job[None]) -> None:
        """Start a job, replacing any unfinished job with the same key."""
        if self._background:
            self._jobs[key] = self._catch_errors(job)
        else:
            run_to_completion(self._catch_errors(job))

    def cancel(self, key: Hashable) -> None:
        self._jobs.pop(key, None)

    def work(self, seconds: float) -> None:
        """Advance the jobs in turn until they finish or `seconds` have passed."""
        deadline = time.monotonic() + seconds
        while self._jobs and time.monotonic() < deadline:
            key = next(iter(self._jobs))
            job = self._jobs.pop(key)
            if next(job, job) is None:
                self._jobs.setdefault(key, job)

    def _catch_errors(self, job: Job[None]) -> Job[None]:
        """Run a loading job. If it raises `RecordingError`, keep the message in `failure`."""
        try:
            yield from job
        except RecordingError as error:
            self.failure = str(error)
