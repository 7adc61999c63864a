"""The catalogue's diagrams on both pages, held to what the run recorded."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.explorer.pages import expect_step, places_of
from tests.explorer.runs import MARKUP, record_frames
from tests.runs import record_scenario
from vmt_assets.themes import LIGHT
from vmt_cli.commands.share import share
from vmt_explorer.content.diagrams import DiagramRenderer
from vmt_explorer.sharing import prerendering
from vmt_recorder import PlaybackAgentState, PlaybackReader
from vmt_recorder.economics.preferences import agent_bundle
from vmt_view.axes import Axis
from vmt_view.catalogue import DIAGRAMS
from vmt_view.diagram import Diagram, Subject
from vmt_view.marks import Chart, Drawing, Footnote, Points
from vmt_view.playback.run_set import RunSet
from vmt_view.reveal import Reveal

browsing = pytest.mark.system
# The texts of the charts that are under 12 pixels high, or reach out of their picture.
ILLEGIBLE = """() => [...document.querySelectorAll(".viewport text")].filter(text => {
  const [own, all] = [text, text.closest(".viewport")].map(each => each.getBoundingClientRect());
  return parseFloat(getComputedStyle(text).fontSize) < 12 || own.left < all.left - 2 ||
    own.right > all.right + 2 || own.top < all.top - 2 || own.bottom > all.bottom + 2;
}).map(text => text.textContent)"""


@pytest.fixture(scope="module")
def barter(tmp_path_factory):
    """Two agents share 100 apples and 100 fish."""
    stem = tmp_path_factory.mktemp("barter") / "barter"
    record_scenario("edgeworth", stem, steps=12)
    return stem


def bundle(stem, step, agent):
    with PlaybackReader(f"{stem}.vmtplay") as frames:
        state = next(each for each in frames.get_frame(step).agents if each.id == agent)
    return agent_bundle(state, ("apples", "fish"))


def expect_dot_at(page, step, expected):
    expect(page.locator("#diagram-step")).to_contain_text(re.compile(rf"^Step {step}\b"))
    assert places_of(page, "[data-layer=allocation] circle") * 100 == pytest.approx(
        np.array([expected]), abs=0.1
    )


@browsing
def test_a_run_of_two_opens_with_their_box_whose_dot_is_the_recorded_bundle(open_either, barter):
    page = open_either(barter, "")
    expect_dot_at(page, 0, (90, 10))
    expect(page.locator("[data-layer=allocation] circle")).to_be_in_viewport()
    page.keyboard.press("Shift+ArrowRight")
    expect_dot_at(page, 10, bundle(barter, 10, 0))
    page.keyboard.press("Shift+A")
    expect(page.locator(".diagram-title")).to_contain_text("of agent 1 and agent 0")
    expect_dot_at(page, 10, bundle(barter, 10, 1))
    curve = page.locator("[data-layer=first-curve]")
    with RunSet.open(barter) as runs:
        own_color = runs.looks.faces(runs.main.frame(10).agents)[1].color
    expect(curve).to_have_attribute("color", own_color)
    page.keyboard.press("t")
    expect(curve).not_to_have_attribute("color", own_color)
    first = page.locator("[data-layer=path] circle").first.bounding_box()
    page.mouse.click(first["x"] + 3, first["y"] + 3)
    expect_step(page, 5)


@browsing
def test_each_diagram_that_suits_the_run_can_be_read_on_a_phone(visit, barter, tmp_path):
    share(barter, tmp_path / "page.html")
    moment = "#step=9&agent=0&view=diagrams"
    page = visit((tmp_path / "page.html").as_uri() + moment, size=(360, 640), touch=True)
    names = page.locator("#diagram option").evaluate_all("all => all.map(each => each.value)")
    assert set(names) == set(DIAGRAMS) - {"winners", "efficiency", "frontier"}
    for name in (*names[1:], names[0]):
        before = page.locator(".diagram-title b").inner_text()
        page.select_option("#diagram", name)
        expect(page.locator(".diagram-title b")).not_to_have_text(before)
        expect(page.locator("#tools .viewport > svg").first).to_be_in_viewport(ratio=0.99)
        assert page.evaluate(ILLEGIBLE) == [], name
        assert page.evaluate("document.documentElement.scrollWidth") == 360


@browsing
def test_a_new_diagram_needs_no_further_edit_and_its_words_stay_text(
    open_either, barter, monkeypatch
):
    def draw(subject):
        mark = Points("clock", (subject.frame.step, 10), subject.theme.gain, label=MARKUP)
        chart = Chart(Axis(0, 20, MARKUP), Axis(1, 100, log=True), [mark])
        return Drawing(MARKUP, [chart], [Footnote(MARKUP)])

    clock = Diagram(name="clock", title="Clock", about="", layers=("clock",), draw=draw)
    monkeypatch.setitem(DIAGRAMS, "clock", clock)
    page = open_either(barter, "#step=5&view=diagrams&diagram=clock")
    expect(page.locator("#diagrams-tool").get_by_text(MARKUP)).to_have_count(4)
    assert places_of(page, "[data-layer=clock] circle") == pytest.approx(
        np.array([(0.25, 0.5)]), abs=0.002
    )


@browsing
def test_a_file_that_lacks_a_step_says_so_and_shows_no_other(
    visit, barter, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(prerendering, "MAX_SINGLE_DRAWINGS", 4)
    share(barter, tmp_path / "page.html")
    limit = "drawn only at the first and last steps, and at multiples of 5"
    assert f"“Market” is {limit}" in capsys.readouterr().err
    page = visit((tmp_path / "page.html").as_uri() + "#step=10&view=diagrams&diagram=supply-demand")
    expect(page.locator("[data-layer=demand]").first).to_be_attached()
    page.keyboard.press("ArrowRight")
    expect(page.locator(".drawing")).to_contain_text(limit)
    expect(page.locator(".drawing svg")).to_have_count(0)


@browsing
def test_a_file_says_which_agents_it_has_a_diagram_for(visit, tmp_path, monkeypatch, capsys):
    agents = [PlaybackAgentState(n, n, 0, utility=n) for n in range(5)]
    monkeypatch.setattr(prerendering, "MAX_AGENT_DRAWINGS", 4)
    share(record_frames(tmp_path / "five", range(3), lambda _: agents), tmp_path / "page.html")
    assert "“Agent” is drawn only for agents 0 and 1." in capsys.readouterr().err
    moment = "#step=1&agent=4&view=diagrams&diagram=inspector"
    page = visit((tmp_path / "page.html").as_uri() + moment)
    expect(page.locator(".drawing")).to_contain_text("drawn only for agents 0 and 1.")
    expect(page.locator(".drawing svg")).to_have_count(0)


@browsing
def test_a_diagram_of_what_agents_are_coloured_by_follows_that_choice(open_either, tmp_path):
    agents = [
        PlaybackAgentState(n, n, 0, attributes={"age": 30 + n, "debt": 100 * (n == 3)})
        for n in range(4)
    ]
    stem = record_frames(tmp_path / "four", range(2), lambda _: agents)
    page = open_either(stem, "#step=1&view=diagrams&diagram=lorenz&color-by=debt")
    expect(page.locator(".diagram-title")).to_contain_text("of debt (Gini 0.75)")
    page.get_by_role("button", name="Choose what to show").click()
    page.get_by_label("Colour by").select_option("age")
    expect(page.locator(".diagram-title")).to_contain_text("of age")


@pytest.mark.parametrize(
    ("query", "status", "words"),
    [
        ("name=lorentz&step=1", 400, "did you mean 'lorenz'"),
        ("name=winners&step=1", 400, "winners"),
        ("name=lorenz&step=1&color_by=luck", 400, "luck"),
        ("name=lorenz&step=13", 404, "no step 13"),
    ],
)
def test_the_route_refuses_what_the_run_lacks(client_of, barter, query, status, words):
    response = client_of(barter).get(f"/api/diagram?{query}")
    assert response.status_code == status
    assert words in response.json()["error"]


def test_faces_and_dots_that_share_a_dark_colour_keep_their_own_light_ones(tmp_path):
    record_scenario("tax", tmp_path / "run", steps=30)
    diagram = DIAGRAMS["supply-demand"]
    with RunSet.open(tmp_path / "run") as runs:
        run, looks = runs.main, runs.looks
        for named in (None, frozenset({"buyers"})):
            renderer = DiagramRenderer(diagram, run, looks, reveal=Reveal(shown=named))
            (chart,) = renderer.render(29)["panes"][0]["charts"]
            sent = {each["color"]["light"] for each in chart["marks"] if each["layer"] == "buyers"}
            subject = Subject(run, looks, LIGHT, run.frame(29), named_layers=named or frozenset())
            (drawn,) = diagram.draw(subject).charts
            assert sent == {each.color for each in drawn.marks if each.layer == "buyers"}


def test_the_route_says_why_there_is_nothing_to_draw(client_of, barter):
    (pane,) = client_of(barter).get("/api/diagram?name=curves&step=3&agent=9").json()["panes"]
    assert pane["charts"] == []
    assert pane["words"][0]["text"] == "Agent 9 is not in the world at step 3."
