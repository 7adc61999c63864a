"""The shipped lessons, and finding the lesson that a command-line argument names."""

from difflib import get_close_matches
from importlib.resources import files
from pathlib import Path

from vmt_assets.themes import Theme
from vmt_recorder.errors import RecordingError, print_to_stderr
from vmt_recorder.run import resolve_run_path

_LESSON_NAMES = (
    *("comparative-advantage", "gains-from-trade", "supply-and-demand", "elasticity", "tax"),
    *("price-ceiling", "minimum-wage", "tariff", "externality", "commons", "monopoly"),
    *("edgeworth", "market", "second-welfare-theorem"),
)


def shipped_lessons() -> dict[str, Path]:
    """Return the path of each shipped lesson by name, in course order."""
    folder = Path(str(files("vmt_assets") / "lessons"))
    return {name: folder / f"{name}.toml" for name in _LESSON_NAMES}


def cover_path(lesson: Path, theme: Theme) -> Path:
    """Return the path of a shipped lesson's cover image for `theme`."""
    return lesson.parent / "covers" / f"{lesson.stem}-{theme.name}.png"


def find_lesson(argument: Path) -> Path | None:
    """Return the lesson file that a command's argument names, or None if it names a recording."""
    if argument.suffix.lower() == ".toml":
        return argument
    name = str(argument).lower()
    shipped = shipped_lessons().get(name)
    if (recording := resolve_run_path(argument)).is_file():
        if shipped:
            print_to_stderr(f"Using the recording {recording}. For the lesson, name {shipped}.")
        return None
    if shipped:
        return shipped
    if (with_suffix := Path(f"{argument}.toml")).is_file():
        return with_suffix
    for similar in get_close_matches(name, _LESSON_NAMES, n=1, cutoff=0.8):
        raise RecordingError(
            f"There is no recording {argument}. Did you mean the lesson {similar}?"
        )
    return None
