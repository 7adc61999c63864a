"""Compute budget lines, tangents, the competitive allocation and the core, for drawing."""

import math

import numpy as np

from vmt_recorder.model import Floats
from vmt_view.geometry import Bundle, EdgeworthBox, other_bundle
from vmt_view.markets.theory import ExchangeEconomy
from vmt_view.marks import NO_POINTS, join_pieces

_TANGENT_REACH = 0.17
_CORE_POINTS = 4000


def line_through(bundle: Bundle, rate: float | None, size: Bundle, reach: float = 1.5) -> Floats:
    """Return a line through `bundle` with slope −`rate`, `reach` chart widths long on each side."""
    if rate is None:
        return NO_POINTS
    angle = math.atan2(rate * size[0], size[1])
    along = np.multiply((math.cos(angle), -math.sin(angle)), size) * reach
    # The line is in short segments, because painters clamp points that lie far outside the chart.
    return np.asarray(bundle + np.linspace(-1, 1, 2 if reach < 1 else 13)[:, None] * along)


def tangent(bundle: Bundle, rate: float | None, size: Bundle) -> Floats:
    """Return a short line through `bundle` whose slope is minus the rate of substitution."""
    return line_through(bundle, rate, size, _TANGENT_REACH)


def competitive_allocation(box: EdgeworthBox, start: Bundle) -> tuple[float, Bundle] | None:
    """Return the price that clears a market of just these two agents, and the first one's bundle.

    They trade from the allocation `start`. Returns None unless the price is unique.
    """
    rest = other_bundle(start, box.size)
    agents = (box.first, start), (box.second, rest)
    market = ExchangeEconomy([(each, np.array([x]), np.array([y])) for each, (x, y) in agents])
    found = market.clearing(0)
    if found is None or found.high > 1.001 * found.low:
        return None
    # At one end of the range, one of them buys and the other sells.
    prices = np.array((found.low, found.high))
    own = box.first.demand(*start, prices) - start[0]
    other = box.second.demand(*rest, prices) - rest[0]
    bought = math.copysign(found.quantity, own[np.argmin(own * other)])
    return found.price, (start[0] + bought, start[1] - bought * found.price)


def core_outline(box: EdgeworthBox, start: Bundle, edges: tuple[Floats, Floats]) -> Floats:
    """Return the parts of the contract curve where neither agent is worse off than at `start`."""
    pieces = []
    for edge in edges[:1] if np.allclose(edges[0], edges[1], atol=1e-4 * max(box.size)) else edges:
        along = np.linspace(0, len(edge) - 1, _CORE_POINTS)
        x, y = (np.interp(along, np.arange(len(edge)), column) for column in edge.T)
        rest = other_bundle(start, box.size)
        inside = box.first.utility(x, y) >= box.first.utility(*start)
        inside &= box.second.utility(box.size[0] - x, box.size[1] - y) >= box.second.utility(*rest)
        if len(points := np.column_stack((x, y))[inside]):
            pieces.append(np.vstack((points[:: len(points) // 24 + 1], points[-1])))
    return join_pieces(pieces)
