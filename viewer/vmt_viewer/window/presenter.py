"""The screen that presents a lesson live: a scene a key press, with the whole viewer at hand."""

from dataclasses import replace

import pygame

from vmt_recorder.accounts import account_from_frame
from vmt_view.reveal import Reveal
from vmt_view.screen import SMALL
from vmt_view.state.clock import Clock
from vmt_view.state.commands import Command, Press, Show
from vmt_view.state.staging import Staging
from vmt_viewer.lessons.lesson import Lesson
from vmt_viewer.lessons.loading import Loading
from vmt_viewer.lessons.scenes import Scene
from vmt_viewer.lessons.shots import Shot, shot_of
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.window.player import Player
from vmt_viewer.window.popups import draw_problems
from vmt_viewer.window.screen import Shell

HINT = "Space goes on, ← goes back, a click on an agent explains it, and ? lists the keys."
_WATCH_SECONDS = 0.2
# Presentation remotes send either the page keys or the arrows.
_PAGE_KEYS = {"PgDn": 1, "PgUp": -1}
_SCENE_KEYS = _PAGE_KEYS | {"Space": 1, "Enter": 1, "→": 1, "↓": 1, "←": -1, "↑": -1}
_BLANKING_KEYS = "B", "."
_SIZING = Press("larger_text"), Press("smaller_text")


class Presenter(Player):
    """Plays scene number `rank` and waits at its end. While `exploring` it is a plain player.

    When the lesson's file is saved it is loaded again, and `problem` says what is wrong with it.
    """

    def __init__(self, shell: Shell, lesson: Lesson, number: int = 1) -> None:
        self.lesson, self.rank = lesson, lesson.rank_of(number)
        super().__init__(shell, lesson.runs, lesson.scenes[self.rank].view)
        self.exploring = self.blank = False
        self.problem: str | None = None
        self._seconds = self._since_watched = 0.0
        self._earlier: Shot | None = None
        self._loading: Loading | None = None
        self._keep_up()

    @property
    def still(self) -> Shot:
        if self.exploring:
            return Shot(self.runs, self.view)
        return shot_of(self._scene, self._seconds, self._earlier, live=True)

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
            count = f"{self._scene.number} / {self.lesson.scenes[-1].number}"
            at = canvas.rect.right - canvas.unit, canvas.rect.bottom - canvas.px(13)
            corner = "Enter returns" if self.exploring else count
            canvas.text(corner, at, SMALL, canvas.theme.muted, anchor="midright")
        if self.problem:
            draw_problems(canvas, self.problem)
        return canvas

    def key(self, name: str) -> None:
        keys = _PAGE_KEYS if self.exploring else _SCENE_KEYS
        if self.blank or (name in _BLANKING_KEYS and not self.view.controls):
            # A key that only modifies others has no name.
            self.blank ^= bool(name.rpartition("+")[2])
            self.shell.say("")
        elif name in keys:
            self._turn_to(self.rank + keys[name])
        elif self.exploring and name == "Enter":
            self.exploring = False
            self.shell.say("")
            self._keep_up()
        elif not self.exploring and name in ("Home", "End"):
            self._turn_to(0 if name == "Home" else len(self.lesson.scenes) - 1)
        elif not self.view.controls and name == "Esc":
            self._explore()
            self.view = self.view.without_lesson()
            self.shell.say("Exploring. Enter returns to the lesson.")
        else:
            super().key(name)

    def do(self, command: Command) -> None:
        match command:
            case Show(step=None, selection=(_,) as selection, panel=None):
                self.select(selection)
                return
            case _ if command not in _SIZING:
                self._explore()
                # The layers of one diagram would mean nothing in the next.
                self.change(staging=self.view.staging and Staging())
        super().do(command)

    def select(self, selection: tuple[int, ...]) -> None:
        """Before an audience, a click on an agent explains it, and one on nothing does nothing."""
        if self.view.controls:
            super().select(selection)
        elif selection:
            self._explore()
            super().select(selection)
            panel = "inspector" if len(selection) == 1 else self.view.panel
            self.change(panel=panel, staging=Staging())
            self._explain()

    def mouse(self, event: pygame.event.Event, pointer: tuple[int, int]) -> None:
        if event.type == pygame.MOUSEBUTTONDOWN and self.blank:
            self.blank = False
        elif event.type == pygame.MOUSEBUTTONDOWN and self.picture is None:
            self._turn_to(self.rank + 1)
        else:
            before = self.view.camera, self.view.clock
            super().mouse(event, pointer)
            if (self.view.camera, self.view.clock) != before:
                self._explore()

    def tick(self, seconds: float) -> bool:
        changed = self._follow_file(seconds)
        if self.blank:
            return changed
        if self.exploring:
            return super().tick(seconds) | self._explain() | changed
        before = self.still
        self._seconds += seconds
        self._keep_up()
        return changed or self.still != before

    def close(self) -> None:
        if self._loading is not None:
            self._loading.cancel()
        self.lesson.file.close()

    @property
    def _scene(self) -> Scene:
        scene = self.lesson.scenes[self.rank]
        view = replace(scene.view, theme=self.view.theme, text_size=self.view.text_size)
        return replace(scene, view=view)

    def _turn_to(self, rank: int) -> None:
        if not 0 <= rank < len(self.lesson.scenes):
            self.shell.say(f"This is the {'first' if rank < 0 else 'last'} scene.")
            return
        self._earlier = replace(self.still, earlier=None, fading=0)
        self.rank, self._seconds, self.exploring = rank, 0.0, False
        self.shell.say("")
        self._keep_up()

    def _keep_up(self) -> None:
        shot = self.still
        self.play(shot.runs, shot.view)

    def _explore(self) -> None:
        if self.exploring:
            return
        self.exploring, staging = True, self.view.staging or Staging()
        reveal = Reveal(staging.reveal.shown)
        # The caption may not be true of what comes next; its band stays, so that nothing jumps.
        staging = Staging(staging.diagram_alone, reveal, equation=staging.equation)
        clock = Clock(self.view.clock.frame)
        self.change(clock=clock, caption=self.view.caption and "", staging=staging)

    def _explain(self) -> bool:
        """Put the inspector's first sentences where the back row can read them. True if new."""
        view, words = self.view, ""
        side = self.runs.views(view)[self.runs.focused_side(view)]
        run, frame = side.run, side.frame
        agent = None if view.agent is None or frame is None else frame.agents.state_of(view.agent)
        if frame and agent and view.panel == "inspector":
            account = run.accounts.get(frame.step, agent.id) or account_from_frame(
                run, frame, agent
            )
            said = " ".join(filter(None, (account.what, account.why)))
            # A recording's own words are never maths.
            words = f"{run.names.title(agent.id)}: {said}".replace("\\(", "\\ (") * bool(said)
        if view.caption is not None:
            self.change(caption=words)
        return self.view != view

    def _follow_file(self, seconds: float) -> bool:
        """True if there is a new lesson or a new problem to show."""
        self._since_watched += seconds
        if self._loading is None and self._since_watched >= _WATCH_SECONDS:
            self._since_watched = 0
            self._loading = Loading(self.lesson.file) if self.lesson.file.changed else None
        if self._loading is None or not self._loading.advance():
            return False
        loaded, self._loading = self._loading, None
        self.problem = loaded.problem
        if loaded.lesson is not None:
            self._take(loaded.lesson)
        return True

    def _take(self, lesson: Lesson) -> None:
        """Stay on this scene, and show at once how it now ends."""
        scene, look = self.lesson.scenes[self.rank], lesson.scenes[0].view
        is_answer = self.rank > self.lesson.rank_of(scene.number)
        number = min(scene.number, lesson.scenes[-1].number)
        ranks = [rank for rank, each in enumerate(lesson.scenes) if each.number == number]
        for doubt in set(lesson.doubts).difference(self.lesson.doubts):
            self.shell.say(doubt)
        self.lesson, self.rank = lesson, ranks[-1 if is_answer else 0]
        for key in ("theme", "text_size"):
            if getattr(look, key) != getattr(scene.view, key):
                self.change(**{key: getattr(look, key)})
        self._seconds, self._earlier = self._scene.seconds, None
        self._keep_up()
