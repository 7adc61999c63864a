"""The playback clock. Its position counts frames from 0, and is fractional between two."""

import math
from dataclasses import dataclass, replace
from typing import Self

STEPS_PER_SECOND = 4.0
"""The playback rate at speed 1×."""

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 100.0)


@dataclass(frozen=True, slots=True)
class Loop:
    """A range of frames that playback repeats, ends included. `last` is None until it is set."""

    first: int
    last: int | None = None


@dataclass(frozen=True, slots=True)
class Clock:
    """The position and speed of playback. `live` keeps it at the end of a growing run.

    A clock that merely catches up with a growing run waits there, and continues at its own speed.
    Methods take `last`, the position of the run's last frame.
    """

    position: float = 0.0
    playing: bool = False
    speed: float = 1.0
    reverse: bool = False
    loop: Loop | None = None
    live: bool = False

    @property
    def frame(self) -> int:
        """The index of the frame whose step is under way or has just ended."""
        return math.ceil(self.position)

    @property
    def is_fast(self) -> bool:
        """Whether playback is so fast that a label which lasts one step would only flicker."""
        return self.playing and self.speed > 2

    @classmethod
    def crossing(cls, first: int, last: int, seconds: float, fraction: float) -> Self:
        """Return a clock `fraction` of the way from frame `first` to `last`, taking `seconds`."""
        speed = abs(last - first) / seconds / STEPS_PER_SECOND
        return cls(first + (last - first) * fraction, playing=True, speed=speed)

    def seek(self, frame: int, last: int) -> Self:
        """Return the clock moved to `frame`, clamped to the run."""
        return replace(self, position=float(min(max(frame, 0), last)), live=False)

    def paused(self) -> Self:
        """Return the clock paused at the end of the current step."""
        return replace(self, position=float(self.frame), playing=False, live=False)

    def stepped(self, frames: int, last: int) -> Self:
        """Return the clock paused and moved by this many frames."""
        return self.paused().seek(self.frame + frames, last)

    def started(self, last: int, *, reverse: bool = False, growing: bool = False) -> Self:
        """Return the clock playing. At the end of the run, it restarts from the other end."""
        position = self.position
        if reverse and position <= 0:
            position = last
        elif not reverse and position >= last and not growing:
            position = 0
        return replace(self, position=position, playing=True, reverse=reverse, live=False)

    def with_speed_shifted(self, notches: int) -> Self:
        """Return the clock made faster or slower by this many entries of `SPEEDS`."""
        nearest = min(range(len(SPEEDS)), key=lambda index: abs(SPEEDS[index] - self.speed))
        return replace(self, speed=SPEEDS[min(max(nearest + notches, 0), len(SPEEDS) - 1)])

    def with_loop_marked(self) -> Self:
        """Return the clock with its loop started here, or ended here, or else cleared."""
        if self.loop is None:
            return replace(self, loop=Loop(self.frame))
        if self.loop.last is not None or self.loop.first == self.frame:
            return replace(self, loop=None)
        return replace(self, loop=Loop(*sorted((self.loop.first, self.frame))))

    def advanced(self, seconds: float, last: int, *, growing: bool = False) -> Self:
        """Return the clock after `seconds` of real time have passed."""
        if self.live:
            return replace(self, position=float(last), live=growing, playing=growing)
        if not self.playing:
            return self
        travel = seconds * self.speed * STEPS_PER_SECOND
        position = self.position + (-travel if self.reverse else travel)
        if self.loop and self.loop.last is not None:
            start, end = self.loop.first, self.loop.last
            if not start <= self.position <= end:
                return replace(self, position=float(end if self.reverse else start))
            return replace(self, position=start + (position - start) % (end - start))
        if self.reverse:
            return replace(self, position=max(position, 0.0), playing=position > 0)
        if position >= last:
            return replace(self, position=float(last), playing=growing)
        return replace(self, position=position)
