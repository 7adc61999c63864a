"""Reading the `.vmtrec` on a thread of its own, so that a locked file never stalls the window."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.model.records import DecisionRecord, EventRecord, OptionRecord, RecordingLevel
from vmt_recorder.runs import Run
from vmt_viewer.data.loader import Job
from vmt_viewer.data.series import Series

_PATIENCE_SECONDS = 0.01
_STEPS_AT_A_TIME = 20_000
_MOST_METRICS = 24


@dataclass(frozen=True, slots=True)
class Account:
    """What the `.vmtrec` holds on one agent's step. With no `level`, it could not be read."""

    level: RecordingLevel | None = None
    decision: DecisionRecord | None = None
    options: tuple[OptionRecord, ...] = ()
    events: tuple[EventRecord, ...] = ()


class Details:
    """Decisions and metrics. `problem` says why the last read failed, if it did."""

    def __init__(self, run: Run, *, background: bool) -> None:
        self._run = run
        self._first_step = run.require_playback().first_step
        self._patience = _PATIENCE_SECONDS if background else None
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="vmtrec")
        self._asked: tuple[int, int] | None = None
        self._answer: Future[Account] | None = None
        self._waiting = False
        self.metrics: dict[str, Series] = {}
        self.metrics_through = self._first_step - 1
        self.problem: str | None = None

    def account(self, step: int, agent_id: int) -> Account | None:
        """The agent's account of a step, or None while it is still being read."""
        if self._answer is None or (self._asked != (step, agent_id) and self._answer.done()):
            self._asked = step, agent_id
            self._answer = self._thread.submit(self._read_account, step, agent_id)
            wait([self._answer], self._patience)
        self._waiting = self._asked != (step, agent_id) or not self._answer.done()
        return None if self._waiting else self._answer.result()

    def answer_arrived(self) -> bool:
        """Whether an account that was not ready in time is ready now. Says so once."""
        arrived = self._waiting and (self._answer is None or self._answer.done())
        self._waiting &= not arrived
        return arrived

    def ask_again(self) -> None:
        """Forget the last answer: the file has grown, or may have been unlocked."""
        self._asked = None

    def load_metrics(self, last_step: int) -> Job:
        while self.metrics_through < last_step:
            reading = self._thread.submit(self._read_metrics, self.metrics_through + 1)
            while wait([reading], self._patience and 0.002).not_done:
                yield
            through, values = reading.result()
            if through <= self.metrics_through:
                return
            for name, table in values.items():
                series = self.metrics.setdefault(name, Series(self._first_step))
                series.add(table[:, 0].astype(np.int64), table[:, 1])
            self.metrics_through = through

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _read_account(self, step: int, agent_id: int) -> Account:
        debug = self._run.debug
        if debug is None:
            return Account()
        try:
            level, decision = debug.level, debug.decision(step, agent_id)
            options, events = debug.options_at_step(step, agent_id), debug.events_at_step(step)
        except RecordingError as error:
            self.problem = str(error)
            return Account()
        self.problem = None
        own_events = tuple(event for event in events if event.agent_id == agent_id)
        return Account(level, decision, tuple(options), own_events)

    def _read_metrics(self, first: int) -> tuple[int, dict[str, np.ndarray]]:
        debug = self._run.debug
        if debug is None:
            return -1, {}
        try:
            last = debug.last_step
            if last is None:
                return -1, {}
            names = debug.metric_names()[:_MOST_METRICS]
            last = min(last, first + _STEPS_AT_A_TIME) if names else last
            found = {name: debug.metric_series(name, first, last) for name in names}
        except RecordingError as error:
            self.problem = str(error)
            return -1, {}
        self.problem = None
        return last, {name: np.array(rows, np.float64) for name, rows in found.items() if rows}
