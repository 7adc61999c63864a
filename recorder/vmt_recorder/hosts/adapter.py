"""`HostAdapter`, which users subclass for their own simulator."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from vmt_recorder.hosts.value_columns import is_number_type
from vmt_recorder.model.frames import PlaybackAgentState, PlaybackResourceState
from vmt_recorder.model.records import OptionRecord, OrderRecord, Phase, TradeRecord, TransferRecord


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

    def transfers(self) -> Iterable[TransferRecord]:
        """Return the latest step's one-way payments, such as wages, taxes and gifts."""
        return ()

    def market_orders(self) -> Iterable[OrderRecord]:
        """Return what each agent now wants to buy or sell, with its limit and its quote."""
        return ()

    def model_values(self) -> Mapping[str, Any]:
        """Return the simulation's own numbers and text, by name. `time` is its clock.

        By default, these are the numbers among its public attributes.
        """
        own = getattr(self.host, "__dict__", {}).items()
        return {k: v for k, v in own if not k.startswith("_") and is_number_type(type(v))}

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
