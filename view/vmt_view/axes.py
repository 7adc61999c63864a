"""A chart's axis: its range, its title, and round ticks that suit the available room."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from vmt_recorder.model import Floats
from vmt_recorder.run import ModelClock
from vmt_recorder.wording import abbreviate_names
from vmt_view.date_ticks import date_ticks

_SUFFIXES = ((1e9, "B"), (1e6, "M"), (1e3, "k"))
_MIN_ABBREVIATED = 10_000
_MAX_LETTERS = 16


@dataclass(frozen=True, slots=True)
class Axis:
    """An axis that runs from `start`, at the left or the bottom, to `end`.

    `title` includes the unit, and `whole` restricts ticks to integers. Without a `color` the axis
    is grey. `names` label 0, 1, 2 and so on in place of numbers; an empty tuple means no ticks.

    An axis of steps may have the model's `clock`. Values are still steps, but they are placed and
    labelled by their time. `times` is the range of time to show, if that is not the steps' own.
    """

    start: float
    end: float
    title: str = ""
    log: bool = False
    whole: bool = False
    color: str | None = None
    names: tuple[str, ...] | None = None
    clock: ModelClock | None = None
    times: tuple[float, float] | None = None

    @classmethod
    def covering(
        cls, low: float, high: float, title: str = "", *, log: bool = False, whole: bool = False
    ) -> Self:
        """Return an axis with round ends that covers `low` to `high`; integers if `whole`."""
        if log:
            ticks = _log_ticks(low, high, (1, 2, 5) if high < low * 1e5 else (1,))
            low, high = max(t for t in ticks if t <= low), min(t for t in ticks if t >= high)
            return cls(*((low, high) if low < high else (low / 2, high * 2)), title, log=True)
        if high - low <= max(abs(high) * 1e-9, 1e-290):
            low, high = (min(low, 0), max(high, 0)) if abs(high) > 1e-290 else (0, 1)
        spacing = next(_tick_spacings((high - low) / 6, whole))
        first, last = math.floor(low / spacing + 1e-9), math.ceil(high / spacing - 1e-9)
        return cls(first * spacing, last * spacing, title, whole=whole)

    @classmethod
    def categorical(cls, names: Sequence[str], title: str = "") -> Self:
        """Return a categorical axis with a row for each name, from the top down."""
        short = tuple(map(abbreviate_names(names, _MAX_LETTERS).__getitem__, names))
        return cls(len(names) - 0.5, -0.5, title, names=short)

    @property
    def caption(self) -> str:
        """The title, followed by "(log scale)" on a logarithmic axis."""
        return f"{self.title} (log scale)" if self.log and self.title else self.title

    @property
    def limits(self) -> tuple[float, float]:
        """The positions of the axis's start and end."""
        if self.clock is None:
            return self.start, self.end
        first, last = self.times or self.clock.time_at(np.array((self.start, self.end))).tolist()
        return first, last if last > first else first + max(1, abs(first) * 1e-6)

    def position(self, values: Floats | float) -> Floats:
        """Return `values` in the units that the ticks show: with a clock, the steps' times."""
        return np.asarray(values) if self.clock is None else self.clock.time_at(values)

    def fraction(self, values: Floats | float) -> Floats:
        """Return how far along the axis `values` lie, as fractions from 0 to 1."""
        if self.log:
            return np.asarray(np.log(values / self.start) / math.log(self.end / self.start))
        first, last = self.limits
        return np.asarray((self.position(values) - first) / (last - first))

    def value_at(self, fractions: Floats | float) -> Floats:
        """Return the values that lie these fractions of the way along the axis."""
        if self.log:
            first, last = math.log10(self.start), math.log10(self.end)
            return np.asarray(10 ** (first + np.asarray(fractions) * (last - first)))
        first, last = self.limits
        positions = first + np.asarray(fractions) * (last - first)
        return positions if self.clock is None else self.clock.step_at(positions)

    def ticks(self, max_count: int) -> tuple[tuple[float, str], ...]:
        """Return round positions with their labels: at most `max_count`, but at least two."""
        if self.names is not None:
            return tuple(enumerate(self.names))
        choose = _choose_ticks if self.clock is None else _choose_clock_ticks
        return choose(self, max(max_count, 2))


@lru_cache(maxsize=128)
def tick_fractions(axis: Axis, max_count: int) -> tuple[tuple[float, str], ...]:
    """Return an axis's ticks as fractions of the way along it, with their labels."""
    scale = axis if axis.clock is None else Axis(*axis.limits)
    return tuple((float(scale.fraction(at)), text) for at, text in axis.ticks(max_count))


@lru_cache(maxsize=32)
def _choose_clock_ticks(axis: Axis, max_count: int) -> tuple[tuple[float, str], ...]:
    """Return round times or dates, with their labels."""
    clock, (first, last) = axis.clock, axis.limits
    assert clock is not None
    if clock.is_date:
        return date_ticks(clock, first, last, max_count)
    ticks = _choose_ticks(Axis(first, last, whole=clock.is_whole), max_count)
    # Four digits may be a year.
    return tuple((at, text.replace(",", "") if abs(at) < 10_000 else text) for at, text in ticks)


@lru_cache(maxsize=256)
def _choose_ticks(axis: Axis, max_count: int) -> tuple[tuple[float, str], ...]:
    """Return the value and label of the finest round ticks that number at most `max_count`."""
    low, high = finer = sorted((axis.start, axis.end))
    for values in _log_tick_sets(low, high) if axis.log else _linear_tick_sets(axis, max_count):
        if len(values) <= max_count:
            break
        finer = values
    values = values if len(values) > 1 else [finer[0], finer[-1]]
    return tuple((value, format_tick(value, values, axis.log)) for value in values)


def _tick_spacings(minimum: float, whole: bool) -> Iterator[float]:
    """Yield round tick spacings such as 1, 2, 5, 10 and 20, from `minimum` up."""
    minimum = max(minimum, 1) if whole else minimum
    power = math.floor(math.log10(minimum))
    spacings = (digit * 10.0**n for n in range(power, power + 4) for digit in (1, 2, 5))
    return (spacing for spacing in spacings if spacing >= minimum * (1 - 1e-9))


def _linear_tick_sets(axis: Axis, max_count: int) -> Iterator[list[float]]:
    """Yield candidate lists of evenly spaced ticks, from the finest to the coarsest."""
    low, high = sorted((axis.start, axis.end))
    for spacing in _tick_spacings((high - low) / (max_count + 2), axis.whole):
        first, last = math.ceil(low / spacing - 1e-9), math.floor(high / spacing + 1e-9)
        yield [spacing * n for n in range(first, last + 1)]


def _log_tick_sets(low: float, high: float) -> Iterator[list[float]]:
    """Yield candidate lists of ticks for a log axis, from the finest to the coarsest."""

    def within(*digits: float) -> list[float]:
        return [t for t in _log_ticks(low, high, digits) if low * 0.999 <= t <= high * 1.001]

    if high <= low * 5:
        yield within(1, 1.5, 2, 3, 4, 5, 7)
    yield within(1, 2, 5)
    powers = within(1)
    for stride in range(1, len(powers) + 1):
        yield powers[::stride]


def _log_ticks(low: float, high: float, digits: tuple[float, ...]) -> list[float]:
    """Return each digit times each power of ten, from below `low` to above `high`."""
    powers = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 2)
    return [digit * 10.0**power for power in powers for digit in digits]


def format_tick(value: float, ticks: list[float], log: bool) -> str:
    """Return a tick's label, abbreviated (as in "20k") if that suits the axis's other `ticks`."""
    size = abs(value) if log else max(map(abs, ticks))
    text = f"{value:,.12g}"
    if value and not 1e-4 <= size < 1e12:
        digits, power = f"{value:.11e}".split("e")
        text = f"{float(digits):.12g}e{int(power)}"
    elif value and size >= _MIN_ABBREVIATED:
        unit, suffix = next(each for each in _SUFFIXES if size >= each[0])
        text = f"{value / unit:.12g}{suffix}" if ticks[1] - ticks[0] >= unit / 100 or log else text
    return text.replace("-", "−")
