"""The scene: a view state and some words, which the window, a video and a web page all show."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from vmt_lessons.images import SlideImage
from vmt_lessons.schema import NoteTable
from vmt_lessons.sound import Sound
from vmt_view.playback.run_set import RunSet
from vmt_view.playback.viewed_run import ViewedRun
from vmt_view.state.staging import Staging
from vmt_view.state.view import ViewState

MAX_VIDEO_SECONDS = 7200
QUESTION_PAUSE_SECONDS = 4
DISSOLVE_SECONDS = 0.4
_LAYER_SECONDS, _MAX_LAYERS_SECONDS = 2, 4
_PAUSE_AFTER_SOUND_SECONDS = 0.5


class TitleCard(NamedTuple):
    title: str
    subtitle: str


class Callout(NamedTuple):
    """A note (a label with an arrow), and its run: `side` 0 is the main run, 1 the compared."""

    note: NoteTable
    side: int


@dataclass(frozen=True, slots=True)
class Scene:
    """A scene of a lesson, which plays `view` from frame index `first` to `last`.

    `start` and `end` are seconds into the lesson, and the times of `sounds` count from `start`.
    `speech` is the text for a voice. A question and its answer are two scenes with one `number`.
    An answer keeps its `question` on the screen until its picture is complete. The steps take
    `play_seconds`, or else the whole scene.
    """

    number: int
    runs: RunSet
    view: ViewState
    first: int
    last: int
    callouts: tuple[Callout, ...] = ()
    card: TitleCard | None = None
    image: SlideImage | None = None
    speech: str = ""
    sounds: tuple[Sound, ...] = ()
    start: float = 0
    end: float = 0
    question: str = ""
    play_seconds: float | None = None

    @property
    def run(self) -> ViewedRun:
        """The scene's main run. `first` and `last` are indexes of its frames."""
        return self.runs.main

    @property
    def step_range(self) -> tuple[int, int]:
        """The steps at which the scene starts and ends."""
        return self.run.step_at(self.first), self.run.step_at(self.last)

    @property
    def final_view(self) -> ViewState:
        """The view state at the scene's last frame."""
        return self.view.at(self.last)

    @property
    def staging(self) -> Staging:
        """How the scene presents its view: the layout, highlights, equation and question."""
        return self.view.staging or Staging()

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @property
    def layer_times(self) -> tuple[float, float]:
        """The seconds at which the new layers start and stop being drawn in."""
        start, count = min(DISSOLVE_SECONDS, self.seconds / 10), len(self.view.reveal.entering)
        return start, start + min(_LAYER_SECONDS * count, _MAX_LAYERS_SECONDS, self.seconds / 2)

    @property
    def notes_start(self) -> float:
        """The second at which the notes arrive: after the new layers, and any steps that end."""
        return max(self.layer_times[1], self.play_seconds or 0)

    @property
    def words_start(self) -> float:
        """The second at which the scene's own words appear, and any voice begins."""
        return self.notes_start if self.question else 0

    @property
    def is_slide(self) -> bool:
        """Whether the scene is a title card or an image, and not a picture of the run."""
        return bool(self.card or self.image)

    @property
    def words(self) -> str:
        """The text of the scene's title card, or else of its caption."""
        return "\n".join(filter(None, self.card)) if self.card else self.view.caption or ""


def schedule_scenes(scenes: Iterable[Scene]) -> list[Scene]:
    """Time the scenes to follow one another from second 0, each long enough for its sounds."""
    scheduled, start = [], 0.0
    for scene in scenes:
        pause = QUESTION_PAUSE_SECONDS if scene.staging.asks else _PAUSE_AFTER_SOUND_SECONDS
        sound_seconds = max((sound.end + pause for sound in scene.sounds), default=0)
        end = round(start + max(scene.seconds, sound_seconds), 3)
        scheduled.append(replace(scene, start=start, end=end))
        start = end
    return scheduled


def describe_steps(first: int, last: int) -> str:
    return f"step {first:,}" if first == last else f"steps {first:,} to {last:,}"
