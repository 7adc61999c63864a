"""Films, which are what a video is made from, and the simplest film: a clip of a run."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Protocol, Self

import pygame

from vmt_lessons.scenes import MAX_VIDEO_SECONDS
from vmt_recorder.errors import RecordingError
from vmt_view.playback.run_set import RunSet
from vmt_view.state.clock import STEPS_PER_SECOND, Clock
from vmt_view.state.view import ViewState
from vmt_viewer.picture import draw

_TABLE_SECONDS = 6
_MAX_DEFAULT_SECONDS = 60

Motion = Literal["occasional", "constant", "dissolve"]
"""How a segment's pictures change. What is seen only briefly may be encoded more coarsely."""


class Still(Protocol):
    """One picture of a film. Equal stills look the same, so a repeated one is painted once."""

    def paint(self, surface: pygame.Surface) -> object: ...


class Film(Protocol):
    """Pictures over time. It is a dataclass, whose fields decide all that the pictures show."""

    def still(self, seconds: float) -> Still:
        """Return the picture this many seconds from the start. Times may come in any order."""


@dataclass(frozen=True, slots=True)
class Segment:
    """A part of a video that is encoded by itself: a film's pictures at `times`.

    The video has only the first `shown` of them.
    """

    film: Film
    times: Sequence[float]
    shown: int
    motion: Motion = "occasional"

    def stills(self) -> Iterator[Still]:
        return map(self.film.still, self.times)


def nearest_frame(seconds: float, fps: int) -> int:
    """Convert a time to the nearest video frame number, rounding an exact half upwards."""
    # `round` would settle a tie by the frame's parity, or by an error in the last decimal place.
    return math.floor(round(seconds * fps, 6) + 0.5)


def count_frames(seconds: float, fps: int) -> int:
    """Return how many frames a video of this length has, which is at least 1."""
    return max(nearest_frame(seconds, fps), 1)


def playing_seconds(frames: int, speed: float | None) -> float:
    """Return how long a run's frames take at `speed`, or else at 1× but at most a minute."""
    seconds = max(frames, 1) / STEPS_PER_SECOND
    return seconds / speed if speed else min(seconds, _MAX_DEFAULT_SECONDS)


@dataclass(frozen=True, slots=True)
class RunStill:
    """One picture of a run, or of two side by side, that can be painted on any surface."""

    runs: RunSet
    view: ViewState

    def paint(self, surface: pygame.Surface) -> object:
        return draw(surface, self.runs, self.view)


@dataclass(frozen=True, slots=True)
class Clip:
    """A film that plays runs steadily from clock position `first` to `last`, even backwards."""

    runs: RunSet
    view: ViewState
    first: int
    last: int
    seconds: float

    @classmethod
    def from_range(
        cls,
        runs: RunSet,
        view: ViewState,
        ends: tuple[int, int],
        *,
        seconds: float | None = None,
        speed: float | None = None,
    ) -> Self:
        """Return a clip between two clock positions, by default at 1× but at most a minute."""
        if speed is not None and not 0 < speed < float("inf"):
            raise RecordingError(f"A speed must be above 0, not {speed:g}. The usual pace is 1.")
        if seconds is None:
            seconds = playing_seconds(abs(ends[1] - ends[0]), speed)
        if not 0 < seconds <= MAX_VIDEO_SECONDS:
            raise RecordingError(
                f"A video of {seconds:,g} seconds is out of range. Choose the steps and the pace "
                f"so that it lasts more than 0 and at most {MAX_VIDEO_SECONDS:,}."
            )
        bare = replace(view, controls=False, pointer=None)
        return cls(runs, bare, *ends, seconds)

    def still(self, seconds: float) -> RunStill:
        """Return the clip's picture this many seconds from its start."""
        # A table of the outcome appears at the last step, and needs time to be read.
        has_table = self.view.staging and self.view.staging.table
        playing = self.seconds - (min(_TABLE_SECONDS, self.seconds / 3) if has_table else 0)
        clock = Clock.crossing(self.first, self.last, playing, min(seconds / playing, 1))
        return RunStill(self.runs, replace(self.view, clock=clock))

    def segments(self, fps: int) -> list[Segment]:
        """Return the clip as one segment, from its first picture to its last."""
        count = count_frames(self.seconds, fps)
        times = [self.seconds * (number / max(count - 1, 1)) for number in range(count)]
        return [Segment(self, times, count, "constant")]
