import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.explorer.conftest import browser, few_drawings  # noqa: F401
from tests.explorer.pages import expect_step
from tests.explorer.runs import record_frames
from vmt_playback import RecordingError, open_run, record_table, show
from vmt_recorder import PlaybackAgentState

pytestmark = pytest.mark.usefixtures("few_drawings")


@pytest.mark.system
def test_a_saved_player_plays_its_range_and_keeps_its_keys_and_links(
    browser,  # noqa: F811
    recorded_pair,
    tmp_path,
):
    with open_run(recorded_pair) as run:
        player = show(run, first_step=150, last_step=180)
        assert len(run.steps()) == 201
    saved = tmp_path / "notebook.html"
    listener = "<meta charset=utf-8><script>keys = 0; onkeydown = () => keys++</script>"
    saved.write_text(listener + player._repr_html_(), encoding="utf-8")
    page, errors = browser.new_page(viewport={"width": 800, "height": 700}), []
    page.on("pageerror", errors.append)
    page.goto(saved.as_uri())
    (frame,) = page.main_frame.child_frames
    frame.locator("#legend li").first.wait_for(state="attached")
    frame.locator("canvas").first.click()
    for key, step in (("End", 180), ("Home", 150), ("ArrowRight", 151)):
        page.keyboard.press(key)
        frame.wait_for_url(re.compile(f"^about:srcdoc#step={step}"))
    assert frame.locator("html").evaluate("root => root.scrollWidth <= root.clientWidth")
    assert page.evaluate("[keys, document.documentElement.scrollWidth]") == [0, 800]
    assert (page.url, errors) == (saved.as_uri(), [])


def test_a_run_that_is_too_big_gets_a_range_that_fits(tmp_path, monkeypatch):
    monkeypatch.setattr("vmt_explorer.sharing.frame_pages.MAX_AGENT_STEPS", 100)
    rows = [(step, n) for step in range(5, 60) for n in range(10)]
    path = record_table(pd.DataFrame(rows, columns=["step", "id"]), tmp_path / "crowd")
    with pytest.raises(RecordingError, match=r"show\(run, first_step=5, last_step=14\)") as error:
        show(path)
    assert "--" not in str(error.value).replace(str(path), "")
    assert "crowd" in repr(show(path, first_step=5, last_step=14))


def test_a_run_of_which_nothing_fits_is_sent_to_the_window(recorded_pair, monkeypatch):
    monkeypatch.setattr("vmt_explorer.sharing.frame_pages.MAX_SHARED_FILE_BYTES", 1000)
    with pytest.raises(RecordingError, match=r"PlaybackViewer\(.*demo.vmtplay'\).run\(\).$"):
        show(recorded_pair)


def test_a_long_wait_is_counted_on_one_line(recorded_pair, monkeypatch, capsys):
    monkeypatch.setattr("vmt_playback.player._PROGRESS_DELAY_SECONDS", -1)
    show(recorded_pair, last_step=3)
    *earlier, last = capsys.readouterr().out.split("\rPacking the player: ")[1:]
    shares = [int(each.removesuffix("%")) for each in earlier]
    assert last == "100%\n"
    # The diagrams take most of the time, and so are counted too.
    assert shares == sorted(shares)
    assert len(set(shares)) > 10


def test_a_range_outside_the_run_is_refused(recorded_pair):
    with pytest.raises(RecordingError, match="from 0 to 200"):
        show(recorded_pair, first_step=300)


def open_in_notebook(browser, player, folder):  # noqa: F811
    """The player's frame, in a saved notebook, and the errors that the page reports."""
    (folder / "notebook.html").write_text(f"<meta charset=utf-8>{player._repr_html_()}", "utf-8")
    page, errors = browser.new_page(viewport={"width": 1000, "height": 700}), []
    page.on("pageerror", errors.append)
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.goto((folder / "notebook.html").as_uri())
    return page.frame_locator("iframe"), errors


def walkers(stem, pace, steps=range(8)):
    """Ann walks at this pace, and Bo stands in the middle from step 2."""

    def agents_at(step):
        ann = PlaybackAgentState(1, step * pace % 3, 0, label="Ann", attributes={"pace": pace})
        bo = PlaybackAgentState(2, 5, 3, label="Bo", attributes={"pace": 10 * pace})
        return [ann, bo] if step >= 2 else [ann]

    return record_frames(stem, steps, agents_at, grid_width=11, grid_height=7)


@pytest.mark.system
def test_a_player_opens_at_a_step_and_an_agent_and_its_boxes_work_in_the_frame(
    browser,  # noqa: F811
    tmp_path,
):
    player = show(walkers(tmp_path / "slow", 1), step=5, agent="Bo")
    frame, errors = open_in_notebook(browser, player, tmp_path)
    expect_step(frame, 5)
    expect(frame.locator("#subject")).to_contain_text("Bo")
    expect(frame.get_by_role("button", name="Copy link")).to_be_hidden()
    for box, text in (("#step", "3"), ("#agent-id", "Ann")):
        frame.locator(box).fill(text)
        frame.locator(box).press("Enter")
    expect(frame.locator("#subject")).to_contain_text("Ann")
    expect_step(frame, 3)
    assert errors == []


@pytest.mark.system
def test_a_compared_run_keeps_step_beside_the_first_and_a_click_in_it_explains_its_agent(
    browser,  # noqa: F811
    tmp_path,
):
    slow, fast = walkers(tmp_path / "slow", 1), walkers(tmp_path / "fast", 2, range(5))
    frame, errors = open_in_notebook(browser, show(slow, agent=2, compare=fast), tmp_path)
    other, pace = frame.locator(".other canvas"), frame.locator("#inspector .space-between b")
    expect_step(frame, 2)
    expect(pace).to_have_text("10")
    frame.get_by_role("button", name="One step on").click()
    expect(other).to_have_attribute("aria-label", "The world at step 3")
    other.click()
    expect(pace).to_have_text("20")
    expect(frame.locator("#run-tabs [aria-pressed=true]")).to_have_text("B: fast")
    expect_step(frame, 3)
    frame.locator("#track").press("f")
    frame.locator("#track").press("End")
    expect(frame.locator("#stage h4")).to_have_text(["A: slow", "B: fast, at step 4"])
    assert errors == []


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"step": 9}, "holds steps 0 to 7 of walk, and cannot open at step 9"),
        ({"step": 1, "first_step": 2}, "holds steps 2 to 7"),
        ({"step": 4}, "Step 4 of walk is not recorded. Choose another, such as 3"),
        ({"step": "3"}, "whole number, such as 40, and not '3'"),
        ({"last_step": 2.5}, "whole number"),
        ({"agent": "Cy"}, "has no agent 'Cy'"),
        ({"agent": "Bo", "last_step": 1}, "Bo is not alive in steps 0 to 1"),
        ({"compare": 3}, "compare takes a second run or its path, and not 3"),
        ({"compare": "nowhere"}, "no recording at nowhere"),
    ],
)
def test_a_step_agent_or_comparison_that_cannot_be_shown_is_refused(tmp_path, options, words):
    with pytest.raises(RecordingError, match=words):
        show(walkers(tmp_path / "walk", 1, [0, 1, 2, 3, 5, 6, 7]), **options)
