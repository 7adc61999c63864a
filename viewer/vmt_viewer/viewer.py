"""`PlaybackViewer`, the viewer's entry point for Python programs."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from vmt_recorder.errors import print_to_stderr
from vmt_recorder.replay import model_code
from vmt_recorder.run import RunFiles, find_agent
from vmt_view.choices import parse_choice, parse_theme
from vmt_view.playback.run_set import RunSet
from vmt_view.side_panel import panel_names, with_panel
from vmt_view.state.clock import Clock
from vmt_view.state.view import ViewState
from vmt_viewer.paint.canvas import new_surface
from vmt_viewer.panels.notices import all_notices
from vmt_viewer.picture import draw, save_png
from vmt_viewer.window.app import App
from vmt_viewer.window.display import DEFAULT_SIZE, check_size, require_display

_MAX_SEARCHED_AGENT_STEPS = 500_000


class PlaybackViewer:
    """A window on the run at `path`: either file of a recording, or their common stem.

    `debug` names its `.vmtrec`, which is otherwise found beside it. The view opens at `step`, with
    `agent` selected, and beside the run named by `compare`. `panel` names a diagram or is "none",
    and `theme` is "dark" or "light". `color_by` and `size_by` name anything that agents have, and
    so do `x` and `y`, which make the world a scatter. `where` is a condition to search for, at
    whose first match the view opens unless it has a `step`.
    `script` or `factory` is the model's code, which is run again to explain a step or to fork it.
    Bad input raises `RecordingError`.
    """

    def __init__(
        self,
        path: str | Path,
        debug: str | Path | None = None,
        *,
        step: int | None = None,
        agent: int | str | None = None,
        compare: str | Path | None = None,
        size: tuple[int, int] | None = None,
        panel: str | None = None,
        theme: str = "dark",
        color_by: str | None = None,
        size_by: str | None = None,
        x: str | None = None,
        y: str | None = None,
        where: str | None = None,
        script: str | Path | None = None,
        factory: Callable[[], Any] | None = None,
    ) -> None:
        self._path, self._debug, self._compare = Path(path), debug, compare
        self._step, self._agent = step, agent
        self._size = size and check_size(size)
        self._panel = None if panel is None else parse_choice("panel", panel, panel_names())
        self._theme, self._encoding = parse_theme(theme), (color_by, size_by)
        self._axes, self._where = (x, y), where
        self._code = (
            partial(model_code, script=script, factory=factory) if script or factory else None
        )

    def run(self) -> None:
        """Show the window until it is closed. Raise `RecordingError` if there is no display."""
        self._run_in(App())

    def _run_in(self, app: App, *, playing: bool = False) -> None:
        """Open the run in the window `app`, and show it until the user closes it."""

        def first_view(runs: RunSet) -> ViewState:
            view = self._first_view(runs)
            return replace(view, clock=replace(view.clock, playing=True)) if playing else view

        app.theme = self._theme
        with closing(app):
            compared = None if self._compare is None else RunFiles.open(self._compare)
            app.open(RunFiles.open(self._path, self._debug), first_view, compared)
            require_display()
            app.run(self._size)

    def screenshot(self, path: str | Path) -> None:
        """Save the window's first picture as a PNG file. This needs no display."""
        with RunSet.open(self._path, debug=self._debug, compare=self._compare) as runs:
            for notice in filter(None, (runs.main.notice, *all_notices(runs, ViewState()))):
                print_to_stderr(notice)
            if runs.main.last_position * runs.looks.population <= _MAX_SEARCHED_AGENT_STEPS:
                runs.searches.search()
            surface, view = new_surface(self._size or DEFAULT_SIZE), self._first_view(runs)
            draw(surface, runs, view)
            save_png(surface, Path(path))

    def _first_view(self, runs: RunSet) -> ViewState:
        """Return the view state to start in, with the step, agent and panel that were given."""
        runs.use_code(self._code)
        view = runs.with_encoding(ViewState(theme=self._theme), *self._encoding)
        view = runs.with_condition(runs.with_axes(view, *self._axes), self._where)
        matches = runs.main.matches(self._where)
        if self._step is not None:
            view = view.at(runs.main.position_of(self._step))
            if skipped := runs.main.missing_step_notice(self._step):
                print_to_stderr(skipped)
        elif matches and len(matches.steps):
            view = view.at(runs.main.index_of(matches.steps[0]))
        elif runs.main.growing:
            view = replace(view, clock=Clock(runs.main.last_position, playing=True, live=True))
        if self._agent is not None:
            agent_id = find_agent([*runs], self._agent, runs.main.step_at(view.clock.frame))
            view = replace(view, selection=(agent_id,), panel="inspector")
        return view if self._panel is None else with_panel(runs, view, self._panel)
