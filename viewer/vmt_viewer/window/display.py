"""Opening the window, if there is a display to open it on."""

import os
import sys

import pygame

from vmt_assets.palette import YELLOW
from vmt_recorder.errors import RecordingError
from vmt_viewer.paint.sprites import sprite

DEFAULT_SIZE = (1280, 720)
_MIN_SIZE, _MAX_SIZE = (320, 240), (7680, 4320)
_HEADLESS_DRIVERS = ("dummy", "offscreen", "evdev")
# To pygame, this size means that of the screen which the window is on.
_FULL_SCREEN_SIZE = (0, 0)


class NoDisplayError(RecordingError):
    """A window was requested, but there is no display to show it on."""


def check_size(size: tuple[int, int]) -> tuple[int, int]:
    """Return a window size unchanged, or raise `RecordingError` if it is out of range."""
    if not all(_MIN_SIZE[axis] <= size[axis] <= _MAX_SIZE[axis] for axis in (0, 1)):
        limits = "{}x{} to {}x{}".format(*_MIN_SIZE, *_MAX_SIZE)
        raise RecordingError(f"A size of {size[0]}x{size[1]} is out of range. Choose {limits}.")
    return size


def require_display() -> None:
    """Initialise only pygame's display module. Raises `NoDisplayError`."""
    os.environ.setdefault("SDL_WINDOWS_DPI_AWARENESS", "permonitorv2")
    if not _start_display():
        raise NoDisplayError(
            "There is no display to open a window on. To save a picture of a run instead, use "
            "`vmt-playback RUN --screenshot picture.png`."
        )


def _start_display() -> bool:
    """Initialise pygame's display module. Return True if it can show a real window."""
    # Left to search, SDL prints errors of its own about each system that it tries.
    named = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")))
    if sys.platform == "linux" and not named:
        return False
    try:
        pygame.display.init()
    except pygame.error:
        return False
    return pygame.display.get_driver() not in _HEADLESS_DRIVERS


def _default_window_size() -> tuple[int, int]:
    # Only a window can tell which screen pygame picks. This one is never shown, and is not reused
    # because the real one would inherit its place in the corner.
    width, height = pygame.display.set_mode(_FULL_SCREEN_SIZE, pygame.HIDDEN).get_size()
    pygame.display.quit()
    pygame.display.init()
    height = min(round(height * 0.8), 1440)
    return min(round(width * 0.92), height * 16 // 9), height


class Display:
    """The one window. It opens on the screen under the pointer, by default filling most of it."""

    def __init__(self, size: tuple[int, int] | None) -> None:
        pygame.display.init()
        if pygame.display.get_driver() == "x11":
            # Going through OpenGL costs seconds at the start wherever it is emulated.
            os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
        self._windowed_size = size or _default_window_size()
        self._is_full_screen = False
        pygame.display.set_icon(sprite("agent-round", 64, YELLOW))
        pygame.display.set_mode(self._windowed_size, pygame.RESIZABLE, 32)

    @property
    def surface(self) -> pygame.Surface:
        surface = pygame.display.get_surface()
        assert surface is not None
        return surface

    def toggle_full_screen(self) -> None:
        self._is_full_screen = not self._is_full_screen
        if self._is_full_screen:
            self._windowed_size = self.surface.get_size()
            pygame.display.set_mode(_FULL_SCREEN_SIZE, pygame.FULLSCREEN, 32)
        else:
            # Leaving full screen restores a size of its own; the second call corrects it.
            for _ in range(2):
                pygame.display.set_mode(self._windowed_size, pygame.RESIZABLE, 32)
