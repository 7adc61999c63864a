"""The reader for hosts that have `executor.agents` and `grid.resources`, like `vmt_sim`."""

from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any

from vmt_recorder.hosts.attribute_reader import AttributeReader
from vmt_recorder.hosts.reader import HostReader, trade_record
from vmt_recorder.hosts.tracing import functions_in_package
from vmt_recorder.model.columns import copy_field, copy_resources
from vmt_recorder.model.copies import Copy, texts
from vmt_recorder.model.records import Phase, RecordingLevel, TradeRecord, TransferRecord

_id_of = attrgetter("id")
_transfer_fields = attrgetter("giver_id", "receiver_id", "good", "quantity", "kind")
_MARKET_METHODS = ("market_facts", "market_series", "market_details")
"""The bundled economy has these. No other host is asked for its transfers."""


class CoordinatorReader(HostReader):
    """Takes decisions from each agent's `last_decision`, and infers them where there is none."""

    gains_are_collections = True

    def __init__(self, host: Any) -> None:
        super().__init__(host)
        self._attributes = AttributeReader()
        self._has_market = all(hasattr(host, name) for name in _MARKET_METHODS)

    @staticmethod
    def recognises(host: Any) -> bool:
        has_agents = hasattr(getattr(host, "executor", None), "agents")
        return has_agents and hasattr(getattr(host, "grid", None), "resources")

    def metadata(self) -> Mapping[str, Any]:
        host, config = self.host, getattr(self.host, "config", None)
        found = {
            key: getattr(config, key, None)
            for key in ("scenario_name", "code", "title", "seed", "goods")
        }
        found |= {key: getattr(host, key, None) for key in ("engine_version", "used_own_rng")}
        found |= {f"grid_{side}": getattr(host.grid, side, None) for side in ("width", "height")}
        found["wording"] = getattr(host, "decision_wording", None)
        if config is not None and hasattr(config, "to_dict"):
            found["scenario"] = config.to_dict()
        return found | (host.market_facts() if self._has_market else {})

    def steps_taken(self) -> int | None:
        steps = getattr(self.host, "steps", None)
        return steps if isinstance(steps, int) else None

    def phase(self) -> Phase | None:
        phase: Any = getattr(self.host, "phase", None)
        if not hasattr(phase, "name"):
            return None
        switches = (getattr(phase, switch, True) for switch in ("forage", "trade"))
        return Phase(phase.name, *switches)

    def traced_functions(self) -> Iterable[tuple[object, str]]:
        return functions_in_package(self.host.executor, ("make_agent_decision", "evaluate_trade"))

    def surely_unedited(self) -> bool:
        return self._attributes.unedited(self._members())

    def copy_agents(self, level: RecordingLevel | None) -> Copy:
        members = self._members()
        copy = self._attributes.copy(members, level)
        if "action" not in copy:
            copy["action"] = texts([getattr(agent, "last_action", None) for agent in members])
        if self._has_market and (details := self.host.market_details()):
            for field, is_text in (("attributes", False), ("states", True)):
                rows = [
                    {k: v for k, v in d.items() if isinstance(v, str) == is_text} for d in details
                ]
                copy |= copy_field(field, rows)
        return copy

    def copy_resources(self) -> Copy:
        return copy_resources(list(_each(self.host.grid.resources)))

    def trades(self, step: int) -> Sequence[TradeRecord] | None:
        report = getattr(self.host.executor, "get_trades_this_step", None)
        return None if report is None else [trade_record(step, trade) for trade in report()]

    def transfers(self, step: int) -> Sequence[TransferRecord]:
        made = self.host.executor.get_transfers_this_step() if self._has_market else ()
        return [TransferRecord(step, *_transfer_fields(transfer)) for transfer in made]

    def series(self) -> Mapping[str, float]:
        return dict(self.host.market_series()) if self._has_market else {}

    def options(self, agents: Copy) -> Sequence[Sequence[Any]]:
        decided = [getattr(agent, "last_decision", None) for agent in self._members()]
        return [getattr(decision, "options", None) or () for decision in decided]

    def _members(self) -> list[Any]:
        return sorted(_each(self.host.executor.agents), key=_id_of)


def _each(collection: Any) -> Iterable[Any]:
    is_mapping = hasattr(collection, "keys") and isinstance(collection, Mapping)
    members: Iterable[Any] = collection.values() if is_mapping else collection
    return members
