"""The pool of worker processes on this machine, and how the user's code is sent to it.

Each worker imports code that is in a file, and so also gets whatever that file sets up. Code that a
worker cannot import, such as a notebook's or a lambda, is copied to it with cloudpickle.
"""

import math
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, cast

from vmt_recorder.errors import RecordingError
from vmt_recorder.interrupts import InterruptsDeferred

Submit = Callable[[Callable[[], Any]], Future[Any]]
"""An executor's `submit` method, which schedules a call and returns its future."""


def count_cores() -> int:
    """Return the number of processor cores that this process is allowed to use."""
    import loky

    return int(loky.cpu_count())


def is_importable(work: object) -> bool:
    """Return whether a new process could import all the code that `work` refers to."""
    try:
        pickled = pickle.dumps(work)
    except Exception:
        return False
    file = getattr(sys.modules["__main__"], "__file__", None)
    if file == "<stdin>":
        # A spawned worker would look for a file of that name.
        return False
    # An editor's console may name a file, though its cells have defined other things since.
    is_interactive = file is None or hasattr(sys, "ps1") or not Path(file).is_file()
    return not (is_interactive and b"__main__" in pickled)


def check_picklable(work: object) -> None:
    """Raise `RecordingError` if `work` cannot be sent to a worker process."""
    import cloudpickle

    try:
        if not is_importable(work):
            cloudpickle.dumps(work)
    except Exception as error:
        raise RecordingError(
            f"The model cannot be sent to worker processes ({type(error).__name__}: {error}). "
            "Make files, locks and connections inside the factory, rather than beside it."
        ) from error


@contextmanager
def process_pool(size: int, sample_job: object, *, importable: bool) -> Iterator[Submit]:
    """Start a loky pool of `size` processes, and yield the function that submits a call to it.

    The workers ignore Ctrl-C, and exit when this process does. They import the user's script if
    the jobs are `importable`. Raises `RecordingError` if they cannot load any `sample_job`.
    """
    # When a worker dies, loky needs psutil, or else the program pgrep, to end the others.
    import loky

    def submit(call: Callable[[], Any]) -> Future[Any]:
        if importable:
            # loky would copy a script's functions, where the standard pickler refers to them.
            call = partial(_call_pickled, pickle.dumps(call))
        with _sigint_blocked():
            return cast(Future[Any], pool.submit(call))

    def wait_for_workers() -> None:
        # A worker that is still starting fails noisily if the pool's queues are gone.
        with InterruptsDeferred():
            pool.shutdown()

    check_picklable(sample_job)
    with ExitStack() as stack:
        with _sigint_blocked():
            context = loky.backend.get_context("spawn" if importable else "loky")
            reader, writer = context.Pipe(duplex=False)
            pool = loky.ProcessPoolExecutor(
                size, context=context, initializer=_set_up_worker, initargs=(reader,)
            )
            stack.callback(reader.close)
            stack.callback(wait_for_workers)
            # After an error this comes first, and makes the workers abandon their jobs.
            stack.callback(writer.close)
        if sample_job is not None:
            _check_workers_can_load(submit, sample_job)
        yield submit
        wait_for_workers()


def _check_workers_can_load(submit: Submit, job: object) -> None:
    """Raise `RecordingError` if a worker process cannot unpickle `job`."""
    try:
        submit(partial(id, job)).result()
    except Exception as error:
        exited = isinstance(error, BrokenExecutor)
        cause = "one of them exited" if exited else f"{type(error).__name__}: {error}"
        raise RecordingError(
            f"Worker processes cannot start this sweep ({cause}). In a script, define the factory "
            "and any other function at the top level, and put the rest under "
            '`if __name__ == "__main__":`.'
        ) from error


@contextmanager
def _sigint_blocked() -> Iterator[None]:
    """Defer Ctrl-C in this process, and block it in new ones, which inherit the signal mask."""
    with InterruptsDeferred(), ExitStack() as stack:
        if sys.platform != "win32":
            from multiprocessing import resource_tracker

            # The first worker would start this process, and starting it unblocks the signal.
            resource_tracker.ensure_running()
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        yield


def _call_pickled(pickled_call: bytes) -> Any:
    return pickle.loads(pickled_call)()


def _set_up_worker(parent_pipe: Any) -> None:
    """Make a worker ignore Ctrl-C, and exit when the parent closes `parent_pipe` or is killed."""
    from loky import process_executor

    def exit_when_pipe_closes() -> None:
        with suppress(EOFError, OSError):
            parent_pipe.recv()
        os._exit(1)

    # loky would replace a worker whose memory grows, and the new one might import an edited model.
    # It has no public setting for this.
    process_executor._MEMORY_LEAK_CHECK_DELAY = math.inf
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
    threading.Thread(target=exit_when_pipe_closes, daemon=True).start()
