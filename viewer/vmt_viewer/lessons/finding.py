"""Telling a lesson from a recording, and finding the shipped ones by name."""

from difflib import get_close_matches
from importlib.resources import files
from pathlib import Path

from vmt_assets.themes import Theme
from vmt_recorder.errors import RecordingError, tell
from vmt_recorder.run.files import resolve

_COURSE = (
    *("gains-from-trade", "edgeworth", "market", "supply-and-demand"),
    *("tax", "price-ceiling", "second-welfare-theorem", "commons"),
)


def shipped_lessons() -> dict[str, Path]:
    """In the order of the course."""
    folder = Path(str(files("vmt_assets") / "lessons"))
    return {name: folder / f"{name}.toml" for name in _COURSE}


def cover_of(lesson: Path, theme: Theme) -> Path:
    """The picture that stands for a shipped lesson."""
    return lesson.parent / "covers" / f"{lesson.stem}-{theme.name}.png"


def find_lesson(given: Path) -> Path | None:
    """The lesson file that a command's argument means, or None if it means a recording."""
    if given.suffix.lower() == ".toml":
        return given
    name, shipped = str(given).lower(), shipped_lessons()
    if (recording := resolve(given)).is_file():
        if name in shipped:
            tell(f"Using the recording {recording}. For the lesson, name {shipped[name]}.")
        return None
    if name not in shipped and (unended := Path(f"{given}.toml")).is_file():
        return unended
    if name not in shipped and (near := get_close_matches(name, shipped, n=1, cutoff=0.8)):
        raise RecordingError(f"There is no recording {given}. Did you mean the lesson {near[0]}?")
    return shipped.get(name)
