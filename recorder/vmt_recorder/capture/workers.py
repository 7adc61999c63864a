"""Finishing recordings in process pool workers, which skip `atexit` and may be killed when idle."""

import inspect
import os
import sys
from collections.abc import Callable
from typing import Any

from vmt_recorder.hosts.interception import intercept

# Maps each pool's worker loop, by module and function, to its local variable for the result queue.
_RESULT_QUEUES = {
    ("multiprocessing.pool", "worker"): "outqueue",
    ("concurrent.futures.process", "_process_worker"): "result_queue",
    ("joblib.externals.loky.process_executor", "_process_worker"): "result_queue",
    ("loky.process_executor", "_process_worker"): "result_queue",
}
_hooked_pid: int | None = None


def install_worker_hooks(*, after_task: Callable[[], None], at_exit: Callable[[], None]) -> None:
    """In a worker process, register `after_task` and `at_exit` once. Elsewhere, do nothing.

    `after_task` runs before the task's result is sent to the pool. After that the pool may kill the
    worker without warning, and on Windows no signal handler would run.
    """
    global _hooked_pid
    if _hooked_pid == os.getpid() or "multiprocessing" not in sys.modules:
        return
    from multiprocessing import parent_process, util

    if parent_process() is None:
        return
    _hooked_pid = os.getpid()
    util.Finalize(None, at_exit, exitpriority=0)

    def send(method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        after_task()
        return method(*args, **kwargs)

    if (pipe := _find_result_pipe()) is not None:
        intercept(pipe, "send_bytes", send)


def _find_result_pipe() -> Any:
    """Find the pool's result pipe on the call stack, since no pool has an end-of-task hook."""
    frame = inspect.currentframe()
    while frame is not None:
        if name := _RESULT_QUEUES.get((frame.f_globals.get("__name__", ""), frame.f_code.co_name)):
            return getattr(frame.f_locals.get(name), "_writer", None)
        frame = frame.f_back
    return None
