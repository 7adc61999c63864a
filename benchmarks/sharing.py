"""Benchmark `vmt share` and `show` against the last release, with start-up, and their pages' sizes.

Both sides are given the release's scenarios and lessons. Name some to time only those.
"""

import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.measuring import print_table, time_with_children
from benchmarks.release import TODAY, Source, last_release

HEADINGS = [
    "Release, s",
    "Today, s",
    "Release over today",
    "The same in processor time",
    "Release, MB",
    "Today, MB",
]
SHOW = "import sys, vmt_playback; print(len(vmt_playback.show(sys.argv[1])._repr_html_()))"
ROUNDS = 3


def share(source: Source, what: str, folder: Path) -> int:
    source.vmt("share", what, "-o", "page.html", "--force", cwd=folder)
    return (folder / "page.html").stat().st_size


def show(source: Source, what: str, folder: Path) -> int:
    return int(source.python("-c", SHOW, what, cwd=folder).split()[-1])


def rows(
    make_page: Callable[[Source, str, Path], int], names: list[str], release: Source, folder: Path
) -> Iterator[list[str]]:
    """Time the release once, since it is slow, between rounds of today's code."""
    for name in names:
        ours = [time_with_children(partial(make_page, TODAY, name, folder))]
        old_wall, old_used, old_size = time_with_children(partial(make_page, release, name, folder))
        ours += [
            time_with_children(partial(make_page, TODAY, name, folder)) for _ in range(ROUNDS - 1)
        ]
        wall, used, size = map(statistics.median, zip(*ours, strict=True))
        ratios = f"{old_wall / wall:.1f}×", f"{old_used / used:.1f}×" if used else "–"
        sizes = f"{old_size / 1e6:.1f}", f"{size / 1e6:.1f}"
        yield [f"`{Path(name).stem}`", f"{old_wall:.1f}", f"{wall:.1f}", *ratios, *sizes]


def main(wanted: list[str]) -> None:
    with last_release() as release, tempfile.TemporaryDirectory() as temporary:
        scenarios, lessons = (
            {name: path for name, path in shipped.items() if name in wanted or not wanted}
            for shipped in (release.scenarios, release.lessons)
        )
        folder, stems = Path(temporary), [f"runs/{name}" for name in scenarios]
        for name in scenarios:
            release.vmt("run", name, "-o", f"runs/{name}", cwd=folder)
        for title, make_page in (("`vmt share`", share), ("`show`", show)):
            print_table(title, ["Scenario", *HEADINGS], rows(make_page, stems, release, folder))
        table = rows(share, [*map(str, lessons.values())], release, folder)
        print_table("`vmt share` of a lesson", ["Lesson", *HEADINGS], table)


if __name__ == "__main__":
    main(sys.argv[1:])
