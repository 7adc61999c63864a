"""Finding, without being asked, a total that stops holding and a value that stops being finite."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vmt_recorder.analysis.invariants import RELATIVE_TOLERANCE
from vmt_recorder.model.changing_values import CHANGING_VALUES_KEY
from vmt_recorder.model.columns import concatenate_columns
from vmt_recorder.model.flows import net_flows
from vmt_recorder.model.values import Floats, Ints, Mask, is_absent
from vmt_recorder.model.world import metadata_names
from vmt_recorder.progress import Progress
from vmt_recorder.run.batches import StepBatch, read_batches, read_series
from vmt_recorder.run.events import frame_if_readable
from vmt_recorder.run.reader import RunReader
from vmt_recorder.wording import format_number, format_total

_MIN_STEPS_HELD = 10
"""A total must hold through this many steps in which its parts change, or it may be chance."""
_SINGLE_PRECISION_TOLERANCE = 2e-7
_MAX_PARTS = 4
_MAX_STEPS_SAMPLED = 200
_KEYS = "x", "y", "utility", "attributes.*", "goods.*"


class Anomaly(NamedTuple):
    """A likely fault in a run. `name` is the value at fault, and `title` suits the timeline."""

    step: int
    agent_id: int | None
    name: str
    title: str
    text: str


class _Total(NamedTuple):
    """A sum at each step, the rounding error that it may have, and where its parts changed."""

    value: Floats
    tolerance: Floats
    moved: Mask

    def plus(self, other: "_Total") -> "_Total":
        return _Total(*map(np.add, self, other))

    def breaks(self, steps: Ints) -> Ints:
        """Return the indexes of the steps at which the sum is not what it was a step earlier."""
        error = np.nan_to_num(self.tolerance[1:] + self.tolerance[:-1], posinf=0)
        holds = abs(np.diff(self.value)) <= error
        return np.flatnonzero(~holds & (np.diff(steps) == 1)) + 1


def find_anomalies(run: RunReader, progress: Progress = lambda done, total: None) -> list[Anomaly]:
    """Return each total that stopped holding, and the first value that is not finite, by step."""
    parts: list[tuple[Ints, dict[tuple[str, int], Floats]]] = []
    watch, seen_through = _NonFiniteWatch(run), -1
    with np.errstate(all="ignore"):
        for batch in read_batches(run, run.first_step, run.last_step, _KEYS, 1):
            watch.add_agents(batch)
            new, seen_through = batch.steps > seen_through, int(batch.steps[-1])
            parts.append((batch.steps[new], _sum_agents(batch, new)))
            progress(seen_through, run.last_step)
        if not parts:
            return []
        steps = np.concatenate([each for each, _ in parts])
        sums = concatenate_columns([each for _, each in parts], [len(each) for each, _ in parts])
        names = dict.fromkeys(name for name, _ in sums)
        totals = {n: _Total(sums[n, 0], sums[n, 1], sums[n, 2] > 0) for n in names}
        series = read_series(run, run.series_names(), steps)
        watch.add_series(steps, series)
        own = run.debug.model_values.changing_names("number") if run.debug else []
        model = {name: _model_total(series[name]) for name in own if name in series}
        found = [*_broken_totals(run, steps, totals, model), *watch.found()]
    return sorted(found, key=lambda anomaly: anomaly.step)


def _sum_agents(batch: StepBatch, new: Mask) -> dict[tuple[str, int], Floats]:
    """Return the three fields of each number's `_Total`, for the `new` steps of a batch."""
    sums = {}
    for key in (key for key in batch.columns if "." in key):
        name, values = key.partition(".")[2], batch.columns[key]
        values = np.where(is_absent(values), 0, values)
        is_single = (values.astype(np.float32) == values).all() and (values.round() != values).any()
        tolerance = _SINGLE_PRECISION_TOLERANCE if is_single else RELATIVE_TOLERANCE
        moved = (values != values[batch.previous_rows]) & (batch.previous_rows >= 0)
        for field, column in enumerate((values, abs(values) * tolerance, moved)):
            sums[name, field] = batch.reduce(np.add, column)[new]
    return sums


def _model_total(values: Floats) -> _Total:
    moved = abs(np.diff(values, prepend=np.nan)) > 0
    return _Total(values, abs(values) * RELATIVE_TOLERANCE, moved)


def _broken_totals(
    run: RunReader, steps: Ints, totals: dict[str, _Total], model: dict[str, _Total]
) -> Iterator[Anomaly]:
    """Yield each total that held for most of its steps, and then changed for no known cause."""
    terms = {f"sum({name})": total for name, total in totals.items()} | model
    reported: set[str] = set()
    for name in totals:
        parts, total = _complete_total(f"sum({name})", terms, steps)
        breaks, moves = total.breaks(steps), total.moved.cumsum()
        starts = np.r_[0, breaks][:-1]
        held = moves[breaks - 1] - moves[starts]
        for index in np.flatnonzero((held >= _MIN_STEPS_HELD) & (held > moves[starts]))[:1]:
            start, end = starts[index], breaks[index]
            step, (before, after) = int(steps[end]), total.value[end - 1 : end + 1].tolist()
            is_new = reported.isdisjoint(parts) and np.isfinite(after)
            if is_new and not _is_declared(run, step, name, after - before):
                reported.update(parts)
                text = (
                    f"{' + '.join(parts)} held at {format_total(before)} from step "
                    f"{steps[start]:,}, until it changed by "
                    f"{format_total(after - before, signed=True)} at step {step:,}."
                )
                if run.debug is None and metadata_names(run.metadata, CHANGING_VALUES_KEY):
                    text += " A number of the model may make up for it: that needs the .vmtrec."
                yield Anomaly(step, None, name, f"Total {name} changes", text)


def _complete_total(first: str, terms: dict[str, _Total], steps: Ints) -> tuple[list[str], _Total]:
    """Add to one term the others, such as a treasury, that cancel its changes. Return their sum."""
    parts, total = [first], terms[first]
    while len(parts) < _MAX_PARTS and len(breaks := total.breaks(steps)):
        at = breaks[:_MAX_STEPS_SAMPLED]
        change, best = total.value[at] - total.value[at - 1], None
        for name, term in terms.items():
            rest = change + term.value[at] - term.value[at - 1]
            error = 2 * (total.tolerance[at] + term.tolerance[at])
            if name not in parts and (abs(rest) <= error).any():
                joined = total.plus(term)
                if len(fewer := joined.breaks(steps)) < len(breaks):
                    breaks, best = fewer, (name, joined)
        if best is None:
            break
        parts, total = [*parts, best[0]], best[1]
    return parts, total


def _is_declared(run: RunReader, step: int, good: str, change: float) -> bool:
    """Return whether the run itself accounts for a good's change: by a tax, a harvest or a rule."""
    if (frame := frame_if_readable(run, step)) is None:
        return False
    transferred = net_flows(frame.agents, (), frame.transfers).get(good, np.zeros(0)).sum()
    is_collected = (
        change > 0 and good in run.world.goods and frame.agents.action.equals("collect").any()
    )
    is_ruled = any(0 <= step - each.step <= 1 for each in run.changes)
    return bool(np.isclose(transferred, change, atol=0) or is_collected or is_ruled)


class _NonFiniteWatch:
    """Finds the first NaN and the first infinity, other than those that a model starts with."""

    def __init__(self, run: RunReader) -> None:
        self._run = run
        self._first: dict[bool, Anomaly] = {}
        """The first NaN under True, and the first infinity under False."""
        self._at_start: dict[str, Floats] = {}

    def found(self) -> list[Anomaly]:
        """Return the first NaN, and the first infinity if that came earlier."""
        found = sorted(self._first.items(), key=lambda item: (item[1].step, not item[0]))
        return [each for index, (is_nan, each) in enumerate(found) if is_nan or index == 0]

    def add_agents(self, batch: StepBatch) -> None:
        for key, values in batch.columns.items():
            name, is_present = key.split(".", 1)[-1], ~is_absent(values)
            if name not in self._at_start and is_present.any():
                is_first = batch.step_indexes == batch.step_indexes[is_present.argmax()]
                self._at_start[name] = values[is_present & is_first]
            if not (is_present & ~np.isfinite(values)).any():
                continue
            is_nan, placeholders = is_present & np.isnan(values), np.isnan(self._at_start[name])
            if placeholders.any():
                # Where agents start with NaN, it only counts in one that had a number.
                had_number = (batch.previous_rows >= 0) & ~np.isnan(values[batch.previous_rows])
                is_nan &= had_number & ~placeholders.all()
            for rows in is_nan, np.isinf(values) & ~np.isinf(self._at_start[name]).any():
                for row in np.flatnonzero(rows)[:1]:
                    step = int(batch.steps[batch.step_indexes[row]])
                    self._note(step, int(batch.ids[row]), name, values[row])

    def add_series(self, steps: Ints, series: dict[str, Floats]) -> None:
        for name, values in series.items():
            start = values[np.isnan(values).argmin()]
            for index in np.flatnonzero(np.isinf(values) & ~np.isinf(start))[:1]:
                self._note(int(steps[index]), None, name, values[index])
            # The model's NaN is stored as None is, so only one that lasts to the end is reported.
            is_nan = np.isnan(stored := values[~is_absent(values)])
            if (index := is_nan.argmax()) > 1 and is_nan[index:].all():
                self._note(int(steps[~is_absent(values)][index]), None, name, stored[index])

    def _note(self, step: int, agent_id: int | None, name: str, value: float) -> None:
        is_nan = bool(np.isnan(value))
        if is_nan not in self._first or step < self._first[is_nan].step:
            owner = "the model" if agent_id is None else self._run.names.with_id(agent_id)
            word = "NaN or None" if is_nan and agent_id is None else format_number(value)
            text = f"The {name} of {owner} became {word} at step {step:,}."
            self._first[is_nan] = Anomaly(step, agent_id, name, f"{name} is {word}", text)
