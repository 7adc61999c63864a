"""Forking a run from the window: recording it again with a change, to compare the two."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Protocol

from vmt_recorder.child_process import ChildProcess
from vmt_recorder.errors import RecordingError
from vmt_recorder.forks import (
    ForkPlan,
    ForkRequest,
    RepeatsRequest,
    rebuild_fork_plan,
    start_fork_process,
)
from vmt_recorder.run import UNCHANGED_NAME, RunFiles, RunReader
from vmt_recorder.settings import RecordingSettings
from vmt_view.box import Box
from vmt_view.playback.run_set import RunSet
from vmt_view.playback.viewed_run import ViewedRun
from vmt_view.state.clock import Clock
from vmt_view.state.commands import Press
from vmt_view.state.fork_step import propose_fork_step
from vmt_view.state.question import WhatIfForm
from vmt_view.state.view import FIRST_TAB, ViewState
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.paint.widgets import draw_task_badge
from vmt_viewer.window.player import Player
from vmt_viewer.window.presenter import Presenter
from vmt_viewer.window.screen import FirstView, Screen, Shell
from vmt_viewer.window.what_if_presenter import Backdrop, WhatIfPresenter

REPEATS = 10
_NO_FORK = "That is for a run beside its fork. W makes one."


class ForkingWindow(Shell, Protocol):
    """The part of `App` that `WhatIf` uses."""

    screen: Screen | None
    lesson: Presenter | None

    def return_to_lesson(self) -> None: ...
    def open(
        self,
        files: RunFiles,
        view: FirstView,
        other: RunFiles | None = ...,
        /,
        *,
        make_player: Callable[[Shell, RunSet, ViewState], Player] = ...,
    ) -> None:
        """Play a run's files on the screen that `make_player` builds."""


@dataclass(frozen=True, slots=True)
class _Task:
    """A subprocess that records a fork of `parent` or, without one, repeats both runs.

    With a `backdrop`, the fork is shown on that picture of a lesson.
    """

    process: ChildProcess
    player: Player
    plan: ForkPlan
    parent: ViewedRun | None = None
    answer: tuple[str, str] | None = None
    backdrop: Backdrop | None = None


class WhatIf:
    """Handles the "what if?" actions, which record a changed copy of a run, called a fork.

    A fork that gets past the step of its change is kept on disk as a run.
    """

    def __init__(self, window: ForkingWindow) -> None:
        self.question: WhatIfForm | None = None
        self._window = window
        self._answers: dict[Path, tuple[str, str] | None] = {}
        """The answer that made each fork, which the form offers again while that fork is shown."""
        self._task: _Task | None = None
        self._spare_process: ChildProcess | None = None
        self._unfinished: list[ChildProcess] = []
        self._progress: object = None

    def do(self, action: str) -> bool:
        """Perform a "what if?" action. Return False if `action` is not one of them."""
        if action == "deselect":
            return self._cancel()
        actions = {"what_if": self._open_form, "fork": self._fork, "repeat": self._repeat}
        actions |= {"go_back": self._go_back, "keep": self._keep}
        if action in actions and isinstance(player := self._window.screen, Player):
            try:
                actions[action](player)
            except RecordingError as error:
                self._window.say(str(error))
        return action in actions

    def poll(self) -> bool:
        """Check the subprocesses' progress. Return True if the window should redraw."""
        task, before = self._task, self._progress
        if task is not None and task.player is not self._window.screen:
            self._cancel()
        elif task is not None:
            self._poll_task(task)
        for process in [each for each in self._unfinished if each.finished]:
            self._unfinished.remove(process)
            if process.error:
                self._window.say(process.error)
        self._progress = self._task and self._progress_text(self._task), len(self._unfinished)
        return self._progress != before

    def paint(self, canvas: Canvas, area: Box) -> None:
        """Draw the progress of the fork or the repeats being run, if any."""
        if self._task is not None:
            at = canvas.px(26), area.top + canvas.px(58)
            draw_task_badge(canvas, self._progress_text(self._task), at, Press("deselect"))

    def close(self) -> None:
        self._cancel()
        processes = [*self._unfinished, *filter(None, [self._spare_process])]
        for process in processes:
            process.cancel()
        for process in processes:
            process.wait()

    def _open_form(self, player: Player) -> None:
        self._cancel()
        runs, backdrop = _runs_to_fork(player), _backdrop(player)
        step = backdrop.step if backdrop else player.run.step_at(player.view.clock.frame)
        if (comparison := runs.fork_comparison) is not None:
            # A scene is about its own run, which may be the fork.
            choices = [
                (comparison.name_of(run), run) for run in (runs if backdrop else comparison.runs)
            ]
            at, answer = comparison.fork_step or 0, self._answers.get(comparison.runs[1].path)
        else:
            shown = runs[0 if backdrop else runs.focused_side(player.view)]
            choices, answer = [(runs.titles[shown] or UNCHANGED_NAME, shown)], None
            at = propose_fork_step(shown, step, in_lesson=backdrop is not None)
        self.question = WhatIfForm(
            choices,
            at,
            player.view.agent,
            answer,
            lambda run: _viewed_run(runs, run).code_reports.code_or_offer,
            in_lesson=backdrop is not None,
        )
        self._spare_process = self._spare_process or start_fork_process()

    def _fork(self, player: Player) -> None:
        """Start recording a fork of the run, with the change that the form describes."""
        if (question := self.question) is None or (plan := question.plan()) is None:
            return
        self.question, runs = None, _runs_to_fork(player)
        parent = _viewed_run(runs, question.run)
        # The form has named any script that it runs, so this answer allows that.
        runs.accept_offered_code(parent)
        parent.require_in_place("It cannot be forked.")
        lesson, folder = self._window.lesson, plan.parent.parent
        if lesson and parent.path in lesson.lesson.file.recordings.temporary:
            folder = RecordingSettings.from_environment().playback_folder.absolute()
        player.change(clock=player.view.clock.paused())
        process = self._start_process(ForkRequest(plan, folder))
        self._task = _Task(process, player, plan, parent, question.answer, _backdrop(player))

    def _repeat(self, player: Player) -> None:
        """Start running a fork and its parent many times, to see if they differ by chance."""
        if isinstance(player, WhatIfPresenter):
            player.explore()
        comparison = player.runs.fork_comparison
        if comparison is None or not comparison.is_direct:
            raise RecordingError(_NO_FORK)
        if player.runs.growing:
            raise RecordingError("The fork is still being recorded. Ask again when that has ended.")
        for each in player.runs:
            each.require_in_place("It cannot be repeated.")
        self._cancel()
        plan = rebuild_fork_plan(
            *comparison.runs, _viewed_run(player.runs, comparison.runs[0]).code_reports.code
        )
        request = RepeatsRequest(plan, comparison.runs[1].path, REPEATS)
        self._task = _Task(self._start_process(request), player, plan)

    def _go_back(self, player: Player) -> None:
        """Leave the fork, and return to the open lesson or else to the parent run."""
        lesson = self._window.lesson
        if lesson is not None and lesson is not player:
            self._window.return_to_lesson()
            self._window.say("")
        else:
            self._play_alone(player, 0)

    def _keep(self, player: Player) -> None:
        """Leave the comparison, and go on playing the fork by itself."""
        if isinstance(player, WhatIfPresenter):
            player.explore()
        path = self._play_alone(player, 1)
        back = "" if self._window.lesson is None else " Z goes back to the lesson."
        self._window.say(f"The fork is a run of its own: {path}. W forks it again.{back}")

    def _play_alone(self, player: Player, side: int) -> Path:
        """Open the parent (side 0) or the fork (side 1) by itself, and return its path."""
        if (comparison := player.runs.fork_comparison) is None:
            raise RecordingError(_NO_FORK)
        view = player.view.without_lesson() if player.view.staging else player.view
        step = player.runs.main.step_at(view.clock.frame)
        panel = FIRST_TAB if view.panel == "winners" else view.panel

        def first_view(runs: RunSet) -> ViewState:
            runs.use_code(player.runs.code_source)
            clock = Clock(runs.main.index_of(step), speed=view.clock.speed)
            return replace(view, clock=clock, panel=panel, side=0, scroll=0)

        self._window.open(_reopen(_viewed_run(player.runs, comparison.runs[side])), first_view)
        return comparison.runs[side].path

    def _start_process(self, request: ForkRequest | RepeatsRequest) -> ChildProcess:
        process, self._spare_process = self._spare_process or start_fork_process(), None
        process.send_request(request)
        return process

    def _cancel(self) -> bool:
        """Close the form and cancel the task. Return True if there was either."""
        question, task, self.question, self._task = self.question, self._task, None, None
        if task is not None:
            task.process.cancel()
            self._unfinished.append(task.process)
        return bool(question or task)

    def _poll_task(self, task: _Task) -> None:
        """Show the subprocess's fork or repeats once they are ready, and note when it is done."""
        finished, reports = task.process.finished, task.process.reports
        # A lesson's scenes need the outcome, and so the whole fork.
        is_ready = finished or task.backdrop is None
        try:
            if task.parent is None and finished:
                task.player.runs.reload_comparison()
            elif task.parent is not None and is_ready and reports.get("done", 0) > task.plan.at:
                finished = self._show_fork(task, task.parent) or finished
        except RecordingError as error:
            self._window.say(str(error))
            finished = True
        if finished:
            self._task = None
            self._unfinished.append(task.process)

    def _show_fork(self, task: _Task, parent: ViewedRun) -> bool:
        """Show the fork if it has passed the change. Return True if so."""
        reports, view = task.process.reports, task.player.view
        fork = RunFiles.open(reports["path"])
        try:
            if not RunReader(fork).has_frames or RunReader(fork).last_step <= task.plan.at:
                fork.close()
                return False
            files = _reopen(parent)
        except RecordingError:
            fork.close()
            raise

        code = _runs_to_fork(task.player).code_source

        def first_view(runs: RunSet) -> ViewState:
            runs.use_code(code)
            speed = 1 if isinstance(task.player, Presenter) else view.clock.speed
            clock = Clock(runs.main.index_of(task.plan.at), playing=True, speed=speed)
            panel = view.panel or FIRST_TAB
            return replace(view.without_lesson(), clock=clock, panel=panel, side=1)

        self._answers[Path(reports["path"])] = task.answer
        if task.backdrop is None:
            self._window.open(files, first_view, fork)
            if self._window.lesson is not None:
                self._window.say("Z goes back to the lesson.")
        else:
            make_player = partial(WhatIfPresenter, backdrop=task.backdrop)
            self._window.open(files, first_view, fork, make_player=make_player)
            self._window.say("")
        if "elsewhere" in reports:
            where = f"The fork is in a temporary folder: {reports['path']}"
            self._window.say(f"{reports['elsewhere']} {where}")
        return True

    def _progress_text(self, task: _Task) -> str:
        done, plan = task.process.reports.get("done", 0), task.plan
        if task.parent is None:
            return f"Repeating both futures: {done} of {2 * REPEATS}  ·  Esc cancels"
        if task.backdrop is not None:
            return f"Working it out: {100 * done // plan.last_step}%  ·  Esc cancels"
        percent = min(100 * done // (plan.at + 1), 100)
        return f"On the way to step {plan.at:,}: {percent}%  ·  Esc cancels"


def _backdrop(player: Player) -> Backdrop | None:
    """Return the picture on which to show a fork, if a lesson is being presented."""
    if isinstance(player, Presenter) and not player.view.controls:
        return Backdrop.behind(player)
    return None


def _runs_to_fork(player: Player) -> RunSet:
    """Return the runs that a "what if?" on this screen is about."""
    if isinstance(player, WhatIfPresenter):
        return player.both
    return backdrop.scene.runs if (backdrop := _backdrop(player)) else player.runs


def _viewed_run(runs: RunSet, run: RunReader) -> ViewedRun:
    """Return `run` itself, found among `runs` so that its type is `ViewedRun`."""
    return next(each for each in runs if each is run)


def _reopen(run: ViewedRun) -> RunFiles:
    """Open a run's files a second time, since each screen closes its own."""
    run.require_in_place("It cannot be shown.")
    debug = run.debug if run.has_playback else None
    return RunFiles.open(run.path, None if debug is None else debug.filepath)
