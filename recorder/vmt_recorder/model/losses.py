"""What a recorder knew that it was leaving out, as the metadata of both files keeps it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from vmt_recorder.limits import MAX_STEP
from vmt_recorder.model.credentials import without_credentials
from vmt_recorder.model.folder_names import without_folders
from vmt_recorder.model.step_ranges import some_steps
from vmt_recorder.model.world import names_under

LOSSES_KEY = "omissions"
FINISHED_KEY = "finished"
"""False from the start of a recording, and true once its last step is in the file."""
CAVEATS_KEY = "caveats"
"""Sentences on kinds of state that were never read, and on what cannot be drawn truly."""
UNKNOWN_KEY = "unknown"
"""The counts of a step that the simulation does not give. They are not zero."""
EARLY_SERIES_KEY = "early_series"
"""The simulation's own series that it measures before a step's changes, at least sometimes."""
LATE_SERIES_KEY = "late_series"
"""True in a fork that stores such series a step late, so as to match an older parent."""
MINOR_VERSION_KEY, MINOR_VERSION = "minor_version", 2
"""Absent from the first release's recordings, which read less of a simulation."""

STEPS = "steps"
"""Whole steps were lost."""
SKIPPED = "skipped"
"""One call took several steps, of which only the last has a frame."""
NO_STEP = "no_step"
"""No step was ever seen."""
VALUES = "values"
"""A part of some steps was left out."""

MOST_LOSSES = 40
_LONGEST_TEXT = 400
_LEADS = {
    STEPS: "The recording lacks {}.",
    SKIPPED: "The recording skips {}.",
    NO_STEP: "No step was ever seen.",
}


@dataclass(frozen=True, slots=True)
class Loss:
    """One thing that went unrecorded in `count` steps from `first_step` to `last_step`."""

    kind: str
    text: str
    first_step: int
    last_step: int
    count: int = 1

    def describe(self) -> str:
        steps = some_steps(self.count, self.first_step, self.last_step)
        return f"{lead(self.kind, steps)} {self.text}"


def lead(kind: str, steps: object) -> str:
    """The words that come before the cause of a loss."""
    return _LEADS.get(kind, "At {}:").format(steps)


def losses_in(metadata: Mapping[str, Any]) -> list[Loss]:
    """The stored losses. An entry of another shape is passed over."""
    stored, losses = metadata.get(LOSSES_KEY), []
    for entry in stored[:MOST_LOSSES] if isinstance(stored, list) else ():
        with suppress(LookupError, OverflowError, TypeError, ValueError):
            numbers = [int(entry[name]) for name in ("first_step", "last_step", "count")]
            if all(0 <= number <= MAX_STEP for number in numbers):
                # Earlier releases stored the text of an exception as it was.
                text = without_folders(without_credentials(one_line(entry["text"])))
                losses.append(Loss(str(entry["kind"]), text, *numbers))
    return losses


def is_from_1_2(metadata: Mapping[str, Any]) -> bool:
    """Whether the recording is in format 1.2 or later."""
    return metadata.get(MINOR_VERSION_KEY) not in (None, 1)


def holds_series_late(metadata: Mapping[str, Any]) -> bool:
    """Whether a series measured at the top of a step is stored at the frame after that step."""
    return not is_from_1_2(metadata) or metadata.get(LATE_SERIES_KEY) is True


def unknown_counts(metadata: Mapping[str, Any]) -> list[str]:
    return [
        name
        for name in ("trade_count", "collections")
        if name in names_under(metadata, UNKNOWN_KEY)
    ]


def one_line(text: object) -> str:
    whole = str(text)
    words = "".join(c if c.isprintable() else " " for c in whole[:_LONGEST_TEXT]).split()
    return " ".join(words) + "…" * (len(whole) > _LONGEST_TEXT)
