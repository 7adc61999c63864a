"""A utility function of two goods as a table of its values, so that a file never holds code."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.values import Floats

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
        """The utility of bundles, drawn smoothly between the samples. NaN beyond them."""
        amounts = np.broadcast_arrays(np.asarray(first, float), np.asarray(second, float))
        utility = self._between(amounts, smooth=True)
        if (near_a_gap := np.isnan(utility)).any():
            utility[near_a_gap] = self._between([a[near_a_gap] for a in amounts], smooth=False)
        return utility

    def _between(self, amounts: Any, *, smooth: bool) -> Floats:
        (rows, down), (columns, across) = (
            _weights(span, each, smooth) for span, each in zip(self.spans, amounts, strict=True)
        )
        weights = down[..., :, None] * across[..., None, :]
        around = self.values[rows[..., :, None], columns[..., None, :]]
        return np.asarray(np.where(weights == 0, 0, around * weights).sum(axis=(-2, -1)))


@lru_cache(maxsize=16)
def _decoded(text: str) -> UtilitySamples | None:
    try:
        return UtilitySamples.decode(text)
    except ValueError:
        return None


def _weights(span: Span, amounts: Floats, smooth: bool) -> tuple[Any, Floats]:
    """The four samples around each amount, and their weights: Catmull-Rom's, or a straight line."""
    low, high = span
    inside = (amounts >= 0) & (amounts <= high)
    amounts = np.where(inside, amounts, 0)
    along = 1 + (AMOUNTS - 2) * np.log(np.maximum(amounts, low) / low) / np.log(high / low)
    along = np.where(amounts < low, amounts / low, along)
    cell = np.minimum(along.astype(np.int64), AMOUNTS - 2)
    t = (along - cell)[..., None]
    straight = [0, 1, 0, 0] + t * [0, -1, 1, 0]
    bend = t * (1 - t) * ([-1, 2, -1, 0] + t * [1, -3, 3, -1]) / 2
    curved = smooth & (cell >= 2) & (cell < AMOUNTS - 2)
    weights = np.where(inside[..., None], straight + bend * curved[..., None], np.nan)
    return np.clip(cell[..., None] + np.arange(-1, 3), 0, AMOUNTS - 1), weights
