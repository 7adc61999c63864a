"""A diagram of a run as a matplotlib figure."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from matplotlib.figure import Figure

from vmt_diagrams.figures.making import make_figure
from vmt_recorder.errors import tell
from vmt_recorder.run.run import Run, named_omissions, opened


def figure(
    run: str | Path | Run,
    diagram: str,
    *,
    step: int | None = None,
    agents: Iterable[int] = (),
    compare: str | Path | Run | None = None,
    theme: str = "light",
    size: tuple[int, int] | None = None,
    color_by: str | None = None,
    size_by: str | None = None,
) -> Figure:
    """A diagram, or "world", at `step` or else at the last. `compare` is drawn beside the run.

    `size` is in pixels, 96 to the inch. `color_by` and `size_by` name what agents have, for the
    world or a distribution. What a run lacks is said on stderr. Raises `RecordingError`.
    """
    with ExitStack() as stack:
        runs = [stack.enter_context(opened(each)) for each in (run, compare) if each is not None]
        made = make_figure(
            runs,
            diagram,
            step=step,
            agents=[*agents],
            theme=theme,
            size=size,
            color_by=color_by,
            size_by=size_by,
        )
        for omission in (omission for each in runs for omission in named_omissions(each)):
            tell(omission)
        return made
