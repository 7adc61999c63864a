"""The results of rerunning a fork and its original with new seeds: statistics, and their file."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self, get_args

import numpy as np

from vmt_recorder.analysis.significance import MIN_REPEATS_TO_TEST, find_significant_measures
from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.model.omissions import to_one_line
from vmt_recorder.model.values import Floats, Ints
from vmt_recorder.replacing import write_atomically
from vmt_recorder.run.lineage import read_forks
from vmt_recorder.run.reader import RunReader
from vmt_recorder.wording import join_words

MEASURE_NAMES = {
    "avg_utility": "mean utility",
    "trade_count": "trades",
    "price": "price",
    "agent_count": "the number of agents",
    "active": "active agents",
    "resource_count": "resources",
}
"""The name of each step summary field as a measure. Trades are counted from the fork on."""
MIN_REPEATS, MAX_REPEATS = 2, 100
_FILE_VERSION = 1
_MEASURE_KEYS = "series", "ends", "means"
_MAX_FILE_BYTES = 100_000_000
_MAX_MEASURES_NAMED = 3
_MAX_MAGNITUDE = 1e290
_TOLERANCE = 1e-12

Randomness = Literal["reseeded", "none", "unknown"]
"""Whether the repeats used new random streams or no random numbers, or neither is known."""


@dataclass(frozen=True, eq=False)
class Repeats:
    """The measures from rerunning a run (the parent) and its changed fork with many random seeds.

    Each measure has two tables, the parent's and the fork's, with a row for each repeat. A table in
    `series` has a column for each of `steps`, and one in `ends` has one column, for the last step.
    Rows with the same index had the same random stream. If the model has a clock, `means` has one
    column with the mean over time of each stock in `series`.
    """

    steps: Ints
    series: dict[str, Floats]
    ends: dict[str, Floats]
    randomness: Randomness = "unknown"
    means: dict[str, Floats] = field(default_factory=dict)

    @property
    def count(self) -> int:
        """The number of random seeds with which both runs were rerun."""
        return int(next(iter(self.series.values())).shape[1])

    @cached_property
    def beyond_chance(self) -> tuple[str, ...]:
        """The names of the measures on which the fork's change had a significant effect."""
        if self._is_deterministic:
            return tuple(self._differences)
        moved = find_significant_measures(self._testable_differences)
        return tuple(name for name in self._testable_differences if name in moved)

    def could_be_chance(self, name: str) -> bool:
        """Return whether the named measure was tested, and its difference is not significant."""
        return name in self._testable_differences and name not in self.beyond_chance

    @property
    def verdict(self) -> str:
        """A sentence that says which measures the change affected, according to the repeats."""
        repeats, moved = f"{self.count} repeats", list(self.beyond_chance)
        more = len(moved) - _MAX_MEASURES_NAMED
        named = join_words([*moved[:_MAX_MEASURES_NAMED], f"{more} more"] if more > 1 else moved)
        if self._reseed_may_have_failed:
            return (
                f"All {repeats} gave the same result: either chance plays no part, or reseed= "
                "does not restart the model’s random stream."
            )
        differing = {
            name: new - old
            for name, (old, new) in self._measures.items()
            if not np.array_equal(old, new, equal_nan=True)
        }
        if not differing:
            return f"In {repeats}, no measure ever differs."
        if self._is_deterministic:
            effect = f"the change alone moved {named}" if moved else "no difference is chance"
            return f"The {repeats} drew no random numbers, so {effect}."
        if moved and self._all_identical:
            return f"All {repeats} gave the same result, so the change, not chance, moved {named}."
        if moved:
            return f"In {repeats}, the change moved {named} beyond chance."
        if self.count < MIN_REPEATS_TO_TEST:
            alike = " gave the same result, but" if self._all_identical else ""
            needed = f"It takes {MIN_REPEATS_TO_TEST}."
            return f"{repeats}{alike} are too few to tell change from chance. {needed}"
        untested = [
            name
            for name, differences in differing.items()
            if np.isfinite(differences).any(axis=1).sum() < MIN_REPEATS_TO_TEST
        ]
        if untested:
            return (
                f"In {repeats}, {join_words(untested)} had too few values to judge, and every "
                "other difference is within chance."
            )
        return f"In {repeats}, every measured difference is within chance."

    @property
    def _measures(self) -> dict[str, Floats]:
        """Every measure's values by name, both those over time and those at the last step."""
        # Two runs with a clock reach a step at different times, so their steps cannot be paired.
        return self.series | self.means | self.ends

    @cached_property
    def _all_identical(self) -> bool:
        """Whether every repeat gave the same values."""
        return all(
            np.array_equal(tables[:, 1:], tables[:, :-1], equal_nan=True)
            for tables in self._measures.values()
        )

    @property
    def _is_deterministic(self) -> bool:
        """Whether the reruns drew no random numbers, and all gave the same values."""
        return self._all_identical and self.randomness == "none"

    @property
    def _reseed_may_have_failed(self) -> bool:
        """Whether all reruns gave the same values, with no sign that their seeds took effect."""
        return self._all_identical and self.randomness == "unknown"

    @cached_property
    def _differences(self) -> dict[str, Floats]:
        """For each measure that differs, the mean of changed minus original run in each rerun."""
        means = {name: _mean_differences(tables) for name, tables in self._measures.items()}
        return {name: values for name, values in means.items() if np.nan_to_num(values).any()}

    @cached_property
    def _testable_differences(self) -> dict[str, Floats]:
        """The changed-minus-original means of measures with enough reruns to be tested."""
        return {
            name: np.nan_to_num(values)
            for name, values in self._differences.items()
            if np.isfinite(values).sum() >= MIN_REPEATS_TO_TEST and not self._reseed_may_have_failed
        }

    def save(self, parent: RunReader, fork: RunReader) -> None:
        """Write these results to a JSON file beside `fork`, the changed rerun of `parent`."""
        content = _file_header(parent, fork)
        content |= {"randomness": self.randomness, "steps": self.steps.tolist()}
        for key in _MEASURE_KEYS:
            measures: dict[str, Floats] = getattr(self, key)
            content[key] = {
                name: np.where(np.isfinite(tables), tables, None).tolist()  # type: ignore[call-overload]
                for name, tables in measures.items()
            }
        write_atomically(repeats_path(fork.path), json.dumps(content).encode())

    @classmethod
    def load(cls, parent: RunReader, fork: RunReader) -> Self | None:
        """Load the results saved beside `fork`, if any. Raise `RecordingError` if corrupt."""
        path = repeats_path(fork.path)
        with file_errors(path, "read"):
            if not path.is_file():
                return None
            text = path.read_bytes() if path.stat().st_size <= _MAX_FILE_BYTES else b""
        try:
            content = json.loads(text)
            if any(content[key] != value for key, value in _file_header(parent, fork).items()):
                return None
            # Where the file does not say, only the bundled economy's own reseed is sure to work.
            by_function = any(each.by_function for each in read_forks(fork.metadata))
            default = "unknown" if by_function else "reseeded"
            return cls._from_json(content, content.get("randomness", default))
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
            raise RecordingError(f"{path.name} cannot be read. Run the repeats again.") from None

    @classmethod
    def _from_json(cls, content: Any, randomness: Randomness) -> Self:
        steps = np.array(content["steps"], np.int64)
        content = {"means": {}} | content
        series, ends, means = (
            {to_one_line(name): _parse_tables(tables) for name, tables in content[key].items()}
            for key in _MEASURE_KEYS
        )
        count = max(tables.shape[1] for tables in series.values())
        for measures, columns in ((series, len(steps)), (ends, 1), (means, 1)):
            if steps.ndim != 1 or any(t.shape != (2, count, columns) for t in measures.values()):
                raise ValueError
        if not MIN_REPEATS <= count <= MAX_REPEATS or randomness not in get_args(Randomness):
            raise ValueError
        return cls(steps, series, ends, randomness, means)


def repeats_path(fork: Path) -> Path:
    """Return the JSON file that holds the results of rerunning a fork with new seeds."""
    return fork.with_suffix(".repeats.json")


def _file_header(parent: RunReader, fork: RunReader) -> dict[str, Any]:
    """Return the format version and run ids that tie a results file to these two runs."""
    ids = {"parent_id": parent.metadata.get("run_id"), "run_id": fork.metadata.get("run_id")}
    return {"version": _FILE_VERSION, **ids}


def _parse_tables(tables: object) -> Floats:
    """Convert nested JSON lists to a float array, with NaN for missing or huge values."""
    values = np.array(tables, np.float64)
    return np.where(np.abs(values) < _MAX_MAGNITUDE, values, np.nan)


def _mean_differences(tables: Floats) -> Floats:
    """Return each rerun's mean of changed minus original run, over the steps that both have.

    A difference that is only a rounding error counts as zero.
    """
    with np.errstate(all="ignore"):
        differences = tables[1] - tables[0]
        known = np.isfinite(differences)
        total = differences.sum(axis=1, where=known)
        size = np.abs(tables).sum(axis=(0, 2), where=known)
        return np.asarray(np.where(np.abs(total) > _TOLERANCE * size, total, 0) / known.sum(axis=1))
