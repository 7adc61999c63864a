"""Remove the names of a run's folders from a message that other people will see."""

import os
from pathlib import Path

from vmt_recorder.run.reader import RunReader
from vmt_recorder.wording import format_command


def without_run_folders(message: str, *runs: RunReader) -> str:
    """Return `message` with each path in the folders of `runs` shortened to its file name.

    An error names a file by its path, which often has the user's name in it. Use this before an
    error goes into a page or a video.
    """
    files = [file for run in runs for file in (run.playback, run.debug) if file is not None]
    folders = {Path(file.filepath).parent for file in files}
    folders |= {full for folder in folders for full in (folder.absolute(), folder.resolve())}
    prefixes = {f"{folder}{os.sep}" for folder in folders if folder.name}
    # A suggested command has the path in quotes, inside which an apostrophe is escaped.
    prefixes |= {format_command(f"{prefix} ")[1:-2] for prefix in prefixes}
    for prefix in sorted(prefixes, key=len, reverse=True):
        message = message.replace(prefix, "")
    return message
