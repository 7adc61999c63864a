"""Handing jobs to an executor, and taking their outcomes as they finish."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, wait
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TypeVar

from vmt_recorder.errors import RecordingError
from vmt_recorder.sweeps.plan import Job
from vmt_recorder.sweeps.processes import Pool, needs_copies, processes
from vmt_recorder.sweeps.worker import Outcome, explain, perform

T = TypeVar("T")
Keep = Callable[[Job, Outcome], None]

_MOST_SUBMITTED = 2_000
# Without a timeout, Windows would not deliver Ctrl-C.
_WAIT_SECONDS = 0.5
_DIED = "The worker's process died during this run: it crashed, ran out of memory or was killed."


class Workers(ExitStack):
    """Runs a sweep's jobs on the caller's executor or, without one, on a pool of processes.

    Leaving the `with` block shuts the pool down, but never the caller's executor. The processes
    start when first needed, by default one for each core, and are replaced if one dies;
    `restarted` then becomes true. `jobs` are all those that they may be given.
    """

    def __init__(
        self, jobs: Sequence[Job], executor: Executor | None, count: int | None, scratch: Path
    ) -> None:
        super().__init__()
        self.restarted = False
        self._jobs, self._executor, self._scratch = jobs, executor, scratch.absolute()
        self._count = min(count or cores(), len(jobs))
        self._pool: Executor | None = None

    def run(self, jobs: Sequence[Job], keep: Keep) -> None:
        """Run the jobs, and pass each outcome to `keep` as it arrives."""
        if self._executor is not None:
            _run_on(self._executor, jobs, keep, _MOST_SUBMITTED)
            return
        waiting = self._local(jobs)
        while waiting:
            # One death fails every job in the pool. Running those singly finds the one to blame.
            if suspects := _drain(self._started(), waiting, keep, self._count + 1):
                self.close()
                self._pool, self.restarted = None, True
                self.run_alone(suspects, keep)

    def run_alone(self, jobs: Sequence[Job], keep: Keep) -> None:
        """Run the jobs one at a time; without an executor, in a new process."""
        if self._executor is not None:
            _run_on(self._executor, jobs, keep, 1)
            return
        waiting = self._local(jobs)
        while waiting:
            with processes(1, waiting[0], copies=self._needs_copies) as pool:
                for job in _drain(pool, waiting, keep, 1):
                    keep(job, Outcome(error=_DIED))

    def call(self, function: Callable[[], T]) -> T:
        """Return the result of calling a function in one of the workers."""
        try:
            future = (self._executor or self._started()).submit(function)
            while not wait([future], _WAIT_SECONDS).done and not future.cancelled():
                pass
            return future.result()
        except RecordingError:
            raise
        except Exception as error:
            raise RecordingError(
                f"The workers could not load the model: {explain(error)}. "
                "The finished runs are kept."
            ) from error

    @cached_property
    def _needs_copies(self) -> bool:
        return needs_copies(self._jobs)

    def _started(self) -> Executor:
        if self._pool is None:
            pool = processes(self._count, self._jobs[0], copies=self._needs_copies)
            self._pool = self.enter_context(pool)
        return self._pool

    def _local(self, jobs: Sequence[Job]) -> deque[Job]:
        return deque(replace(job, scratch=self._scratch) for job in jobs)


def _run_on(executor: Executor, jobs: Sequence[Job], keep: Keep, most: int) -> None:
    waiting = deque(jobs)
    if left := len(_drain(executor, waiting, keep, most)) + len(waiting):
        raise RecordingError(
            f"The workers were lost with {left:,} runs still to do. The finished runs are kept: "
            "run the same sweep again to complete it."
        )


def _drain(executor: Executor, waiting: deque[Job], keep: Keep, most: int) -> list[Job]:
    """Work through `waiting` until it is empty or the executor breaks. Returns the jobs lost."""
    submitted: dict[Future[Outcome], Job] = {}
    finished: SimpleQueue[Future[Outcome]] = SimpleQueue()
    lost: list[Job] = []
    try:
        while submitted or (waiting and not lost):
            if waiting and not lost and len(submitted) < most and finished.empty():
                job = waiting.popleft()
                if (future := _submit(executor, job)) is None:
                    lost.append(job)
                else:
                    submitted[future] = job
                    future.add_done_callback(finished.put)
                continue
            with suppress(Empty):
                future = finished.get(timeout=_WAIT_SECONDS)
                job = submitted.pop(future)
                if (outcome := _outcome(future)) is None:
                    lost.append(job)
                else:
                    keep(job, outcome)
    finally:
        # Our own pool is about to be ended, and Python 3.11 then trips over a cancelled future.
        for future in () if isinstance(executor, Pool) else submitted:
            future.cancel()
    return lost


def _submit(executor: Executor, job: Job) -> Future[Outcome] | None:
    try:
        return executor.submit(perform, job)
    except (BrokenExecutor, OSError):
        return None
    except Exception as error:
        raise RecordingError(
            f"The executor would not take the run {job.name}: {explain(error)}. "
            "The finished runs are kept."
        ) from error


def _outcome(future: Future[Outcome]) -> Outcome | None:
    try:
        return future.result()
    except (BrokenExecutor, CancelledError):
        return None
    except Exception as error:
        return Outcome(error=explain(error))


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
