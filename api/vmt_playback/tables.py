"""An open run whose agents, trades and steps come as pandas tables."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from importlib.util import find_spec
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args, get_type_hints

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.model.columns import AgentColumns, FrameColumns
from vmt_recorder.model.records import StepSummary, TradeRecord
from vmt_recorder.model.values import Coded, id_column
from vmt_recorder.model.world import names_under
from vmt_recorder.run import run as runs
from vmt_recorder.run.files import RunFiles

if TYPE_CHECKING:
    from pandas import DataFrame

Columns = dict[str, Any]


class Run(runs.Run):
    """A recording. Ranges of steps include both ends. What was not recorded is NaN or None."""

    def agents(self, first_step: int | None = None, last_step: int | None = None) -> "DataFrame":
        """A row for each agent at each step: where it is, and its attributes and states."""
        first, last = self._range(first_step, last_step, "agents")
        steps, tables = [], []
        for frame in self.frames(first, last):
            steps.append(frame.step)
            tables.append(self._as_recorded(frame))
        agents = AgentColumns.of(id_column([])).joined(*tables)
        columns: Columns = {"step": np.repeat(id_column(steps), [len(each) for each in tables])}
        columns |= {"id": agents.id, "x": agents.x, "y": agents.y, "kind": agents.kind}
        _add(columns, "attributes", agents.attributes)
        _add(columns, "states", agents.states)
        if not np.isnan(agents.utility).all():
            _add(columns, "agent", {"utility": agents.utility})
        if any(agents.label.names):
            _add(columns, "agent", {"label": agents.label})
        for field in ("carrying", "stored"):
            _add(columns, "agent", {f"{field}.{g}": v for g, v in getattr(agents, field).items()})
        return _table(columns)

    def trades(self, first_step: int | None = None, last_step: int | None = None) -> "DataFrame":
        """A row for each trade, with its `price` in the second good for one of the first."""
        trades = list(self.trades_between(*self._range(first_step, last_step, "trades")))
        if not self.knows_trades:
            message = f"The simulation of {self.name} does not report its trades: it may have some."
            warnings.warn(message, stacklevel=2)
        prices = np.array([trade.price(self.world.goods) for trade in trades], np.float64)
        return _table(_fields(TradeRecord, trades) | {"price": prices})

    def steps(self, first_step: int | None = None, last_step: int | None = None) -> "DataFrame":
        """A row for each step: its totals, and a column for each metric."""
        first, last = self._range(first_step, last_step)
        columns = _fields(StepSummary, self.exact_summaries(first, last))
        names = self.debug.metric_names() if self.debug else names_under(self.metadata, "series")
        metrics = {}
        for name in names:
            known = dict(self.debug.metric_series(name, first, last)) if self.debug else {}
            metrics[name] = np.array([known.get(s) for s in columns["step"].tolist()], np.float64)
        _add(columns, "metrics", metrics)
        return _table(columns)

    def _range(self, first: int | None, last: int | None, of: str = "") -> tuple[int, int]:
        require_pandas()
        if of and not self.has_agents:
            raise RecordingError(
                f"{self.path} holds only totals, and no {of}. Use steps(), or the run's .vmtplay."
            )
        if first is not None and last is not None and first > last:
            raise RecordingError(f"first_step {first} comes after last_step {last}. Swap them.")
        if first is not None and first > self.last_step:
            self.check_step(first)
        if last is not None and last < self.first_step:
            self.check_step(last)
        end = self.last_step if last is None else min(last, self.last_step)
        return max(first or 0, self.first_step), end

    def _as_recorded(self, frame: FrameColumns) -> AgentColumns:
        """Without the attributes that a rebuilt frame only borrows from a snapshot."""
        exact = "attributes" in self.exact_fields(frame.step)
        return frame.agents if exact else replace(frame.agents, attributes={}, states={})


def open_run(path: str | Path, *, debug: str | Path | None = None) -> Run:
    """Open a run from either of its files or their common stem. `debug` names its `.vmtrec`."""
    return Run(RunFiles.open(path, debug))


def require_pandas() -> None:
    if find_spec("pandas") is None:
        raise RecordingError("Tables need pandas. Run `pip install 'vmt-playback[tables]'`.")


def _add(columns: Columns, group: str, more: Columns) -> None:
    """A column whose name is taken gets that of its group in front."""
    for name, column in more.items():
        while name in columns:
            name = f"{group}.{name}"
        columns[name] = column


def _fields(kind: type, records: Iterable[Any]) -> Columns:
    """A column for each field. One of numbers that may be missing holds floats."""
    records, columns = list(records), {}
    for name, hint in get_type_hints(kind).items():
        dtype = np.int64 if hint is int else object if str in (hint, *get_args(hint)) else float
        columns[name] = np.array(list(map(attrgetter(name), records)), dtype)
    return columns


def _table(columns: Columns) -> "DataFrame":
    from pandas import DataFrame

    return DataFrame(
        {
            name: np.array(each.names, object)[each.codes] if isinstance(each, Coded) else each
            for name, each in columns.items()
        }
    )
