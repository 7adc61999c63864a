import threading
from pathlib import Path

import pygame
import pytest

from tests.runs import debug_of, playback_of
from vmt_recorder import SimulationRecording
from vmt_view.state.actions import ACTIONS
from vmt_viewer.window.keyboard import action_for, key_name
from vmt_viewer.window.start import StartScreen


def test_space_plays_and_pauses_on_a_whole_step(window):
    window.press("Space")
    window.wait(1.1)
    assert window.view.clock.position == pytest.approx(4.4)
    window.press("Space")
    window.wait(1)
    assert window.view.clock.position == 5
    window.press("R")
    window.wait(0.5)
    assert window.step == 3


def test_keys_step_and_jump(window):
    route = [("→", 1), (".", 2), ("Shift+→", 12), (">", 22), ("←", 21), (",", 20)]
    route += [("Shift+←", 10), ("<", 0), ("←", 0), ("End", 200), ("→", 200), ("Home", 0)]
    for key, step in route:
        window.press(key)
        assert window.step == step, key


def test_speed_stays_in_range_and_passes_through_normal(window):
    speeds = []
    for key in ["↑"] * 4 + ["]"] * 4 + ["↓"] * 6 + ["["] * 5 + ["Backspace"]:
        window.press(key)
        speeds.append(window.view.clock.speed)
    assert speeds[:8] == [2, 4, 8, 16, 32, 64, 100, 100]
    assert speeds[13:] == [2, 1, 0.5, 0.25, 0.1, 0.1, 1]


def test_a_loop_repeats_until_it_is_cleared(window):
    window.press("Shift+→", "L", "Shift+→", "L", "Space")
    window.wait(1)
    assert window.step == 14
    window.press("L")
    window.wait(3)
    assert window.step == 26


def test_a_typed_step_is_checked_before_going_there(window):
    window.press("G", "9", "9", "9", "Enter")
    assert "Type a step from 0 to 200." in window.text
    window.press("Backspace", "Enter")
    assert window.step == 99


def test_events_are_those_of_the_debug_file(window, demo):
    with SimulationRecording(debug_of(demo)) as debug:
        trades = [step for step in range(201) if debug.trades_at_step(step)]
        kinds = {step: debug.decision(step, 0).decision_type for step in range(1, 201)}
    window.press("N", "N")
    assert window.step == trades[1]
    window.press("End", "←", "Shift+N")
    assert window.step == max(step for step in trades if step < 199)
    window.press("Home", "Tab", "N")
    assert window.step == min(step for step in kinds if kinds[step] not in ("move", "idle"))
    window.press("Shift+N")
    assert "Agent 0 has no earlier event." in window.text


def test_bookmarks_are_kept_beside_an_untouched_run(window, demo):
    before = playback_of(demo).read_bytes()
    window.press("Shift+→", "B", *"bob", "Enter", "End", "PgUp")
    assert window.step == 150
    window.press("PgUp")
    assert (window.step, Path("demo.bookmarks.txt").read_text()) == (10, "10 bob\n")
    window.press("Shift+B", "PgDn")
    assert (window.step, Path("demo.bookmarks.txt").read_text()) == (150, "")
    assert playback_of(demo).read_bytes() == before


def test_keys_select_agents_in_order_of_id(window):
    for key, selection in [("Tab", (0,)), ("Shift+Tab", (23,)), ("Tab", (0,)), ("Esc", ())]:
        window.press(key)
        assert window.view.selection == selection


def test_keys_zoom_pan_follow_and_fit(window):
    cell = window.world.viewport.cell_size
    window.press("+", "=", "+", "-")
    assert window.world.viewport.cell_size == pytest.approx(cell * 1.4**2)
    for key, axis, sign in [("←", 0, 1), ("→", 0, -1), ("↑", 1, 1), ("↓", 1, -1)]:
        before = window.place_of(0)[axis]
        window.press(f"Alt+{key}")
        assert (window.place_of(0)[axis] - before) * sign > 10
    window.press("Tab", "+", "+", "C", "End")
    assert window.world.viewport.box.contains_point(window.place_of(0))
    window.press("0")
    assert window.world.viewport.cell_size == cell


def test_each_overlay_key_changes_the_world(window):
    window.press("G", *"170", "Enter", "Tab")
    ground, seen = window.world.viewport.ground, set()
    for key in "0123456778":
        window.press(key)
        seen.add(pygame.image.tobytes(window.app.canvas.surface.subsurface(ground), "RGB"))
    assert len(seen) == 10
    assert window.view.overlays - {"payments"} == {"trails", "ids", "sight", "trade-map", "network"}


def test_keys_of_the_window(window):
    window.press("T", "S", "S", "E")
    assert pygame.image.load("demo-step-0-2.png").get_at((2, 2))[:3] == (255, 255, 255)
    assert window.view.panel == "inspector"
    window.press("O")
    assert "Trade network" in window.text
    window.press("Esc", "?")
    assert [a.title for a in ACTIONS.values() if a.title not in window.text] == []
    window.press("F1", "P")
    assert "Economy" not in window.text
    window.press("F")
    assert pygame.display.get_surface().get_flags() & pygame.FULLSCREEN
    window.press("F", "Ctrl+O")
    assert isinstance(window.app.screen, StartScreen)
    window.press("Ctrl+Q")
    assert not window.app.running


def test_a_paused_and_untouched_window_draws_nothing(window):
    window.wait(1)
    # The search for freezes redraws the timeline once, whenever it happens to end.
    window.until(lambda: not any(each.name == "vmt-search" for each in threading.enumerate()))
    window.wait()
    assert not any(window.app.turn(0.3) for _ in range(5))


def test_the_manual_lists_every_action_with_its_keys():
    manual = (Path(__file__).parents[2] / "docs" / "viewer.md").read_text(encoding="utf-8")
    for action in ACTIONS.values():
        keys = " ".join(f"`{key}`" for key in action.keys)
        assert f"| {keys} | {action.title} |" in manual


@pytest.mark.parametrize(
    ("key", "typed", "place", "modifier", "name"),
    [
        ("ы", "ы", pygame.KSCAN_S, 0, "S"),
        ("и", "И", pygame.KSCAN_B, pygame.KMOD_LSHIFT, "Shift+B"),
        ("ο", "", pygame.KSCAN_O, pygame.KMOD_LCTRL, "Ctrl+O"),  # noqa: RUF001
        ("ъ", "ъ", pygame.KSCAN_RIGHTBRACKET, 0, "]"),
        ("ю", "Ю", pygame.KSCAN_PERIOD, pygame.KMOD_LSHIFT, ">"),
        ("7", "?", pygame.KSCAN_7, pygame.KMOD_LSHIFT, "?"),
        ("o", "o", pygame.KSCAN_S, 0, "O"),
        ("8", "[", pygame.KSCAN_8, pygame.KMOD_RALT, "["),
        ("ü", "ü", pygame.KSCAN_LEFTBRACKET, 0, ""),
        ("ğ", "ğ", pygame.KSCAN_E, 0, ""),
    ],
)
def test_only_keys_of_other_scripts_go_by_their_place(window, key, typed, place, modifier, name):
    fields = {"key": ord(key), "unicode": typed, "scancode": place, "mod": modifier}
    assert action_for(key_name(pygame.event.Event(pygame.KEYDOWN, fields))) == action_for(name)
