"""Change or chance: what the repeats of a fork gave, kept in a JSON file beside it."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self, get_args

import numpy as np

from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.forks.significance import FEWEST_TO_TEST, significant
from vmt_recorder.model.losses import one_line
from vmt_recorder.model.values import Floats, Ints
from vmt_recorder.replacing import write_whole
from vmt_recorder.run.lineage import forks_in
from vmt_recorder.run.run import Run
from vmt_recorder.wording import listed

SERIES_NAMES = {
    "avg_utility": "mean utility",
    "trade_count": "trades",
    "price": "price",
    "agent_count": "the number of agents",
    "active": "active agents",
    "resource_count": "resources",
}
"""What the repeats call the fields of a run's overview. Trades are counted from the fork on."""
FEWEST, MOST = 2, 100
_VERSION = 1
_MOST_BYTES = 100_000_000
_MOST_NAMED = 3
_LARGEST = 1e290
_ROUNDING = 1e-12

Randomness = Literal["reseeded", "none", "unknown"]
"""Whether the repeats drew from new random streams, drew nothing at all, or could not be seen."""


@dataclass(frozen=True, eq=False)
class Repeats:
    """Each measure has two tables, the parent's and the fork's, with a row for each repeat.

    Those of `series` have a column for each of `steps`. Those of `ends` have one, for the last
    step. Rows with the same number had the same random stream.
    """

    steps: Ints
    series: dict[str, Floats]
    ends: dict[str, Floats]
    randomness: Randomness = "unknown"

    @property
    def count(self) -> int:
        return int(next(iter(self.series.values())).shape[1])

    @cached_property
    def beyond_chance(self) -> tuple[str, ...]:
        """The measures that the repeats show the change to move."""
        if self._is_deterministic:
            return tuple(self._differences)
        moved = significant(self._testable)
        return tuple(name for name in self._testable if name in moved)

    def could_be_chance(self, name: str) -> bool:
        """Whether this measure was tested, and differs by no more than luck might give."""
        return name in self._testable and name not in self.beyond_chance

    @property
    def verdict(self) -> str:
        """What the repeats show, in a sentence."""
        repeats, moved = f"{self.count} repeats", list(self.beyond_chance)
        more = len(moved) - _MOST_NAMED
        named = listed([*moved[:_MOST_NAMED], f"{more} more"] if more > 1 else moved)
        if self._may_be_one_run:
            return (
                f"All {repeats} gave the same result: either chance plays no part, or reseed= "
                "does not restart the model’s random stream."
            )
        if all(np.array_equal(a, b, equal_nan=True) for a, b in self._measures.values()):
            return f"In {repeats}, no measure ever differs."
        if self._is_deterministic:
            effect = f"the change alone moved {named}" if moved else "no difference is chance"
            return f"The {repeats} drew no random numbers, so {effect}."
        if moved and self._all_alike:
            return f"All {repeats} gave the same result, so the change, not chance, moved {named}."
        if moved:
            return f"In {repeats}, the change moved {named} beyond chance."
        return self._why_nothing_stands_out()

    def _why_nothing_stands_out(self) -> str:
        repeats = f"{self.count} repeats"
        if self.count < FEWEST_TO_TEST:
            alike = " gave the same result, but" if self._all_alike else ""
            needed = f"It takes {FEWEST_TO_TEST}."
            return f"{repeats}{alike} are too few to tell change from chance. {needed}"
        untested = [
            name
            for name, (old, new) in self._measures.items()
            if not np.array_equal(old, new, equal_nan=True)
            and np.isfinite(new - old).any(axis=1).sum() < FEWEST_TO_TEST
        ]
        if untested:
            return (
                f"In {repeats}, {listed(untested)} had too few values to judge, and every other "
                "difference is within chance."
            )
        return f"In {repeats}, every measured difference is within chance."

    @property
    def _measures(self) -> dict[str, Floats]:
        return self.series | self.ends

    @cached_property
    def _all_alike(self) -> bool:
        """Whether every repeat gave what the first one did."""
        return all(
            np.array_equal(tables[:, 1:], tables[:, :-1], equal_nan=True)
            for tables in self._measures.values()
        )

    @property
    def _is_deterministic(self) -> bool:
        return self._all_alike and self.randomness == "none"

    @property
    def _may_be_one_run(self) -> bool:
        return self._all_alike and self.randomness == "unknown"

    @cached_property
    def _differences(self) -> dict[str, Floats]:
        """Each repeat's mean difference, or NaN, for the measures in which the futures differ."""
        means = {name: _mean_differences(tables) for name, tables in self._measures.items()}
        return {name: values for name, values in means.items() if np.nan_to_num(values).any()}

    @cached_property
    def _testable(self) -> dict[str, Floats]:
        """The differences of the measures that enough independent repeats gave a value for."""
        return {
            name: np.nan_to_num(values)
            for name, values in self._differences.items()
            if np.isfinite(values).sum() >= FEWEST_TO_TEST and not self._may_be_one_run
        }

    def save(self, parent: Run, fork: Run) -> None:
        content = _identity(parent, fork)
        content |= {"randomness": self.randomness, "steps": self.steps.tolist()}
        for key, measures in (("series", self.series), ("ends", self.ends)):
            content[key] = {
                name: np.where(np.isfinite(tables), tables, None).tolist()  # type: ignore[call-overload]
                for name, tables in measures.items()
            }
        write_whole(path_of(fork.path), json.dumps(content).encode())

    @classmethod
    def beside(cls, parent: Run, fork: Run) -> Self | None:
        """None if there are none of these two runs. Raises `RecordingError` for a damaged file."""
        path = path_of(fork.path)
        with file_errors(path, "read"):
            if not path.is_file():
                return None
            text = path.read_bytes() if path.stat().st_size <= _MOST_BYTES else b""
        try:
            content = json.loads(text)
            if any(content[key] != value for key, value in _identity(parent, fork).items()):
                return None
            # Where the file does not say, only the bundled economy's own reseed is sure to work.
            by_function = any(each.by_function for each in forks_in(fork.metadata))
            return cls._checked({"randomness": "unknown" if by_function else "reseeded"} | content)
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
            raise RecordingError(f"{path.name} cannot be read. Run the repeats again.") from None

    @classmethod
    def _checked(cls, content: Any) -> Self:
        steps = np.array(content["steps"], np.int64)
        series, ends = (
            {one_line(name): _usable(tables) for name, tables in content[key].items()}
            for key in ("series", "ends")
        )
        count = max(tables.shape[1] for tables in series.values())
        for measures, columns in ((series, len(steps)), (ends, 1)):
            if steps.ndim != 1 or any(t.shape != (2, count, columns) for t in measures.values()):
                raise ValueError
        if not FEWEST <= count <= MOST or content["randomness"] not in get_args(Randomness):
            raise ValueError
        return cls(steps, series, ends, content["randomness"])


def path_of(fork: Path) -> Path:
    return fork.with_suffix(".repeats.json")


def _identity(parent: Run, fork: Run) -> dict[str, Any]:
    ids = {"parent_id": parent.metadata.get("run_id"), "run_id": fork.metadata.get("run_id")}
    return {"version": _VERSION, **ids}


def _usable(tables: object) -> Floats:
    values = np.array(tables, np.float64)
    return np.where(np.abs(values) < _LARGEST, values, np.nan)


def _mean_differences(tables: Floats) -> Floats:
    """Return each repeat's mean of fork less parent, over the steps at which both have a value.

    A difference that is only a rounding error counts as zero.
    """
    with np.errstate(all="ignore"):
        differences = tables[1] - tables[0]
        known = np.isfinite(differences)
        total = differences.sum(axis=1, where=known)
        size = np.abs(tables).sum(axis=(0, 2), where=known)
        return np.asarray(np.where(np.abs(total) > _ROUNDING * size, total, 0) / known.sum(axis=1))
