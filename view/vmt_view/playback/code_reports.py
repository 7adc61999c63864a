"""Asking the user's code why, on a thread, so that the window never waits for its replay."""

from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from vmt_recorder.errors import RecordingError
from vmt_recorder.replay import ModelCode, find_recorded_script, model_code
from vmt_recorder.run import RunReader
from vmt_recorder.why import CodeReport, Explainer, Question

CodeSource = Callable[[RunReader], ModelCode | None]
"""Returns the code that the user has named, set up to give a particular run again."""

_MAX_ANSWERS_KEPT = 256


class CodeReports:
    """The explanations of one run by its code. Nothing runs until `use` has been given that code.

    With `background`, `get` returns at once, and `poll` says when to ask again.
    """

    def __init__(self, run: RunReader, *, background: bool) -> None:
        self.code: ModelCode | None = None
        self.is_stopped = False
        """Whether the user has cancelled the replay, which then stays off until `use`."""
        self.reached = 0
        """The step that the replay under way has got to."""
        self._run, self._background = run, background
        self._explainer: Explainer | None = None
        self._executor = ThreadPoolExecutor(1, thread_name_prefix="why")
        self._answers: OrderedDict[Question, CodeReport | str] = OrderedDict()
        self._pending: tuple[Question, Future[CodeReport | str]] | None = None
        self._wanted: Question | None = None
        self._reached_when_polled = 0

    @cached_property
    def offered_script(self) -> Path | None:
        """The script near the run that made it, if there is one. It must not run unasked."""
        return find_recorded_script(self._run)

    @property
    def code_or_offer(self) -> ModelCode | None:
        return self.code or self._offer

    @cached_property
    def _offer(self) -> ModelCode | None:
        with suppress(RecordingError):
            return model_code(self._run, self.offered_script)
        return None

    def use(self, code: ModelCode | None) -> None:
        self.is_stopped = False
        if self.code is None and code is not None:
            self.code, self._explainer = code, Explainer(self._run, code)

    def get(self, step: int, agent: int) -> CodeReport | str | None:
        """Return the report, a message on why there is none, or None while it is on its way."""
        question = self._wanted = Question(step, agent)
        if question not in self._answers and self._pending is None and not self.is_stopped:
            self.reached = 0
            self._pending = question, self._executor.submit(self._explain, question)
            if not self._background:
                self._pending[1].result()
                self.poll()
        return self._answers.get(question)

    def poll(self) -> bool:
        """Return True if an answer has arrived, or the replay has got further."""
        if self._pending is None or not self._pending[1].done():
            before, self._reached_when_polled = self._reached_when_polled, self.reached
            return before != self.reached
        (question, future), self._pending = self._pending, None
        with suppress(CancelledError):
            self._answers[question] = future.result()
        if len(self._answers) > _MAX_ANSWERS_KEPT:
            self._answers.popitem(last=False)
        return True

    def stop(self) -> None:
        self.is_stopped = True

    def close(self) -> None:
        self.stop()
        if self._explainer is not None:
            self._executor.submit(self._explainer.close)
        self._executor.shutdown(wait=not self._background)

    def _explain(self, question: Question) -> CodeReport | str:
        def on_step(step: int) -> None:
            self.reached = step
            # A replay cannot turn back, but one that is on its way serves any later step too.
            if self.is_stopped or (self._wanted and self._wanted.step < question.step):
                raise CancelledError

        assert self._explainer is not None
        try:
            return self._explainer.explain(question, on_step)
        except RecordingError as error:
            return self._run.redact(str(error))
