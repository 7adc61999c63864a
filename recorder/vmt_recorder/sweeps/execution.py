"""Handing jobs to an executor, and taking their outcomes as they finish."""

import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from vmt_recorder.errors import RecordingError
from vmt_recorder.sweeps.plan import Job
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
    while waiting:
        count = min(workers or cores(), len(waiting))
        with _processes(count, waiting[0]) as pool:
            suspects = deque(_drain(pool, waiting, keep, count + 1))
        # One death fails every job in the pool. Taking those one at a time finds the one to blame.
        while suspects:
            with _processes(1, suspects[0]) as pool:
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


@contextmanager
def _processes(count: int, sample: Job) -> Iterator[Executor]:
    """A pool that can load jobs like `sample`, and whose processes end when this one does."""
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    # Forking is unsafe in a process that has threads, and missing on Windows.
    context = multiprocessing.get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    count = min(count, 61) if os.name == "nt" else count
    with ProcessPoolExecutor(count, context, _serve_while_open, (lifeline,)) as pool, lifeline:
        try:
            _try_out(pool, count, sample)
            yield pool
            pool.shutdown()
        finally:
            held.close()


def _try_out(pool: Executor, count: int, sample: Job) -> None:
    try:
        # Trying one job a process also starts them all at once.
        trials = [pool.submit(_can_load, pickle.dumps(sample)) for _ in range(count)]
        trials[0].result()
    except Exception as error:
        raise RecordingError(
            f"Worker processes cannot start this sweep ({type(error).__name__}: {error}). Define "
            "the factory and any other function at the top level of a file, and call run_sweep "
            'under `if __name__ == "__main__":`. In a notebook, pass a Dask executor.'
        ) from error


def _can_load(job: bytes) -> None:
    pickle.loads(job)


def _serve_while_open(lifeline: Any) -> None:
    """The sweep never writes to the lifeline: it closes when the sweep stops or is killed."""

    def exit_when_closed() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_when_closed, daemon=True).start()
