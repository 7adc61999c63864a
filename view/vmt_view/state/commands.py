"""The commands that a click on some part of the picture can give."""

from dataclasses import dataclass
from typing import Literal

from vmt_view.marks import Show as Show

Channel = Literal["color_by", "size_by", "x", "y"]
"""A field of the view state that names a feature of the agents."""


@dataclass(frozen=True, slots=True)
class Press:
    """A command to perform the named action, as its key would."""

    action: str


@dataclass(frozen=True, slots=True)
class Scrub:
    """A command to seek along a time axis that runs from pixel `left` to pixel `right`."""

    left: int
    right: int
    first_step: int
    last_step: int

    def step_at(self, x: float) -> int:
        """Return the step at pixel `x` of the time axis, clamped to its ends."""
        fraction = min(max((x - self.left) / max(self.right - self.left, 1), 0), 1)
        return self.first_step + round(fraction * (self.last_step - self.first_step))

    def x_of(self, step: float) -> int:
        """Return the pixel at which `step` lies on the time axis."""
        fraction = (step - self.first_step) / max(self.last_step - self.first_step, 1)
        return self.left + round(min(max(fraction, 0), 1) * (self.right - self.left))


@dataclass(frozen=True, slots=True)
class Choose:
    """A command to pick a row in one of the start screen's lists."""

    column: int
    row: int


@dataclass(frozen=True, slots=True)
class SetEncoding:
    """A command to show the named feature as colour, size or an axis. None means the default."""

    channel: Channel
    name: str | None


@dataclass(frozen=True, slots=True)
class EditRow:
    """A command to focus a row of a form and, with a `direction`, adjust it."""

    key: str
    direction: Literal[-1, 0, 1] = 0


@dataclass(frozen=True, slots=True)
class SetRow:
    """A command to focus a row of a form and give it a value."""

    key: str
    value: str


@dataclass(frozen=True, slots=True)
class OpenSection:
    """A command to open one section of the code that ran, by its key. An empty key folds all."""

    key: str


FOCUS_KEYS = {"↑": -1, "↓": 1, "Shift+Tab": -1, "Tab": 1}
"""The keys that move the focus of a form, and by how many rows."""

Command = Press | Show | Scrub | Choose | SetEncoding | EditRow | SetRow | OpenSection
