"""Reading series from a Mesa model's DataCollectors, and matching each value to its frame.

Mesa's tutorials collect at the top of `step()`, and its examples at the bottom. A row collected at
the top describes the frame before the step, so each call of `collect` is watched to see whether the
model has changed since that frame.
"""

import dis
import inspect
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from types import CodeType
from typing import Any, NamedTuple

from vmt_recorder.hosts.interception import Undo, intercept
from vmt_recorder.hosts.objects.inspection import inherits_from, select_by_class
from vmt_recorder.hosts.value_columns import is_number_type
from vmt_recorder.model.large_integers import is_large_integer
from vmt_recorder.model.values import as_float, to_text

ModelSnapshot = tuple[object, ...]
"""A model's agents, resources and own attributes at one moment, for detecting changes."""

_SIDE_EFFECT_OPCODES = ("CALL", "STORE_ATTR", "STORE_SUBSCR", "STORE_GLOBAL", "DELETE_")
"""Prefixes of the bytecode instructions that may change a model."""
_MAX_LATE_CHECKS = 3
"""A collector that runs after the agents' changes this many times is no longer checked."""


class _CollectCall(NamedTuple):
    """A call of `DataCollector.collect` that may have come before its step changed anything."""

    row_counts: dict[Any, int]
    snapshot: ModelSnapshot | None
    """The model at the call, or None if the call was the step's first action."""


@dataclass(slots=True)
class _WatchedCollector:
    """A DataCollector, with how much of it has been read and when in a step it collects."""

    collector: Any
    is_intercepted: bool = False
    rows_seen: dict[Any, int] = field(default_factory=dict)
    """For each reporter, how many of its values have already been read."""
    first_call: _CollectCall | None = None
    collects_early: bool = False
    times_late: int = 0

    def is_early(self, before: ModelSnapshot, after: ModelSnapshot) -> bool:
        """Return whether it first collected in this step before the model had changed."""
        if (call := self.first_call) is None:
            return False
        is_early = call.snapshot is None or _was_collected_early(before, call.snapshot, after)
        return self.collects_early if is_early is None else is_early


class CollectedSeries:
    """Returns each new value of a Mesa model's DataCollectors once, as a series value."""

    def __init__(self, model: Any, exclude: Collection[str]) -> None:
        self.is_numeric: dict[str, bool] = {}
        self.early_names: set[str] = set()
        """The series that have had a value stored with the frame before the step that took it."""
        self._model, self._exclude = model, exclude
        self._collectors: dict[int, _WatchedCollector] = {}
        self._take_snapshot: Callable[[], ModelSnapshot] | None = None
        self._hooks = ExitStack()
        self._recorded: list[tuple[float, dict[Any, Any]]] = []
        """The rows that DataRecorders have stored and that are not yet read, with their times."""

    def watch_collectors(self, take_snapshot: Callable[[], ModelSnapshot]) -> Undo:
        """Intercept `collect` calls, to detect values collected before a step's changes."""
        self._take_snapshot = take_snapshot
        self._hooks.callback(setattr, self, "_take_snapshot", None)
        self._find_collectors()
        for recorder in select_by_class(vars(self._model), _is_recorder_class).values():
            self._hooks.callback(intercept(recorder, "_store_dataset_snapshot", self._note_row))
        return self._hooks.close

    def collectors(self, before: ModelSnapshot, after: ModelSnapshot) -> Iterator[tuple[Any, bool]]:
        """Yield each DataCollector, and whether it collected before this step changed the model."""
        return ((each.collector, each.is_early(before, after)) for each in self._find_collectors())

    def take_early_values(
        self, before: ModelSnapshot, after: ModelSnapshot, *, closing: bool
    ) -> dict[str, float]:
        """Return the new values that were collected before the model changed in this step."""
        values = self._take_recorded_rows(closing=closing)
        for watched in self._collectors.values():
            if (call := watched.first_call) is None:
                continue
            watched.collects_early, watched.first_call = watched.is_early(before, after), None
            if watched.collects_early:
                watched.times_late = 0
                values |= self._take_new_values(watched, call.row_counts)
            elif call.snapshot is not None and call.snapshot[0] != before[0]:
                watched.times_late += 1
        self.early_names.update(values)
        return values

    def take_latest_values(self) -> dict[str, float]:
        """Return the latest value of each reporter that has collected since the previous call."""
        values: dict[str, float] = {}
        for watched in self._find_collectors():
            values |= self._take_new_values(watched, _row_counts(watched.collector))
        return values

    def _find_collectors(self) -> list[_WatchedCollector]:
        found = []
        for collector in select_by_class(vars(self._model), _is_collector_class).values():
            if (watched := self._collectors.get(id(collector))) is None:
                watched = self._collectors[id(collector)] = _WatchedCollector(collector)
            if self._take_snapshot is not None and not watched.is_intercepted:
                interceptor = partial(self._intercept_collect, watched)
                self._hooks.callback(intercept(collector, "collect", interceptor))
                self._hooks.callback(setattr, watched, "is_intercepted", False)
                watched.is_intercepted = True
            found.append(watched)
        return found

    def _intercept_collect(
        self, watched: _WatchedCollector, collect: Any, args: Any, kwargs: Any
    ) -> Any:
        """Call `DataCollector.collect`, noting the model's state to place the call in its step."""
        result, first = collect(*args, **kwargs), watched.first_call
        if _is_first_action_of_step():
            watched.first_call = _CollectCall(_row_counts(watched.collector), None)
        elif first is None and self._take_snapshot and watched.times_late < _MAX_LATE_CHECKS:
            # This runs inside the model's step, which the recorder must never break.
            with suppress(Exception):
                snapshot = self._take_snapshot()
                watched.first_call = _CollectCall(_row_counts(watched.collector), snapshot)
        return result

    def _note_row(self, store: Any, args: Any, kwargs: Any) -> Any:
        """Call a DataRecorder's method that stores a dataset, keeping a row of the model's."""
        match [*args, *kwargs.values()]:
            case [_, int() | float() as time, dict() as row, *_]:
                self._recorded.append((time, dict(row)))
        return store(*args, **kwargs)

    def _take_recorded_rows(self, *, closing: bool) -> dict[str, float]:
        """Return the DataRecorders' values for the previous frame or, if `closing`, the last.

        A DataRecorder stores the row for a time when the model's clock moves on from it.
        """
        if not self._recorded:
            return {}
        now = self._model.time
        due = [row for time, row in self._recorded if time == (now if closing else now - 1)]
        self._recorded = [(time, row) for time, row in self._recorded if time >= now]
        return self._numbers({key: value for row in due for key, value in row.items()})

    def _numbers(self, row: dict[Any, Any]) -> dict[str, float]:
        """Return the values of a row that are numbers, and note the names of the others."""
        values = {}
        for key, value in row.items():
            if (name := to_text(key)) not in self._exclude and value is not None:
                self.is_numeric[name] = is_number_type(type(value))
                if self.is_numeric[name]:
                    values[name] = value if is_large_integer(value) else as_float(value)
        return values

    def _take_new_values(
        self, watched: _WatchedCollector, row_counts: dict[Any, int]
    ) -> dict[str, float]:
        """Return each reporter's value at its row in `row_counts`, if numeric and not yet read."""
        row = {}
        for key, count in row_counts.items():
            column = watched.collector.model_vars.get(key, ())
            if 0 < count <= len(column) and count != watched.rows_seen.get(key, 0):
                row[key] = column[count - 1]
            watched.rows_seen[key] = count
        return self._numbers(row)


def _is_collector_class(cls: type) -> bool:
    return inherits_from(cls, "DataCollector")


def _is_recorder_class(cls: type) -> bool:
    return inherits_from(cls, "BaseDataRecorder")


def _was_collected_early(
    before: ModelSnapshot, at_call: ModelSnapshot, after: ModelSnapshot
) -> bool | None:
    """Return True if the model changed only after `collect`, False if only before, else None."""
    for start, middle, end in zip(before, at_call, after, strict=True):
        if start != middle:
            return False if middle == end else None
        if middle != end:
            return True
    return None


def _row_counts(collector: Any) -> dict[Any, int]:
    """Return how many values a DataCollector holds for each of its model reporters."""
    return {key: len(values) for key, values in collector.model_vars.items()}


def _is_first_action_of_step() -> bool:
    """Return whether the running `collect` call is the first of several actions in `step`."""
    frame, outermost, has_more = inspect.currentframe(), None, False
    while frame is not None:
        module = frame.f_globals.get("__name__", "")
        if module.startswith(("vmt_recorder.", "mesa.")) and not module.startswith("mesa.examples"):
            if outermost is not None:
                break
        else:
            acts_before, acts_after = _side_effects_around(frame.f_code, frame.f_lasti)
            if acts_before:
                return False
            outermost, has_more = frame.f_code.co_name, has_more or acts_after
        frame = frame.f_back
    return outermost == "step" and has_more


@lru_cache(maxsize=256)
def _side_effects_around(code: CodeType, offset: int) -> tuple[bool, bool]:
    """Return whether a call or assignment can run before, and after, the call at `offset`."""
    instructions = list(dis.get_instructions(code))
    in_loop = any("BACKWARD" in each.opname and each.argval <= offset for each in instructions)
    offsets = [each.offset for each in instructions if each.opname.startswith(_SIDE_EFFECT_OPCODES)]
    so_far = bisect_right(offsets, offset)
    return in_loop or so_far != 1, so_far < len(offsets)
