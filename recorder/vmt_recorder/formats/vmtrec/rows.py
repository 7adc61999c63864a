"""Converting captured steps and records into rows of a `.vmtrec`'s storage tables."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any

import numpy as np

from vmt_recorder.formats.vmtrec.batch import RowBatch, nullable_ids
from vmt_recorder.formats.vmtrec.changes import EventColumns, find_events
from vmt_recorder.formats.vmtrec.codes import (
    AgentNumbers,
    CodeTable,
    inventory_codes,
    inventory_json,
    new_keys,
    split_reason,
)
from vmt_recorder.formats.vmtrec.layout import STEP_COLUMNS, TRADE_COLUMNS, TRANSFER_COLUMNS
from vmt_recorder.formats.vmtrec.schema import AGENT_BITS
from vmt_recorder.formats.vmtrec.snapshots import encode_snapshot
from vmt_recorder.formats.vmtrec.value_rows import ValueRows
from vmt_recorder.model.capture import OptionColumns
from vmt_recorder.model.columns import AgentColumns, ResourceColumns
from vmt_recorder.model.decisions import DecisionLabels, build_decisions
from vmt_recorder.model.records import (
    CallRecord,
    DecisionRecord,
    PartnershipRecord,
    TradeRecord,
    TransferRecord,
)
from vmt_recorder.model.steps import StepTable
from vmt_recorder.model.values import NO_AGENT, Categorical, Ints, Mask, to_plain_data, unique_rows

_to_json = json.JSONEncoder(check_circular=False).encode
_trade_fields = attrgetter(*TRADE_COLUMNS)
_transfer_fields = attrgetter(*TRANSFER_COLUMNS)


class RowBuilder:
    """Converts steps, decisions and trades into SQLite rows, and collects them for insertion."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.batch = batch = RowBatch()
        self._agent_numbers = AgentNumbers(connection, batch)
        self.values = ValueRows(connection, batch)
        self._inventories = CodeTable(connection, batch, "inventories")
        self._choices = CodeTable(connection, batch, "choices")
        self._option_kinds = CodeTable(connection, batch, "option_kinds")
        self._event_kinds = CodeTable(connection, batch, "event_kinds")
        self._trade_ids = new_keys(connection, "trades")
        self._transfer_ids = new_keys(connection, "transfers")
        self._call_ids = new_keys(connection, "calls")

    def add_summaries(self, steps: StepTable, unknown: Collection[str]) -> None:
        """Add a summary row per step. The counts named in `unknown` are left NULL."""
        columns = {name: steps.summaries[name] for name in STEP_COLUMNS if name not in unknown}
        columns["step_ns"] = [capture.step_ns for capture in steps.captures]
        columns["recorder_ns"] = [capture.recorder_ns for capture in steps.captures]
        self.batch.add_columns("steps", columns)

    def add_trade(self, trade: TradeRecord) -> None:
        self.batch.add_row("trades", (next(self._trade_ids), *_trade_fields(trade)))

    def add_transfer(self, transfer: TransferRecord) -> None:
        self.batch.add_row("transfers", (next(self._transfer_ids), *_transfer_fields(transfer)))

    def add_calls(self, step: int, calls: Sequence[CallRecord]) -> None:
        """Add a row for each function call that was traced during a step."""
        if calls:
            names, arguments, results, durations, agent_ids, *_ = zip(*calls, strict=True)
            columns = {
                "id": [next(self._call_ids) for _ in calls],
                "step": [step] * len(calls),
                "function_name": names,
                "arguments": list(map(_to_json, arguments)),
                "result": ["null" if result is None else _to_json(result) for result in results],
                "duration_ns": durations,
                "agent_id": agent_ids,
            }
            self.batch.add_columns("calls", columns)

    def add_snapshot(self, step: int, agents: AgentColumns, resources: ResourceColumns) -> None:
        """Add a row that holds a full copy of the agents and resources at `step`."""
        timestamp = datetime.now(UTC).isoformat()
        data = encode_snapshot(step, agents, resources, timestamp)
        self.batch.add_row("snapshots", (step, data, timestamp))

    def add_partnership(self, step: int, record: PartnershipRecord) -> None:
        kind = self._event_kinds[str(record.action), None]
        row = step, int(record.agent1_id), kind, int(record.agent2_id), None
        self.batch.add_row("event_rows", row)

    def decision_id(self, step: int, agent_id: int) -> int:
        """Return the primary key of the row for an agent's decision at `step`."""
        return (step << AGENT_BITS) + self._agent_numbers.number(agent_id, step)

    def add_decision(self, step: int, decision: DecisionRecord) -> None:
        fields = to_plain_data(decision)
        reason, arguments = split_reason(fields["reason"])
        words = fields["decision_type"], fields["intent"], reason, fields["target_resource"]
        goods = _pair_or_nones(fields["trade_goods"])
        choice = self._choices[(*words, fields["source"], *goods, False, False)]
        inventories = (fields["carrying_inventory"], fields["home_inventory"])
        row = (
            self.decision_id(step, fields["agent_id"]),
            *_pair_or_nones(fields["position"]),
            *(self._inventories[(inventory_json(inventory),)] for inventory in inventories),
            fields["current_utility"],
            choice,
            *_pair_or_nones(fields["target_position"]),
            fields["trade_partner_id"],
            fields["expected_utility"],
            fields["utility_gain"],
            fields["alternatives_considered"],
            arguments,
        )
        self.batch.add_row("decision_rows", check_storable(row))

    def add_steps(self, steps: StepTable, *, with_options: bool) -> None:
        """Add the agents' attributes, decisions, events and options for several steps.

        Either all of the captures or none of them must have a `before` state.
        """
        update_living = self._agent_numbers.update_living
        numbers = b"".join([update_living(c.agents["id"], c.step) for c in steps.captures])
        self.values.add_agent_values(steps)
        if steps.captures[0].before is None:
            return
        ids = (steps.step << AGENT_BITS) + np.frombuffer(numbers, np.int64)
        choices, reported = build_decisions(steps)
        now = steps.agents
        expects_no_gain = reported["expected_utility"] == now.utility
        with np.errstate(all="ignore"):
            columns = {
                "id": ids,
                "x": now.x,
                "y": now.y,
                "carrying": inventory_codes(self._inventories, now.carrying, len(now)),
                "stored": inventory_codes(self._inventories, now.stored, len(now)),
                "utility": now.utility,
                "target_x": reported["target_x"],
                "target_y": reported["target_y"],
                "partner": nullable_ids(reported["counterpart"]),
                "expected": np.where(expects_no_gain, np.nan, reported["expected_utility"]),
                "gain": now.utility - steps.before.utility,
            }
            collected_one_unit, events = find_events(steps, choices)
        self._add_events(events)
        columns |= self._choice_columns(choices, expects_no_gain, collected_one_unit, steps)
        if with_options:
            columns["alternatives"] = reported["alternatives"]
        self.batch.add_columns("decision_rows", columns)
        if with_options:
            self._add_options_considered_in_steps(steps, ids)

    def _add_options_considered_in_steps(self, steps: StepTable, decision_ids: Ints) -> None:
        ids_by_step = np.split(decision_ids, np.cumsum(steps.counts)[:-1])
        by_step = zip(steps.captures, ids_by_step, strict=True)
        if with_rows := [(capture.options, ids) for capture, ids in by_step if capture.options]:
            options, owners = zip(*with_rows, strict=True)
            self.add_options(OptionColumns.concatenate(*options), np.concatenate(owners))

    def add_options(self, options: OptionColumns, decision_ids: Ints) -> None:
        """Add a ranked row for each option that agents considered in these decisions."""
        words = options.kind, options.good, options.verdict
        first, inverse = unique_rows([column.codes for column in words])
        distinct = zip(*(column.take(first).tolist() for column in words), strict=True)
        kinds = np.fromiter(map(self._option_kinds.__getitem__, distinct), np.int64)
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

    def _choice_columns(
        self,
        choices: Categorical[DecisionLabels],
        expects_no_gain: Mask,
        collected_one_unit: Mask,
        steps: StepTable,
    ) -> dict[str, Any]:
        """Return columns that give each decision's labels and flags as a code into `choices`.

        Any numbers taken out of the decisions' reasons are returned in a second column.
        """
        reasons = [split_reason(choice.reason) for choice in choices.names]
        words = [c._replace(reason=r[0]) for c, r in zip(choices.names, reasons, strict=True)]

        def code(variant: int, goods: tuple[str | None, str | None] = (None, None)) -> int:
            word, flags = divmod(variant, 4)
            return self._choices[(*words[word], *goods, *divmod(flags, 2))]

        # One number for each combination of a choice and its two flags.
        variants = 4 * choices.codes + 2 * expects_no_gain + collected_one_unit
        code_of = np.bincount(variants)
        used = np.flatnonzero(code_of)
        code_of[used] = list(map(code, used.tolist()))
        codes = code_of[variants]
        for row, side in steps.first_trades.items():
            codes[row] = code(int(variants[row]), (side.gave, side.got))
        if not any(arguments for _, arguments in reasons):
            return {"choice": codes}
        arguments = Categorical(choices.codes, tuple(reason[1] for reason in reasons))
        return {"choice": codes, "reason_arguments": arguments.tolist()}

    def _add_events(self, event_groups: Iterable[EventColumns]) -> None:
        parts = []
        for events in event_groups:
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


def _pair_or_nones(pair: Sequence[Any] | None) -> tuple[Any, Any]:
    first, second = (None, None) if pair is None else pair
    return first, second


def check_storable(row: Sequence[Any]) -> Sequence[Any]:
    """Raise `ValueError` for a value that SQLite would reject later, failing the whole batch."""
    for value in row:
        if isinstance(value, list | dict) or (isinstance(value, int) and value.bit_length() > 63):
            raise ValueError(f"{value!r} is neither text nor a number of at most 64 bits")
    return row
