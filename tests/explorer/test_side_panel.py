"""What the side panel says and links to, on whole runs and on excerpts."""

import pytest
from playwright.sync_api import expect

from tests.explorer.pages import expect_step
from tests.explorer.runs import BIG, MARKUP, record_frames
from vmt_cli.commands.share import share
from vmt_recorder import PlaybackAgentState

pytestmark = [pytest.mark.system, pytest.mark.usefixtures("few_drawings")]


def test_an_excerpt_says_so_and_puts_nothing_at_a_step_that_is_not_its_own(
    visit, village, tmp_path
):
    share(village, tmp_path / "part.html", start=50, end=110)
    address = (tmp_path / "part.html").as_uri()
    page = visit(address)
    expect(page.locator("#excerpt")).to_contain_text("steps 50 to 110 of a run from 0 to 150")
    expect(page.locator("#phase")).to_have_text("Dawn")
    expect(page.locator("#flags button")).to_have_text([MARKUP])
    expect(page.locator("#step-notice")).to_be_hidden()
    expect(page.locator("#economy")).to_contain_text("What the agents are doing")
    expect(page.locator("#economy")).not_to_contain_text("Agent 7 gave")
    for asked, named, shown in (("20", "20", 50), ("140", "140", 110), ("soon", "“soon”", 50)):
        page.goto(f"{address}#step={asked}")
        expect(page.locator("#step-notice")).to_contain_text(
            f"has no step {named} (it goes from 50"
        )
        expect_step(page, shown)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#step-notice")).to_be_hidden()


def test_a_utility_reads_the_same_wherever_it_is_given(open_either, tmp_path):
    figures = {22.625: "22.62", 22.62499999: "22.62", 22.62500001: "22.63", 2.675: "2.67"}
    utilities = list(figures)
    stem = record_frames(
        tmp_path / "r",
        range(4),
        lambda step: [PlaybackAgentState(1, 0, 0, utility=utilities[step])],
    )
    page = open_either(stem, "#agent=1")
    for step, figure in enumerate(figures.values()):
        expect_step(page, step)
        expect(page.locator("#inspector h3", has_text="Utility")).to_contain_text([figure, figure])
        page.keyboard.press("ArrowRight")


def test_a_press_on_a_trade_counts_although_steps_go_by_before_it_ends(visit, address):
    page = visit(f"{address}#step=98", size=(1280, 1400))
    page.get_by_role("link", name="30 Agent 7 gave").hover()
    page.mouse.down()
    page.keyboard.press("Shift+ArrowRight")
    expect_step(page, 108)
    page.mouse.up()
    expect_step(page, 30)
    expect(page.locator("#what")).to_contain_text("Traded 3 figs")


def test_the_freezes_stay_while_their_agents_are_visited(visit, served):
    page = visit(served)
    finding = page.locator(".fault").first
    finding.get_by_role("link", name="7", exact=True).click()
    expect(page.locator("#subject")).to_have_text("Agent 7")
    expect(finding).to_be_in_viewport()
    expect(page.locator("#what")).to_be_in_viewport()
    page.keyboard.press("Escape")
    page.goto(f"{served}#agent={BIG}")
    expect(finding).to_be_hidden()
