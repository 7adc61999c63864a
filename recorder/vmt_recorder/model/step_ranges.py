"""Sets of step numbers, stored as ranges."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator

_MAX_LISTED_RANGES = 4

StepRange = tuple[int, int]
"""A first step and a last step, both included."""


class StepRanges:
    """A set of step numbers. Iterating yields its contiguous (first, last) ranges in order."""

    def __init__(self, ranges: Iterable[StepRange] = ()) -> None:
        self._ranges: list[StepRange] = []
        for first, last in sorted(each for each in ranges if each[0] <= each[1]):
            if self._ranges and first <= self._ranges[-1][1] + 1:
                first, end = self._ranges.pop()
                last = max(last, end)
            self._ranges.append((first, last))

    def __iter__(self) -> Iterator[StepRange]:
        return iter(self._ranges)

    @property
    def count(self) -> int:
        """The total number of steps in all the ranges."""
        return sum(last - first + 1 for first, last in self._ranges)

    def __bool__(self) -> bool:
        return bool(self._ranges)

    def __contains__(self, step: int) -> bool:
        after = bisect_right(self._ranges, step, key=lambda each: each[0])
        return after > 0 and step <= self._ranges[after - 1][1]

    def __or__(self, other: "StepRanges") -> "StepRanges":
        return StepRanges([*self, *other])

    def __sub__(self, other: "StepRanges") -> "StepRanges":
        if not self:
            return self
        first, last = self._ranges[0][0], self._ranges[-1][1]
        return (self.complement(first, last) | other).complement(first, last)

    def within(self, first: int, last: int) -> "StepRanges":
        """Return the steps of this set that lie from `first` to `last`."""
        return StepRanges((max(start, first), min(end, last)) for start, end in self)

    def complement(self, first: int, last: int) -> "StepRanges":
        """Return the steps from `first` to `last` that are not in this set."""
        held = self.within(first, last)
        starts = [first, *(end + 1 for _, end in held)]
        ends = [*(start - 1 for start, _ in held), last]
        return StepRanges(zip(starts, ends, strict=True))

    def __str__(self) -> str:
        """Return "step 3", "steps 3 to 10 and 14", "90 steps between 3 and 400" or the like."""
        if len(self._ranges) > _MAX_LISTED_RANGES:
            return describe_steps(self.count, self._ranges[0][0], self._ranges[-1][1])
        words = [f"{a:,}" if a == b else f"{a:,} to {b:,}" for a, b in self._ranges]
        named = " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))
        return f"step {named}" if self.count == 1 else f"steps {named}"


def describe_steps(count: int, first: int, last: int) -> str:
    """Describe `count` steps between `first` and `last`, as in "90 steps between 3 and 400"."""
    if count > last - first:
        return str(StepRanges([(first, last)]))
    return f"{count:,} steps between {first:,} and {last:,}"
