"""From saving a lesson to seeing the change in its window, against opening the lesson anew."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.measuring import print_table, ratio, spread
from vmt_cli.live import BundledScenarios
from vmt_lessons.course import shipped_lessons
from vmt_viewer.window.app import App

ROUNDS = 3


def seconds_until(app: App, condition: Callable[[], object]) -> float:
    """Run the window's loop at its idle rate, and return the seconds until `condition` holds."""
    start = then = time.perf_counter()
    while not condition():
        time.sleep(0.025)
        now = time.perf_counter()
        app.turn(now - then)
        then = now
    return time.perf_counter() - start


def one_round(shipped: Path, path: Path) -> dict[str, float]:
    """Time opening a lesson, and then seeing an edit to the first caption."""
    path.write_text(text := shipped.read_text(encoding="utf-8"), encoding="utf-8")
    app = App(BundledScenarios())
    app.show((1920, 1080))
    try:
        app.open_file(path)
        opening = seconds_until(app, lambda: app.lesson)
        while not app.lesson.view.caption:
            app.lesson.key("PgDn")
            app.turn(60)
        path.write_text(text.replace('caption = "', 'caption = "Look: ', 1), encoding="utf-8")
        return {
            "open": opening,
            "save": seconds_until(app, lambda: app.lesson.view.caption.startswith("Look")),
        }
    finally:
        app.close()


def rows(folder: Path) -> Iterator[list[object]]:
    for name, shipped in shipped_lessons().items():
        rounds = [one_round(shipped, folder / "lesson.toml") for _ in range(ROUNDS)]
        times = (spread(each[what] for each in rounds) for what in ("open", "save"))
        yield [name, *times, ratio(rounds, "save", "open")]


if __name__ == "__main__":
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    with tempfile.TemporaryDirectory() as name:
        headings = "Lesson", "To open, s", "From saving to seeing, s", "Saving over opening"
        print_table("Writing a lesson at 1080p", headings, rows(Path(name)))
