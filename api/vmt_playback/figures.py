"""A diagram of a run as a matplotlib figure."""

import base64
from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from vmt_recorder.errors import tell
from vmt_recorder.run.run import Run, named_omissions, opened
from vmt_view.figures.making import encoded, make_figure

_CSS_PIXELS_AN_INCH = 96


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
    # A notebook knows how to draw a figure only once pyplot has been used, and this needs none.
    vars(made)["_repr_mimebundle_"] = partial(_for_a_notebook, made)
    return made


def _for_a_notebook(made: Figure, **_: object) -> tuple[dict[str, Any], dict[str, Any]]:
    """The picture, and the width at which to show it: it has more pixels, to be sharp."""
    picture = base64.b64encode(encoded(made, "png")).decode()
    width = round(made.get_figwidth() * _CSS_PIXELS_AN_INCH)
    return {"image/png": picture}, {"image/png": {"width": width}}
