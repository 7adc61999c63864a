"""A lesson, and the file that it is loaded from, again and again while it is being written."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from vmt_assets.themes import THEMES, Theme
from vmt_recorder.errors import RecordingError
from vmt_recorder.progress import Job, run_to_completion
from vmt_recorder.signatures import PLAYBACK_SUFFIX
from vmt_view.playback.run_set import RunSet
from vmt_view.state.view import ViewState
from vmt_viewer.lessons.folder import LessonFolder
from vmt_viewer.lessons.reading import Faults, LessonScript
from vmt_viewer.lessons.recordings import Recordings
from vmt_viewer.lessons.resolving import resolve_scenes
from vmt_viewer.lessons.scenes import Scene, in_sequence
from vmt_viewer.lessons.script import MAIN
from vmt_viewer.lessons.shots import Shot, shot_of
from vmt_viewer.narration.track import Sound
from vmt_viewer.paint.fonts import check_font
from vmt_viewer.panels.notices import all_notices
from vmt_viewer.scenarios import ScenarioSource
from vmt_viewer.video.film import MAX_VIDEO_SECONDS


@dataclass(frozen=True, slots=True)
class Lesson:
    """A film of scenes. If its narration outlasts them, their last picture stays to its end.

    `runs` is its main run. `voice` is a voice's name, or the path of its model. `doubts` are
    about what its file says, but may not mean.
    """

    file: "LessonFile"
    runs: RunSet
    scenes: list[Scene]
    narration: Sound | None
    voice: str
    doubts: tuple[str, ...]

    def __post_init__(self) -> None:
        if self.seconds > MAX_VIDEO_SECONDS:
            raise RecordingError(
                f"{self.path}: it lasts over {MAX_VIDEO_SECONDS:,} seconds; split it in two."
            )

    @property
    def path(self) -> Path:
        return self.file.path

    @property
    def seconds(self) -> float:
        return max(self.scenes[-1].end, self.narration.end if self.narration else 0)

    def still(self, seconds: float) -> Shot:
        rank = bisect_right(self.scenes, seconds, key=lambda scene: scene.start) - 1
        scene = self.scenes[rank]
        earlier = Shot.ending(self.scenes[rank - 1]) if rank else None
        return shot_of(scene, seconds - scene.start, earlier)

    def rank_of(self, number: int) -> int:
        """Where the scene that has this number in the file starts among `scenes`."""
        if not 1 <= number <= (last := self.scenes[-1].number):
            raise RecordingError(f"{self.path} has no scene {number}. Choose from 1 to {last}.")
        return next(rank for rank, scene in enumerate(self.scenes) if scene.number == number)

    def between(self, first: int, last: int) -> list[Scene]:
        """The scenes with these numbers, and those between."""
        start, _ = map(self.rank_of, (first, last))
        return [scene for scene in self.scenes[start:] if scene.number <= last]

    def part(self, scenes: list[Scene]) -> Self:
        """Some of its scenes in a row, with their part of the narration."""
        start, scenes = scenes[0].start, in_sequence(scenes)
        narration = self.narration and self.narration.part(start, scenes[-1].end)
        return replace(self, scenes=scenes, narration=narration)

    def outside_runs(self) -> list[str]:
        """A sentence for each run from outside its folder, for whoever is about to publish it."""
        paths = dict.fromkeys(self.file.recordings.outside)
        return [f"The lesson uses {path.resolve()}, which is outside its folder." for path in paths]

    def notices(self) -> list[str]:
        """Its doubts, and what its runs lack."""
        sets, view = dict.fromkeys(scene.runs for scene in self.scenes), self.scenes[0].view
        return [
            *self.doubts,
            *dict.fromkeys(each for runs in sets for each in all_notices(runs, view)),
        ]


class LessonFile:
    """A lesson's file, which can be loaded again when it changes.

    `theme` overrides the file's own. `allow_outside_files` is the user's permission for the lesson
    to read files outside its folder.
    """

    def __init__(
        self,
        path: Path,
        scenarios: ScenarioSource,
        theme: Theme | None = None,
        *,
        allow_outside_files: bool = False,
    ) -> None:
        self.path, self._theme = path, theme
        self._folder = LessonFolder(path.parent, allow_outside_files)
        self.recordings = Recordings(path, self._folder, scenarios)
        self._watched: dict[Path, object] = {}

    @property
    def changed(self) -> bool:
        """Whether it, or a file that it names, has been saved since `load` began."""
        saved = any(_version(path) != version for path, version in self._watched.items())
        return saved or self.recordings.stale

    def load(self) -> Job[Lesson]:
        """Check it whole. A `RecordingError` lists all that is wrong, a line for each."""
        path, folder, faults = self.path, self._folder, Faults(self.path)
        self._watched = {path: _version(path)}
        script = LessonScript.read(path, faults)
        self._watched |= {each: _version(each) for each in _files_of(folder, script)}
        heading, font, narration, voice = script.heading, None, None, script.heading.voice
        with faults.at("font"):
            if heading.font is not None:
                check_font(file := str(folder.media_file(heading.font)))
                font = file
        with faults.at("narration"):
            if heading.narration is not None:
                narration = Sound.of(folder.media_file(heading.narration))
        with faults.at("voice"):
            if voice.lower().endswith(".onnx"):
                voice = str(folder.locate_inside(heading.voice))
                folder.locate_inside(f"{heading.voice}.json")
        yield from self.recordings.prepare(script, faults)
        if script.unsound or len(self.recordings.paths) < len(script.runs):
            faults.raise_any()
        theme = self._theme or THEMES[heading.theme]
        look = ViewState(theme=theme, font=font, text_size=heading.text_size)
        scenes = resolve_scenes(folder, script, self.recordings, look, faults)
        faults.raise_any()
        doubts = tuple(self.recordings.undone(script))
        return Lesson(self, self.recordings.viewed(MAIN), scenes, narration, voice, doubts)

    def close(self) -> None:
        self.recordings.close()


@contextmanager
def open_lesson(
    path: Path,
    scenarios: ScenarioSource,
    *,
    theme: Theme | None = None,
    allow_outside_files: bool = False,
) -> Iterator[Lesson]:
    """Scenarios and forks are recorded to temporary folders, which last as long as the block."""
    file = LessonFile(path, scenarios, theme, allow_outside_files=allow_outside_files)
    with closing(file), closing(file.load()) as loading:
        yield run_to_completion(loading)


def _files_of(folder: LessonFolder, script: LessonScript) -> Iterator[Path]:
    """The files to watch for changes. A file that the lesson may not read is not watched either."""
    runs = [run.scenario for run in script.runs.values()]
    stems = filter(None, (run.recording for run in script.runs.values()))
    runs += (stem + suffix for stem in stems for suffix in ("", PLAYBACK_SUFFIX))
    media = [script.heading.font, script.heading.narration]
    media += (name for scene in script.scenes for name in (scene.image, *scene.audio))
    for locate, names in ((folder.locate, runs), (folder.locate_inside, media)):
        for name in filter(None, names):
            with suppress(ValueError):
                yield locate(name)


def _version(path: Path) -> object:
    with suppress(OSError, ValueError):
        status = path.stat()
        return status.st_mtime_ns, status.st_size
    return None
