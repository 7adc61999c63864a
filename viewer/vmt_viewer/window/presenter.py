"""The screen that presents a lesson live, one scene for each key press."""

from dataclasses import replace

import pygame

from vmt_lessons.lesson import Lesson, LessonLoader
from vmt_lessons.scenes import Scene
from vmt_view.agent_caption import MARKING_PANELS, explain_selected_agent
from vmt_view.markets.trader_steps import ShowTrader
from vmt_view.reveal import Reveal
from vmt_view.screen import SMALL
from vmt_view.state.actions import GROUPS
from vmt_view.state.clock import Clock
from vmt_view.state.commands import Command, Press, Show
from vmt_view.state.staging import Staging
from vmt_viewer.lessons.shots import Shot, shot_at
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.window.player import Player
from vmt_viewer.window.popups import draw_header_hint, draw_problems
from vmt_viewer.window.screen import Shell

HINT = "Space goes on, ← goes back, a click on an agent explains it, and ? lists the keys."
_POLL_SECONDS = 0.2
# Presentation remotes send either the page keys or the arrows.
_PAGE_KEYS = {"PgDn": 1, "PgUp": -1}
_SCENE_KEYS = _PAGE_KEYS | {"Space": 1, "Enter": 1, "→": 1, "↓": 1, "←": -1, "↑": -1}
_BLANKING_KEYS = "B", "."
_TIME_ACTIONS = {action.name for action in GROUPS["Play"]}
_TEXT_SIZE_COMMANDS = Press("larger_text"), Press("smaller_text")


class Presenter(Player):
    """Plays a lesson's current scene and waits at its end. While `exploring`, it is a `Player`.

    The lesson is reloaded when its file is saved, and `problem` then holds any errors in it.
    """

    def __init__(self, shell: Shell, lesson: Lesson, number: int = 1) -> None:
        self.lesson, self.index = lesson, lesson.scene_index(number)
        super().__init__(shell, lesson.runs, lesson.scenes[self.index].view)
        self.exploring = self.blank = False
        self.problem: str | None = None
        self._seconds = self._seconds_since_poll = 0.0
        self._previous_shot: Shot | None = None
        self._loading: LessonLoader | None = None
        self._sync_view()

    @property
    def still(self) -> Shot:
        """The lesson's picture at this instant."""
        if self.exploring:
            return Shot(replace(self._scene, runs=self.runs, card=None, image=None), self.view)
        return shot_at(self._scene, self._seconds, self._previous_shot, live=True)

    @property
    def awaits_words(self) -> bool:
        """Whether an answer's picture is still being drawn, so that its words have yet to come."""
        return not self.exploring and self._seconds < self._scene.words_start

    def paint(self, surface: pygame.Surface, pointer: tuple[int, int] | None) -> Canvas:
        if self.blank:
            surface.fill("#000000")
            self.picture = None
            return Canvas(surface, self.view.theme)
        if self.exploring:
            canvas = super().paint(surface, pointer)
        else:
            canvas, self.picture = self.still.draw(surface, pointer)
            self._mouse.add_tooltip(pointer)
        if not self.view.controls:
            self._draw_hints(canvas)
        if self.problem:
            draw_problems(canvas, self.problem)
        return canvas

    def key(self, name: str) -> None:
        """Handle a key: change scene, blank the screen, or start or stop exploring the run."""
        keys = _PAGE_KEYS if self.exploring else _SCENE_KEYS
        if self.blank or (name in _BLANKING_KEYS and not self.view.controls):
            # A key that only modifies others has no name.
            self.blank ^= bool(name.rpartition("+")[2])
            self.shell.say("")
        elif keys.get(name) == 1 and self.awaits_words:
            # Going on now would skip an answer that has not been shown.
            self._seconds = self._scene.words_start
            self._sync_view()
        elif name in keys:
            self._go_to_scene(self.index + keys[name])
        elif self.exploring and name == "Enter":
            self.exploring = False
            self.shell.say("")
            self._sync_view()
        elif not self.exploring and name in ("Home", "End"):
            self._go_to_scene(0 if name == "Home" else len(self.lesson.scenes) - 1)
        elif not self.view.controls and name == "Esc":
            self.explore()
        else:
            super().key(name)

    def explore(self) -> None:
        """Interrupt the lesson, and show its run with the full controls."""
        self._start_exploring()
        self.view = self.view.without_lesson()
        self.shell.say("Exploring. Enter returns to the lesson.")

    def do(self, command: Command) -> None:
        """Carry out a command from a key or a click. Most of them interrupt the lesson."""
        match command:
            case Show(step=None, selection=(int(agent),), panel=None) if not self.view.controls:
                side = command.side if isinstance(command, ShowTrader) else self.view.side
                self._explain_in_diagram(agent, side)
                return
            case Press(action) if action in _TIME_ACTIONS and self._is_marking_agent:
                pass
            case _ if command not in _TEXT_SIZE_COMMANDS:
                self._start_exploring()
                # The layers of one diagram would mean nothing in the next.
                self.change(staging=self.view.staging and Staging())
        super().do(command)

    def select(self, selection: tuple[int, ...]) -> None:
        """Select agents. During a talk, explain the clicked agent and ignore a click on nothing."""
        if self.view.controls:
            super().select(selection)
        elif selection:
            self._start_exploring()
            super().select(selection)
            panel = "inspector" if len(selection) == 1 else self.view.panel
            self.change(panel=panel, staging=Staging())
            self._caption_selected_agent()

    def mouse(self, event: pygame.event.Event, pointer: tuple[int, int]) -> None:
        """Handle a mouse event. A click on a slide goes on, and a pan or zoom starts exploring."""
        if event.type == pygame.MOUSEBUTTONDOWN and self.blank:
            self.blank = False
        elif event.type == pygame.MOUSEBUTTONDOWN and self.picture is None:
            self._go_to_scene(self.index + 1)
        else:
            before = self.view.camera, self.view.clock
            super().mouse(event, pointer)
            if (self.view.camera, self.view.clock) != before:
                self._start_exploring()

    def tick(self, seconds: float) -> bool:
        """Advance the scene by `seconds`. Return True if the picture may have changed."""
        changed = self._poll_file(seconds)
        if self.blank:
            return changed
        if self.exploring:
            return super().tick(seconds) | self._caption_selected_agent() | changed
        before = self.still
        self._seconds += seconds
        self._sync_view()
        return changed or self.still != before

    def close(self) -> None:
        if self._loading is not None:
            self._loading.cancel()
        self.lesson.file.close()

    @property
    def _scene(self) -> Scene:
        scene = self.lesson.scenes[self.index]
        view = replace(scene.view, theme=self.view.theme, text_size=self.view.text_size)
        return replace(scene, view=view)

    @property
    def _is_marking_agent(self) -> bool:
        """Whether an agent is being explained on the scene's own diagram."""
        return self.exploring and self.view.agent is not None and self.view.panel in MARKING_PANELS

    def _draw_hints(self, canvas: Canvas) -> None:
        """Draw the scene's number or, while the lesson is interrupted, how to return to it."""
        if self.exploring and self.picture:
            draw_header_hint(canvas, self.picture.layout.header, "Enter returns")
        else:
            count = f"{self._scene.number} / {self.lesson.scenes[-1].number}"
            at = canvas.rect.right - canvas.unit, canvas.rect.bottom - canvas.px(13)
            canvas.text(count, at, SMALL, canvas.theme.muted, anchor="midright")

    def _describe_end(self, *, is_first: bool) -> str:
        """Return the message for a key that would turn past the first or the last scene."""
        return f"This is the {'first' if is_first else 'last'} scene."

    def _go_to_scene(self, index: int) -> None:
        if not 0 <= index < len(self.lesson.scenes):
            self.shell.say(self._describe_end(is_first=index < 0))
            return
        self._previous_shot = replace(self.still, previous=None, previous_opacity=0)
        self.index, self._seconds, self.exploring = index, 0.0, False
        self.shell.say("")
        self._sync_view()

    def _sync_view(self) -> None:
        """Take the runs and the view state from the lesson's picture at this instant."""
        shot = self.still
        self.play(shot.scene.runs, shot.view)

    def _start_exploring(self) -> None:
        """Interrupt the lesson, so that the user can move freely through its run."""
        if self.exploring:
            return
        self.exploring, staging = True, self.view.staging or Staging()
        reveal = Reveal(staging.reveal.shown)
        # The caption may not be true of what comes next; its band stays, so that nothing jumps.
        staging = replace(staging, reveal=reveal, highlighted_groups=frozenset(), asks=False)
        clock = Clock(self.view.clock.frame)
        self.change(clock=clock, caption=self.view.caption and "", staging=staging)

    def _explain_in_diagram(self, agent: int, side: int) -> None:
        """Explain an agent that was clicked in the diagram, and mark it there."""
        if self.view.panel not in MARKING_PANELS:
            self.select((agent,))
            return
        self._start_exploring()
        staging, shown = self.view.staging or Staging(), self.view.reveal.shown
        staging = replace(staging, reveal=Reveal(None if shown is None else shown | {"selection"}))
        self.change(selection=(agent,), side=side, staging=staging, caption="")
        self._caption_selected_agent()

    def _caption_selected_agent(self) -> bool:
        """Put what the selected agent did, and why, in the caption. Return True if it changed."""
        view = self.view
        if view.caption is not None:
            side = self.runs.views(view)[self.runs.focused_side(view)]
            self.change(caption=explain_selected_agent(side))
        return self.view != view

    def _poll_file(self, seconds: float) -> bool:
        """Reload the lesson if its file has changed. Return True when a reload has ended."""
        self._seconds_since_poll += seconds
        if self._loading is None and self._seconds_since_poll >= _POLL_SECONDS:
            self._seconds_since_poll = 0
            if self.lesson.file.has_changed:
                self._loading = LessonLoader(self.lesson.file)
        if self._loading is None or not self._loading.advance():
            return False
        loaded, self._loading = self._loading, None
        self.problem = loaded.problem
        if loaded.lesson is not None:
            self._replace_lesson(loaded.lesson)
        return True

    def _replace_lesson(self, lesson: Lesson) -> None:
        """Switch to the reloaded lesson, at the end of the current scene."""
        scene, new_view = self.lesson.scenes[self.index], lesson.scenes[0].view
        is_answer = self.index > self.lesson.scene_index(scene.number)
        number = min(scene.number, lesson.scenes[-1].number)
        indexes = [index for index, each in enumerate(lesson.scenes) if each.number == number]
        for warning in set(lesson.warnings).difference(self.lesson.warnings):
            self.shell.say(warning)
        self.lesson, self.index = lesson, indexes[-1 if is_answer else 0]
        for key in ("theme", "text_size"):
            if getattr(new_view, key) != getattr(scene.view, key):
                self.change(**{key: getattr(new_view, key)})
        self._seconds, self._previous_shot = self._scene.seconds, None
        self._sync_view()
