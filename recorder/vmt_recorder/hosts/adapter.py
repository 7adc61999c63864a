"""`HostAdapter`, which users subclass for their own simulator, and the reader that calls it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

from vmt_recorder.economics.market import store_markets
from vmt_recorder.hosts.reader import HostReader, copy_trade
from vmt_recorder.hosts.utility_sampler import UtilitySampler
from vmt_recorder.hosts.value_columns import TEXT_TYPES, is_number_type
from vmt_recorder.model.columns import copy_resources, copy_states
from vmt_recorder.model.copies import EDITABLE_FIELDS, PackedTable, select_fields
from vmt_recorder.model.frames import PlaybackAgentState, PlaybackResourceState
from vmt_recorder.model.records import OptionRecord, Phase, RecordingLevel, TradeRecord
from vmt_recorder.model.values import to_optional_text, to_text, unpack_ids
from vmt_recorder.model.world import metadata_goods


class HostAdapter(ABC):
    """Tells the recorder how to read one kind of simulation. Only `agents` is required.

    The methods are called when recording starts and after every step; `agents` is also called
    before each step. They must not change the simulation or draw from its random number generator.
    The recorder uses only the members below, so a subclass is free to use any other name.
    """

    step_method = "step"
    """The name of the simulation's method that takes one step."""

    def __init__(self, host: Any) -> None:
        self.host = host

    @abstractmethod
    def agents(self) -> Iterable[PlaybackAgentState]:
        """Return the living agents. An `action` left as None is inferred from what changed."""

    def resources(self) -> Iterable[PlaybackResourceState]:
        """Return the goods that lie in the world for agents to collect."""
        return ()

    def trades(self) -> Iterable[TradeRecord]:
        """Return the trades of the latest step. The recorder fills in their `step`."""
        return ()

    def reasons(self) -> Mapping[int, str]:
        """Return each agent's reason for its action in the latest step, keyed by agent id."""
        return {}

    def options(self) -> Mapping[int, Sequence[OptionRecord]]:
        """Return the options that each agent just considered, best first (FULL_DEBUG and above)."""
        return {}

    def phase(self) -> Phase | None:
        """Return the current stage of the run and whether it allows foraging and trade, or None."""
        return None

    def metadata(self) -> Mapping[str, Any]:
        """Return facts about the run, such as `seed`, `grid_width`, `goods` and `markets`."""
        return {}

    def steps_taken(self) -> int | None:
        """Return the simulation's own step counter, or None if it has none."""
        return None

    def traced_functions(self) -> Iterable[tuple[object, str]]:
        """Return the functions whose calls the TRACE level logs, as (module or class, name)."""
        return ()


class AdapterReader(HostReader):
    """Reads a simulation by calling the public methods of the user's `HostAdapter`."""

    def __init__(self, adapter: HostAdapter) -> None:
        super().__init__(adapter.host)
        self.adapter, self.step_method = adapter, adapter.step_method
        self.error_subject = type(adapter).__name__
        self.unknown_counts = () if self.is_overridden(HostAdapter, "trades") else ("trade_count",)
        self._sampler: UtilitySampler | None = None

    def metadata(self) -> Mapping[str, Any]:
        samples = self._sampler.tables if self._sampler else {}
        return store_markets(self.adapter.metadata()) | samples

    def steps_taken(self) -> int | None:
        return self.adapter.steps_taken()

    def phase(self) -> Phase | None:
        return self.adapter.phase()

    def traced_functions(self) -> Iterable[tuple[object, str]]:
        return self.adapter.traced_functions()

    def copy_editable_fields(self) -> PackedTable:
        """Copy only the agent fields that are compared to detect changes made between steps."""
        return select_fields(EDITABLE_FIELDS, copy_states(self._agent_states(), EDITABLE_FIELDS))

    def copy_agents(self, level: RecordingLevel | None) -> PackedTable:
        agents = self._agent_states()
        try:
            return copy_states(agents)
        except (TypeError, ValueError):
            return copy_states(list(map(self._move_text_attributes_to_states, agents)))

    def copy_resources(self) -> PackedTable:
        return copy_resources(list(self.adapter.resources()))

    def trades(self, step: int) -> Sequence[TradeRecord]:
        trades = [copy_trade(step, trade) for trade in self.adapter.trades()]
        return list(map(self._renumber_traders, trades)) if self.renumberer.is_active else trades

    def options(self, agents: PackedTable) -> Sequence[Sequence[OptionRecord]]:
        """Return the alternative actions that each of `agents` considered in the latest step."""
        options = self._key_by_recorded_id(self.adapter.options())
        return [options.get(agent, ()) for agent in unpack_ids(agents["id"])] if options else ()

    def read_agents(self, level: RecordingLevel | None) -> PackedTable:
        """Copy the agents for storing, with the reasons for their actions if `level` keeps them."""
        agents = super().read_agents(level)
        if level is None or level < RecordingLevel.ECONOMIC:
            return agents
        try:
            reasons = self._key_by_recorded_id(self.adapter.reasons())
        except Exception as error:
            self.report_omission("The agents' reasons are left out.", error)
            return agents
        if not reasons:
            return agents
        column = list(map(to_optional_text, map(reasons.get, unpack_ids(agents["id"]))))
        return agents | {"reason": self.redactor.redact_column(column, "reasons")}

    def is_overridden(self, base: type, method_name: str) -> bool:
        """Return whether the user's adapter overrides the named method of `base`."""
        method = getattr(self.adapter, method_name)
        return getattr(method, "__func__", method) is not getattr(base, method_name)

    def _key_by_recorded_id(self, values: Mapping[int, Any]) -> Mapping[Any, Any]:
        """Re-key `values` from the simulation's agent ids to the unique ids in the recording."""
        if not self.renumberer.is_active:
            return dict(values)
        return {self.renumberer.recorded_id(host_id): value for host_id, value in values.items()}

    def _renumber_traders(self, trade: TradeRecord) -> TradeRecord:
        """Return the trade with the ids that its two agents have in the recording."""
        host_ids = trade.agent1_id, trade.agent2_id
        first, second = (self.renumberer.recorded_id(n) or n for n in host_ids)
        return replace(trade, agent1_id=first, agent2_id=second)

    def _agent_states(self) -> list[PlaybackAgentState]:
        """Return the adapter's agents in order of id, with any utility functions sampled."""
        agents = sorted(self.adapter.agents(), key=attrgetter("id"))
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
