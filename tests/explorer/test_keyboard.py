"""A visit by keyboard alone, and what it takes to see where one is."""

import pytest
from playwright.sync_api import expect

from tests.explorer.pages import expect_step, step_ticks

pytestmark = pytest.mark.system

# Each text whose contrast with its ground is under WCAG's 4.5 to 1.
FAINT = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
  const light = (colours) => {
    for (pen.fillStyle of colours) pen.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(v => v / 255)
      .map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const grounds = e => e ? [...grounds(e.parentElement), getComputedStyle(e).backgroundColor] : [];
  return [...document.body.querySelectorAll("*")]
    .filter(e => e.checkVisibility() && [...e.childNodes].some(n => n.data?.trim()))
    .filter(e => {
      const ratio = light([getComputedStyle(e).color]) / light(grounds(e));
      return Math.max(ratio, 1 / ratio) < 4.5;
    }).map(e => e.outerHTML);
}"""


def tab_to(page, control):
    control.wait_for()
    for _ in range(60):
        page.keyboard.press("Tab")
        if control.evaluate("each => each === document.activeElement"):
            return
    pytest.fail(f"Tab does not reach {control}.")


def test_the_side_panel_scrolls_and_keeps_the_focus_when_its_contents_change(visit, address):
    page = visit(f"{address}#step=110", size=(1000, 360))
    panel = page.get_by_label("Details")
    tab_to(page, panel)
    page.keyboard.press("ArrowDown")
    page.wait_for_function("() => document.querySelector('aside').scrollTop > 0")
    expect(page.get_by_label("Speed")).to_have_value("1")
    trade = page.get_by_role("link", name="30 Agent 7 gave")
    tab_to(page, trade)
    page.keyboard.press("ArrowRight")
    expect_step(page, 111)
    expect(trade).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#what")).to_contain_text("Traded 3 figs")
    expect(panel).to_be_focused()
    tab_to(page, page.get_by_role("button", name="Close"))
    page.keyboard.press("Enter")
    expect(page.locator("#subject")).to_have_text("Economy")
    expect(panel).to_be_focused()


def test_the_charts_scroll_and_zoom(visit, served):
    page = visit(f"{served}#step=60&view=charts", size=(800, 500))
    expect(step_ticks(page.locator(".charts .series").last).first).to_have_text("0")
    tab_to(page, page.get_by_label("Tools"))
    page.keyboard.press("PageDown")
    page.wait_for_function("() => document.querySelector('#tools').scrollTop > 0")
    expect_step(page, 60)
    tab_to(page, page.get_by_label("Tools").get_by_role("button", name="Zoom in"))
    page.keyboard.press("Enter")
    ticks = step_ticks(page.locator(".charts .series").first)
    expect(ticks.first).not_to_have_text("0")
    page.keyboard.press("Shift+Tab")
    expect(page.get_by_role("button", name="Show the whole run")).to_be_focused()
    page.keyboard.press("Enter")
    expect(ticks.first).to_have_text("0")


def test_play_shows_its_focus_and_the_speed_menu_leaves_the_keys_to_the_player(visit, shared):
    page = visit(shared)
    box = page.locator("#play").bounding_box()
    above = {"x": box["x"] + 10, "y": box["y"] - 5, "width": 20, "height": 3}
    plain = page.screenshot(clip=above)
    tab_to(page, page.locator("#play"))
    assert page.screenshot(clip=above) != plain, "The ring must stand off a button of its colour."
    tab_to(page, speed := page.get_by_label("Speed"))
    page.keyboard.press("ArrowRight")
    expect_step(page, 1)
    page.keyboard.press("ArrowUp")
    expect(speed).to_have_value("2")
    page.keyboard.press("Space")
    expect(page.locator("#play")).to_have_attribute("data-icon", "pause")
    page.keyboard.press("o")
    page.keyboard.press("Space")
    expect(page.get_by_role("button", name="Targets")).to_have_attribute("aria-pressed", "false")
    page.keyboard.press("Escape")
    expect(speed).to_be_focused()


def test_after_a_click_in_the_side_panel_the_keys_are_still_the_players(visit, shared):
    page = visit(shared)
    page.locator("#subject").click()
    page.keyboard.press("End")
    expect_step(page, 150)


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_every_text_stands_out_from_its_ground(visit, served, theme):
    page = visit(f"{served}#step=110&view=sql", theme=theme, expected=["status of 400"])
    page.locator("td").first.wait_for()
    page.locator(".fault").first.wait_for()
    assert page.evaluate(FAINT) == []
    page.get_by_role("textbox", name="SQL").fill("nonsense")
    page.keyboard.press("Control+Enter")
    page.locator("#sql-status.warning").wait_for()
    page.goto(f"{served}#step=30&agent=7&view=sql")
    page.get_by_role("button", name="Follow").click()
    page.locator("#what").wait_for()
    assert page.evaluate(FAINT) == []
