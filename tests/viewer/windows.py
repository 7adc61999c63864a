"""A window that is driven by real pygame events, and small runs to open in it."""

import pygame

from vmt_recorder import PlaybackAgentState, PlaybackFrame, PlaybackRecorder
from vmt_viewer.window.app import App

_KEYS = {
    "Space": pygame.K_SPACE,
    "→": pygame.K_RIGHT,
    "←": pygame.K_LEFT,
    "↑": pygame.K_UP,
    "↓": pygame.K_DOWN,
    "Backspace": pygame.K_BACKSPACE,
    "Home": pygame.K_HOME,
    "End": pygame.K_END,
    "PgUp": pygame.K_PAGEUP,
    "PgDn": pygame.K_PAGEDOWN,
    "Tab": pygame.K_TAB,
    "Esc": pygame.K_ESCAPE,
    "Enter": pygame.K_RETURN,
    "F1": pygame.K_F1,
}
_MODIFIERS = {"Shift": pygame.KMOD_LSHIFT, "Ctrl": pygame.KMOD_LCTRL, "Alt": pygame.KMOD_LALT}


def write_run(path, frames, **metadata):
    """`frames` gives each step's agents, or its whole frame."""
    with PlaybackRecorder(path) as recorder:
        recorder.record_metadata({"grid_width": 10, "grid_height": 10, **metadata})
        for step, frame in enumerate(frames):
            whole = frame if isinstance(frame, PlaybackFrame) else PlaybackFrame(step, frame, [])
            recorder.record_frame(whole.step, whole)
    return path


def walker(step):
    return [PlaybackAgentState(1, step % 10, 4, utility=float(step))]


class Window:
    def __init__(self, path=None, *, scenarios=None, importer=None, size=(1000, 640)):
        self.app = App(scenarios, importer)
        if path is not None:
            self.app.open_file(path)
        self.app.show(size)
        self.wait()

    @property
    def view(self):
        return self.app.screen.view

    @property
    def step(self):
        return self.app.screen.run.step_at(self.view.clock.frame)

    @property
    def world(self):
        return self.app.screen.picture.world

    @property
    def text(self):
        return " ".join(text for text, _ in self.app.canvas.labels)

    def wait(self, seconds=0):
        self.app.turn(seconds)
        while (run := getattr(self.app.screen, "run", None)) and run.loader.busy:
            self.app.turn(0)

    def until(self, condition):
        for _ in range(2000):
            if condition():
                return
            pygame.time.wait(5)
            self.wait(0.3)
        raise AssertionError(f"It never happened. The window says: {self.text}")

    def post(self, kind, **fields):
        pygame.event.post(pygame.event.Event(kind, **fields))
        self.wait()

    def press(self, *keys):
        for key in keys:
            modifier, name = key.split("+") if key.split("+")[0] in _MODIFIERS else ("", key)
            typed = "" if name in _KEYS or modifier == "Ctrl" else name.lower()
            code, mod = _KEYS.get(name) or ord(name.lower()), _MODIFIERS.get(modifier, 0)
            self.post(pygame.KEYDOWN, key=code, mod=mod, unicode=typed)
            if typed:
                self.post(pygame.TEXTINPUT, text=typed)

    def type(self, text):
        self.post(pygame.TEXTINPUT, text=text)

    def point(self, at):
        self.post(pygame.MOUSEMOTION, pos=tuple(map(round, at)))

    def drag(self, start, end):
        self.post(pygame.MOUSEBUTTONDOWN, pos=tuple(map(round, start)), button=1)
        self.point(end)
        self.post(pygame.MOUSEBUTTONUP, pos=tuple(map(round, end)), button=1)

    def click(self, at):
        self.drag(at, at)

    def find(self, words):
        return next(rect.center for text, rect in self.app.canvas.labels if words in text)

    def find_exactly(self, words):
        return next(rect.center for text, rect in self.app.canvas.labels if words == text)

    def place_of(self, agent_id):
        return self.world.position(self.world.row_of(agent_id))
