"""The pages' world, judged by what is painted on its canvas."""

import re
from itertools import combinations

import pytest
from playwright.sync_api import expect
from pygame import Rect

from tests.explorer.pages import pixel_of
from tests.runs import record_scenario
from tests.viewer.windows import write_run
from vmt_assets.palette import SEQUENTIAL_RAMP, hex_to_rgb, mix_colors
from vmt_assets.themes import DARK
from vmt_cli.commands.share import share
from vmt_recorder import PlaybackAgentState, PlaybackFrame, TradeRecord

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


def test_a_named_agent_has_its_name_in_the_world_the_trades_and_the_heading(open_either, tmp_path):
    agents = [PlaybackAgentState(0, 1, 1, label="Ann", utility=2.5), PlaybackAgentState(1, 2, 1)]
    trade = TradeRecord(1, 0, 1, "figs", "fish", quantity_from_agent1=2.5, quantity_from_agent2=3)
    frames = [agents, PlaybackFrame(1, agents, [], [trade])]
    page = open_either(write_run(tmp_path / "r.vmtplay", frames), "#step=1")
    page.locator("#scene").evaluate(WATCH)
    page.get_by_role("link", name="Ann gave 2.50 figs to agent 1 for 3 fish.").click()
    expect(page.locator("#subject")).to_have_text("Ann (agent 0)")
    expect(page.locator("#inspector h3", has_text="Utility over time")).to_contain_text("2.50")
    assert sorted(page.evaluate("pictures.at(-1).texts")) == ["2.50", "3", "Ann"]


def expect_color(page, place, color, opacity):
    """Wait until the village's ground at `place` is covered by `color`."""
    expected = hex_to_rgb(mix_colors(DARK.ground, color, opacity))
    script = """([{x, y}, expected]) => {
      const found = document.querySelector("#scene").getContext("2d").getImageData(x, y, 1, 1).data;
      return expected.every((level, n) => Math.abs(level - found[n]) < 4);
    }"""
    page.wait_for_function(script, arg=[pixel_of(page, *place), list(expected)])


def test_heat_maps_and_the_network_count_up_to_the_step_shown(visit, address):
    # By step 25, BIG has been 26 times at (2, 4), and the walker twice at (8, 0).
    page = visit(f"{address}#step=25")
    page.keyboard.type("17")
    expect(page.locator("#legend")).to_contain_text("visits so far")
    expect(page.locator("#legend")).not_to_contain_text("target")
    expect_color(page, (2.05, 4.05), DARK.warning, 0.75)
    expect_color(page, (8.5, 0.5), DARK.warning, 0.75 * (2 / 26) ** 0.8)
    page.keyboard.type("78")
    expect(page.locator("#legend")).to_contain_text("trades so far")
    expect_color(page, (2.05, 4.05), DARK.warning, 0)
    expect_color(page, (4.3, 2.1), DARK.accent, 0)
    # They trade at step 30, when the walker is at (0, 0). At step 35 it is at (5, 0) again.
    page.keyboard.press("Shift+ArrowRight")
    expect_color(page, (0.5, 0.5), DARK.warning, 0.75)
    expect_color(page, (4.3, 2.1), DARK.accent, 0.8)
    page.keyboard.type("78")
    expect_color(page, (0.5, 0.5), DARK.warning, 0)
    expect_color(page, (4.3, 2.1), DARK.accent, 0)


def test_agents_that_differ_from_a_compared_run_get_a_ring(visit, served):
    script = """async differing => {
      const files = ["data/server", "state/player", "state/store", "world/painting",
        "world/sprites"];
      const web = Object.assign({}, ...await Promise.all(files.map(f => import(`/web/${f}.js`))));
      const highlight = {selection: [], agents: [], groups: [], differing};
      const store = new web.Store({...web.initialState(), highlight});
      const player = new web.Player(await web.serverSource(), store);
      await player.pages.load(5);
      const {ctx, view, tokens, size} = web.paintWorld(document.querySelector("#scene"),
        player, player.pages.moment(5), new web.SpriteCache(null));
      return [...tokens.values()].map(token => view.pixel(token)).map(({x, y}) =>
        [...ctx.getImageData(x - size / 2 - 3, y, 1, 1).data].slice(0, 3));
    }"""
    walker, other = map(tuple, visit(served).evaluate(script, ["7"]))
    assert walker == pytest.approx(hex_to_rgb(DARK.warning), abs=8)
    assert other != pytest.approx(hex_to_rgb(DARK.warning), abs=60)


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
        page.wait_for_function("() => pictures.length && pictures.at(-1).ground")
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
