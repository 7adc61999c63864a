"""What a click on some part of the picture asks for."""

from dataclasses import dataclass
from typing import Literal

from vmt_view.marks import Show as Show


@dataclass(frozen=True, slots=True)
class Press:
    """Do the action of this name."""

    action: str


@dataclass(frozen=True, slots=True)
class Scrub:
    """Seek along a time axis that runs from pixel `left` to pixel `right`."""

    left: int
    right: int
    first_step: int
    last_step: int

    def step_at(self, x: float) -> int:
        share = min(max((x - self.left) / max(self.right - self.left, 1), 0), 1)
        return self.first_step + round(share * (self.last_step - self.first_step))

    def x_of(self, step: float) -> int:
        share = (step - self.first_step) / max(self.last_step - self.first_step, 1)
        return self.left + round(min(max(share, 0), 1) * (self.right - self.left))


@dataclass(frozen=True, slots=True)
class Choose:
    """Pick a row of one of the start screen's lists."""

    column: int
    row: int


@dataclass(frozen=True, slots=True)
class Encode:
    """Colour and size agents by these; in the usual way, for None."""

    color_by: str | None
    size_by: str | None


@dataclass(frozen=True, slots=True)
class Answer:
    """Go to a row of "what if?" and, with a `direction`, turn it down or up."""

    key: str
    direction: Literal[-1, 0, 1] = 0


Command = Press | Show | Scrub | Choose | Encode | Answer
