"""A lesson as a shared file needs it, with every name looked up. It knows nothing of the viewer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from vmt_recorder.run import RunReader
from vmt_view.comparison import RunComparison
from vmt_view.diagram import Diagram
from vmt_view.reveal import Reveal


class NamedRun(NamedTuple):
    """A run, and what the lesson calls it."""

    run: RunReader
    name: str


class SharedNote(NamedTuple):
    """A note, and what it is about at its scene's last step.

    That is an `agent` or a `place` in the world of a `side`, or else a spot in a `chart`. Charts
    are counted through all panes, and the `spot` is how far along each axis it lies, from 0 to 1.
    """

    text: str
    side: int = 0
    agent: int | None = None
    place: tuple[float, float] | None = None
    chart: int | None = None
    spot: tuple[float, float] | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class SharedScene:
    """Plays from `first_step` to `last_step` of the first of its `sides`, in so many `seconds`.

    A question and its answer are two of these, with the one `number`. A `title` makes it a card,
    and an `image`, which is a data: address, a slide. `camera` has the fields of the page's.
    """

    number: int
    sides: Sequence[NamedRun]
    pair: RunComparison | None
    first_step: int
    last_step: int
    seconds: float
    title: str
    subtitle: str
    image: str | None
    caption: str
    equation: str
    asks: bool
    shows_world: bool
    diagram: Diagram | None
    reveal: Reveal
    lit_groups: frozenset[str]
    markers: Sequence[SharedNote]
    selection: tuple[int, ...]
    camera: dict[str, float | bool]
    overlays: frozenset[str]
    color_by: str | None
    size_by: str | None

    @property
    def is_slide(self) -> bool:
        return bool(self.title or self.image)


@dataclass(frozen=True, slots=True)
class SharedLesson:
    """`written` puts the formulas of a text in plain signs, for those who cannot see them set."""

    title: str
    scenes: Sequence[SharedScene]
    written: Callable[[str], str]
