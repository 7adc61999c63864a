"""The explorer's search box."""

import pytest
from playwright.sync_api import expect

from tests.conditions.towns import leak_and_illness, record_town
from tests.explorer.pages import expect_step
from tests.explorer.runs import serving


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    return record_town(tmp_path_factory.mktemp("town") / "town", leak_and_illness)


def test_the_server_gives_the_steps_and_the_agents_that_match(client_of, town):
    client, where = client_of(town), 'state == "ILL" or change(money) < -20'
    assert client.get("/api/matches", params={"where": where}).json()["ranges"] == [
        [20, 21],
        [40, 40],
    ]
    agents = client.get("/api/matching_agents", params={"where": where, "first": 21, "last": 22})
    assert agents.json() == {"21": ["3"], "22": []}
    assert client.get("/api/matches", params={"where": "money = 1"}).status_code == 400


@pytest.mark.system
def test_a_search_goes_from_match_to_match_and_a_typo_is_explained(visit, town):
    with serving(town) as address:
        page = visit(address, expected=["400", "ERR_"])
        expect_step(page, 0)
        page.keyboard.press("/")
        page.keyboard.type("change(stat)\n")
        expect(page.locator("#search-status")).to_contain_text("Did you mean state?")
        page.get_by_label("Condition to find").fill("change(state)")
        page.keyboard.press("Enter")
        expect_step(page, 20)
        page.keyboard.press("n")
        expect_step(page, 22)
        # Once the matching agents have arrived, A stays with the only one.
        selected = []
        while selected[-2:] != ["Household 1 (agent 3)"] * 2:
            assert len(selected) < 200, selected
            page.keyboard.press("a")
            selected.append(page.locator("#subject").inner_text())
        page.keyboard.press("Escape")
        page.keyboard.press("Escape")
        expect(page.get_by_label("Condition to find")).to_have_value("")
