"""Worker processes on this machine, and how the user's code reaches them.

Code in a file is imported by each worker, which so also gets whatever that file sets up. Code that
no worker could import, such as a notebook's or a lambda, is copied to them by loky and cloudpickle.
"""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from vmt_recorder.errors import RecordingError
from vmt_recorder.interrupts import InterruptsDeferred

_MOST_ON_WINDOWS = 60


def needs_copies(work: object) -> bool:
    """Whether this holds code that a new process could not import."""
    try:
        pickled = pickle.dumps(work)
    except Exception:
        return True
    file = getattr(sys.modules["__main__"], "__file__", None)
    if file == "<stdin>":
        # The standard library's workers would look for a file of that name.
        return True
    # An editor's console may name a file, though its cells have defined other things since.
    is_session = file is None or hasattr(sys, "ps1") or not Path(file).is_file()
    return is_session and b"__main__" in pickled


def packed(work: object) -> bytes:
    """The work as a worker would get it. Raises `RecordingError` if none could."""
    if not needs_copies(work):
        return pickle.dumps(work)
    _require_loky()
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(work))
    except Exception as error:
        raise RecordingError(
            f"The model cannot be sent to worker processes ({type(error).__name__}: {error}). "
            "Make files, locks and connections inside the factory, rather than beside it."
        ) from error


class Pool(Executor):
    """A process pool whose workers do not see Ctrl-C, even while they start."""

    def __init__(self, pool: Executor) -> None:
        self._pool = pool

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        # Any call may start a worker.
        with _starting_processes():
            return self._pool.submit(function, *args, **kwargs)


@contextmanager
def _starting_processes() -> Iterator[None]:
    """Put off Ctrl-C here, and block it in any new process, which inherits the signal mask."""
    with InterruptsDeferred(), ExitStack() as stack:
        if sys.platform != "win32":
            from multiprocessing import resource_tracker

            # The first worker would start this helper process, and that unblocks the signal.
            resource_tracker.ensure_running()
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        yield


@contextmanager
def processes(count: int, sample: object, *, copies: bool) -> Iterator[Executor]:
    """A pool that can load jobs like `sample`, and whose processes end when this one does."""
    trial = packed(sample)
    count = min(count, _MOST_ON_WINDOWS) if os.name == "nt" else count
    with ExitStack() as stack:
        with _starting_processes():
            context, pool_of = _copying() if copies else _importing()
            lifeline, held = context.Pipe(duplex=False)
            pool = pool_of(count, initializer=_serve_while_open, initargs=(lifeline,))
            stack.callback(lifeline.close)
            stack.callback(_shut_down, pool)
            stack.callback(held.close)
        _try_out(Pool(pool), count, trial)
        yield Pool(pool)
        _shut_down(pool)


def _shut_down(pool: Executor) -> None:
    # A worker that is still starting fails noisily if the pool's queues are gone.
    with InterruptsDeferred():
        pool.shutdown()


def _importing() -> tuple[Any, Any]:
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    # Forking is unsafe in a process that has threads, and missing on Windows.
    context = multiprocessing.get_context("spawn")
    return context, partial(ProcessPoolExecutor, mp_context=context)


def _require_loky() -> None:
    if find_spec("loky") is None:
        raise RecordingError(
            "Worker processes cannot import a lambda, or what a notebook defines. Run `pip install "
            "loky`, which copies it to them, or define it at the top level of a file."
        )


def _copying() -> tuple[Any, Any]:
    _require_loky()
    from loky import ProcessPoolExecutor
    from loky.backend import get_context

    context = get_context("loky")
    return context, partial(ProcessPoolExecutor, context=context)


def _try_out(pool: Executor, count: int, job: bytes) -> None:
    try:
        # Trying one job a process also starts them all at once.
        trials = [pool.submit(_can_load, job) for _ in range(count)]
        trials[0].result()
    except Exception as error:
        raise RecordingError(
            f"Worker processes cannot start this sweep ({type(error).__name__}: {error}). In a "
            "script, define the factory and any other function at the top level, and put the rest "
            'under `if __name__ == "__main__":`.'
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
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
    threading.Thread(target=exit_when_closed, daemon=True).start()
