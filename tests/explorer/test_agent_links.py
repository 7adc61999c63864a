"""Links in the side panel, and labels in its box, when served and when shared."""

import pytest
from playwright.sync_api import expect

from tests.linked_town import record_town

pytestmark = [pytest.mark.system, pytest.mark.usefixtures("few_drawings")]


def test_a_label_selects_its_agent_and_a_link_leads_to_another(open_either, tmp_path):
    page = open_either(record_town(tmp_path / "town"), "#step=4")
    page.locator("#agent-id").fill("temp")
    page.locator("#agent-id").press("Enter")
    expect(page.locator("#subject")).to_have_text("temp (agent 6)")
    page.locator(".links a", has_text="007").click()
    expect(page.locator("#subject")).to_have_text("007 (agent 0)")
    expect(page.locator(".links")).to_have_text(["employer oftemp"])
