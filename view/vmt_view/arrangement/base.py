"""The `Arrangement` that gives a frame's agents their places in a picture, and what it returns.

An invented place is one chosen for drawing, in groups or a scatter, and not by the model. It is in
design pixels (before scaling to the screen) from the top left. Such places exist only in an
`ArrangedFrame`, which is for drawing the world: diagrams and accounts read the recorded frame.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vmt_recorder.model import (
    AgentColumns,
    Floats,
    FrameColumns,
    Ints,
    Mask,
    ResourceColumns,
    World,
    absent_column,
)
from vmt_recorder.wording import format_count, join_words, plural
from vmt_view.features import distinct_texts
from vmt_view.links import RunLinks
from vmt_view.payments import Payment, frame_payments

Size = tuple[int, int]
Ticks = tuple[tuple[float, str], ...]

_CACHED_FRAMES = 6
_MAX_LISTED_KINDS = 3
_IRRATIONALS = np.array([0x9E3779B97F4A7C15, 0x6A09E667F3BCC909], np.uint64)
"""The fractional parts of the golden ratio and of the square root of 2, in 64 bits."""
_NO_RESOURCES = ResourceColumns.from_states([])
_SPATIAL_FIELDS = ("x", "y", "home_x", "home_y", "target_x", "target_y", "sight", "heading")


class Rectangle(NamedTuple):
    left: float
    top: float
    width: float
    height: float


class Panel(NamedTuple):
    """The area that holds one group of agents, under a `heading`."""

    area: Rectangle
    heading: str


class Cluster(NamedTuple):
    """A disc around a hub and its members. Its name has a box of `name_room` under the disc.

    `names` are ever shorter forms of that name, of which the first that fits is shown.
    """

    x: float
    y: float
    radius: float
    names: tuple[str, ...]
    name_room: tuple[float, float]


class Ruler(NamedTuple):
    """An axis along the edge of a world. `ticks[n]` has positions and labels for a zoom of 2**n.

    `margin` is the design pixels that the ticks' labels and the title need beside the world.
    """

    title: str
    ticks: tuple[Ticks, ...]
    margin: int
    is_numeric: bool


@dataclass(frozen=True, eq=False)
class ArrangedFrame(FrameColumns):
    """A frame whose agents stand at invented places, with the panels and clusters behind them."""

    scales: Floats | None = None
    """Each agent's width as a multiple of the usual width, unless all are alike."""
    center_rows: Ints | None = None
    """The row of the agent at the centre of each agent's cluster, or else its own row."""
    panels: tuple[Panel, ...] = ()
    clusters: tuple[Cluster, ...] = ()


class Arrangement:
    """Draws agents at their recorded positions. Subclasses invent places instead."""

    is_invented = False
    has_notes = False
    """Whether `describe_left_out` is known to have something to say at some step."""
    token_width: float | None = None
    """The usual width of an agent in the world's units, unless it follows from the population."""
    rulers: tuple[Ruler, Ruler] | None = None
    """The x and y axes of a scatter."""

    def __init__(self, world: World, links: RunLinks, moneys: tuple[str, ...]) -> None:
        self.world, self.links, self._moneys = world, links, moneys
        self.draws_payments = self.is_invented or bool(links.names)
        """Whether payments get arrows. Among walkers, a trade is shown where its agents meet."""
        self.place = lru_cache(_CACHED_FRAMES if self.is_invented else 0)(self.arrange)
        """`arrange`, with a cache of the frames on the screen."""

    @property
    def default_link(self) -> str | None:
        """The name of the link that is drawn faintly without being asked for, if any."""
        return self.links.commonest

    def payments(self, frame: FrameColumns) -> tuple[Payment, ...]:
        """Return those of a frame's payments that can get an arrow, the largest first."""
        return frame_payments(frame, self._moneys) if self.draws_payments else ()

    def describe_left_out(self, frame: FrameColumns) -> str:
        """Return a sentence on the agents of a recorded frame that are not drawn, or ""."""
        if not (is_missing := np.isnan(frame.agents.x + frame.agents.y)).any():
            return ""
        return f"Not drawn: {count_by_kind(frame.agents, is_missing)} with no position."

    def arrange(self, frame: FrameColumns) -> FrameColumns:
        """Return a recorded frame with its agents where they are drawn."""
        return frame


def without_space(frame: FrameColumns) -> FrameColumns:
    """Return a frame without its resources, its network, and its agents' places and headings."""
    blank = absent_column(len(frame.agents))
    agents = replace(frame.agents, **dict.fromkeys(_SPATIAL_FIELDS, blank))  # type: ignore[arg-type]
    return FrameColumns(
        frame.step, agents, _NO_RESOURCES, frame.trades, frame.phase, transfers=frame.transfers
    )


def with_places(frame: FrameColumns, x: Floats, y: Floats) -> ArrangedFrame:
    """Return a frame whose agents stand at `x` and `y`, with nothing of the model's own space."""
    agents = replace(without_space(frame).agents, x=x, y=y)
    return ArrangedFrame(
        frame.step, agents, _NO_RESOURCES, frame.trades, frame.phase, transfers=frame.transfers
    )


def id_fractions(ids: Ints, variant: int = 0) -> Floats:
    """Return a fixed number from 0 to 1 for each id. Consecutive ids are spread evenly.

    Variants 0 and 1 are unrelated, and so can be the two coordinates of a point.
    """
    return np.asarray((ids.astype(np.uint64) * _IRRATIONALS[variant] >> np.uint64(11)) / 2.0**53)


def count_by_kind(agents: AgentColumns, rows: Mask) -> str:
    """Count the selected agents in a phrase, such as "1 Bank and 10 Firms"."""
    kinds = agents.kind.take(rows)
    if len(names := distinct_texts([kinds])) > _MAX_LISTED_KINDS:
        return format_count(int(rows.sum()), "agent")
    counts = {name: int(kinds.equals(name).sum()) for name in names}
    return join_words(
        [f"{n:,} {(kind or 'agent') if n == 1 else plural(kind)}" for kind, n in counts.items()]
    )
