"""Deciding which parts of two recordings can be compared, if they were read in different ways."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from vmt_recorder.analysis.comparison.differences import (
    AGENT_FIELDS,
    Difference,
    frame_differences,
    unequal_agents,
)
from vmt_recorder.errors import RecordingError
from vmt_recorder.model.agent_changes import VALUE_FIELDS
from vmt_recorder.model.columns import AgentColumns, FrameColumns
from vmt_recorder.model.credentials import REDACTED
from vmt_recorder.model.large_integers import EXACT_SUFFIX
from vmt_recorder.model.omissions import MINOR_VERSION_KEY, is_version_1_2_or_later, unknown_counts
from vmt_recorder.model.values import Ints
from vmt_recorder.model.world import metadata_names
from vmt_recorder.run.old_metadata import reported_transfers
from vmt_recorder.run.reader import RunReader
from vmt_recorder.run.real_time import is_timing
from vmt_recorder.wording import join_words

Metadata = Mapping[str, Any]

_FIELDS_ADDED_IN_1_1 = ("attributes.", "states.", "heading", "edge ", "lone node ")
_POSITION_FIELDS = {"x", "y", "decision.position_x", "decision.position_y"}
_MOVEMENT_FIELDS = {"action", "decision.decision_type", "moves", "active"}
_POSITION_ATTRIBUTE = re.compile(r"[xy]|(pos|position)\[[01]\]")


class ComparisonRules:
    """Leaves out the differences that come from how two runs were recorded, given their metadata.

    Those are positions that the recorder laid out, names that one recording excluded, and whatever
    one file is too old to hold. `exclude` names further values to leave out.
    """

    def __init__(self, a: Metadata, b: Metadata, exclude: Iterable[str] = ()) -> None:
        self.unread: set[str] = set()
        """What only the newer side was found to hold, and so has not been compared."""
        self.timings: set[str] = set()
        """The model's values that were found to differ, but only show the computer's time."""
        versions = _minor_version(a), _minor_version(b)
        self.older = None if versions[0] == versions[1] else versions.index(min(versions))
        """0 or 1 for the side that has the older format, or None if they have the same."""
        self._oldest_version, self._older_names = min(versions), set[str]()
        self.excluded = {*as_names(exclude), *_read_by_one_only(a, b)}
        self._ignored = {*unknown_counts(a), *unknown_counts(b)}
        self._ignored_prefixes: tuple[str, ...] = ()
        self._invented_places = False
        if a.get("laid_out") or b.get("laid_out"):
            self._ignored |= _POSITION_FIELDS
        if self.older is not None:
            self._allow_for_age(*((a, b), (b, a))[self.older])

    def _allow_for_age(self, older: Metadata, newer: Metadata) -> None:
        """Ignore the fields that the older release read in another way, or did not read."""
        if self._oldest_version == 0 or "engine_version" not in older:
            self._ignored.add("active")
        # Format 1.0 does not mark the rows that it gave to a Mesa model with no space.
        unmarked = self._oldest_version == 0 and "reading" in newer and not older.get("y_up")
        was_laid_out = bool(unmarked or older.get("laid_out"))
        self._invented_places = was_laid_out and not newer.get("laid_out")
        # Only one of the two releases found the model's space.
        if self._invented_places or bool(older.get("y_up")) != bool(newer.get("y_up")):
            self._ignored |= _POSITION_FIELDS | _MOVEMENT_FIELDS
        # Before format 1.2, a step's price was a geometric mean. Trades are compared in any case.
        self._ignored |= {"price"} if is_version_1_2_or_later(newer) else set()
        if not reported_transfers(older):
            self._ignored.add("transfer")
        if self._oldest_version == 0:
            loose = [
                name for each in (older, newer) for name in metadata_names(each, "loose_layers")
            ]
            self._ignored_prefixes = tuple(f"{name} at (" for name in loose)
            self._ignored |= {"resource_count"} if loose else set()

    def note_older_run(self, run: RunReader) -> None:
        """Note the names that the older run holds at other steps, as it could read those."""
        for frame in run.sample_frames() if run.has_agents else ():
            self._older_names |= _value_names(frame.agents)

    def is_excluded(self, name: str) -> bool:
        """Return whether a value, or the object that it is a part of, is to be left out."""
        return any(
            name == each or name.startswith((f"{each}.", f"{each}[")) for each in self.excluded
        )

    def leaves_out_model_value(self, name: str, runs: Iterable[RunReader]) -> bool:
        """Return whether a model value that differs is excluded, or is a timing in all `runs`."""
        if name in self.timings or self.is_excluded(name):
            return True
        if all(run.debug and is_timing(run.debug, run.metadata, name) for run in runs):
            self.timings.add(name)
        return name in self.timings

    def frame_differences(
        self, a: FrameColumns, b: FrameColumns, tolerance: float, exact: Collection[str]
    ) -> Iterator[Difference]:
        """Yield the differences between two frames, in those of the `exact` fields both hold."""
        a, b, compared = self._common_parts(a, b, exact)
        return frame_differences(a, b, tolerance, compared)

    def differing_agents(self, a: FrameColumns, b: FrameColumns, tolerance: float) -> Ints:
        a, b, compared = self._common_parts(a, b, AGENT_FIELDS)
        return unequal_agents(a.agents, b.agents, compared, tolerance)

    def is_real(self, difference: Difference) -> bool:
        """Return whether a difference is one between the simulations, and not their recordings."""
        field = difference.field
        # Format 1.2 added redaction, and the exact digits of large integers.
        if self._oldest_version < 2 and (
            field.endswith(EXACT_SUFFIX) or REDACTED in f"{difference.a} {difference.b}"
        ):
            return False
        if self.older is not None and not self._oldest_version:
            older_value = (difference.a, difference.b)[self.older]
            is_missing = older_value is None or older_value is False
            if is_missing and field.startswith(_FIELDS_ADDED_IN_1_1):
                return False
        if field.startswith("series.") and self.is_excluded(field.removeprefix("series.")):
            return False
        return not (field in self._ignored or field.startswith(self._ignored_prefixes))

    def _common_parts(
        self, a: FrameColumns, b: FrameColumns, exact: Collection[str]
    ) -> tuple[FrameColumns, FrameColumns, set[str]]:
        """Return both frames without the values to leave out, and the fields to compare."""
        compared, dropped = set(exact) - self._ignored, set[str]()
        if self.excluded:
            names = _value_names(a.agents) | _value_names(b.agents)
            dropped.update(filter(self.is_excluded, names))
        if self.older is not None:
            older, newer = ((a, b), (b, a))[self.older]
            dropped |= self._names_in_one_format(older.agents, newer.agents)
            compared -= self._fields_in_one_format(older, newer)
        return _without_values(a, dropped), _without_values(b, dropped), compared

    def _names_in_one_format(self, older: AgentColumns, newer: AgentColumns) -> set[str]:
        """Return the attributes and states that only one of two releases reads as such."""
        self._older_names |= _value_names(older)
        read_now = _value_names(newer)
        unread = {name for name in read_now - self._older_names if not name.endswith(EXACT_SUFFIX)}
        self.unread |= unread | set(newer.links)
        lost = self._older_names - read_now if self._invented_places else ()
        return unread | set(filter(_POSITION_ATTRIBUTE.fullmatch, lost))

    def _fields_in_one_format(self, older: FrameColumns, newer: FrameColumns) -> set[str]:
        """Return the fields that only one of two releases fills, and note any that hold data."""
        fields = {"links"}
        if any(newer.agents.label.names) and not any(older.agents.label.names):
            fields.add("label")
        if self._oldest_version == 0 and np.isnan(older.agents.heading).all():
            fields.add("heading")
        if self._invented_places and not len(newer.edges):
            fields.add("edges")
        has_places = self._invented_places and np.isfinite(newer.agents.x).any()
        found = {
            "labels": "label" in fields,
            "positions": has_places,
            "the network's edges": "edges" in fields and len(older.edges),
            "transfers": "transfer" in self._ignored and newer.transfers,
        }
        self.unread.update(name for name, is_held in found.items() if is_held)
        return fields


def differing_agents(
    a: FrameColumns,
    b: FrameColumns,
    runs: Iterable[RunReader] = (),
    *,
    tolerance: float = 0.0,
    exclude: Iterable[str] = (),
) -> Ints:
    """Return the sorted ids of the agents that differ between two frames, or are in only one.

    `runs` are the frames' two runs, which are needed unless they were recorded in the same way.
    """
    first, second = [run.metadata for run in runs] or ({}, {})
    return ComparisonRules(first, second, exclude).differing_agents(a, b, tolerance)


def describe_unread(older: object, names: Iterable[str]) -> str:
    """Return the sentence that names what an older recording lacks, and so is not compared."""
    listed = join_words(sorted(names))
    return f"{older} is from an earlier release, so these are not compared: {listed}."


def describe_timings(names: Iterable[str]) -> str:
    """Return the sentence that names the model's stopwatches and timestamps."""
    return f"These follow the computer's clock, and are not compared: {join_words(sorted(names))}."


def as_names(given: Iterable[str]) -> tuple[str, ...]:
    """Return the names in an `exclude=` argument, which may also be a single name."""
    names = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    if not all(isinstance(name, str) for name in names):
        raise RecordingError(f'exclude= takes names, such as ["elapsed"], and not {given!r}.')
    return names


def _minor_version(metadata: Metadata) -> int:
    """Return 0 for format 1.0, 1 for 1.1, and 2 for any later one."""
    return (MINOR_VERSION_KEY in metadata) + is_version_1_2_or_later(metadata)


def _read_by_one_only(a: Metadata, b: Metadata) -> Iterator[str]:
    """Yield the names that `include=` or `exclude=` gave for one recording and not the other."""
    one, other = a.get("reading"), b.get("reading")
    if isinstance(one, dict) and isinstance(other, dict):
        for key in ("include", "exclude"):
            yield from set(metadata_names(one, key)) ^ set(metadata_names(other, key))


def _value_names(agents: AgentColumns) -> set[str]:
    return {name for field in VALUE_FIELDS for name in getattr(agents, field)}


def _without_values(frame: FrameColumns, names: Collection[str]) -> FrameColumns:
    """Return a frame without the attributes, states and links that have these names."""
    if not names:
        return frame
    kept: Any = {
        field: {n: each for n, each in getattr(frame.agents, field).items() if n not in names}
        for field in VALUE_FIELDS
    }
    return replace(frame, agents=replace(frame.agents, **kept))
