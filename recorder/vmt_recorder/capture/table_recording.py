"""`record_table`, which writes a pandas table as a recording."""

from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from vmt_recorder.capture.destination import Destination
from vmt_recorder.capture.session import opening_metadata
from vmt_recorder.errors import RecordingError, file_errors, print_to_stderr
from vmt_recorder.model.omissions import UNKNOWN_COUNTS_KEY
from vmt_recorder.settings import RecordingSettings

if TYPE_CHECKING:
    from pandas import DataFrame


def record_table(
    table: "DataFrame", stem: str | Path, *, mode: Literal["create", "overwrite"] = "create"
) -> Path:
    """Record a table with a row for each agent at each step, and return the `.vmtplay` path.

    The columns `step` and `id` are required. `x` and `y` are positions, other numbers become
    attributes, and other text becomes states. Columns that are renamed or left out are reported on
    stderr. If `RecordingError` is raised, no file has been changed.
    """
    # Imported here because it imports pandas, which is slow to load.
    from vmt_recorder.hosts.table.reader import TableReader

    if mode not in ("create", "overwrite"):
        raise RecordingError(f'mode is {mode!r}. A table takes "create" or "overwrite".')
    settings = RecordingSettings.from_environment(level=TableReader.default_level)
    destination = Destination.from_stem(stem, replace(settings, debug=True, playback=True), mode)
    destination.check_writable()
    reader = TableReader(table)
    metadata = {**reader.metadata(), UNKNOWN_COUNTS_KEY: list(reader.unknown_counts)}
    captures = reader.captures()
    first = next(captures)
    metadata |= opening_metadata(first)
    # A `RecordingSession` would swallow write errors, time each step, and report the steps that a
    # table skips as omissions.
    with ExitStack() as stack:
        stack.enter_context(file_errors(destination.paths[-1], "write"))
        files = stack.enter_context(destination.drafts("table")).open()
        writers = [stack.enter_context(writer) for writer in files.writers]
        for writer, file_metadata in files.paired_metadata(metadata, first.step).items():
            writer.record_metadata(file_metadata)
        for capture in chain([first], captures):
            for writer in writers:
                writer.record_capture(capture)
    for message in reader.source.messages():
        print_to_stderr(message)
    return destination.paths[-1]
