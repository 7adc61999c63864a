"""Submitting a sweep's jobs to an executor, and collecting their results as they finish."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, wait
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TypeVar

from vmt_recorder.errors import RecordingError
from vmt_recorder.sweeps.jobs import SweepJob
from vmt_recorder.sweeps.processes import Submit, count_cores, is_importable, process_pool
from vmt_recorder.sweeps.worker import JobResult, format_error, run_job

T = TypeVar("T")
FinishedJob = tuple[SweepJob, JobResult]

_MAX_PENDING_JOBS = 2_000
# Without a timeout, Windows would not deliver Ctrl-C.
_POLL_SECONDS = 0.5
_WORKER_DIED = (
    "The worker's process died during this run: it crashed, ran out of memory or was killed."
)


class Workers(ExitStack):
    """Runs a sweep's jobs on the caller's executor or, without one, on a pool of processes.

    Leaving the `with` block shuts the pool down, but never the caller's executor. The processes
    start when first needed, by default one for each core, and are replaced if one dies;
    `restarted` then becomes true. `jobs` lists every job that may be run.
    """

    def __init__(
        self, jobs: Sequence[SweepJob], executor: Executor | None, count: int | None, scratch: Path
    ) -> None:
        super().__init__()
        self.restarted = False
        self._jobs, self._executor, self._requested_count = jobs, executor, count
        # The workers of the caller's executor may be on other machines.
        self._scratch = scratch.absolute() if executor is None else None
        self._submit: Submit | None = None if executor is None else executor.submit

    def run(self, jobs: Sequence[SweepJob], *, serially: bool = False) -> Iterator[FinishedJob]:
        """Run the jobs, and yield each with its result as it finishes.

        With `serially`, they run one at a time, in a new process unless there is an executor.
        """
        queue = deque(jobs)
        while queue:
            if self._executor is not None:
                max_pending = 1 if serially else _MAX_PENDING_JOBS
                if lost := (yield from self._run_queue(self._start(), queue, max_pending)):
                    raise RecordingError(
                        f"The workers were lost with {len(lost) + len(queue):,} runs still to do. "
                        "The finished runs are kept: run the same sweep again to complete it."
                    )
            elif serially:
                with process_pool(1, queue[0], importable=self._can_import_jobs) as submit:
                    lost = yield from self._run_queue(submit, queue, 1)
                yield from ((job, JobResult(error=_WORKER_DIED)) for job in lost)
            elif lost := (yield from self._run_queue(self._start(), queue, self._pool_size + 1)):
                # One crash fails every job in the pool. Running those singly finds the cause.
                self.close()
                self._submit, self.restarted = None, True
                yield from self.run(lost, serially=True)

    def call(self, function: Callable[[], T]) -> T:
        """Call `function` in one of the workers, and return its result."""
        try:
            future: Future[T] = self._start()(function)
            while not wait([future], _POLL_SECONDS).done and not future.cancelled():
                pass
            return future.result()
        except RecordingError:
            raise
        except Exception as error:
            raise RecordingError(
                f"The workers could not load the model: {format_error(error)}. "
                "The finished runs are kept."
            ) from error

    @cached_property
    def _can_import_jobs(self) -> bool:
        """Whether a new process could import all the code that the jobs refer to."""
        return is_importable(self._jobs)

    @cached_property
    def _pool_size(self) -> int:
        return min(self._requested_count or count_cores(), len(self._jobs))

    def _start(self) -> Submit:
        """Start the process pool if it is needed, and return the function that submits a call."""
        if self._submit is None:
            pool = process_pool(self._pool_size, self._jobs[0], importable=self._can_import_jobs)
            self._submit = self.enter_context(pool)
        return self._submit

    def _run_queue(
        self, submit: Submit, queue: deque[SweepJob], max_pending: int
    ) -> Generator[FinishedJob, None, list[SweepJob]]:
        """Run jobs from `queue` until it is empty or the executor breaks. Return the jobs lost."""
        pending: dict[Future[JobResult], SweepJob] = {}
        done: SimpleQueue[Future[JobResult]] = SimpleQueue()
        lost: list[SweepJob] = []
        try:
            while pending or (queue and not lost):
                if queue and not lost and len(pending) < max_pending and done.empty():
                    job = queue.popleft()
                    if (future := self._try_submit(submit, job)) is None:
                        lost.append(job)
                    else:
                        pending[future] = job
                        future.add_done_callback(done.put)
                    continue
                try:
                    future = done.get(timeout=_POLL_SECONDS)
                except Empty:
                    continue
                job = pending.pop(future)
                if (result := _result_unless_lost(future)) is None:
                    lost.append(job)
                else:
                    yield job, result
        finally:
            # Our own pool is about to be ended, and loky 3.5 then fails on a cancelled future.
            for future in () if self._executor is None else pending:
                future.cancel()
        return lost

    def _try_submit(self, submit: Submit, job: SweepJob) -> Future[JobResult] | None:
        """Submit a job and return its future, or None if the executor has broken."""
        try:
            return submit(partial(run_job, job, self._scratch))
        except (BrokenExecutor, OSError):
            return None
        except Exception as error:
            raise RecordingError(
                f"The executor would not take the run {job.name}: {format_error(error)}. "
                "The finished runs are kept."
            ) from error


def _result_unless_lost(future: Future[JobResult]) -> JobResult | None:
    """Return a finished job's result, or None if it was cancelled or its executor broke."""
    try:
        return future.result()
    except (BrokenExecutor, CancelledError):
        return None
    except Exception as error:
        return JobResult(error=format_error(error))
