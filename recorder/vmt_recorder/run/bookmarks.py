"""Bookmarks: a text file beside the run, with a step and a name on each line."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.replacing import write_atomically

_BOOKMARK_LINE = re.compile(r"\s*(\d{1,3}(?:,\d{3}){1,4}|\d{1,15})(?:[:,;]?\s+(.*?)|[:,;]?)\s*")


@dataclass(frozen=True, slots=True, order=True)
class Marker:
    """A label on the timeline, for one step or, with `last_step`, a range of steps."""

    step: int
    name: str
    last_step: int | None = None
    is_fault: bool = False
    agent_id: int | None = field(default=None, compare=False)
    text: str = ""
    """A sentence on what happened, if the name alone does not say."""


class Bookmarks:
    """The bookmarks of a run. `problem` is a message if the file could not be fully read."""

    def __init__(self, recording: Path) -> None:
        self.path = recording.with_suffix(".bookmarks.txt")
        self.markers: list[Marker] = []
        self.problem: str | None = None
        try:
            self._parse_lines(self._read_lines())
        except RecordingError as error:
            self.problem = str(error)

    def name_at(self, step: int) -> str | None:
        return next((marker.name for marker in self.markers if marker.step == step), None)

    def set_name(self, step: int, name: str | None) -> None:
        """Bookmark a step, or remove its bookmark if `name` is None, keeping all other lines."""
        lines = self._read_lines()
        lines = [line for line in lines if not (old := _parse_line(line)) or old.step != step]
        if name is not None:
            lines.append(" ".join([str(step), *name.split()]))
        write_atomically(self.path, "".join(line + os.linesep for line in lines).encode())
        self._parse_lines(lines)

    def _read_lines(self) -> list[str]:
        with file_errors(self.path, "read"):
            try:
                return self.path.read_text(encoding="utf-8-sig").splitlines()
            except FileNotFoundError:
                return []
            except UnicodeDecodeError:
                raise RecordingError(f"{self.path} is not UTF-8 text. Save it as UTF-8.") from None

    def _parse_lines(self, lines: list[str]) -> None:
        """Set `markers` from the file's lines, and `problem` if any line is malformed."""
        self.markers = sorted(filter(None, map(_parse_line, lines)), key=lambda marker: marker.step)
        invalid = [
            number
            for number, line in enumerate(lines, 1)
            if line.strip() and not line.lstrip().startswith("#") and not _parse_line(line)
        ]
        advice = "should be a step and a name, such as “150 Trade opens”."
        self.problem = f"Line {invalid[0]} of {self.path.name} {advice}" if invalid else None


def _parse_line(line: str) -> Marker | None:
    if (match := _BOOKMARK_LINE.fullmatch(line)) is None:
        return None
    step = int(match[1].replace(",", ""))
    return Marker(step, match[2] or f"Step {step:,}")
