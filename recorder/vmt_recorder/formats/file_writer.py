"""The base class of both file writers, which buffers steps and flushes about once a second."""

import atexit
import os
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, Self, get_args

from vmt_recorder.errors import RecordingError, file_errors, print_to_stderr
from vmt_recorder.formats.run_locks import lock_run
from vmt_recorder.limits import MAX_STEP
from vmt_recorder.model.capture import Capture
from vmt_recorder.model.credentials import Redactor
from vmt_recorder.model.values import to_plain_data
from vmt_recorder.replacing import Replacement, is_nonempty_file, refuse_existing_file
from vmt_recorder.signatures import DEBUG_SUFFIX

WriteMode = Literal["create", "overwrite", "append"]

FLUSH_SECONDS = 1.0
_IDLE_CHECK_SECONDS = 0.25
_IDENTITY_KEYS = ("run_id", "scenario_name", "seed", "grid_width", "grid_height")


class FileWriter(ABC):
    """Base class for writing one file of a recording.

    The simulation's own thread does the writing. A second thread only steps in when data has waited
    too long, because a simulation that hangs is the one whose last steps matter most.
    """

    def __init__(self, filepath: str | Path, mode: WriteMode, run_id: str | None) -> None:
        if mode not in get_args(WriteMode):
            raise ValueError(f"mode must be one of {get_args(WriteMode)}, not {mode!r}")
        self.filepath = str(filepath)
        self.last_step: int | None = None
        self._path = Path(filepath)
        self._metadata: dict[str, Any] = {}
        self._unwritten_metadata: dict[str, Any] = {}
        self._lock = threading.RLock()
        self._closed = threading.Event()
        self._pid = os.getpid()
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
        _open_writers.append(self)
        threading.Thread(target=self._flush_when_idle, name="vmt-flush", daemon=True).start()
        if run_id is not None:
            try:
                self.record_metadata({"run_id": run_id})
            except RecordingError:
                self.close()
                raise

    @property
    def metadata(self) -> Mapping[str, Any]:
        return self._metadata

    @property
    def run_id(self) -> str | None:
        return self._metadata.get("run_id")

    def record_metadata(self, config: Mapping[str, Any]) -> None:
        """Add entries such as `seed`, `scenario_name` or `grid_width` to the run's metadata."""
        entries = Redactor().redact_data(to_plain_data(config))
        self._check_same_run(entries)
        self.update_metadata(entries)

    def update_metadata(self, entries: Mapping[str, Any]) -> None:
        """Add plain data to the metadata unchecked, since a run's world may change size."""
        with self._writing():
            known = self._metadata
            self._unwritten_metadata |= {k: v for k, v in entries.items() if known.get(k, ...) != v}
            known |= entries

    def record_capture(self, capture: Capture) -> None:
        """Add one captured step to the recording."""
        with self._lock:
            self._check_usable()
            self._check_step(capture.step, after=self.last_step)
            self._buffer_capture(capture)
            self._flush_if_due()

    def record_metrics(self, step: int, values: Mapping[str, float]) -> None:  # noqa: B027
        """Add metric values to an already recorded step, if this file format stores metrics."""

    def flush(self) -> None:
        """Write all buffered data to the file."""
        with self._lock, file_errors(self._path, "write"):
            if self._is_usable() and self._write_buffered():
                self._buffered_since = None

    def close(self) -> None:
        """Finish and close the file. Calling this again does nothing."""
        with self._lock, ExitStack() as closing:
            if not self._is_usable():
                return
            closing.callback(self._unlock)
            closing.push(self._end_replacement)
            closing.callback(self._release)
            closing.callback(_open_writers.remove, self)
            closing.callback(self._closed.set)
            with file_errors(self._path, "write"):
                self._finish()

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
    def _buffer_capture(self, capture: Capture) -> None:
        """Buffer a step for writing, and set `last_step`."""

    @abstractmethod
    def _write_buffered(self) -> bool:
        """Write the buffered data, or return False to retry later. Must be safe to interrupt."""

    @abstractmethod
    def _finish(self) -> None: ...

    @abstractmethod
    def _release(self) -> None: ...

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._lock:
            self._check_usable()
            yield
            self._flush_if_due()

    def _end_replacement(self, error_type: type[BaseException] | None, *_: object) -> None:
        if self._replacement is not None:
            failed = self._has_failed or error_type is not None
            end_replacement(self._replacement, failed=failed, has_steps=self.last_step is not None)

    def _check_usable(self) -> None:
        if not self._is_usable():
            raise RecordingError(f"{self._path} is closed, or belongs to another process.")
        if failure := self._background_error:
            self._background_error = None
            raise failure

    def _flush_if_due(self) -> None:
        if self._buffered_since is None:
            self._buffered_since = time.monotonic()
        elif time.monotonic() - self._buffered_since >= FLUSH_SECONDS:
            self.flush()

    @contextmanager
    def _storage_errors(self, discard: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Turn errors from unstorable values into `RecordingError`, after calling `discard`."""
        try:
            yield
        except (AttributeError, OverflowError, TypeError, ValueError) as error:
            discard()
            raise RecordingError(
                f"{self._path} cannot store what it was given: {error}."
            ) from error

    def _check_step(self, step: int, *, after: int | None) -> None:
        if not 0 <= step <= MAX_STEP:
            raise RecordingError(f"{self._path} holds steps from 0 to {MAX_STEP:,}, not {step}.")
        if after is not None and step <= after:
            raise RecordingError(
                f"{self._path} already reaches step {after:,}, so it cannot take step "
                f"{step:,}. Steps must increase: record to a new file instead."
            )

    def _check_same_run(self, entries: Mapping[str, Any]) -> None:
        for key in _IDENTITY_KEYS if self._appending else ("run_id",):
            stored, new = self._metadata.get(key), entries.get(key)
            if stored is not None and new is not None and stored != new:
                raise RecordingError(
                    f"{self._path} is the recording of another run: its {key} is {stored!r}, "
                    f"not {new!r}. Record to a new file instead."
                )

    def _is_usable(self) -> bool:
        return not self._closed.is_set() and self._pid == os.getpid()

    def _flush_when_idle(self) -> None:
        while not self._closed.wait(_IDLE_CHECK_SECONDS):
            with self._lock:
                since = self._buffered_since
                is_overdue = since is not None and time.monotonic() - since >= FLUSH_SECONDS + 0.1
                if is_overdue and not self._background_error:
                    try:
                        self.flush()
                    except Exception as error:
                        self._background_error = error


def with_journal(paths: list[Path]) -> list[Path]:
    """Return `paths` plus the path of the SQLite journal of each `.vmtrec` among them.

    A journal left by a crash must move with its database, or SQLite would apply it to another.
    """
    return paths + [Path(f"{path}-journal") for path in paths if path.suffix == DEBUG_SUFFIX]


def end_replacement(replacement: Replacement, *, failed: bool, has_steps: bool) -> bool:
    """Keep a newly closed recording or restore the old one. Return whether the new one is kept.

    The old one is restored if writing `failed`, or if an exception ended the new one before its
    first step.
    """
    if replacement.has_old_files and (failed or (not has_steps and sys.exception() is not None)):
        replacement.roll_back(keep_new=has_steps)
        return False
    replacement.commit()
    return True


_open_writers: list[FileWriter] = []
_locked_for_fork: list[FileWriter] = []


@atexit.register
def _close_open_writers() -> None:
    for writer in list(_open_writers):
        try:
            writer.close()
        except RecordingError as error:
            print_to_stderr(str(error))


def _lock_writers() -> None:
    # A child that inherited an open transaction would roll it back, under its parent, on exit.
    for writer in list(_open_writers):
        writer._lock.acquire()
        _locked_for_fork.append(writer)


def _unlock_writers() -> None:
    while _locked_for_fork:
        _locked_for_fork.pop()._lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock_writers, after_in_parent=_unlock_writers, after_in_child=_unlock_writers
    )
