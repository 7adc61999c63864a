"""Locking a run so that only one writer records to it at a time.

The lock is on an empty file beside the run, which lasts as long as the recording goes on. The
recordings themselves cannot carry it: either may be switched off, closing a `.vmtrec` drops the
process's SQLite locks, and on an SMB share a locked file cannot be read.
"""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from vmt_recorder import locks
from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.signatures import strip_run_suffix


@dataclass(slots=True)
class _HeldLock:
    """A lock file that this process holds, and the files being written under it."""

    descriptor: int
    users: set[str] = field(default_factory=set)
    """The names of the files being written under this lock."""


_held_locks: dict[Path, _HeldLock] = {}
_registry_lock = threading.RLock()


def lock_run(path: Path, *, whole_run: bool = False) -> Callable[[], None]:
    """Lock `path` for writing, and return the function that unlocks it.

    Raise `RecordingError` if another process is writing the run, or if this process is writing
    `path` or, with `whole_run`, either file of the run.
    """
    user = "" if whole_run else path.name
    with _registry_lock, file_errors(path, "write"):
        path.parent.mkdir(parents=True, exist_ok=True)
        lock_path = _lock_file_path(path)
        if lock_path not in _held_locks and (descriptor := locks.acquire(lock_path)) is not None:
            _held_locks[lock_path] = _HeldLock(descriptor)
        held = _held_locks.get(lock_path)
        if held is None or user in held.users or (whole_run and held.users):
            raise in_use_error(path)
        held.users.add(user)

    def unlock() -> None:
        with _registry_lock:
            held.users.discard(user)
            if not held.users and _held_locks.get(lock_path) is held:
                del _held_locks[lock_path]
                with suppress(OSError):
                    locks.release(lock_path, held.descriptor)

    return unlock


def is_being_recorded(path: Path) -> bool:
    """Return whether any process is writing either file of the run at `path`."""
    with _registry_lock:
        lock_path = _lock_file_path(path)
        return lock_path in _held_locks or locks.is_locked(lock_path)


def in_use_error(path: Path) -> RecordingError:
    """Return the error that says that the run at `path` is still being recorded."""
    return RecordingError(
        f"{strip_run_suffix(path)} is still being recorded. Let that end, or choose another name."
    )


def _lock_file_path(path: Path) -> Path:
    return Path(os.path.realpath(path.parent), f".{strip_run_suffix(path).name}.lock")


def _reset_after_fork() -> None:
    """Reset the lock registry after a fork, since a child process inherits none of the locks."""
    global _registry_lock
    _registry_lock = threading.RLock()
    _held_locks.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_after_fork)
