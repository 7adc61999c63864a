"""Comparison of the model's own numbers and text, in two runs or in a run and its replay.

A value that never changes in either run is a setting, such as a tax rate or an output folder. It is
reported apart, so that it does not hide the step at which the runs really part.
"""

from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any

from vmt_recorder.analysis.comparison.differences import (
    Difference,
    join_sorted,
    mapping_differences,
    values_match,
)
from vmt_recorder.analysis.comparison.rules import ComparisonRules
from vmt_recorder.formats.vmtrec.model_values import StoredModelValues, StoredValue, StoredValues
from vmt_recorder.model.model_values import ModelValues, split_model_value
from vmt_recorder.model.omissions import is_version_1_2_or_later
from vmt_recorder.run.reader import RunReader
from vmt_recorder.wording import join_words

_PREFIX = "model."


def stored_model_values(run: RunReader) -> StoredModelValues | None:
    """Return a run's model values, or None if it has no `.vmtrec` of a format that holds them."""
    if (
        run.debug is None
        or run.debug.last_step is None
        or not is_version_1_2_or_later(run.metadata)
    ):
        return None
    return run.debug.model_values


def _as_stored(values: ModelValues) -> StoredValues:
    """Return a live model's values as a recording would give them back."""
    parts = ((name, *split_model_value(value)) for name, value in values.items())
    return {name: number if text is None else text for name, number, text in parts}


def differing_constants(
    files: Sequence[StoredModelValues], step: int, tolerance: float
) -> dict[str, tuple[StoredValue, StoredValue]]:
    """Return the values that differ between two runs at `step`, and never change in either."""
    a, b = (file.at(step) for file in files)
    names = [name for name in {**a, **b} if not values_match(a.get(name), b.get(name), tolerance)]
    changing = {name for file in files for name in file.changing_names("value")} if names else ()
    return {name: (a.get(name), b.get(name)) for name in names if name not in changing}


def scan_model_values(
    files: Sequence[StoredModelValues], first: int, last: int, tolerance: float
) -> Iterator[tuple[int, Iterator[Difference]]]:
    """Yield, in order, the steps at which a value may begin to differ, with those that do."""
    if first > last:
        return
    a, b = (file.at(first) for file in files)
    yield first, mapping_differences(first, _PREFIX, a, b, tolerance)
    # Where both runs make the same changes, no value can begin to differ.
    first = files[0].last_step_alike(files[1], first, last)
    a, b = {}, {}
    streams = (file.changes(first, last) for file in files)
    joined: Iterator[tuple[int, Any, Any]] = join_sorted(itemgetter(0), *streams)
    for step, in_a, in_b in joined:
        a |= in_a[1] if in_a else {}
        b |= in_b[1] if in_b else {}
        yield step, mapping_differences(step, _PREFIX, a, b, tolerance)


def value_name(difference: Difference) -> str | None:
    """Return the name of the model value that a difference is in, or None if it is in another."""
    field = difference.field
    return field.removeprefix(_PREFIX) if field.startswith(_PREFIX) else None


def stopwatch_advice(differences: Sequence[Difference], option: str) -> str | None:
    """Say how to leave out timings, if only model values differ. `option` is the way to do so."""
    names = [name for name in map(value_name, differences) if name is not None]
    if not names or len(names) < len(differences):
        return None
    subject = f"{names[0]} is" if len(names) == 1 else f"any of {join_words(names)} is"
    return f"If {subject} a stopwatch or a timestamp, leave it out with {option}."


class ReplayedValues:
    """Checks a live model's values, step by step, against those of its recording."""

    def __init__(self, rules: ComparisonRules, tolerance: float) -> None:
        self._rules, self._tolerance = rules, tolerance
        self._settings: StoredValues | None = None
        """The live model's first values, where they never change in the recording."""
        self._changes: Iterator[tuple[int, StoredValues]] = iter(())
        self._next: tuple[int, StoredValues] | None = None
        self._recorded: StoredValues = {}
        self._last_step = -1
        self._changing: list[str] = []

    def start(self, run: RunReader, first: int, last: int) -> None:
        """Prepare to check the steps of `run` from `first` to `last`."""
        self._last_step = -1
        if (file := stored_model_values(run)) is not None and run.debug is not None:
            # After a crash, a .vmtrec may end before its .vmtplay does.
            self._last_step = run.debug.last_step or 0
            self._changing = file.changing_names("value") if self._settings is None else []
            self._changes, self._recorded = file.changes(first, last), {}
            self._next = next(self._changes)

    def differences(self, run: RunReader, step: int, values: ModelValues) -> list[Difference]:
        """Return how the live `values` differ from those recorded at `step`. Steps must ascend."""
        if step > self._last_step:
            return []
        while self._next is not None and self._next[0] <= step:
            self._recorded |= self._next[1]
            self._next = next(self._changes, None)
        recorded, live = self._recorded, _as_stored(values)
        if self._settings is None:
            constant = [name for name in {**recorded, **live} if name not in self._changing]
            self._settings = {name: live.get(name) for name in constant}
        found = []
        for difference in mapping_differences(step, _PREFIX, recorded, live, self._tolerance):
            name, settings = difference.field.removeprefix(_PREFIX), self._settings
            is_setting = name in settings and values_match(settings[name], difference.b, 0)
            if not (is_setting or self._rules.leaves_out_model_value(name, [run])):
                found.append(difference)
        return found
