"""The SQL tab."""

import pytest
from playwright.sync_api import expect

from tests.explorer.runs import record_village, serving

pytestmark = pytest.mark.system

TYPED = "SELECT step FROM steps ORDER BY step LIMIT 20"


def test_the_table_shown_is_what_is_saved_and_what_was_typed_is_never_lost(visit, served):
    page = visit(f"{served}#view=sql", size=(800, 600))
    editor, status = page.get_by_role("textbox", name="SQL"), page.locator("#sql-status")
    editor.fill(TYPED)
    editor.press("Control+Enter")
    expect(status).to_have_text("20 rows.")
    expect(page.locator("td").nth(6)).to_be_in_viewport(ratio=1)
    page.reload()
    expect(status).to_have_text("20 rows.")
    editor.fill("SELECT 'half typed")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    assert download.value.path().read_text("utf-8-sig").split() == ["step", *map(str, range(20))]
    page.reload()
    expect(editor).to_have_value("SELECT 'half typed")
    expect(page.get_by_role("button", name="Download CSV")).to_be_disabled()
    editor.fill(TYPED)
    for example in ("Who gained most", "Latest trades"):
        page.get_by_role("button", name=example).click()
    expect(status).to_have_text("2 rows.")
    expect(page.locator(".draft")).to_have_text([TYPED])
    page.locator(".draft").click()
    expect(editor).to_have_value(TYPED)


def test_a_table_that_the_level_does_not_keep_says_why_it_is_empty(visit, tmp_path):
    with serving(record_village(tmp_path / "brief", "SUMMARY")) as address:
        page = visit(f"{address}#view=sql", expected=["ERR_"])
        expect(page.locator("#sql-status")).to_have_text("20 rows.")
        expect(page.locator("#sql-notes")).to_be_hidden()
        expect(page.locator("summary", has_text="trades")).to_have_text("trades (not recorded)")
        page.get_by_role("textbox", name="SQL").fill("select count(*) from Trades")
        page.keyboard.press("Control+Enter")
        expect(page.locator("td")).to_have_text(["0"])
        expect(page.locator("#sql-notes")).to_contain_text("recorded at SUMMARY")
