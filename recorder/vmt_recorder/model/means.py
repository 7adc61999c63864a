"""The mean utility in a step's summary."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from vmt_recorder.model.values import Floats


def mean_utility(utilities: Floats, ends: Sequence[int]) -> list[float | None]:
    """Return the mean finite utility of each step. `ends` gives the row offsets between steps."""
    finite = np.isfinite(utilities).nonzero()[0]
    offsets = finite.searchsorted(ends)
    counts = offsets[1:] - offsets[:-1]
    # Each is divided first, so that the sum cannot overflow.
    shares, total = utilities[finite] / counts.repeat(counts), np.add.reduce
    return [float(total(shares[a:b])) if a < b else None for a, b in pairwise(offsets.tolist())]
