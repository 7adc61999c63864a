"""Keeping count of what a recording leaves out, and telling the user of each thing once."""

import time
from collections.abc import Iterable
from dataclasses import replace

from vmt_recorder.errors import describe_error, tell
from vmt_recorder.formats.file_writer import FLUSH_SECONDS
from vmt_recorder.model.credentials import Redactor
from vmt_recorder.model.folder_names import without_folders
from vmt_recorder.model.losses import MOST_LOSSES, VALUES, Loss, one_line

_MORE = "More is left out than can be listed."
# The rest is kept for lost steps and for what closing adds.
_MOST_OF_VALUES = MOST_LOSSES // 2
_LONGEST_READ = 2_000


class LossLog:
    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self.earlier: list[Loss] = []
        """Those of the recording that this one goes on from."""
        self._losses: dict[str, Loss] = {}
        self._due_at: float | None = None

    def note(
        self, kind: str, what: str, first: int, last: int, error: BaseException | None = None
    ) -> None:
        """Count these steps against `what`, a sentence. Its first error is the one that is kept."""
        if kind == VALUES and what not in self._losses and len(self._losses) >= _MOST_OF_VALUES:
            what, error = _MORE, None
        if (known := self._losses.get(what)) is None:
            said = self._redactor.text(what if error is None else f"{what} {describe_error(error)}")
            loss = Loss(kind, one_line(said), first, last, last - first + 1)
            # The person at the terminal is told the folders, and those who get the files are not.
            self._losses[what] = replace(loss, text=one_line(without_folders(said[:_LONGEST_READ])))
            self._due_at = 0.0
            tell(f"{loss.describe()} The simulation goes on. This is reported only once.")
        elif last > known.last_step:
            added = last - max(first - 1, known.last_step)
            self._losses[what] = replace(known, last_step=last, count=known.count + added)
            if self._due_at is None:
                self._due_at = time.monotonic() + FLUSH_SECONDS

    @property
    def due(self) -> bool:
        """Whether the files should be given the log again."""
        return self._due_at is not None and time.monotonic() >= self._due_at

    def take(self, closing: Iterable[Loss]) -> list[Loss]:
        """All that the files should hold."""
        self._due_at = None
        return [*self.earlier, *self._losses.values(), *closing][-MOST_LOSSES:]
