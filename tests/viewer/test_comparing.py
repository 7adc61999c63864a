import numpy as np
import pygame
import pytest

from tests.runs import advance, playback_of, simulation
from tests.viewer.windows import write_run
from vmt_assets.themes import DARK
from vmt_recorder import PlaybackAgentState, record
from vmt_recorder.run.files import RunFiles
from vmt_view.state.view import ViewState
from vmt_viewer import PlaybackViewer


def trio(step, fish=1):
    return [
        PlaybackAgentState(n, 3 * n, step % 10, {"fish": fish if n == 2 else 1}) for n in (1, 2, 3)
    ]


@pytest.fixture
def compare(open_window, tmp_path):
    def compare(frames_of_b):
        a = write_run(tmp_path / "before.vmtplay", map(trio, range(20)))
        b = write_run(tmp_path / "after.vmtplay", frames_of_b)
        window = open_window()
        window.app.open(RunFiles.open(a), lambda _: ViewState(), RunFiles.open(b))
        window.app.turn(0)
        window.press("Home")
        return window

    return compare


@pytest.fixture
def window(compare):
    """In the second run, agent 2 has 77 fish from step 6 on."""
    return compare([trio(step, 77 if step >= 6 else 1) for step in range(15)])


def is_ringed(window, side, agent_id):
    world = window.app.screen.picture.worlds[side]
    (x, y), reach = map(int, world.position(world.row_of(agent_id))), int(world.token_size)
    pixels = pygame.surfarray.array3d(window.app.canvas.surface)
    around = pixels[x - reach : x + reach, y - reach : y + reach]
    return bool(np.all(around == pygame.Color(DARK.warning)[:3], axis=2).any())


def test_a_key_jumps_to_the_first_difference_where_just_that_agent_is_ringed(window):
    assert "no agent differs" in window.text
    window.press("D")
    assert (window.step, "1 agent differs" in window.text) == (6, True)
    for side in (0, 1):
        assert [is_ringed(window, side, agent) for agent in (1, 2, 3)] == [False, True, False]
    window.until(lambda: "First difference" in window.text)


def test_the_inspector_is_about_the_world_that_was_clicked(window):
    window.press("D")
    second = window.app.screen.picture.worlds[1]
    window.click(second.position(second.row_of(2)))
    assert (window.view.selection, "77" in window.text) == ((2,), True)
    window.press("X")
    assert "77" not in window.text


def test_both_worlds_share_the_camera(window):
    window.press("+", "+", "Alt+→")
    first, second = (world.viewport for world in window.app.screen.picture.worlds)
    places = np.array([4.0]), np.array([4.0])
    offsets = [np.ravel(v.pixels(*places)) - v.box.topleft for v in (first, second)]
    assert first.zoom > 1
    assert offsets[0] == pytest.approx(offsets[1], abs=1)


def test_a_shorter_run_is_held_at_its_end(window):
    window.press("End")
    assert (window.step, "held at step 14" in window.text) == (19, True)


def test_equal_runs_are_said_to_agree(compare):
    window = compare(map(trio, range(20)))
    window.press("D")
    assert "agree at every step" in window.app.message


def test_a_screenshot_shows_both_runs(tmp_path, recorded_pair):
    for name, other in (("one", None), ("two", recorded_pair)):
        PlaybackViewer(recorded_pair, compare=other).screenshot(tmp_path / f"{name}.png")
    assert (tmp_path / "one.png").read_bytes() != (tmp_path / "two.png").read_bytes()


def test_a_freeze_shows_on_the_timeline_and_a_key_goes_to_its_onset(open_window, tmp_path):
    frames = [[PlaybackAgentState(1, min(step, 30), 0, target=(70, 0))] for step in range(90)]
    window = open_window(write_run(tmp_path / "stuck.vmtplay", frames, grid_width=80))
    window.until(lambda: "Stuck" in window.text)
    window.press("PgDn")
    assert window.step == 31


def test_a_custom_metric_is_plotted_with_its_value(open_window, tmp_path):
    with record(simulation("sparse"), tmp_path / "run") as sim:
        sim.register_metric("hunger", lambda host: 100 + host.steps)
        advance(sim, 23)
    window = open_window(playback_of(tmp_path / "run"), size=(1280, 900))
    window.press("End")
    window.until(lambda: "hunger" in window.text.lower() and "123" in window.text)


def test_a_screenshot_warns_of_decisions_from_another_run(tmp_path, recorded_pair, capsys):
    frames = write_run(tmp_path / "other.vmtplay", map(trio, range(2)))
    PlaybackViewer(frames, f"{recorded_pair}.vmtrec").screenshot(tmp_path / "picture.png")
    assert "was not recorded with" in capsys.readouterr().err
