"""The geometry of preferences: indifference curves, the lens of mutual gain, the contract curve.

A curve is an array of (first good, second good) rows.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from vmt_recorder.model.preferences import Preference
from vmt_recorder.model.values import Floats, Mask

Bundle = tuple[float, float]

_SAMPLES = 160
_HALVINGS = 24
# Stands for the log of an infinite rate, yet can be compared with itself.
_STEEP = 1e6


def indifference_curve(preference: Preference, bundle: Bundle, size: Bundle) -> Floats:
    """The curve through `bundle`, across a box of `size`. Where it leaves, it runs just outside."""
    xs = _columns(size[0], _kinks(preference, bundle))
    return np.column_stack((xs, _heights(preference, bundle, xs, size[1])))


@dataclass(frozen=True, slots=True)
class EdgeworthBox:
    """Two agents and the `size` of their joint holdings. Points are the first agent's bundle."""

    first: Preference
    second: Preference
    size: Bundle

    def curves(self, point: Bundle) -> tuple[Floats, Floats]:
        """Both agents' indifference curves through an allocation, over the same columns."""
        width, height = self.size
        rest = width - point[0], height - point[1]
        kinks = _kinks(self.first, point) + [width - x for x in _kinks(self.second, rest)]
        xs = _columns(width, [point[0], *kinks])
        return (
            np.column_stack((xs, _heights(self.first, point, xs, height))),
            np.column_stack((xs, height - _heights(self.second, rest, width - xs, height))),
        )

    def lens(self, point: Bundle) -> Floats:
        """The outline of the allocations that both prefer to `point`; empty if there are none."""
        floor, ceiling = (curve.clip(0, self.size) for curve in self.curves(point))
        inside = ceiling[:, 1] - floor[:, 1] > self.size[1] * 1e-5
        if np.ptp(floor[inside, 0] if inside.any() else 0) < self.size[0] * 1e-5:
            return np.zeros((0, 2))
        # The tips are the columns on either side, where the two curves meet.
        tips = np.convolve(inside, [1, 1, 1], "same") > 0
        ceiling[:, 1] = np.maximum(ceiling[:, 1], floor[:, 1])
        return np.concatenate((floor[tips], ceiling[tips][::-1]))

    def contract_curve(self) -> tuple[Floats, Floats]:
        """The lower and the upper edge of the allocations from which no trade helps both.

        The two differ only where that set is thick, as it is for two Leontief agents.
        """
        width, height = self.size
        xs = np.linspace(0, width, _SAMPLES).clip(width * 1e-9, width * (1 - 1e-9))

        def eagerness(ys: Floats) -> Floats:
            return _log_rate(self.first, xs, ys) - _log_rate(self.second, width - xs, height - ys)

        def edge(slack: float) -> Floats:
            ys = _lowest(lambda ys: eagerness(ys) > slack, len(xs), height)
            return np.vstack(((0, 0), np.column_stack((xs, ys)), self.size))

        return edge(-1e-9), edge(1e-9)


def _columns(width: float, extra: list[float]) -> Floats:
    # Curves are steepest near the sides, so the columns crowd there.
    spaced = width * (1 - np.cos(np.linspace(0, np.pi, _SAMPLES))) / 2
    near = [x + side * width * 1e-7 for x in extra for side in (-1, 1)]
    return np.unique(np.concatenate((spaced, near)).clip(0, width))


def _kinks(preference: Preference, bundle: Bundle) -> list[float]:
    if preference.family != "perfect_complements" or preference.alpha <= 0:
        return []
    return [float(preference.utility(*bundle)) / preference.alpha - preference.epsilon]


def _heights(preference: Preference, bundle: Bundle, xs: Floats, height: float) -> Floats:
    level, top = preference.utility(*bundle), height * 1.05
    ys = _lowest(lambda ys: preference.utility(xs, ys) >= level, len(xs), top)
    return np.where(preference.utility(xs, 0) > level, -0.05 * height, ys)


def _lowest(holds: Callable[[Floats], Mask], count: int, top: float) -> Floats:
    """For each column, the least height up to `top` at which `holds` is true, by bisection."""
    low, high = np.zeros(count), np.full(count, float(top))
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        above = holds(middle)
        low, high = np.where(above, low, middle), np.where(above, middle, high)
    return high


def _log_rate(preference: Preference, first: Floats, second: Floats) -> Floats:
    """The log of the marginal rate of substitution, in the second good for one of the first."""
    with np.errstate(all="ignore"):
        ratio = np.log(second + preference.epsilon) - np.log(first + preference.epsilon)
        weights = np.log(np.float64(preference.alpha) / preference.beta)
        if preference.family == "perfect_complements":
            return np.where(ratio > weights, _STEEP, -_STEEP)
        curvature = {"cobb_douglas": 1.0, "perfect_substitutes": 0.0}
        return np.asarray(weights + curvature.get(preference.family, 1 - preference.rho) * ratio)
