"""Keeping a run to one writer.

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
from vmt_recorder.signatures import stem_of


@dataclass(slots=True)
class _Lock:
    descriptor: int
    users: set[str] = field(default_factory=set)
    """The names of the files that are being written under it."""


_held: dict[Path, _Lock] = {}
_guard = threading.RLock()


def lock(path: Path, *, whole_run: bool = False) -> Callable[[], None]:
    """Keep other processes from this file's run, and this process from the file. Returns the undo.

    With `whole_run`, it is also refused if this process is writing the run's other file.
    """
    user = "" if whole_run else path.name
    with _guard, file_errors(path, "write"):
        path.parent.mkdir(parents=True, exist_ok=True)
        where = _lock_path(path)
        if where not in _held and (descriptor := locks.acquire(where)) is not None:
            _held[where] = _Lock(descriptor)
        held = _held.get(where)
        if held is None or user in held.users or (whole_run and held.users):
            raise in_use(path)
        held.users.add(user)

    def unlock() -> None:
        with _guard:
            held.users.discard(user)
            if not held.users and _held.get(where) is held:
                del _held[where]
                with suppress(OSError):
                    locks.release(where, held.descriptor)

    return unlock


def is_being_recorded(path: Path) -> bool:
    """Whether any process is writing either file of this run."""
    with _guard:
        where = _lock_path(path)
        return where in _held or locks.is_locked(where)


def in_use(path: Path) -> RecordingError:
    return RecordingError(
        f"{stem_of(path)} is still being recorded. Let that end, or choose another name."
    )


def _lock_path(path: Path) -> Path:
    return Path(os.path.realpath(path.parent), f".{stem_of(path).name}.lock")


def _forget_in_child() -> None:
    """A forked child holds none of its parent's locks."""
    global _guard
    _guard = threading.RLock()
    _held.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_in_child)
