"""Turning captures and records into the rows of the compact tables."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any

import numpy as np

from vmt_recorder.formats.vmtrec.attribute_rows import AttributeRows
from vmt_recorder.formats.vmtrec.batch import Batch, nullable_ids
from vmt_recorder.formats.vmtrec.changes import Changes, Events
from vmt_recorder.formats.vmtrec.codes import (
    AgentNumbers,
    CodeTable,
    Counter,
    distinct_rows,
    inventory_codes,
    inventory_json,
    split_reason,
)
from vmt_recorder.formats.vmtrec.layout import STEP_COLUMNS, TRADE_COLUMNS
from vmt_recorder.formats.vmtrec.schema import AGENT_BITS
from vmt_recorder.formats.vmtrec.snapshots import encode_snapshot
from vmt_recorder.model.capture import Capture, Choice, DecisionColumns, OptionColumns
from vmt_recorder.model.columns import AgentColumns, ResourceColumns
from vmt_recorder.model.records import (
    CallRecord,
    DecisionRecord,
    PartnershipRecord,
    StepSummary,
    TradeRecord,
)
from vmt_recorder.model.values import NO_AGENT, Coded, Ints, Mask, plain

_json = json.JSONEncoder(check_circular=False).encode
_summary_fields = attrgetter(*STEP_COLUMNS)
_trade_fields = attrgetter(*TRADE_COLUMNS)


class Rows:
    """Fills a batch, and keeps the codes and numbers that its rows refer to."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.batch = batch = Batch()
        self._agent_numbers = AgentNumbers(connection, batch)
        self._attributes = AttributeRows(connection, batch)
        self._inventories = CodeTable(connection, batch, "inventories")
        self._choices = CodeTable(connection, batch, "choices")
        self._option_kinds = CodeTable(connection, batch, "option_kinds")
        self._event_kinds = CodeTable(connection, batch, "event_kinds")
        self._trade_ids = Counter(connection, "trades")
        self._call_ids = Counter(connection, "calls")

    def add_summary(
        self, summary: StepSummary, step_ns: int | None = None, recorder_ns: int | None = None
    ) -> None:
        self.batch.add_row("steps", (*_summary_fields(summary), step_ns, recorder_ns))

    def add_trade(self, trade: TradeRecord) -> None:
        self.batch.add_row("trades", (self._trade_ids.next(), *_trade_fields(trade)))

    def add_calls(self, step: int, calls: Sequence[CallRecord]) -> None:
        if calls:
            names, arguments, results, durations, agent_ids, *_ = zip(*calls, strict=True)
            columns = {
                "id": [self._call_ids.next() for _ in calls],
                "step": [step] * len(calls),
                "function_name": names,
                "arguments": list(map(_json, arguments)),
                "result": ["null" if result is None else _json(result) for result in results],
                "duration_ns": durations,
                "agent_id": agent_ids,
            }
            self.batch.add_columns("calls", columns)

    def add_snapshot(self, step: int, agents: AgentColumns, resources: ResourceColumns) -> None:
        timestamp = datetime.now(UTC).isoformat()
        data = encode_snapshot(step, agents, resources, timestamp)
        self.batch.add_row("snapshots", (step, data, timestamp))

    def add_partnership(self, step: int, record: PartnershipRecord) -> None:
        kind = self._event_kinds[str(record.action), None]
        row = step, int(record.agent1_id), kind, int(record.agent2_id), None
        self.batch.add_row("event_rows", row)

    def decision_id(self, step: int, agent_id: int) -> int:
        return (step << AGENT_BITS) + self._agent_numbers.number(agent_id, step)

    def add_decision(self, step: int, decision: DecisionRecord) -> None:
        given = plain(decision)
        reason, arguments = split_reason(given["reason"])
        words = given["decision_type"], given["intent"], reason, given["target_resource"]
        choice = self._choices[(*words, given["source"], *_two(given["trade_goods"]), False, False)]
        inventories = (given["carrying_inventory"], given["home_inventory"])
        row = (
            self.decision_id(step, given["agent_id"]),
            *_two(given["position"]),
            *(self._inventories[(inventory_json(inventory),)] for inventory in inventories),
            given["current_utility"],
            choice,
            *_two(given["target_position"]),
            given["trade_partner_id"],
            given["expected_utility"],
            given["utility_gain"],
            given["alternatives_considered"],
            arguments,
        )
        self.batch.add_row("decision_rows", check_storable(row))

    def add_steps(self, captures: Sequence[Capture], *, with_options: bool) -> None:
        """The agents' rows of several steps at once, which is much cheaper."""
        numbers = []
        for capture in captures:
            agents, step = capture.frame.agents, capture.frame.step
            living = self._agent_numbers.of_the_living(agents.id, step)
            numbers += [living] * (capture.decisions is not None)
            self._attributes.add(step, agents)
        if decided := [capture for capture in captures if capture.decisions is not None]:
            self._add_decisions(decided, np.concatenate(numbers), with_options=with_options)

    def _add_decisions(self, captures: list[Capture], numbers: Ints, *, with_options: bool) -> None:
        changes = Changes(captures)
        now, length = changes.now, len(changes.step)
        decisions = DecisionColumns.join([c.decisions for c in captures if c.decisions])
        ids = (changes.step << AGENT_BITS) + numbers
        expects_no_more = decisions.expected_utility == now.utility
        with np.errstate(all="ignore"):
            columns = {
                "id": ids,
                "x": now.x,
                "y": now.y,
                "carrying": inventory_codes(self._inventories, now.carrying, length),
                "stored": inventory_codes(self._inventories, now.stored, length),
                "utility": now.utility,
                "target_x": now.target_x,
                "target_y": now.target_y,
                "partner": nullable_ids(decisions.partner),
                "expected": np.where(expects_no_more, np.nan, decisions.expected_utility),
                "gain": now.utility - changes.before.utility,
            }
            took_one, collections = changes.collections(decisions.choice)
            self._add_events([*collections, *changes.other_events(decisions.choice)])
        columns |= self._wording(decisions.choice, expects_no_more, took_one, captures)
        if with_options:
            columns["alternatives"] = decisions.alternatives
        self.batch.add_columns("decision_rows", columns)
        if with_options:
            step_ids = np.split(ids, np.cumsum(changes.lengths)[:-1])
            held = [(c.options, i) for c, i in zip(captures, step_ids, strict=True) if c.options]
            if held:
                options, owners = zip(*held, strict=True)
                self.add_options(OptionColumns.join(options), np.concatenate(owners))

    def add_options(self, options: OptionColumns, decision_ids: Ints) -> None:
        words = options.kind, options.good, options.verdict
        first, inverse = distinct_rows([column.codes for column in words])
        kinds = self._option_kinds.codes(zip(*(w.take(first).tolist() for w in words), strict=True))
        starts = np.repeat(options.counts.cumsum() - options.counts, options.counts)
        columns = {
            "decision_id": np.repeat(decision_ids, options.counts),
            "rank": np.arange(len(starts)) - starts + 1,
            "kind": kinds[inverse],
            "x": options.x,
            "y": options.y,
            "partner": nullable_ids(options.partner),
            "gain": options.gain,
            "distance": options.distance,
            "value": options.value,
        }
        self.batch.add_columns("option_rows", columns)

    def _wording(
        self,
        choices: Coded[Choice],
        expects_no_more: Mask,
        took_one: Mask,
        captures: Sequence[Capture],
    ) -> dict[str, Any]:
        reasons = [split_reason(choice.reason) for choice in choices.names]
        words = [c._replace(reason=r[0]) for c, r in zip(choices.names, reasons, strict=True)]

        def code(variant: int, goods: tuple[str | None, str | None] = (None, None)) -> int:
            word, flags = divmod(variant, 4)
            return self._choices[(*words[word], *goods, *divmod(flags, 2))]

        # One number for each combination of a choice and its two flags.
        variants = 4 * choices.codes + 2 * expects_no_more + took_one
        code_of = np.bincount(variants)
        used = np.flatnonzero(code_of)
        code_of[used] = list(map(code, used.tolist()))
        codes = code_of[variants]
        for row, goods in _goods_traded(captures).items():
            codes[row] = code(int(variants[row]), goods)
        if not any(arguments for _, arguments in reasons):
            return {"choice": codes}
        arguments = Coded(choices.codes, tuple(reason[1] for reason in reasons))
        return {"choice": codes, "reason_arguments": arguments.tolist()}

    def _add_events(self, groups: Iterable[Events]) -> None:
        parts = []
        for events in groups:
            if count := len(events.step):
                kind = np.full(count, self._event_kinds[events.kind, events.good])
                other = np.full(count, NO_AGENT) if events.other_id is None else events.other_id
                quantity = np.full(count, np.nan) if events.quantity is None else events.quantity
                parts.append((events.step, events.agent_id, kind, other, quantity))
        if parts:
            joined: list[Any] = [np.concatenate(column) for column in zip(*parts, strict=True)]
            order = np.lexsort(joined[2::-1])
            step, agent_id, kind, other, quantity = (column[order] for column in joined)
            columns = {"step": step, "agent_id": agent_id, "kind": kind, "quantity": quantity}
            self.batch.add_columns("event_rows", columns | {"other_id": nullable_ids(other)})


def _goods_traded(captures: Sequence[Capture]) -> dict[int, tuple[str, str]]:
    """What each trader gave and got in its first trade of the step, by its row among all steps."""
    goods: dict[int, tuple[str, str]] = {}
    start, row_of = 0, {}
    indexed: AgentColumns | None = None
    for capture in captures:
        agents = capture.frame.agents
        if capture.frame.trades and not (indexed and agents.has_ids(indexed.id)):
            indexed, row_of = agents, {agent: row for row, agent in enumerate(agents.id.tolist())}
        for trade in capture.frame.trades:
            given = trade.good_from_agent1, trade.good_from_agent2
            for agent_id, pair in ((trade.agent1_id, given), (trade.agent2_id, given[::-1])):
                if agent_id in row_of:
                    goods.setdefault(start + row_of[agent_id], pair)
        start += len(agents)
    return goods


def _two(pair: Sequence[Any] | None) -> tuple[Any, Any]:
    first, second = (None, None) if pair is None else pair
    return first, second


def check_storable(row: Sequence[Any]) -> Sequence[Any]:
    """Refuse now what SQLite would refuse later, when it would cost the whole batch."""
    for value in row:
        if isinstance(value, list | dict) or (isinstance(value, int) and value.bit_length() > 63):
            raise ValueError(f"{value!r} is neither text nor a number of at most 64 bits")
    return row
