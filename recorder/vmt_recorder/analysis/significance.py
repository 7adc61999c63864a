"""Testing whether a fork's change had an effect: an exact sign-flip test over many measures.

A repeat reruns the original run and the changed one with the same new seed. If the change has no
effect, the two are interchangeable. The test tries such swaps, and counts how many make some
measure stand out as much as the one in question does. It assumes no distribution, so it holds for
small counts, ties and rare events too.

Each swap is applied to all measures together (Westfall and Young's step-down max-T method).
Dividing the 1% among the measures instead would leave ten repeats unable to show anything.
"""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from vmt_recorder.model.values import Floats

SIGNIFICANCE_LEVEL = 0.01
"""The family-wise error rate: the chance of a false positive among all the measures."""
MIN_REPEATS_TO_TEST = 8
"""Seven repeats all point the same way by chance once in 64 times, which is more than 1%."""
_MAX_SIGN_PATTERNS = 2**13
_SAMPLING_MARGIN = 0.003
"""About three standard errors of a share near 1% that is estimated from a sample of swaps."""
_TOLERANCE = 1e-9


def find_significant_measures(differences: Mapping[str, Floats]) -> set[str]:
    """Return the measures whose mean difference is too large to be due to chance.

    Each measure has one difference for each repeat, and not all of them may be zero.
    """
    scaled = {name: _scale_to_unit_length(values) for name, values in differences.items()}
    weakest_first = sorted(scaled, key=lambda name: abs(scaled[name].sum()))
    found: set[str] = set()
    largest: Floats | float = 0.0
    for name in weakest_first:
        signs = _sign_patterns(len(scaled[name]))
        # At unit length, the size of a sum ranks measures and swaps as Student's t does.
        scores = np.abs(signs @ scaled[name])
        largest = np.maximum(largest, scores)
        margin = _SAMPLING_MARGIN if len(signs) < 2 ** (len(scaled[name]) - 1) else 0
        if np.mean(largest >= scores[0] - _TOLERANCE) + margin <= SIGNIFICANCE_LEVEL:
            found.add(name)
        else:
            # A measure counts only if every stronger one does.
            found.clear()
    return found


def _scale_to_unit_length(values: Floats) -> Floats:
    values = values / np.abs(values).max()
    return np.asarray(values / np.linalg.norm(values))


@lru_cache(maxsize=1)
def _sign_patterns(count: int) -> Floats:
    """Return the sign patterns of the sign-flip test, one to a row, with a column for each repeat.

    A sign of -1 swaps fork and parent in that repeat. The first row is all +1, as observed. If
    there are too many patterns to try them all, the rows are a seeded random sample.
    """
    # Swapping every repeat changes no score, so the last repeat can stay as it is.
    if (pattern_count := 2 ** (count - 1)) <= _MAX_SIGN_PATTERNS:
        swapped = (np.arange(pattern_count)[:, None] >> np.arange(count)) & 1
    else:
        swapped = np.random.default_rng(0).integers(2, size=(_MAX_SIGN_PATTERNS, count))
        swapped[0] = 0
    return np.asarray(1.0 - 2 * swapped)
