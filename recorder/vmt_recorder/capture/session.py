"""One recording in progress, from its first frame to its closing."""

import atexit
import os
import threading
import time
from collections.abc import Callable
from dataclasses import asdict
from datetime import UTC, datetime

from vmt_recorder.capture.outputs import Output
from vmt_recorder.capture.step_copier import RunningStep, StepCopier
from vmt_recorder.capture.stepping import Stepping
from vmt_recorder.capture.workers import watch_worker
from vmt_recorder.errors import tell
from vmt_recorder.interrupts import InterruptsDeferred
from vmt_recorder.model.copies import row_count
from vmt_recorder.model.losses import LOSSES_KEY, MINOR_VERSION, MINOR_VERSION_KEY, Loss, losses_in

MOST_KEPT_OPEN = 16
"""A batch of runs that are never finalised would otherwise use up the process's open files."""

_sessions: list["Session"] = []


class Session:
    """Whatever goes wrong in here is reported once, and the host's step goes ahead regardless."""

    def __init__(self, copier: StepCopier, output: Output) -> None:
        self.output, self.host = output, copier.reader.host
        self._copier = copier
        self._pid = os.getpid()
        self._lock = threading.RLock()
        self._under_way: list[RunningStep] = []
        self._overlapping = self._stepped = False
        self._stepping = Stepping(self)
        kind = type(self.host)
        about = {
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "host": f"{kind.__module__}.{kind.__qualname__}",
            "num_agents": row_count(copier.first.agents),
            MINOR_VERSION_KEY: MINOR_VERSION,
        }
        copier.log.earlier = losses_in(output.begin(about | copier.metadata, copier.first))
        self._stored_losses = list(copier.log.earlier)
        detach = copier.reader.attach(self._stepping.around, output.level)
        self._detach: Callable[[], None] | None = detach
        _enrol(self)

    @property
    def open(self) -> bool:
        return self._detach is not None and self._pid == os.getpid()

    @property
    def recording(self) -> bool:
        return self.open and self.output.active

    def begin_step(self) -> RunningStep:
        step = RunningStep(time.perf_counter_ns())
        with self._lock:
            self._overlapping = bool(self._under_way)
            if self.recording and not self._overlapping:
                self._copier.begin(step, self.output.level)
            self._under_way.append(step)
        step.started_ns = time.perf_counter_ns()
        return step

    def end_step(self, step: RunningStep) -> None:
        if not self.recording:
            step.stop_tracing()
            return
        with InterruptsDeferred(), self._lock:
            if self._leave(step):
                self._record(step)

    def drop_step(self, step: RunningStep, error: BaseException | None) -> None:
        with self._lock:
            if self._leave(step) and error is not None:
                self._copier.interrupted(error)
            if self.recording and error is not None:
                self.output.flush()

    def rest(self) -> None:
        """Finish the files for now, unless a step is under way. A later step opens them again."""
        if not self.open:
            return
        with InterruptsDeferred(), self._lock:
            if self.recording and self.output.awake and not self._under_way:
                self._sum_up()
                self.output.rest()

    def close(self) -> None:
        """Leave the host as it was found, and finish the files. Safe to repeat."""
        if not self.open:
            return
        with InterruptsDeferred(), self._lock:
            # A simulation may end its own recording, as the last thing that its last step does.
            if (step := self._stepping.of_this_thread()) is not None:
                self.end_step(step)
            if self._detach is None:
                return
            detach, self._detach = self._detach, None
            _sessions.remove(self)
            try:
                detach()
                for loss in self._sum_up():
                    tell(loss.describe())
            finally:
                self.output.close()

    def _leave(self, step: RunningStep) -> bool:
        """Take the step off those under way. False if it has been dealt with."""
        step.stop_tracing()
        if step not in self._under_way:
            return False
        self._under_way.remove(step)
        return self.recording

    def _record(self, step: RunningStep) -> None:
        copier, output = self._copier, self.output
        alone = not (self._overlapping or self._stepping.contended)
        capture = copier.take(step, output.level, output.metrics, alone=alone)
        started = time.perf_counter_ns()
        if self._overlapping:
            copier.overlapped()
        if capture is not None:
            if copier.early_values is not None:
                output.add_metrics(*copier.early_values)
            output.add(capture)
        if copier.reader.metadata_changed or not self._stepped:
            self._stepped = True
            self._store_metadata()
        if copier.log.due:
            self._store_log([])
        copier.writing_ns = time.perf_counter_ns() - started

    def _sum_up(self) -> list[Loss]:
        """Store the latest metadata and losses. Returns the losses since the last frame."""
        followed = self.output.active and not self._under_way
        if followed and (values := self._copier.closing_values()) is not None:
            self.output.add_metrics(*values)
        closing = list(self._copier.closing_losses()) if followed else []
        self._store_metadata()
        self._store_log(closing)
        return closing

    def _store_metadata(self) -> None:
        if changed := self._copier.changed_metadata():
            self.output.describe(changed)

    def _store_log(self, closing: list[Loss]) -> None:
        if (every := self._copier.log.take(closing)) != self._stored_losses:
            self._stored_losses = every
            self.output.describe({LOSSES_KEY: list(map(asdict, every))})


def _enrol(session: Session) -> None:
    for older in [each for each in _sessions if each.output.awake][:-MOST_KEPT_OPEN]:
        older.rest()
    _sessions.append(session)
    watch_worker(after_task=_rest_all, at_exit=_close_all)


def _rest_all() -> None:
    for session in list(_sessions):
        session.rest()


@atexit.register
def _close_all() -> None:
    for session in list(_sessions):
        session.close()
