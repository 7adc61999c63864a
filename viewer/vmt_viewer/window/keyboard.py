"""Naming key presses as the table of actions does, and repeating keys that are held down."""

import string
import time

import pygame

from vmt_view.state.actions import ACTION_OF_KEY, Action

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
    pygame.K_F5: "F5",
}
# What a US keyboard has at each place. A sign is followed by the one that Shift makes of it.
_US_LETTERS = dict(enumerate(string.ascii_uppercase, pygame.KSCAN_A))
_US_SIGNS = {
    pygame.KSCAN_MINUS: "-_",
    pygame.KSCAN_EQUALS: "=+",
    pygame.KSCAN_LEFTBRACKET: "[{",
    pygame.KSCAN_RIGHTBRACKET: "]}",
    pygame.KSCAN_COMMA: ",<",
    pygame.KSCAN_PERIOD: ".>",
    pygame.KSCAN_SLASH: "/?",
}
# From Greek to Georgian and Khmer. Latin letters, with any accent, lie before and after.
_OTHER_SCRIPTS = range(0x370, 0x1E00)
_EDITING_KEYS = pygame.K_BACKSPACE, pygame.K_LEFT, pygame.K_RIGHT, pygame.K_UP, pygame.K_DOWN
_DELAY_SECONDS, _INTERVAL_SECONDS = 0.35, 0.05


def key_name(event: pygame.event.Event) -> str:
    """Return the name of a key press, such as "Space", "Shift+N" or "?"."""
    modifiers, typed = getattr(event, "mod", 0), getattr(event, "unicode", "")
    # Digits and signs go by what they type, since layouts put them on different keys.
    if event.key not in _NAMES and not typed.isalpha() and typed in ACTION_OF_KEY:
        return str(typed)
    name = _NAMES.get(event.key) or _latin_name(event.key, getattr(event, "scancode", 0), modifiers)
    for prefix, mask in (
        ("Ctrl+", pygame.KMOD_CTRL | pygame.KMOD_GUI),
        ("Alt+", pygame.KMOD_LALT | pygame.KMOD_RALT),
        ("Shift+", pygame.KMOD_SHIFT),
    ):
        if modifiers & mask:
            return prefix + name
    return name


def _latin_name(key: int, scancode: int, modifiers: int) -> str:
    """Return a key's character or, on a non-Latin layout, that of the same key in US layout."""
    if key in _OTHER_SCRIPTS and scancode in _US_SIGNS:
        return _US_SIGNS[scancode][bool(modifiers & pygame.KMOD_SHIFT)]
    # Greek has a semicolon in place of Q. So has a kind of Dvorak, but that has a Q elsewhere.
    if scancode in _US_LETTERS and (key in _OTHER_SCRIPTS or not _keyboard_layout_has(pygame.K_q)):
        return _US_LETTERS[scancode]
    return chr(key).upper() if 32 < key < 127 else ""


def _keyboard_layout_has(key: int) -> bool:
    # This tuple looks a key up at its place in the layout, and at place 0 if it has none.
    return pygame.key.ScancodeWrapper([False] + [True] * 511)[key]


def action_for(key: str) -> Action | None:
    return ACTION_OF_KEY.get(key) or ACTION_OF_KEY.get(key.removeprefix("Shift+"))


class HeldKey:
    """Repeats a key while it is down. pygame's own repeat would make Space flicker too."""

    def __init__(self) -> None:
        self._event: pygame.event.Event | None = None
        self._due = 0.0

    def press(self, event: pygame.event.Event, *, typing: bool) -> None:
        """Note a key press, to repeat if its action repeats.

        While `typing`, only Backspace and the arrows do.
        """
        action = action_for(key_name(event))
        repeats = event.key in _EDITING_KEYS if typing else action and action.repeats
        self._event = event if repeats else None
        self._due = time.monotonic() + _DELAY_SECONDS

    def repeat(self) -> pygame.event.Event | None:
        """Return the held key's event if it is due to repeat now, or else None."""
        if self._event is not None and not pygame.key.get_pressed()[self._event.key]:
            self._event = None
        if self._event is None or time.monotonic() < self._due:
            return None
        self._due = time.monotonic() + _INTERVAL_SECONDS
        return self._event
