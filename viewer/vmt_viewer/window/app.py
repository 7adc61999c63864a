"""The window: its event loop, its current screen, and the input that all screens share."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import pygame
from pygame import Rect

from vmt_assets.themes import DARK, LIGHT
from vmt_lessons.lesson import Lesson
from vmt_lessons.scenarios import LiveRecording, ScenarioSource
from vmt_recorder.errors import RecordingError
from vmt_recorder.run import RunFiles, RunReader
from vmt_view.playback.run_set import RunSet
from vmt_view.playback.viewed_run import is_being_written
from vmt_view.state.clock import Clock
from vmt_view.state.commands import Command, EditRow, Press, Scrub, SetRow
from vmt_view.state.view import ViewState
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.paint.widgets import draw_tooltip, message_box
from vmt_viewer.window import popups
from vmt_viewer.window.adding_scenes import SceneAdder
from vmt_viewer.window.display import Display
from vmt_viewer.window.importing import Importer, Imports, is_importable
from vmt_viewer.window.keyboard import HeldKey, action_for, key_name
from vmt_viewer.window.looks_menu import MENU_KEYS, LooksMenu
from vmt_viewer.window.narrator import Narrator
from vmt_viewer.window.opening import PendingOpens
from vmt_viewer.window.player import Player
from vmt_viewer.window.popups import Prompt
from vmt_viewer.window.presenter import HINT, Presenter
from vmt_viewer.window.save_dialog import SAVE
from vmt_viewer.window.saving import Saver
from vmt_viewer.window.screen import FirstView, Screen, Shell
from vmt_viewer.window.start import StartScreen
from vmt_viewer.window.what_if import WhatIf

_FRAME_SECONDS = 1 / 60
_IDLE_SECONDS = 0.025
_MOUSE_EVENTS = pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP, pygame.MOUSEMOTION, pygame.MOUSEWHEEL


class App:
    """The viewer's window and event loop. It shows the start screen until a run is opened.

    `run` opens the window with `show`, and then calls `turn` repeatedly until the user quits.
    `allow_outside_files` applies to each lesson that the user opens from inside the window.
    With `voice`, lessons are narrated.
    """

    def __init__(
        self,
        scenarios: ScenarioSource | None = None,
        importer: Importer | None = None,
        *,
        allow_outside_files: bool = False,
        voice: bool = False,
    ) -> None:
        self.theme = DARK
        self.screen: Screen | None = None
        self.lesson: Presenter | None = None
        """The open lesson, which stays open while a fork of its run is shown."""
        self.what_if = WhatIf(self)
        self.canvas: Canvas | None = None
        self.popup: str | None = None
        self.prompt: Prompt | None = None
        self.message: str | None = None
        self.running = True
        self._scenarios = scenarios
        self._display: Display | None = None
        self._pending = PendingOpens(self, scenarios, allow_outside_files=allow_outside_files)
        self._imports = Imports(self, importer)
        self._pointer: tuple[int, int] | None = None
        self._held_key = HeldKey()
        self._menu = LooksMenu()
        self.saver = Saver(self)
        self._scene_adder = SceneAdder(self, self._pending, scenarios)
        self._narrator = Narrator(self, voice=voice)
        self._message_seconds = 0.0
        self._key_text = ""

    def run(self, size: tuple[int, int] | None = None) -> None:
        self.show(size)
        previous = time.monotonic()
        while self.running:
            now = time.monotonic()
            drew = self.turn(min(now - previous, 0.25))
            previous = now
            time.sleep(max(_FRAME_SECONDS - (time.monotonic() - now), 0) if drew else _IDLE_SECONDS)

    def show(self, size: tuple[int, int] | None) -> None:
        """Open the window and paint it once, without starting the event loop."""
        self._display = Display(size)
        self._switch_screen(self.screen or StartScreen(self, self._scenarios))
        self._paint()

    def turn(self, seconds: float) -> bool:
        """Handle input, advance time, and redraw if anything changed. Return True if it redrew."""
        events = pygame.event.get()
        for event in events:
            self._handle_event(event)
        # Files that are dropped together arrive together, and a class's market needs two.
        if dropped := [Path(event.file) for event in events if event.type == pygame.DROPFILE]:
            self.open_files(dropped)
        if repeated := self._held_key.repeat():
            self._handle_key(repeated)
        changed = bool(events or repeated) | self._pending.poll() | self._expire_message(seconds)
        changed |= self.saver.poll() | self.what_if.poll() | self._imports.poll()
        is_covered = self._is_modal or self.screen is not self.lesson
        changed |= self._narrator.follow(self.lesson, is_covered=is_covered)
        seconds = 0 if self.what_if.question or self.saver.form else seconds
        if self.screen is not None and (self.screen.tick(seconds) or changed):
            self._paint()
            return True
        return False

    def close(self) -> None:
        if self._display is not None:
            pygame.display.quit()
        self._narrator.close()
        self.saver.close()
        self.what_if.close()
        for screen in filter(None, {self.screen, self.lesson}):
            screen.close()
        self._pending.close()
        self._imports.close()

    def say(self, message: str) -> None:
        """Show a message for a few seconds. An empty message clears the current one."""
        self.message, self._message_seconds = message or None, 2.5 + len(message) / 25

    def ask(self, prompt: Prompt) -> None:
        """Show a prompt for the user to type an answer into."""
        self.prompt = prompt
        self.saver.close_form()

    def open(
        self,
        files: RunFiles,
        first_view: FirstView,
        compared: RunFiles | None = None,
        *,
        make_player: Callable[[Shell, RunSet, ViewState], Player] = Player,
    ) -> None:
        """Play a run once it has a frame, and take over its files. Raises `RecordingError`.

        `first_view` returns the view state to start in. `compared` is a run to show beside it.
        """
        self._pending.stop_waiting()
        try:
            if compared is None and not RunReader(files).has_frames and is_being_written(files):
                self._pending.await_first_step(files, first_view)
                return
            runs = RunSet(files, compared, background=True)
            view = replace(first_view(runs), theme=self.theme)
        except RecordingError:
            for each in filter(None, (files, compared)):
                each.close()
            raise
        self._switch_screen(make_player(self, runs, view))
        run = runs.main
        file_notice = None if run.growing or run.no_playback_notice else files.notice
        if notice := run.bookmarks.problem or file_notice:
            self.say(notice)

    def present_lesson(self, lesson: Lesson, scene: int = 1) -> None:
        """Present a lesson in its own theme. The window closes the lesson."""
        presenter = Presenter(self, lesson, scene)
        self._switch_screen(presenter)
        self._end_lesson()
        self.lesson = presenter
        self.say(next(iter(lesson.notices()), HINT))

    def return_to_lesson(self) -> None:
        if self.lesson is not None:
            self._switch_screen(self.lesson)

    def open_files(self, paths: Sequence[Path]) -> None:
        """Import the tables among `paths` as one run or, if there are none, open the last path."""
        if tables := list(filter(is_importable, paths)):
            self._imports.start(tables, self.prompt)
            self.prompt = None
        else:
            self.open_file(paths[-1])

    def open_file(self, path: Path, *, playing: bool = False) -> None:
        def first_view(runs: RunSet) -> ViewState:
            live = runs.growing and not playing
            return ViewState(Clock(playing=playing or live, live=live))

        if is_importable(path):
            self.open_files([path])
            return
        if path.suffix.lower() == ".toml":
            self._pending.open_toml(path)
            return
        try:
            self.open(RunFiles.open(path), first_view)
            self._end_lesson()
        except RecordingError as error:
            self.say(str(error))

    def record(self, name: str, seed: int | None) -> None:
        """Start recording the named scenario, and play the run as it grows."""
        self._pending.record(name, seed)

    def watch(self, recording: LiveRecording) -> None:
        """Play a recording from its start while it grows. Closing the window stops it."""
        self._pending.watch(recording)

    def _expire_message(self, seconds: float) -> bool:
        """Count down the message's time on screen. Return True if that has just removed it."""
        self._message_seconds -= seconds
        expired = self.message is not None and self._message_seconds <= 0
        self.message = None if expired else self.message
        return expired

    def _end_lesson(self) -> None:
        if self.lesson is not None and self.lesson is not self.screen:
            self.lesson.close()
        self.lesson = None

    def _switch_screen(self, screen: Screen) -> None:
        if self.screen is not None and self.screen not in (screen, self.lesson):
            self.screen.close()
        self.screen, self.popup, self.canvas, self.what_if.question = screen, None, None, None
        self.saver.close_form()
        title = f"{screen.runs.main.path.name} – " if isinstance(screen, Player) else ""
        title = f"{screen.lesson.path.name} – " if isinstance(screen, Presenter) else title
        if self._display is not None:
            pygame.display.set_caption(f"{title}VMT Playback".encode(errors="replace").decode())

    def _handle_event(self, event: pygame.event.Event) -> None:
        if event.type == pygame.QUIT:
            self.running = False
        elif event.type == pygame.KEYDOWN:
            self._held_key.press(event, typing=bool(self.prompt or self.saver.form))
            self._handle_key(event)
        elif event.type == pygame.TEXTINPUT:
            # The key that opened a prompt also arrives as text, and is not part of the answer.
            asking = self.prompt or self.what_if.question or self.saver.form
            if asking and event.text != self._key_text:
                asking.type(event.text)
        elif event.type == pygame.WINDOWLEAVE:
            self._pointer = None
        elif event.type in _MOUSE_EVENTS and getattr(event, "button", 1) == pygame.BUTTON_LEFT:
            self._pointer = getattr(event, "pos", self._pointer or pygame.mouse.get_pos())
            self._handle_mouse(event, self._pointer or (0, 0))

    def _handle_key(self, event: pygame.event.Event) -> None:
        name, prompt, question = key_name(event), self.prompt, self.what_if.question
        action, form = action_for(name), self.saver.form
        self._key_text = "" if prompt or question or form else getattr(event, "unicode", "")
        if isinstance(self.screen, Presenter) and self.screen.blank and name != "Ctrl+Q":
            self.screen.key(name)
        elif prompt is not None and name != "Ctrl+Q":
            self.prompt = None if prompt.press(name) else prompt
        elif form is not None and name == "Enter":
            self.saver.submit_form()
        elif form is not None and name not in ("Esc", "Ctrl+Q"):
            form.press(name)
        elif question is not None and name == "Enter":
            self.what_if.do(popups.FORK)
        elif question is not None and name not in ("Esc", "Ctrl+Q"):
            question.press(name)
        elif self.popup == "looks" and isinstance(self.screen, Player) and name in MENU_KEYS:
            self.popup = self.popup if self._menu.press(name, self.screen) else None
        elif not (action and self._do_window_action(action.name)) and self.screen is not None:
            self.screen.key(name)

    def _handle_mouse(self, event: pygame.event.Event, pointer: tuple[int, int]) -> None:
        region = self.canvas.region_at(pointer) if self.canvas else None
        command: Command | None = region.command if region else None
        pressed = event.type == pygame.MOUSEBUTTONDOWN
        if self.screen is None:
            return
        if pressed and isinstance(command, EditRow | SetRow) and self.saver.form:
            self.saver.form.edit(command)
        elif pressed and isinstance(command, EditRow) and self.what_if.question:
            self.what_if.question.edit(command)
        elif pressed and command is not None and not isinstance(command, Scrub):
            if not (isinstance(command, Press) and self._do_window_action(command.action)):
                self.screen.do(command)
        elif pressed and self.popup in ("overlays", "looks"):
            self.popup = None
        elif event.type == pygame.MOUSEWHEEL and self.popup == "looks":
            self._menu.scroll(event.y)
        elif event.type == pygame.MOUSEWHEEL and self.what_if.question:
            self.what_if.question.scroll(-2 * event.y)
        elif event.type == pygame.MOUSEBUTTONUP or not self._is_modal:
            self.screen.mouse(event, pointer)

    @property
    def _is_modal(self) -> bool:
        """True while a prompt, a form or the help blocks the screen under it."""
        return bool(self.prompt or self.what_if.question or self.saver.form or self.popup == "help")

    def _do_window_action(self, action: str) -> bool:
        """Perform an action if it is the window's and not the screen's. Return True if so."""
        if action == "deselect" and (self.popup or self.prompt or self.saver.form):
            self.popup = self.prompt = None
            self.saver.close_form()
        elif self.what_if.do(action):
            self.popup = None
        elif action in ("help", "overlays", "looks"):
            self.popup = None if self.popup == action else action
        elif action == "theme":
            self.theme = LIGHT if self.theme is DARK else DARK
            if isinstance(self.screen, Player):
                self.screen.change(theme=self.theme)
        elif action in ("screenshot", "video", SAVE, "add_scene"):
            self._save(action)
        elif action == "sound":
            self._narrator.toggle(self.lesson)
        elif action == "full_screen" and self._display is not None:
            self._display.toggle_full_screen()
        elif action == "runs" and not isinstance(self.screen, StartScreen):
            self._switch_screen(StartScreen(self, self._scenarios))
            self._end_lesson()
        else:
            self.running &= action != "quit"
            return action == "quit"
        return True

    def _save(self, action: str) -> None:
        """Perform the named action, which saves a file or adds a lesson's scene."""
        if action == "video" and self.saver.cancel_export():
            return
        if not isinstance(self.screen, Player) or self._display is None:
            return
        if action == "video":
            self.popup = None
            self.saver.open_form(self.screen, self._display.surface.get_size())
        elif action == SAVE:
            self.saver.submit_form()
        elif action == "add_scene":
            self._scene_adder.ask(self.screen, self.lesson)
        else:
            self.saver.save_screenshot(self.screen, self._display.surface.get_size())

    def _paint(self) -> None:
        if self.screen is None or self._display is None:
            return
        pointer = None if (modal := self._is_modal) else self._pointer
        self.canvas = canvas = self.screen.paint(self._display.surface, pointer)
        picture = None
        if isinstance(self.screen, Player):
            picture, self.theme = self.screen.picture, self.screen.view.theme
        area = (picture.layout.world or picture.layout.panel) if picture else canvas.metrics.bounds
        self.saver.paint_progress(canvas, area)
        self._narrator.paint(canvas, area)
        self.what_if.paint(canvas, area)
        if self.popup == "overlays" and picture and isinstance(self.screen, Player):
            popups.draw_overlay_menu(canvas, picture.layout.timeline, self.screen.view.overlays)
        elif self.popup == "looks" and picture and isinstance(self.screen, Player):
            self._menu.draw(canvas, picture.layout.timeline, self.screen)
        elif self.popup == "help":
            popups.draw_help(canvas.shrunk_to_fit(940, 680))
        self._paint_forms(canvas)
        message = self._imports.waiting_for or self._pending.waiting_for or self.message
        if message and not modal:
            message_area = Rect(area.inflate(0, -canvas.px(56)))
            message_box(canvas, message, message_area, self.theme.accent, bottom=True)
        if self._pointer and (region := canvas.region_at(self._pointer)) and region.tip:
            draw_tooltip(canvas, region.tip, self._pointer)
        pygame.display.flip()

    def _paint_forms(self, canvas: Canvas) -> None:
        if self.prompt is not None:
            popups.draw_prompt(canvas, self.prompt)
        if self.what_if.question is not None:
            canvas.pointer = self._pointer
            popups.draw_what_if_form(canvas.shrunk_to_fit(900, 680), self.what_if.question)
        if self.saver.form is not None:
            canvas.pointer = self._pointer
            self.saver.paint_form(canvas)
