"""The parts of a view state that only a lesson uses."""

from dataclasses import dataclass, field

from vmt_view.outcome_table import OutcomeTable
from vmt_view.reveal import Reveal


@dataclass(frozen=True, slots=True)
class Staging:
    """How a lesson presents a view: its layout, its highlights, and an equation or a question.

    If `highlighted_groups` or the `reveal` name any agents, the rest of the world is dimmed.
    While the caption `asks` a question, `time_left` is the remaining fraction of a video's pause.
    A `table` stands beside the picture once its step is reached. With `hides_later_steps`, charts
    over time stop at the present step.
    """

    diagram_alone: bool = False
    reveal: Reveal = field(default_factory=Reveal)
    highlighted_groups: frozenset[str] = frozenset()
    equation: str = ""
    asks: bool = False
    time_left: float = 0
    table: OutcomeTable | None = None
    hides_later_steps: bool = False
