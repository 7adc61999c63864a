"""The one error that users of the recorder need to catch, and how failures are reported."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_SHARING_VIOLATION = 32


class RecordingError(Exception):
    """A recording cannot be made or read. The message gives the file, the cause and the way out."""


class DamageError(RecordingError):
    """A part of a recording is not as it was written."""


@contextmanager
def file_errors(path: Path, verb: str) -> Iterator[None]:
    """Turn the operating system's refusal to `verb` a file into a `RecordingError`."""
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        if getattr(error, "winerror", None) == _SHARING_VIOLATION:
            cause = "another program has it open. Close it there, or choose another name"
        raise RecordingError(f"Cannot {verb} {path}: {cause}.") from error


def replaced_error(path: Path) -> RecordingError:
    return RecordingError(
        f"{path} has been replaced or removed since it was opened. "
        "Open it again to read what is there now."
    )


def describe_error(error: BaseException) -> str:
    """An error, and the name of the file and the line where it was raised."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    said = ": ".join(filter(None, (type(error).__name__, str(error))))
    return f"{said} ({Path(place.filename).name}, line {place.lineno})."


def tell(message: str) -> None:
    """Say something to the person running the simulation, leaving its stdout alone."""
    print(message, file=sys.stderr)
