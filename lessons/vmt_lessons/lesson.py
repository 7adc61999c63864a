"""Loading a lesson from its file, and reloading it when the file changes."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

from vmt_assets.themes import THEMES, Theme
from vmt_lessons.cache import NO_CACHE, Cache
from vmt_lessons.folder import LessonFolder
from vmt_lessons.fonts import check_font, font_notices
from vmt_lessons.parsing import LessonErrors, ParsedLesson, parse_lesson
from vmt_lessons.recordings import LessonRecordings
from vmt_lessons.scenarios import ScenarioSource
from vmt_lessons.scene_building import build_scenes
from vmt_lessons.scenes import MAX_VIDEO_SECONDS, Scene, schedule_scenes
from vmt_lessons.schema import MAIN_RUN
from vmt_lessons.sound import Sound
from vmt_recorder.errors import RecordingError
from vmt_recorder.progress import Job, run_to_completion
from vmt_recorder.signatures import PLAYBACK_SUFFIX
from vmt_view.playback.run_set import RunSet
from vmt_view.state.view import ViewState


@dataclass(frozen=True, slots=True)
class Lesson:
    """A loaded lesson. `runs` holds its main run, and `voice` is a voice's name or model file."""

    file: "LessonFile"
    runs: RunSet
    scenes: list[Scene]
    narration: Sound | None
    voice: str
    warnings: tuple[str, ...]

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
        """The length of the lesson's scenes, or of its narration if that is longer."""
        return max(self.scenes[-1].end, self.narration.end if self.narration else 0)

    def scene_index(self, number: int) -> int:
        """Return the index in `scenes` of the first scene with this number."""
        if not 1 <= number <= (last := self.scenes[-1].number):
            raise RecordingError(f"{self.path} has no scene {number}. Choose from 1 to {last}.")
        return [scene.number for scene in self.scenes].index(number)

    def scenes_between(self, first: int, last: int) -> list[Scene]:
        """Return the scenes numbered `first` to `last`. Raise `RecordingError` if out of range."""
        start, _ = map(self.scene_index, (first, last))
        return [scene for scene in self.scenes[start:] if scene.number <= last]

    def excerpt(self, scenes: list[Scene]) -> Self:
        """Return a lesson of only these consecutive scenes, with their part of the narration."""
        start, scenes = scenes[0].start, schedule_scenes(scenes)
        narration = self.narration and self.narration.excerpt(start, scenes[-1].end)
        return replace(self, scenes=scenes, narration=narration)

    def outside_run_notices(self) -> list[str]:
        """Return a warning for each run from outside the lesson's folder, as it may be private."""
        paths = dict.fromkeys(self.file.recordings.outside_files)
        return [f"The lesson uses {path.resolve()}, which is outside its folder." for path in paths]

    def notices(self) -> list[str]:
        """Return the warnings for the user about the lesson, then about the runs that it shows."""
        check_words = partial(font_notices, file=self.scenes[0].view.font)
        run_sets = dict.fromkeys(scene.runs for scene in self.scenes)
        run_notices = (notice for runs in run_sets for notice in runs.notices(check_words))
        return [*self.warnings, *dict.fromkeys(run_notices)]


class LessonFile:
    """A lesson's file, which can be reloaded when it changes. `theme` overrides the file's own."""

    def __init__(
        self,
        path: Path,
        scenarios: ScenarioSource,
        theme: Theme | None = None,
        *,
        allow_outside_files: bool = False,
        cache: Cache = NO_CACHE,
    ) -> None:
        self.path, self._theme = path, theme
        self._folder = LessonFolder(path.parent, allow_outside_files)
        self.recordings = LessonRecordings(path, self._folder, scenarios, cache)
        self._watched: dict[Path, object] = {}

    @property
    def has_changed(self) -> bool:
        """Whether the lesson, or a file that it names, has been saved since `load` began."""
        is_saved = any(
            _modified_time_and_size(path) != version for path, version in self._watched.items()
        )
        return is_saved or self.recordings.is_stale

    def load(self) -> Job[Lesson]:
        """Load and check the whole lesson. A `RecordingError` has a line for each error."""
        folder, recordings, errors = self._folder, self.recordings, LessonErrors(self.path)
        self._watched = {self.path: _modified_time_and_size(self.path)}
        parsed = parse_lesson(self.path, errors)
        self._watched |= {
            path: _modified_time_and_size(path) for path in _named_files(parsed, folder)
        }
        top, font, narration, voice = parsed.top, None, None, parsed.top.voice
        if top.font is not None:
            with errors.catch("font"):
                check_font(file := str(folder.media_file(top.font)))
                font = file
        if top.narration is not None:
            with errors.catch("narration"):
                narration = Sound.from_file(folder.media_file(top.narration))
        if voice.lower().endswith(".onnx"):
            with errors.catch("voice"):
                voice = str(folder.locate_inside(top.voice))
                folder.locate_inside(f"{top.voice}.json")
        yield from recordings.prepare(parsed.runs, errors)
        if parsed.invalid_runs or len(recordings.paths) < len(parsed.runs):
            errors.raise_if_any()
        view = ViewState(theme=self._theme or THEMES[top.theme], font=font, text_size=top.text_size)
        scenes = build_scenes(parsed, folder, recordings, view, errors)
        errors.raise_if_any()
        warnings = tuple(recordings.overridden_setting_warnings(parsed.runs))
        return Lesson(self, recordings.open(MAIN_RUN), scenes, narration, voice, warnings)

    def close(self) -> None:
        self.recordings.close()


class LessonLoader:
    """Loads a lesson a little at a time, so that the window stays responsive.

    At the end, either `lesson` is set, or `problem` holds the error message.
    """

    def __init__(self, file: LessonFile) -> None:
        self.file, self._job = file, file.load()
        self.lesson: Lesson | None = None
        self.problem: str | None = None

    def advance(self) -> bool:
        """Load a little more of the lesson. Return True once loading has ended."""
        try:
            next(self._job)
            return False
        except StopIteration as end:
            self.lesson = end.value
        except RecordingError as error:
            self.problem = str(error)
        return True

    def cancel(self) -> None:
        self._job.close()


@contextmanager
def open_lesson(
    path: Path,
    scenarios: ScenarioSource,
    *,
    theme: Theme | None = None,
    allow_outside_files: bool = False,
    hide_names: bool = False,
    cache: Cache = NO_CACHE,
) -> Iterator[Lesson]:
    """Load a lesson for a `with` block. Afterwards, only `cache` has the runs that it recorded."""
    file = LessonFile(path, scenarios, theme, allow_outside_files=allow_outside_files, cache=cache)
    file.recordings.hides_names = hide_names
    with closing(file), closing(file.load()) as loading:
        yield run_to_completion(loading)


def _named_files(lesson: ParsedLesson, folder: LessonFolder) -> Iterator[Path]:
    """Yield the files that a lesson names, except those that it may not read."""
    runs = [run.scenario for run in lesson.runs.values()]
    stems = filter(None, (run.recording for run in lesson.runs.values()))
    runs += (stem + suffix for stem in stems for suffix in ("", PLAYBACK_SUFFIX))
    media = [lesson.top.font, lesson.top.narration]
    media += (name for scene in lesson.scenes for name in (scene.image, *scene.audio))
    for locate, names in ((folder.locate, runs), (folder.locate_inside, media)):
        for name in filter(None, names):
            with suppress(ValueError):
                yield locate(name)


def _modified_time_and_size(path: Path) -> object:
    with suppress(OSError, ValueError):
        status = path.stat()
        return status.st_mtime_ns, status.st_size
    return None
