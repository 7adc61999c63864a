"""Shared pages where students open them: in a course site's frame, and with scripts off."""

import base64
import io
import re
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.explorer.pages import expect_step
from tests.explorer.runs import MARKUP, record_frames
from vmt_cli.commands.share import share
from vmt_cli.terminal import BadInputError
from vmt_recorder import PlaybackAgentState

browsing = pytest.mark.system
CANVAS_POLICY = "frame-src 'self' blob:; script-src 'self' 'unsafe-eval' 'unsafe-inline'"


def contents(address):
    return Path(url2pathname(urlsplit(address).path)).read_bytes()


@pytest.fixture
def host(browser):
    """Opens a page's bytes in a course site's frame. No request reaches a socket."""
    contexts = []

    def open_frame(body, headers=None, **options):
        contexts.append(context := browser.new_context(**options))
        frame = '<iframe src="/file.html" width=900 height=600></iframe>'
        sent = {"Content-Type": "text/html"} | (headers or {})
        context.route("**/*", lambda route: route.fulfill(body=frame, content_type="text/html"))
        context.route("**/file.html", lambda route: route.fulfill(body=body, headers=sent))
        page = context.new_page()
        page.goto("http://localhost/course")
        return page.frame_locator("iframe")

    yield open_frame
    for context in contexts:
        context.close()


@browsing
def test_a_lesson_plays_under_the_policy_of_canvas_and_shows_a_link_that_it_cannot_copy(
    host, lesson
):
    headers = {"Content-Security-Policy": CANVAS_POLICY, "Permissions-Policy": "clipboard-write=()"}
    frame = host(contents(lesson), headers)
    frame.get_by_role("button", name="Next").press("Enter")
    frame.get_by_role("button", name="Copy link").click()
    expect(frame.get_by_role("textbox")).to_have_value("http://localhost/file.html#scene=2")
    frame.get_by_role("button", name="Close").click()
    frame.get_by_role("button", name="Explore").click()
    expect(frame.locator("#diagrams-tool [data-layer=allocation] circle")).to_be_visible()


@browsing
def test_a_run_plays_under_that_policy_even_if_its_encoding_is_declared_wrongly(host, shared):
    wrong = {"Content-Type": "text/html; charset=latin1", "Content-Security-Policy": CANVAS_POLICY}
    frame = host(contents(shared), wrong)
    frame.get_by_role("button", name="One step on").click()
    expect_step(frame, 1)
    expect(frame.locator("#speed")).to_contain_text("1×")


def test_a_page_allows_its_one_script_and_no_request(shared):
    policy = re.search(r'Security-Policy" content="(.*?)"', contents(shared).decode())[1]
    assert re.sub(r"'sha256-[\w+/=]+'", "HASH", policy) == (
        "default-src 'none'; script-src HASH; style-src 'unsafe-inline'; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )


def pixels_of(image):
    encoded = image.get_attribute("src").partition(",")[2]
    return np.array(Image.open(io.BytesIO(base64.b64decode(encoded))).convert("RGB"), int)


@browsing
def test_without_scripts_a_lesson_reads_as_pictures_and_captions_with_answers_folded(host, lesson):
    frame = host(contents(lesson), java_script_enabled=False)
    scenes = frame.locator("#without-scripts section")
    expect(scenes.first.get_by_role("heading")).to_have_text(MARKUP)
    expect(frame.get_by_role("button")).to_have_count(0)
    # A browser prints only as much as the body holds.
    body, last = frame.locator("body").bounding_box(), scenes.last.bounding_box()
    assert body["y"] + body["height"] >= last["y"] + last["height"]
    expect(scenes.nth(1)).to_contain_text("Where do both gain?x ≤ y")
    expect(frame.get_by_text("In the lens.")).to_be_hidden()
    frame.get_by_text("Show answer").click()
    expect(frame.get_by_text("In the lens.")).to_be_visible()
    expect(scenes.nth(1).get_by_role("listitem")).to_have_text("Not here")
    # The pink lens covers most of the box, and only in the answer.
    question, answer = (pixels_of(each) for each in scenes.nth(1).get_by_role("img").all())
    pinks = [(each[..., 0] - each[..., 1] > 20).mean() for each in (question, answer)]
    assert pinks[0] < 0.01 < 0.2 < pinks[1]
    expect(scenes.nth(2).get_by_role("img", name="As it was, at step 5").first).to_be_visible()
    names = [each.get_attribute("alt") for each in scenes.nth(3).get_by_role("img").all()]
    assert names == [f"Edgeworth box: {name}, at step 3" for name in ("As it was", "A gift")]
    assert pixels_of(scenes.last.get_by_role("img"))[0, 0] == pytest.approx((255, 0, 0), abs=3)


def test_a_world_without_positions_has_a_picture_with_its_note(tmp_path):
    agents = [PlaybackAgentState(n, None, None, kind="ab"[n % 2]) for n in range(6)]
    record_frames(tmp_path / "firms", range(2), lambda _: agents)
    scene = '[[scenes]]\npanel = "none"\nnotes = [{ agent = 3, text = "This one" }]'
    (tmp_path / "firms.toml").write_text(f'recording = "firms"\n{scene}')
    share(tmp_path / "firms.toml", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert re.search(r'<img alt="The world, at step 0" [^>]*><ol><li[^>]*>This one', page)


@browsing
def test_a_run_whose_script_is_blocked_says_what_it_is_and_how_to_open_it(host, shared):
    frame = host(contents(shared), {"Content-Security-Policy": "script-src 'none'"})
    expect(frame.get_by_role("heading")).to_have_text(MARKUP)
    expect(frame.get_by_role("article")).to_contain_text("a simulation: steps 0 to 150. To play")
    expect(frame.get_by_role("button")).to_have_count(0)


@browsing
def test_share_opens_a_page_at_a_step_and_an_agent_unless_a_link_says_otherwise(visit, tmp_path):
    for name in ("one", "two"):
        record_frames(tmp_path / name, range(5), lambda step: [PlaybackAgentState(4, step, 0)])
    share(tmp_path / "one", tmp_path / "page.html", step=3, agent="4", compare=tmp_path / "two")
    page = visit(address := (tmp_path / "page.html").as_uri())
    expect_step(page, 3)
    expect(page.locator("#subject")).to_have_text("Agent 4")
    page.goto("about:blank")
    page.goto(f"{address}#run=1&step=1")
    expect_step(page, 1)
    expect(page.locator("#run-tabs [aria-pressed=true]")).to_have_text("B: two")
    with pytest.raises(BadInputError, match="Leave out --step, --agent and --compare"):
        share(Path("tax"), tmp_path / "lesson.html", step=3)
