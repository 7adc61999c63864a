"""Telling a lesson from a recording. It imports no viewer, which sharing a run does not need."""

from difflib import get_close_matches
from pathlib import Path

from vmt_assets.course import shipped_lessons
from vmt_recorder.errors import RecordingError, print_to_stderr
from vmt_recorder.run import resolve_run_path


def find_lesson(given: Path) -> Path | None:
    """The lesson file that a command's argument means, or None if it means a recording."""
    if given.suffix.lower() == ".toml":
        return given
    name, shipped = str(given).lower(), shipped_lessons()
    if (recording := resolve_run_path(given)).is_file():
        if name in shipped:
            print_to_stderr(
                f"Using the recording {recording}. For the lesson, name {shipped[name]}."
            )
        return None
    if name not in shipped and (unended := Path(f"{given}.toml")).is_file():
        return unended
    if name not in shipped and (near := get_close_matches(name, shipped, n=1, cutoff=0.8)):
        raise RecordingError(f"There is no recording {given}. Did you mean the lesson {near[0]}?")
    return shipped.get(name)
