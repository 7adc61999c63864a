"""A utility function of two goods as a table of its values, so that a file never holds code."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.interpolation import WINDOW, Estimate, interpolate
from vmt_recorder.model.values import Floats, Ints

SAMPLES_PARAMETER = "utility_samples"
"""Among an agent's parameters, the number of its table. The table's key is this name, a dot and
that number."""
AMOUNTS = 48
"""The amounts of each good that are sampled."""

Span = tuple[float, float]
"""The least amount above zero that is sampled of a good, and the most."""


def amounts_in(span: Span) -> Floats:
    """Zero, and then each amount the same multiple of the one before."""
    return np.concatenate(([0.0], np.geomspace(*span, AMOUNTS - 1)))


@dataclass(frozen=True, slots=True, eq=False)
class UtilitySamples:
    """`values` has a row for each amount of the first good. NaN is where there is no utility."""

    spans: tuple[Span, Span]
    values: Floats

    @classmethod
    def of(cls, agent: PlaybackAgentState, metadata: Mapping[str, Any]) -> "UtilitySamples | None":
        """The agent's table, if it has one that can be read."""
        number = agent.utility_parameters.get(SAMPLES_PARAMETER)
        stored = None if number is None else metadata.get(f"{SAMPLES_PARAMETER}.{number:.0f}")
        return _decoded(stored) if isinstance(stored, str) else None

    @classmethod
    def decode(cls, text: str) -> Self:
        with np.errstate(invalid="ignore"):
            numbers = np.frombuffer(base64.b64decode(text), "<f4").astype(np.float64)
        low, high, second_low, second_high = numbers[:4].tolist()
        if not (0 < low < high < np.inf and 0 < second_low < second_high < np.inf):
            raise ValueError("the amounts do not increase")
        values = np.where(np.isfinite(numbers[4:]), numbers[4:], np.nan)
        return cls(((low, high), (second_low, second_high)), values.reshape(AMOUNTS, AMOUNTS))

    def encode(self) -> str:
        numbers = np.concatenate((np.ravel(self.spans), self.values.ravel()))
        return base64.b64encode(numbers.astype("<f4").tobytes()).decode()

    def utility(self, first: ArrayLike, second: ArrayLike) -> Floats:
        """Interpolate the utility of bundles. NaN beyond the samples, and where it jumps."""
        estimate = self.estimate(first, second)
        return np.where(estimate.at_jump, np.nan, estimate.value)

    def estimate(self, first: ArrayLike, second: ArrayLike) -> Estimate:
        """Interpolate the utility of bundles, with the error that each may have."""
        first, second = np.broadcast_arrays(np.asarray(first, float), np.asarray(second, float))
        (rows, down), (columns, across) = map(_windows, self.spans, (first, second))
        along_rows = interpolate(self._padded()[rows, columns[:, None]], across)
        return _across_rows(along_rows, down)

    def estimate_grid(self, first: Floats, second: Floats) -> Estimate:
        """Like `estimate`, but faster, for a table with a row for each amount of the first good."""
        (rows, down), (columns, across) = map(_windows, self.spans, (first, second))
        along_rows = interpolate(self._padded().T[columns], across[:, None])
        windows: Any = (each.T[rows] for each in along_rows)
        return _across_rows(Estimate(*windows), down[:, None])

    def highest_around(self, first: Floats, second: Floats) -> Floats:
        """Return the highest of the four samples around each point of the same kind of table."""
        (rows, _), (columns, _) = map(_windows, self.spans, (first, second))
        return np.asarray(self._padded()[rows[3:5]].max(axis=0)[:, columns[3:5]].max(axis=1))

    def _padded(self) -> Floats:
        """The values with a last row and column of NaN, which index −1 reaches."""
        return np.pad(self.values, (0, 1), constant_values=np.nan)


@lru_cache(maxsize=16)
def _decoded(text: str) -> UtilitySamples | None:
    try:
        return UtilitySamples.decode(text)
    except ValueError:
        return None


def _windows(span: Span, amounts: Floats) -> tuple[Ints, Floats]:
    """Return the indexes of the samples around each amount, and its share of its interval.

    An index is −1 where there is no sample to use.
    """
    low, high = span
    inside = (amounts >= 0) & (amounts <= high)
    amounts = np.where(inside, amounts, 0)
    along = 1 + (AMOUNTS - 2) * np.log(np.maximum(amounts, low) / low) / np.log(high / low)
    along = np.where(amounts < low, amounts / low, along)
    interval = np.minimum(along.astype(np.int64), AMOUNTS - 2)
    indexes = np.add.outer(np.arange(WINDOW) - 3, interval)
    # Zero is not spaced like the other amounts, so it serves only in the interval that it begins.
    usable = np.where(interval == 0, indexes <= 1, indexes >= 1)
    usable &= inside & (indexes >= 0) & (indexes < AMOUNTS)
    return np.where(usable, indexes, -1), np.asarray(along - interval)


def _across_rows(along_rows: Estimate, share: Floats) -> Estimate:
    """Interpolate between a window of rows. The errors of the nearest two carry over."""
    value, error, at_jump = interpolate(along_rows.value, share)
    inherited = np.fmax(along_rows.error[3], along_rows.error[4])
    return Estimate(value, error + inherited, at_jump | along_rows.at_jump[3:5].any(axis=0))
