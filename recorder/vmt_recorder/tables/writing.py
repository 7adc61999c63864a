"""Writing an imported run to its two files, whole or not at all."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from vmt_recorder.capture.destination import Destination
from vmt_recorder.capture.session import opening_metadata
from vmt_recorder.errors import file_errors
from vmt_recorder.model.capture import Capture
from vmt_recorder.model.omissions import IMPORTED_KEY
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.settings import RecordingSettings


class ImportedRun(NamedTuple):
    """A run that has been read and checked. `report` has lines that say how it was read."""

    metadata: dict[str, Any]
    captures: Iterator[Capture]
    level: RecordingLevel
    report: list[str]


def import_destination(stem: str | Path, *, overwrite: bool) -> Destination:
    """Return where to write `stem`.vmtplay and `stem`.vmtrec. Raise if that is not allowed."""
    settings = replace(RecordingSettings.from_environment(), debug=True, playback=True)
    destination = Destination.from_stem(stem, settings, "overwrite" if overwrite else "create")
    destination.check_writable()
    return destination


def write_run(run: ImportedRun, destination: Destination) -> Path:
    """Write a run, and return the path of its `.vmtplay`."""
    first = next(run.captures)
    metadata = run.metadata | opening_metadata(first) | {IMPORTED_KEY: True}
    # A `RecordingSession` would swallow write errors, time each step, and report the steps that a
    # table skips as omissions.
    with ExitStack() as stack:
        stack.enter_context(file_errors(destination.paths[-1], "write"))
        files = stack.enter_context(replace(destination, level=run.level).drafts("import")).open()
        writers = [stack.enter_context(writer) for writer in files.writers]
        for writer, file_metadata in files.paired_metadata(metadata, first.step).items():
            writer.record_metadata(file_metadata)
        for capture in chain([first], run.captures):
            for writer in writers:
                writer.record_capture(capture)
    return destination.paths[-1]
