"""Recording in another process's worker, which never runs `atexit` and may be killed when idle."""

import inspect
import os
import sys
from collections.abc import Callable
from typing import Any

from vmt_recorder.hosts.interception import intercept

# The loop of each kind of pool, by module and function, and the queue that takes its results.
_RESULT_QUEUES = {
    ("multiprocessing.pool", "worker"): "outqueue",
    ("concurrent.futures.process", "_process_worker"): "result_queue",
    ("joblib.externals.loky.process_executor", "_process_worker"): "result_queue",
}
_watched_process: int | None = None


def watch_worker(*, after_task: Callable[[], None], at_exit: Callable[[], None]) -> None:
    """In a worker, arrange once for these calls. Elsewhere, do nothing.

    `after_task` runs before a pool hears that a task is done. From then on it may end the worker
    without warning, and on Windows no signal handler could step in.
    """
    global _watched_process
    if _watched_process == os.getpid() or "multiprocessing" not in sys.modules:
        return
    from multiprocessing import parent_process, util

    if parent_process() is None:
        return
    _watched_process = os.getpid()
    util.Finalize(None, at_exit, exitpriority=0)

    def send(method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        after_task()
        return method(*args, **kwargs)

    if (pipe := _result_pipe()) is not None:
        intercept(pipe, "send_bytes", send)


def _result_pipe() -> Any:
    """No pool offers a hook for the end of a task, so its loop is looked for among our callers."""
    frame = inspect.currentframe()
    while frame is not None:
        if name := _RESULT_QUEUES.get((frame.f_globals.get("__name__", ""), frame.f_code.co_name)):
            return getattr(frame.f_locals.get(name), "_writer", None)
        frame = frame.f_back
    return None
