"""Telling a lesson from a recording, and finding the shipped ones by name."""

from difflib import get_close_matches
from importlib.resources import files
from pathlib import Path

from vmt_recorder.errors import RecordingError, tell
from vmt_recorder.run.files import resolve


def shipped_lessons() -> dict[str, Path]:
    folder = Path(str(files("vmt_assets") / "lessons"))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def find_lesson(given: Path) -> Path | None:
    """The lesson file that a command's argument means, or None if it means a recording."""
    if given.suffix.lower() == ".toml":
        return given
    name, shipped = str(given).lower(), shipped_lessons()
    if (recording := resolve(given)).is_file():
        if name in shipped:
            tell(f"Using the recording {recording}. For the lesson, name {shipped[name]}.")
        return None
    if name not in shipped and (near := get_close_matches(name, shipped, n=1, cutoff=0.8)):
        raise RecordingError(f"There is no recording {given}. Did you mean the lesson {near[0]}?")
    return shipped.get(name)
