"""The recorder's exceptions, and functions for reporting failures."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_SHARING_VIOLATION = 32


class RecordingError(Exception):
    """A recording cannot be made or read. The message names the file, the cause and a remedy."""


class DamageError(RecordingError):
    """Part of a recording is corrupt."""


@contextmanager
def file_errors(path: Path, verb: str) -> Iterator[None]:
    """Convert an `OSError` in the block into a `RecordingError`, "Cannot <verb> <path>: …"."""
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        if getattr(error, "winerror", None) == _SHARING_VIOLATION:
            cause = "another program has it open. Close it there, or choose another name"
        raise RecordingError(f"Cannot {verb} {path}: {cause}.") from error


def file_replaced_error(path: Path) -> RecordingError:
    """Return the error for a file that was replaced or removed after it was opened."""
    return RecordingError(
        f"{path} has been replaced or removed since it was opened. "
        "Open it again to read what is there now."
    )


def describe_error(error: BaseException) -> str:
    """Return an exception's type and message, with the file and line that raised it."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    text = ": ".join(filter(None, (type(error).__name__, str(error))))
    return f"{text} ({Path(frame.filename).name}, line {frame.lineno})."


def print_to_stderr(message: str) -> None:
    """Print a message for the user on stderr, so that the simulation's stdout is unchanged."""
    print(message, file=sys.stderr)
