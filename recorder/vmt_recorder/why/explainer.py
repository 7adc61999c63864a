"""Asking a replay of the user's code why something happened."""

import weakref
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from vmt_recorder.errors import RecordingError
from vmt_recorder.replay.code import ModelCode
from vmt_recorder.replay.process import ReplayProcess
from vmt_recorder.run.reader import RunReader
from vmt_recorder.why.report import CodeReport
from vmt_recorder.why.session import Question, ReplaySession, RestartNeededError


class Explainer:
    """Explains the steps of one run by the code that ran. Close it to end its child process.

    The process is kept, so a question about the same step or a later one does not start again.
    """

    def __init__(self, run: RunReader, code: ModelCode) -> None:
        self.code, self._run = code, run
        self._process: ReplayProcess | None = None
        self._checks_every_step = False
        self._cleanup = ExitStack()
        # A notebook seldom closes a run.
        weakref.finalize(self, self._cleanup.close)

    def explain(self, question: Question, on_step: Callable[[int], object] = bool) -> CodeReport:
        """Return the report, or raise `RecordingError`. `on_step` gets progress, and may cancel."""
        run, step = self._run, question.step
        if step <= run.first_step or step in run.steps_after_gaps:
            note = "The recording does not hold the step before this one, so no code can be shown."
            raise RecordingError(f"{note} Choose a later step.")
        while True:
            try:
                if self._process is None:
                    path = run.path.absolute()
                    self._process = self._cleanup.enter_context(ReplayProcess(self.code, path))
                    start = partial(ReplaySession.start, path, self.code, self._checks_every_step)
                    self._process.call(start, on_step)
                return self._process.call(partial(ReplaySession.ask, question), on_step)
            except RestartNeededError as restart:
                self._checks_every_step = restart.checks_every_step
                self.close()
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        self._process = None
        self._cleanup.close()
