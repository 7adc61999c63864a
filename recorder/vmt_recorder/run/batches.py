"""Reading chosen values of many steps at once, as long columns, for searches of a whole run."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from vmt_recorder.formats.vmtplay.block import AgentBlock
from vmt_recorder.model.columns import (
    TEXT_MAPPING_FIELDS,
    AgentColumns,
    concatenate_columns,
    find_rows,
    take_rows,
)
from vmt_recorder.model.values import (
    ABSENT,
    Categorical,
    Floats,
    Ints,
    Mask,
    absent_column,
    is_absent,
)
from vmt_recorder.run.reader import RunReader

T = TypeVar("T")
Columns = dict[str, Any]

_ROWS_PER_BATCH = 50_000
_STEPS_PER_BATCH = 5_000


@dataclass(frozen=True, eq=False)
class StepBatch:
    """Columns with a row for each agent at each of `steps`, which have `counts` agents each."""

    steps: Ints
    counts: Ints
    ids: Ints
    columns: Columns

    @classmethod
    def join(cls, parts: list["StepBatch"]) -> "StepBatch":
        lengths = [len(part.ids) for part in parts]
        fields = zip(*((p.steps, p.counts, p.ids, p.columns) for p in parts), strict=True)
        return cls(*(concatenate_columns(field, lengths) for field in fields))

    def between(self, first: int, last: int) -> "StepBatch":
        """Return the part of the batch from step `first` to step `last`."""
        start, stop = self.steps.searchsorted([first, last + 1])
        rows = slice(self.counts[:start].sum(), self.counts[:stop].sum())
        columns = take_rows(self.columns, rows)
        return StepBatch(self.steps[start:stop], self.counts[start:stop], self.ids[rows], columns)

    @cached_property
    def step_indexes(self) -> Ints:
        """The index in `steps` of each row's step."""
        return np.arange(len(self.steps)).repeat(self.counts)

    @cached_property
    def previous_steps(self) -> Ints:
        """For each step n in `steps`, the position there of step n − 1, or −1 if it is absent."""
        follows = np.diff(self.steps, prepend=-2) == 1
        return np.where(follows, np.arange(len(self.steps)) - 1, -1)

    @cached_property
    def previous_rows(self) -> Ints:
        """The row of each row's agent one step earlier, or −1 if it has none."""
        steps, previous = self.step_indexes, self.previous_steps[self.step_indexes]
        rows = np.arange(len(steps)) - self.counts[previous]
        rows[previous < 0] = -1
        # Most agents keep their place from step to step, and only the others are looked up.
        moved = (previous >= 0) & ((self.ids[rows] != self.ids) | (steps[rows] != previous))
        if moved.any():
            keys = np.unique(self.ids, return_inverse=True)[1] + steps * len(steps)
            rows[moved] = find_rows(keys[moved] - len(steps), keys)
        return rows

    def reduce(self, operation: np.ufunc, values: Floats | Mask, empty: float = 0) -> Floats:
        """Combine each step's rows with `np.add` or the like. A step with no rows gets `empty`."""
        result, used = np.full(len(self.steps), empty, float), self.counts > 0
        starts = (self.counts.cumsum() - self.counts)[used]
        result[used] = operation.reduceat(values, starts, dtype=float)
        return result


def read_batches(
    run: RunReader, first: int, last: int, keys: Collection[str], overlap: int
) -> Iterator[StepBatch]:
    """Yield agents' columns, such as `attributes.money`, for the readable steps of a range.

    The key `goods.fish` gives holdings, and `attributes.*` and `goods.*` give all that there are.
    Each batch begins with the last `overlap` steps of the one before.
    """
    parts: list[StepBatch] = []
    rows = step_count = 0
    fields = {key.partition(".")[0] for key in keys}
    fields = fields - {"goods"} | {"carrying", "stored"} if "goods" in fields else fields
    for steps, counts, agents in exact_blocks(run, first, last, fields):
        parts.append(StepBatch(steps, counts, agents.id, dict(_pick_columns(agents, keys))))
        rows, step_count = rows + len(agents.id), step_count + len(steps)
        if rows >= _ROWS_PER_BATCH or step_count >= _STEPS_PER_BATCH:
            yield (batch := StepBatch.join(parts))
            parts, rows, step_count = [batch.between(batch.steps[-1] - overlap + 1, last)], 0, 0
    if step_count:
        yield StepBatch.join(parts)


def exact_blocks(
    run: RunReader, first: int, last: int, fields: Collection[str]
) -> Iterator[AgentBlock]:
    """Yield the agents of the readable steps of a range, without any value that is not exact."""
    if not run.has_agents:
        for totals in run.summaries(first, last):
            yield AgentBlock(
                totals.step, 0 * totals.step, AgentColumns.from_columns(totals.step[:0])
            )
        return
    for block in run.agent_blocks(first, last, fields, skip_damage=True):
        if run.has_playback:
            yield block
        elif (step := int(block.steps[0])) not in run.gaps:
            exact = run.exact_fields(step).intersection(fields) | {"id", "kind", "label"}
            columns = {name: getattr(block.agents, name) for name in exact}
            yield block._replace(agents=AgentColumns.from_columns(**columns))


def agent_pages(
    blocks: Iterable[AgentBlock], fields: Collection[str], size: int
) -> Iterator[tuple[Ints, AgentColumns]]:
    """Regroup blocks into tables of at most `size` rows, and yield each with its rows' steps."""
    for group in group_by_size(blocks, lambda block: len(block.agents) + 100, size // 2):
        tables = [block.agents for block in group]
        lengths = list(map(len, tables))
        columns = {
            name: concatenate_columns([getattr(table, name) for table in tables], lengths)
            for name in ("id", *fields)
        }
        steps = np.concatenate([block.steps.repeat(block.counts) for block in group])
        for start in range(0, len(steps), size):
            rows = slice(start, start + size)
            yield steps[rows], AgentColumns.from_columns(**take_rows(columns, rows))


def group_by_size(items: Iterable[T], size_of: Callable[[T], int], size: int) -> Iterator[list[T]]:
    """Yield lists of consecutive items, ending each as soon as its sizes add up to `size`."""
    group, total = [], 0
    for item in items:
        group.append(item)
        if (total := total + size_of(item)) >= size:
            yield group
            group, total = [], 0
    if group:
        yield group


def _pick_columns(agents: AgentColumns, keys: Collection[str]) -> Iterator[tuple[str, Any]]:
    for key in keys:
        field, dot, name = key.partition(".")
        if not dot:
            yield key, getattr(agents, field)
            continue
        held = agents.carrying | agents.stored if field == "goods" else getattr(agents, field)
        for each in held if name == "*" else [name]:
            if field == "goods":
                yield f"goods.{each}", _holding_column(agents, each)
            elif each in held:
                yield f"{field}.{each}", held[each]
            elif field in TEXT_MAPPING_FIELDS:
                yield key, Categorical.constant(None, len(agents))
            else:
                yield key, absent_column(len(agents))


def _holding_column(agents: AgentColumns, good: str) -> Floats:
    """Return each agent's carried plus stored amount of a good. A recorded NaN stays NaN."""
    held = (each[good] for each in (agents.carrying, agents.stored) if good in each)
    return sum((np.where(is_absent(each), 0, each) for each in held), np.zeros(len(agents)))


def read_series(run: RunReader, names: Collection[str], steps: Ints) -> dict[str, Floats]:
    """Return the named metrics and numbers of the model at these steps, unknown where missing."""
    if (debug := run.debug) is None or not names:
        return {}
    measured = set(names).intersection(debug.measured_names())
    columns = debug.model_values.columns([name for name in names if name not in measured], steps)
    for name in sorted(measured):
        known = dict(debug.metric_series(name, int(steps[0]), int(steps[-1])))
        columns[name] = np.array(list(map(known.get, steps.tolist())), float)
    is_missing = steps_without_model_values(run, steps)
    return {name: np.where(is_missing, ABSENT, column) for name, column in columns.items()}


def steps_without_model_values(run: RunReader, steps: Ints) -> Mask:
    """Return a mask of the steps that the `.vmtrec` lacks, as it may after a crash."""
    is_missing = steps > ((run.debug and run.debug.last_step) or 0)
    for first, last in run.coverage.without_decisions.within(int(steps[0]), int(steps[-1])):
        is_missing |= (steps >= first) & (steps <= last)
    return is_missing
