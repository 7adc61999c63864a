"""The viewer as a program calls it."""

from dataclasses import replace
from pathlib import Path

from vmt_recorder.errors import RecordingError
from vmt_recorder.runs import open_run
from vmt_viewer.data.viewed_run import ViewedRun
from vmt_viewer.paint.canvas import new_surface
from vmt_viewer.picture import draw, save_png
from vmt_viewer.scenarios import ScenarioSource
from vmt_viewer.state.view import ViewState
from vmt_viewer.window.app import App
from vmt_viewer.window.display import DEFAULT_SIZE, check_size, require_display


class PlaybackViewer:
    """A window on the run at `path`: either file of a recording, or their common stem.

    `debug` names its `.vmtrec`, which is otherwise found beside it. The view opens at `step`, with
    `agent` selected. With `scenarios`, the start screen can record those too. Both methods raise
    `RecordingError` for bad input.
    """

    def __init__(
        self,
        path: str | Path,
        debug: str | Path | None = None,
        *,
        step: int | None = None,
        agent: int | None = None,
        size: tuple[int, int] | None = None,
        scenarios: ScenarioSource | None = None,
    ) -> None:
        self._path, self._debug = Path(path), debug
        self._step, self._agent = step, agent
        self._size = size and check_size(size)
        self._scenarios = scenarios

    def run(self) -> None:
        """Show the window until it is closed. With no display, it raises instead."""
        app = App(self._scenarios)
        try:
            app.open(open_run(self._path, debug=self._debug), self._first_view)
            require_display()
            app.run(self._size)
        finally:
            app.close()

    def screenshot(self, path: str | Path) -> None:
        """Save what the window would open on as a PNG. It needs no display."""
        with ViewedRun.open(self._path, debug=self._debug) as run:
            surface = new_surface(self._size or DEFAULT_SIZE)
            draw(surface, run, self._first_view(run))
            save_png(surface, Path(path))

    def _first_view(self, run: ViewedRun) -> ViewState:
        view = ViewState()
        if self._step is not None:
            view = view.at(run.position_of(self._step))
        elif run.growing:
            view = replace(view, clock=replace(view.at(run.last).clock, live=True, playing=True))
        if self._agent is None:
            return view
        if not run.has_agent(self._agent, view.clock.frame):
            raise RecordingError(
                f"{run.path.name} has no agent {self._agent}. "
                "Leave the agent out, and click one in the window."
            )
        return replace(view, selection=(self._agent,), panel="inspector")
