"""Noticing that another run has been copied over the files that the explorer has open."""

import os
from contextlib import suppress
from pathlib import Path

from vmt_recorder.errors import RecordingError
from vmt_recorder.formats.file_locks import is_being_recorded
from vmt_recorder.run.run import Run, open_run


class OverwriteCheck:
    """`cp` and `scp` write into the file that is open, so reading on would mix two runs."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._checked = {path: _version(was) for path, was in run.files.identities.items()}
        self._run_id = run.metadata.get("run_id")

    def is_overwritten(self) -> bool:
        """Whether one of the run's files now holds another run, or part of one."""
        for path, was in list(self._run.files.identities.items()):
            # A file that was moved or deleted is still open, and still holds the same run.
            with suppress(OSError):
                now = path.stat()
                is_changed = os.path.samestat(was, now) and _version(now) != self._checked.get(path)
                if is_changed and not is_being_recorded(path):
                    if _run_id(path) != self._run_id:
                        return True
                    self._checked[path] = _version(now)
        return False


def _version(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns


def _run_id(path: Path) -> object:
    with suppress(RecordingError), open_run(path) as run:
        return run.metadata.get("run_id")
    return None
