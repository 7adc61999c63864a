"""One value that decides a picture of a run."""

from dataclasses import dataclass, field, replace
from typing import Self

from vmt_assets.themes import DARK, Theme
from vmt_view.reveal import Reveal
from vmt_view.state.clock import Clock
from vmt_view.state.staging import Staging

FIRST_TAB = "first tab"
"""As a view's panel, it stands for whichever the run has first."""
NOTICES = "notices"
"""The one side panel that is no diagram."""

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
)
DEFAULT_OVERLAYS = frozenset({"targets", "partners", "homes"})
TEXT_SIZES = 0.8, 2.0
"""The least and the greatest."""


@dataclass(frozen=True, slots=True)
class Camera:
    """Looks at (`x`, `y`), in fractions of the world from its top left. At zoom 1 the world fits.

    With `follow`, it looks at the selection instead, for as long as that is alive.
    """

    x: float = 0.5
    y: float = 0.5
    zoom: float = 1.0
    follow: bool = False


@dataclass(frozen=True, slots=True)
class ViewState:
    """Equal view states of one run give equal pictures.

    `selection` holds the id of an agent, or those of a pair. `font` is a file with the letters
    that the bundled font lacks. A `caption` gets a band under the world; an empty one keeps the
    band free. `pointer` is the pixel at which things show their hover look, and `scroll` how far
    the side panel is scrolled. Of two runs compared, that panel is about the first if `side` is 0,
    and else the second. `panel` names a diagram, and `attribute` is the one that the Agent tab
    plots. Without `color_by` and `size_by`, agents have the run's usual looks. `text_size` scales
    all text and whatever holds it. Only a lesson's view has a `staging`.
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
    color_by: str | None = None
    size_by: str | None = None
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

    def unstaged(self) -> Self:
        """A lesson's view as the viewer would show it, with all its controls."""
        return replace(self, controls=True, caption=None, staging=None)

    def at(self, position: float) -> Self:
        """The same view at another position of the clock."""
        return replace(self, clock=replace(self.clock, position=position))
