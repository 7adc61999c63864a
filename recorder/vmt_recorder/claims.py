"""Making sure that writing to a path destroys nothing that was not meant to go."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import IO

from vmt_recorder.errors import RecordingError
from vmt_recorder.signatures import PLAYBACK_SUFFIX


def is_taken(path: Path) -> bool:
    """Whether writing here would destroy something. An empty file holds nothing."""
    return path.is_file() and path.stat().st_size > 0


def refuse_to_replace(path: Path) -> None:
    if is_taken(path):
        raise RecordingError(
            f"{path} already exists. Choose another name, or replace it with --force "
            '(in Python, mode="overwrite").'
        )


def in_use(path: Path) -> RecordingError:
    return RecordingError(f"{path} is still being recorded. Let that end, or choose another name.")


if sys.platform == "win32":

    def hold(file: IO[bytes], *, held: bool = True) -> None:
        """Windows itself keeps an open file from being replaced."""

    def refuse_if_held(path: Path) -> None:
        if path.is_file():
            path.rename(path)

else:
    import fcntl

    def hold(file: IO[bytes], *, held: bool = True) -> None:
        """Show other processes that a `.vmtplay` is being written, where the disk allows it."""
        with suppress(OSError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB if held else fcntl.LOCK_UN)

    def refuse_if_held(path: Path) -> None:
        # A .vmtrec is never opened here: closing it would drop SQLite's own locks on it.
        if path.suffix == PLAYBACK_SUFFIX and path.is_file():
            with suppress(OSError), path.open("rb") as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                except BlockingIOError:
                    raise in_use(path) from None
