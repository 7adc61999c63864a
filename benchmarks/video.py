"""Benchmark video export: its speed against ffmpeg alone, a lesson's size, and its memory."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.measuring import in_turn, print_table, ratio, spread
from vmt_cli.live import BundledScenarios
from vmt_lessons.course import shipped_lessons
from vmt_lessons.lesson import Lesson, open_lesson
from vmt_view.playback.run_set import RunSet
from vmt_view.state.view import ViewState
from vmt_viewer.lessons.shots import LessonFilm
from vmt_viewer.video.export import encode, export, frames
from vmt_viewer.video.film import Clip, Film, Still
from vmt_viewer.video.output import VideoFiles

ROUNDS = 3
# Frames are kept in memory for ffmpeg alone, at 8 MB each.
SECONDS = 4

# Prints the most memory that it and its ffmpeg have held, each in kB.
_MEASURED_VMT = """
import atexit, resource, sys
from vmt_cli.main import vmt
whose, unit = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN), 1024 ** (sys.platform == "darwin")
atexit.register(lambda: print(*(resource.getrusage(who).ru_maxrss // unit for who in whose)))
vmt()
"""


@dataclass(frozen=True)
class Excerpt:
    film: Film
    start: float
    seconds: float

    def still(self, seconds: float) -> Still:
        return self.film.still(self.start + seconds)


def time_export(film: Film, folder: Path) -> list[dict[str, float]]:
    """Return each round's seconds for ffmpeg alone, when given every frame, and for the export."""
    output = VideoFiles.for_path(folder / "export.mp4", force=True)
    kind, count = output.format, output.frames_in(film.seconds)
    ready = [frame.copy() for frame in frames(film, output.size, count)]
    options = ["-vf", str(kind.conversion), *kind.picture.split(), "-y", "alone.mp4"]
    contenders = {
        "alone": lambda: encode(ready, output, options, folder),
        "export": lambda: export(film, output),
    }
    return [in_turn(contenders, 1) for _ in range(ROUNDS)]


def against_ffmpeg(name: str, parts: list[Film], folder: Path) -> list[object]:
    races = [time_export(part, folder) for part in parts]
    rounds = [
        {who: sum(each[who] for each in same_round) for who in ("alone", "export")}
        for same_round in zip(*races, strict=True)
    ]
    times = [spread((each[who] for each in rounds), ".1f") for who in ("alone", "export")]
    return [name, f"{sum(p.seconds for p in parts):.0f}", *times, ratio(rounds, "alone", "export")]


def demo(lesson: Lesson) -> RunSet:
    """Return the first lesson's run in which trade opens."""
    return lesson.file.recordings.open("trade")


def speed_rows(lesson: Lesson, folder: Path) -> Iterator[list[object]]:
    clip = Clip.from_range(demo(lesson), ViewState(), (180, 180 + 4 * SECONDS))
    yield against_ffmpeg("The demo at 1×, while it trades", [clip], folder)
    busiest = Excerpt(LessonFilm(lesson), lesson.scenes[-4].start, SECONDS)
    yield against_ffmpeg("Its lesson: a chart that fills the picture and grows", [busiest], folder)
    with open_lesson(shipped_lessons()["edgeworth"], BundledScenarios()) as other:
        scenes: list[Film] = [Excerpt(LessonFilm(other), s.start, s.seconds) for s in other.scenes]
        yield against_ffmpeg("The Edgeworth lesson, scene by scene", scenes, folder)


def size_rows(lesson: Lesson, folder: Path) -> Iterator[list[object]]:
    clip = Clip.from_range(
        demo(lesson), ViewState(), (0, lesson.runs.main.last_position), seconds=60
    )
    for name, film in (("The first lesson", LessonFilm(lesson)), ("All 400 steps as a clip", clip)):
        output, start = VideoFiles.for_path(folder / "whole.mp4", force=True), time.perf_counter()
        export(film, output)
        yield [
            name,
            f"{film.seconds:.0f}",
            f"{time.perf_counter() - start:.0f}",
            f"{output.path.stat().st_size / 1e6:.1f}",
        ]


def memory(run: Path, folder: Path) -> Iterator[list[object]]:
    for suffix in (".mp4", ".gif"):
        for seconds in (10, 60):
            options = ["-o", folder / f"{seconds}{suffix}", "--duration", str(seconds)]
            command = [sys.executable, "-c", _MEASURED_VMT, "video", run, "--size", "640x360"]
            said = subprocess.run([*command, *options], capture_output=True, check=True).stdout
            yield [suffix, seconds, *(round(int(kb) / 1000) for kb in said.split()[-2:])]


def main() -> None:
    path = shipped_lessons()["gains-from-trade"]
    with tempfile.TemporaryDirectory() as name, open_lesson(path, BundledScenarios()) as lesson:
        folder = Path(name)
        # First, because on Linux a child's peak starts from that of its parent.
        if sys.platform != "win32":
            headings = ("Format", "Seconds of video", "vmt, MB", "ffmpeg, MB")
            print_table("Peak memory at 640x360", headings, memory(demo(lesson).main.path, folder))
        headings = ("Film", "Its seconds", "ffmpeg alone, s", "Export, s", "Theirs over ours")
        print_table("Export as MP4 at 1080p", headings, speed_rows(lesson, folder))
        print_table(
            "Whole videos, MP4 at 1080p",
            ("Film", "Its seconds", "Seconds to render", "MB"),
            size_rows(lesson, folder),
        )


if __name__ == "__main__":
    main()
