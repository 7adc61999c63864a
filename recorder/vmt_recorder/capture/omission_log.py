"""Collecting notes of what a recording leaves out, and reporting each to the user once."""

import time
from collections.abc import Iterable
from dataclasses import replace

from vmt_recorder.errors import describe_error, print_to_stderr
from vmt_recorder.formats.file_writer import FLUSH_SECONDS
from vmt_recorder.model.credentials import Redactor
from vmt_recorder.model.omissions import MAX_OMISSIONS, MISSING_VALUES, Omission, to_one_line
from vmt_recorder.model.path_redaction import redact_paths

_OVERFLOW_MESSAGE = "More is left out than can be listed."
# The other half is reserved for gaps and for the omissions found on closing.
_MAX_VALUE_OMISSIONS = MAX_OMISSIONS // 2
_MAX_SCANNED_LENGTH = 2_000


class OmissionLog:
    """The steps and values that a recording in progress has left out, merged by message."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self.earlier: list[Omission] = []
        """The omissions already stored in the recording that is being appended to."""
        self._omissions: dict[str, Omission] = {}
        self._due_at: float | None = None

    def add(
        self, kind: str, message: str, first: int, last: int, error: BaseException | None = None
    ) -> None:
        """Log something left out of steps `first` to `last`, printing it if it is new."""
        is_full = len(self._omissions) >= _MAX_VALUE_OMISSIONS
        if is_full and kind == MISSING_VALUES and message not in self._omissions:
            message, error = _OVERFLOW_MESSAGE, None
        if (known := self._omissions.get(message)) is None:
            text = message if error is None else f"{message} {describe_error(error)}"
            text = self._redactor.redact_text(text)
            omission = Omission(kind, to_one_line(text), first, last, last - first + 1)
            # Folder names go to the terminal, but not into the files, which may be shared.
            stored_text = to_one_line(redact_paths(text[:_MAX_SCANNED_LENGTH]))
            self._omissions[message] = replace(omission, text=stored_text)
            self._due_at = 0.0
            print_to_stderr(
                f"{omission.describe()} The simulation goes on. This is reported only once."
            )
        elif last > known.last_step:
            added = last - max(first - 1, known.last_step)
            self._omissions[message] = replace(known, last_step=last, count=known.count + added)
            if self._due_at is None:
                self._due_at = time.monotonic() + FLUSH_SECONDS

    @property
    def is_write_due(self) -> bool:
        """Whether the log has changed and it is time to write it to the files again."""
        return self._due_at is not None and time.monotonic() >= self._due_at

    def take_for_writing(self, closing: Iterable[Omission]) -> list[Omission]:
        """Return the log's entries plus those found on `closing`, and mark the log as written."""
        self._due_at = None
        return [*self.earlier, *self._omissions.values(), *closing][-MAX_OMISSIONS:]
