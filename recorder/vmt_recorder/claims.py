"""Making sure that writing to a path destroys nothing that was not meant to go."""

import sys
from pathlib import Path

from vmt_recorder.errors import RecordingError, file_errors


def is_taken(path: Path) -> bool:
    """Whether writing here would destroy something. An empty file holds nothing."""
    return path.is_file() and path.stat().st_size > 0


def refuse_to_replace(path: Path) -> None:
    if is_taken(path):
        raise RecordingError(
            f"{path} already exists. Choose another name, or replace it with --force "
            '(in Python, mode="overwrite").'
        )


def refuse_if_open_elsewhere(path: Path) -> None:
    """Find out, without harming it, whether Windows would refuse to replace this file."""
    if sys.platform == "win32" and path.is_file():
        with file_errors(path, "replace"):
            path.rename(path)
