"""From key presses to the names that the table of actions uses, and keys that repeat."""

import time

import pygame

from vmt_viewer.state.actions import ACTION_OF_KEY, Action

_NAMES = {
    pygame.K_SPACE: "Space",
    pygame.K_LEFT: "←",
    pygame.K_RIGHT: "→",
    pygame.K_UP: "↑",
    pygame.K_DOWN: "↓",
    pygame.K_BACKSPACE: "Backspace",
    pygame.K_HOME: "Home",
    pygame.K_END: "End",
    pygame.K_PAGEUP: "PgUp",
    pygame.K_PAGEDOWN: "PgDn",
    pygame.K_TAB: "Tab",
    pygame.K_ESCAPE: "Esc",
    pygame.K_RETURN: "Enter",
    pygame.K_KP_ENTER: "Enter",
    pygame.K_F1: "F1",
}
_DELAY_SECONDS, _INTERVAL_SECONDS = 0.35, 0.05


def key_name(event: pygame.event.Event) -> str:
    """Such as "Space", "Shift+N" or "?"."""
    modifiers, typed = getattr(event, "mod", 0), getattr(event, "unicode", "")
    # Digits and signs go by what they type, since layouts put them on different keys.
    if event.key not in _NAMES and not typed.isalpha() and typed in ACTION_OF_KEY:
        return str(typed)
    name = _NAMES.get(event.key) or (chr(event.key).upper() if 32 < event.key < 127 else "")
    for prefix, mask in (
        ("Ctrl+", pygame.KMOD_CTRL | pygame.KMOD_GUI),
        ("Alt+", pygame.KMOD_LALT | pygame.KMOD_RALT),
        ("Shift+", pygame.KMOD_SHIFT),
    ):
        if modifiers & mask:
            return prefix + name
    return name


def action_for(key: str) -> Action | None:
    return ACTION_OF_KEY.get(key) or ACTION_OF_KEY.get(key.removeprefix("Shift+"))


class HeldKey:
    """Repeats a key while it is down. pygame's own repeat would make Space flicker too."""

    def __init__(self) -> None:
        self._event: pygame.event.Event | None = None
        self._due = 0.0

    def press(self, event: pygame.event.Event, *, typing: bool) -> None:
        action = action_for(key_name(event))
        repeats = event.key == pygame.K_BACKSPACE if typing else action and action.repeats
        self._event = event if repeats else None
        self._due = time.monotonic() + _DELAY_SECONDS

    def repeat(self) -> pygame.event.Event | None:
        """The press to act on again now, if any."""
        if self._event is not None and not pygame.key.get_pressed()[self._event.key]:
            self._event = None
        if self._event is None or time.monotonic() < self._due:
            return None
        self._due = time.monotonic() + _INTERVAL_SECONDS
        return self._event
