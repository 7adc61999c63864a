"""Build the columns of the tables that `Run` returns."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, chain
from operator import attrgetter
from typing import Any, get_args, get_type_hints

import numpy as np

from vmt_recorder.analysis import exported_decisions
from vmt_recorder.errors import RecordingError
from vmt_recorder.model import (
    CHANGING_VALUES_KEY,
    AgentColumns,
    Categorical,
    Ints,
    RecordingLevel,
    StepSummary,
    TradeRecord,
    TransferRecord,
    id_column,
    metadata_names,
)
from vmt_recorder.run import RunReader, link_batches, market_columns

Columns = dict[str, Any]
Builder = Callable[[RunReader, int, int], Columns]

_AGENT_FIELDS = "x", "y", "kind", "attributes", "states", "utility", "label", "carrying", "stored"


def agents_table(run: RunReader, first: int, last: int) -> Columns:
    """Return columns with a row for each agent at each step from `first` to `last`."""
    steps, parts = [id_column([])], [AgentColumns.from_columns(id_column([]))]
    for block in run.agent_blocks(first, last, _AGENT_FIELDS):
        steps.append(block.steps.repeat(block.counts))
        parts.append(exact_agents(run, int(block.steps[0]), block.agents))
    agents = AgentColumns.concatenate(*parts)
    columns: Columns = {"step": np.concatenate(steps)}
    columns |= {"id": agents.id, "x": agents.x, "y": agents.y, "kind": agents.kind}
    _add_columns(columns, "attributes", agents.attributes)
    _add_columns(columns, "states", agents.states)
    if not np.isnan(agents.utility).all():
        _add_columns(columns, "agent", {"utility": agents.utility})
    if any(agents.label.names):
        _add_columns(columns, "agent", {"label": agents.label})
    for field in ("carrying", "stored"):
        holdings = {f"{field}.{good}": held for good, held in getattr(agents, field).items()}
        _add_columns(columns, "agent", holdings)
    return {name: _category_codes_to_names(column) for name, column in columns.items()}


def decisions_table(run: RunReader, first: int, last: int) -> Columns:
    """Return columns with a row for each agent's decision in steps `first` to `last`."""
    if run.debug is None or run.level < RecordingLevel.ECONOMIC:
        raise RecordingError(
            f"{run.path} holds no decisions: they need a .vmtrec at ECONOMIC or above."
        )
    table = exported_decisions(run, run.debug, first, last, lambda *_: None)
    no_rows: list[Categorical[Any]] = [Categorical(id_column([]), ())] * len(table.columns)
    parts = zip(no_rows, *table.pages, strict=True)
    typed = list(zip(table.columns.values(), map(_join, parts), strict=True))
    return dict(zip(table.columns, run.debug.pages.convert(_typed_column, typed), strict=True))


def trades_table(run: RunReader, first: int, last: int) -> Columns:
    """Return columns with a row for each trade in steps `first` to `last`."""
    trades = list(run.trades_between(first, last))
    markets = map(run.trading.market_of, trades)
    prices = np.array([m and t.price(m.goods) for t, m in zip(trades, markets, strict=True)], float)
    return _record_columns(TradeRecord, trades) | {"price": prices}


def transfers_table(run: RunReader, first: int, last: int) -> Columns:
    """Return columns with a row for each one-way movement of goods in steps `first` to `last`."""
    transfers = list(run.transfers_between(first, last))
    columns = _record_columns(TransferRecord, transfers)
    for name in ("giver_id", "receiver_id"):
        columns[name] = _typed_column(
            int, Categorical.from_values(list(map(attrgetter(name), transfers)))
        )
    return columns


def links_table(run: RunReader, first: int, last: int) -> Columns:
    """Return columns with a row for each link of each agent in steps `first` to `last`."""
    no_ids = id_column([])
    batches = (map(_category_codes_to_names, each) for each in link_batches(run, first, last))
    no_rows = no_ids, no_ids, np.array([], object), no_ids
    columns = map(np.concatenate, zip(no_rows, *batches, strict=True))
    return dict(zip(("step", "id", "name", "to"), columns, strict=True))


def steps_table(run: RunReader, first: int, last: int) -> Columns:
    """Return columns with the totals, series and changing text of steps `first` to `last`."""
    columns = _record_columns(StepSummary, run.exact_summaries(first, last))
    columns |= market_columns(run, columns["step"])
    if clock := run.clock:
        times = clock.to_column(clock.recorded_times(columns["step"]))
        columns = {"step": columns["step"], "time": times, **columns}
    _add_columns(columns, "metrics", _series_columns(run, columns["step"]))
    return columns


def _series_columns(run: RunReader, steps: Ints) -> Columns:
    """Return the metrics and the model's changing values at these steps, NaN where unknown."""
    if (debug := run.debug) is None:
        listed = (metadata_names(run.metadata, key) for key in ("series", CHANGING_VALUES_KEY))
        return {name: np.full(len(steps), np.nan) for names in listed for name in names}
    columns = {}
    for name in debug.measured_names():
        known = dict(debug.metric_series(name, *steps[[0, -1]].tolist())) if len(steps) else {}
        columns[name] = np.array([known.get(step) for step in steps.tolist()], np.float64)
    stored = debug.model_values
    values = stored.columns(stored.changing_names("number"), steps)
    for name, column in stored.columns(stored.changing_names("state"), steps, "state").items():
        # A date has both a number and text, and the text is what a person reads.
        is_only_text = name not in values or np.isnan(values[name][~column.astype(bool)]).all()
        values[name if is_only_text else f"{name}.text"] = column
    for name, column in values.items():
        # After a crash, a .vmtrec may end before its .vmtplay does.
        column[steps > (debug.last_step or 0)] = None
        columns.setdefault(name, column)
    return {name: c for name, c in columns.items() if not run.clock or name != run.clock.name}


def exact_agents(run: RunReader, step: int, agents: AgentColumns) -> AgentColumns:
    """Return a step's agents without attributes and states that were recorded at another step."""
    if "attributes" in run.exact_fields(step):
        return agents
    return replace(agents, attributes={}, states={})


def _add_columns(columns: Columns, prefix: str, more: Columns) -> None:
    """Add columns, putting `prefix` in front of any name that is already taken."""
    for name, column in more.items():
        while name in columns:
            name = f"{prefix}.{name}"
        columns[name] = column


def _record_columns(record_class: type, records: Iterable[Any]) -> Columns:
    """Return a column for each field of the records. Numbers that may be missing become floats."""
    records, columns = list(records), {}
    for name, hint in get_type_hints(record_class).items():
        values = list(map(attrgetter(name), records))
        is_whole = hint is int and None not in values
        dtype = np.int64 if is_whole else object if str in (hint, *get_args(hint)) else float
        columns[name] = np.array(values, dtype)
    return columns


def _category_codes_to_names(column: Any) -> Any:
    return (
        np.array(column.names, object)[column.codes] if isinstance(column, Categorical) else column
    )


def _join(parts: Sequence[Categorical[Any]]) -> Categorical[Any]:
    """Concatenate columns without merging their values, which would make 0.0 and −0.0 one."""
    starts = accumulate((len(part.names) for part in parts), initial=0)
    codes = np.concatenate([part.codes + start for part, start in zip(parts, starts, strict=False)])
    return Categorical(codes, tuple(chain.from_iterable(part.names for part in parts)))


def _typed_column(kind: type, column: Categorical[Any]) -> Any:
    """Return a column of `kind`. Integers with gaps stay integers, as floats would round an id."""
    if kind is int and None in column.names:
        from pandas import array

        return array(list(column.names), "Int64")[column.codes]
    return np.array(column.names, object if kind is str else kind)[column.codes]
