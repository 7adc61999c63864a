"""Linking the two files of a run through a shared id and each other's relative path."""

import os
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from vmt_recorder.formats.file_writer import FileWriter


def paired_metadata(
    writers: Sequence[FileWriter], metadata: Mapping[str, Any], step: int
) -> dict[FileWriter, dict[str, Any]]:
    """Return the metadata that each file should be given when recording starts at `step`.

    Nothing is written. Raises `RecordingError` if a file holds a run that cannot continue there.
    """
    run_id = next((writer.run_id for writer in writers if writer.run_id), uuid.uuid4().hex)
    paired = {}
    for writer in writers:
        writer.check_continuation({**metadata, "run_id": run_id}, step)
        paired[writer] = {**(metadata if writer.last_step is None else {}), "run_id": run_id}
        for other in writers:
            # On Windows there is no relative path between two drives.
            with suppress(ValueError):
                if other is not writer:
                    relative = os.path.relpath(other.filepath, Path(writer.filepath).parent)
                    paired[writer]["companion"] = Path(relative).as_posix()
    return paired
