"""Tracking the files that a run reads, so that a sweep can tell when one has been edited."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from vmt_recorder.signatures import DEBUG_SUFFIX, PLAYBACK_SUFFIX
from vmt_recorder.sweeps.user_code import is_user_file

_MAX_TRACKED_FILES = 1_000
_IGNORED_SUFFIXES = (".py", ".pyc", ".sql", DEBUG_SUFFIX, PLAYBACK_SUFFIX)
_SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/")

_opened_paths: ContextVar[set[str] | None] = ContextVar("opened", default=None)


@contextmanager
def track_input_files() -> Iterator[list[str]]:
    """Track which of the user's data files this thread opens for reading in a `with` block.

    The yielded list stays empty until the block ends. It then holds their paths, relative to the
    working directory. Files that compiled code opens may be missed.
    """
    _install_audit_hook()
    paths: list[str] = []
    opened: set[str] = set()
    token = _opened_paths.set(opened)
    try:
        yield paths
    finally:
        _opened_paths.reset(token)
        for path in sorted(opened):
            # Windows has no relative path from one drive to another.
            with suppress(ValueError):
                if is_user_file("", path) and Path(path).is_file():
                    paths.append(os.path.relpath(path))


@cache
def _install_audit_hook() -> None:
    # An audit hook cannot be removed, so there is one for the whole process.
    sys.addaudithook(_track_open_event)


def _track_open_event(event: str, arguments: tuple[Any, ...]) -> None:
    if (
        event == "open"
        and (opened := _opened_paths.get()) is not None
        and len(opened) < _MAX_TRACKED_FILES
    ):
        name, _, flags = arguments
        if not isinstance(name, int) and not flags & (os.O_WRONLY | os.O_RDWR):
            path = str(Path(os.fsdecode(name)).absolute())
            if not (path.endswith(_IGNORED_SUFFIXES) or path.startswith(_SYSTEM_FOLDERS)):
                opened.add(path)
