"""`figure`: draw a diagram of a run, or a series of a sweep, as a matplotlib figure."""

import base64
from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from vmt_playback.run import Run
from vmt_recorder.errors import print_to_stderr
from vmt_recorder.run import as_reader, omissions_with_path
from vmt_recorder.sweeps import SweepResult, is_sweep, open_sweep
from vmt_view.figures.build import encode_figure, make_figure

_CSS_PIXELS_PER_INCH = 96


def figure(
    run: str | Path | Run | SweepResult,
    diagram: str | None = None,
    *,
    step: int | None = None,
    agents: Iterable[int | str] = (),
    compare: str | Path | Run | None = None,
    theme: str = "light",
    size: tuple[int, int] | None = None,
    color_by: str | None = None,
    size_by: str | None = None,
    x: str | None = None,
    y: str | None = None,
    where: str | None = None,
    show: Iterable[str] = (),
) -> Figure:
    """Draw a diagram, or "world", at `step` or else at the last step.

    `compare` is a second run to draw beside the first. `size` is in pixels, 96 to the inch.
    `color_by` and `size_by` name agent attributes, for the world or a distribution. `x` and `y`
    make the world a scatter of two attributes. `where` is a condition: agents that do not match it
    are faint, and `step` defaults to its first match. `show` names the only layers to draw.
    Anything missing from the recording is reported on stderr. Raises `RecordingError`.

    For a sweep or its folder, `diagram` names a series, which is drawn with its band over seeds.
    """
    source = open_sweep(run) if isinstance(run, str | Path) and is_sweep(Path(run)) else run
    with ExitStack() as stack:
        sources = None if isinstance(source, SweepResult) else source, compare
        runs = [stack.enter_context(as_reader(each)) for each in sources if each is not None]
        drawn = make_figure(
            runs,
            diagram,
            sweep=source if isinstance(source, SweepResult) else None,
            step=step,
            agents=[agents] if isinstance(agents, str) else [*agents],
            theme=theme,
            size=size,
            color_by=color_by,
            size_by=size_by,
            x=x,
            y=y,
            where=where,
            show=[show] if isinstance(show, str) else [*show],
        )
        for omission in (omission for each in runs for omission in omissions_with_path(each)):
            print_to_stderr(omission)
    # A notebook knows how to draw a figure only once pyplot has been used, and this needs none.
    vars(drawn)["_repr_mimebundle_"] = partial(_notebook_mimebundle, drawn)
    return drawn


def _notebook_mimebundle(drawn: Figure, **_: object) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the figure as a PNG for Jupyter, with a display width that keeps it sharp."""
    picture = base64.b64encode(encode_figure(drawn, "png")).decode()
    width = round(drawn.get_figwidth() * _CSS_PIXELS_PER_INCH)
    return {"image/png": picture}, {"image/png": {"width": width}}
