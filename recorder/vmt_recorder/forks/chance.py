"""Change or chance: what the repeats of a fork gave, kept in a JSON file beside it."""

import json
import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.model.losses import one_line
from vmt_recorder.model.values import Floats, Ints
from vmt_recorder.replacing import write_whole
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
_FEWEST_TO_BLAME_CHANCE = 5
_FALSE_ALARMS = 0.01
"""How often chance alone may make any of the measures stand out."""
_VERSION = 1
_MOST_BYTES = 100_000_000
_MOST_NAMED = 3
_LARGEST = 1e290


@dataclass(frozen=True, eq=False)
class Repeats:
    """Each measure has two tables, the parent's and the fork's, with a row for each repeat.

    Those of `series` have a column for each of `steps`. Those of `ends` have one, for the last
    step. Rows with the same number had the same random stream.
    """

    steps: Ints
    series: dict[str, Floats]
    ends: dict[str, Floats]

    @property
    def count(self) -> int:
        return int(next(iter(self.series.values())).shape[1])

    @cached_property
    def beyond_chance(self) -> tuple[str, ...]:
        """The measures that the change moved, by paired t-tests of their means.

        The more measures there are, the more each must stand out (Bonferroni's correction).
        """
        odds = self._odds
        return tuple(name for name in odds if odds[name] < _FALSE_ALARMS / len(odds))

    def could_be_chance(self, name: str) -> bool:
        """Whether the futures differ in this measure, and by no more than luck might give."""
        enough = self.count >= _FEWEST_TO_BLAME_CHANCE
        return enough and name in self._odds and name not in self.beyond_chance

    @property
    def verdict(self) -> str:
        repeats, moved = f"{self.count} repeats", list(self.beyond_chance)
        if moved:
            more = len(moved) - _MOST_NAMED
            named = listed([*moved[:_MOST_NAMED], f"{more} more"] if more > 1 else moved)
            return f"In {repeats}, the change moved {named} beyond chance."
        if all(np.array_equal(a, b, equal_nan=True) for a, b in self._measures.values()):
            return f"In {repeats}, no measure ever differs."
        if self.count < _FEWEST_TO_BLAME_CHANCE:
            return f"{repeats} are too few to tell this change from chance."
        return f"In {repeats}, every measured difference is within chance."

    @property
    def _measures(self) -> dict[str, Floats]:
        return self.series | self.ends

    @cached_property
    def _odds(self) -> dict[str, float]:
        """For each measure that ever differs, how often chance alone would give such a gap."""
        gaps = {name: _mean_gaps(tables) for name, tables in self._measures.items()}
        return {name: _p_value(some) for name, some in gaps.items() if some.any()}

    def save(self, parent: Run, fork: Run) -> None:
        content = _identity(parent, fork) | {"steps": self.steps.tolist()}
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
            return cls._checked(content)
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
        return cls(steps, series, ends)


def path_of(fork: Path) -> Path:
    return fork.with_suffix(".repeats.json")


def _identity(parent: Run, fork: Run) -> dict[str, Any]:
    ids = {"parent_id": parent.metadata.get("run_id"), "run_id": fork.metadata.get("run_id")}
    return {"version": _VERSION, **ids}


def _usable(tables: object) -> Floats:
    values = np.array(tables, np.float64)
    return np.where(np.abs(values) < _LARGEST, values, np.nan)


def _mean_gaps(tables: Floats) -> Floats:
    """For each repeat, the fork's lead over the steps at which both futures have a value."""
    with np.errstate(all="ignore"):
        gaps = tables[1] - tables[0]
        known = np.isfinite(gaps)
        means = np.where(known, gaps, 0).sum(axis=1) / known.sum(axis=1)
    return np.asarray(means[np.isfinite(means)])


def _p_value(gaps: Floats) -> float:
    """Two-sided, of Student's t for a mean of zero."""
    if len(gaps) < FEWEST:
        return 1
    gaps = gaps / np.abs(gaps).max()
    # With tan(angle) = t / √freedom, the density of the angle goes as cos^(freedom − 1).
    angle = math.atan2(abs(gaps.mean()), gaps.std())
    whole, tail = (np.linspace(start, math.pi / 2, 2001) for start in (0, angle))
    whole_area, tail_area = (
        (np.cos((at[1:] + at[:-1]) / 2) ** (len(gaps) - 2)).sum() * (at[1] - at[0])
        for at in (whole, tail)
    )
    return float(tail_area / whole_area)
