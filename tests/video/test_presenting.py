"""A lesson in the window: presenting it, and writing it there."""

import os
from pathlib import Path

import numpy as np
import pygame
import pytest

from tests.runs import advance, record_scenario, simulation
from tests.video.films import opened, pixels, write_lesson
from tests.viewer.windows import Window
from vmt_cli.live import BundledScenarios
from vmt_lessons.course import shipped_lessons
from vmt_recorder import record
from vmt_recorder.run.files import RunFiles
from vmt_view.state.view import ViewState
from vmt_viewer.paint.charts import pixels_in

SCENES = (
    'title = "Week one"',
    'caption = "Alone"\nto = 8\nseconds = 2',
    'caption = "Together"\nat = 156\npanel = "price"',
)


class CountedScenarios(BundledScenarios):
    recorded = 0

    def record(self, *arguments):
        self.recorded += 1
        return super().record(*arguments)


@pytest.fixture
def window(demo, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    window = Window(scenarios=CountedScenarios(), size=(800, 450))
    yield window
    window.app.close()


@pytest.fixture
def talk(window):
    return present(window, *SCENES)


def present(window, *scenes, **options):
    window.post(pygame.DROPFILE, file=str(write_lesson(*scenes, **options)))
    window.until(lambda: window.app.lesson)
    return window


def edit(window, path, old, new):
    """Save a file as an editor would, and give the window the time to notice."""
    before, text = Path(path).stat(), Path(path).read_text("utf-8")
    assert old in text
    Path(path).write_text(text.replace(old, new), "utf-8")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns + 10**9))
    window.wait(0.25)


def test_a_key_press_plays_a_scene_which_then_waits(talk):
    talk.wait(60)
    assert "Week one" in talk.text
    talk.press("Space")
    talk.wait(1)
    assert talk.step == 4
    talk.wait(60)
    assert (talk.step, "Alone" in talk.text, talk.app.turn(1)) == (8, True, False)
    talk.press("PgDn", "→")
    assert (talk.step, talk.app.message) == (156, "This is the last scene.")
    talk.press("←")
    assert talk.step == 0


def test_a_second_key_press_shows_an_answer_that_is_still_playing_and_does_not_skip_it(window):
    talk = present(window, 'question = "Will they meet?"\nanswer = "They do."\nto = 40', SCENES[2])
    talk.press("Space")
    talk.wait(1)
    assert ("Will they meet?" in talk.text, "They do." in talk.text) == (True, False)
    talk.press("Space")
    assert (talk.step, "They do." in talk.text) == (40, True)


def test_the_lecturer_can_stop_explore_and_go_on_from_the_same_place(talk):
    talk.press("Space")
    talk.wait(1)
    talk.press("Esc", "→", "→", "Tab", "T")
    talk.wait(5)
    assert (talk.step, talk.view.selection, talk.view.controls) == (6, (0,), True)
    assert "Alone" not in talk.text
    talk.press("Enter")
    assert (talk.step, talk.view.selection, talk.view.controls) == (4, (), False)
    assert (talk.view.theme.name, "Alone" in talk.text) == ("light", True)


def test_a_click_on_an_agent_explains_it_and_enter_goes_back(window):
    talk = present(window, 'caption = "Together"\nat = 156\nlayout = "world"\nhighlight = 2')
    talk.click((3, 200))
    assert "Together" in talk.text
    talk.click(talk.place_of(2))
    assert (talk.view.selection, talk.view.panel) == ((2,), "inspector")
    assert talk.view.caption.startswith("Agent 2: Traded 4 apples")
    talk.press("←")
    assert talk.view.caption.startswith("Agent 2: ")
    assert "Traded 4 apples" not in talk.view.caption
    talk.press("Enter")
    assert (talk.step, talk.view.caption, talk.view.panel) == (156, "Together", None)


@pytest.mark.parametrize(
    ("quantity", "price", "agent", "words"),
    [
        (0.1, 180, 0, "Its value is 180, so it gains"),
        (10.9, 99, 10, "Did not buy"),
        (10.9, 103, 30, "Its cost is 102"),
        (4.05, 54, 24, "Its cost is 54, so it gains"),
    ],
)
def test_a_click_anywhere_on_a_traders_step_explains_it_and_the_diagram_stays(
    window, quantity, price, agent, words
):
    record_scenario("tax", "tax", steps=170)
    scene = 'at = 160\npanel = "supply-demand"\nlayout = "diagram"\nshow = ["demand", "supply"]'
    talk = present(window, f'caption = "Two curves"\n{scene}', top='recording = "tax"')
    talk.wait(60)
    [(chart, rect)] = talk.app.canvas.charts
    talk.click(pixels_in(chart, rect, np.array([(quantity, price)]))[0])
    assert (talk.view.selection, words in talk.view.caption) == ((agent,), True)
    talk.press("←")
    [(marked, same_rect)] = talk.app.canvas.charts
    assert {mark.layer for mark in marked.marks} == {"demand", "supply", "selection"}
    assert same_rect == rect
    talk.press("Enter")
    assert (talk.view.selection, talk.view.caption) == ((), "Two curves")


@pytest.mark.parametrize("key", ["B", "."])
def test_a_clicker_blanks_the_screen_and_the_lesson_waits(talk, key):
    talk.press("↓")
    talk.wait(1)
    talk.press(key)
    talk.wait(60)
    assert not pixels(talk.app.canvas.surface).any()
    talk.press("PgDn")
    assert (talk.step, "Alone" in talk.text) == (4, True)


def test_a_question_waits_for_a_key_before_its_answer(window):
    talk = present(window, 'question = "Why?"\nanswer = "Because."\nto = 4')
    talk.wait(600)
    assert (talk.step, talk.view.caption) == (0, "Why?")
    talk.press("PgDn")
    talk.wait(600)
    assert (talk.step, talk.view.caption, "1 / 1" in talk.text) == (4, "Because.", True)


def test_text_can_be_made_larger_for_the_rest_of_the_talk(talk):
    def width():
        talk.wait(5)
        return dict(talk.app.canvas.labels)["Competitive price"].width

    talk.press("End")
    usual = width()
    talk.press(*"AAAAA", "Home", "End")
    assert (width() > 1.4 * usual, "Together" in talk.text) == (True, True)
    talk.press(*"AAAAA", "Esc", "F1")
    assert all(talk.app.canvas.rect.contains(rect) for _, rect in talk.app.canvas.labels)


def test_the_viewers_keys_work_on_whichever_run_a_scene_shows(window):
    record_scenario("baseline", "other", steps=7)
    talk = present(window, "", 'run = "b"', top='recording = "demo"\n[runs.b]\nrecording = "other"')
    talk.press("PgDn", "Esc", "End")
    assert talk.view.clock.position == 7


def test_saving_shows_the_change_on_the_same_scene_and_an_error_closes_nothing(talk):
    talk.press("PgDn")
    edit(talk, "lesson.toml", '"Alone"\nto = 8', '"Apart"\nto = 9')
    assert (talk.step, talk.view.caption) == (9, "Apart")
    edit(talk, "lesson.toml", "to = 9", "to = 999\nzom = 2")
    talk.wait(600)
    assert all(words in talk.text for words in ("no step 999", "'zom'", "Apart"))
    edit(talk, "lesson.toml", "to = 999\nzom = 2", "to = 5")
    assert (talk.step, "zom" in talk.text) == (5, False)
    assert not talk.app.turn(1)


def test_a_lesson_that_has_lost_its_present_scene_shows_its_last(talk):
    talk.press("End")
    edit(talk, "lesson.toml", f"[[scenes]]\n{SCENES[2]}", "")
    assert "2 / 2" in talk.text


@pytest.mark.system
def test_a_scenario_is_recorded_again_only_when_it_has_changed(window):
    Path("tiny.toml").write_text("width = 5\nheight = 5\nagents = 3\nsteps = 4")
    top = 'scenario = "tiny.toml"\n[runs.taxed]\nat = 1\nset = { tax = 1 }'
    talk = present(window, 'caption = "One"', top=top)
    paths = dict(talk.app.lesson.lesson.file.recordings.paths)
    edit(talk, "lesson.toml", "One", "Two")
    assert talk.view.caption == "Two"
    assert talk.app.lesson.lesson.file.recordings.paths == paths
    edit(talk, "tiny.toml", "agents = 3", "agents = 4")
    talk.until(lambda: len(talk.app.lesson.run.frame(0).agents) == 4)
    assert talk.app._scenarios.recorded == 2
    talk.press("Ctrl+O")
    assert not any(path.parent.exists() for path in paths.values())


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps an open file in its place")
def test_a_recording_that_is_made_anew_is_taken_up_when_it_is_long_enough(talk):
    talk.press("PgDn")
    with record(simulation("gains-from-trade", seed=5), "demo", mode="overwrite") as observed:
        advance(observed, 40)
        talk.until(lambda: "no step 156" in talk.text)
        advance(observed, 120)
    talk.until(lambda: talk.app.lesson.run.metadata["seed"] == 5 and "no step" not in talk.text)
    talk.wait(1)
    assert not talk.app.turn(1)


def test_a_key_adds_the_present_view_to_a_new_lesson_which_shows_the_same(window):
    window.post(pygame.DROPFILE, file="demo.vmtplay")
    window.press("G", *"170", "Enter", "Tab", "3", "+", "+", "Alt+→", "Shift+S")
    window.type('Say "hi" \\ $5')
    window.press("Enter")
    first = window.view
    window.press("0", "Esc", "L", "→", "→", "L", "Shift+S", "Enter")
    assert window.app.message == "Added scene 2 to demo-lesson.toml"
    with opened(Path("demo-lesson.toml")) as lesson:
        one, two = lesson.scenes
    assert (one.words, one.first, one.last, two.first, two.last) == (
        'Say "hi" \\ $5',
        170,
        170,
        170,
        172,
    )
    for key in ("selection", "overlays", "panel"):
        assert getattr(one.view, key) == getattr(first, key)
    cameras = [(view.camera.x, view.camera.y, view.camera.zoom) for view in (one.view, first)]
    assert cameras[0] == pytest.approx(cameras[1], abs=0.005)
    assert (two.view.selection, two.view.camera.zoom) == ((), 1)


def test_a_view_of_other_runs_is_added_with_them_and_the_file_keeps_its_line_ends(talk):
    Path("lesson.toml").write_bytes(Path("lesson.toml").read_text().replace("\n", "\r\n").encode())
    record_scenario("baseline", "My other", steps=5)
    talk.app.open(RunFiles.open("demo"), lambda _: ViewState(), RunFiles.open("My other"))
    talk.press("Shift+S", "Enter", "Shift+S", "Enter")
    assert b"\n" not in Path("lesson.toml").read_bytes().replace(b"\r\n", b"")
    with opened(Path("lesson.toml")) as lesson:
        compared = [
            scene.runs.compared and scene.runs.compared.path.name for scene in lesson.scenes
        ]
    assert compared == [None] * 3 + ["My other.vmtplay"] * 2


def test_a_view_that_would_spoil_the_file_is_not_added(talk):
    Path("lesson.toml").write_text(before := 'recording = "demo"\nscenes = [{ at = 1 }]')
    talk.press("Shift+S")
    talk.type(r"\(\bta\)")
    talk.press("Enter")
    assert "is unknown" in talk.text
    talk.press(*["Backspace"] * 8, "Enter")
    assert "A scene cannot be added" in talk.text
    assert Path("lesson.toml").read_text() == before


@pytest.mark.system
def test_the_start_screen_leads_with_the_course_in_pictures(window):
    titles = [text for text, _ in window.app.canvas.labels if text[0].isdigit() and "  " in text]
    assert [int(title.split()[0]) for title in titles] == list(range(1, 15))
    cards = [r.rect for r in window.app.canvas.regions if getattr(r.command, "column", 1) == 0]
    for theme in "TT":
        window.press(theme)
        covers = [pixels(window.app.canvas.surface.subsurface(card))[9:-30] for card in cards]
        assert len({cover.tobytes() for cover in covers}) == 14
        assert all(cover.std(axis=(0, 1)).max() > 8 for cover in covers)
    window.press("→", "Enter")
    window.until(lambda: "1 / " in window.text)
    assert window.app.lesson.lesson.path == shipped_lessons()["gains-from-trade"]
    window.press("Shift+S")
    assert "gains-from-trade-lesson.toml" in window.text


@pytest.mark.system
def test_the_start_screen_finds_ones_own_files_in_any_folder_or_by_their_path(window):
    write_lesson('title = "Mine"', top='recording = "../demo"', name="week/mine.toml")
    Path("week/tiny.toml").write_text("width = 5\nheight = 5\nagents = 3\nsteps = 4")
    Path("week/broken.toml").write_text("recording = 3")
    window.press("Ctrl+O")
    window.type("wek")
    window.press("Enter")
    assert "There is no such file" in window.text
    window.press("Backspace", "E", "K", "Enter", "Enter")
    window.until(lambda: "recording: should be text" in window.text)
    window.click(window.find("mine.toml"))
    window.until(lambda: "Mine" in window.text)
    window.press("Ctrl+O", "Ctrl+O")
    window.type('"week/tiny.toml"')
    window.press("Enter")
    window.until(lambda: "3 agents" in window.text)
    window.press("Ctrl+O")
    window.click(window.find("demo.vmtplay"))
    assert "24 agents" in window.text
