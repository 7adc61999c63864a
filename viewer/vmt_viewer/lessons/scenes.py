"""A lesson's scenes as they are played: each with its run, its view, its time and its sound."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from vmt_view.playback.run_set import RunSet
from vmt_view.playback.viewed_run import ViewedRun
from vmt_view.state.view import ViewState
from vmt_viewer.lessons.script import Note
from vmt_viewer.narration.track import Sound

PAUSE_SECONDS = 4
"""For how long a video lets its audience think about a question."""
_BREATH_SECONDS = 0.5


class TitleCard(NamedTuple):
    title: str
    subtitle: str


class Image(NamedTuple):
    """A picture file, as it was when it was last `changed`."""

    path: Path
    changed: int


class Callout(NamedTuple):
    """A note, and which of the scene's runs it is about."""

    note: Note
    side: int


@dataclass(frozen=True, slots=True)
class Scene:
    """From second `start` to `end`, `view` is played from clock position `first` to `last`.

    A question and its answer are two of these, with the one `number`. `speech` is what a voice
    would say. The times of its `sounds` count from its own start.
    """

    number: int
    start: float
    end: float
    first: int
    last: int
    runs: RunSet
    view: ViewState
    card: TitleCard | None = None
    image: Image | None = None
    callouts: tuple[Callout, ...] = ()
    speech: str = ""
    sounds: tuple[Sound, ...] = ()

    @property
    def run(self) -> ViewedRun:
        """The main run, whose frames `first` and `last` count."""
        return self.runs.main

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @property
    def asks(self) -> bool:
        return self.view.staging is not None and self.view.staging.asks

    @property
    def words(self) -> str:
        """Those of its card or its caption."""
        return "\n".join(filter(None, self.card)) if self.card else self.view.caption or ""


def in_sequence(scenes: Iterable[Scene]) -> list[Scene]:
    """One after the other from second 0, each made long enough for its sound."""
    timed, start = [], 0.0
    for scene in scenes:
        after = PAUSE_SECONDS if scene.asks else _BREATH_SECONDS
        heard = max((sound.end + after for sound in scene.sounds), default=0)
        end = round(start + max(scene.seconds, heard), 3)
        timed.append(replace(scene, start=start, end=end))
        start = end
    return timed
