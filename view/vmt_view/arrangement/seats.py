"""Numbered seats for agents, chosen from one frame alone so that few agents change seats."""

import math
from collections.abc import Sequence
from itertools import count

import numpy as np

from vmt_recorder.model import Floats, Ints, Mask
from vmt_view.arrangement.base import id_fractions

_RING_SPACING = 0.95
_SIDE_STEPS = 0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5
_MAX_TRIES = 16
_MIN_SEATS_PER_AGENT, _MAX_SEATS_PER_AGENT = 1.15, 1.5
"""The seats for each agent of the fullest sample, where agents come and go."""


class SeatTable:
    """Reserves a seat for each agent of the sampled frames, for as long as that agent may live.

    `samples` has the ids in each frame, in order of time. `count` is the number of seats.
    """

    def __init__(self, samples: Sequence[Ints]) -> None:
        ids = np.concatenate([np.zeros(0, np.int64), *samples])
        times = np.repeat(np.arange(len(samples)), [len(each) for each in samples])
        self._ids, first_rows = np.unique(ids, return_index=True)
        first = times[first_rows]
        last = times[::-1][np.unique(ids[::-1], return_index=True)[1]]
        self._seats, last_used = np.zeros(len(self._ids), np.int64), np.zeros(0, np.int64)
        peak = max(map(len, samples), default=0)
        for time in np.unique(first).tolist():
            born = np.flatnonzero(first == time)
            # Two agents of neighbouring samples may both be alive between them, so they share a
            # seat only if there would otherwise be too many.
            free, just_freed = (
                np.flatnonzero(each) for each in (last_used < time - 1, last_used == time - 1)
            )
            shortfall = len(born) - len(free) - (int(peak * _MAX_SEATS_PER_AGENT) - len(last_used))
            free = np.r_[free, just_freed[: max(shortfall, 0)]][: len(born)]
            added = len(last_used) + np.arange(len(born) - len(free))
            self._seats[born], last_used = np.r_[free, added], np.r_[last_used, added]
            last_used[self._seats[born]] = last[born]
        has_turnover = len(ids) != len(self._ids) * len(samples)
        self.count = max(len(last_used), int(peak * _MIN_SEATS_PER_AGENT) if has_turnover else 0)

    def assign(self, ids: Ints, seat_count: int) -> Ints:
        """Return a different seat for each id. An agent that no sample had takes a free seat."""
        seats, is_taken = np.full(len(ids), -1), np.zeros(seat_count, np.bool_)
        if len(self._ids):
            rows = np.searchsorted(self._ids, ids).clip(max=len(self._ids) - 1)
            known = np.flatnonzero(self._ids[rows] == ids)
            wanted = self._seats[rows[known]]
            has_won = _claim(wanted, is_taken)
            seats[known[has_won]] = wanted[has_won]
        waiting = np.flatnonzero(seats < 0)
        # Lower ids are older, and an agent should not lose its seat to one that is born later.
        waiting = waiting[np.argsort(ids[waiting], kind="stable")]
        for attempt in range(_MAX_TRIES if len(waiting) else 0):
            wanted = (id_fractions(ids[waiting] * (2 * attempt + 1)) * seat_count).astype(np.int64)
            has_won = _claim(wanted, is_taken)
            seats[waiting[has_won]], waiting = wanted[has_won], waiting[~has_won]
        seats[waiting] = np.flatnonzero(~is_taken)[: len(waiting)]
        return seats


def ring_radius(inner_radius: float, member_count: int) -> float:
    """Return about how far out the last of a cluster's members sits, if seats are 1 apart."""
    radius, left = inner_radius, member_count
    while (left := left - _seats_in_ring(radius)) > 0:
        radius += _RING_SPACING
    return radius


def seat_in_rings(ids: Ints, clusters: Ints, inner_radius: float) -> tuple[Floats, Floats]:
    """Return each agent's distance and angle from the centre of its numbered cluster.

    An agent has a direction of its own, and takes the innermost free seat near that direction. So
    one that joins or leaves moves only a few others, each by a few seats at most.
    """
    radii, angles, directions = np.zeros(len(ids)), np.zeros(len(ids)), id_fractions(ids)
    order = np.lexsort((ids, clusters))
    ranks = np.arange(len(ids)) - np.searchsorted(clusters[order], clusters[order])
    queue, ranks = order[np.argsort(ranks, kind="stable")], np.sort(ranks)
    waiting, admitted, seats_so_far = queue[:0], 0, 0
    for ring in count():
        if admitted == len(ids) and not len(waiting):
            break
        seat_count = _seats_in_ring(radius := inner_radius + ring * _RING_SPACING)
        seats_so_far += seat_count
        # Agents far back in a large cluster's queue would only slow the search for this ring.
        end = int(np.searchsorted(ranks, seats_so_far + 2 * seat_count + 8))
        waiting, admitted = np.concatenate((waiting, queue[admitted:end])), end
        is_taken = np.zeros((clusters.max() + 1) * seat_count, np.bool_)
        preferred = (directions[waiting] * seat_count).astype(np.int64)
        for side_step in _SIDE_STEPS:
            if not len(waiting) or is_taken.all():
                break
            seats = (preferred + side_step) % seat_count
            has_won = _claim(clusters[waiting] * seat_count + seats, is_taken)
            seated, waiting, preferred = waiting[has_won], waiting[~has_won], preferred[~has_won]
            radii[seated], angles[seated] = radius, (seats[has_won] + 0.5) / seat_count
    return radii, angles * 2 * math.pi


def seat_near_linked(cells: Floats, sources: Ints, targets: Ints) -> Floats:
    """Reorder the `cells` (rows of x and y) of a grid so that linked seats are close together."""
    ends, others, size = np.r_[sources, targets], np.r_[targets, sources], len(cells)
    degrees, placed = np.bincount(ends, minlength=size), cells
    for _ in range(40):
        sums = np.column_stack([np.bincount(ends, placed[others, axis], size) for axis in (0, 1)])
        x, y = ((sums + placed) / (degrees[:, None] + 1)).T
        by_height = np.lexsort((x, y))
        placed = np.empty_like(cells)
        placed[by_height[np.lexsort((x[by_height], cells[:, 1]))]] = cells
    return placed


def _seats_in_ring(radius: float) -> int:
    return max(round(2 * math.pi * radius - 0.3), 1)


def _claim(wanted: Ints, is_taken: Mask) -> Mask:
    """Give each free seat to the first agent that wants it, and return a mask of those agents."""
    rows, first = np.flatnonzero(~is_taken[wanted]), np.full(len(is_taken), len(wanted))
    seats, has_won = wanted[rows], np.zeros(len(wanted), np.bool_)
    np.minimum.at(first, seats, rows)
    has_won[first[seats]] = is_taken[seats] = True
    return has_won
