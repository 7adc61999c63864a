"""The viewer as a program calls it."""

from dataclasses import replace
from pathlib import Path

from vmt_recorder.errors import RecordingError, tell
from vmt_recorder.run.files import RunFiles
from vmt_view.choices import chosen, theme_named
from vmt_view.state.clock import Clock
from vmt_view.state.view import ViewState
from vmt_viewer.data.viewed_run import ViewedRun
from vmt_viewer.paint.canvas import new_surface
from vmt_viewer.panels.tabs import panel_names, with_panel
from vmt_viewer.picture import draw, save_png
from vmt_viewer.window.app import App
from vmt_viewer.window.display import DEFAULT_SIZE, check_size, require_display

_MOST_SEARCHED_FOR_A_SCREENSHOT = 500_000


class PlaybackViewer:
    """A window on the run at `path`: either file of a recording, or their common stem.

    `debug` names its `.vmtrec`, which is otherwise found beside it. The view opens at `step`, with
    `agent` selected, and beside the run named by `compare`. `panel` names a diagram or is "none",
    and `theme` is "dark" or "light". `color_by` and `size_by` name anything that agents have. Bad
    input raises `RecordingError`.
    """

    def __init__(
        self,
        path: str | Path,
        debug: str | Path | None = None,
        *,
        step: int | None = None,
        agent: int | None = None,
        compare: str | Path | None = None,
        size: tuple[int, int] | None = None,
        panel: str | None = None,
        theme: str = "dark",
        color_by: str | None = None,
        size_by: str | None = None,
    ) -> None:
        self._path, self._debug, self._compare = Path(path), debug, compare
        self._step, self._agent = step, agent
        self._size = size and check_size(size)
        self._panel = None if panel is None else chosen("panel", panel, panel_names())
        self._theme, self._encoding = theme_named(theme), (color_by, size_by)

    def run(self) -> None:
        """Show the window until it is closed. With no display, it raises instead."""
        self._run_in(App())

    def _run_in(self, app: App, *, playing: bool = False) -> None:
        def first_view(run: ViewedRun) -> ViewState:
            view = self._first_view(run)
            return replace(view, clock=replace(view.clock, playing=True)) if playing else view

        app.theme = self._theme
        try:
            rival = None if self._compare is None else RunFiles.open(self._compare)
            app.open(RunFiles.open(self._path, self._debug), first_view, rival)
            require_display()
            app.run(self._size)
        finally:
            app.close()

    def screenshot(self, path: str | Path) -> None:
        """Save what the window would open on as a PNG. It needs no display."""
        with ViewedRun.open(self._path, debug=self._debug, compare=self._compare) as run:
            for notice in filter(None, (run.notice, *run.notices())):
                tell(notice)
            if run.last * run.looks.population <= _MOST_SEARCHED_FOR_A_SCREENSHOT:
                run.searches.search()
            surface, view = new_surface(self._size or DEFAULT_SIZE), self._first_view(run)
            draw(surface, run, view)
            save_png(surface, Path(path))

    def _first_view(self, run: ViewedRun) -> ViewState:
        view = run.encoded(ViewState(theme=self._theme), *self._encoding)
        if self._step is not None:
            view = view.at(run.position_of(self._step))
            if skipped := run.no_frame_at(self._step):
                tell(skipped)
        elif run.growing:
            view = replace(view, clock=Clock(run.last, playing=True, live=True))
        if self._agent is not None:
            view = _selecting(run, view, self._agent)
        return view if self._panel is None else with_panel(run, view, self._panel)


def _selecting(run: ViewedRun, view: ViewState, agent_id: int) -> ViewState:
    if not any(each.has_agent(agent_id, run.step_at(view.clock.frame)) for each in run.both):
        raise RecordingError(
            f"{run.path.name} has no agent {agent_id}. "
            "Leave the agent out, and click one in the window."
        )
    return replace(view, selection=(agent_id,), panel="inspector")
