"""The shipped lessons, and their covers."""

from importlib.resources import files
from pathlib import Path

from vmt_assets.themes import Theme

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
