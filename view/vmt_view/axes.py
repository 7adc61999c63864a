"""An axis: its range, its title, and round ticks for however much room there is."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from vmt_recorder.model.values import Floats

_SUFFIXES = ((1e9, "G"), (1e6, "M"), (1e3, "k"))
_SHORTENED_FROM = 10_000
_LONGEST_NAME = 16


@dataclass(frozen=True, slots=True)
class Axis:
    """From `start`, at the left or the bottom, to `end`. Counts and steps are `whole`.

    The `title` names the unit too. With no `colour`, the axis is a quiet grey. `names` label 0, 1,
    2 and so on in place of numbers; with an empty tuple of them, there are no ticks.
    """

    start: float
    end: float
    title: str = ""
    log: bool = False
    whole: bool = False
    colour: str | None = None
    names: tuple[str, ...] | None = None

    @classmethod
    def around(
        cls, low: float, high: float, title: str = "", *, log: bool = False, whole: bool = False
    ) -> Self:
        """An axis that holds these values, and starts and ends on round numbers."""
        if log:
            ticks = _ratios(low, high, (1, 2, 5) if high < low * 1e5 else (1,))
            low, high = max(t for t in ticks if t <= low), min(t for t in ticks if t >= high)
            return cls(*((low, high) if low < high else (low / 2, high * 2)), title, log=True)
        if high - low <= max(abs(high) * 1e-9, 1e-290):
            low, high = (min(low, 0), max(high, 0)) if abs(high) > 1e-290 else (0, 1)
        gap = next(_gaps((high - low) / 6, whole))
        start, end = math.floor(low / gap + 1e-9) * gap, math.ceil(high / gap - 1e-9) * gap
        return cls(start, end, title, whole=whole)

    @classmethod
    def of_names(cls, names: Sequence[str], title: str = "") -> Self:
        """A row for each name, from the top down."""
        short = (n if len(n) <= _LONGEST_NAME else n[: _LONGEST_NAME - 1] + "…" for n in names)
        return cls(len(names) - 0.5, -0.5, title, names=tuple(short))

    @property
    def caption(self) -> str:
        """The title as it is shown."""
        return f"{self.title} (log scale)" if self.log else self.title

    def share(self, values: Floats | float) -> Floats:
        """How far along the axis values lie, from 0 to 1."""
        if self.log:
            return np.asarray(np.log(values / self.start) / math.log(self.end / self.start))
        return np.asarray((values - self.start) / (self.end - self.start))

    def ticks(self, most: int) -> tuple[tuple[float, str], ...]:
        """Round values with their labels: no more than `most`, unless that is under two."""
        return _ticks(self, max(most, 2)) if self.names is None else tuple(enumerate(self.names))


@lru_cache(maxsize=256)
def _ticks(axis: Axis, most: int) -> tuple[tuple[float, str], ...]:
    low, high = sorted((axis.start, axis.end))
    choices = _log_choices(low, high) if axis.log else _even_choices(low, high, most, axis.whole)
    finer = [low, high]
    for values in choices:
        if len(values) <= most:
            break
        finer = values
    values = values if len(values) > 1 else [finer[0], finer[-1]]
    return tuple((value, _label(value, values, axis.log)) for value in values)


def _gaps(least: float, whole: bool) -> Iterator[float]:
    """Such as 1, 2, 5, 10 and 20, from `least` up."""
    least = max(least, 1) if whole else least
    power = math.floor(math.log10(least))
    gaps = (digit * 10.0**n for n in range(power, power + 4) for digit in (1, 2, 5))
    return (gap for gap in gaps if gap >= least * (1 - 1e-9))


def _even_choices(low: float, high: float, most: int, whole: bool) -> Iterator[list[float]]:
    for gap in _gaps((high - low) / (most + 2), whole):
        first, last = math.ceil(low / gap - 1e-9), math.floor(high / gap + 1e-9)
        yield [gap * n for n in range(first, last + 1)]


def _log_choices(low: float, high: float) -> Iterator[list[float]]:
    def within(*digits: float) -> list[float]:
        return [t for t in _ratios(low, high, digits) if low * 0.999 <= t <= high * 1.001]

    if high <= low * 5:
        yield within(1, 1.5, 2, 3, 4, 5, 7)
    yield within(1, 2, 5)
    powers = within(1)
    for every in range(1, len(powers) + 1):
        yield powers[::every]


def _ratios(low: float, high: float, digits: tuple[float, ...]) -> list[float]:
    powers = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 2)
    return [digit * 10.0**power for power in powers for digit in digits]


def _label(value: float, among: list[float], log: bool) -> str:
    size = abs(value) if log else max(map(abs, among))
    text = f"{value:,.12g}"
    if value and not 1e-4 <= size < 1e12:
        digits, power = f"{value:.11e}".split("e")
        text = f"{float(digits):.12g}e{int(power)}"
    elif value and size >= _SHORTENED_FROM:
        unit, suffix = next(each for each in _SUFFIXES if size >= each[0])
        text = f"{value / unit:.12g}{suffix}" if among[1] - among[0] >= unit / 100 or log else text
    return text.replace("-", "−")
