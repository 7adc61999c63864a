"""Hidden working folders that are cleaned up even after their process has been killed.

Each folder has a lock file beside it, held for as long as the folder is in use. Making a new folder
first deletes those in the same place whose lock is free.
"""

import os
import re
import secrets
import shutil
import socket
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from vmt_recorder import locks
from vmt_recorder.interrupts import InterruptsDeferred

_FOLDER_NAME = re.compile(r"(\.vmt-[a-z]+-(?:([0-9a-f]{4})-)?[0-9a-f]{8})(?:\.lock)?")
"""Matches a temporary folder or its lock file, capturing the folder's name and machine id."""
_MACHINE_ID = f"{zlib.crc32(socket.gethostname().encode()) & 0xFFFF:04x}"
_OTHER_MACHINE_GRACE_SECONDS = 7 * 24 * 3600
"""How long to keep another machine's folders, whose locks some network drives do not show."""

_names_in_use: set[str] = set()


def draft_folder(parent: Path, purpose: str) -> AbstractContextManager[Path]:
    """Create a temporary folder in `parent`, for files to be moved into `parent` when complete."""
    # On Windows, a file made in a private folder stays private after it is moved.
    return _temporary_folder(parent, purpose, mode=0o777)


def scratch_folder(purpose: str) -> AbstractContextManager[Path]:
    """Create a private temporary folder in the system's temporary directory."""
    return _temporary_folder(Path(tempfile.gettempdir()), purpose, mode=0o700)


@contextmanager
def _temporary_folder(parent: Path, purpose: str, mode: int) -> Iterator[Path]:
    parent.mkdir(parents=True, exist_ok=True)
    _delete_abandoned_folders(parent)
    folder = parent / f".vmt-{purpose}-{_MACHINE_ID}-{secrets.token_hex(4)}"
    with ExitStack() as cleanup:
        with InterruptsDeferred():
            _names_in_use.add(folder.name)
            # A process that is deleting abandoned folders may hold the new lock for a moment.
            while (descriptor := locks.acquire(_lock_path(folder))) is None:
                time.sleep(0.01)
            cleanup.callback(_delete_folder, folder.absolute(), descriptor, os.getpid())
            folder.mkdir(mode)
        yield folder


def _delete_abandoned_folders(parent: Path) -> None:
    try:
        matches = filter(None, map(_FOLDER_NAME.fullmatch, os.listdir(parent)))  # noqa: PTH208
    except OSError:
        return
    for name, machine in {match.groups() for match in matches}:
        folder = parent / name
        with suppress(OSError):
            if name in _names_in_use or (machine != _MACHINE_ID and _was_recently_modified(folder)):
                continue
            if (descriptor := locks.acquire(_lock_path(folder), needs_support=True)) is not None:
                _delete_folder(folder, descriptor, os.getpid())


def _was_recently_modified(folder: Path) -> bool:
    path = folder if folder.exists() else _lock_path(folder)
    return time.time() - path.stat().st_mtime < _OTHER_MACHINE_GRACE_SECONDS


def _delete_folder(folder: Path, descriptor: int, owner_pid: int) -> None:
    """Delete a folder and its lock. A forked child leaves its parent's folder alone."""
    if owner_pid == os.getpid():
        with InterruptsDeferred(), suppress(OSError):
            shutil.rmtree(folder, ignore_errors=True)
            _names_in_use.discard(folder.name)
            locks.release(_lock_path(folder), descriptor)


def _lock_path(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.lock")
