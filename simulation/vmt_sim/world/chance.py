"""Random draws, all made from `random()`, whose stream is the same in every Python version."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

_Item = TypeVar("_Item")


class RandomSource(Protocol):
    """A `random.Random`, a NumPy `Generator`, or the like."""

    def random(self) -> float:
        """Give a number from 0 up to, but not including, 1."""
        ...


def pick(rng: RandomSource, choices: range) -> int:
    """Draw one of some whole numbers."""
    return choices[int(rng.random() * len(choices))]


def shuffled(rng: RandomSource, items: Sequence[_Item]) -> list[_Item]:
    """Give the items in a random order."""
    return sorted(items, key=lambda _: rng.random())


def draw_parameter(rng: RandomSource, bounds: tuple[float, float]) -> float:
    """Draw a number between two bounds, with two decimals unless the bounds forbid it."""
    lowest, highest = bounds
    return min(highest, max(lowest, round(lowest + rng.random() * (highest - lowest), 2)))
