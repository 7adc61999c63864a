"""A utility function of two goods stored as a grid of samples, so that a file never holds code."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from vmt_recorder.economics.interpolation import WINDOW_SIZE, Estimate, interpolate
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.values import Floats, Ints

SAMPLES_PARAMETER = "utility_samples"
"""The utility parameter that gives the number N of an agent's grid of samples. The grid is stored
under the metadata key `utility_samples.N`."""
SAMPLES_PER_GOOD = 48
"""The number of amounts at which each good is sampled."""

SampleRange = tuple[float, float]
"""The smallest positive amount and the largest amount at which a good is sampled."""


def sample_amounts(span: SampleRange) -> Floats:
    """Return the amounts at which a good is sampled: zero, then a geometric series over `span`."""
    return np.concatenate(([0.0], np.geomspace(*span, SAMPLES_PER_GOOD - 1)))


@dataclass(frozen=True, slots=True, eq=False)
class UtilitySamples:
    """A grid of utility values, with a row per amount of the first good and NaN where undefined."""

    spans: tuple[SampleRange, SampleRange]
    values: Floats

    @classmethod
    def from_agent(
        cls, agent: PlaybackAgentState, metadata: Mapping[str, Any]
    ) -> "UtilitySamples | None":
        """Return the agent's utility samples from `metadata`, or None if missing or malformed."""
        number = agent.utility_parameters.get(SAMPLES_PARAMETER)
        stored = None if number is None else metadata.get(f"{SAMPLES_PARAMETER}.{number:.0f}")
        return _decode_samples_or_none(stored) if isinstance(stored, str) else None

    @classmethod
    def decode(cls, text: str) -> Self:
        """Read the grid from the base64 text of `encode`.

        Raises `ValueError` if it is malformed.
        """
        with np.errstate(invalid="ignore"):
            numbers = np.frombuffer(base64.b64decode(text), "<f4").astype(np.float64)
        low, high, second_low, second_high = numbers[:4].tolist()
        if not (0 < low < high < np.inf and 0 < second_low < second_high < np.inf):
            raise ValueError("the amounts do not increase")
        values = np.where(np.isfinite(numbers[4:]), numbers[4:], np.nan)
        spans = (low, high), (second_low, second_high)
        return cls(spans, values.reshape(SAMPLES_PER_GOOD, SAMPLES_PER_GOOD))

    def encode(self) -> str:
        """Return the sampled ranges and the grid as base64 text, to store in a run's metadata."""
        numbers = np.concatenate((np.ravel(self.spans), self.values.ravel()))
        return base64.b64encode(numbers.astype("<f4").tobytes()).decode()

    def utility(self, first: ArrayLike, second: ArrayLike) -> Floats:
        """Interpolate the utility of bundles. Return NaN outside the sampled range and at jumps."""
        estimate = self.estimate(first, second)
        return np.where(estimate.at_jump, np.nan, estimate.value)

    def estimate(self, first: ArrayLike, second: ArrayLike) -> Estimate:
        """Interpolate the utility of bundles, with an error estimate for each."""
        first, second = np.broadcast_arrays(np.asarray(first, float), np.asarray(second, float))
        (rows, down), (columns, across) = map(_sample_windows, self.spans, (first, second))
        along_rows = interpolate(self._padded_values()[rows, columns[:, None]], across)
        return _interpolate_rows(along_rows, down)

    def estimate_grid(self, first: Floats, second: Floats) -> Estimate:
        """Interpolate the utility of every combination of `first` (rows) and `second` (columns)."""
        (rows, down), (columns, across) = map(_sample_windows, self.spans, (first, second))
        along_rows = interpolate(self._padded_values().T[columns], across[:, None])
        windows: Any = (each.T[rows] for each in along_rows)
        return _interpolate_rows(Estimate(*windows), down[:, None])

    def highest_around(self, first: Floats, second: Floats) -> Floats:
        """Return the highest of the four samples around each pair from `first` × `second`."""
        (rows, _), (columns, _) = map(_sample_windows, self.spans, (first, second))
        return np.asarray(self._padded_values()[rows[3:5]].max(axis=0)[:, columns[3:5]].max(axis=1))

    def _padded_values(self) -> Floats:
        """Return the values with an extra row and column of NaN, which index −1 selects."""
        return np.pad(self.values, (0, 1), constant_values=np.nan)


@lru_cache(maxsize=16)
def _decode_samples_or_none(text: str) -> UtilitySamples | None:
    try:
        return UtilitySamples.decode(text)
    except ValueError:
        return None


def _sample_windows(span: SampleRange, amounts: Floats) -> tuple[Ints, Floats]:
    """Return the sample indexes around each amount, and its fraction of the way between two.

    An index is −1 where there is no sample to use.
    """
    low, high = span
    inside = (amounts >= 0) & (amounts <= high)
    amounts = np.where(inside, amounts, 0)
    along = 1 + (SAMPLES_PER_GOOD - 2) * np.log(np.maximum(amounts, low) / low) / np.log(high / low)
    along = np.where(amounts < low, amounts / low, along)
    interval = np.minimum(along.astype(np.int64), SAMPLES_PER_GOOD - 2)
    indexes = np.add.outer(np.arange(WINDOW_SIZE) - 3, interval)
    # Zero is not spaced like the other amounts, so it is used only in the first interval.
    usable = np.where(interval == 0, indexes <= 1, indexes >= 1)
    usable &= inside & (indexes >= 0) & (indexes < SAMPLES_PER_GOOD)
    return np.where(usable, indexes, -1), np.asarray(along - interval)


def _interpolate_rows(along_rows: Estimate, fraction: Floats) -> Estimate:
    """Interpolate between rows that are already interpolated, adding the nearest rows' errors."""
    value, error, at_jump = interpolate(along_rows.value, fraction)
    inherited = np.fmax(along_rows.error[3], along_rows.error[4])
    return Estimate(value, error + inherited, at_jump | along_rows.at_jump[3:5].any(axis=0))
