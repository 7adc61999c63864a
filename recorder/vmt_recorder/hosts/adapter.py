"""The class that users subclass for a simulator of their own, and how it is read."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from enum import Enum
from operator import attrgetter
from typing import Any, TypeVar

from vmt_recorder.hosts.attribute_reader import is_number
from vmt_recorder.hosts.reader import HostReader, trade_record
from vmt_recorder.hosts.utility_sampler import UtilitySampler
from vmt_recorder.model.capture import Capture
from vmt_recorder.model.columns import copy_resources, copy_states
from vmt_recorder.model.copies import EDITABLE_FIELDS, Copy, only
from vmt_recorder.model.frames import PlaybackAgentState, PlaybackResourceState
from vmt_recorder.model.records import OptionRecord, Phase, RecordingLevel, TradeRecord
from vmt_recorder.model.values import optional_text, text_of, unpacked_ids
from vmt_recorder.model.world import goods_named

T = TypeVar("T")


class HostAdapter(ABC):
    """Tells the recorder how to read one kind of simulation. Only `agents` is required.

    Its methods are called when recording starts and after every step, and `agents` also before
    each. They must not change the simulation or draw from its random stream. The recorder uses no
    other name of an adapter than those below.
    """

    step_method = "step"
    """The name of the simulation's method that takes one step."""

    def __init__(self, host: Any) -> None:
        self.host = host

    @abstractmethod
    def agents(self) -> Iterable[PlaybackAgentState]:
        """The agents now alive. Where `action` is left None, it is inferred from what changed."""

    def resources(self) -> Iterable[PlaybackResourceState]:
        return ()

    def trades(self) -> Iterable[TradeRecord]:
        """The trades of the latest step. The recorder fills in their `step`."""
        return ()

    def reasons(self) -> Mapping[int, str]:
        """Why each agent acted as it did in the latest step, by its id."""
        return {}

    def options(self) -> Mapping[int, Sequence[OptionRecord]]:
        """What each agent weighed in the latest step, best first. Asked from FULL_DEBUG up."""
        return {}

    def phase(self) -> Phase | None:
        return None

    def metadata(self) -> Mapping[str, Any]:
        """Such as `scenario_name`, `seed`, `grid_width`, `grid_height` and `goods`."""
        return {}

    def steps_taken(self) -> int | None:
        """The simulation's own count of steps, if it keeps one."""
        return None

    def traced_functions(self) -> Iterable[tuple[object, str]]:
        """What TRACE listens to: each a module or class, and the name of a function in it."""
        return ()


class AdapterReader(HostReader):
    """Reads a host through the public methods of an adapter, and touches nothing else of it."""

    def __init__(self, adapter: HostAdapter) -> None:
        super().__init__(adapter.host)
        self.adapter, self.step_method = adapter, adapter.step_method
        self.unknown = () if self.overrides(HostAdapter, "trades") else ("trade_count",)
        self._sampler: UtilitySampler | None = None

    @property
    def name(self) -> str:
        return type(self.adapter).__name__

    def metadata(self) -> Mapping[str, Any]:
        return {**self.adapter.metadata(), **(self._sampler.tables if self._sampler else {})}

    def steps_taken(self) -> int | None:
        return self.adapter.steps_taken()

    def phase(self) -> Phase | None:
        return self.adapter.phase()

    def traced_functions(self) -> Iterable[tuple[object, str]]:
        return self.adapter.traced_functions()

    def look(self) -> Copy:
        return only(EDITABLE_FIELDS, copy_states(self._states(), EDITABLE_FIELDS))

    def copy_agents(self, level: RecordingLevel | None) -> Copy:
        agents = self._states()
        try:
            return copy_states(agents)
        except (TypeError, ValueError):
            return copy_states(list(map(self._sorted_out, agents)))

    def copy_resources(self) -> Copy:
        return copy_resources(list(self.adapter.resources()))

    def trades(self, step: int) -> Sequence[TradeRecord]:
        return [self._renumbered(trade_record(step, trade)) for trade in self.adapter.trades()]

    def options(self, agents: Copy) -> Sequence[Sequence[OptionRecord]]:
        weighed = self._by_recorded_id(self.adapter.options())
        return [weighed.get(agent, ()) for agent in unpacked_ids(agents["id"])] if weighed else ()

    def read(self, step: int, level: RecordingLevel | None = None) -> Capture:
        capture = super().read(step, level)
        wanted = level is not None and level >= RecordingLevel.ECONOMIC
        if wanted and (given := self._optional("reasons", self._reasons)):
            reasons = map(given.get, unpacked_ids(capture.agents["id"]))
            texts = list(map(optional_text, reasons))
            capture.agents["reason"] = self.redactor.column(texts, "reasons")
        return capture

    def overrides(self, base: type, method: str) -> bool:
        """Whether the adapter has a method of its own in place of that of `base`."""
        own = getattr(self.adapter, method)
        return getattr(own, "__func__", own) is not getattr(base, method)

    def _reasons(self) -> Mapping[Any, str]:
        return self._by_recorded_id(self.adapter.reasons())

    def _by_recorded_id(self, values: Mapping[int, T]) -> Mapping[Any, T]:
        if not self.ids.are_renumbered:
            return dict(values)
        return {self.ids.recorded(given): value for given, value in values.items()}

    def _renumbered(self, trade: TradeRecord) -> TradeRecord:
        if not self.ids.are_renumbered:
            return trade
        first, second = (self.ids.recorded(n) or n for n in (trade.agent1_id, trade.agent2_id))
        return replace(trade, agent1_id=first, agent2_id=second)

    def _states(self) -> list[PlaybackAgentState]:
        agents = sorted(self.adapter.agents(), key=attrgetter("id"))
        sampled = any(getattr(agent, "utility_function", None) for agent in agents)
        return self._sampled(agents) if sampled else agents

    def _sampled(self, agents: list[PlaybackAgentState]) -> list[PlaybackAgentState]:
        if self._sampler is None:
            goods = goods_named(self.adapter.metadata())
            self._sampler = UtilitySampler(goods, lambda what: self.report(what, None))
        known = len(self._sampler.tables)
        agents = self._sampler.sampled(agents)
        self.metadata_changed |= len(self._sampler.tables) > known
        return agents

    def _sorted_out(self, agent: PlaybackAgentState) -> PlaybackAgentState:
        """The agent with any text among its attributes moved to its states."""
        numbers, states = {}, dict(agent.states)
        for name, value in agent.attributes.items():
            if value is None or is_number(type(value)):
                numbers[name] = value
            elif isinstance(value, str | Enum):
                states[name] = text_of(value)
            else:
                self.report(f"The attribute {name!r} is neither a number nor text.", None)
        return replace(agent, attributes=numbers, states=states)
