"""Reading decisions, trades, events and series from a `.vmtrec` file."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from vmt_recorder.formats.vmtrec import layout
from vmt_recorder.formats.vmtrec.database import QueryResult
from vmt_recorder.formats.vmtrec.model_values import StoredModelValues
from vmt_recorder.formats.vmtrec.pages import IN_RANGE, PagedDatabase, range_parameters
from vmt_recorder.formats.vmtrec.parsing import (
    as_tuple,
    parse_bounds,
    parse_decision,
    parse_function_call,
    parse_integers,
    parse_phase,
    parse_step_value,
    parse_transfer,
)
from vmt_recorder.formats.vmtrec.query_process import SqlParameters
from vmt_recorder.formats.vmtrec.read_only import SqlRow
from vmt_recorder.formats.vmtrec.schema import SELECT_METADATA, decision_id_range, parse_metadata
from vmt_recorder.formats.vmtrec.snapshots import decode_snapshot
from vmt_recorder.limits import MAX_QUERY_SECONDS, MAX_STEP, MAX_WORLD_SIDE
from vmt_recorder.model.frames import WorldSnapshot
from vmt_recorder.model.records import (
    CallRecord,
    DecisionRecord,
    EventRecord,
    OptionRecord,
    PartnershipRecord,
    Phase,
    RecordingLevel,
    StepSummary,
    TradeRecord,
    TransferRecord,
    parse_level,
)
from vmt_recorder.model.step_ranges import StepRanges
from vmt_recorder.model.values import Ints
from vmt_recorder.model.world import Bounds

T = TypeVar("T")


def _select_statement(columns: Iterable[str], table: str) -> str:
    return f"SELECT {', '.join(columns)} FROM {table}"


_SELECT_DECISIONS = _select_statement(layout.DECISION_COLUMNS, "decisions")
_SELECT_TRADES = _select_statement(layout.TRADE_COLUMNS, "trades")
_SELECT_TRANSFERS = _select_statement(layout.TRANSFER_COLUMNS, "transfers")
_SELECT_PARTNERSHIPS = _select_statement(layout.PARTNERSHIP_COLUMNS, "partnerships")


@dataclass(frozen=True, slots=True)
class TradeLink:
    """A summary of the trades between two agents in a range of steps. Agent 1 has the lower id."""

    agent1_id: int
    agent2_id: int
    trades: int
    first_step: int
    last_step: int


class SimulationRecording:
    """A `.vmtrec` open for reading. Ranges of steps include both ends, and None means no bound.

    Data above the recording's level comes back empty. Long reads are split into short queries, so
    they never block a run that is still being written.
    """

    def __init__(self, filepath: str | Path) -> None:
        self.filepath = str(filepath)
        self.pages = PagedDatabase(Path(filepath))
        self.model_values = StoredModelValues(self.pages)

    @classmethod
    def load(cls, filepath: str | Path) -> Self:
        return cls(filepath)

    def close(self) -> None:
        self.pages.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def get_metadata(self) -> dict[str, Any]:
        rows = self.pages.rows(SELECT_METADATA)
        return self.pages.convert(parse_metadata, [(rows,)])[0]

    @property
    def is_overwritten(self) -> bool:
        """Whether another run has been copied over the open file in place."""
        return self.pages.is_overwritten

    @property
    def level(self) -> RecordingLevel:
        """How much detail the file holds, from SUMMARY to TRACE."""
        rows = self.pages.rows("SELECT value FROM metadata WHERE key = 'recording_level'")
        return parse_level(rows[0][0]) if rows else RecordingLevel.SUMMARY

    @property
    def first_step(self) -> int | None:
        return self.pages.read_integer("SELECT min(step) FROM steps")

    @property
    def last_step(self) -> int | None:
        return self.pages.read_integer("SELECT max(step) FROM steps")

    def decision(self, step: int, agent_id: int) -> DecisionRecord | None:
        found = self._read_step(parse_decision, _SELECT_DECISIONS, step, agent_id, "id")
        return found[0] if found else None

    def decisions_at_step(self, step: int) -> list[DecisionRecord]:
        return self._read_step(parse_decision, _SELECT_DECISIONS, step, None, "id")

    def agent_history(
        self, agent_id: int, first_step: int | None = None, last_step: int | None = None
    ) -> list[DecisionRecord]:
        """Return one agent's decisions in a range of steps, in step order."""
        rows = self.rows_of_agent(layout.DECISION_COLUMNS, agent_id, first_step, last_step)
        return self.pages.convert(parse_decision, list(rows))

    def agent_utility_series(self, agent_id: int) -> list[tuple[int, float]]:
        rows = self.rows_of_agent(("step", "current_utility"), agent_id, None, None)
        return self.pages.convert(parse_step_value, [row for row in rows if row[1] is not None])

    def options_at_step(self, step: int, agent_id: int) -> list[OptionRecord]:
        """Return the options that the agent considered, best first. Needs level FULL_DEBUG."""
        sql = _select_statement(layout.OPTION_COLUMNS, "options")
        return self._read_step(OptionRecord, sql, step, agent_id, "rank")

    def trades_at_step(self, step: int) -> list[TradeRecord]:
        return self._read_step(TradeRecord, _SELECT_TRADES, step, None, "id")

    def trades(
        self, first_step: int | None = None, last_step: int | None = None
    ) -> Iterator[TradeRecord]:
        sql = f"{_SELECT_TRADES} WHERE {IN_RANGE} ORDER BY step, id"
        return self.pages.read_range(TradeRecord, sql, first_step, last_step, paged_by="trades")

    def latest_trades(self, first_step: int, last_step: int, limit: int) -> list[TradeRecord]:
        """Return up to `limit` of the last trades in a range of steps, newest first."""
        sql = f"{_SELECT_TRADES} WHERE {IN_RANGE} ORDER BY step DESC, id DESC LIMIT :limit"
        parameters = range_parameters(first_step, last_step) | {"limit": limit}
        return self.pages.read(TradeRecord, sql, parameters)

    def transfers(
        self, first_step: int | None = None, last_step: int | None = None
    ) -> Iterator[TransferRecord]:
        """Iterate over the one-way transfers, such as gifts and taxes, in a range of steps."""
        sql = f"{_SELECT_TRANSFERS} WHERE {IN_RANGE} ORDER BY step, id"
        steps = first_step, last_step
        return self.pages.read_range(parse_transfer, sql, *steps, paged_by="transfers")

    def trade_network(
        self, first_step: int | None = None, last_step: int | None = None
    ) -> list[TradeLink]:
        """Return a link for each pair of agents that traded, the pair with most trades first."""
        sql = f"""SELECT min(agent1_id, agent2_id), max(agent1_id, agent2_id), count(*),
            min(step), max(step) FROM trades WHERE {IN_RANGE} GROUP BY 1, 2"""
        links: dict[tuple[int, int], TradeLink] = {}
        for link in self.pages.read_range(TradeLink, sql, first_step, last_step, paged_by="trades"):
            pair = link.agent1_id, link.agent2_id
            if known := links.get(pair):
                link = replace(link, trades=known.trades + link.trades, first_step=known.first_step)
            links[pair] = link
        return sorted(links.values(), key=lambda link: (-link.trades, link.first_step))

    def price_series(
        self, first_step: int | None = None, last_step: int | None = None
    ) -> list[tuple[int, float]]:
        """Return (step, mean price in the run's first market) for each step with a trade in it."""
        return self._summary_series("price", first_step, last_step)

    def welfare_series(
        self, first_step: int | None = None, last_step: int | None = None
    ) -> list[tuple[int, float]]:
        """Return (step, mean utility of the agents) for each step."""
        return self._summary_series("avg_utility", first_step, last_step)

    def partnerships(
        self, first_step: int | None = None, last_step: int | None = None
    ) -> Iterator[PartnershipRecord]:
        """Iterate over partnership changes. Within a step, "unpair" comes before "pair"."""
        sql = f"{_SELECT_PARTNERSHIPS} WHERE {IN_RANGE} ORDER BY step, action DESC, agent1_id"
        return self.pages.read_range(PartnershipRecord, sql, first_step, last_step)

    def partnerships_at_step(self, step: int) -> list[PartnershipRecord]:
        order = "action DESC, agent1_id"
        return self._read_step(PartnershipRecord, _SELECT_PARTNERSHIPS, step, None, order)

    def events_at_step(self, step: int) -> list[EventRecord]:
        """Return a step's events. A pairing is listed once, with the partner as `other_id`."""
        sql = _select_statement(layout.EVENT_COLUMNS, "events")
        return self._read_step(EventRecord, sql, step, None, "agent_id, kind, good")

    def calls_at_step(self, step: int, agent_id: int | None = None) -> list[CallRecord]:
        """Return a step's traced function calls, in the order they returned. Needs level TRACE."""
        sql = _select_statement(layout.CALL_COLUMNS, "calls")
        return self._read_step(parse_function_call, sql, step, agent_id, "id")

    def snapshot_at_step(self, step: int) -> WorldSnapshot | None:
        """Return the full copy of the world stored nearest to `step`, the earlier in a tie."""
        sql = """SELECT data FROM snapshots WHERE step IN (
            (SELECT max(step) FROM snapshots WHERE step <= :step),
            (SELECT min(step) FROM snapshots WHERE step >= :step)
        ) ORDER BY abs(step - :step), step LIMIT 1"""
        found = self.pages.read(decode_snapshot, sql, {"step": min(max(int(step), 0), MAX_STEP)})
        return found[0] if found else None

    def snapshot_steps(self) -> list[int]:
        """Return the steps at which a full copy of the world is stored."""
        return self.pages.read(int, "SELECT step FROM snapshots ORDER BY step")

    def attribute_changes(self, first_step: int, last_step: int) -> Iterator[SqlRow]:
        """Iterate over (step, agent id, name, number, state) for each attribute change, by step."""
        sql = f"""SELECT step, agent_id, n.name, number, state FROM attribute_rows r
            JOIN attribute_names n ON n.code = r.name WHERE {IN_RANGE} ORDER BY step"""
        return chain.from_iterable(
            self.pages.read_pages(sql, first_step, last_step, "attribute_rows")
        )

    def link_changes(self, first_step: int, last_step: int) -> Iterator[SqlRow]:
        """Iterate over (step, agent id, name, targets as text) for each changed link, by step."""
        sql = f"""SELECT step, agent_id, n.name, targets FROM link_rows r
            JOIN attribute_names n ON n.code = r.name WHERE {IN_RANGE} ORDER BY step"""
        return chain.from_iterable(self.pages.read_pages(sql, first_step, last_step, "link_rows"))

    def bounds(self) -> Iterator[Bounds]:
        """Iterate over bounding boxes that together cover every recorded agent position."""
        sql = f"""SELECT min(x), min(y), max(x), max(y) FROM decision_rows
            WHERE id {decision_id_range(":first", ":last")}
            AND max(abs(x), abs(y)) <= {MAX_WORLD_SIDE}"""
        return filter(None, self.pages.read_range(parse_bounds, sql))

    def recorded_steps(self) -> StepRanges:
        return self._steps_where("1")

    def step_array(self, last_step: int) -> Ints:
        """Return every recorded step up to `last_step`."""
        ranges = (np.arange(a, b + 1) for a, b in self.recorded_steps().within(0, last_step))
        return np.concatenate([np.zeros(0, np.int64), *ranges])

    def steps_with_decisions(self, *, count: bool = False) -> StepRanges:
        """Return the steps that have a decision, or no agents. With `count`, need one per agent."""
        rows = f"FROM decision_rows WHERE id {decision_id_range('step', 'step')}"
        if count:
            return self._steps_where(f"(SELECT count(*) {rows}) >= coalesce(agent_count, 1)")
        return self._steps_where(f"(EXISTS (SELECT 1 {rows}) OR agent_count = 0)")

    def _steps_where(self, sql_condition: str) -> StepRanges:
        # A page of steps is nearly always contiguous, and then its steps need not be listed.
        chosen = f"FROM steps WHERE {IN_RANGE} AND {sql_condition}"
        pages = f"SELECT count(*), coalesce(min(step), 0), coalesce(max(step), -1) {chosen}"
        ranges = []
        for steps, first, last in self.pages.read_range(parse_integers, pages):
            if steps == last - first + 1:
                ranges.append((first, last))
            else:
                sql = f"SELECT step, step {chosen}"
                ranges += self.pages.read(parse_integers, sql, range_parameters(first, last))
        return StepRanges(ranges)

    def step_summaries(
        self, first_step: int | None = None, last_step: int | None = None
    ) -> Iterator[StepSummary]:
        """Iterate over each step's statistics, such as its counts of agents and trades."""
        sql = f"{_select_statement(layout.STEP_COLUMNS, 'steps')} WHERE {IN_RANGE} ORDER BY step"
        return self.pages.read_range(StepSummary, sql, first_step, last_step)

    def phases(self) -> list[tuple[int, Phase]]:
        """Return each phase of the run with the step at which it starts."""
        sql = "SELECT step, name, forage, trade FROM phases ORDER BY step"
        return self.pages.read(parse_phase, sql)

    def metric_names(self) -> list[str]:
        """Return the names of the measured series, and then of the model's numbers that change."""
        names = [*self.measured_names(), *self.model_values.changing_names("number")]
        return list(dict.fromkeys(names))

    def measured_names(self) -> list[str]:
        """Return the names of the series that the simulation or the user's metrics measured."""
        sql = """WITH RECURSIVE found (name) AS (SELECT min(name) FROM metrics UNION ALL
            SELECT (SELECT min(name) FROM metrics WHERE name > found.name) FROM found
            WHERE found.name IS NOT NULL) SELECT name FROM found WHERE name IS NOT NULL"""
        return self.pages.read(str, sql)

    def metric_series(
        self, name: str, first_step: int | None = None, last_step: int | None = None
    ) -> list[tuple[int, float]]:
        sql = f"SELECT step, value FROM {self._series_source(name)} ORDER BY step"
        return list(self.pages.read_range(parse_step_value, sql, first_step, last_step, name=name))

    def metric_rows(
        self, names: Iterable[str], first_step: int, last_step: int
    ) -> Iterator[SqlRow]:
        """Iterate over (step, name, value) for the named metrics, in step order."""
        series = []
        for name in names:
            sql = f"SELECT step, name, value FROM {self._series_source(name)} ORDER BY step"
            series.append(self.pages.read_range(as_tuple, sql, first_step, last_step, name=name))
        return heapq.merge(*series, key=itemgetter(0))

    def _series_source(self, name: str) -> str:
        """Return the SQL table and filter for a measured series or, failing that, a model value."""
        if self.pages.rows("SELECT 1 FROM metrics WHERE name = ? LIMIT 1", [name]):
            return f"metrics WHERE name = :name AND {IN_RANGE}"
        return f"model_values WHERE name = :name AND {IN_RANGE} AND value NOTNULL"

    def timing(self) -> tuple[float, float] | None:
        """Return the seconds spent simulating and spent recording, or None if not measured."""
        sql = f"SELECT total(step_ns), total(recorder_ns) FROM steps WHERE {IN_RANGE}"
        pages = list(self.pages.read_range(lambda a, b: (float(a), float(b)), sql))
        host, recorder = (sum(page[part] for page in pages) / 1e9 for part in (0, 1))
        return (host, recorder) if host else None

    def query(
        self,
        sql: str,
        parameters: SqlParameters = (),
        *,
        max_rows: int = 1_000_000,
        seconds: float = MAX_QUERY_SECONDS,
    ) -> QueryResult:
        """Run one read-only SQL statement, with `?` or `:name` placeholders for `parameters`."""
        return self.pages.query(sql, parameters, max_rows, seconds)

    def _summary_series(self, column: str, *steps: int | None) -> list[tuple[int, float]]:
        """Return (step, value) for one column of the per-step statistics, skipping NULLs."""
        sql_condition = f"{IN_RANGE} AND {column} NOTNULL"
        sql = f"SELECT step, {column} FROM steps WHERE {sql_condition} ORDER BY step"
        return list(self.pages.read_range(parse_step_value, sql, *steps))

    def _read_step(
        self, build: Callable[..., T], select: str, step: int, agent_id: int | None, order: str
    ) -> list[T]:
        """Run `select` for one step, and one agent if given. Return `build(*row)` per row."""
        if not 0 <= step <= MAX_STEP or not _fits_sqlite_integer(agent_id or 0):
            return []
        if agent_id is None:
            return self.pages.read(build, f"{select} WHERE step = ? ORDER BY {order}", [int(step)])
        sql = f"{select} WHERE step = ? AND agent_id = ? ORDER BY {order}"
        return self.pages.read(build, sql, [int(step), int(agent_id)])

    def rows_of_agent(
        self, columns: Iterable[str], agent_id: int, first: int | None, last: int | None
    ) -> Iterator[SqlRow]:
        """Yield the given columns of one agent's decisions, in step order."""
        if not _fits_sqlite_integer(agent_id):
            return
        lifetimes = """SELECT max(first_step, :first), min(coalesce(last_step, :last), :last)
            FROM agents WHERE agent_id = :agent ORDER BY first_step"""
        select = _select_statement(columns, "decisions")
        sql = f"{select} WHERE agent_id = :agent AND {IN_RANGE} ORDER BY step"
        parameters = range_parameters(first, last) | {"agent": int(agent_id)}
        for born, died in self.pages.read(parse_integers, lifetimes, parameters):
            for rows in self.pages.read_pages(sql, born, died, None, agent=int(agent_id)):
                yield from rows


def _fits_sqlite_integer(agent_id: int) -> bool:
    return int(agent_id).bit_length() < 64
