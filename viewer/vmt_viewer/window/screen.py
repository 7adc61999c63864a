"""What the window needs of whatever it shows."""

from typing import Protocol

import pygame

from vmt_view.state.commands import Command
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.window.popups import Prompt


class Screen(Protocol):
    def paint(self, surface: pygame.Surface, pointer: tuple[int, int] | None) -> Canvas: ...

    def key(self, name: str) -> None:
        """Act on a key, as `key_name` names it."""

    def do(self, command: Command) -> None: ...

    def mouse(self, event: pygame.event.Event, pointer: tuple[int, int]) -> None:
        """Act on a press, a release, a move or the wheel that no button has taken."""

    def tick(self, seconds: float) -> bool:
        """Let time pass. True if the picture may have changed."""

    def close(self) -> None: ...


class Shell(Protocol):
    """What a screen may ask of the window."""

    def say(self, message: str) -> None:
        """Show a message for a few seconds. An empty one takes the last away."""

    def ask(self, prompt: Prompt) -> None: ...
