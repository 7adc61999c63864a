"""The life cycle of one recording, from its first frame until it is closed."""

import atexit
import os
import threading
import time
from collections.abc import Callable, Coroutine, Generator, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from types import CoroutineType, GeneratorType
from typing import Any

from vmt_recorder.capture.outputs import CaptureOutput
from vmt_recorder.capture.step_copier import RunningStep, StepCopier
from vmt_recorder.capture.stepping import TurnLock
from vmt_recorder.capture.workers import install_worker_hooks
from vmt_recorder.errors import RecordingError, print_to_stderr
from vmt_recorder.interrupts import InterruptsDeferred
from vmt_recorder.model.capture import Capture
from vmt_recorder.model.copies import row_count
from vmt_recorder.model.omissions import (
    MINOR_VERSION,
    MINOR_VERSION_KEY,
    OMISSIONS_KEY,
    Omission,
    read_omissions,
)

MAX_OPEN_SESSIONS = 16
"""Older sessions are suspended, so that runs which are never closed do not exhaust open files."""

_SUSPENDABLE_TYPES = CoroutineType, GeneratorType
_sessions: list["RecordingSession"] = []


class RecordingSession:
    """One recording in progress. Errors are reported once and never stop the host's step."""

    def __init__(self, copier: StepCopier, output: CaptureOutput, *, quiet: bool = False) -> None:
        """Unless `quiet`, say what was found in a host that has no adapter."""
        self.output, self.reader, self.host = output, copier.reader, copier.reader.host
        self._copier = copier
        self._lock = threading.RLock()
        self._running_steps: list[RunningStep] = []
        self._overlapping = self._has_stepped = False
        self._step_of_thread: dict[int, RunningStep] = {}
        self._turns = TurnLock()
        self._stored_omissions: list[Omission] = []
        self._is_quiet, self._has_first_frame = quiet, False
        if not self.reader.awaits_agents:
            self._write_first_frame()
        detach = copier.reader.attach(self._call_step, output.level)
        self._detach: Callable[[], None] | None = detach
        _register(self)

    @property
    def is_open(self) -> bool:
        return self._detach is not None

    @property
    def is_recording(self) -> bool:
        return self._detach is not None and self.output.is_active

    def suspend(self) -> None:
        """Close the files until the next step reopens them. Do nothing while a step is running."""
        if not self.is_open:
            return
        with InterruptsDeferred(), self._lock:
            if self.is_recording and self.output.has_open_files and not self._running_steps:
                self._store_final_state()
                self.output.suspend()

    def close(self) -> None:
        """Detach from the host and finish the files. Calling this again does nothing."""
        if not self.is_open:
            return
        with InterruptsDeferred(), self._lock:
            # A simulation may end its own recording, as the last thing that its last step does.
            if (step := self._step_of_thread.get(threading.get_ident())) is not None:
                self._end_step(step)
            if self._detach is None:
                return
            detach, self._detach = self._detach, None
            _sessions.remove(self)
            try:
                detach()
                for omission in self._store_final_state():
                    print_to_stderr(omission.describe())
            finally:
                self.output.close()

    def disown(self) -> None:
        """Stop recording in a forked process, and leave the files to the parent."""
        self._detach = None

    def _write_first_frame(self) -> None:
        copier, host_class = self._copier, type(self.host)
        host_name = f"{host_class.__module__}.{host_class.__qualname__}"
        metadata = opening_metadata(copier.first) | {"host": host_name} | copier.metadata
        self._has_first_frame = True
        copier.log.earlier = read_omissions(self.output.begin(metadata, copier.first))
        self._stored_omissions = list(copier.log.earlier)
        if not self._is_quiet and (found := self.reader.describe_contents(copier.first.agents)):
            print_to_stderr(found)

    def _write_postponed_first_frame(self) -> None:
        """Write the first frame of a host that had no agents when recording started."""
        if not self._has_first_frame:
            self._copier.read_first_frame_again()
            try:
                self._write_first_frame()
            except (RecordingError, OSError) as error:
                print_to_stderr(f"{error} Recording has stopped; the simulation goes on.")
                self.output.close()

    def _call_step(self, method: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
        """Call the host's step `method` and record the step. A nested call is not a new step."""
        thread = threading.get_ident()
        if thread in self._step_of_thread or not self.is_recording:
            return method(*args, **kwargs)
        has_turn = self._turns.acquire()
        try:
            step = self._step_of_thread[thread] = self._begin_step()
            try:
                result = method(*args, **kwargs)
                if not isinstance(result, _SUSPENDABLE_TYPES):
                    self._end_step(step)
                    self.reader.note_result(result)
                    return result
            except BaseException as error:
                self._abort_step(step, error)
                raise
            self._abort_step(step, None)
            if isinstance(result, CoroutineType):
                return self._record_coroutine(result)
            return self._record_generator(result)
        finally:
            self._step_of_thread.pop(thread, None)
            if has_turn:
                self._turns.release()

    async def _record_coroutine(self, coroutine: Coroutine[Any, Any, Any]) -> Any:
        with self._record_block_as_step():
            return await coroutine

    def _record_generator(self, generator: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """Run a step method that is a generator, and record one step when it is exhausted."""
        with self._record_block_as_step():
            return (yield from generator)

    @contextmanager
    def _record_block_as_step(self) -> Iterator[None]:
        step = self._begin_step()
        try:
            yield
            self._end_step(step)
        except BaseException as error:
            self._abort_step(step, error)
            raise

    def _begin_step(self) -> RunningStep:
        """Note that a simulation step is starting, and prepare to time and record it."""
        step = RunningStep(time.perf_counter_ns())
        with self._lock:
            self._write_postponed_first_frame()
            self._overlapping = bool(self._running_steps)
            if self.is_recording and not self._overlapping:
                self._copier.prepare_step(step, self.output.level)
            self._running_steps.append(step)
        step.started_ns = time.perf_counter_ns()
        return step

    def _end_step(self, step: RunningStep) -> None:
        """Record a simulation step that has just finished, unless recording has stopped."""
        if not self.is_recording:
            step.stop_tracing()
            return
        with InterruptsDeferred(), self._lock:
            if self._remove_running(step):
                self._copy_and_write_step(step)

    def _abort_step(self, step: RunningStep, error: BaseException | None) -> None:
        """Discard a step that raised `error` or, if `error` is None, has not started yet."""
        with self._lock:
            if self._remove_running(step) and error is not None:
                self._copier.note_interruption(error)
            if self.is_recording and error is not None:
                self.output.flush()

    def _remove_running(self, step: RunningStep) -> bool:
        """Remove `step` from the running steps. Return whether it should still be recorded."""
        step.stop_tracing()
        if step not in self._running_steps:
            return False
        self._running_steps.remove(step)
        return self.is_recording

    def _copy_and_write_step(self, step: RunningStep) -> None:
        copier, output = self._copier, self.output
        alone = not (self._overlapping or self._turns.is_contended)
        capture = copier.capture_step(step, output.level, output.metrics, alone=alone)
        started = time.perf_counter_ns()
        if self._overlapping:
            copier.note_overlapping_steps()
        if capture is not None:
            if copier.early_metrics is not None:
                output.add_metrics(*copier.early_metrics)
            output.add(capture)
        if copier.reader.metadata_changed or not self._has_stepped:
            self._has_stepped = True
            self._store_changed_metadata()
        if copier.log.is_write_due:
            self._store_omissions([])
        copier.writing_ns = time.perf_counter_ns() - started

    def _store_final_state(self) -> list[Omission]:
        """Store the final metadata and notes of missing data. Return the notes made on closing."""
        self._write_postponed_first_frame()
        can_read_host = self.output.is_active and not self._running_steps
        if can_read_host and (values := self._copier.read_early_metrics(closing=True)) is not None:
            self.output.add_metrics(*values)
        closing = list(self._copier.closing_omissions()) if can_read_host else []
        self._store_changed_metadata()
        self._store_omissions(closing)
        return closing

    def _store_changed_metadata(self) -> None:
        if changed := self._copier.changed_metadata():
            self.output.update_metadata(changed)

    def _store_omissions(self, closing: list[Omission]) -> None:
        """Write the notes of what was left out, plus those found on `closing`, if they changed."""
        if (omissions := self._copier.log.take_for_writing(closing)) != self._stored_omissions:
            self._stored_omissions = omissions
            self.output.update_metadata({OMISSIONS_KEY: list(map(asdict, omissions))})


def opening_metadata(first: Capture) -> dict[str, Any]:
    """Return the metadata that the recorder itself adds to every run."""
    return {
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "num_agents": row_count(first.agents),
        MINOR_VERSION_KEY: MINOR_VERSION,
    }


def _register(session: RecordingSession) -> None:
    """Track a new session so that it is closed at exit, and close old ones' files if need be."""
    for older in [each for each in _sessions if each.output.has_open_files][:-MAX_OPEN_SESSIONS]:
        older.suspend()
    _sessions.append(session)
    install_worker_hooks(after_task=_suspend_all, at_exit=_close_all_sessions)


def _suspend_all() -> None:
    """Close the files of every idle recording, until its next step reopens them."""
    for session in list(_sessions):
        session.suspend()


@atexit.register
def _close_all_sessions() -> None:
    for session in list(_sessions):
        session.close()


def _disown_all_sessions() -> None:
    while _sessions:
        _sessions.pop().disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all_sessions)
