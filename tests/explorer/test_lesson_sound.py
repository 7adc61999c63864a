"""A shared lesson's sound, and the time in its header."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.explorer.pages import PHONE
from tests.runs import record_scenario
from tests.video.films import write_lesson, write_tone
from vmt_cli.commands.share import share
from vmt_explorer.sharing import frame_pages
from vmt_recorder import RecordingError

pytestmark = pytest.mark.system
NOTE = 'notes = [{ layer = "demand", text = "Buyers" }]'
SCENES = (
    'audio = "long.wav"\ntitle = "Week one"',
    f'say = ""\nat = 40\npanel = "supply-demand"\nshow = ["demand"]\nseconds = 3000\n{NOTE}',
    'audio = "short.wav"\nfrom = 1\nto = 40\nseconds = 3000',
)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    record_scenario("supply-and-demand", folder / "demo", steps=40)
    write_tone(str(folder / "long.wav"), 90)
    write_tone(str(folder / "short.wav"), 60)
    return write_lesson(*SCENES, name=folder / "lesson.toml")


@pytest.fixture(scope="module")
def narrated(source):
    share(source, source.with_suffix(".html"), voice=True)
    return source.with_suffix(".html").as_uri()


def wait_to_hear(page, seconds):
    page.wait_for_function(
        """seconds => {
          const { paused, currentTime, duration } = document.querySelector("audio");
          return !paused && currentTime > 0 && Math.round(duration) === seconds;
        }""",
        arg=seconds,
    )


def is_silent(page):
    return page.locator("audio").evaluate("audio => audio.paused")


def test_sound_waits_for_its_button_and_then_follows_the_scenes(visit, narrated):
    page = visit(narrated, **PHONE)
    sound = page.get_by_role("button", name="Sound")
    expect(sound).to_be_in_viewport(ratio=1)
    assert is_silent(page)
    sound.tap()
    wait_to_hear(page, 90)
    page.keyboard.press("ArrowRight")
    assert is_silent(page)
    page.keyboard.press("ArrowRight")
    wait_to_hear(page, 60)
    page.keyboard.press("p")
    assert is_silent(page)
    page.keyboard.press("p")
    wait_to_hear(page, 60)
    page.keyboard.press("e")
    assert is_silent(page)
    page.get_by_role("button", name="← Scene 3").press("Enter")
    page.keyboard.press("u")
    page.keyboard.press("Home")
    assert is_silent(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_still_scene_has_its_day_and_its_notes_from_the_start(visit, narrated):
    page = visit(narrated, **PHONE)
    page.get_by_role("button", name="Next").tap()
    expect(page.locator("#scene-step")).to_have_text("Day 2")
    expect(page.locator("#callout-texts")).to_be_visible()
    expect(page.locator(".callout")).to_be_visible()


def test_a_page_has_sound_only_if_asked_and_says_so(source, tmp_path, capsys, visit):
    share(source, tmp_path / "silent.html")
    assert "sound for" not in capsys.readouterr().out
    page = visit((tmp_path / "silent.html").as_uri())
    expect(page.locator("#sound")).to_be_hidden()
    expect(page.locator("[id^=data-sound]")).to_have_count(0)
    share(source, tmp_path / "narrated.html", voice=True)
    assert f"sound for 2 scenes ({source.with_name('long.wav')}, " in capsys.readouterr().out


def test_sound_counts_towards_the_size_limit(source, tmp_path, monkeypatch):
    monkeypatch.setattr(frame_pages, "MAX_SHARED_FILE_BYTES", 1_500_000)
    with pytest.raises(RecordingError, match="The lesson’s sounds are"):
        share(source, tmp_path / "page.html", voice=True)
    assert list(Path(tmp_path).iterdir()) == []
