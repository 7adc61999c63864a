"""The queries of a `.vmtrec`."""

import heapq
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from operator import itemgetter
from pathlib import Path
from typing import Any, Self, TypeVar

from vmt_recorder.formats.vmtrec import layout
from vmt_recorder.formats.vmtrec.codes import inventory_from
from vmt_recorder.formats.vmtrec.database import Database, Parameters, QueryResult
from vmt_recorder.formats.vmtrec.pages import BETWEEN, Pages, Row, bounds
from vmt_recorder.formats.vmtrec.schema import AGENT_BITS, metadata_from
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
from vmt_recorder.model.world import Bounds

T = TypeVar("T")


def _select(columns: Iterable[str], table: str) -> str:
    return f"SELECT {', '.join(columns)} FROM {table}"


_DECISIONS = _select(layout.DECISION_COLUMNS, "decisions")
_TRADES = _select(layout.TRADE_COLUMNS, "trades")
_PARTNERSHIPS = _select(layout.PARTNERSHIP_COLUMNS, "partnerships")


@dataclass(frozen=True, slots=True)
class TradeLink:
    """All trades between two agents in a range of steps. Agent 1 has the lower id."""

    agent1_id: int
    agent2_id: int
    trades: int
    first_step: int
    last_step: int


class SimulationRecording:
    """A `.vmtrec`, open for reading. Ranges of steps include both ends; None means no bound.

    What the recording's level does not hold comes back empty. Long reads go in short pages, so a
    run that is still being written is never held up.
    """

    def __init__(self, filepath: str | Path) -> None:
        self.filepath = str(filepath)
        self._database = Database(Path(filepath))
        self.pages = Pages(self._database)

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
        return self.pages.convert(metadata_from, [(rows,)])[0]

    @property
    def is_overwritten(self) -> bool:
        """Whether another run has been copied into the open file."""
        return self._database.is_overwritten

    @property
    def level(self) -> RecordingLevel:
        rows = self._database.rows("SELECT value FROM metadata WHERE key = 'recording_level'")
        return parse_level(rows[0][0]) if rows else RecordingLevel.SUMMARY

    @property
    def first_step(self) -> int | None:
        return self.pages.integer("SELECT min(step) FROM steps")

    @property
    def last_step(self) -> int | None:
        return self.pages.integer("SELECT max(step) FROM steps")

    def decision(self, step: int, agent_id: int) -> DecisionRecord | None:
        found = self._at(_decision, _DECISIONS, step, agent_id, "id")
        return found[0] if found else None

    def decisions_at_step(self, step: int) -> list[DecisionRecord]:
        return self._at(_decision, _DECISIONS, step, None, "id")

    def agent_history(
        self, agent_id: int, first_step: int | None = None, last_step: int | None = None
    ) -> list[DecisionRecord]:
        rows = self.rows_of_agent(layout.DECISION_COLUMNS, agent_id, first_step, last_step)
        return self.pages.convert(_decision, list(rows))

    def agent_utility_series(self, agent_id: int) -> list[tuple[int, float]]:
        rows = self.rows_of_agent(("step", "current_utility"), agent_id, None, None)
        return self.pages.convert(_point, [row for row in rows if row[1] is not None])

    def options_at_step(self, step: int, agent_id: int) -> list[OptionRecord]:
        """What the agent weighed, best first. Kept from FULL_DEBUG up."""
        sql = _select(layout.OPTION_COLUMNS, "options")
        return self._at(OptionRecord, sql, step, agent_id, "rank")

    def trades_at_step(self, step: int) -> list[TradeRecord]:
        return self._at(TradeRecord, _TRADES, step, None, "id")

    def trades(
        self, first_step: int | None = None, last_step: int | None = None
    ) -> Iterator[TradeRecord]:
        sql = f"{_TRADES} WHERE {BETWEEN} ORDER BY step, id"
        return self.pages.each(TradeRecord, sql, first_step, last_step, crowded="trades")

    def latest_trades(self, first_step: int, last_step: int, most: int) -> list[TradeRecord]:
        """The last so many trades of a range, newest first."""
        sql = f"{_TRADES} WHERE {BETWEEN} ORDER BY step DESC, id DESC LIMIT :most"
        return self.pages.read(TradeRecord, sql, bounds(first_step, last_step) | {"most": most})

    def transfers(
        self, first_step: int | None = None, last_step: int | None = None
    ) -> Iterator[TransferRecord]:
        """Gifts, taxes and whatever else the simulation reported as moving one way."""
        if not self.pages.integer("SELECT count(*) FROM sqlite_master WHERE name = 'transfers'"):
            return iter(())
        sql = f"{_select(layout.TRANSFER_COLUMNS, 'transfers')} WHERE {BETWEEN} ORDER BY step, id"
        return self.pages.each(_transfer, sql, first_step, last_step, crowded="transfers")

    def trade_network(
        self, first_step: int | None = None, last_step: int | None = None
    ) -> list[TradeLink]:
        """Who traded with whom, the busiest pair first."""
        sql = f"""SELECT min(agent1_id, agent2_id), max(agent1_id, agent2_id), count(*),
            min(step), max(step) FROM trades WHERE {BETWEEN} GROUP BY 1, 2"""
        links: dict[tuple[int, int], TradeLink] = {}
        for link in self.pages.each(TradeLink, sql, first_step, last_step, crowded="trades"):
            pair = link.agent1_id, link.agent2_id
            if known := links.get(pair):
                links[pair] = replace(
                    known, trades=known.trades + link.trades, last_step=link.last_step
                )
            else:
                links[pair] = link
        return sorted(links.values(), key=lambda link: (-link.trades, link.first_step))

    def price_series(
        self, first_step: int | None = None, last_step: int | None = None
    ) -> list[tuple[int, float]]:
        """The geometric mean price, in the second good, of each step that had a trade."""
        return self._series("price", first_step, last_step)

    def welfare_series(
        self, first_step: int | None = None, last_step: int | None = None
    ) -> list[tuple[int, float]]:
        """The agents' mean utility at each step."""
        return self._series("avg_utility", first_step, last_step)

    def partnerships(
        self, first_step: int | None = None, last_step: int | None = None
    ) -> Iterator[PartnershipRecord]:
        """Within a step, partings come before pairings."""
        sql = f"{_PARTNERSHIPS} WHERE {BETWEEN} ORDER BY step, action DESC, agent1_id"
        return self.pages.each(PartnershipRecord, sql, first_step, last_step)

    def partnerships_at_step(self, step: int) -> list[PartnershipRecord]:
        return self._at(PartnershipRecord, _PARTNERSHIPS, step, None, "action DESC, agent1_id")

    def events_at_step(self, step: int) -> list[EventRecord]:
        """A pairing or parting is listed once, with the other agent as `other_id`."""
        sql = _select(layout.EVENT_COLUMNS, "events")
        return self._at(EventRecord, sql, step, None, "agent_id, kind, good")

    def calls_at_step(self, step: int, agent_id: int | None = None) -> list[CallRecord]:
        """The host's traced calls, in the order in which they returned. Kept at TRACE."""
        return self._at(_call, _select(layout.CALL_COLUMNS, "calls"), step, agent_id, "id")

    def snapshot_at_step(self, step: int) -> WorldSnapshot | None:
        """The snapshot nearest to `step`; of two equally near, the earlier."""
        sql = """SELECT data FROM snapshots WHERE step IN (
            (SELECT max(step) FROM snapshots WHERE step <= :step),
            (SELECT min(step) FROM snapshots WHERE step >= :step)
        ) ORDER BY abs(step - :step), step LIMIT 1"""
        found = self.pages.read(decode_snapshot, sql, {"step": min(max(int(step), 0), MAX_STEP)})
        return found[0] if found else None

    def snapshot_steps(self) -> list[int]:
        return self.pages.read(int, "SELECT step FROM snapshots ORDER BY step")

    def attribute_changes(self, first_step: int, last_step: int) -> Iterator[Row]:
        """The step, agent, name, number and state of each change, in order of steps."""
        sql = f"""SELECT step, agent_id, n.name, number, state FROM attribute_rows r
            JOIN attribute_names n ON n.code = r.name WHERE {BETWEEN} ORDER BY step"""
        return self.pages.each(
            lambda *row: row, sql, first_step, last_step, crowded="attribute_rows"
        )

    def bounds(self) -> Iterator[Bounds]:
        """Boxes around where the agents stand after each step."""
        ids = f"id BETWEEN :first << {AGENT_BITS} AND ((:last + 1) << {AGENT_BITS}) - 1"
        sql = f"""SELECT min(x), min(y), max(x), max(y) FROM decision_rows
            WHERE {ids} AND max(abs(x), abs(y)) <= {MAX_WORLD_SIDE}"""
        boxes = self.pages.each(
            lambda *box: [float(n) for n in box if n is not None], sql, None, None
        )
        return ((box[0], box[1], box[2], box[3]) for box in boxes if box)

    def held_steps(self) -> StepRanges:
        return self._steps_where("1")

    def decided_steps(self, *, count: bool = False) -> StepRanges:
        """The steps that have decisions, or no agents. With `count`, one for every agent."""
        rows = f"""FROM decision_rows
            WHERE id BETWEEN step << {AGENT_BITS} AND ((step + 1) << {AGENT_BITS}) - 1"""
        if count:
            return self._steps_where(f"(SELECT count(*) {rows}) >= coalesce(agent_count, 1)")
        return self._steps_where(f"(EXISTS (SELECT 1 {rows}) OR agent_count = 0)")

    def _steps_where(self, condition: str) -> StepRanges:
        # Nearly always a page has no hole, and then its steps need not be listed.
        chosen = f"FROM steps WHERE {BETWEEN} AND {condition}"
        pages = f"SELECT count(*), coalesce(min(step), 0), coalesce(max(step), -1) {chosen}"
        ranges = []
        for steps, first, last in self.pages.each(lambda *n: [*map(int, n)], pages, None, None):
            if steps == last - first + 1:
                ranges.append((first, last))
            else:
                ranges += self.pages.read(_span, f"SELECT step, step {chosen}", bounds(first, last))
        return StepRanges(ranges)

    def step_summaries(
        self, first_step: int | None = None, last_step: int | None = None
    ) -> Iterator[StepSummary]:
        sql = f"{_select(layout.STEP_COLUMNS, 'steps')} WHERE {BETWEEN} ORDER BY step"
        return self.pages.each(StepSummary, sql, first_step, last_step)

    def phases(self) -> list[tuple[int, Phase]]:
        """Each phase with its first step."""
        return self.pages.read(_phase, "SELECT step, name, forage, trade FROM phases ORDER BY step")

    def metric_names(self) -> list[str]:
        sql = """WITH RECURSIVE found (name) AS (SELECT min(name) FROM metrics UNION ALL
            SELECT (SELECT min(name) FROM metrics WHERE name > found.name) FROM found
            WHERE found.name IS NOT NULL) SELECT name FROM found WHERE name IS NOT NULL"""
        return self.pages.read(str, sql)

    def metric_series(
        self, name: str, first_step: int | None = None, last_step: int | None = None
    ) -> list[tuple[int, float]]:
        sql = f"SELECT step, value FROM metrics WHERE name = :name AND {BETWEEN} ORDER BY step"
        return list(self.pages.each(_point, sql, first_step, last_step, name=name))

    def metric_rows(self, names: Iterable[str], first_step: int, last_step: int) -> Iterator[Row]:
        """The step, name and value of these metrics, in order of steps."""
        sql = (
            f"SELECT step, name, value FROM metrics WHERE name = :name AND {BETWEEN} ORDER BY step"
        )
        each = (
            self.pages.each(lambda *row: row, sql, first_step, last_step, name=n) for n in names
        )
        return heapq.merge(*each, key=itemgetter(0))

    def timing(self) -> tuple[float, float] | None:
        """Seconds spent in the host's steps, and in the recorder."""
        sql = f"SELECT total(step_ns), total(recorder_ns) FROM steps WHERE {BETWEEN}"
        pages = list(self.pages.each(lambda a, b: (float(a), float(b)), sql, None, None))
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

    def _series(self, column: str, first: int | None, last: int | None) -> list[tuple[int, float]]:
        sql = f"SELECT step, {column} FROM steps WHERE {BETWEEN} AND {column} NOTNULL ORDER BY step"
        return list(self.pages.each(_point, sql, first, last))

    def _at(
        self, build: Callable[..., T], select: str, step: int, agent_id: int | None, order: str
    ) -> list[T]:
        if not 0 <= step <= MAX_STEP or not _is_id(agent_id or 0):
            return []
        if agent_id is None:
            return self.pages.read(build, f"{select} WHERE step = ? ORDER BY {order}", [int(step)])
        sql = f"{select} WHERE step = ? AND agent_id = ? ORDER BY {order}"
        return self.pages.read(build, sql, [int(step), int(agent_id)])

    def rows_of_agent(
        self, columns: Iterable[str], agent_id: int, first: int | None, last: int | None
    ) -> Iterator[Row]:
        """These columns of one agent's decisions, in order."""
        if not _is_id(agent_id):
            return
        lives = """SELECT max(first_step, :first), min(coalesce(last_step, :last), :last)
            FROM agents WHERE agent_id = :agent ORDER BY first_step"""
        sql = f"{_select(columns, 'decisions')} WHERE agent_id = :agent AND {BETWEEN} ORDER BY step"
        for span in self.pages.read(_span, lives, bounds(first, last) | {"agent": int(agent_id)}):
            yield from self.pages.each(lambda *row: row, sql, *span, agent=int(agent_id))


def _is_id(agent_id: int) -> bool:
    return int(agent_id).bit_length() < 64


def _span(first: int, last: int) -> tuple[int, int]:
    return int(first), int(last)


def _point(step: int, value: float | None) -> tuple[int, float]:
    return int(step), float("nan") if value is None else float(value)


def _phase(step: int, name: str, forage: int, trade: int) -> tuple[int, Phase]:
    return int(step), Phase(str(name), bool(forage), bool(trade))


def _transfer(
    step: int, giver: int | None, receiver: int | None, good: str, quantity: float, kind: str
) -> TransferRecord:
    giver, receiver = (None if each is None else int(each) for each in (giver, receiver))
    return TransferRecord(int(step), giver, receiver, str(good), quantity + 0, str(kind))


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
