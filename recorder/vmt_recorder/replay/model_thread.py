"""Running the user's code on the main thread, in turns with the replay, and wording its failure."""

import sys
import threading
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from queue import SimpleQueue
from types import FrameType
from typing import Any

from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.reader_factory import AdapterArgument
from vmt_recorder.replay.code import ModelCode, describe_when
from vmt_recorder.replay.effects import RefusedEffectError
from vmt_recorder.replay.live_simulation import LiveSimulation
from vmt_recorder.scripts.execution import is_own_frame
from vmt_recorder.sweeps.user_code import is_user_file

main_thread_jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
"""The main thread of a `ReplayProcess` waits here for the code that it is to run."""


class ModelFailedError(RecordingError):
    """The user's code raised an exception, or ended, before the step that was asked for."""


class ModelEndedError(ModelFailedError):
    """The user's code came to its normal end before the step that was asked for."""


class ModelThread:
    """The replay calls `start` and `resume`, which return when the user's code calls `pause`."""

    def __init__(self, code: ModelCode) -> None:
        self._code = code
        self._model: tuple[Any, AdapterArgument] | None = None
        self._failure: ModelFailedError | None = None
        self._paused: SimpleQueue[None] = SimpleQueue()
        self._resumed: SimpleQueue[None] = SimpleQueue()

    def start(self) -> tuple[Any, AdapterArgument]:
        """Run the code until it has built the recorded model. Return that, with its adapter."""
        main_thread_jobs.put(self._run)
        self.resume()
        assert self._model is not None
        return self._model

    def resume(self) -> None:
        """Let the code run until it pauses. Raise `ModelFailedError` if it ends instead."""
        if self._failure is None:
            self._resumed.put(None)
            self._paused.get()
        if self._failure is not None:
            raise self._failure

    def pause(self) -> None:
        self._paused.put(None)
        self._resumed.get()

    def _run(self) -> None:
        def on_model(model: Any, adapter: AdapterArgument) -> None:
            self._model = model, adapter
            self.pause()

        self._resumed.get()
        try:
            self._code.run(on_model)
        except BaseException as error:
            if not isinstance(error, SystemExit) or error.code:
                self._failure = ModelFailedError(self._describe_failure(error))
        ending = self._code.describe_end(LiveSimulation.latest_step)
        self._failure = self._failure or ModelEndedError(ending)
        self._paused.put(None)

    def _describe_failure(self, error: BaseException) -> str:
        name, step = self._code.name, LiveSimulation.latest_step
        place = describe_place(traceback.walk_tb(error.__traceback__))
        if (refused := _find_refusal(error)) is not None:
            return (
                f"{name} tries to {refused}{place}, which a replay does not allow. Take that out, "
                "and record the run again."
            )
        if isinstance(error, ModuleNotFoundError):
            return (
                f"{name} needs {error.name}{place}, which {sys.executable} cannot import. Install "
                "it there, or use the Python that recorded the run."
            )
        problem = traceback.format_exception_only(error)[-1].strip().rstrip(".")
        advice = self._code.describe_drift() if self._code.changed_files() else ""
        return f"{name} failed {describe_when(step)}{place}: {problem}. {advice}".strip()


def _find_refusal(error: BaseException | None) -> RefusedEffectError | None:
    """Return the refused effect behind an error, which a library may have wrapped in its own."""
    while error is not None and not isinstance(error, RefusedEffectError):
        error = error.__context__
    return error


def describe_place(stack: Iterable[tuple[FrameType, int]]) -> str:
    """Return ", at model.py:12" for the last of these frames that is the user's, or else ""."""
    files = ((f.f_code.co_filename, line) for f, line in stack if not is_own_frame(f))
    # Compiled libraries name their own sources by relative paths.
    places = [(f, line) for f, line in files if Path(f).is_file() and is_user_file("", f)]
    return f", at {Path(places[-1][0]).name}:{places[-1][1]}" if places else ""


def describe_running_code() -> str:
    """Return the place, as `describe_place` words it, that the user's code has got to."""
    frame = sys._current_frames().get(threading.main_thread().ident or 0)
    return describe_place(reversed([*traceback.walk_stack(frame)])) if frame else ""
