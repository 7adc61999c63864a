"""Handing jobs to an executor, and taking their outcomes as they finish."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from queue import Empty, SimpleQueue

from vmt_recorder.errors import RecordingError
from vmt_recorder.sweeps.plan import Job
from vmt_recorder.sweeps.processes import needs_copies, processes
from vmt_recorder.sweeps.worker import Outcome, explain, perform

Keep = Callable[[Job, Outcome], None]

_MOST_SUBMITTED = 2_000
_DIED = "The worker's process died during this run: it crashed, ran out of memory or was killed."


def run_on(executor: Executor, jobs: Sequence[Job], keep: Keep) -> None:
    """Use the caller's executor, whose workers may be on other machines, and leave it running."""
    waiting = deque(jobs)
    if left := len(_drain(executor, waiting, keep, _MOST_SUBMITTED)) + len(waiting):
        raise RecordingError(
            f"The workers were lost with {left:,} runs still to do. The finished runs are kept: "
            "run the same sweep again to complete it."
        )


def run_locally(jobs: Sequence[Job], keep: Keep, workers: int | None, scratch: Path) -> None:
    """Use processes of our own, by default one a core, and replace them if one dies."""
    waiting = deque(replace(job, scratch=scratch.absolute()) for job in jobs)
    copies = needs_copies(jobs)
    while waiting:
        count = min(workers or cores(), len(waiting))
        with processes(count, waiting[0], copies=copies) as pool:
            suspects = deque(_drain(pool, waiting, keep, count + 1))
        # One death fails every job in the pool. Taking those one at a time finds the one to blame.
        while suspects:
            with processes(1, suspects[0], copies=copies) as pool:
                for job in _drain(pool, suspects, keep, 1):
                    keep(job, Outcome(error=_DIED))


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
            # Without a timeout, Windows would not deliver Ctrl-C.
            with suppress(Empty):
                future = finished.get(timeout=0.5)
                job = submitted.pop(future)
                if (outcome := _outcome(future)) is None:
                    lost.append(job)
                else:
                    keep(job, outcome)
    finally:
        for future in submitted:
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
