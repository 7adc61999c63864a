"""The shared page's player, inline in a notebook."""

import html
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from vmt_explorer.content.pager import Pager
from vmt_explorer.sharing.page import shared_page
from vmt_explorer.sharing.parts import TooBigError
from vmt_recorder.errors import RecordingError, tell
from vmt_recorder.progress import Progress
from vmt_recorder.run.displayed import DisplayedRun
from vmt_recorder.run.run import Run, opened

_STYLE = "width:100%;height:560px;border:1px solid #8886;box-sizing:border-box;resize:vertical"
# A frame takes its links as relative to the notebook, and would load that into itself.
_OWN_LINKS = '<base href="about:srcdoc">'
_UNTRUSTED = "To see the player, trust this notebook or run this cell again."
_QUIET_SECONDS = 3


@dataclass(frozen=True, slots=True, repr=False)
class InlinePlayer:
    """What a notebook displays. It holds the whole page, and so needs neither kernel nor files."""

    _title: str
    _page: str

    def _repr_html_(self) -> str:
        # The page is mostly in double quotes, which single ones around it leave as they are.
        page = (_OWN_LINKS + self._page).replace("&", "&amp;").replace("'", "&#39;")
        return (
            f'<iframe title="{html.escape(self._title)}" style="{_STYLE}" allow="fullscreen" '
            f"sandbox=\"allow-scripts\" srcdoc='{page}'>{_UNTRUSTED}</iframe>"
        )

    def __repr__(self) -> str:
        return f"<The player of {self._title}. It shows in a notebook; elsewhere, use `vmt share`.>"


def show(
    run: str | Path | Run, *, first_step: int | None = None, last_step: int | None = None
) -> InlinePlayer:
    """The player, for the last line of a notebook's cell or for `display`.

    The range includes both ends. What the run lacks is said on stderr. Raises `RecordingError`.
    """
    with opened(run) as shown:
        try:
            pager = Pager(DisplayedRun(shown.files))
            page = shared_page(pager, start=first_step, end=last_step, progress=_progress())
        except TooBigError as error:
            raise _too_big(shown, error.fitting) from None
        for message in filter(None, (shown.notice, shown.bookmarks.problem, *shown.omissions)):
            tell(message)
        return InlinePlayer(shown.title, page.decode())


def _too_big(run: Run, fitting: Sequence[int]) -> RecordingError:
    way_out = f"Open it in a window, with PlaybackViewer({str(run.path)!r}).run()."
    if fitting:
        steps = f"first_step={fitting[0]}, last_step={fitting[-1]}"
        way_out += f" Or show fewer steps: show(run, {steps})."
    return RecordingError(f"That is too much of {run.name} for a notebook. {way_out}")


def _progress() -> Progress:
    """One line that counts up, if there is a wait. On stderr, Jupyter would paint it red."""
    quiet_until = time.monotonic() + _QUIET_SECONDS

    def report(done: int, total: int) -> None:
        if time.monotonic() > quiet_until:
            line = f"\rPacking the player: {done / total:.0%}"
            print(line, end="\n" * (done == total), flush=True)

    return report
