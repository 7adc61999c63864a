"""The view state: the one value that decides what a picture of a run shows."""

from dataclasses import dataclass, field, replace
from typing import Self

from vmt_assets.themes import DARK, Theme
from vmt_view.reveal import Reveal
from vmt_view.state.clock import Clock
from vmt_view.state.staging import Staging

FIRST_TAB = "first tab"
"""A value of `ViewState.panel` that stands for whichever tab the run has first."""
NOTICES = "notices"
"""The name of the one side panel that is not a diagram."""

OVERLAYS = (
    "targets",
    "partners",
    "trails",
    "ids",
    "homes",
    "sight",
    "visits",
    "trade-map",
    "network",
    "differences",
    "links",
    "payments",
)
HEAT_MAPS = frozenset({"visits", "trade-map"})
DEFAULT_OVERLAYS = frozenset({"targets", "partners", "homes", "payments"})
TEXT_SIZES = 0.8, 2.0
"""The minimum and maximum of `ViewState.text_size`."""


@dataclass(frozen=True, slots=True)
class Camera:
    """The centre (`x`, `y`) of the view, in fractions of the world from its top left, and a zoom.

    At zoom 1 the whole world fits. With `follow`, the view centres on the selected agents instead.
    """

    x: float = 0.5
    y: float = 0.5
    zoom: float = 1.0
    follow: bool = False


@dataclass(frozen=True, slots=True)
class ViewState:
    """Everything that decides a picture of a run: equal view states give equal pictures.

    `selection` holds the id of an agent, or the ids of a pair. `font` is a file with letters that
    the bundled font lacks. A `caption` gets a band under the world; an empty one keeps the band
    free. `pointer` is the mouse position, and `scroll` how far the side panel is scrolled. `side`
    is the index, 0 or 1, of the compared run that the panel describes. `panel` names a diagram, and
    `attribute` is what the Agent tab plots. `x` and `y` name the features on the axes of a scatter.
    `where` is a condition whose matches stand out. `text_size` scales all text and whatever holds
    it. Only a lesson's view has a `staging`.
    """

    clock: Clock = field(default_factory=Clock)
    camera: Camera = field(default_factory=Camera)
    selection: tuple[int, ...] = ()
    overlays: frozenset[str] = DEFAULT_OVERLAYS
    theme: Theme = DARK
    panel: str | None = FIRST_TAB
    controls: bool = True
    font: str | None = None
    caption: str | None = None
    pointer: tuple[int, int] | None = None
    scroll: int = 0
    side: int = 0
    attribute: str | None = None
    code_section: str | None = None
    """The key of the section of the code that ran which the user has opened."""
    color_by: str | None = None
    size_by: str | None = None
    x: str | None = None
    y: str | None = None
    where: str | None = None
    text_size: float = 1
    staging: Staging | None = None

    @property
    def agent(self) -> int | None:
        """The selected agent, or the first of the pair."""
        return self.selection[0] if self.selection else None

    @property
    def reveal(self) -> Reveal:
        """The diagram layers that a lesson shows or highlights. Outside a lesson, all are shown."""
        return self.staging.reveal if self.staging else Reveal()

    def without_lesson(self) -> Self:
        """Return a lesson's view as the ordinary viewer would show it, with all its controls."""
        return replace(self, controls=True, caption=None, staging=None)

    def at(self, position: float) -> Self:
        """Return a copy of the view with playback at this (possibly fractional) frame index."""
        return replace(self, clock=replace(self.clock, position=position))
