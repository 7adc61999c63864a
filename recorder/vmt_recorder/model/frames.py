"""The world at one step (a frame) as plain Python objects, one per agent and resource."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from vmt_recorder.model.records import Phase, TradeRecord, TransferRecord


@dataclass(frozen=True, slots=True)
class PlaybackAgentState:
    """One agent in one frame. Only the id is required.

    An adapter may give text as an id, here and wherever an agent is named. The text becomes the
    agent's `label`. `links` maps a name, such as "employer", to the ids of other agents.

    `action` is the decision type of the step that led here, and `intent` what the agent was after.
    `attributes` are any numbers about it, and `states` any text. `heading` is in degrees, from the
    x axis toward the y axis. `utility_function` takes the amounts of the run's two goods; it is
    stored as samples, and so is None in a frame that has been read.
    """

    id: int
    x: float | None = None
    y: float | None = None
    carrying_inventory: dict[str, float] = field(default_factory=dict)
    home_inventory: dict[str, float] = field(default_factory=dict)
    home_x: float | None = None
    home_y: float | None = None
    partner_id: int | None = None
    utility: float | None = None
    utility_function_type: str | None = None
    utility_parameters: dict[str, float] = field(default_factory=dict)
    target: tuple[float, float] | None = None
    action: str | None = None
    intent: str | None = None
    kind: str | None = None
    label: str | None = None
    sight: float | None = None
    attributes: dict[str, float] = field(default_factory=dict)
    states: dict[str, str] = field(default_factory=dict)
    heading: float | None = None
    utility_function: Callable[[float, float], float] | None = field(default=None, compare=False)
    links: dict[str, tuple[int, ...]] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class PlaybackResourceState:
    """An amount of one resource at one position."""

    x: float
    y: float
    resource_type: str
    remaining_quantity: float = 1


class Edge(NamedTuple):
    """A network link between two nodes, with their positions. An isolated node links to itself."""

    first: int
    second: int
    x: float
    y: float
    to_x: float
    to_y: float


@dataclass(frozen=True, slots=True)
class PlaybackFrame:
    """The world after `step` steps, with the trades, transfers and phase of the last step."""

    step: int
    agents: list[PlaybackAgentState]
    resources: list[PlaybackResourceState]
    trades: list[TradeRecord] = field(default_factory=list)
    phase: Phase | None = None
    edges: list[Edge] = field(default_factory=list)
    transfers: list[TransferRecord] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class WorldSnapshot:
    """A full copy of the agents and resources, which a `.vmtrec` stores at regular intervals."""

    step: int
    agents: list[PlaybackAgentState]
    resources: list[PlaybackResourceState]
    timestamp: datetime
