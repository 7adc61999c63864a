"""The explorer's page while its server is away, its run grows or a file is of no use."""

import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.explorer.pages import expect_step
from tests.explorer.runs import serving
from vmt_recorder import PlaybackReader, PlaybackRecorder

pytestmark = pytest.mark.system

OUTAGE = ["ERR_", "409"]


def test_the_page_keeps_to_one_step_while_its_server_is_away_and_then_goes_on(visit, village):
    with serving(village) as address:
        page = visit(f"{address}#step=30&agent=7", expected=OUTAGE)
        expect(page.locator("#what")).to_contain_text("Traded 3 figs")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("End")
    expect(page.get_by_role("alert")).to_contain_text("has stopped")
    expect(page.locator("#inspector")).to_contain_text("Waiting for the account")
    expect(page.locator("#inspector")).not_to_contain_text("Traded")
    expect_step(page, 31)
    expect(page.locator("#step")).to_have_value("31")
    expect(page.get_by_role("slider")).to_have_attribute("aria-valuenow", "31")
    with serving(village, urlsplit(address).port):
        expect_step(page, 150)
        expect(page.locator("#inspector")).to_contain_text("Utility over time75")
        expect(page.get_by_role("alert")).to_be_hidden()


def test_what_was_asked_for_while_the_line_was_down_comes_when_it_is_back(visit, served):
    page = visit(served, expected=OUTAGE)
    page.context.set_offline(True)
    page.get_by_role("button", name="SQL").click()
    page.keyboard.press("End")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.context.set_offline(False)
    expect_step(page, 150)
    expect(page.locator("#sql-status")).to_have_text("2 rows.")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_a_reload_finds_a_later_freeze_and_new_bookmarks(visit, village, tmp_path):
    def record(steps):
        for frame in steps:
            recorder.record_frame(frame.step, frame)
        recorder.flush()

    stem = tmp_path / "live"
    with (
        PlaybackReader(f"{village}.vmtplay") as whole,
        PlaybackRecorder(f"{stem}.vmtplay") as recorder,
    ):
        recorder.record_metadata(whole.metadata)
        frames = list(whole)
        record(frames[:21])
        with serving(stem) as address:
            page = visit(address, expected=OUTAGE)
            expect(page.locator("#findings")).to_contain_text("None found")
            expect(page.locator("#findings")).to_contain_text("searched up to step 20")
            record(frames[21:])
            stem.with_suffix(".bookmarks.txt").write_text("40 Stops\nsoon\n")
            page.reload()
            expect(page.locator(".fault").first).to_be_visible()
            expect(page.locator("#bookmarks")).to_contain_text("40Stops")
            expect(page.locator("#bookmarks")).to_contain_text("Line 2 of live.bookmarks.txt")


@pytest.mark.parametrize(
    ("fault", "words"), [("damaged", "cannot be read"), ("foreign", "not marked as this run’s")]
)
def test_a_vmtrec_that_is_of_no_use_is_not_called_absent(visit, alone, recorded_pair, fault, words):
    other = alone(".vmtplay").with_suffix(".vmtrec")
    shutil.copy(recorded_pair.with_suffix(".vmtrec"), other)
    if fault == "damaged":
        other.write_bytes(other.read_bytes()[:200])
    with serving(other.with_suffix("")) as address:
        page = visit(f"{address}#step=5&agent=7&view=sql", expected=OUTAGE)
        expect(page.locator("#sql-tool")).to_contain_text("village.vmtrec")
        expect(page.locator("#inspector")).to_contain_text(words)
        expect(page.locator("body")).not_to_contain_text("has none")
