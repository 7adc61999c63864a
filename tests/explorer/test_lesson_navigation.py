"""Finding one's way through a shared lesson: addresses, the browser's Back, taps and focus."""

import pytest
from playwright.sync_api import expect

from tests.explorer.pages import PHONE

pytestmark = pytest.mark.system

QUESTION, ANSWER = "Where do both gain?", "In the lens."


def expect_caption(page, text):
    expect(page.locator("#caption")).to_have_text(text)
    expect(page.locator("#caption")).to_be_visible()


def double_tap(page, name):
    """Tap a button twice, and wait until the page takes taps again."""
    box = page.get_by_role("button", name=name, exact=True).bounding_box()
    # A stopped clock keeps the two taps close together, however busy the machine is.
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
    for _ in range(2):
        page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        page.clock.run_for(250)
    page.clock.resume()


def test_an_answer_has_a_link_and_a_lesson_reopens_where_it_was_left(visit, lesson):
    page = visit(f"{lesson}#scene=2")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.keyboard.press("ArrowRight")
    page.get_by_role("button", name="Copy link").click()
    expect(page.locator("#message")).to_contain_text("on the clipboard")
    link = page.evaluate("navigator.clipboard.readText()")
    assert link == f"{lesson}#scene=2&answer=1"
    for address, caption in ((f"{lesson}#scene=2", QUESTION), (link, ANSWER), (lesson, ANSWER)):
        page.goto("about:blank")
        page.goto(address)
        expect_caption(page, caption)
    expect(page.locator("#message")).to_contain_text("You stopped at scene 2")
    page.get_by_role("button", name="Start again").click()
    expect(page.locator("#scene-count")).to_have_text("1 / 5")


def test_back_closes_what_a_stop_left_open_and_after_a_stop_leaves_the_lesson(visit, lesson):
    page = visit(f"{lesson}#scene=3")
    for opener in ("?", "o"):
        page.keyboard.press("e")
        page.keyboard.press(opener)
        expect(page.locator("dialog[open], :popover-open")).to_be_visible()
        page.go_back()
        expect_caption(page, "They meet.")
        expect(page.locator("dialog[open], :popover-open")).to_have_count(0)
    page.keyboard.press("e")
    page.keyboard.press("ArrowRight")
    page.locator("#inspector").get_by_role("link", name="Bob").click()
    expect(page.locator("#subject")).to_contain_text("Bob")
    page.keyboard.press("Enter")
    page.keyboard.press("ArrowRight")
    expect_caption(page, "Two futures.")
    page.evaluate("history.back()")
    page.wait_for_url("about:blank")
    page.go_forward()
    expect_caption(page, "Two futures.")


def test_a_double_tap_or_a_held_key_turns_one_scene(visit, lesson):
    page = visit(lesson, **PHONE)
    page.clock.install()
    for name, caption in (("Next", QUESTION), ("Show answer", ANSWER)):
        double_tap(page, name)
        expect_caption(page, caption)
    for key in ("ArrowRight", "Enter"):
        page.keyboard.press("Home")
        page.locator("#next").focus()
        for _ in range(3):
            page.keyboard.down(key)
        page.keyboard.up(key)
        expect_caption(page, QUESTION)


def test_the_last_scene_starts_the_lesson_again_but_not_by_a_key_or_a_stray_tap(visit, lesson):
    page = visit(f"{lesson}#scene=4", **PHONE)
    page.clock.install()
    double_tap(page, "Next")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#scene-count")).to_have_text("5 / 5")
    page.get_by_role("button", name="Start again").tap()
    expect(page.locator("#scene-count")).to_have_text("1 / 5")


def test_the_focus_goes_into_a_stop_and_comes_back_to_where_it_was(visit, lesson):
    page = visit(f"{lesson}#scene=3")
    page.get_by_role("button", name="Explore").press("Enter")
    expect(page.get_by_role("slider")).to_be_focused()
    page.locator("#play").press("f")
    expect(page.locator("#run-tabs [aria-pressed=true]")).to_have_text("A gift")
    expect(page.locator("#play")).to_be_focused()
    page.locator("#return").press("Enter")
    expect(page.get_by_role("button", name="Explore")).to_be_focused()
    page.get_by_role("button", name="Play again").press("ArrowRight")
    expect(page.locator("#next")).to_be_focused()
