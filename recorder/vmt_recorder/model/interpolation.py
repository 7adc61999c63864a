"""Interpolating between evenly spaced samples of a function that may have kinks, jumps and gaps.

A spline would overshoot beside a jump, and round off a kink. Here each interval is predicted twice,
by a cubic through the four samples on its left and by one through the four on its right. How far
each misses the sample at the other end tells which side to trust, and how large the error may be.
"""

from typing import NamedTuple

import numpy as np

from vmt_recorder.model.values import Floats, Mask

WINDOW = 8
"""The samples that are used for an interval. It lies between the middle two."""

_ROUNDING = 4e-6
"""Samples are single-precision numbers, and a fourth difference adds up the errors of five."""
_ERROR_SHARE = 0.1
_ERRATIC_ERROR_SHARE = 0.4
"""Except at a jump, the error is taken to be one of these shares of the smaller miss."""


class Estimate(NamedTuple):
    """Interpolated values, how far each may be from the truth, and which are beside a jump."""

    value: Floats
    error: Floats
    at_jump: Mask


class _Side(NamedTuple):
    """One side's prediction. Its `miss` and `roughness` are infinite if it lacks a sample."""

    extrapolated: Floats
    interpolated: Floats
    miss: Floats
    roughness: Floats


def interpolate(window: Floats, share: Floats) -> Estimate:
    """Estimate a function `share` of the way from `window[3]` to `window[4]`.

    The value is NaN if either of those two samples is.
    """
    start, end = window[3], window[4]
    with np.errstate(all="ignore"):
        left, right = _predict(window[:5], share), _predict(window[:2:-1], 1 - share)
        left_miss, right_miss = abs(left.miss), abs(right.miss)
        miss, noise = np.minimum(left_miss, right_miss), _ROUNDING * (abs(start) + abs(end))
        # Two sides that are smooth in themselves, yet miss, have a kink or a jump between them.
        is_break = miss > left.roughness + right.roughness + noise
        is_jump = is_break & (left.miss * right.miss < 0)
        on_left = share * (left_miss + right_miss) < right_miss
        pieced = np.where(on_left, left.extrapolated, right.extrapolated)
        value = np.where(is_break, pieced, _blend(left, right))
        # The differences of a smooth function shrink as their order grows.
        is_erratic = ~is_break & (miss > np.minimum(left.roughness, right.roughness))
        error = miss * np.where(is_erratic, _ERRATIC_ERROR_SHARE, _ERROR_SHARE)
        # Between two gaps there is only a straight line to go by.
        value = np.where(np.isinf(miss), start + share * (end - start), value)
        error = np.where(np.isinf(miss), abs(end - start) * np.maximum(share, 1 - share), error)
        rises = np.diff(window[2:6], axis=0)
        is_monotonic = ~(rises < 0).any(axis=0) | ~(rises > 0).any(axis=0)
        bounded = value.clip(np.minimum(start, end), np.maximum(start, end))
        value = np.where(is_monotonic, bounded, value)
        # A jump may be anywhere in the interval, so either side's value may be the true one.
        value = np.where(is_jump, (left.extrapolated + right.extrapolated) / 2, value)
        error = np.where(is_jump, abs(left.extrapolated - right.extrapolated) / 2 + noise, error)
    on_sample = share == 0
    return Estimate(np.where(on_sample, start, value), np.where(on_sample, 0, error), is_jump)


def _predict(samples: Floats, t: Floats) -> _Side:
    """Continue four samples `t` of the way to a fifth, by Newton's backward differences."""
    differences = [samples]
    for _ in range(4):
        differences.append(np.diff(differences[-1], axis=0))
    value, slope, bend, third = (each[-2] for each in differences[:4])
    miss = differences[4][0]
    cubic = value + t * (slope + (t + 1) / 2 * (bend + (t + 2) / 3 * third))
    quartic = cubic + t * (t + 1) * (t + 2) * (t + 3) / 24 * miss
    lacks = np.isnan(miss)
    miss, roughness = (np.where(lacks, np.inf, each) for each in (miss, abs(third)))
    return _Side(cubic, np.where(lacks, 0, quartic), miss, roughness)


def _blend(left: _Side, right: _Side) -> Floats:
    """Average the two sides, giving nearly all the weight to one that is much the smoother."""
    left_doubt, right_doubt = (abs(side.miss) + side.roughness + 1e-100 for side in (left, right))
    weight = 1 / (1 + (left_doubt / right_doubt) ** 2)
    return np.asarray(weight * left.interpolated + (1 - weight) * right.interpolated)
