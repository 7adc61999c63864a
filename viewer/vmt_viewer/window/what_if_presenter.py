"""The screen that answers a "what if?" on a lesson's own picture."""

from contextlib import ExitStack
from dataclasses import dataclass, replace

from pygame import Rect

from vmt_lessons.lesson import Lesson
from vmt_lessons.scenes import Scene, schedule_scenes
from vmt_view.catalogue import DIAGRAMS
from vmt_view.comparison import RunComparison
from vmt_view.looks import Looks
from vmt_view.playback.run_set import RunSet
from vmt_view.screen import BODY
from vmt_view.side_panel import current_panel
from vmt_view.state.commands import Command, Press
from vmt_view.state.view import FIRST_TAB, ViewState
from vmt_view.state.what_if_beats import plan_beats
from vmt_view.summary import tabulate_fork
from vmt_viewer.paint.canvas import Canvas, rect_at
from vmt_viewer.paint.widgets import draw_text_button
from vmt_viewer.panels.outcome_table import BUTTONS_HEIGHT, table_canvas
from vmt_viewer.window.popups import draw_header_hint
from vmt_viewer.window.presenter import Presenter
from vmt_viewer.window.screen import Shell

_BUTTONS = (
    ("what_if", "Try another", "W"),
    ("video", "Save…", "V"),
    ("deselect", "Explore both", "Esc"),
    ("go_back", "Back to lesson", "Z"),
)
_NEXT_BEAT = "Space plays it", "Space shows before and after"


@dataclass(frozen=True, slots=True)
class Backdrop:
    """The scene on whose picture a "what if?" is shown, and the step that the class has reached."""

    lesson: Lesson
    scene: Scene
    step: int

    @classmethod
    def behind(cls, presenter: Presenter) -> "Backdrop":
        """Return the present scene or, if it cannot show one run, the nearest one that can."""
        if isinstance(presenter, WhatIfPresenter):
            return presenter.backdrop
        lesson, index = presenter.lesson, presenter.index
        nearest = [*lesson.scenes[index::-1], *lesson.scenes[index + 1 :]]
        scene = next(filter(_can_show_one_run, nearest), None)
        if scene is None:
            view = replace(nearest[0].view, panel=FIRST_TAB, staging=None)
            scene = replace(nearest[0], view=view, card=None, image=None)
        is_current = scene is nearest[0]
        return cls(
            lesson,
            scene,
            scene.run.step_at(presenter.view.clock.frame if is_current else scene.last),
        )


class WhatIfPresenter(Presenter):
    """Presents a fork as three scenes: a question, the fork playing, and a table of its outcome.

    `both` holds the parent and the fork, which are shown side by side while exploring.
    """

    def __init__(self, shell: Shell, both: RunSet, view: ViewState, *, backdrop: Backdrop) -> None:
        self.both, self.backdrop = both, backdrop
        with ExitStack() as cleanup:
            cleanup.enter_context(both)
            assert both.fork_comparison is not None
            titles = _title_in(backdrop.scene, both), both.fork_comparison.names[1]
            parent, fork = (
                cleanup.enter_context(RunSet.open(run.path, titles=[title]))
                for run, title in zip(both, titles, strict=True)
            )
            scenes = _build_scenes(backdrop, view, parent, fork)
            super().__init__(shell, replace(backdrop.lesson, scenes=scenes, narration=None))
            self._cleanup = cleanup.pop_all()

    def do(self, command: Command) -> None:
        if command == Press("deselect") and not self.view.controls:
            self.explore()
        else:
            super().do(command)

    def explore(self) -> None:
        """Show both runs side by side at the present step, with the full controls."""
        if self.runs is not self.both:
            step = self.run.step_at(self.view.clock.frame)
            super().explore()
            view = self.view.at(self.both.main.index_of(step))
            self.play(self.both, replace(view, panel=view.panel or FIRST_TAB, side=1))
            self.shell.say("Both runs. Enter returns, and Z goes back to the lesson.")
        else:
            super().explore()

    def close(self) -> None:
        self._cleanup.close()

    def _draw_hints(self, canvas: Canvas) -> None:
        if self.picture is None:
            return
        layout = self.picture.layout
        if layout.table:
            _draw_buttons(canvas, Rect(layout.table))
        if self.exploring:
            super()._draw_hints(canvas)
        elif self.index < len(_NEXT_BEAT):
            hints = _NEXT_BEAT[self.index], "Z goes back to the lesson"
            draw_header_hint(canvas, layout.header, *hints)

    def _describe_end(self, *, is_first: bool) -> str:
        return "Z goes back to the lesson, and W tries another change."

    def _poll_file(self, seconds: float) -> bool:
        """Do nothing: the lesson is reloaded when it is shown again."""
        return False


def _can_show_one_run(scene: Scene) -> bool:
    diagram = DIAGRAMS.get(scene.view.panel or "")
    return not (scene.is_slide or (diagram and diagram.needs_two_runs))


def _title_in(scene: Scene, both: RunSet) -> str | None:
    """Return the name that a scene gives the run that was forked, if it gives one."""
    return next((scene.runs.titles[run] for run in scene.runs if run.path == both.main.path), None)


def _build_scenes(backdrop: Backdrop, view: ViewState, parent: RunSet, fork: RunSet) -> list[Scene]:
    """Return the three scenes, in the theme and the text size of `view`."""
    runs, scene = (parent.main, fork.main), backdrop.scene
    table = tabulate_fork(RunComparison.from_runs(*runs), Looks(*runs))
    panel = current_panel(parent, scene.view)
    view = replace(scene.view, panel=panel, theme=view.theme, text_size=view.text_size)
    beats = zip(plan_beats(view, backdrop.step, *runs, table), (parent, fork, fork), strict=True)
    scenes = []
    for number, (beat, shown) in enumerate(beats, 1):
        first, last = map(shown.main.index_of, (beat.first, beat.last))
        scenes.append(Scene(number, shown, beat.view, first, last, end=beat.seconds))
    return schedule_scenes(scenes)


def _draw_buttons(canvas: Canvas, table: Rect) -> None:
    """Draw the buttons under the outcome table, each labelled with its keyboard shortcut."""
    canvas = table_canvas(canvas, table)
    gap, margin = canvas.px(6), canvas.px(20)
    size = (table.width - 2 * margin - gap) // 2, canvas.px(32)
    left, top = table.left + margin, table.bottom - canvas.px(BUTTONS_HEIGHT - 2)
    for index, (action, words, key) in enumerate(_BUTTONS):
        at = left + index % 2 * (size[0] + gap), top + index // 2 * (size[1] + gap)
        canvas.box(rect := rect_at(size, topleft=at), canvas.theme.line, 7)
        draw_text_button(canvas, rect.inflate(-2, -2), "", Press(action))
        inside = rect.inflate(-3 * canvas.unit, 0)
        canvas.text(words, canvas.text_at_right(key, inside, BODY, canvas.theme.accent), bold=True)
