"""How a lesson sets a view before an audience."""

from dataclasses import dataclass, field

from vmt_view.reveal import Reveal


@dataclass(frozen=True, slots=True)
class Staging:
    """If any groups or the `reveal`'s agents are lit, the rest of the world is dim.

    While the caption `asks` the class something, `time_left` is the share that is left of a
    video's pause for thought.
    """

    diagram_alone: bool = False
    reveal: Reveal = field(default_factory=Reveal)
    lit_groups: frozenset[str] = frozenset()
    equation: str = ""
    asks: bool = False
    time_left: float = 0
