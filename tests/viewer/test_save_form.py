"""The box that `V` opens: a picture, the diagram alone, or a clip."""

import re
from contextlib import ExitStack
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import pygame
import pytest
from PIL import Image

from tests.runs import record_scenario
from tests.video.films import opened, write_lesson
from vmt_recorder.run import RunFiles
from vmt_view.state.clip_range import ClipSpan
from vmt_view.state.view import ViewState

DIAGRAM, CLIP = ("V", "→"), ("V", "→", "→")
CURVES = 'panel = "supply-demand"\nlayout = "diagram"\nshow = ["demand", "supply"]'


@pytest.fixture(scope="module")
def market(tmp_path_factory):
    """Four days, of 20 steps each, of a market with an externality."""
    stem = tmp_path_factory.mktemp("market") / "market"
    record_scenario("externality", stem, steps=80)
    return stem


@pytest.fixture
def auction(open_window, market):
    window = open_window(market)
    window.press("End")
    return window


@pytest.fixture
def present(open_window, market):
    with ExitStack() as lessons:

        def present(scene, runs=""):
            path = write_lesson(scene, top=f"recording = '{market}'\n{runs}")
            window = open_window()
            window.app.present_lesson(lessons.enter_context(opened(path)))
            window.point((0, 0))
            return window

        yield present


def layers_in(path):
    groups = ElementTree.parse(path).iterfind(".//{*}g[@id]")
    return {each.get("id") for each in groups if not re.search(r"[_.]\d*", each.get("id"))}


def words_in(path):
    return [each.text for each in ElementTree.parse(path).iterfind(".//{*}text")]


def span(window):
    return window.app.saver.form.offer.clip.span()


def click(window, *texts):
    """Click the topmost label with each text."""
    for words in texts:
        labels = reversed(window.app.canvas.labels)
        window.click(next(rect.center for text, rect in labels if text == words))


def test_a_picture_is_a_slide_in_the_chosen_colours_and_replaces_nothing(window):
    Path("demo-step-0.png").write_text("mine")
    window.press("V", "↑", "→", "Enter")
    assert window.app.message == f"Saved {Path.cwd() / 'demo-step-0-2.png'}"
    assert Path("demo-step-0.png").read_text() == "mine"
    with Image.open("demo-step-0-2.png") as picture:
        assert (picture.size, picture.getpixel((2, 2))) == ((1920, 1080), (255, 255, 255))
    assert window.view.theme.name == "dark"


def test_the_mouse_alone_saves_a_slide_without_controls_or_a_request_to_select(window):
    click(window, "Agent")
    assert "Click an agent" in window.text
    button = next(each for each in window.app.canvas.regions if "(V)" in (each.tip or ""))
    window.click(button.rect.center)
    click(window, "SVG", "Window, 1000×640", "Save SVG")
    words = " ".join(words_in("demo-step-0.svg"))
    assert "Gains from trade" in words
    assert [each for each in ("Click", "What if?", "Find…") if each in words] == []


def test_a_slide_has_its_notes_and_words_even_before_they_have_come_in(present):
    notes = 'notes = [{ layer = "demand", text = "<b>Buyers</b>" }]'
    window = present(f"{CURVES}\nat = 40\ncaption = '$5 & $6'\n{notes}")
    assert "<b>Buyers</b>" not in window.text
    window.press("V", "↓", "→", "→", "↓", "→", "Enter")
    assert {"<b>Buyers</b>", "$5 & $6"} <= set(words_in("market-step-40.svg"))


def test_a_diagram_starts_with_the_layers_on_the_screen_and_takes_others(present):
    window = present(f"{CURVES}\nat = 40")
    window.press(*DIAGRAM, "↓", "→", "→", "Enter")
    assert layers_in("market-supply-demand-step-40.svg") == {"demand", "supply"}
    assert "Supply and demand, at day 2" in words_in("market-supply-demand-step-40.svg")
    window.press("V")
    assert "Tax revenue" not in window.text
    click(window, "Damage to bystanders", "Smooth curves", "Supply", "Save SVG")
    assert layers_in("market-supply-demand-step-40-2.svg") == {"demand", "damage", "smooth"}
    assert "<image" not in Path("market-supply-demand-step-40-2.svg").read_text("utf-8")


def test_keys_tick_layers_and_a_diagram_needs_one(present):
    window = present(f"{CURVES}\nat = 40")
    window.press(*DIAGRAM, "↓", "→", "↓", "↓", "↓", "Space", "↓", "↓", "Space", "Enter")
    assert "Tick at least one layer." in window.text
    window.press("Space", "Enter")
    assert Path("market-supply-demand-step-40.pdf").read_bytes().startswith(b"%PDF")


def test_layers_that_are_read_after_the_box_opens_join_it(auction):
    auction.app.screen.change(panel="price")
    auction.press(*DIAGRAM)
    assert "trades" in auction.app.saver.form.layers


def test_the_box_says_why_there_is_no_diagram_or_clip(present):
    window = present('title = "Week one"')
    window.press(*CLIP, "Enter")
    assert "only as a picture" in window.text
    window.press("Esc", "Esc", "V")
    assert "only as a picture" not in window.text
    assert [path.name for path in Path().iterdir()] == ["lesson.toml"]


def test_a_range_is_in_days_and_the_length_follows_it_until_it_is_typed(auction):
    auction.press(*CLIP)
    assert ("From day" in auction.text, span(auction)) == (True, ClipSpan(0, 80, 20))
    auction.press("↓", "2", "↓", "←")
    assert span(auction) == ClipSpan(21, 60, 9.75)
    auction.press("↓", "7", "↑", "→", "→")
    assert span(auction) == ClipSpan(21, 80, 7)


def test_a_loop_is_the_range_to_the_step(auction):
    auction.press("←", "L", "Shift+←", "L", "V")
    assert span(auction) == ClipSpan(69, 79, 2.5)


@pytest.mark.parametrize(
    ("rows_down", "typed", "message"),
    [
        (1, "5", "This run has days 1 to 4."),
        (2, "2.5", "This run has days 1 to 4."),
        (2, "soon", "This run has days 1 to 4."),
        (3, "0", "Type a length from 0.1 to 7,200 seconds."),
        (3, "nan", "Type a length from 0.1 to 7,200 seconds."),
        (4, r"\(\bta\)", r"\bta is unknown"),
    ],
)
def test_a_bad_value_gets_a_message_and_the_focus(auction, rows_down, typed, message):
    auction.press(*CLIP, *["↓"] * rows_down)
    field = auction.app.saver.form.focus
    auction.type(typed)
    auction.press("↓", "Enter")
    assert (message in auction.text, auction.app.saver.form.focus) == (True, field)
    assert list(Path().iterdir()) == []


def test_a_range_must_run_forwards(window):
    window.press(*CLIP, "↓", "9", "↓", "3", "Enter")
    assert "nothing to play from step 9 to step 3" in window.text


@pytest.mark.parametrize(
    ("steps", "wanted", "caption"),
    [
        ("from = 30\nto = 50\nseconds = 4", ClipSpan(30, 50, 4), "Look"),
        ("at = 40", ClipSpan(0, 40, 10), ""),
    ],
)
def test_a_scenes_clip_is_what_it_plays_or_else_leads_up_to_it_without_its_caption(
    present, steps, wanted, caption
):
    window = present(f'{steps}\ncaption = "Look"')
    window.press("V")
    assert (span(window), window.app.saver.form.caption) == (wanted, caption)


@pytest.mark.system
def test_a_forks_clip_starts_at_the_fork_and_its_diagram_shows_both_runs(present, market):
    window = present('run = "taxed"\nat = 80', "[runs.taxed]\nat = 40\nset = { tax = 30 }")
    window.press("V")
    assert span(window) == ClipSpan(40, 80, 10)
    fork = RunFiles.open(window.app.screen.run.path)
    window.app.open(RunFiles.open(market), lambda _: ViewState().at(80), fork)
    window.press(*DIAGRAM, "↓", "→", "→")
    assert span(window) == ClipSpan(40, 80, 10)
    window.press("Enter")
    assert "As it was" in words_in("market-supply-demand-step-80.svg")


def test_the_run_waits_under_the_box_and_keys_do_not_reach_it(window):
    window.press("Space", "V", "End", "W", "S")
    window.wait(1)
    assert (window.step, window.app.what_if.question) == (0, None)
    window.press("Esc")
    window.wait(1)
    assert window.step == 4


@pytest.mark.parametrize("size", [(800, 600), (1024, 768), (1920, 1080)])
def test_no_text_of_the_box_is_cut_or_covers_another(open_window, market, size):
    window = open_window(market, size=size)
    window.press("End", "V")
    for _ in range(3):
        labels = window.app.canvas.labels
        own = labels[[text for text, _ in labels].index("Save") :]
        assert [
            text for text, _ in own if "…" in text and "saved in" not in text and "/" not in text
        ] == []
        assert all(pygame.Rect((0, 0), size).contains(rect) for _, rect in own)
        assert [(a[0], b[0]) for a, b in combinations(own, 2) if a[1].colliderect(b[1])] == []
        window.press("→")
