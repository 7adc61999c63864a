"""Omissions (statements of what a recording does not hold) and related metadata keys."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from vmt_recorder.limits import MAX_STEP
from vmt_recorder.model.credentials import redact_known_formats
from vmt_recorder.model.path_redaction import redact_paths
from vmt_recorder.model.step_ranges import describe_steps
from vmt_recorder.model.world import metadata_names

OMISSIONS_KEY = "omissions"
FINISHED_KEY = "finished"
"""Metadata key whose value is False during recording, and True once the last step is written."""
MODEL_OMISSIONS_KEY = "caveats"
"""Metadata key for sentences about model state that was not read or cannot be drawn accurately."""
UNKNOWN_COUNTS_KEY = "unknown"
"""Metadata key for the summary counts that the simulation does not report, and so are not zero."""
EARLY_SERIES_KEY = "early_series"
"""Metadata key for the series that the simulation measures at the start of a step."""
LATE_SERIES_KEY = "late_series"
"""Metadata key that is True in a fork that stores those series a step late, like its parent."""
IMPORTED_KEY = "imported"
"""Metadata key that is True in a run that was made from tables, and not by watching a model."""
PRIVATE_LABELS_KEY = "private_labels"
"""Metadata key that is True if the labels are people's names, which a shared page leaves out."""
MINOR_VERSION_KEY, MINOR_VERSION = "minor_version", 2
"""The format's minor version. Recordings in version 1.0 do not have this key."""

GAP = "steps"
"""Kind of omission: steps were taken but not recorded."""
SKIPPED_STEPS = "skipped"
"""Kind of omission: one call took several steps, and only the last has a frame."""
NO_STEP = "no_step"
"""Kind of omission: the simulation took no step while it was being recorded."""
MISSING_VALUES = "values"
"""Kind of omission: some values of the recorded steps were left out."""

MAX_OMISSIONS = 40
_MAX_TEXT_LENGTH = 400
_PREFIXES = {
    GAP: "The recording lacks {}.",
    SKIPPED_STEPS: "The recording skips {}.",
    NO_STEP: "No step was ever seen.",
}


@dataclass(frozen=True, slots=True)
class Omission:
    """A statement of something not recorded in `count` steps from `first_step` to `last_step`."""

    kind: str
    text: str
    first_step: int
    last_step: int
    count: int = 1

    def describe(self) -> str:
        """Return a message that says what was not recorded, and in which steps."""
        steps = describe_steps(self.count, self.first_step, self.last_step)
        return f"{omission_prefix(self.kind, steps)} {self.text}"


def omission_prefix(kind: str, steps: object) -> str:
    """Return the opening words of a message about unrecorded data, which name its steps."""
    return _PREFIXES.get(kind, "At {}:").format(steps)


def read_omissions(metadata: Mapping[str, Any]) -> list[Omission]:
    """Return the notes in `metadata` on what was not recorded, skipping malformed ones."""
    stored, omissions = metadata.get(OMISSIONS_KEY), []
    for entry in stored[:MAX_OMISSIONS] if isinstance(stored, list) else ():
        with suppress(LookupError, OverflowError, TypeError, ValueError):
            numbers = [int(entry[name]) for name in ("first_step", "last_step", "count")]
            if all(0 <= number <= MAX_STEP for number in numbers):
                # Earlier releases stored the text of an exception as it was.
                text = redact_paths(redact_known_formats(to_one_line(entry["text"])))
                omissions.append(Omission(str(entry["kind"]), text, *numbers))
    return omissions


def is_version_1_2_or_later(metadata: Mapping[str, Any]) -> bool:
    return metadata.get(MINOR_VERSION_KEY) not in (None, 1)


def stores_series_late(metadata: Mapping[str, Any]) -> bool:
    """Return whether this run stores metrics measured at the start of a step one frame late."""
    return not is_version_1_2_or_later(metadata) or metadata.get(LATE_SERIES_KEY) is True


def unknown_counts(metadata: Mapping[str, Any]) -> list[str]:
    """Return which per-step counts (trades, collections) the simulation does not report."""
    unknown = metadata_names(metadata, UNKNOWN_COUNTS_KEY)
    return [name for name in ("trade_count", "collections") if name in unknown]


def to_one_line(text: object) -> str:
    """Return `text` as one line of printable characters, truncated if it is long."""
    whole = str(text)
    words = "".join(c if c.isprintable() else " " for c in whole[:_MAX_TEXT_LENGTH]).split()
    line = " ".join(words)
    return f"{line}…" if len(whole) > _MAX_TEXT_LENGTH else line
