"""Compute budget lines, tangents, the competitive allocation and the core, for drawing.

As in `geometry`, any number may be a column, and the result then has a shape for each row.
"""

from typing import Any

import numpy as np

from vmt_recorder.economics import Preference
from vmt_recorder.model import Floats
from vmt_view.geometry import Bundle, EdgeworthBox, bisect, join_points, only_where, other_bundle
from vmt_view.markets.theory import ExchangeEconomies, Family

ONE_PRICE_SPREAD = 0.001
"""A budget line is drawn only if the prices that clear the market are within this share."""
_TANGENT_REACH = 0.17


@np.errstate(all="ignore")
def line_through(bundle: Bundle, rate: Any, size: Bundle) -> Floats:
    """Return the line through `bundle` with slope −`rate`, from edge to edge of a chart."""
    (x, y), (width, height) = bundle, size
    ends = np.maximum(-x, np.divide(y - height, rate)), np.minimum(width - x, np.divide(y, rate))
    return join_points(*((x + end, y - end * rate) for end in ends))


def tangent(bundle: Bundle, rate: Any, size: Bundle) -> Floats:
    """Return a short line through `bundle` whose slope is minus the rate of substitution."""
    angle, reach = np.arctan2(rate * size[0], size[1]), np.array((-1, 1)) * _TANGENT_REACH
    across, up = np.cos(angle) * size[0] * reach, np.sin(angle) * size[1] * reach
    return join_points((bundle[0] + across, bundle[1] - up))


def competitive_allocation(box: EdgeworthBox, start: Bundle) -> tuple[Floats, Bundle]:
    """Return the price that clears a market of just these two agents, and the first one's bundle.

    They trade from the allocation `start`. The results are NaN unless the price is unique.
    """
    rest, shape = other_bundle(start, box.size), np.shape(start[0])
    agents: list[tuple[Preference, Bundle]] = [(box.first, start), (box.second, rest)]
    each_row = np.arange(np.size(start[0]))
    families = [
        Family(each, np.reshape(x, (-1, 1)), np.reshape(y, (-1, 1)), each_row)
        for each, (x, y) in agents
    ]
    found = ExchangeEconomies(families, len(each_row)).clearings(0)
    quantity, low, high = (column.reshape(shape) for column in found.T)
    price = np.where(high - low <= ONE_PRICE_SPREAD * low, (low + high) / 2, np.nan)
    # At one end of the range, one of them buys and the other sells.
    own, other = ([each.demand(x, y, p) - x for p in (low, high)] for each, (x, y) in agents)
    bought = np.copysign(quantity, np.where(own[0] * other[0] <= own[1] * other[1], *own))
    return price, (start[0] + bought + 0 * price, start[1] - bought * price)


def core_outline(box: EdgeworthBox, start: Bundle, edge: Floats) -> Floats:
    """Return the part of the contract curve's `edge` where neither is worse off than at `start`.

    The rest of the edge is NaN.
    """
    last, (width, height) = edge.shape[-2] - 1, box.size
    points, offsets = edge.reshape(-1, 2), np.arange(0, edge.size // 2, last + 1)
    offsets = offsets.reshape(*edge.shape[:-2], 1)
    mine, theirs = box.first.utility(*start), box.second.utility(*other_bundle(start, box.size))

    def point_at(places: Floats) -> Floats:
        rows = np.minimum(places.astype(np.int64), last - 1)
        before, after = points[offsets + rows], points[offsets + rows + 1]
        return np.asarray(before + (after - before) * (places - rows)[..., None])

    def are_content(places: Floats) -> Any:
        x, y = np.moveaxis(point_at(places), -1, 0)
        first = box.first.utility(x[..., :1], y[..., :1]) >= mine
        second = box.second.utility(width - x[..., 1:], height - y[..., 1:]) >= theirs
        return np.concatenate((first, second), axis=-1)

    # The first agent's utility rises along the edge, and the second's falls.
    ends = bisect(are_content, 0 * offsets + (last, 0), (0, last))
    low, high, corners = ends[..., :1], ends[..., 1:], np.arange(last + 1)
    is_kept = (low < high) & (corners > low - 1) & (corners < high + 1)
    return only_where(is_kept, point_at(corners.clip(low, high)))
