"""The child process in which the user's code is run again, without effects on their files."""

import os
import pickle
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any, BinaryIO, Self, TypeVar, cast

from vmt_recorder.child_process import ChildProcess, hide_standard_streams, report_to_parent
from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.objects.layout import AutoLayout
from vmt_recorder.replay.code import ModelCode
from vmt_recorder.replay.compiled_writers import forbid_writes_outside
from vmt_recorder.replay.effects import EffectGuard
from vmt_recorder.replay.live_simulation import LiveSimulation
from vmt_recorder.replay.model_thread import describe_running_code, main_thread_jobs
from vmt_recorder.run.reader import open_reader
from vmt_recorder.sweeps.worker import format_error
from vmt_recorder.temporary_folders import scratch_folder

T = TypeVar("T")

TIMEOUT_VARIABLE = "VMT_REPLAY_TIMEOUT"
_TIMEOUT_SECONDS = 30
_WATCHED_STEP_SLOWDOWN = 100
_SLOWEST_STEP_SQL = "SELECT max(step_ns) FROM steps"
_CANCELLED = "The replay was cancelled."
_POLL_SECONDS = 0.05
_CLOSING_SECONDS = 5
_HIDDEN_DISPLAYS = {"MPLBACKEND": "agg", "SDL_VIDEODRIVER": "dummy", "QT_QPA_PLATFORM": "offscreen"}

_cancelled = threading.Event()


class ReplayProcess(ExitStack):
    """A new interpreter in which `code` can be started once. Closing this ends it.

    `run` is the recording, whose timings say how long to wait before the code counts as stuck.
    """

    def __init__(self, code: ModelCode, run: Path) -> None:
        super().__init__()
        self._code, self._calls = code, 0
        self._seconds = _timeout_seconds(code, run)
        scratch = self.enter_context(scratch_folder("replay"))
        hash_seed = code.recorded_script.get("hash_seed")
        if not (isinstance(hash_seed, int) and 0 <= hash_seed < 2**32):
            hash_seed = os.environ.get("PYTHONHASHSEED", 0)
        variables = {"PYTHONHASHSEED": str(hash_seed), "TMPDIR": str(scratch), **_HIDDEN_DISPLAYS}
        self._process = ChildProcess(__name__, f"The replay of {code.name}", variables)
        self.callback(self._process.stop, _CLOSING_SECONDS)
        self._process.send_request((scratch, code.folder))

    def __enter__(self) -> Self:
        return self

    def call(
        self,
        task: Callable[[], T],
        on_step: Callable[[int], object] = bool,
        *,
        writes_files: bool = False,
    ) -> T:
        """Return the result of `task()` in the child, or raise its `RecordingError`.

        `on_step` is often given the step that the model has reached, and may raise to cancel. A
        task that `writes_files` then has a few seconds to notice `raise_if_cancelled`.
        """
        import cloudpickle

        process, self._calls = self._process, self._calls + 1
        process.send_request(
            (key := f"result {self._calls}", cloudpickle.dumps(task), writes_files)
        )
        reached, since = None, time.monotonic()
        while not process.wait(key, _POLL_SECONDS):
            if (step := process.reports.get("step")) != reached:
                reached, since = step, time.monotonic()
            elif time.monotonic() - since > self._seconds:
                raise self._stuck_error(step)
            on_step(step or 0)
        on_step(process.reports.get("step") or 0)
        if key not in process.reports:
            raise RecordingError(process.error or f"{self._code.name} ended its own process.")
        if isinstance(result := process.reports.pop(key), RecordingError):
            raise result
        return cast(T, result)

    def _stuck_error(self, step: int | None) -> RecordingError:
        goal = "its first step" if step is None else f"the end of step {step + 1:,}"
        place = self._process.reports.get("place", "")
        self._process.stop(0)
        return RecordingError(
            f"{self._code.name} has not reached {goal} in {self._seconds:,.0f} seconds, and was "
            f"stopped{place}. If it is only slow, set {TIMEOUT_VARIABLE} to more seconds."
        )


class ReplayPool(ThreadPoolExecutor):
    """An executor that makes each call in a new `ReplayProcess`. Leaving it cancels the calls."""

    def __init__(self, code: ModelCode, run: Path, workers: int) -> None:
        super().__init__(workers)
        self._code, self._run, self._is_closed = code, run, False

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        return super().submit(self._call, partial(fn, *args, **kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        self._is_closed = True
        super().shutdown(wait, cancel_futures=cancel_futures)

    def _call(self, task: Callable[[], T]) -> T:
        def stop_if_closed(_: int) -> None:
            if self._is_closed:
                raise RecordingError(_CANCELLED)

        with ReplayProcess(self._code, self._run) as process:
            return process.call(task, stop_if_closed)


def _timeout_seconds(code: ModelCode, path: Path) -> float:
    """Return how long the code may go without finishing a step."""
    with suppress(KeyError, ValueError):
        return float(os.environ[TIMEOUT_VARIABLE])
    start = code.recorded_script.get("seconds_to_start")
    with open_reader(path) as run:
        slowest_ns = run.debug and run.debug.pages.read_integer(_SLOWEST_STEP_SQL, [])
    watched_step = (slowest_ns or 0) / 1e9 * _WATCHED_STEP_SLOWDOWN
    return _TIMEOUT_SECONDS + watched_step + (3 * start if isinstance(start, int) else 0)


def raise_if_cancelled(*_: object) -> None:
    """In the child, raise if the parent has cancelled the task, so that it can close its files."""
    if _cancelled.is_set():
        raise RecordingError(_CANCELLED)


def serve() -> None:
    """Run the child: tasks on a thread of their own, and the user's code on this one."""
    requests: SimpleQueue[Any] = SimpleQueue()
    stream = hide_standard_streams()
    for work in (lambda: _read_requests(stream, requests), lambda: _run_tasks(requests), _report):
        threading.Thread(target=work, daemon=True).start()
    while True:
        main_thread_jobs.get()()


def _read_requests(stream: BinaryIO, requests: SimpleQueue[Any]) -> None:
    """Pass on the parent's requests, and end the process soon after the parent stops asking."""
    writes_files = False
    with suppress(EOFError, pickle.UnpicklingError):
        requests.put(pickle.load(stream))
        while True:
            key, task, writes_files = pickle.load(stream)
            requests.put((key, task))
    _cancelled.set()
    requests.put(None)
    time.sleep(_CLOSING_SECONDS if writes_files else 0)
    os._exit(0)


def _run_tasks(requests: SimpleQueue[Any]) -> None:
    setup: tuple[Path, Path] = requests.get() or os._exit(0)
    os.chdir(setup[1])
    EffectGuard(setup[0]).install()
    main_thread_jobs.put(partial(forbid_writes_outside, setup[0]))
    AutoLayout.uses_forces = False
    for key, task in iter(requests.get, None):
        try:
            result = pickle.loads(task)()
        except RecordingError as error:
            result = error
        except Exception as error:
            result = RecordingError(f"The replay failed with {format_error(error)}.")
        report_to_parent(step=LiveSimulation.latest_step, **{key: result})
    # The user's exit handlers must not run, since their script has not ended.
    os._exit(0)


def _report() -> None:
    """Keep the parent told of the step that has been reached, and of where slow code is."""
    step, polls = None, 0
    while True:
        time.sleep(_POLL_SECONDS)
        if step != LiveSimulation.latest_step:
            step, polls = LiveSimulation.latest_step, 0
            report_to_parent(step=step)
        elif (polls := polls + 1) % 10 == 0:
            report_to_parent(place=describe_running_code())
