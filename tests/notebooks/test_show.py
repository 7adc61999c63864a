import re

import pandas as pd
import pytest

from tests.explorer.conftest import browser, few_drawings  # noqa: F401
from vmt_playback import RecordingError, open_run, record_table, show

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
