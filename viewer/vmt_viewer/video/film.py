"""What a video is made from, and the simplest such thing: a stretch of a run."""

from dataclasses import dataclass, replace
from typing import Protocol, Self

import pygame

from vmt_recorder.errors import RecordingError
from vmt_view.playback.run_set import RunSet
from vmt_view.state.clock import STEPS_PER_SECOND, Clock
from vmt_view.state.view import ViewState
from vmt_viewer.picture import draw

LONGEST_SECONDS = 7200
_LONGEST_UNASKED_SECONDS = 60


class Still(Protocol):
    """One picture. Equal stills paint the same, so a repeated one is painted only once."""

    def paint(self, surface: pygame.Surface) -> object: ...


class Film(Protocol):
    @property
    def seconds(self) -> float: ...

    def still(self, seconds: float) -> Still:
        """The picture at a time from 0 to `seconds`, asked for in any order."""


@dataclass(frozen=True, slots=True)
class RunStill:
    runs: RunSet
    view: ViewState

    def paint(self, surface: pygame.Surface) -> object:
        return draw(surface, self.runs, self.view)


@dataclass(frozen=True, slots=True)
class Clip:
    """A run at a steady pace from clock position `first` to `last`, which may be the earlier."""

    runs: RunSet
    view: ViewState
    first: int
    last: int
    seconds: float

    @classmethod
    def of(
        cls,
        runs: RunSet,
        view: ViewState,
        ends: tuple[int, int],
        *,
        seconds: float | None = None,
        speed: float | None = None,
    ) -> Self:
        """With neither `seconds` nor `speed`, it plays at 1×, or faster to end within a minute."""
        if speed is not None and not 0 < speed < float("inf"):
            raise RecordingError(f"A speed must be above 0, not {speed:g}. The usual pace is 1.")
        if seconds is None:
            seconds = max(abs(ends[1] - ends[0]), 1) / STEPS_PER_SECOND
            seconds = seconds / speed if speed else min(seconds, _LONGEST_UNASKED_SECONDS)
        if not 0 < seconds <= LONGEST_SECONDS:
            raise RecordingError(
                f"A video of {seconds:,g} seconds is out of range. Choose the steps and the pace "
                f"so that it lasts more than 0 and at most {LONGEST_SECONDS:,}."
            )
        bare = replace(view, controls=False, pointer=None)
        return cls(runs, bare, *ends, seconds)

    def still(self, seconds: float) -> RunStill:
        clock = Clock.crossing(self.first, self.last, self.seconds, seconds / self.seconds)
        return RunStill(self.runs, replace(self.view, clock=clock))
