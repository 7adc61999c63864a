"""The player's menus, links and typed fields, and the legibility of what it draws."""

import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.explorer.pages import PHONE, contrast, expect_step
from tests.explorer.runs import record_frames, serving
from vmt_assets.palette import hex_to_rgb
from vmt_assets.themes import THEMES
from vmt_cli.commands.share import share
from vmt_recorder import PlaybackAgentState
from vmt_view.axes import Axis
from vmt_view.marks import Chart, Drawing, Line, Text
from vmt_view.reveal import Reveal, apply_reveal

browsing = pytest.mark.system

# `page.route` would miss a request that is sent before Chromium has switched interception on.
HOLD_REQUESTS = """() => {
  const send = window.fetch;
  const released = new Promise((resolve) => (window.releaseRequests = resolve));
  window.fetch = async (url, options) => {
    if (/api.(diagram|frames|utility)/.test(url)) await released;
    return send(url, options);
  };
}"""


def open_shared(visit, stem, moment="", **options):
    share(stem, stem.with_suffix(".html"))
    return visit(stem.with_suffix(".html").as_uri() + moment, **options)


def pixels(locator):
    return np.array(Image.open(io.BytesIO(locator.screenshot())).convert("RGB"), int)


@browsing
def test_a_diagram_that_needs_a_colouring_is_offered_and_its_menu_opens_at_its_button(
    open_either, tmp_path
):
    # An attribute that only numbers the agents is not plotted unless it is chosen.
    agents = [
        PlaybackAgentState(n, n % 10, n // 10, attributes={"node": n}, states={"sick": f"{n % 2}"})
        for n in range(40)
    ]
    stem = record_frames(tmp_path / "virus", range(2), lambda _: agents)
    page = open_either(stem, "#step=1&view=diagrams&diagram=lorenz")
    expect(page.locator(".footnotes")).to_contain_text("colour by a number")
    page.select_option("#diagram", "distribution")
    choose = page.get_by_role("button", name="Choose what to show")
    choose.click()
    button, menu = choose.bounding_box(), page.locator("#appearance-menu").bounding_box()
    assert 0 <= menu["y"] - button["y"] - button["height"] < 20
    assert menu["x"] < button["x"] + button["width"] / 2 < menu["x"] + menu["width"]
    page.get_by_label("Colour by").select_option("node")
    page.get_by_role("link", name="Show its Lorenz curve").click()
    expect(page.locator(".diagram-title")).to_contain_text("The Lorenz curve of node")


@browsing
def test_the_diagrams_tab_keeps_its_diagram_through_links_and_arrow_keys(visit, shared):
    page = visit(f"{shared}#step=110&view=diagrams&diagram=nonsense")
    expect(page.locator("#message")).to_contain_text("no diagram “nonsense”, so it shows Economy")
    menu = page.locator("#diagram")
    menu.press("ArrowDown")
    chosen = menu.input_value()
    assert chosen != "economy"
    page.keyboard.press("ArrowRight")
    expect_step(page, 111)
    page.get_by_role("link", name="30 Agent 7 gave").click()
    expect_step(page, 30)
    expect(menu).to_be_visible()
    expect(menu).to_have_value(chosen)
    page.go_back()
    expect_step(page, 111)
    # After a choice with the mouse, every key goes to the player.
    menu.dispatch_event("pointerdown")
    menu.focus()
    menu.select_option("economy")
    page.keyboard.press("Home")
    expect_step(page, 0)


@browsing
def test_a_diagram_charts_or_a_world_that_are_out_of_date_fade_and_say_so(visit, village):
    with serving(village) as address:
        page = visit(f"{address}#step=5&view=diagrams", expected=["ERR_"])
        expect(page.locator("#diagram-step")).to_have_text("Step 5")
        page.evaluate(HOLD_REQUESTS)
        page.keyboard.press("ArrowRight")
        expect(page.get_by_text("Waiting for the diagram…")).to_be_visible()
        expect(page.locator(".drawing")).to_have_css("opacity", "0.25")
        page.get_by_role("button", name="Charts").click()
        expect(page.locator(".charts .viewport").first).to_be_visible()
        page.keyboard.press("a")
        page.keyboard.press("End")
        for what in ("the charts", "this step"):
            expect(page.get_by_text(f"Waiting for {what}…")).to_be_visible()
        page.evaluate("() => window.releaseRequests()")
        expect_step(page, 150)
        expect(page.locator(".waiting, [aria-busy]")).to_have_count(0)


@browsing
def test_a_typed_step_or_agent_needs_no_enter_and_escape_cancels_it(visit, shared):
    page = visit(shared, **PHONE)
    page.locator("#step").fill("12")
    expect_step(page, 12)
    expect(page.locator("#step")).to_be_focused()
    page.locator("#step").fill("999")
    page.locator("h1").tap()
    expect(page.locator("#message")).to_have_text("Choose a step from 0 to 150.")
    page.locator("#agent-id").fill("8")
    page.keyboard.press("Escape")
    expect(page.locator("#subject")).to_have_text("Economy")
    page.locator("#agent-id").fill("7")
    page.locator("h1").tap()
    expect(page.locator("#subject")).to_have_text("Agent 7")
    expect(page.locator("#step")).to_have_value("12")


@browsing
def test_the_camera_stays_where_it_is_when_its_agent_dies_or_is_let_go(visit, tmp_path):
    def agents_at(step):
        bystander, followed = PlaybackAgentState(2, 0, 0), PlaybackAgentState(1, 2, 1)
        return [bystander, followed] if step < 2 else [bystander]

    page = open_shared(visit, record_frames(tmp_path / "run", range(3), agents_at), "#agent=1")

    def shows_bystander():
        """Whether the top left cell, which is out of view from the world's middle, is occupied."""
        page.mouse.move(0, 0)
        page.locator("#scene").hover(position={"x": 100, "y": 100})
        return page.locator("#scene").get_attribute("title") == "Agent 2"

    page.keyboard.press("c")
    assert shows_bystander()
    page.keyboard.press("End")
    expect_step(page, 2)
    assert shows_bystander()
    for key in ("Home", "c"):
        page.keyboard.press(key)
    expect(page.locator("#follow")).to_have_attribute("aria-pressed", "false")
    assert shows_bystander()


@browsing
def test_the_legend_shows_squares_for_as_long_as_the_world_does(visit, tmp_path):
    agents = [PlaybackAgentState(n, n % 60, n // 60 * 6, kind="ab"[n % 2]) for n in range(600)]
    stem = record_frames(tmp_path / "crowd", [0], lambda _: agents, grid_width=60, grid_height=60)
    page = open_shared(visit, stem, **PHONE)
    dots = page.locator("#legend .dot")
    expect(dots).to_have_count(2)
    world = pixels(page.locator("#scene"))
    for dot in dots.all():
        assert (world == pixels(dot)[8, 8]).all(axis=2).sum() > 300
    for _ in range(5):
        page.keyboard.press("+")
    expect(dots).to_have_count(0)
    expect(page.locator("#legend img")).to_have_count(2)


@pytest.mark.parametrize("theme", THEMES.values(), ids=THEMES)
def test_curves_and_words_that_a_lesson_dims_keep_a_contrast_of_three_to_one(theme):
    colors = theme.first, theme.second, theme.accent, theme.gain, theme.muted, theme.text
    marks = [kind("other", np.eye(2), color) for color in colors for kind in (Line, Text)]
    drawing = Drawing("", [Chart(Axis(0, 1), Axis(0, 1), marks)])
    (chart,) = apply_reveal(drawing, Reveal(highlighted=frozenset({"chosen"})), theme).charts
    for mark in chart.marks:
        for ground in (theme.panel, theme.ground):
            assert 3 <= contrast(hex_to_rgb(mark.color), hex_to_rgb(ground)) < 3.5


@browsing
def test_the_faded_future_of_a_chart_keeps_a_contrast_of_three_to_one(visit, shared):
    page = visit(f"{shared}#step=0&view=diagrams&diagram=economy")
    for name, theme in THEMES.items():
        expect(page.locator("html")).to_have_attribute("data-theme", name)
        veil = page.locator(".future").first.evaluate("veil => +getComputedStyle(veil).opacity")
        panel = np.array(hex_to_rgb(theme.panel))
        for color in (theme.first, theme.second, theme.accent, theme.gain):
            assert contrast(panel * veil + np.array(hex_to_rgb(color)) * (1 - veil), panel) >= 3
        page.keyboard.press("t")
