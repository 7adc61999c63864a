"""The class that users subclass for a simulator of their own, and how it is read."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from vmt_recorder.hosts.reader import HostReader, trade_record
from vmt_recorder.model.columns import AgentColumns, ResourceColumns
from vmt_recorder.model.frames import PlaybackAgentState, PlaybackResourceState
from vmt_recorder.model.records import OptionRecord, Phase, TradeRecord
from vmt_recorder.model.values import number_column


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

    @property
    def name(self) -> str:
        return type(self.adapter).__name__

    def metadata(self) -> Mapping[str, Any]:
        return self.adapter.metadata()

    def steps_taken(self) -> int | None:
        return self.adapter.steps_taken()

    def phase(self) -> Phase | None:
        return self.adapter.phase()

    def traced_functions(self) -> Iterable[tuple[object, str]]:
        return self.adapter.traced_functions()

    def reasons(self) -> Mapping[int, str]:
        return self.adapter.reasons()

    def options(self) -> Mapping[int, Sequence[OptionRecord]]:
        return self.adapter.options()

    def agent_columns(self) -> AgentColumns:
        agents = sorted(self.adapter.agents(), key=lambda agent: agent.id)
        try:
            return AgentColumns.from_states(agents)
        except (TypeError, ValueError):
            return AgentColumns.from_states(list(map(self._with_numeric_attributes, agents)))

    def resource_columns(self) -> ResourceColumns:
        return ResourceColumns.from_states(list(self.adapter.resources()))

    def trades(
        self, step: int, agents: AgentColumns, earlier: AgentColumns
    ) -> Iterable[TradeRecord]:
        return (trade_record(step, trade) for trade in self.adapter.trades())

    def _with_numeric_attributes(self, agent: PlaybackAgentState) -> PlaybackAgentState:
        numeric = {}
        for name, value in agent.attributes.items():
            try:
                number_column([value])
                numeric[name] = value
            except (TypeError, ValueError):
                self.report(f"The attribute {name!r} is not a number, and is left out.", None)
        return replace(agent, attributes=numeric)
