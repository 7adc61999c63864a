"""The interfaces between the window and the screen that it shows."""

from typing import Protocol

import pygame

from vmt_view.state.commands import Command
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.window.popups import Prompt


class Screen(Protocol):
    """What the window shows and sends input to: the start screen, a player or a presenter."""

    def paint(self, surface: pygame.Surface, pointer: tuple[int, int] | None) -> Canvas: ...

    def key(self, name: str) -> None:
        """Handle a key, named as by `key_name`."""

    def do(self, command: Command) -> None: ...

    def mouse(self, event: pygame.event.Event, pointer: tuple[int, int]) -> None:
        """Handle a press, release, move or wheel event that no button has handled."""

    def tick(self, seconds: float) -> bool:
        """Advance by `seconds`. Return True if the picture may have changed."""

    def close(self) -> None: ...


class Shell(Protocol):
    """The part of the window that a screen uses to show messages and prompts."""

    def say(self, message: str) -> None:
        """Show a message for a few seconds. An empty message clears the current one."""

    def ask(self, prompt: Prompt) -> None: ...
