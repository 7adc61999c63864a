"""The path that two agents' trades have taken through their Edgeworth box."""

from itertools import pairwise, takewhile
from typing import NamedTuple

import numpy as np

from vmt_recorder.model import Floats, Ints, Mask
from vmt_recorder.run import AgentHistory
from vmt_view.diagram import Subject
from vmt_view.marks import NO_POINTS, join_pieces
from vmt_view.world_rules import eased_fraction

_MAX_PATH_POINTS = 200

Point = tuple[float, float]


class TradePath(NamedTuple):
    """The allocations that led to the one `now`, in a box of the present size."""

    now: Point
    start: Point
    """Where the latest series of trades began."""
    steps: tuple[int, ...] = ()
    earlier: Floats = NO_POINTS
    """The allocation at each of `steps`, which are before and after each trade."""
    traded: Floats = NO_POINTS
    other_moves: Floats = NO_POINTS
    """Lines between one series of trades and the next, such as a gift makes."""


def find_paths(subject: Subject, partners: Ints, held: Floats, sizes: Floats) -> list[TradePath]:
    """Return the path at each step, given the partner, the first agent's bundle and the size."""
    points = zip(map(tuple, held.tolist()), held[:, None], strict=True)
    paths = [TradePath(now, now, traded=line) for now, line in points]
    own, shown_steps = AgentHistory.for_run(subject.run, subject.agents[0]), subject.steps
    trade_steps, traded_with = own.partners.until(int(shown_steps[-1]))
    for partner in set(partners.tolist()).intersection(traded_with[:, 0].tolist()):
        trades, other = (
            trade_steps[traded_with[:, 0] == partner],
            AgentHistory.for_run(subject.run, partner),
        )
        if other.loaded_through < trades[-1]:
            continue
        steps = np.unique(np.concatenate((trades - 1, trades)))
        mine, rows = own.bundles_at(steps), np.flatnonzero(partners == partner)
        totals, is_trade = mine + other.bundles_at(steps), np.isin(steps, trades)
        latest = np.concatenate(([-2], trades))[trades.searchsorted(shown_steps[rows], "right")]
        in_box = steps <= latest[:, None]
        for total, side in zip(totals.T, sizes[rows].T[:, :, None], strict=True):
            in_box &= abs(total - side) <= 1e-8 + 1e-5 * side
        for n in np.flatnonzero(in_box.any(axis=1)):
            kept, progress = in_box[n], subject.progress if latest[n] == shown_steps[rows[n]] else 1
            if kept.sum() > _MAX_PATH_POINTS:
                kept[kept] = _thin_path(is_trade[kept], mine[kept])
            now = paths[rows[n]].now
            paths[rows[n]] = _trace_path(
                steps[kept], mine[kept], now, set(trades.tolist()), progress
            )
    return paths


def _thin_path(is_trade: Mask, path: Floats) -> Mask:
    """Choose which points of a long path to draw, keeping where its latest trades began."""
    moved = np.r_[True, (path[1:] != path[:-1]).any(axis=1)]
    start = int(np.flatnonzero(moved & ~is_trade).max(initial=0))
    kept = np.zeros(len(path), np.bool_)
    # Only points reached by a trade are kept, so that the line of trades is unbroken.
    traded = start + np.flatnonzero(is_trade[start:])
    kept[traded[:: len(traded) // _MAX_PATH_POINTS + 1]] = True
    kept[traded[-2:]] = True
    kept[min(start, len(path) - _MAX_PATH_POINTS) : start + 1] = True
    return kept


def _trace_path(
    steps: Ints, earlier: Floats, now: Point, trades: set[int], progress: float
) -> TradePath:
    """Split allocations into series of trades and the other moves between them.

    `progress` is below 1 while the trade that leads to `now` is being played.
    """
    path: list[Point] = [*map(tuple, earlier.tolist())]
    if progress < 1 and (before := list(takewhile(lambda point: point != now, path))):
        (x, y), share = before[-1], eased_fraction(progress)
        path, now = before, (x + (now[0] - x) * share, y + (now[1] - y) * share)
    when, series = steps.tolist()[: len(path)], [[path[0]]]
    # The present follows the last trade, unless that is under way.
    is_traded = [
        *(step in trades for step in when[1:]),
        len(when) < len(steps) and when[-1] + 1 in trades,
    ]
    for point, is_trade in zip([*path[1:], now], is_traded, strict=True):
        if is_trade or point == series[-1][-1]:
            series[-1].append(point)
        else:
            series.append([point])
    moves = join_pieces([np.array((one[-1], other[0])) for one, other in pairwise(series)])
    traded = join_pieces([np.array(each) for each in series])
    return TradePath(now, series[-1][0], tuple(when), earlier[: len(path)], traded, moves)
