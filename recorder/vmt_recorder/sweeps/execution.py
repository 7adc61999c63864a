"""Submitting a sweep's jobs to an executor, and collecting their results as they finish."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, wait
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TypeVar

from vmt_recorder.errors import RecordingError
from vmt_recorder.sweeps.jobs import SweepJob
from vmt_recorder.sweeps.processes import Submit, count_cores, is_importable, process_pool
from vmt_recorder.sweeps.worker import JobResult, format_error, run_job

T = TypeVar("T")
OnResult = Callable[[SweepJob, JobResult], None]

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
        self._jobs, self._executor, self._scratch = jobs, executor, scratch.absolute()
        self._requested_count = count
        self._submit: Submit | None = None if executor is None else executor.submit

    def run(self, jobs: Sequence[SweepJob], on_result: OnResult, *, serially: bool = False) -> None:
        """Run the jobs, and pass each result to `on_result` as it arrives.

        With `serially`, they run one at a time, in a new process unless there is an executor.
        """
        if self._executor is not None:
            _run_on_executor(self._executor, jobs, on_result, 1 if serially else _MAX_PENDING_JOBS)
            return
        queue = deque(replace(job, scratch=self._scratch) for job in jobs)
        while queue:
            if serially:
                with process_pool(1, queue[0], importable=self._importable) as submit:
                    for job in _run_queue(submit, queue, on_result, 1):
                        on_result(job, JobResult(error=_WORKER_DIED))
            elif lost := _run_queue(self._ensure_started(), queue, on_result, self._pool_size + 1):
                # One crash fails every job in the pool. Running those singly finds the cause.
                self.close()
                self._submit, self.restarted = None, True
                self.run(lost, on_result, serially=True)

    def call(self, function: Callable[[], T]) -> T:
        """Call `function` in one of the workers, and return its result."""
        try:
            future: Future[T] = self._ensure_started()(function)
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
    def _importable(self) -> bool:
        return is_importable(self._jobs)

    @cached_property
    def _pool_size(self) -> int:
        return min(self._requested_count or count_cores(), len(self._jobs))

    def _ensure_started(self) -> Submit:
        """Start the process pool if it is needed, and return the function that submits a call."""
        if self._submit is None:
            pool = process_pool(self._pool_size, self._jobs[0], importable=self._importable)
            self._submit = self.enter_context(pool)
        return self._submit


def _run_on_executor(
    executor: Executor, jobs: Sequence[SweepJob], on_result: OnResult, max_pending: int
) -> None:
    queue = deque(jobs)
    lost = _run_queue(executor.submit, queue, on_result, max_pending, cancel_on_error=True)
    if remaining := len(lost) + len(queue):
        raise RecordingError(
            f"The workers were lost with {remaining:,} runs still to do. The finished runs are "
            "kept: run the same sweep again to complete it."
        )


def _run_queue(
    submit: Submit,
    queue: deque[SweepJob],
    on_result: OnResult,
    max_pending: int,
    cancel_on_error: bool = False,
) -> list[SweepJob]:
    """Run jobs from `queue` until it is empty or the executor breaks. Return the jobs lost."""
    pending: dict[Future[JobResult], SweepJob] = {}
    done: SimpleQueue[Future[JobResult]] = SimpleQueue()
    lost: list[SweepJob] = []
    try:
        while pending or (queue and not lost):
            if queue and not lost and len(pending) < max_pending and done.empty():
                job = queue.popleft()
                if (future := _try_submit(submit, job)) is None:
                    lost.append(job)
                else:
                    pending[future] = job
                    future.add_done_callback(done.put)
                continue
            with suppress(Empty):
                future = done.get(timeout=_POLL_SECONDS)
                job = pending.pop(future)
                if (result := _result_unless_lost(future)) is None:
                    lost.append(job)
                else:
                    on_result(job, result)
    finally:
        # Our own pool is about to be ended, and loky 3.5 then fails on a cancelled future.
        for future in pending if cancel_on_error else ():
            future.cancel()
    return lost


def _try_submit(submit: Submit, job: SweepJob) -> Future[JobResult] | None:
    """Submit a job and return its future, or None if the executor has broken."""
    try:
        return submit(partial(run_job, job))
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
