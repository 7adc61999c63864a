"""The steps and the length of a clip, as the fields of the "save" form hold them."""

import math
from dataclasses import dataclass
from typing import Self

from vmt_recorder.run import RunReader
from vmt_recorder.wording import plural

FIRST, LAST, SECONDS = "first", "last", "seconds"
"""The keys of the three fields."""
_MIN_SECONDS = 0.1
_MAX_SUGGESTED_SECONDS = 60
_CLICKS_ACROSS_RUN = 20


class FieldError(ValueError):
    """A value in a form is invalid. `key` names its field."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


@dataclass(frozen=True, slots=True)
class ClipSpan:
    """The first and last step of a clip, and how many seconds it lasts."""

    first_step: int
    last_step: int
    seconds: float


@dataclass(frozen=True, slots=True)
class TimeUnit:
    """The unit in which a range is typed: a step, or a market's period of `length` steps."""

    name: str
    length: int | None = None

    @classmethod
    def for_run(cls, run: RunReader) -> Self:
        market = run.market
        return cls(market.period_name, market.period) if market.period else cls("step")

    def starting_at(self, step: int) -> int:
        """Return the number of the unit that a clip plays first if it starts from `step`."""
        return step // self.length + 1 if self.length else step

    def containing(self, step: int) -> int:
        """Return the number of the unit that `step` belongs to."""
        return max(math.ceil(step / self.length), 1) if self.length else step

    def steps_of(self, number: int) -> tuple[int, int]:
        """Return the first and last step of the unit with this number."""
        if not self.length:
            return number, number
        return (number - 1) * self.length + 1, number * self.length


class ClipRange:
    """The texts of a clip's fields. A field that has not been edited follows `suggested`.

    So a loop keeps its exact steps, though it is shown in days, and the length follows the range.
    """

    def __init__(self, run: RunReader, suggested: ClipSpan, max_seconds: int) -> None:
        self._max_seconds = max_seconds
        self.unit, self._suggested = TimeUnit.for_run(run), suggested
        self._run_steps = run.first_step, run.last_step
        self.limits = self.unit.containing(run.first_step), self.unit.containing(run.last_step)
        """The numbers of the run's first and last unit."""
        self.edits: dict[str, str] = {}

    def text(self, key: str) -> str:
        """Return what a field shows."""
        if key in self.edits:
            return self.edits[key]
        if key == SECONDS:
            return f"{self._suggested_seconds():g}"
        last = self.unit.containing(self._suggested.last_step)
        return str(
            min(self.unit.starting_at(self._suggested.first_step), last) if key == FIRST else last
        )

    def adjust(self, key: str, direction: int) -> None:
        """Move a field's number down or up to the next round value, within its limits."""
        low, high = (1, self._max_seconds) if key == SECONDS else self.limits
        if not math.isfinite(value := _parse_number(self.text(key))):
            self.edits.pop(key)
            return
        if key == SECONDS:
            increment = 1 if value + direction / 2 < 10 else 5
        else:
            increment = 10 ** math.floor(math.log10(max((high - low) / _CLICKS_ACROSS_RUN, 1)))
        below = math.floor(value / increment) if direction > 0 else math.ceil(value / increment)
        self.edits[key] = str(min(max((below + direction) * increment, low), high))

    def steps(self) -> tuple[int, int]:
        """Return the first and last step. Raises `FieldError`."""
        first, last = self._suggested.first_step, self._suggested.last_step
        if FIRST in self.edits:
            first = max(self.unit.steps_of(self._unit_number(FIRST))[0], self._run_steps[0])
        if LAST in self.edits:
            last = min(self.unit.steps_of(self._unit_number(LAST))[1], self._run_steps[1])
        if first >= last:
            name = self.unit.name
            raise FieldError(
                LAST,
                f"There is nothing to play from {name} {self.text(FIRST)} to {name} "
                f"{self.text(LAST)}. Choose a later end, or an earlier start.",
            )
        return first, last

    def span(self) -> ClipSpan:
        """Return the clip's steps and length. Raises `FieldError`."""
        first, last = self.steps()
        if not _MIN_SECONDS <= (seconds := _parse_number(self.text(SECONDS))) <= self._max_seconds:
            raise FieldError(
                SECONDS, f"Type a length from {_MIN_SECONDS:g} to {self._max_seconds:,} seconds."
            )
        return ClipSpan(first, last, seconds)

    def _unit_number(self, key: str) -> int:
        number, (low, high) = _parse_number(self.edits[key]), self.limits
        if not (low <= number <= high and number.is_integer()):
            raise FieldError(
                key,
                f"This run has {plural(self.unit.name)} {low:,} to {high:,}. Type one of those.",
            )
        return int(number)

    def _suggested_seconds(self) -> float:
        """Return the length at the suggested pace, or less if a longer range would drag."""
        suggested = self._suggested
        try:
            first, last = self.steps()
        except FieldError:
            first, last = suggested.first_step, suggested.last_step
        ratio = (last - first) / max(suggested.last_step - suggested.first_step, 1)
        longest = min(max(suggested.seconds, _MAX_SUGGESTED_SECONDS), self._max_seconds)
        seconds = min(max(suggested.seconds * ratio, _MIN_SECONDS), longest)
        return round(seconds, 2 if seconds < 10 else 0)


def _parse_number(text: str) -> float:
    """Return the number that is typed, or NaN."""
    try:
        return float(text)
    except ValueError:
        return math.nan
