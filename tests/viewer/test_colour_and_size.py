"""Agents are coloured and sized by what the user chooses, judged by the pixels in the window."""

import numpy as np
import pygame
import pytest

from tests.viewer.windows import write_run
from vmt_assets import palette
from vmt_recorder import PlaybackAgentState, PlaybackFrame, PlaybackResourceState, RecordingError
from vmt_viewer import PlaybackViewer
from vmt_viewer.paint import fonts


def ward(step):
    """Four patients walk east. The first falls ill at step 3, and the last has no age."""
    return [
        PlaybackAgentState(
            n,
            step,
            2 * n + 1,
            attributes={"age": 40.0 * n, "fever": step / 2} if n < 3 else {},
            states={"health": "ill" if n == 0 and step >= 3 else "well"},
        )
        for n in range(4)
    ]


@pytest.fixture
def run(tmp_path):
    return write_run(tmp_path / "ward.vmtplay", map(ward, range(6)))


def around(window, at, reach):
    x, y = map(round, at)
    pixels = pygame.surfarray.array3d(pygame.display.get_surface())
    return pixels[x - reach : x + reach, y - reach : y + reach].reshape(-1, 3)


def color_at(window, at, reach=8):
    colors, counts = np.unique(around(window, at, reach), axis=0, return_counts=True)
    return tuple(colors[counts.argmax()].tolist())


def colors(window):
    return [color_at(window, window.place_of(n)) for n in range(4)]


def test_a_state_that_changes_is_the_colour_without_being_asked(open_window, run):
    window = open_window(run)
    (well,) = set(colors(window))
    window.press("End")
    ill, *others = colors(window)
    assert (ill != well, others) == (True, [well] * 3)
    assert all(words in window.text for words in ("health:", "well", "ill: 1"))


def test_the_menu_colours_by_a_number_and_greys_an_agent_that_lacks_it(open_window, run):
    window = open_window(run)
    window.press("M")
    window.click(window.find_exactly("age"))
    window.press("Esc")
    least, middle, most, unknown = colors(window)
    assert (window.view.color_by, unknown) == ("age", palette.hex_to_rgb(palette.UNKNOWN_COLOR))
    assert (least, most) == (
        palette.hex_to_rgb(palette.SEQUENTIAL_RAMP[0]),
        palette.hex_to_rgb(palette.SEQUENTIAL_RAMP[-1]),
    )
    assert sum(least) < sum(middle) < sum(most)


def test_the_keyboard_sizes_agents_so_that_area_grows_with_the_value(open_window, run):
    window = open_window(run)
    window.press("M", "→", "↓", "Enter")
    assert (window.view.size_by, window.step) == ("age", 0)
    well = color_at(window, window.place_of(2))
    areas = [(around(window, window.place_of(n), 24) == well).all(axis=1).sum() for n in range(3)]
    assert areas[0] < areas[1] < areas[2]
    assert areas[1] == pytest.approx((areas[0] + areas[2]) / 2, rel=0.15)


@pytest.mark.parametrize(
    ("choice", "has"), [({"color_by": "aeg"}, "health, age, fever"), ({"size_by": "health"}, "age")]
)
def test_what_agents_do_not_have_is_refused_with_what_they_do(run, tmp_path, choice, has):
    with pytest.raises(RecordingError, match=f"this run has: {has}"):
        PlaybackViewer(run, **choice).screenshot(tmp_path / "no.png")


def test_the_inspector_says_what_changed_and_plots_what_is_clicked(open_window, run):
    window = open_window(run)
    window.click(window.place_of(0))
    window.press("N")
    assert window.step == 3
    assert all(words in window.text for words in ("well → ill", "health over time"))
    window.click(window.find_exactly("fever"))
    assert "fever over time" in window.text


def test_a_layer_shades_losses_and_gains_apart_on_hexagons(open_window, tmp_path):
    heat = [PlaybackResourceState(x, y, "heat", x - 2) for x in range(5) for y in range(4)]
    frames = [PlaybackFrame(step, [PlaybackAgentState(1, 2, step)], heat) for step in range(2)]
    world = {"grid_width": 5, "grid_height": 4, "hexagons": "odd_rows", "layers": ["heat"]}
    window = open_window(write_run(tmp_path / "hex.vmtplay", frames, **world))
    start = np.array(window.place_of(1))
    window.press("End")
    across, down = np.array(window.place_of(1)) - start
    assert down / across == pytest.approx(3**0.5, rel=0.01)
    row = [color_at(window, np.add(start, (cells * 2 * across, 0))) for cells in range(-2, 3)]
    assert (row[2], len(set(row))) == (palette.hex_to_rgb(window.view.theme.ground), 5)
    assert [red > blue for red, _, blue in row] == [True, True, False, False, False]


@pytest.mark.parametrize(
    ("name", "notice"),
    [("Ἀθηνᾶ ☀", None), ("\U00013000", "No installed font has"), ("שרה", None)],
)
def test_a_name_is_drawn_with_an_installed_font_or_the_user_is_told(
    tmp_path, monkeypatch, capsys, name, notice
):
    found = fonts.font_with
    monkeypatch.setattr(fonts, "font_with", lambda c: found(c) if ord(c) < 0x10000 else None)
    agents = [[PlaybackAgentState(1, step, 1, label=name)] for step in range(2)]
    PlaybackViewer(write_run(tmp_path / "r.vmtplay", agents)).screenshot(tmp_path / "r.png")
    said = capsys.readouterr().err
    assert notice in said if notice else ("font" not in said and "reverse" not in said)
