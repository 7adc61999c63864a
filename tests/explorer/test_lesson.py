"""A student's visit to a shared lesson."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.explorer.pages import PHONE, expect_step, places_of
from tests.explorer.runs import LESSON, MARKUP, WIDTH, record_frames
from tests.runs import run_program
from tests.video.films import write_tone
from vmt_cli.commands.share import share
from vmt_cli.terminal import BadInputError
from vmt_explorer.front_end import FONTS
from vmt_explorer.sharing import frame_pages
from vmt_recorder import PlaybackAgentState, RecordingError

browsing = pytest.mark.system


def press(page, name):
    page.get_by_role("button", name=name, exact=True).tap()


def dots(page):
    return places_of(page, "#picture [data-layer=allocation] circle") * 100


def tips(page):
    """Where each note's arrow ends, in pixels of its picture."""
    paths = page.locator(".callout path").evaluate_all("all => all.map(p => p.getAttribute('d'))")
    return np.array([path.split("M")[1].split("L")[1].split() for path in paths], float)


@browsing
def test_by_touch_a_question_comes_before_its_answer_and_all_that_shows_it(visit, lesson):
    page = visit(lesson, **PHONE)
    expect(page.locator(".card h2")).to_have_text(MARKUP)
    expect(page.locator(".card")).to_contain_text("For $5,")
    expect(page.locator(".card").get_by_role("img", name="a/b")).to_be_visible()
    press(page, "Next")
    expect(page.locator("#caption")).to_have_text("Where do both gain?")
    expect(page.locator("#equation").get_by_role("img", name="x ≤ y")).to_be_in_viewport()
    expect(page.locator("[data-layer=lens], .callout, #callout-texts li")).to_have_count(0)
    assert "In the lens" not in page.locator("body").inner_text()
    press(page, "Show answer")
    expect(page.locator("#caption")).to_have_text("In the lens.")
    expect(page.locator("#callout-texts")).to_have_text("Not here")
    layers = page.locator(".mark").evaluate_all("all => all.map(each => each.dataset.layer)")
    assert set(layers) == {"allocation", "lens"}
    assert dots(page) == pytest.approx(np.array([(90, 10)]), abs=0.1)
    x, y, width, height = (
        float(page.locator(".plot-area").get_attribute(name))
        for name in ("x", "y", "width", "height")
    )
    assert tips(page) == pytest.approx(np.array([(x + width / 4, y + height / 4)]), abs=0.5)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


@browsing
def test_a_range_plays_and_a_tap_on_an_agent_explains_it_until_the_student_returns(visit, lesson):
    page = visit(f"{lesson}#scene=3", **PHONE)
    world = page.locator("#picture canvas")
    page.evaluate("""() => {
      const shown = document.getElementById("scene-step");
      window.steps = [];
      new MutationObserver(() => steps.push(shown.textContent)).observe(shown, {childList: true});
    }""")
    press(page, "Play again")
    page.wait_for_function("() => steps[0] === 'Step 0' && steps.at(-1) === 'Step 5'")
    expect(page.locator("#callout-texts")).to_be_visible()
    expect(world).to_have_attribute("aria-label", "The world at step 5")
    box, (tip,) = world.bounding_box(), tips(page)
    assert np.hypot(*(tip - (box["width"] / 2, box["height"] / 2))) < 40
    world.tap()
    expect(page.locator("#subject")).to_contain_text("Ann")
    expect(page.locator("#what")).to_be_in_viewport()
    expect_step(page, 5)
    press(page, "One step on")
    expect(page.locator("#what")).to_contain_text("Traded")
    press(page, "← Scene 3")
    expect(page.locator("#caption")).to_have_text("They meet.")
    expect(page.locator("#scene-step")).to_have_text("Step 5")
    expect(page.locator("#what")).to_be_hidden()


@browsing
def test_the_back_button_leads_from_a_stop_to_the_answer_that_it_began_at(visit, lesson):
    page = visit(f"{lesson}#scene=2", **PHONE)
    press(page, "Show answer")
    press(page, "Explore")
    expect(page.locator("#caption")).to_be_hidden()
    page.go_back()
    expect(page.get_by_text("In the lens.")).to_be_visible()


@browsing
def test_a_compared_scene_shows_each_futures_diagram_and_notes_its_own(visit, lesson):
    page = visit(f"{lesson}#scene=4", theme="light")
    expect(page.locator("#picture .pane h4")).to_have_text(["As it was", "A gift"])
    assert dots(page) == pytest.approx(np.array([(90, 10), (90 / 1.4, 10)]), abs=0.1)
    expect(page.locator(".pane", has=page.locator(".callout"))).to_contain_text("A gift")
    page.keyboard.press("End")
    expect(page.locator(".slide")).to_have_js_property("naturalWidth", 40)


@browsing
def test_by_keys_a_student_switches_futures_at_one_step_and_a_link_returns_there(visit, lesson):
    page, box = visit(lesson), "#diagrams-tool [data-layer=allocation] circle"
    for key in ("Space", "ArrowRight", "Enter", "PageDown"):
        page.keyboard.press(key)
    expect(page.locator("#scene-count")).to_have_text("4 / 5")
    page.keyboard.press("e")
    page.keyboard.press("ArrowRight")
    for name, apples in (("A gift", 90 / 1.4), ("As it was", 90)):
        expect(page.locator("#run-tabs [aria-pressed=true]")).to_have_text(name)
        expect(page.locator("#diagram-step")).to_have_text("Step 4")
        assert places_of(page, box) * 100 == pytest.approx(np.array([(apples, 10)]), abs=0.1)
        page.keyboard.press("f")
    page.keyboard.press("ArrowRight")
    expect_step(page, 5)
    page.select_option("#diagram", "winners")
    expect(page.locator(".diagram-title")).to_contain_text("Who gains: A gift, against As it was")
    page.wait_for_url("**step=5*diagram=winners")
    page.reload()
    expect(page.locator("#run-tabs [aria-pressed=true]")).to_have_text("A gift")
    expect_step(page, 5)
    page.keyboard.press("Enter")
    expect(page.locator("#caption")).to_have_text("Two futures.")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#caption")).to_have_text("They meet.")


def lesson_on_a_walk(folder, scenes):
    record_frames(folder / "walk", range(50), lambda step: [PlaybackAgentState(0, step % WIDTH, 0)])
    (folder / "walk.toml").write_text(f'recording = "walk"\n[[scenes]]\npanel = "none"\n{scenes}')
    return folder / "walk.toml"


@browsing
def test_an_answer_waits_for_its_steps_and_a_key_press_does_not_skip_it(visit, tmp_path):
    scenes = 'question = "How far?"\nanswer = "All the way."\nto = 49\nspeed = 0.5\n[[scenes]]'
    share(lesson_on_a_walk(tmp_path, scenes), tmp_path / "page.html")
    page = visit((tmp_path / "page.html").as_uri())
    expect(page.locator("#caption")).to_have_text("How far?")
    page.keyboard.press("Space")
    expect(page.locator("#scene-step")).to_have_text("Step 1")
    expect(page.locator("#caption")).to_have_text("How far?")
    page.keyboard.press("Space")
    expect(page.locator("#caption")).to_have_text("All the way.")
    expect(page.locator("#scene-step")).to_have_text("Step 49")


@browsing
def test_a_lesson_says_what_its_file_cannot_hold(visit, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(frame_pages, "MAX_AGENT_STEPS", 20)
    path = lesson_on_a_walk(tmp_path, 'from = 30\nto = 35\noverlays = ["visits"]')
    share(path, tmp_path / "page.html")
    told = capsys.readouterr().err
    assert "Only steps 30 to 35" in told
    page = visit((tmp_path / "page.html").as_uri())
    expect(page.locator("#picture .legend")).to_contain_text("visits so far")
    page.keyboard.press("e")
    expect(page.locator("#excerpt")).to_contain_text("steps 30 to 35 of a run from 0 to 49")


@browsing
def test_on_a_phone_charts_leave_the_world_room_and_a_note_hides_no_label(visit, tmp_path):
    path = tmp_path / "lesson.toml"
    path.write_text(
        'scenario = "price-ceiling"\nset = { steps = 4, changes = [], price_ceiling = 70 }\n'
        '[[scenes]]\npanel = "economy"\nat = 4\n'
        '[[scenes]]\npanel = "supply-demand"\nlayout = "diagram"\n'
        'show = ["demand", "supply", "limits", "shortage"]\n'
        'notes = [{ layer = "shortage", text = "Seven" }]'
    )
    share(path, tmp_path / "page.html")
    page = visit((tmp_path / "page.html").as_uri(), **PHONE)
    expect(page.locator(".titled-chart").nth(2)).to_be_attached()
    assert page.locator(".worlds canvas").bounding_box()["height"] > 180
    press(page, "Next")
    page.set_viewport_size({"width": 640, "height": 360})
    page.wait_for_function("() => document.querySelector('.plot-area').getBBox().height < 360")
    shapes = ".callout circle", "[data-layer=shortage] .outlined"
    disc, label = (page.locator(each).bounding_box() for each in shapes)
    assert disc["y"] + disc["height"] <= label["y"] or disc["y"] >= label["y"] + label["height"]


def test_a_lesson_that_cannot_be_shared_is_refused_and_no_file_is_left(tmp_path, monkeypatch):
    path, page = lesson_on_a_walk(tmp_path, 'to = "end"'), tmp_path / "page.html"
    with pytest.raises(BadInputError, match="Leave out --start"):
        share(path, page, start=3)
    monkeypatch.setattr(frame_pages, "MAX_AGENT_STEPS", 20)
    with pytest.raises(RecordingError, match=r"from step 0 to 49 .* too much for one file"):
        share(path, page)
    assert not page.exists()


def test_sharing_a_run_named_like_a_lesson_says_so_and_does_not_import_pygame(tmp_path):
    stem = record_frames(tmp_path / "tax", range(2), lambda _: [PlaybackAgentState(0, 1, 1)])
    program = (
        "import sys; from pathlib import Path; from vmt_cli.commands.share import share; "
        "share(Path('tax'), Path('page.html')); sys.exit('pygame' in sys.modules)"
    )
    result = run_program("python", "-c", program, cwd=stem.parent)
    assert result.returncode == 0
    assert "Using the recording tax.vmtplay" in result.stderr
    assert (tmp_path / "page.html").exists()


@pytest.mark.system
def test_a_lesson_is_shared_where_pygame_cannot_be_imported(tmp_path):
    Path(tmp_path, "modules").mkdir()
    Path(tmp_path, "modules", "pygame.py").write_text("raise ImportError('no pygame here')")
    shutil.copy(FONTS["400"], tmp_path / "my.ttf")
    Image.new("RGB", (40, 30), "red").save(tmp_path / "slide.png")
    write_tone(str(tmp_path / "hum.wav"), 0.1)
    text = f'font = "my.ttf"{LESSON}caption = "x ≻ y"\naudio = "hum.wav"'
    Path(tmp_path, "all.toml").write_text(text, encoding="utf-8")
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "modules")}}
    assert "no pygame here" in run_program("python", "-c", "import pygame", **options).stderr
    result = run_program("vmt", "share", "all.toml", "-o", "page.html", **options)
    assert (result.returncode, result.stderr) == (0, "")
    assert "The page holds 5 scenes, 1 picture" in result.stdout
