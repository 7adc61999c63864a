"""The pages' world, judged by what is painted on its canvas."""

import re
from dataclasses import asdict
from itertools import combinations

import pytest
from playwright.sync_api import expect
from pygame import Rect

from tests.runs import record_scenario
from tests.viewer.windows import write_run
from vmt_assets.palette import SEQUENTIAL_RAMP, hex_to_rgb
from vmt_cli.commands.share import share
from vmt_recorder import PlaybackAgentState
from vmt_view.box import Box
from vmt_view.playback.run_set import RunSet
from vmt_view.state.view import Camera
from vmt_view.world.agent_layout import lay_out_agents
from vmt_view.world.viewport import Viewport
from vmt_view.world_rules import RULES

pytestmark = [pytest.mark.system, pytest.mark.usefixtures("few_drawings")]

# Agents are the opaque sprites that are wider than a good on its way.
WATCH = """canvas => {
  const pen = canvas.getContext("2d");
  const watch = (name, note) => {
    const paint = pen[name].bind(pen);
    pen[name] = (...values) => (note(...values), paint(...values));
  };
  window.pictures = [];
  watch("clearRect", () => pictures.push({ agents: [], plates: [], texts: [] }));
  watch("fillRect", (...box) => (pictures.at(-1).ground ??= box));
  watch("drawImage", (_, ...box) =>
    pen.globalAlpha === 1 && box[2] > 16 && pictures.at(-1).agents.push(box));
  watch("roundRect", (...box) => pictures.at(-1).plates.push(box.slice(0, 4)));
  watch("fillText", (text) => pictures.at(-1).texts.push(text));
}"""
# The colours of the top left, top right and bottom left cells of a world ten cells wide.
CORNERS = """canvas => {
  const [x, y, width, height] = pictures.at(-1).ground;
  return [[0.05, 0.05], [0.95, 0.05], [0.05, 0.95]].map(([across, down]) =>
    [...canvas.getContext("2d").getImageData(x + across * width, y + down * height, 1, 1).data]
      .slice(0, 3));
}"""


def watched(visit, stem, moment):
    share(stem, stem.with_suffix(".html"))
    page = visit(stem.with_suffix(".html").as_uri() + moment)
    page.locator("#scene").evaluate(WATCH)
    return page


def play_to(page, step):
    page.keyboard.press("Space")
    expect(page.locator("#scene")).to_have_attribute("aria-label", f"The world at step {step}")
    expect(page.locator("#play")).to_have_attribute("data-icon", "play")
    return page.evaluate("pictures")


def test_labels_cover_no_agent_while_a_market_plays(visit, tmp_path):
    record_scenario("market", tmp_path / "market", steps=14)
    page = watched(visit, tmp_path / "market", "#step=4&agent=4")
    page.keyboard.press("4")
    pictures, box = play_to(page, 14), page.locator("#scene").bounding_box()
    for picture in pictures:
        plates, agents = ([Rect(box) for box in picture[key]] for key in ("plates", "agents"))
        assert "4" in picture["texts"]
        assert all(Rect(0, 0, box["width"], box["height"]).contains(plate) for plate in plates)
        assert all(plate.collidelist(agents) < 0 for plate in plates)
        assert not any(one.colliderect(other) for one, other in combinations(plates, 2))
    assert len(pictures[-1]["agents"]) >= 50
    assert any(text.startswith("+") for picture in pictures for text in picture["texts"])


def test_agents_are_named_and_fan_out_and_glide_as_in_the_viewer(visit, tmp_path):
    def agents(step):
        crowds = [(1, 1)] * 5 + [(3, 3)] * 7 + [(7, 7)] * 2
        standing = [PlaybackAgentState(n, *cell) for n, cell in enumerate(crowds, 1)]
        return [PlaybackAgentState(0, 9 * step, 5, label="Ann"), *standing]

    path = write_run(tmp_path / "r.vmtplay", map(agents, range(2)))
    page = watched(visit, path, "#step=0&agent=0")
    picture = play_to(page, 1)[-1]
    assert picture["texts"] == ["Ann"]
    with RunSet.open(path) as runs:
        viewport = Viewport.fit(Box.truncate(*picture["ground"]), runs.main.world, Camera())
        ours = lay_out_agents(viewport, runs.main.moment(1), 1, runs.looks)
        gliding = lay_out_agents(viewport, runs.main.moment(0.25), 1, runs.looks)
    for row, (x, y, size, _) in enumerate(picture["agents"][:15]):
        expected = pytest.approx((*ours.position(row), ours.size[row]), abs=2)
        assert (x + size / 2, y + size / 2, size) == expected
    cells = (gliding.x[0] - viewport.pixel(0, 5)[0]) / viewport.cell_size
    eased = "async rules => (await import('vmt/world/tokens.js')).easedFraction(rules, 0.25)"
    assert 9 * page.evaluate(eased, asdict(RULES)) == pytest.approx(cells)


def test_the_menu_colours_the_ground_and_the_address_keeps_the_choice(visit, tmp_path):
    def cells(step):
        return [
            PlaybackAgentState(
                n,
                n % 10,
                n // 10,
                attributes={"height": n // 10 * 10 + 5 * (n % 10 > 4)},
                states={"fire": "burnt" if n % 10 <= step else "green"},
            )
            for n in range(100)
        ]

    def corners(page):
        page.keyboard.press("0")
        page.keyboard.press("T")
        page.wait_for_function("pictures.length && pictures.at(-1).ground")
        return page.locator("#scene").evaluate(CORNERS)

    path = write_run(tmp_path / "r.vmtplay", map(cells, range(5)))
    page = watched(visit, path, "#step=2")
    expect(page.locator("#legend")).to_contain_text("burnt")
    top_left, top_right, bottom_left = corners(page)
    assert top_left == bottom_left != top_right
    page.keyboard.press("M")
    page.get_by_label("Colour by").select_option("height")
    expect(page.locator("#legend .ramp")).to_be_visible()
    expect(page).to_have_url(re.compile("color-by=height"))
    page = visit(page.url)
    page.locator("#scene").evaluate(WATCH)
    top_left, _, bottom_left = corners(page)
    assert (tuple(top_left), sum(bottom_left) > sum(top_left)) == (
        hex_to_rgb(SEQUENTIAL_RAMP[0]),
        True,
    )
