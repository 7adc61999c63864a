"""The geometry of preferences: indifference curves, the lens of mutual gain, the contract curve.

A curve is an array of (first good, second good) rows. Any amount or parameter may be a column of
numbers, and the result then has a curve for each row. All four families of utility are homothetic,
so a curve is found where rays from the origin meet it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from vmt_recorder.economics import Preference
from vmt_recorder.model import Floats, Mask

Bundle = tuple[Any, Any]
"""The amounts of the two goods, as numbers or as columns."""

_CURVE_POINTS = 48
_LENS_POINTS = 24
_CONTRACT_POINTS = 32
_BISECTION_STEPS = 20
_LEAST_SHARE = 5e-4
"""Within this share of a chart of an axis, a curve looks straight and needs no more points."""
_STRAIGHT_FAMILIES = "perfect_substitutes", "perfect_complements"


def has_closed_forms(preference: Preference) -> Any:
    """Return whether both goods are wanted and the curves are convex, as this module requires."""
    is_convex = np.less(preference.rho, 1) | (preference.family != "ces")
    return np.greater(preference.alpha, 0) & np.greater(preference.beta, 0) & is_convex


def other_bundle(point: Bundle, size: Bundle) -> Bundle:
    """Return the second agent's bundle at a point in an Edgeworth box of this size."""
    return size[0] - point[0], size[1] - point[1]


def join_points(*parts: Bundle | Floats) -> Floats:
    """Join curves, and pairs of amounts, end to end."""
    curves = [_as_curve(*part) if isinstance(part, tuple) else part for part in parts]
    rows = np.broadcast_shapes(*(curve.shape[:-2] for curve in curves))
    return np.concatenate([np.broadcast_to(c, rows + c.shape[-2:]) for c in curves], axis=-2)


def only_where(is_kept: Any, curve: Floats) -> Floats:
    """Return the curves with NaN in place of those that a column or a boolean does not keep."""
    return np.where(np.asarray(is_kept)[..., None], curve, np.nan)


def turn_around(curve: Floats, size: Bundle) -> Floats:
    """Convert a curve of the second agent's bundles to points in a box of this size."""
    return np.asarray(_as_curve(*size) - curve)


def indifference_curve(preference: Preference, bundle: Bundle, size: Bundle) -> Floats:
    """Return the indifference curve through `bundle`, from edge to edge of a box of `size`."""
    return _arc(preference, bundle, (0, size[0]), size[1], _CURVE_POINTS)


def preferred_area(curve: Floats, size: Bundle) -> Floats:
    """Return the outline of the part of a box that lies above an indifference curve."""
    return join_points(curve, (size[0], curve[..., -1:, 1]), size, (curve[..., :1, 0], size[1]))


def bisect(holds: Callable[[Floats], Mask], inside: Any, outside: Any) -> Floats:
    """Return the value nearest to `outside` at which `holds` is true, as it is at `inside`."""
    inside, step = np.asarray(inside, np.float64), np.subtract(outside, inside)
    for _ in range(_BISECTION_STEPS):
        step = step / 2
        inside = inside + step * holds(inside + step)
    return np.asarray(inside)


@dataclass(frozen=True, slots=True)
class EdgeworthBox:
    """Two agents' preferences, and the `size` of their joint holdings.

    A point in the box is the first agent's bundle.
    """

    first: Preference
    second: Preference
    size: Bundle

    def curves(self, point: Bundle) -> tuple[Floats, Floats]:
        """Return both agents' indifference curves through an allocation."""
        theirs = indifference_curve(self.second, other_bundle(point, self.size), self.size)
        return indifference_curve(self.first, point, self.size), turn_around(theirs, self.size)

    @np.errstate(all="ignore")
    def lens(self, point: Bundle) -> Floats:
        """Return the outline of the allocations that both agents prefer to `point`, or NaN."""
        (width, height), rest = self.size, other_bundle(point, self.size)
        mine, theirs = self.first.utility(*point), self.second.utility(*rest)

        def floor(x: Floats) -> Floats:
            return np.maximum(_second_amount(self.first, mine, x), 0)

        def ceiling(x: Floats) -> Floats:
            return np.asarray(
                height - np.maximum(_second_amount(self.second, theirs, width - x), 0)
            )

        # The lens is convex and touches the point, so each of its tips is found from there.
        sides = np.multiply(width, (0, 1))
        tips = bisect(lambda x: ceiling(x) - floor(x) > height * 1e-9, point[0], sides)
        left, right = tips[..., :1], tips[..., 1:]
        middle, inset = (left + right) / 2, (right - left) * 1e-6
        top, depth = ceiling(left + inset), height - floor(right - inset)
        lower = _arc(self.first, point, (left, right), top, _LENS_POINTS)
        upper = _arc(self.second, rest, (width - right, width - left), depth, _LENS_POINTS)
        upper = turn_around(upper, self.size)
        outline = join_points(lower, (right, height - depth), upper, (left, top))
        is_open = (right - left > width * 1e-5) & (ceiling(middle) - floor(middle) > height * 1e-5)
        return only_where(is_open, outline)

    @np.errstate(all="ignore")
    def contract_curve(self) -> tuple[Floats, Floats]:
        """Return the two edges of the set of Pareto-efficient allocations.

        The edges differ only where that set is thick, as it is for two Leontief agents.
        """
        first, second, size = self.first, self.second, self.size
        if first.family == second.family == "perfect_substitutes":
            lead = np.log(first.alpha * second.beta / (first.beta * second.alpha))
            corners = (np.multiply(lead > slack, 1.0) for slack in (-1e-9, 1e-9))
            lower, upper = (
                join_points((0, 0), (c * size[0], (1 - c) * size[1]), size) for c in corners
            )
            return lower, upper
        # An agent with straight curves fixes the ratio in which one of the two holds the goods.
        edges = []
        if first.family == "perfect_complements" or (second.family == "perfect_substitutes"):
            edges.append(_ray(first, _ratio_at(first, second.alpha / second.beta), size))
        if second.family == "perfect_complements" or first.family == "perfect_substitutes":
            ray = _ray(second, _ratio_at(second, first.alpha / first.beta), size)
            edges.append(turn_around(ray, size)[..., ::-1, :])
        edges = edges or [self._tangencies()]
        return edges[0], edges[-1]

    def _tangencies(self) -> Floats:
        """Return the contract curve where both agents' marginal rates of substitution are equal."""
        first, second, (width, height) = self.first, self.second, self.size
        across, up = (side + first.epsilon + second.epsilon for side in self.size)
        diagonal = up / across
        start, end = (replace(each, epsilon=0).rates(1, diagonal) for each in (second, first))
        is_diagonal = abs(end / start - 1) < 1e-7

        def allocation(shares: Floats) -> Bundle:
            # Each rate gives both agents a ray from their corner, and the two meet on the curve.
            rates = start * (end / start) ** shares
            mine, theirs = _ratio_at(first, rates), _ratio_at(second, rates)
            x = across * np.where(is_diagonal, shares, (diagonal - theirs) / (mine - theirs))
            return x - first.epsilon, x * np.where(is_diagonal, diagonal, mine) - first.epsilon

        def is_inside(shares: Floats) -> Mask:
            (x, y), is_lower = allocation(shares), np.array((True, False))
            return np.asarray(np.where(is_lower, (x > 0) & (y > 0), (x < width) & (y < height)))

        # Before it enters the box and after it leaves, the curve runs along an edge.
        ends = bisect(is_inside, np.add(0 * diagonal, (1, 0)), (0, 1))
        x, y = allocation(ends[..., :1] + np.diff(ends) * np.linspace(0, 1, _CONTRACT_POINTS))
        return join_points((0, 0), (x.clip(0, width), y.clip(0, height)), self.size)


def _as_curve(x: Any, y: Any) -> Floats:
    return np.stack(np.broadcast_arrays(np.atleast_1d(x), y), axis=-1, dtype=np.float64)


@np.errstate(all="ignore")
def _arc(preference: Preference, bundle: Bundle, span: Bundle, top: Any, count: int) -> Floats:
    """Return the indifference curve through `bundle`, clipped to a rectangle.

    The rectangle covers the range `span` of the first good, and 0 to `top` of the second. A smooth
    curve gets `count` points.
    """
    level, epsilon = preference.utility(*bundle), preference.epsilon
    swapped = replace(preference, alpha=preference.beta, beta=preference.alpha)
    at_top, at_bottom = (_second_amount(swapped, level, y) for y in (top, 0))
    x0, x1 = np.clip(at_top, *span), np.clip(at_bottom, *span)
    y0 = np.where(at_top >= span[0], top, _second_amount(preference, level, x0).clip(0, top))
    y1 = np.where(at_bottom <= span[1], 0, _second_amount(preference, level, x1).clip(0, top))
    if preference.family in _STRAIGHT_FAMILIES:
        is_bent = preference.family == "perfect_complements"
        return join_points((x0, y0), *[(x0, y1)] * is_bent, (x1, y1))
    least = np.multiply(span[1], _LEAST_SHARE), np.multiply(top, _LEAST_SHARE)
    start, end = (
        np.log(np.maximum(y + epsilon, least[1]) / np.maximum(x + epsilon, least[0]))
        for x, y in ((x0, y0), (x1, y1))
    )
    ratios = np.exp(start + (end - start) * np.linspace(0, 1, count)[1:-1])
    degree = preference.alpha + preference.beta if preference.family == "cobb_douglas" else 1
    x = (level / replace(preference, epsilon=0).utility(1, ratios)) ** (1 / degree)
    inner = (x - epsilon).clip(x0, x1), (x * ratios - epsilon).clip(y1, y0)
    return join_points((x0, y0), inner, (x1, y1))


def _second_amount(preference: Preference, level: Floats, first: Any) -> Floats:
    """Return the amount of the second good beyond which utility exceeds `level`, or infinity."""
    alpha, beta, rho = preference.alpha, preference.beta, preference.rho
    x = np.asarray(first + preference.epsilon, np.float64)
    if preference.family == "cobb_douglas":
        y = np.where(x > 0, (level / x**alpha) ** (1 / beta), np.inf)
    elif preference.family == "perfect_substitutes":
        y = (level - alpha * x) / beta
    elif preference.family == "perfect_complements":
        y = np.where(alpha * x > level, level / beta, np.inf)
    else:
        rest = (level**rho - alpha * x**rho) / beta
        y = np.where(rest > 0, rest ** (1 / rho), np.where(np.less(rho, 0), np.inf, -np.inf))
    return np.asarray(y - preference.epsilon)


def _ratio_at(preference: Preference, rate: Any) -> Floats:
    """Return the ratio of second good to first that gives this marginal rate of substitution."""
    if preference.family == "perfect_complements":
        return np.asarray(preference.alpha / preference.beta)
    elasticity = 1 if preference.family == "cobb_douglas" else 1 / (1 - preference.rho)
    return np.asarray(np.power(rate * preference.beta / preference.alpha, elasticity))


def _ray(preference: Preference, ratio: Floats, size: Bundle) -> Floats:
    """Return the bundles with this ratio of the goods, joined to the box's corners by its edges."""
    (width, height), epsilon = size, preference.epsilon
    ends = [np.clip((y + epsilon) / ratio - epsilon, 0, width) for y in (0, height)]
    inner = ((x, np.clip(ratio * (x + epsilon) - epsilon, 0, height)) for x in ends)
    return join_points((0, 0), *inner, size)
