"""Reading a simulation that has `executor.agents` and `grid.resources`, as `vmt_sim` does."""

from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any

from vmt_recorder.hosts.attribute_reader import AttributeReader
from vmt_recorder.hosts.reader import HostReader, copy_trade
from vmt_recorder.hosts.tracing import functions_in_package
from vmt_recorder.hosts.value_columns import ValueColumns
from vmt_recorder.model.columns import copy_resources
from vmt_recorder.model.copies import PackedTable, copy_texts, group_by_key
from vmt_recorder.model.records import Phase, RecordingLevel, TradeRecord, TransferRecord

_get_transfer_fields = attrgetter("giver_id", "receiver_id", "good", "quantity", "kind")
_CONFIG_KEYS = ("scenario_name", "code", "title", "seed", "goods")
_MARKET_METHODS = ("market_facts", "market_series", "market_details")
"""The methods that identify the bundled economy, the only host that is asked for transfers."""


class CoordinatorReader(HostReader):
    """Reads this project's own simulator, `vmt_sim`, and any other with the same attributes."""

    gains_are_collections = True

    def __init__(self, host: Any) -> None:
        super().__init__(host)
        self._attributes = AttributeReader()
        self._has_market = all(hasattr(host, name) for name in _MARKET_METHODS)

    @staticmethod
    def can_read(host: Any) -> bool:
        has_agents = hasattr(getattr(host, "executor", None), "agents")
        return has_agents and hasattr(getattr(host, "grid", None), "resources")

    def metadata(self) -> Mapping[str, Any]:
        host, config = self.host, getattr(self.host, "config", None)
        metadata = {key: getattr(config, key, None) for key in _CONFIG_KEYS}
        metadata |= {key: getattr(host, key, None) for key in ("engine_version", "used_own_rng")}
        metadata |= {f"grid_{side}": getattr(host.grid, side, None) for side in ("width", "height")}
        metadata["wording"] = getattr(host, "decision_wording", None)
        if config is not None and hasattr(config, "to_dict"):
            metadata["scenario"] = config.to_dict()
        if self._has_market:
            metadata |= {"reports_transfers": True, **host.market_facts()}
        return metadata

    def steps_taken(self) -> int | None:
        steps = getattr(self.host, "steps", None)
        return steps if isinstance(steps, int) else None

    def phase(self) -> Phase | None:
        phase: Any = getattr(self.host, "phase", None)
        if not hasattr(phase, "name"):
            return None
        return Phase(phase.name, getattr(phase, "forage", True), getattr(phase, "trade", True))

    def traced_functions(self) -> Iterable[tuple[object, str]]:
        return functions_in_package(self.host.executor, ("make_agent_decision", "evaluate_trade"))

    def agents_are_unedited(self) -> bool:
        """Return whether nothing has changed the agents since they were last copied."""
        return self._attributes.is_unedited(self._sorted_agents())

    def copy_agents(self, level: RecordingLevel | None) -> PackedTable:
        agents = self._sorted_agents()
        copy = self._attributes.copy(agents, level)
        if "action" not in copy:
            copy["action"] = copy_texts([getattr(agent, "last_action", None) for agent in agents])
        if self._has_market and (details := self.host.market_details()):
            builder = ValueColumns()
            for name, values in group_by_key(details).items():
                builder.add(name, values)
            copy |= sorted(builder.columns.items())
        return copy

    def copy_resources(self) -> PackedTable:
        return copy_resources(list(_as_iterable(self.host.grid.resources)))

    def trades(self, step: int) -> Sequence[TradeRecord] | None:
        get_trades = getattr(self.host.executor, "get_trades_this_step", None)
        return None if get_trades is None else [copy_trade(step, t) for t in get_trades()]

    def transfers(self, step: int) -> Sequence[TransferRecord]:
        transfers = self.host.executor.get_transfers_this_step() if self._has_market else ()
        return [TransferRecord(step, *_get_transfer_fields(transfer)) for transfer in transfers]

    def series(self) -> Mapping[str, float]:
        """Return the simulation's market statistics for the latest step, by name."""
        return dict(self.host.market_series()) if self._has_market else {}

    def options(self, agents: PackedTable) -> Sequence[Sequence[Any]]:
        """Return the alternative actions that each agent considered in its latest decision."""
        decisions = [getattr(agent, "last_decision", None) for agent in self._sorted_agents()]
        return [getattr(decision, "options", None) or () for decision in decisions]

    def agent_objects(self) -> dict[int, Any]:
        return {agent.id: agent for agent in self._sorted_agents()}

    def _sorted_agents(self) -> list[Any]:
        return sorted(_as_iterable(self.host.executor.agents), key=attrgetter("id"))


def _as_iterable(collection: Any) -> Any:
    """Return the values of a mapping, or any other collection as it is."""
    is_mapping = hasattr(collection, "keys") and isinstance(collection, (dict, Mapping))
    return collection.values() if is_mapping else collection
