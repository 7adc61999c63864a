"""The geometry of preferences: indifference curves, the lens of mutual gain, the contract curve.

A curve is an array of (first good, second good) rows.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from vmt_recorder.economics import Preference
from vmt_recorder.model import Floats, Mask

Bundle = tuple[float, float]

_SAMPLE_COUNT = 160
_BISECTION_STEPS = 24
# Stands for the log of an infinite rate. Unlike infinity, it can be subtracted from itself.
_HUGE_LOG_MRS = 1e6


def other_bundle(point: Bundle, size: Bundle) -> Bundle:
    """Return the second agent's bundle at a point in an Edgeworth box of this size."""
    return size[0] - point[0], size[1] - point[1]


def indifference_curve(preference: Preference, bundle: Bundle, size: Bundle) -> Floats:
    """Return the indifference curve through `bundle`, across a box of `size`.

    Where the curve leaves the box, it continues just outside the edge.
    """
    xs = _sample_xs(size[0], _kinks(preference, bundle))
    return np.column_stack((xs, _curve_ys(preference, bundle, xs, size[1])))


@dataclass(frozen=True, slots=True)
class EdgeworthBox:
    """Two agents' preferences, and the `size` of their joint holdings.

    A point in the box is the first agent's bundle.
    """

    first: Preference
    second: Preference
    size: Bundle

    def curves(self, point: Bundle) -> tuple[Floats, Floats]:
        """Return both agents' indifference curves through an allocation, at the same x values."""
        (width, height), rest = self.size, other_bundle(point, self.size)
        kinks = _kinks(self.first, point) + [width - x for x in _kinks(self.second, rest)]
        xs = _sample_xs(width, [point[0], *kinks])
        return (
            np.column_stack((xs, _curve_ys(self.first, point, xs, height))),
            np.column_stack((xs, height - _curve_ys(self.second, rest, width - xs, height))),
        )

    def lens(self, point: Bundle) -> Floats:
        """Return the outline of the allocations that both agents prefer to `point`, if any."""
        floor, ceiling = (curve.clip(0, self.size) for curve in self.curves(point))
        inside = ceiling[:, 1] - floor[:, 1] > self.size[1] * 1e-5
        if np.ptp(floor[inside, 0] if inside.any() else 0) < self.size[0] * 1e-5:
            return np.zeros((0, 2))
        # The tips are the samples on either side, where the two curves meet.
        tips = np.convolve(inside, [1, 1, 1], "same") > 0
        ceiling[:, 1] = np.maximum(ceiling[:, 1], floor[:, 1])
        return np.concatenate((floor[tips], ceiling[tips][::-1]))

    def contract_curve(self) -> tuple[Floats, Floats]:
        """Return the lower and upper edges of the set of Pareto-efficient allocations.

        The edges differ only where that set is thick, as it is for two Leontief agents.
        """
        width, height = self.size
        xs = np.linspace(0, width, _SAMPLE_COUNT).clip(width * 1e-9, width * (1 - 1e-9))

        def mrs_difference(ys: Floats) -> Floats:
            return _log_mrs(self.first, xs, ys) - _log_mrs(self.second, width - xs, height - ys)

        def edge(slack: float) -> Floats:
            ys = _bisect(lambda ys: mrs_difference(ys) > slack, len(xs), height)
            return np.vstack(((0, 0), np.column_stack((xs, ys)), self.size))

        return edge(-1e-9), edge(1e-9)


def _sample_xs(width: float, extra: list[float]) -> Floats:
    """Return the x values at which to sample a curve, with one on each side of every `extra`."""
    # Curves are steepest near the sides, so samples are denser there.
    spaced = width * (1 - np.cos(np.linspace(0, np.pi, _SAMPLE_COUNT))) / 2
    near = [x + side * width * 1e-7 for x in extra for side in (-1, 1)]
    return np.unique(np.concatenate((spaced, near)).clip(0, width))


def _kinks(preference: Preference, bundle: Bundle) -> list[float]:
    """Return the x values at which the indifference curve through `bundle` has a corner."""
    if preference.family != "perfect_complements" or preference.alpha <= 0:
        return []
    return [float(preference.utility(*bundle)) / preference.alpha - preference.epsilon]


def _curve_ys(preference: Preference, bundle: Bundle, xs: Floats, height: float) -> Floats:
    """Return the y values, at `xs`, of the indifference curve through `bundle`."""
    level, top = preference.utility(*bundle), height * 1.05
    ys = _bisect(lambda ys: preference.utility(xs, ys) >= level, len(xs), top)
    return np.where(preference.utility(xs, 0) > level, -0.05 * height, ys)


def _bisect(holds: Callable[[Floats], Mask], count: int, top: float) -> Floats:
    """Find by bisection, for each x, the least y up to `top` at which `holds` is true."""
    low, high = np.zeros(count), np.full(count, float(top))
    for _ in range(_BISECTION_STEPS):
        middle = (low + high) / 2
        above = holds(middle)
        low, high = np.where(above, low, middle), np.where(above, middle, high)
    return high


def _log_mrs(preference: Preference, first: Floats, second: Floats) -> Floats:
    """Return the log of the marginal rate of substitution, in good 2 per unit of good 1."""
    with np.errstate(all="ignore"):
        ratio = np.log(second + preference.epsilon) - np.log(first + preference.epsilon)
        weights = np.log(np.float64(preference.alpha) / preference.beta)
        if preference.family == "perfect_complements":
            return np.where(ratio > weights, _HUGE_LOG_MRS, -_HUGE_LOG_MRS)
        curvature = {"cobb_douglas": 1.0, "perfect_substitutes": 0.0}
        return np.asarray(weights + curvature.get(preference.family, 1 - preference.rho) * ratio)
