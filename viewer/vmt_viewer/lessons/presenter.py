"""The screen that presents a lesson live: a scene a key press, with the whole viewer at hand."""

from dataclasses import replace

import pygame

from vmt_viewer.lessons.lesson import Lesson
from vmt_viewer.lessons.shots import Shot, shot_of
from vmt_viewer.paint.canvas import SMALL, Canvas
from vmt_viewer.state.clock import Clock
from vmt_viewer.state.commands import Command
from vmt_viewer.window.player import Player
from vmt_viewer.window.screen import Shell

HINT = "Space goes on, ← goes back, W asks “what if?”, and Esc stops to explore."
_RETURN_HINT = "Exploring. Enter returns to the lesson."
# Presentation remotes send either the page keys or the arrows.
_PAGE_KEYS = {"PgDn": 1, "PgUp": -1}
_SCENE_KEYS = _PAGE_KEYS | {"Space": 1, "Enter": 1, "→": 1, "←": -1}


class Presenter(Player):
    """Plays scene number `rank` and waits at its end. While `exploring` it is a plain player."""

    def __init__(self, shell: Shell, lesson: Lesson) -> None:
        super().__init__(shell, lesson.run, lesson.scenes[0].view)
        self._scenes, self.is_temporary = lesson.scenes, lesson.is_temporary
        self.rank = 0
        self.exploring = False
        self._seconds = 0.0
        self._earlier: Shot | None = None
        self._keep_up()

    @property
    def still(self) -> Shot:
        if self.exploring:
            return Shot(self.run, self.view)
        scene = self._scenes[self.rank]
        scene = replace(scene, view=replace(scene.view, theme=self.view.theme))
        return shot_of(self.run, scene, self._seconds, self._earlier)

    def paint(self, surface: pygame.Surface, pointer: tuple[int, int] | None) -> Canvas:
        shot = self.still
        if shot.card or shot.earlier:
            self.picture, canvas = None, shot.paint(surface)
        else:
            canvas = super().paint(surface, pointer)
        if not self.exploring:
            at = canvas.rect.right - canvas.unit, canvas.rect.bottom - canvas.px(14)
            count = f"{self.rank + 1} / {len(self._scenes)}"
            canvas.text(count, at, SMALL, canvas.theme.muted, anchor="midright")
        return canvas

    def key(self, name: str) -> None:
        keys = _PAGE_KEYS if self.exploring else _SCENE_KEYS
        if name in keys:
            self._turn_to(self.rank + keys[name])
        elif self.exploring and name == "Enter":
            self.exploring, self.view = False, replace(self.view, scroll=0)
            self._keep_up()
        elif not self.exploring and name in ("Home", "End"):
            self._turn_to(0 if name == "Home" else len(self._scenes) - 1)
        elif not self.exploring and name == "Esc":
            self._explore()
            self.change(controls=True, caption=None)
        else:
            super().key(name)

    def do(self, command: Command) -> None:
        self._explore()
        super().do(command)

    def mouse(self, event: pygame.event.Event, pointer: tuple[int, int]) -> None:
        pressed = event.type == pygame.MOUSEBUTTONDOWN
        if self.still.card:
            if pressed:
                self._turn_to(self.rank + 1)
            return
        if pressed or event.type == pygame.MOUSEWHEEL:
            self._explore()
        super().mouse(event, pointer)

    def tick(self, seconds: float) -> bool:
        if self.exploring:
            return super().tick(seconds)
        before = self.still
        self._seconds += seconds
        self._keep_up()
        return self.still != before

    def _turn_to(self, rank: int) -> None:
        if not 0 <= rank < len(self._scenes):
            self.shell.say(f"This is the {'first' if rank < 0 else 'last'} scene.")
            return
        now = self.still
        self._earlier = Shot(self.run, now.view, now.card)
        self.rank, self._seconds, self.exploring = rank, 0.0, False
        self._keep_up()

    def _keep_up(self) -> None:
        self.view = self.still.view

    def _explore(self) -> None:
        if not self.exploring:
            self.exploring = True
            # The caption may not be true of what comes next; its band stays, so that nothing jumps.
            self.change(clock=Clock(self.view.clock.frame), caption=self.view.caption and "")
            self.shell.say(_RETURN_HINT)
