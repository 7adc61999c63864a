import re
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.explorer.pages import expect_step, pixel_of
from tests.explorer.runs import BIG, MARKUP, record_frames, serving
from vmt_assets.palette import agent_look, hex_to_rgb
from vmt_assets.themes import LIGHT
from vmt_cli.commands.share import share
from vmt_recorder import PlaybackAgentState

pytestmark = [pytest.mark.system, pytest.mark.usefixtures("few_drawings")]

DOCS = Path(__file__).parents[2] / "docs" / "explorer.md"
PIXEL = "(canvas, at) => [...canvas.getContext('2d').getImageData(at.x, at.y, 1, 1).data]"


def test_scrubbing_clicking_an_agent_and_following_links(visit, address):
    page = visit(address)
    track = page.get_by_role("slider").bounding_box()
    page.mouse.move(track["x"] + track["width"] * 0.9, track["y"] + 5)
    page.mouse.down()
    expect_step(page, 135)
    page.mouse.move(track["x"] + track["width"] * 23 / 150, track["y"] + 5, steps=4)
    page.mouse.up()
    expect_step(page, 23)

    page.locator("#scene").click(position=pixel_of(page, 3.5, 0.5))
    expect(page.locator("#what")).to_have_text("Walked toward (9, 5).")
    expect(page.locator("#why")).to_contain_text("no other option was worth more")
    expect(page.locator(".option")).to_contain_text(
        ["Collect figs at (9, 5)1.25", f"{MARKUP}0.50Busy"]
    )
    expect(page.locator("#inspector")).to_contain_text("Utility over time11.50")
    expect(page).to_have_url(f"{address}#step=23&agent=7")

    page.goto("about:blank")
    page.goto(f"{address}#step=110&agent={BIG}")
    expect(page.locator("#why")).to_have_text(f"I like {MARKUP}.")
    for place in ("h1", "#phase", "#legend", "#bookmarks", "#flags", ".about"):
        expect(page.locator(place)).to_contain_text(MARKUP)
    expect(page).to_have_title(f"{MARKUP} · VMT Playback")
    expect(page.locator("#seed")).to_have_text(f"seed {2**63 + 1}")
    expect(page.locator("b", has_text=re.compile("^x"))).to_have_count(0)

    page.keyboard.press("Escape")
    page.get_by_role("link", name="30 Agent 7 gave").click()
    expect(page.locator("#what")).to_have_text(f"Traded 3 figs for 2 {MARKUP} with {MARKUP}.")
    page.keyboard.press("n")
    expect_step(page, 100)
    page.go_back()
    expect_step(page, 110)


def test_a_birth_and_a_death_are_told_linked_to_and_found_with_n(visit, address):
    page = visit(f"{address}#step=0&agent={BIG - 1}")
    expect(page.locator("#inspector")).to_contain_text("is not born until step 20")
    page.keyboard.press("n")
    expect(page.locator("#what")).to_have_text("Was born, and is at (8, 3).")
    page.keyboard.press("n")
    expect_step(page, 60)
    page.keyboard.press("End")
    expect(page.locator("#inspector")).to_contain_text("died at step 60")
    page.get_by_role("link", name="Go to step 59, its last").click()
    expect_step(page, 59)
    page.goto(f"{address}#step=59&agent=8")
    expect(page.locator("#inspector")).to_contain_text("There is no agent 8 at any step")


def test_the_keyboard_is_enough(visit, shared):
    page = visit(shared)
    keys = ("ArrowRight", "Shift+ArrowRight", "PageDown", "n", "n", "n", "PageUp", "Shift+N", "End")
    for key, step in zip(keys, (1, 11, 25, 30, 60, 100, 80, 60, 150), strict=True):
        page.keyboard.press(key)
        expect_step(page, step)
    page.keyboard.type("g59\nA")
    expect_step(page, 59)
    page.get_by_label("Agent id").focus()
    page.keyboard.type(f"{BIG - 1}\n.")
    expect(page.locator("#inspector")).to_contain_text(f"Agent {BIG - 1} died at step 60")
    page.keyboard.type("]]]]]] ")
    expect_step(page, 150)
    expect(page.locator("#play")).to_have_attribute("data-icon", "play")

    page.keyboard.type("t?")
    ground = page.locator("#scene").evaluate(PIXEL, pixel_of(page, 5.5, 5.5))
    assert tuple(ground[:3]) == hex_to_rgb(LIGHT.ground)
    icons = "all => all.map(each => getComputedStyle(each).getPropertyValue('--icon').slice(0, 4))"
    assert set(page.locator("[data-icon]").evaluate_all(icons)) == {"url("}
    manual = DOCS.read_text(encoding="utf-8")
    listed = page.get_by_role("dialog").locator("kbd").all_inner_texts()
    assert len(listed) > 30
    assert [key for key in listed if f"`{key}`" not in manual] == []


def test_a_query_is_run_saved_refused_and_followed(visit, served):
    page = visit(f"{served}#view=sql", expected=["status of 400"])
    expect(page.locator("#sql-status")).to_have_text("2 rows.")
    editor = page.get_by_role("textbox", name="SQL")
    editor.fill("SELECT step, agent2_id AS agent_id, good_from_agent2 FROM trades LIMIT 1")
    editor.press("Control+Enter")
    expect(page.locator("td")).to_have_text(["30", str(BIG), MARKUP])
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    assert download.value.path().read_text("utf-8-sig").split()[1] == f"30,{BIG},{MARKUP}"
    page.get_by_role("link", name="30", exact=True).click()
    expect(page.locator("#what")).to_have_text(f"Traded 2 {MARKUP} for 3 figs with agent 7.")
    editor.fill("DROP TABLE trades")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator("#sql-status")).to_contain_text("can only be read")


def test_charts_seek_and_zoom_and_freezes_lead_to_their_agent(visit, served):
    page = visit(f"{served}#view=charts")
    metric = page.locator(".charts .series").last
    expect(metric.locator("h3")).to_have_text(MARKUP)
    area = metric.locator(".plot-area")
    width = area.bounding_box()["width"]
    area.click(position={"x": width * 0.6, "y": 30}, force=True)
    expect_step(page, 90)
    start, end = {"x": width * 0.2, "y": 40}, {"x": width * 0.4, "y": 40}
    with page.expect_request(re.compile(r"/api/metrics\?first=(29|30)&last=6[01]")):
        area.drag_to(area, source_position=start, target_position=end, force=True)
    expect(page.get_by_role("button", name="Show the whole run")).to_be_visible()
    page.locator(".fault a").first.click()
    expect(page.locator("#subject")).to_have_text("Agent 7")


def test_a_range_with_gaps_in_continuous_space_plays_on_a_tablet(visit, tmp_path):
    def agents_at(step):
        return [PlaybackAgentState(-5, step / 1000, 1.25, action="move")]

    steps = [5 + n * n for n in range(100)]
    stem = record_frames(tmp_path / "gaps", steps, agents_at, continuous=True, y_up=True)
    share(stem, tmp_path / "gaps.html", start=100, end=9000)
    page = visit((tmp_path / "gaps.html").as_uri() + "#step=6410")
    page.set_viewport_size({"width": 768, "height": 1024})
    expect_step(page, 6405)
    page.get_by_label("One step on").click()
    expect_step(page, 6566)
    face = page.locator("#scene").evaluate(PIXEL, pixel_of(page, 6.566, 1.25))
    assert tuple(face[:3]) == hex_to_rgb(agent_look(0).color)
    page.locator("#scene").click(position=pixel_of(page, 6.566, 1.25))
    expect(page.locator("#what")).to_have_text("Moved to (6.57, 1.25).")
    assert page.evaluate("document.documentElement.scrollWidth") == 768
    page.get_by_label("First step").click()
    expect_step(page, 105)


def test_a_page_says_when_its_server_has_stopped_and_takes_nothing_from_the_next(
    visit, alone, tmp_path
):
    with serving(alone(".vmtrec")) as address:
        page = visit(address, expected=["ERR_", "has stopped", "409", "Another explorer"])
        expect(page.locator("#notice")).to_contain_text("drawn from its decisions")
    expect(page.get_by_role("alert")).to_contain_text("Start vmt-explorer again")
    other = record_frames(tmp_path / "other", range(151), lambda _: [PlaybackAgentState(1, 0, 0)])
    with serving(other, urlsplit(address).port):
        expect(page.get_by_role("alert")).to_contain_text("Another explorer now answers")
        with page.expect_response(re.compile("/api/frames")) as frames:
            page.keyboard.press("End")
        assert frames.value.status == 409
        expect_step(page, 0)
        page.reload()
        expect(page.locator("#counts")).to_contain_text("1 agent ")
        expect(page.get_by_role("alert")).to_be_hidden()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows keeps an open file in its place.")
def test_a_page_says_when_its_files_have_been_replaced(visit, alone):
    with serving(path := alone(".vmtplay")) as address:
        page = visit(address, expected=["ERR_"])
        path.unlink()
        record_frames(path.with_suffix(""), range(3), lambda _: [])
        expect(page.get_by_role("alert")).to_contain_text("have been replaced")
        page.keyboard.press("End")
        expect_step(page, 150)


def press(page, key, code, **held):
    """As another layout sends it, which Playwright's US keyboard cannot."""
    page.dispatch_event("body", "keydown", {"key": key, "code": code, **held})


def test_keys_go_by_their_latin_letter_or_else_by_their_place(visit, shared):
    page = visit(shared)
    for key, code, held, step in [
        ("т", "KeyN", {}, 20),
        ("\N{GREEK SMALL LETTER NU}", "KeyN", {}, 30),
        ("\N{CYRILLIC CAPITAL LETTER TE}", "KeyN", {"shiftKey": True}, 20),
        ("Б", "Comma", {"shiftKey": True}, 10),
        ("ю", "Period", {}, 11),
        ("n", "KeyL", {}, 20),  # Dvorak
    ]:
        press(page, key, code, **held)
        expect_step(page, step)
    press(page, "b", "KeyN")  # Dvorak
    press(page, "т", "KeyN", ctrlKey=True)
    press(page, "n", "KeyN", altKey=True)
    press(page, "ü", "BracketLeft")  # German
    press(page, "[", "BracketLeft", ctrlKey=True)
    press(page, "a", "KeyQ")  # AZERTY
    expect(page.locator("#subject")).to_have_text("Agent 7")
    expect(page.locator("#step")).to_have_value("20")
    for key, code, held, speed in [
        ("ъ", "BracketRight", {}, "2"),
        ("]", "Digit9", {"ctrlKey": True, "altKey": True}, "4"),
        ("[", "Digit5", {"altKey": True}, "2"),
    ]:
        press(page, key, code, **held)
        expect(page.get_by_label("Speed")).to_have_value(speed)


def test_what_a_recording_lacks_is_listed_and_shown_where_it_matters(open_either, holed):
    page = open_either(holed, "#step=10&agent=7")
    expect(page.locator("#omissions li")).to_contain_text(["41 to 59", "decisions of step 10"])
    expect(page.locator("#omissions li").last).to_be_visible()
    expect(page.locator("#inspector")).to_contain_text("decision at this step is missing")
    expect(page.locator("#step-notice")).to_be_hidden()
    page.keyboard.type("g40\n")
    expect(page.locator("#step-notice")).to_contain_text("lacks steps 41 to 59, just after")
    expect(page.locator("#why")).to_be_visible()
    expect(page.locator("#inspector")).not_to_contain_text("missing")
    page.keyboard.press("ArrowRight")
    expect_step(page, 60)
    expect(page.locator("#step-notice")).to_contain_text("lacks steps 41 to 59, just before")


def test_a_whole_recording_is_said_to_lack_nothing(visit, address):
    page = visit(address)
    expect_step(page, 0)
    for place in ("#omissions", "#step-notice", "#connection-banner"):
        expect(page.locator(place)).to_be_hidden()


def test_an_agent_left_out_of_a_crowded_step_is_not_said_to_be_absent(
    open_either, village, monkeypatch
):
    monkeypatch.setattr("vmt_explorer.content.frame_data.MAX_PAGE_AGENTS", 1)
    page = open_either(village, "#step=30")
    expect(page.locator("#step-notice")).to_contain_text("1 of its 3 agents")
    expect(page.locator("#counts")).to_contain_text("3 agents")
    page.get_by_label("Agent id").focus()
    page.keyboard.type(f"{BIG}\n")
    expect(page.locator("#inspector")).to_contain_text(re.compile("Traded 2|only some agents"))
