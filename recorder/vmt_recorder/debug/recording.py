"""The queries of a `.vmtrec`."""

import json
from collections.abc import Callable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any, Self, TypeVar

from vmt_recorder.debug.codes import inventory_from
from vmt_recorder.debug.database import Database, Parameters, QueryResult
from vmt_recorder.debug.schema import metadata_from
from vmt_recorder.debug.snapshots import decode_snapshot
from vmt_recorder.limits import MAX_QUERY_SECONDS, MAX_STEP
from vmt_recorder.model.frames import WorldSnapshot
from vmt_recorder.model.messages import MALFORMED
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
    parse_level,
)

T = TypeVar("T")


def _select(record: type, table: str) -> str:
    return f"SELECT {', '.join(field.name for field in fields(record))} FROM {table}"


_DECISIONS = """SELECT step, agent_id, position_x, position_y, carrying_inventory, home_inventory,
    current_utility, decision_type, target_x, target_y, target_resource, trade_partner_id,
    trade_give, trade_receive, expected_utility, utility_gain, alternatives_considered, intent,
    reason, source FROM decisions"""
_PAGE_STEPS = 2_000
_BETWEEN = "step BETWEEN :first AND :last"


class SimulationRecording:
    """A `.vmtrec`, open for reading. Ranges of steps include both ends; None means no bound.

    What the recording's level does not hold comes back empty. Long reads go in short pages, so a
    run that is still being written is never held up.
    """

    def __init__(self, filepath: str | Path) -> None:
        self.filepath = str(filepath)
        self._database = Database(Path(filepath))

    @classmethod
    def load(cls, filepath: str | Path) -> Self:
        return cls(filepath)

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def get_metadata(self) -> dict[str, Any]:
        rows = self._database.rows("SELECT key, value, is_json FROM metadata")
        return self._convert(metadata_from, [(rows,)])[0]

    @property
    def level(self) -> RecordingLevel:
        rows = self._database.rows("SELECT value FROM metadata WHERE key = 'recording_level'")
        return parse_level(rows[0][0]) if rows else RecordingLevel.SUMMARY

    @property
    def first_step(self) -> int | None:
        return self._step("SELECT min(step) FROM steps")

    @property
    def last_step(self) -> int | None:
        return self._step("SELECT max(step) FROM steps")

    def decision(self, step: int, agent_id: int) -> DecisionRecord | None:
        found = self._at(_decision, _DECISIONS, step, agent_id, "id")
        return found[0] if found else None

    def decisions_at_step(self, step: int) -> list[DecisionRecord]:
        return self._at(_decision, _DECISIONS, step, None, "id")

    def agent_history(
        self, agent_id: int, first_step: int | None = None, last_step: int | None = None
    ) -> list[DecisionRecord]:
        sql = f"{_DECISIONS} WHERE agent_id = :agent AND {_BETWEEN} ORDER BY step"
        return self._of_agent(_decision, sql, agent_id, first_step, last_step)

    def agent_utility_series(self, agent_id: int) -> list[tuple[int, float]]:
        sql = f"""SELECT step, current_utility FROM decisions
            WHERE agent_id = :agent AND {_BETWEEN} AND current_utility IS NOT NULL ORDER BY step"""
        return self._of_agent(_point, sql, agent_id, None, None)

    def options_at_step(self, step: int, agent_id: int) -> list[OptionRecord]:
        """What the agent weighed, best first. Kept from FULL_DEBUG up."""
        sql = f"SELECT {', '.join(OptionRecord._fields)} FROM options"
        return self._at(OptionRecord, sql, step, agent_id, "rank")

    def trades_at_step(self, step: int) -> list[TradeRecord]:
        return self._at(TradeRecord, _select(TradeRecord, "trades"), step, None, "id")

    def trades(
        self, first_step: int | None = None, last_step: int | None = None
    ) -> Iterator[TradeRecord]:
        sql = f"{_select(TradeRecord, 'trades')} WHERE {_BETWEEN} ORDER BY step, id"
        return self._paged(TradeRecord, sql, first_step, last_step, crowded=True)

    def partnerships_at_step(self, step: int) -> list[PartnershipRecord]:
        sql = _select(PartnershipRecord, "partnerships")
        return self._at(PartnershipRecord, sql, step, None, "action DESC, agent1_id")

    def events_at_step(self, step: int) -> list[EventRecord]:
        """A pairing or parting is listed once, with the other agent as `other_id`."""
        sql = _select(EventRecord, "events")
        return self._at(EventRecord, sql, step, None, "agent_id, kind, good")

    def calls_at_step(self, step: int, agent_id: int | None = None) -> list[CallRecord]:
        """The host's traced calls, in the order in which they returned. Kept at TRACE."""
        return self._at(_call, _select(CallRecord, "calls"), step, agent_id, "id")

    def snapshot_at_step(self, step: int) -> WorldSnapshot | None:
        """The snapshot nearest to `step`; of two equally near, the earlier."""
        sql = """SELECT data FROM snapshots WHERE step IN (
            (SELECT max(step) FROM snapshots WHERE step <= :step),
            (SELECT min(step) FROM snapshots WHERE step >= :step)
        ) ORDER BY abs(step - :step), step LIMIT 1"""
        found = self._read(decode_snapshot, sql, {"step": min(max(int(step), 0), MAX_STEP)})
        return found[0] if found else None

    def step_summaries(
        self, first_step: int | None = None, last_step: int | None = None
    ) -> Iterator[StepSummary]:
        sql = f"{_select(StepSummary, 'steps')} WHERE {_BETWEEN} ORDER BY step"
        return self._paged(StepSummary, sql, first_step, last_step)

    def phases(self) -> list[tuple[int, Phase]]:
        """Each phase with its first step."""
        return self._read(_phase, "SELECT step, name, forage, trade FROM phases ORDER BY step")

    def metric_names(self) -> list[str]:
        sql = """WITH RECURSIVE found (name) AS (SELECT min(name) FROM metrics UNION ALL
            SELECT (SELECT min(name) FROM metrics WHERE name > found.name) FROM found
            WHERE found.name IS NOT NULL) SELECT name FROM found WHERE name IS NOT NULL"""
        return self._read(str, sql)

    def metric_series(
        self, name: str, first_step: int | None = None, last_step: int | None = None
    ) -> list[tuple[int, float]]:
        sql = f"SELECT step, value FROM metrics WHERE name = :name AND {_BETWEEN} ORDER BY step"
        return list(self._paged(_point, sql, first_step, last_step, name=name))

    def timing(self) -> tuple[float, float] | None:
        """Seconds spent in the host's steps, and in the recorder."""
        sql = f"SELECT total(step_ns), total(recorder_ns) FROM steps WHERE {_BETWEEN}"
        pages = list(self._paged(lambda a, b: (float(a), float(b)), sql, None, None))
        host, recorder = (sum(page[part] for page in pages) / 1e9 for part in (0, 1))
        return (host, recorder) if host else None

    def query(
        self,
        sql: str,
        parameters: Parameters = (),
        *,
        max_rows: int = 1_000_000,
        seconds: float = MAX_QUERY_SECONDS,
    ) -> QueryResult:
        """Run one SQL statement that only reads, with `?` or `:name` for parameters."""
        return self._database.query(sql, parameters, max_rows, seconds)

    def _convert(self, build: Callable[..., T], rows: list[tuple[Any, ...]]) -> list[T]:
        try:
            return [build(*row) for row in rows]
        except MALFORMED as error:
            raise self._database.damaged("it holds a value of the wrong kind") from error

    def _read(self, build: Callable[..., T], sql: str, parameters: Parameters = ()) -> list[T]:
        return self._convert(build, self._database.rows(sql, parameters))

    def _step(self, sql: str, parameters: Parameters = ()) -> int | None:
        found = self._read(lambda step: None if step is None else int(step), sql, parameters)
        return found[0] if found else None

    def _at(
        self, build: Callable[..., T], select: str, step: int, agent_id: int | None, order: str
    ) -> list[T]:
        if not 0 <= step <= MAX_STEP or not _is_id(agent_id or 0):
            return []
        if agent_id is None:
            return self._read(build, f"{select} WHERE step = ? ORDER BY {order}", [int(step)])
        sql = f"{select} WHERE step = ? AND agent_id = ? ORDER BY {order}"
        return self._read(build, sql, [int(step), int(agent_id)])

    def _of_agent(
        self, build: Callable[..., T], sql: str, agent_id: int, first: int | None, last: int | None
    ) -> list[T]:
        if not _is_id(agent_id):
            return []
        lives = """SELECT max(first_step, :first), min(coalesce(last_step, :last), :last)
            FROM agents WHERE agent_id = :agent ORDER BY first_step"""
        spans = self._read(_span, lives, _bounds(first, last) | {"agent": int(agent_id)})
        return [
            row for span in spans for row in self._paged(build, sql, *span, agent=int(agent_id))
        ]

    def _paged(
        self,
        build: Callable[..., T],
        sql: str,
        first_step: int | None,
        last_step: int | None,
        *,
        crowded: bool = False,
        **parameters: object,
    ) -> Iterator[T]:
        """Run `sql` on one short range after another. A `crowded` table has many rows a step."""
        bounds = _bounds(first_step, last_step)
        table, size = ("trades", 10 * _PAGE_STEPS) if crowded else ("steps", _PAGE_STEPS)
        page_end = f"""SELECT max(step) FROM
            (SELECT step FROM {table} WHERE {_BETWEEN} ORDER BY step LIMIT {size})"""
        while (end := self._step(page_end, bounds)) is not None:
            if not bounds["first"] <= end <= bounds["last"]:
                raise self._database.damaged("its steps are out of order")
            yield from self._read(build, sql, parameters | bounds | {"last": end})
            bounds["first"] = end + 1


def _bounds(first_step: int | None, last_step: int | None) -> dict[str, int]:
    last = MAX_STEP if last_step is None else max(-1, min(int(last_step), MAX_STEP))
    return {"first": max(0, min(int(first_step or 0), MAX_STEP + 1)), "last": last}


def _is_id(agent_id: int) -> bool:
    return int(agent_id).bit_length() < 64


def _span(first: int, last: int) -> tuple[int, int]:
    return int(first), int(last)


def _point(step: int, value: float | None) -> tuple[int, float]:
    return int(step), float("nan") if value is None else float(value)


def _phase(step: int, name: str, forage: int, trade: int) -> tuple[int, Phase]:
    return int(step), Phase(str(name), bool(forage), bool(trade))


def _call(name: str, arguments: str, result: str, *rest: Any) -> CallRecord:
    return CallRecord(name, json.loads(arguments), json.loads(result), *rest)


def _decision(step: int, agent_id: int, x: float, y: float, *row: Any) -> DecisionRecord:
    carrying, stored, utility, kind, target_x, target_y, resource, partner, give, receive = row[:10]
    return DecisionRecord(
        step,
        agent_id,
        (x, y),
        inventory_from(carrying),
        inventory_from(stored),
        utility,
        kind,
        None if target_x is None else (target_x, target_y),
        resource,
        partner,
        None if give is None else (give, receive),
        *row[10:],
    )
