"""The base class of both file writers, and the queue of captured steps that they share."""

import atexit
import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, Self, get_args

from vmt_recorder.errors import RecordingError, file_errors, print_to_stderr
from vmt_recorder.formats.run_locks import lock_run
from vmt_recorder.interrupts import InterruptsDeferred
from vmt_recorder.limits import MAX_STEP
from vmt_recorder.model.capture import Capture
from vmt_recorder.model.credentials import Redactor
from vmt_recorder.model.steps import StepTable
from vmt_recorder.model.values import to_plain_data
from vmt_recorder.replacing import Replacement, is_nonempty_file, refuse_existing_file
from vmt_recorder.signatures import with_journal

WriteMode = Literal["create", "overwrite", "append"]

FLUSH_SECONDS = 1.0
_IDLE_CHECK_SECONDS = 0.25
_IDENTITY_KEYS = ("run_id", "scenario_name", "seed", "grid_width", "grid_height")


class CaptureQueue:
    """The captures that are waiting to be joined into one `StepTable` for all writers of a run.

    The simulation's own thread does the writing. The queue's thread only steps in when data has
    waited too long, because a simulation that hangs is the one whose last steps matter most.
    """

    def __init__(self) -> None:
        self.lock = threading.RLock()
        """Guards the queue and all of its writers."""
        self.writers: list[FileWriter] = []
        self.captures: list[Capture] = []
        self.latest: Capture | None = None
        self.waiting_since: float | None = None
        self._stopped = threading.Event()
        threading.Thread(target=self._flush_overdue_data, name="vmt-flush", daemon=True).start()

    def add(self, capture: Capture) -> None:
        """Queue a captured step, only once although each of the writers passes it on."""
        if capture is not self.latest:
            self.waiting_since = self.waiting_since or time.monotonic()
            self.captures.append(capture)
            self.latest = capture

    def join_captures(self) -> None:
        """Empty the queue into one table, and give that table to every writer."""
        if self.captures:
            with InterruptsDeferred():
                steps, self.captures, self.waiting_since = StepTable(self.captures), [], None
                for writer in self.writers:
                    writer._tables.append(steps)

    def remove(self, writer: "FileWriter") -> None:
        """Detach a writer, and stop the background thread if it was the last one."""
        self.writers.remove(writer)
        if not self.writers:
            self._stopped.set()

    def _flush_overdue_data(self) -> None:
        while not self._stopped.wait(_IDLE_CHECK_SECONDS):
            with self.lock:
                for writer in self.writers:
                    try:
                        if not writer._background_error:
                            writer._flush_if_data_older_than(FLUSH_SECONDS + 0.1)
                    except Exception as error:
                        writer._background_error = error


class FileWriter(ABC):
    """Base class for writing one file of a recording, which is flushed about once a second."""

    def __init__(self, filepath: str | Path, mode: WriteMode, run_id: str | None) -> None:
        if mode not in get_args(WriteMode):
            raise ValueError(f"mode must be one of {get_args(WriteMode)}, not {mode!r}")
        self.filepath = str(filepath)
        self.last_step: int | None = None
        self._path = Path(filepath)
        self.metadata: dict[str, Any] = {}
        self._unwritten_metadata: dict[str, Any] = {}
        self._tables: list[StepTable] = []
        """The steps that the queue has joined, and that this writer has yet to store."""
        self._open_in_pid: int | None = os.getpid()
        self._buffered_since: float | None = None
        self._background_error: Exception | None = None
        self._has_failed = False
        self._replacement: Replacement | None = None
        with file_errors(self._path, "write"), ExitStack() as undo:
            # Only appending writes through a link.
            self._unlock = lock_run(self._path.resolve() if mode == "append" else self._path)
            undo.callback(self._unlock)
            if mode == "create":
                refuse_existing_file(self._path)
            if mode != "append":
                self._replacement = Replacement(with_journal([self._path]))
                undo.callback(self._replacement.roll_back)
            self._appending = is_nonempty_file(self._path)
            self._open()
            undo.pop_all()
        self.queue = CaptureQueue()
        self.queue.writers.append(self)
        _open_writers.append(self)
        if run_id is not None:
            try:
                self.record_metadata({"run_id": run_id})
            except RecordingError:
                self.close()
                raise

    def record_metadata(self, config: Mapping[str, Any]) -> None:
        """Add entries such as `seed`, `scenario_name` or `grid_width` to the run's metadata."""
        entries = Redactor().redact_data(to_plain_data(config))
        self._check_same_run(entries)
        self.update_metadata(entries)

    def update_metadata(self, entries: Mapping[str, Any]) -> None:
        """Add entries to the metadata without checking that they match the run stored so far."""
        with self._writing():
            known = self.metadata
            self._unwritten_metadata |= {k: v for k, v in entries.items() if known.get(k, ...) != v}
            known |= entries

    def move_to_queue(self, queue: CaptureQueue) -> None:
        """Leave this writer's queue of captured steps, and share `queue` with other writers.

        Those writers must be given each step before this one is.
        """
        with self.queue.lock, queue.lock:
            if self._is_open_in_this_process():
                self.queue.join_captures()
                queue.join_captures()
                self.queue.remove(self)
                self.queue = queue
                queue.writers.append(self)

    def record_capture(self, capture: Capture) -> None:
        """Add one captured step to the recording."""
        queue = self.queue
        with queue.lock:
            self._check_usable()
            self._check_step(capture.step, after=self.last_step)
            self._count_capture(capture)
            queue.add(capture)
            self.last_step = capture.step
            if self._has_full_batch() and all(each._has_full_batch() for each in queue.writers):
                queue.join_captures()
            self._buffered_since = self._buffered_since or time.monotonic()
            if self._tables:
                self._store_tables()
            self._flush_if_data_older_than(FLUSH_SECONDS)

    def record_metrics(self, step: int, values: Mapping[str, float]) -> None:  # noqa: B027
        """Add metric values to an already recorded step, if this file format stores metrics."""

    def flush(self) -> None:
        """Write all buffered data to the file."""
        with self.queue.lock:
            if self._is_open_in_this_process():
                self.queue.join_captures()
                self._write_all_but_queued()

    def close(self) -> None:
        """Finish and close the file. Calling this again does nothing."""
        with self.queue.lock, ExitStack() as closing:
            if not self._is_open_in_this_process():
                return
            closing.callback(self._unlock)
            closing.push(self._end_replacement)
            closing.callback(self._release)
            closing.callback(self._mark_closed)
            self.queue.join_captures()
            with file_errors(self._path, "write"):
                self._write_final_data()

    def abandon(self) -> None:
        """Close the file after a reported failure, saving what can be saved and raising nothing."""
        self._has_failed = True
        with suppress(Exception):
            self.close()

    def check_continuation(self, metadata: Mapping[str, Any], step: int) -> None:
        """Raise `RecordingError` unless the run in `metadata` can be appended here from `step`."""
        self._check_same_run(metadata)
        if self.last_step is not None and step < self.last_step:
            raise RecordingError(
                f"{self._path} already reaches step {self.last_step:,}, and the simulation is at "
                f"step {step:,}. Record to a new file or, if it is really further on, give its "
                "adapter a steps_taken()."
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def _open(self) -> None:
        """Create the file or, when appending, load its metadata and last step."""

    @abstractmethod
    def _count_capture(self, capture: Capture) -> None:
        """Add a step's size to the queue's totals, first emptying the queue if it won't fit."""

    @abstractmethod
    def _has_full_batch(self) -> bool:
        """Return whether enough steps are queued for this format to write them as one batch."""

    @abstractmethod
    def _store_tables(self) -> None:
        """Move the steps taken from the queue into the file, or into the writer's own buffer."""

    @abstractmethod
    def _write_buffered(self) -> bool:
        """Write the buffered data, or return False to retry later. Must be safe to interrupt."""

    @abstractmethod
    def _write_final_data(self) -> None: ...

    @abstractmethod
    def _release(self) -> None: ...

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Lock the writer while the caller buffers data, then flush if a flush is due."""
        with self.queue.lock:
            self._check_usable()
            yield
            self._buffered_since = self._buffered_since or time.monotonic()
            self._flush_if_data_older_than(FLUSH_SECONDS)

    def _flush_if_data_older_than(self, seconds: float) -> None:
        deadline, queue = time.monotonic() - seconds, self.queue
        if self._buffered_since and self._buffered_since <= deadline:
            # Newer captures stay queued, since joining them now would cut a block short.
            if queue.waiting_since and queue.waiting_since <= deadline:
                queue.join_captures()
            self._write_all_but_queued()

    def _write_all_but_queued(self) -> None:
        with file_errors(self._path, "write"):
            if self._write_buffered():
                self._buffered_since = self.queue.waiting_since

    def _mark_closed(self) -> None:
        self._open_in_pid = None
        self.queue.remove(self)
        _open_writers.remove(self)

    def _end_replacement(self, error_type: type[BaseException] | None, *_: object) -> None:
        """Delete the backup of the overwritten file, or restore it if writing failed."""
        if self._replacement is not None:
            failed = self._has_failed or error_type is not None
            self._replacement.finish(failed=failed, has_steps=self.last_step is not None)

    def _check_usable(self) -> None:
        """Raise an error if the writer is closed, or if a background flush has failed."""
        if not self._is_open_in_this_process():
            raise RecordingError(f"{self._path} is closed, or belongs to another process.")
        if failure := self._background_error:
            self._background_error = None
            raise failure

    @contextmanager
    def _storage_errors(self, discard: Callable[[], object] = lambda: None) -> Iterator[None]:
        """Turn errors from unstorable values into `RecordingError`, after calling `discard`."""
        try:
            yield
        except (AttributeError, OverflowError, TypeError, ValueError) as error:
            discard()
            raise RecordingError(
                f"{self._path} cannot store what it was given: {error}."
            ) from error

    def _check_step(self, step: int, *, after: int | None) -> None:
        """Raise `RecordingError` unless `step` is in the valid range and greater than `after`."""
        if not 0 <= step <= MAX_STEP:
            raise RecordingError(f"{self._path} holds steps from 0 to {MAX_STEP:,}, not {step}.")
        if after is not None and step <= after:
            raise RecordingError(
                f"{self._path} already reaches step {after:,}, so it cannot take step "
                f"{step:,}. Steps must increase: record to a new file instead."
            )

    def _check_same_run(self, entries: Mapping[str, Any]) -> None:
        """Raise `RecordingError` if these metadata entries identify a different run."""
        for key in _IDENTITY_KEYS if self._appending else ("run_id",):
            stored, new = self.metadata.get(key), entries.get(key)
            if stored is not None and new is not None and stored != new:
                raise RecordingError(
                    f"{self._path} is the recording of another run: its {key} is {stored!r}, "
                    f"not {new!r}. Record to a new file instead."
                )

    def _is_open_in_this_process(self) -> bool:
        return self._open_in_pid == os.getpid()


_open_writers: list[FileWriter] = []
_locked_for_fork = ExitStack()


@atexit.register
def _close_open_writers() -> None:
    for writer in list(_open_writers):
        try:
            writer.close()
        except RecordingError as error:
            print_to_stderr(str(error))


def _lock_before_fork() -> None:
    # A child that inherited an open transaction would roll it back, under its parent, on exit.
    for writer in list(_open_writers):
        _locked_for_fork.enter_context(writer.queue.lock)


if hasattr(os, "register_at_fork"):
    _unlock = _locked_for_fork.close
    os.register_at_fork(before=_lock_before_fork, after_in_parent=_unlock, after_in_child=_unlock)
