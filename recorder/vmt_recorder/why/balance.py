"""Matching what one agent lost with what others gained, to find the changes that nothing balances.

Lines whose totals cancel are matched first, and then changes within one function call. Otherwise a
leak of 1 could be matched with the gain in the next transfer of 1, and the blame would move on.
"""

import math
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations, product
from operator import eq
from typing import TypeVar

from vmt_recorder.why.trace import Change, Execution
from vmt_recorder.why.values import is_number

T = TypeVar("T")

_ROUNDING = 1e-12
"""The share of the largest balance that an amount may be out by, for each change in it."""
_MAX_LINES_COMBINED = 24
_MAX_SAMPLED = 500


@dataclass(slots=True)
class Balance:
    """The changes to one value, divided into transfers and those that are left over."""

    transfers: dict[Change, Sequence[Change]] = field(default_factory=dict)
    """For each balanced change, all the changes that sum to zero with it, and itself."""
    unbalanced: list[Change] = field(default_factory=list)

    @property
    def is_passed_on(self) -> bool:
        """Whether so many changes balance that the value is one that owners pass to each other."""
        return len(self.transfers) >= len(self.unbalanced)


def amount_of(change: Change) -> float | None:
    """Return by how much a change raised a number, or None if it is not of a number."""
    before, after = (
        v[0] if type(v) is tuple and len(v) == 1 else v for v in (change.before, change.after)
    )
    if (is_number(before) or before is None) and (is_number(after) or after is None):
        return (after or 0) - (before or 0)
    return None


def group_by(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """Return the items in groups with equal keys, in order of first appearance."""
    groups: dict[Hashable, list[T]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def line_of(change: Change) -> Hashable:
    """Return the key of a change's line: its statement, the one that called that, and its name."""
    return change.execution.site, change.execution.callers[-1:], change.name


def balance_changes(changes: Sequence[Change], others: Iterable[Change]) -> Balance:
    """Match `changes` with each other and then with `others`, such as those to a treasury.

    Another value counts only if most of its changes are matched. The rest are then unbalanced too.
    """
    finite = [each for each in changes if _is_finite(each)]
    sizes = (abs(v) for each in finite for v in (each.before, each.after) if is_number(v))
    tolerance = max(sizes, default=0) * _ROUNDING
    left, transfers = (matcher := _Matcher(tolerance)).match(finite), matcher.transfers
    for other in group_by(filter(_is_finite, others), _value_of):
        if left and _may_balance(other, left, tolerance):
            rest = (matcher := _Matcher(tolerance)).match([*left, *other])
            matched = sum(each in matcher.transfers for each in other)
            # Two values of the agents cancel now and then by chance, as they change so often.
            most_left = len(left) - 1 if other[0].owner.is_model else len(left) * 2 // 3
            if 2 * matched >= len(other) and len(rest) <= most_left:
                left, transfers = rest, transfers | matcher.transfers
    return Balance(transfers, sorted(left, key=lambda each: each.order))


def is_direct_payment(transfer: Sequence[Change]) -> bool:
    """Return whether a transfer's losses and gains were made together, and do not merely agree.

    They must come from one round of a loop, or one side from a loop and the other from around it.
    """
    sides = [[each for each in transfer if ((amount_of(each) or 0) < 0) == side] for side in (0, 1)]
    few, many = sorted(sides, key=len)
    executions = [each.execution for each in transfer]
    depth = _common_depth(executions)
    if not (0 < len(few) <= 2 and depth):
        return False

    def loops_and_round(change: Change) -> tuple[tuple[int, ...], int]:
        execution = change.execution
        site = (*execution.callers, execution.site)[:depth][-1]
        return site.loops if site else (), execution.rounds[depth - 1]

    for (loops, turn), (others, other_turn) in product(
        *(map(loops_and_round, s) for s in (few, many))
    ):
        is_nested = loops != others and all(map(eq, loops, others))
        if not (is_nested or (loops, turn) == (others, other_turn)):
            return False
    return len(transfer) <= 3 or len({each.by for each in executions}) == 1


def _common_depth(executions: Sequence[Execution]) -> int:
    """Return how many function calls all of these executions are inside together."""
    return sum(len(set(calls)) == 1 for calls in zip(*(e.calls for e in executions), strict=False))


def _value_of(change: Change) -> Hashable:
    return change.name, change.owner.is_model


def _may_balance(other: Sequence[Change], left: Sequence[Change], tolerance: float) -> bool:
    """Return whether another value's changes are worth matching, which takes much longer."""
    if not any(each.execution.operands or abs(amount_of(each) or 0) != 1 for each in other):
        # A line such as `day += 1` only counts, and might cancel a leak by chance.
        return False
    if other[0].owner.is_model or abs(total_of([*other, *left])) <= tolerance * len(left):
        return True
    wanted = {round(-(amount_of(each) or 0), 6) for each in left[:_MAX_SAMPLED]}
    sample = other[: _MAX_SAMPLED // 10]
    return 4 * sum(round(amount_of(each) or 0, 6) in wanted for each in sample) >= len(sample)


def _is_finite(change: Change) -> bool:
    return (amount := amount_of(change)) is not None and math.isfinite(amount)


def total_of(changes: Iterable[Change]) -> float:
    return sum(amount_of(each) or 0 for each in changes)


def _outer_calls(depth: int, change: Change) -> Hashable:
    return change.execution.calls[:depth]


def _is_round(amount: float | None) -> bool:
    """Return whether an amount is so round that others could cancel it by chance."""
    return math.isclose(hundredths := (amount or 0) * 100, round(hundredths), abs_tol=1e-7)


def _is_transfer(changes: Sequence[Change]) -> bool:
    """Return whether changes that sum to zero belong together.

    Round amounts do only if one function call made them, and not by running one statement for
    several agents in turn.
    """
    executions = list(dict.fromkeys(each.execution for each in changes))
    if len(changes) == 1 or not any(_is_round(amount_of(each)) for each in changes):
        return True
    if len({(each.owner, each.name) for each in changes}) == 1 or len(executions) == 1:
        return len(executions) == 1
    depth = _common_depth(executions)
    statements = {(*each.callers, each.site)[depth - 1 : depth] for each in executions}
    return len(statements) > 1 and (len(changes) <= 3 or len({e.by for e in executions}) == 1)


class _Matcher:
    """Collects transfers: runs of changes that sum to zero, within `tolerance` for each."""

    def __init__(self, tolerance: float) -> None:
        self.transfers: dict[Change, Sequence[Change]] = {}
        self._tolerance = tolerance

    def match(self, changes: Sequence[Change]) -> list[Change]:
        """Note the transfers among `changes`, and return those that are left over."""
        lines = group_by(changes, line_of)
        self._match_whole_lines(lines)
        left = [change for line in lines for change in line]
        for depth in range(max((len(each.execution.calls) for each in left), default=0), -1, -1):
            calls = group_by(left, partial(_outer_calls, depth))
            left = [change for call in calls for change in self._match_in_order(call)]
        lines = group_by(left, line_of)
        self._match_whole_lines(lines)
        return [change for line in lines for change in line]

    def _match_whole_lines(self, lines: list[list[Change]]) -> None:
        """Find sets of up to three source lines whose changes sum to zero, as a payment's do.

        `lines` has the changes of each source line. Those found move from it to `transfers`.
        """
        totals = {id(line): total_of(line) for line in lines}
        for size in (1, 2, 3):
            for chosen in combinations(lines[:_MAX_LINES_COMBINED], size):
                if all(id(line) in totals for line in chosen) and self._cancel(chosen, totals):
                    rest = self._match_in_order(
                        [change for line in chosen for change in line], are_related=True
                    )
                    self.transfers |= dict.fromkeys(rest, rest)
                    for line in chosen:
                        del totals[id(line)]
        lines[:] = [line for line in lines if id(line) in totals]

    def _cancel(self, lines: Sequence[list[Change]], totals: dict[int, float]) -> bool:
        """Return whether lines sum to zero, and do so by more than coincidence."""
        sums = [totals[id(line)] for line in lines]
        if abs(sum(sums)) > self._tolerance * sum(map(len, lines)):
            return False
        if not all(map(_is_round, sums if len(lines) > 1 else map(amount_of, lines[0]))):
            return True
        calls = [{n for each in line for n in each.execution.calls[-1:]} for line in lines]
        are_alike = len(set(map(len, lines))) == 1 and len(lines[0]) > 1
        return len(lines) > 1 and (are_alike or bool(set.intersection(*calls)))

    def _match_in_order(
        self, changes: Sequence[Change], *, are_related: bool = False
    ) -> list[Change]:
        """Note each unbroken run of changes that sums to zero, and return the others."""
        left: list[Change] = []
        sums, ranked = [0.0], [(0.0, 0)]
        for change in sorted(changes, key=lambda each: each.order):
            left.append(change)
            total = sums[-1] + (amount_of(change) or 0)
            start = max(self._equal_sums(ranked, total, len(left)), default=None)
            if start is None or not (are_related or _is_transfer(left[start:])):
                sums.append(total)
                insort(ranked, (total, len(left)))
                continue
            self.transfers |= dict.fromkeys(transfer := left[start:], transfer)
            while len(sums) > start + 1:
                del ranked[bisect_left(ranked, (sums[-1], len(sums) - 1))]
                sums.pop()
            del left[start:]
        return left

    def _equal_sums(
        self, ranked: list[tuple[float, int]], total: float, count: int
    ) -> Iterator[int]:
        """Yield how many changes came before each earlier running sum that equals `total`."""
        place = bisect_left(ranked, (total, count))
        for earlier, start in ranked[max(place - 1, 0) : place + 1]:
            if abs(earlier - total) <= self._tolerance * (count - start):
                yield start
