"""A Mesa model's own series: the values that its DataCollectors take, each beside the right frame.

Mesa's tutorials collect at the top of `step()`, and its examples at the bottom. A row collected at
the top describes the frame before the step, so each call of `collect` is watched to see whether the
model has changed since that frame.
"""

import dis
import inspect
from bisect import bisect_right
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from types import CodeType
from typing import Any, NamedTuple

from vmt_recorder.hosts.attribute_reader import is_number
from vmt_recorder.hosts.interception import Undo, intercept
from vmt_recorder.hosts.mesa.spaces import parts_of_kind
from vmt_recorder.model.large_integers import is_too_large
from vmt_recorder.model.values import as_float, text_of

State = tuple[object, ...]
"""Parts of a model to compare between two moments, the most telling first."""

_ACTIONS = ("CALL", "STORE_ATTR", "STORE_SUBSCR", "STORE_GLOBAL", "DELETE_")
"""Prefixes of the bytecode instructions that may change a model."""
_CHECKS_OF_A_LATE_COLLECTOR = 3
"""Each check copies the agents, so checks stop once a collector has this often run after them."""


class _Call(NamedTuple):
    """A call of `collect` that may have come before its step had changed anything."""

    row_counts: dict[Any, int]
    state: State | None
    """The model at the call, or None if the call was the step's first action."""


@dataclass(slots=True)
class _Collector:
    """What is known of one DataCollector."""

    collector: Any
    undo: Undo | None = None
    rows_seen: dict[Any, int] = field(default_factory=dict)
    """For each reporter, how many of its values have been dealt with."""
    first_call: _Call | None = None
    collects_early: bool = False
    times_late: int = 0


class OwnSeries:
    """Hands out each collected value once. Unless `watch` is called, no value counts as early."""

    def __init__(self, model: Any, exclude: Collection[str]) -> None:
        self.is_numeric: dict[str, bool] = {}
        self.early_names: set[str] = set()
        """The series of which a value has been placed at the frame before its step."""
        self._model, self._exclude = model, exclude
        self._collectors: dict[int, _Collector] = {}
        self._read_state: Callable[[], State] | None = None

    def watch(self, read_state: Callable[[], State]) -> Undo:
        """Start to note when the model collects. `read_state` copies the model as it then is."""
        self._read_state = read_state
        self._find_collectors()

        def undo() -> None:
            self._read_state = None
            for known in self._collectors.values():
                if known.undo is not None:
                    known.undo()

        return undo

    def take_early(self, before: State, after: State) -> dict[str, float]:
        """The new values that describe the frame `before`, and not the frame `after` it."""
        values: dict[str, float] = {}
        for known in self._collectors.values():
            if (call := known.first_call) is None:
                continue
            known.first_call = None
            if call.state is None:
                known.collects_early = True
            elif (is_early := _came_first(before, call.state, after)) is not None:
                known.collects_early = is_early
            if known.collects_early:
                known.times_late = 0
                values |= self._take(known, call.row_counts)
            elif call.state is not None and call.state[0] != before[0]:
                known.times_late += 1
        self.early_names.update(values)
        return values

    def take_latest(self) -> dict[str, float]:
        """The newest value of each reporter that has a new one."""
        values: dict[str, float] = {}
        for known in self._find_collectors():
            values |= self._take(known, _row_counts(known.collector))
        return values

    def _find_collectors(self) -> list[_Collector]:
        found = []
        for collector in parts_of_kind(self._model, "DataCollector"):
            if (known := self._collectors.get(id(collector))) is None:
                known = self._collectors[id(collector)] = _Collector(collector)
            if self._read_state is not None and known.undo is None:
                known.undo = intercept(collector, "collect", partial(self._collect, known))
            found.append(known)
        return found

    def _collect(self, known: _Collector, collect: Any, args: Any, kwargs: Any) -> Any:
        result, first = collect(*args, **kwargs), known.first_call
        if _is_first_action_of_step():
            known.first_call = _Call(_row_counts(known.collector), None)
        elif first is None and self._read_state and known.times_late < _CHECKS_OF_A_LATE_COLLECTOR:
            # This runs inside the model's step, which nothing of ours may break.
            with suppress(Exception):
                known.first_call = _Call(_row_counts(known.collector), self._read_state())
        return result

    def _take(self, known: _Collector, row_counts: dict[Any, int]) -> dict[str, float]:
        values = {}
        for key, count in row_counts.items():
            column, name = known.collector.model_vars.get(key, ()), text_of(key)
            is_new = 0 < count <= len(column) and count != known.rows_seen.get(key, 0)
            known.rows_seen[key] = count
            if is_new and name not in self._exclude and (value := column[count - 1]) is not None:
                self.is_numeric[name] = is_number(type(value))
                if self.is_numeric[name]:
                    values[name] = value if is_too_large(value) else as_float(value)
        return values


def _came_first(before: State, at_call: State, after: State) -> bool | None:
    """True if the model changed only after the call, False if only before it, and else None."""
    for was, then, now in zip(before, at_call, after, strict=True):
        if was != then or then != now:
            return True if was == then else False if then == now else None
    return None


def _row_counts(collector: Any) -> dict[Any, int]:
    return {key: len(values) for key, values in collector.model_vars.items()}


def _is_first_action_of_step() -> bool:
    """Whether the model's `step` has only made the call that led here, and has more to do."""
    frame, outermost, has_more = inspect.currentframe(), None, False
    while frame is not None:
        module = frame.f_globals.get("__name__", "")
        if module.startswith(("vmt_recorder.", "mesa.")) and not module.startswith("mesa.examples"):
            if outermost is not None:
                break
        else:
            acts_before, acts_after = _other_actions(frame.f_code, frame.f_lasti)
            if acts_before:
                return False
            outermost, has_more = frame.f_code.co_name, has_more or acts_after
        frame = frame.f_back
    return outermost == "step" and has_more


@lru_cache(maxsize=256)
def _other_actions(code: CodeType, offset: int) -> tuple[bool, bool]:
    """Whether other calls or assignments can come before the call at this offset, and after it."""
    instructions = list(dis.get_instructions(code))
    in_loop = any("BACKWARD" in each.opname and each.argval <= offset for each in instructions)
    offsets = [each.offset for each in instructions if each.opname.startswith(_ACTIONS)]
    so_far = bisect_right(offsets, offset)
    return in_loop or so_far != 1, so_far < len(offsets)
