"""The paths of the shipped lessons and their cover images."""

from importlib.resources import files
from pathlib import Path

from vmt_assets.themes import Theme

_LESSON_NAMES = (
    *("gains-from-trade", "edgeworth", "market", "supply-and-demand"),
    *("tax", "price-ceiling", "second-welfare-theorem", "commons"),
)


def shipped_lessons() -> dict[str, Path]:
    """Return the path of each shipped lesson by name, in course order."""
    folder = Path(str(files("vmt_assets") / "lessons"))
    return {name: folder / f"{name}.toml" for name in _LESSON_NAMES}


def cover_path(lesson: Path, theme: Theme) -> Path:
    """Return the path of a shipped lesson's cover image for `theme`."""
    return lesson.parent / "covers" / f"{lesson.stem}-{theme.name}.png"
