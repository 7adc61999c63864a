"""Interpolating evenly spaced samples of a function that may have kinks, jumps and missing values.

A spline would overshoot beside a jump, and round off a kink. Here each interval is predicted twice,
by a cubic through the four samples on its left and by one through the four on its right. How far
each misses the sample at the other end tells which side to trust, and how large the error may be.
"""

from typing import NamedTuple

import numpy as np

from vmt_recorder.model.values import Floats, Mask

WINDOW_SIZE = 8
"""The number of samples used to interpolate in one interval, which lies between the middle two."""

_RELATIVE_NOISE = 4e-6
"""Relative noise: samples are single precision, and a fourth difference adds up five errors."""
_ERROR_FRACTION = 0.1
_ERRATIC_ERROR_FRACTION = 0.4
"""Except at a jump, the error is estimated as one of these fractions of the smaller residual."""


class Estimate(NamedTuple):
    """Interpolated values, their estimated errors, and a mask of the values next to a jump."""

    value: Floats
    error: Floats
    at_jump: Mask


class _Prediction(NamedTuple):
    """A prediction from the samples on one side of an interval.

    `residual` is its error at the far end. It and `roughness` are infinite if a sample is missing.
    """

    extrapolated: Floats
    interpolated: Floats
    residual: Floats
    roughness: Floats


def interpolate(window: Floats, fraction: Floats) -> Estimate:
    """Estimate the function at `fraction` of the way from `window[3]` to `window[4]`.

    The value is NaN if either of those two samples is.
    """
    start, end = window[3], window[4]
    with np.errstate(all="ignore"):
        left, right = _predict(window[:5], fraction), _predict(window[:2:-1], 1 - fraction)
        left_error, right_error = abs(left.residual), abs(right.residual)
        residual = np.minimum(left_error, right_error)
        noise = _RELATIVE_NOISE * (abs(start) + abs(end))
        # If both sides are smooth but neither predicts the other, there is a kink or a jump.
        is_break = residual > left.roughness + right.roughness + noise
        is_jump = is_break & (left.residual * right.residual < 0)
        on_left = fraction * (left_error + right_error) < right_error
        piecewise = np.where(on_left, left.extrapolated, right.extrapolated)
        value = np.where(is_break, piecewise, _blend(left, right))
        # The differences of a smooth function shrink as their order grows.
        is_erratic = ~is_break & (residual > np.minimum(left.roughness, right.roughness))
        error = residual * np.where(is_erratic, _ERRATIC_ERROR_FRACTION, _ERROR_FRACTION)
        # With samples missing on both sides, fall back on linear interpolation.
        value = np.where(np.isinf(residual), start + fraction * (end - start), value)
        linear_error = abs(end - start) * np.maximum(fraction, 1 - fraction)
        error = np.where(np.isinf(residual), linear_error, error)
        rises = np.diff(window[2:6], axis=0)
        is_monotonic = ~(rises < 0).any(axis=0) | ~(rises > 0).any(axis=0)
        bounded = value.clip(np.minimum(start, end), np.maximum(start, end))
        value = np.where(is_monotonic, bounded, value)
        # A jump may be anywhere in the interval, so either side's value may be the true one.
        value = np.where(is_jump, (left.extrapolated + right.extrapolated) / 2, value)
        error = np.where(is_jump, abs(left.extrapolated - right.extrapolated) / 2 + noise, error)
    on_sample = fraction == 0
    return Estimate(np.where(on_sample, start, value), np.where(on_sample, 0, error), is_jump)


def _predict(samples: Floats, t: Floats) -> _Prediction:
    """Extrapolate four samples by the fraction `t` toward a fifth, using backward differences."""
    differences = [samples]
    for _ in range(4):
        differences.append(np.diff(differences[-1], axis=0))
    value, slope, bend, third = (each[-2] for each in differences[:4])
    residual = differences[4][0]
    cubic = value + t * (slope + (t + 1) / 2 * (bend + (t + 2) / 3 * third))
    quartic = cubic + t * (t + 1) * (t + 2) * (t + 3) / 24 * residual
    is_missing = np.isnan(residual)
    residual, roughness = (np.where(is_missing, np.inf, each) for each in (residual, abs(third)))
    return _Prediction(cubic, np.where(is_missing, 0, quartic), residual, roughness)


def _blend(left: _Prediction, right: _Prediction) -> Floats:
    """Return a weighted average of the two predictions that favours the smoother side."""
    left_penalty, right_penalty = (abs(p.residual) + p.roughness + 1e-100 for p in (left, right))
    weight = 1 / (1 + (left_penalty / right_penalty) ** 2)
    return np.asarray(weight * left.interpolated + (1 - weight) * right.interpolated)
