"""A student's visit by touch, on small screens."""

import pytest
from playwright.sync_api import expect

from tests.explorer.pages import expect_step, pixel_of
from tests.explorer.runs import record_frames
from vmt_cli.commands.share import share
from vmt_recorder import PlaybackAgentState

pytestmark = [pytest.mark.system, pytest.mark.usefixtures("few_drawings")]

PHONE = {"size": (360, 640), "touch": True}
# The controls of these parts that are cut off by the screen, covered, or too small for a finger.
OUT_OF_REACH = """parts =>
  [...document.querySelectorAll(`:is(${parts}) :is(button, select, input)`)]
  .filter(each => each.checkVisibility() && !each.closest("#flags"))
  .filter(each => {
    const {left, top, right, bottom, width, height} = each.getBoundingClientRect();
    return left < 0 || top < 0 || right > screen.width || bottom > screen.height ||
      Math.min(width, height) < 32 ||
      !each.contains(document.elementFromPoint(left + width / 2, top + height / 2));
  }).map(each => each.outerHTML)"""
TEXTS = """canvas => {
  const pen = canvas.getContext("2d");
  window.texts = [];
  pen.fillText = (text) => texts.push(text);
}"""


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Agents 0 to 6 share cell (3, 3), and 7 and 8 share (7, 1)."""
    cells = [(3, 3)] * 7 + [(7, 1)] * 2
    agents = [PlaybackAgentState(n, *cell) for n, cell in enumerate(cells)]
    crowd = [PlaybackAgentState(n, n % 50, n // 50 + 20) for n in range(100, 400)]
    folder = tmp_path_factory.mktemp("crowded")
    record_frames(folder / "near", range(2), lambda _: agents, y_up=True)
    record_frames(folder / "far", range(2), lambda _: agents + crowd, grid_width=60, grid_height=40)
    for name in ("near", "far"):
        share(folder / name, folder / f"{name}.html")
    return folder


def touch(page, at, *path):
    """Put a finger on the world, move it by each of these offsets from there, and lift it."""
    box, session = page.locator("#scene").bounding_box(), page.context.new_cdp_session(page)
    points = [
        {"x": box["x"] + at["x"] + x, "y": box["y"] + at["y"] + y} for x, y in ((0, 0), *path)
    ]
    for rank, point in enumerate(points):
        kind = "touchMove" if rank else "touchStart"
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


@pytest.mark.parametrize("size", [(360, 640), (390, 844), (740, 360)])
def test_every_control_is_within_reach_and_the_world_has_room(visit, address, size):
    page = visit(f"{address}#step=30&agent=7", size=size, touch=True)
    assert page.evaluate("document.documentElement.scrollWidth") == size[0]
    assert page.evaluate(OUT_OF_REACH, "header, footer, #world, #finder") == []
    for name in ("Copy link", "Follow", "Next event"):
        expect(page.get_by_role("button", name=name)).to_be_visible()
    assert pixel_of(page, 10, 0)["x"] - pixel_of(page, 0, 0)["x"] > 250
    expect(page.locator("#what")).to_be_in_viewport()
    page.get_by_label("Choose overlays").tap()
    assert page.evaluate(OUT_OF_REACH, "#overlays") == []
    page.get_by_role("button", name="Help").tap()
    page.get_by_role("dialog").locator("dd").last.scroll_into_view_if_needed()
    assert page.evaluate(OUT_OF_REACH, "dialog") == []


def test_a_whole_visit_by_touch(visit, shared):
    page = visit(shared, **PHONE)
    page.get_by_role("button", name="120 Late").tap()
    expect_step(page, 120)
    page.get_by_role("link", name="30 Agent 7 gave").tap()
    expect(page.locator("#what")).to_contain_text("Traded 3 figs")
    expect(page.locator("#what")).to_be_in_viewport()
    page.get_by_role("button", name="Next event").tap()
    expect_step(page, 100)
    page.get_by_role("button", name="Follow").tap()
    expect(page.get_by_role("button", name="Follow")).to_have_attribute("aria-pressed", "true")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy link").tap()
    expect(page.locator("#message")).to_contain_text("on the clipboard")
    assert page.evaluate("navigator.clipboard.readText()") == f"{shared}#step=100&agent=7"
    page.get_by_role("button", name="Close").tap()
    page.get_by_role("slider").tap()
    expect_step(page, 75)
    page.get_by_label("Speed").select_option("100")
    page.get_by_label("Play or pause").tap()
    expect_step(page, 150)


def test_wobbling_taps_on_a_cell_go_through_its_agents_and_a_drag_selects_none(visit, crowded):
    page = visit((crowded / "near.html").as_uri(), **PHONE)
    for x, y, ids in ((7.3, 1.6, {7, 8}), (3.5, 3.5, set(range(7)))):
        seen = []
        for _ in ids:
            before = page.locator("#subject").inner_text()
            touch(page, pixel_of(page, x, y), (3, 0), (0, 3), (-3, 0), (3, 3))
            expect(page.locator("#subject")).not_to_have_text(before)
            seen.append(int(page.locator("#subject").inner_text().split()[1]))
        assert set(seen) == ids
    touch(page, pixel_of(page, 7.5, 1.5), (30, 0), (0, 0))
    page.keyboard.press("End")
    expect_step(page, 1)
    expect(page.locator("#subject")).to_have_text(f"Agent {seen[-1]}")


def test_a_heap_is_counted_however_small_its_agents_are(visit, crowded):
    page = visit((crowded / "far.html").as_uri(), **PHONE)
    page.locator("#scene").evaluate(TEXTS)
    page.get_by_label("One step on").tap()
    expect_step(page, 1)
    assert set(page.evaluate("texts")) == {"×7", "×2"}
