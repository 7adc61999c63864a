"""`show`: play a run inside a notebook, using the same page as `vmt share`."""

import html
import time
from collections.abc import Sequence
from contextlib import ExitStack
from copy import copy
from dataclasses import dataclass
from pathlib import Path

from vmt_explorer.content.pager import FramePager
from vmt_explorer.sharing.frame_pages import TooBigError
from vmt_explorer.sharing.page import build_shared_page
from vmt_playback.run import Run
from vmt_recorder.errors import RecordingError, print_to_stderr
from vmt_recorder.progress import Progress
from vmt_recorder.run import RedactedRun, RunReader, as_reader, omissions_with_path

_STYLE = "width:100%;height:560px;border:1px solid #8886;box-sizing:border-box;resize:vertical"
# Without this, an iframe resolves its links against the notebook's address and loads that.
_BASE_TAG = '<base href="about:srcdoc">'
_UNTRUSTED_MESSAGE = "To see the player, trust this notebook or run this cell again."
_PROGRESS_DELAY_SECONDS = 3


@dataclass(frozen=True, slots=True, repr=False)
class InlinePlayer:
    """The player in a notebook. It embeds the whole page, so it needs no kernel or files."""

    _title: str
    _page: str

    def _repr_html_(self) -> str:
        # The page mostly uses double quotes, which need no escaping inside single quotes.
        page = (_BASE_TAG + self._page).replace("&", "&amp;").replace("'", "&#39;")
        return (
            f'<iframe title="{html.escape(self._title)}" style="{_STYLE}" allow="fullscreen" '
            f"sandbox=\"allow-scripts\" srcdoc='{page}'>{_UNTRUSTED_MESSAGE}</iframe>"
        )

    def __repr__(self) -> str:
        return f"<The player of {self._title}. It shows in a notebook; elsewhere, use `vmt share`.>"


def show(
    run: str | Path | Run,
    *,
    step: int | None = None,
    agent: int | str | None = None,
    compare: str | Path | Run | None = None,
    first_step: int | None = None,
    last_step: int | None = None,
    x: str | None = None,
    y: str | None = None,
    names: bool = False,
) -> InlinePlayer:
    """Return a player for the last line of a notebook cell, or for `display`.

    It opens at `step`, with `agent` (an id or a label) selected. `compare` is a second run to show
    beside the first. The player holds the steps from `first_step` to `last_step`, both included.
    `x` and `y` make the world a scatter of two attributes. Students' names are shown only with
    `names`. Anything missing from the recording is reported on stderr.
    Raises `RecordingError`.
    """
    if not isinstance(compare, str | Path | Run | None):
        raise RecordingError(f"compare takes a second run or its path, and not {compare!r}.")
    with ExitStack() as stack:
        sources = [run] if compare is None else [run, compare]
        runs = [stack.enter_context(as_reader(each)) for each in sources]
        # Copies, because the caller's own run may go on using its files.
        files = [copy(each.files) for each in runs]
        for each_files in files:
            each_files.hides_names = not names
        pager, *others = (FramePager(RedactedRun(each), x=x, y=y) for each in files)
        try:
            page = build_shared_page(
                pager,
                start=first_step,
                end=last_step,
                step=step,
                agent=agent,
                compared=others[0] if others else None,
                progress=_progress_printer(),
            )
        except TooBigError as error:
            raise _too_big_error(runs[0], error.fitting_steps) from None
        for each in runs:
            omissions = omissions_with_path(each) if others else each.omissions
            for message in filter(None, (each.notice, each.bookmarks.problem, *omissions)):
                print_to_stderr(message)
        return InlinePlayer(runs[0].title, page.decode())


def _too_big_error(run: RunReader, fitting_steps: Sequence[int]) -> RecordingError:
    """Return the error for a run too big for a notebook, suggesting the steps that would fit."""
    way_out = f"Open it in a window, with PlaybackViewer({str(run.path)!r}).run()."
    if fitting_steps:
        steps = f"first_step={fitting_steps[0]}, last_step={fitting_steps[-1]}"
        way_out += f" Or show fewer steps: show(run, {steps})."
    return RecordingError(f"That is too much of {run.name} for a notebook. {way_out}")


def _progress_printer() -> Progress:
    """Return a callback that prints progress after a delay, on stdout since stderr shows in red."""
    quiet_until = time.monotonic() + _PROGRESS_DELAY_SECONDS

    def report(done: int, total: int) -> None:
        if time.monotonic() > quiet_until:
            line = f"\rPacking the player: {done / total:.0%}"
            print(line, end="\n" if done == total else "", flush=True)

    return report
