"""The adapter and reader for a `Variables`, which stands in for code that has no model object."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from vmt_recorder.hosts.object_adapter import ObjectAdapter, ObjectReader
from vmt_recorder.model.capture import Capture
from vmt_recorder.model.prices import MARKETS_KEY
from vmt_recorder.model.records import OrderRecord, RecordingLevel, TradeRecord, TransferRecord

Record = TypeVar("Record")


class VariablesAdapter(ObjectAdapter):
    """Adds the trades, transfers and orders that were reported, and the run's own metadata."""

    def metadata(self) -> Mapping[str, Any]:
        return {**super().metadata(), **self.host.metadata}

    def trades(self) -> Iterable[TradeRecord]:
        return self._reported(TradeRecord)

    def transfers(self) -> Iterable[TransferRecord]:
        return self._reported(TransferRecord)

    def market_orders(self) -> Iterable[OrderRecord]:
        return self._reported(OrderRecord)

    def _reported(self, cls: type[Record]) -> list[Record]:
        return [record for record in self.host.records if isinstance(record, cls)]


class VariablesReader(ObjectReader):
    """Reads a `Variables`. Its trades and transfers are unknown until one has been reported."""

    sees_steps = False

    def __init__(self, adapter: ObjectAdapter) -> None:
        super().__init__(adapter)
        self.unknown_counts, self.reports_transfers = ("trade_count", "collections"), False
        self._is_first_frame = True

    @property
    def awaits_agents(self) -> bool:
        return False

    def agents_are_unedited(self) -> bool:
        return True

    def read(self, step: int, level: RecordingLevel | None = None) -> Capture:
        reported, known = set(map(type, self.host.records)), self._known_flows()
        if TradeRecord in reported or self.host.metadata.get(MARKETS_KEY):
            self.unknown_counts = ("collections",)
        self.reports_transfers |= TransferRecord in reported
        self.metadata_changed |= known != self._known_flows()
        capture = super().read(step, level)
        if self._is_first_frame:
            self._is_first_frame = False
            # Nobody asks for the trades of a first frame, but the code may have made some already.
            return capture._replace(trades=self.trades(step), transfers=self.transfers(step))
        return capture

    def _known_flows(self) -> tuple[object, ...]:
        return self.unknown_counts, self.reports_transfers
