import pygame
import pytest

from tests.runs import debug_of
from tests.viewer.windows import walker, write_run
from vmt_recorder import PlaybackAgentState, SimulationRecording


def first_trade(demo):
    with SimulationRecording(debug_of(demo)) as debug:
        return next(trade for step in range(201) for trade in debug.trades_at_step(step))


def test_clicking_an_agent_shows_the_trade_it_just_made(window, demo):
    trade = first_trade(demo)
    window.click(window.find("Go to the first trade"))
    window.click(window.place_of(trade.agent1_id))
    window.until(lambda: "largest product of gains" in window.text)
    assert f"with agent {trade.agent2_id}." in window.text
    assert f"{trade.agent1_utility_before:.2f} → {trade.agent1_utility_after:.2f}" in window.text


def test_clicking_a_trade_opens_the_box_of_its_pair(window, demo):
    trade = first_trade(demo)
    window.press("N")
    window.click(window.find(f"Agent {trade.agent1_id} got"))
    assert window.view.selection == (trade.agent1_id, trade.agent2_id)
    assert "They have made 1 trade with each other" in window.text


def test_pointing_at_an_option_marks_its_cell(window, demo):
    with SimulationRecording(debug_of(demo)) as debug:
        option = debug.options_at_step(1, 0)[0]
    window.press("→", "Tab")
    window.until(lambda: "Chosen" in window.text)
    cell = pygame.Rect(0, 0, 50, 50)
    cell.center = window.world.viewport.pixel(option.x, option.y)
    cell = cell.clip(window.app.canvas.rect)

    def marked():
        patch = pygame.surfarray.array3d(window.app.canvas.surface.subsurface(cell))
        return (patch == pygame.Color(window.view.theme.accent)[:3]).all(axis=2).sum()

    before = marked()
    window.point(window.find("Chosen"))
    assert marked() > before + 60


@pytest.mark.parametrize("count", [2, 5, 20])
def test_every_agent_in_a_cell_can_be_selected(open_window, tmp_path, count):
    crowd = [PlaybackAgentState(7 * n, 3, 3) for n in range(count)]
    window, selected = open_window(write_run(tmp_path / "r.vmtplay", [crowd])), set()
    for agent in crowd:
        window.click(window.place_of(agent.id))
        selected.add(window.view.agent)
    assert selected == {agent.id for agent in crowd}


def test_selection_survives_seeking_and_death(open_window, tmp_path):
    window = open_window(write_run(tmp_path / "r.vmtplay", [walker(0), walker(1), []]))
    window.click(window.place_of(1))
    window.press("End")
    assert "died at step 2" in window.text
    window.press("Home")
    assert window.view.selection == (1,)


def test_the_timeline_seeks_on_the_press_and_scrubs_while_dragged(window):
    y = window.app.screen.picture.layout.timeline.top + 32
    window.post(pygame.MOUSEBUTTONDOWN, pos=(500, y), button=1)
    assert window.step == 100
    window.point((5000, 0))
    assert window.step == 200


def test_the_wheel_zooms_at_the_pointer_and_a_drag_pans(window):
    x, y = window.world.viewport.pixel(12, 7)
    window.point((x, y))
    window.post(pygame.MOUSEWHEEL, y=5)
    assert window.view.camera.zoom > 2
    assert window.world.viewport.pixel(12, 7) == pytest.approx((x, y), abs=3)
    window.drag((x, y), (x + 40, y - 30))
    assert window.world.viewport.pixel(12, 7) == pytest.approx((x + 40, y - 30), abs=4)


def test_shift_click_makes_a_pair(window):
    window.click(window.place_of(0))
    pygame.key.set_mods(pygame.KMOD_LSHIFT)
    window.click(window.place_of(5))
    pygame.key.set_mods(0)
    assert (window.view.selection, window.view.panel) == ((0, 5), "edgeworth")
