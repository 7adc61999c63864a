"""Random draws built on `random()` alone, whose sequence is the same in every Python version."""

from typing import Protocol


class RandomSource(Protocol):
    """A random number generator, such as `random.Random` or a NumPy `Generator`."""

    def random(self) -> float:
        """Return a random number in the interval [0, 1)."""


def random_choice(rng: RandomSource, choices: range) -> int:
    return choices[int(rng.random() * len(choices))]


def draw_parameter(rng: RandomSource, bounds: tuple[float, float]) -> float:
    """Draw a uniform random number, rounded to two decimals but kept within `bounds`."""
    lowest, highest = bounds
    return min(highest, max(lowest, round(lowest + rng.random() * (highest - lowest), 2)))
