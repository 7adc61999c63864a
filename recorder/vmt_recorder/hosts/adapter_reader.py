"""The reader that calls a user's `HostAdapter`."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from vmt_recorder.economics.market import store_markets
from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.adapter import HostAdapter
from vmt_recorder.hosts.orders import OrderColumns
from vmt_recorder.hosts.reader import HostReader, copy_trade
from vmt_recorder.hosts.text_ids import TextIds
from vmt_recorder.hosts.utility_sampler import UtilitySampler
from vmt_recorder.hosts.value_columns import TEXT_TYPES, copy_model_values, is_number_type
from vmt_recorder.model.columns import copy_resources
from vmt_recorder.model.copies import EDITABLE_FIELDS, PackedTable, select_fields
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.model_values import ModelValues
from vmt_recorder.model.records import (
    OptionRecord,
    Phase,
    RecordingLevel,
    TradeRecord,
    TransferRecord,
)
from vmt_recorder.model.values import as_float, int_if_whole, to_optional_text, to_text, unpack_ids
from vmt_recorder.model.world import metadata_goods

Record = TypeVar("Record", TradeRecord, TransferRecord)


class UnknownAgentError(RecordingError):
    """Raised when an adapter refers to no recorded agent, or to several."""


class AdapterReader(HostReader):
    """Reads a simulation by calling the public methods of the user's `HostAdapter`."""

    def __init__(self, adapter: HostAdapter) -> None:
        super().__init__(adapter.host)
        self.adapter, self.step_method = adapter, adapter.step_method
        self.error_subject = type(adapter).__name__
        self.unknown_counts = () if self.is_overridden(HostAdapter, "trades") else ("trade_count",)
        self._sampler: UtilitySampler | None = None
        self._text_ids, self._orders = TextIds(), OrderColumns(self)
        self.reports_transfers = self.is_overridden(HostAdapter, "transfers")
        self.reports_orders = self.is_overridden(HostAdapter, "market_orders")

    def metadata(self) -> Mapping[str, Any]:
        samples = self._sampler.tables if self._sampler else {}
        transfers = {"reports_transfers": True} if self.reports_transfers else {}
        return (
            store_markets(self.adapter.metadata()) | samples | transfers | self._orders.metadata()
        )

    def model_values(self) -> ModelValues:
        values, unstorable = copy_model_values(self.adapter.model_values())
        for name in unstorable:
            self.report_omission(f"The model's value {name!r} is neither a number nor text.")
        return values

    def steps_taken(self) -> int | None:
        return self.adapter.steps_taken()

    def phase(self) -> Phase | None:
        return self.adapter.phase()

    def traced_functions(self) -> Iterable[tuple[object, str]]:
        return self.adapter.traced_functions()

    def copy_editable_fields(self) -> PackedTable:
        """Copy only the agent fields that are compared to detect changes made between steps."""
        copy = self._text_ids.copy_agents(self._agent_states(), EDITABLE_FIELDS)
        return select_fields(EDITABLE_FIELDS, copy)

    def copy_agents(self, level: RecordingLevel | None) -> PackedTable:
        agents = self._agent_states()
        try:
            return self._text_ids.copy_agents(agents)
        except (TypeError, ValueError):
            agents = list(map(self._move_text_attributes_to_states, agents))
            return self._text_ids.copy_agents(agents)

    def copy_resources(self) -> PackedTable:
        return copy_resources(list(self.adapter.resources()))

    def trades(self, step: int) -> Sequence[TradeRecord]:
        return self._copy_each(self._copy_trade, step, self.adapter.trades(), "trade")

    def transfers(self, step: int) -> Sequence[TransferRecord]:
        if not self.reports_transfers:
            return ()
        try:
            return self._copy_each(self._copy_transfer, step, self.adapter.transfers(), "transfer")
        except Exception as error:
            self.report_omission("The transfers are left out.", error)
            return ()

    def options(self, agents: PackedTable) -> Sequence[Sequence[OptionRecord]]:
        """Return the alternative actions that each of `agents` considered in the latest step."""
        options = self._key_by_recorded_id(self.adapter.options())
        return [options.get(agent, ()) for agent in unpack_ids(agents["id"])] if options else ()

    def read_agents(self, level: RecordingLevel | None) -> PackedTable:
        """Copy the agents for storing, with their orders, and their reasons if `level` has them."""
        agents = super().read_agents(level)
        if self.reports_orders:
            agents = self._add_columns(agents, self._order_columns, "orders")
        if level is not None and level >= RecordingLevel.ECONOMIC:
            agents = self._add_columns(agents, self._reason_columns, "reasons")
        return agents

    def recorded_id(self, reference: Any) -> int | None:
        """Return the id in the recording of the agent that the adapter refers to.

        Return None if the reference is None, or an id that several agents now share.
        """
        number = self._text_ids.number(reference)
        return None if number is None else self.renumberer.recorded_id(number)

    def is_overridden(self, base: type, method_name: str) -> bool:
        """Return whether the user's adapter overrides the named method of `base`."""
        method = getattr(self.adapter, method_name)
        is_inherited = getattr(method, "__func__", method) is getattr(base, method_name)
        return callable(method) and not is_inherited

    def _add_columns(
        self, agents: PackedTable, build: Callable[[PackedTable], PackedTable], what: str
    ) -> PackedTable:
        """Return `agents` with the columns that `build` makes for them, unless that fails."""
        try:
            columns = build(agents)
        except Exception as error:
            self.report_omission(f"The agents' {what} are left out.", error)
            return agents
        return agents | columns if columns else agents

    def _order_columns(self, agents: PackedTable) -> PackedTable:
        orders, ids = self.adapter.market_orders(), unpack_ids(agents["id"])
        return self._orders.columns(orders, ids, self.recorded_id)

    def _reason_columns(self, agents: PackedTable) -> PackedTable:
        if not (reasons := self._key_by_recorded_id(self.adapter.reasons())):
            return {}
        column = list(map(to_optional_text, map(reasons.get, unpack_ids(agents["id"]))))
        return {"reason": self.redactor.redact_column(column, "reasons")}

    def _key_by_recorded_id(self, values: Mapping[Any, Any]) -> Mapping[Any, Any]:
        """Re-key `values` from the simulation's agent ids to the unique ids in the recording."""
        return {self.recorded_id(reference): value for reference, value in values.items()}

    def _party(self, reference: Any) -> int | None:
        """Return the id to store for one side of a trade or transfer. A shared id is kept as is."""
        recorded = self.recorded_id(reference)
        return self._text_ids.number(reference) if recorded is None else recorded

    def _copy_each(
        self, copy: Callable[[int, Record], Record], step: int, given: Iterable[Record], noun: str
    ) -> list[Record]:
        """Copy trades or transfers, leaving out only those whose agents cannot be identified."""
        copies = []
        for record in given:
            try:
                copies.append(copy(step, record))
            except UnknownAgentError as error:
                self.report_omission(f"A {noun} is left out. {error}")
        return copies

    def _copy_trade(self, step: int, trade: TradeRecord) -> TradeRecord:
        return copy_trade(step, trade, [self._party(trade.agent1_id), self._party(trade.agent2_id)])

    def _copy_transfer(self, step: int, transfer: TransferRecord) -> TransferRecord:
        giver, receiver = self._party(transfer.giver_id), self._party(transfer.receiver_id)
        if math.isnan(quantity := int_if_whole(as_float(transfer.quantity))):
            raise ValueError("a transfer's quantity is NaN")
        good, kind = to_text(transfer.good), to_text(transfer.kind)
        return TransferRecord(step, giver, receiver, good, quantity, kind)

    def _agent_states(self) -> list[PlaybackAgentState]:
        """Return the adapter's agents, with any utility functions sampled."""
        agents = list(self.adapter.agents())
        if not any(getattr(agent, "utility_function", None) for agent in agents):
            return agents
        if self._sampler is None:
            self._sampler = UtilitySampler(metadata_goods(self.metadata()), self.report_omission)
        table_count = len(self._sampler.tables)
        agents = self._sampler.sample_agents(agents)
        self.metadata_changed |= len(self._sampler.tables) > table_count
        return agents

    def _move_text_attributes_to_states(self, agent: PlaybackAgentState) -> PlaybackAgentState:
        """Return the agent with its text values moved from numeric `attributes` to `states`."""
        numbers, states = {}, dict(agent.states)
        for name, value in agent.attributes.items():
            if value is None or is_number_type(type(value)):
                numbers[name] = value
            elif isinstance(value, TEXT_TYPES):
                states[name] = to_text(value)
            else:
                self.report_omission(f"The attribute {name!r} is neither a number nor text.")
        return replace(agent, attributes=numbers, states=states)
