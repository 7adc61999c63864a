"""The interfaces between the window and the screen that it shows."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

import pygame

from vmt_assets.themes import Theme
from vmt_recorder.run import RunFiles
from vmt_view.playback.run_set import RunSet
from vmt_view.state.commands import Command
from vmt_view.state.view import ViewState
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.window.popups import Prompt

FirstView = Callable[[RunSet], ViewState]
"""A function that returns the view state in which newly opened runs are first shown."""


class Screen(Protocol):
    """What the window shows and sends input to: the start screen, a player or a presenter."""

    def paint(self, surface: pygame.Surface, pointer: tuple[int, int] | None) -> Canvas: ...

    def key(self, name: str) -> None:
        """Handle a key, named as by `key_name`."""

    def do(self, command: Command) -> None:
        """Carry out the command of a button or other region that was clicked."""

    def mouse(self, event: pygame.event.Event, pointer: tuple[int, int]) -> None:
        """Handle a press, release, move or wheel event that no button has handled."""

    def tick(self, seconds: float) -> bool:
        """Advance by `seconds`. Return True if the picture may have changed."""

    def close(self) -> None: ...


class Shell(Protocol):
    """The part of the window that its screens use."""

    theme: Theme

    def say(self, message: str) -> None:
        """Show a message for a few seconds. An empty message clears the current one."""

    def ask(self, prompt: Prompt) -> None:
        """Show a prompt for the user to type an answer into."""

    def record(self, name: str, seed: int | None) -> None:
        """Start recording the named scenario, and play the run as it grows."""

    def open_file(self, path: Path, *, playing: bool = False) -> None: ...
    def open(self, files: RunFiles, view: FirstView, other: RunFiles | None = ..., /) -> None:
        """Play a run's files, starting in `view`, and beside the run `other` if it is given."""
