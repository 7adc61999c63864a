import pygame
import pytest

from tests.runs import record_scenario
from vmt_view.marks import Show


@pytest.fixture
def window(open_window, tmp_path):
    record_scenario("price-ceiling", tmp_path / "run", steps=180)
    window = open_window(tmp_path / "run", size=(1280, 720))
    window.press("End")
    return window


def step_of(window, agent_id):
    regions = window.app.canvas.regions
    return next(r.rect.center for r in regions if r.command == Show(selection=(agent_id,)))


def pixels_at(window, place):
    rect = pygame.Rect(place, (0, 0)).inflate(50, 50)
    return pygame.image.tobytes(window.app.canvas.surface.subsurface(rect), "RGB")


def test_an_auction_opens_on_its_market_with_its_change_named_and_the_unserved_marked(window):
    assert window.view.panel != "inspector"
    for words in ("Ceiling 70", "Shortage", "left out", "priced out", "market place", "Day 9"):
        assert words in window.text
    window.press("←")
    assert "bid 70" in window.text


def test_pointing_at_a_step_lights_its_agent_and_the_other_way_round(window):
    step, agent, other = step_of(window, 27), window.place_of(27), window.place_of(3)
    for pointed, lit in ((step, agent), (agent, step)):
        window.point((5, 5))
        before = pixels_at(window, lit), pixels_at(window, other)
        window.point(pointed)
        assert pixels_at(window, lit) != before[0]
        assert pixels_at(window, other) == before[1]


def test_a_click_on_a_step_selects_its_agent_and_says_why(window):
    window.click(step_of(window, 27))
    window.until(lambda: "Would sell at 78, but the ceiling is 70." in window.text)
    assert window.view.selection == (27,)
    assert "Agent 27: 78" in window.text
