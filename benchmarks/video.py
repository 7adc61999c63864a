"""Time `vmt video` at 1080p against the last release: a lesson, each edit to it, and a clip.

`python -m benchmarks.video LESSON` measures another of the release's lessons than `tax`.
"""

import re
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.measuring import print_table, time_with_children
from benchmarks.release import TODAY, Source, last_release

CLIP = "--start", "150", "--end", "250", "--duration", "15"
HEADINGS = "Render", "Wall, s", "Processor, s", "MB", "Release over this: wall", "Processor"


class Render(NamedTuple):
    """What one command took, with its start-up and its subprocesses, and the size of its file."""

    wall_seconds: float
    processor_seconds: float
    megabytes: float

    def row(self, name: str, release: "Render | None" = None) -> list[object]:
        ratios = (
            [f"{old / new:.1f}×" for old, new in zip(release[:2], self[:2], strict=True)]
            if release
            else ["", ""]
        )
        return [name, *(f"{value:.1f}" for value in self), *ratios]


def render(source: Source, folder: Path, *arguments: str) -> Render:
    """Run `vmt video` in a folder, with a cache that belongs to the folder."""
    command = "video", *arguments, "-o", "video.mp4", "--force"
    *times, _ = time_with_children(
        lambda: source.vmt(*command, cwd=folder, VMT_CACHE_DIR=str(folder))
    )
    return Render(*times, (folder / "video.mp4").stat().st_size / 1e6)


def lesson_rows(release: Source, name: str, folder: Path) -> Iterator[list[object]]:
    """Yield a row for each kind of render. Every caption is edited, one render after another."""
    lesson, text = folder / "lesson.toml", release.lessons[name].read_text("utf-8")
    lesson.write_text(text, encoding="utf-8")
    old = render(release, folder, lesson.name)
    yield old.row("The release")
    yield render(TODAY, folder, lesson.name).row("With an empty cache", old)
    yield render(TODAY, folder, lesson.name).row("Again, with no edit", old)
    edits = []
    for caption in re.findall(r"^caption = .*", text, re.MULTILINE):
        # This also lengthens a scene that lasts as long as its words, and so moves all later ones.
        text = text.replace(caption, f"{caption[:11]}Look: {caption[11:]}")
        lesson.write_text(text, encoding="utf-8")
        edits.append(render(TODAY, folder, lesson.name))
    median = Render(*map(statistics.median, zip(*edits, strict=True)))
    yield median.row(f"After editing one caption: the median of {len(edits)}", old)
    yield min(edits).row("The quickest of those", old)
    yield max(edits).row("The slowest of those", old)
    (empty := folder / "today").mkdir()
    yield render(TODAY, empty, name).row("Today's lesson of that name, with an empty cache")


def clip_rows(release: Source, folder: Path) -> Iterator[list[object]]:
    release.vmt("run", "gains-from-trade", "-o", "demo", cwd=folder)
    old = render(release, folder, "demo", *CLIP)
    yield old.row("The release")
    yield render(TODAY, folder, "demo", *CLIP).row("Today", old)


def main(name: str = "tax") -> None:
    TODAY.compile()
    with last_release() as release, TemporaryDirectory() as folder:
        print_table(f"The lesson {name}", HEADINGS, lesson_rows(release, name, Path(folder)))
        title = "A clip of the demo, 15 s in which every frame differs"
        print_table(title, HEADINGS, clip_rows(release, Path(folder)))


if __name__ == "__main__":
    main(*sys.argv[1:])
