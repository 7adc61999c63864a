"""Named steps, kept in a text file beside the run: a step and a name on each line."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.replacing import write_whole

_LINE = re.compile(r"\s*(\d{1,3}(?:,\d{3}){1,4}|\d{1,15})(?:[:,;]?\s+(.*?)|[:,;]?)\s*")


@dataclass(frozen=True, slots=True, order=True)
class Marker:
    """A named step on the timeline or, with `last_step`, a stretch of steps."""

    step: int
    name: str
    last_step: int | None = None
    alarming: bool = False


class Bookmarks:
    """The bookmarks of a `.vmtplay`. `problem` says what could not be read, if anything."""

    def __init__(self, recording: Path) -> None:
        self.path = recording.with_suffix(".bookmarks.txt")
        self.markers: list[Marker] = []
        self.problem: str | None = None
        try:
            self._take_in(self._read())
        except RecordingError as error:
            self.problem = str(error)

    def name_at(self, step: int) -> str | None:
        return next((marker.name for marker in self.markers if marker.step == step), None)

    def put(self, step: int, name: str | None) -> None:
        """Name a step or, with None, take its name away. Other lines stay as they were typed."""
        lines = [
            line for line in self._read() if (mark := _parse(line)) is None or mark.step != step
        ]
        if name is not None:
            lines.append(" ".join([str(step), *name.split()]))
        write_whole(self.path, "".join(line + os.linesep for line in lines).encode())
        self._take_in(lines)

    def _read(self) -> list[str]:
        with file_errors(self.path, "read"):
            try:
                return self.path.read_text(encoding="utf-8-sig").splitlines()
            except FileNotFoundError:
                return []
            except UnicodeDecodeError:
                raise RecordingError(f"{self.path} is not UTF-8 text. Save it as UTF-8.") from None

    def _take_in(self, lines: list[str]) -> None:
        self.markers = sorted(
            (marker for marker in map(_parse, lines) if marker), key=lambda marker: marker.step
        )
        odd = [
            number
            for number, line in enumerate(lines, 1)
            if line.strip() and not line.lstrip().startswith("#") and not _parse(line)
        ]
        advice = "should be a step and a name, such as “150 Trade opens”."
        self.problem = f"Line {odd[0]} of {self.path.name} {advice}" if odd else None


def _parse(line: str) -> Marker | None:
    match = _LINE.fullmatch(line)
    if match is None:
        return None
    step = int(match[1].replace(",", ""))
    return Marker(step, match[2] or f"Step {step:,}")
