"""Asking "what if?" while presenting: predict, play, and before and after."""

from itertools import combinations

import numpy as np
import pytest

from tests.runs import record_scenario
from tests.video.films import painted, write_lesson
from vmt_cli.live import BundledScenarios
from vmt_view.marks import Line
from vmt_viewer.paint.charts import pixels_in
from vmt_viewer.video.film import Clip

pytestmark = pytest.mark.system

LAYERS = {"demand", "supply", "revenue"}
TAX_SCENES = (
    """caption = "The loss"
at = "end"
panel = "supply-demand"
layout = "diagram"
show = ["demand", "supply", "revenue"]
highlight = "revenue"
notes = [{ point = [4, 100], text = "A note" }]""",
    'title = "Your turn"',
)
SEA = 'recording = "sea"\n[runs.quota]\ntitle = "A quota"\nat = 30\nset = { quota = 2 }'


@pytest.fixture
def present(open_window):
    def present(*scenes, top='recording = "tax"', size=(1024, 768), window=None):
        window = window or open_window(scenarios=BundledScenarios(), size=size)
        before = window.app.lesson
        window.app.open_file(write_lesson(*scenes, top=top, name=f"{len(top)}.toml"))
        window.until(lambda: window.app.lesson is not before)
        window.press("End")
        window.wait(60)
        return window

    record_scenario("tax", "tax", steps=320)
    return present


def answer(window, *keys):
    screen = window.app.screen
    window.press("W", *keys, "Enter")
    window.until(lambda: window.app.screen is not screen)
    window.wait(60)


def turn(window, key="Space"):
    window.press(key)
    window.wait(60)


def layers(window):
    [(chart, _)] = window.app.canvas.charts
    return {mark.layer for mark in chart.marks}


def test_the_class_predicts_watches_and_compares_on_the_last_picture(present):
    talk = present(*TAX_SCENES)
    answer(talk, "↓")
    assert talk.view.caption == (
        "From day 9, buyers hand over the tax. "
        "What will happen to the price, and to the number sold?"
    )
    assert (talk.step, layers(talk) <= LAYERS, talk.world) == (160, True, None)
    assert not any(words in talk.text for words in ("A note", "difference", "As it was"))
    talk.press("PgDn")
    talk.wait(5)
    assert (talk.step, layers(talk), talk.view.reveal.highlighted) == (240, {*LAYERS, "tax"}, set())
    talk.wait(60)
    assert (talk.step, "difference" in talk.text) == (320, False)
    turn(talk, "→")
    assert talk.view.caption.startswith("It makes no difference who hands over the tax")
    assert "Deadweight loss 44 44" in talk.text
    talk.press("←")
    assert talk.step == 160
    talk.press("Z")
    assert (talk.app.screen is talk.app.lesson, "Your turn" in talk.text) == (True, True)


def test_steeper_demand_takes_one_row_and_shows_the_curve_as_it_was(present):
    talk = present(*TAX_SCENES)
    answer(talk, "↓", "↓", "→")
    assert "From day 9, demand is twice as steep. Also, there is a tax of 40" in talk.view.caption
    turn(talk)
    assert layers(talk) == {*LAYERS, "before"}


def test_the_buttons_explore_try_another_and_go_back_and_a_still_has_none(present):
    talk = present(*TAX_SCENES)
    answer(talk, *"80")
    turn(talk, "End")
    words = [text for text, _ in painted(talk.app.screen.still)[1].labels]
    assert ("Tax revenue" in words, "Save…" in words, "Save…" in talk.text) == (True, False, True)
    talk.click(talk.find("Explore both"))
    assert (talk.view.controls, talk.app.screen.runs.fork_comparison.fork_step) == (True, 160)
    talk.press("Enter")
    talk.click(talk.find("Try another"))
    assert talk.app.what_if.question.answer == ("tax", "80")
    talk.press("Esc")
    answer(talk, *"20")
    turn(talk, "End")
    assert f"Tax revenue 320 {9 * 20}" in talk.text
    talk.click(talk.find("Back to lesson"))
    assert "Your turn" in talk.text


def test_a_click_on_a_step_explains_the_trader_beside_the_table(present):
    talk = present(*TAX_SCENES)
    answer(talk, *"80")
    turn(talk, "End")
    [(chart, rect)] = talk.app.canvas.charts
    talk.click(pixels_in(chart, rect, np.array([(6.9, 132)]))[0])
    assert "value of 132" in talk.view.caption
    assert (layers(talk), "As it was" in talk.text) == ({*LAYERS, "tax", "selection"}, True)
    talk.press("Enter")
    assert talk.view.caption.startswith("Buyers pay ")


def test_the_form_counts_days_and_refuses_one_that_the_run_lacks(present):
    talk = present(*TAX_SCENES)
    talk.press("W", "1", "↑", "→")
    assert (talk.app.what_if.question.at, "From day" in talk.text) == (180, True)
    talk.press(*"17", "Enter")
    assert "Type a day from 1 to 16." in talk.text


def test_a_scene_of_two_runs_forks_its_own_and_no_chart_runs_ahead(present):
    record_scenario("commons", "sea", steps=250)
    charts = 'compare = "quota"\nat = "end"\npanel = "series"\nshow = ["harvested"]'
    talk = present(charts, 'panel = "winners"', top=SEA)
    answer(talk, "3")
    assert talk.view.caption.startswith("From step 31, a quota limits the total harvest to 3")
    talk.press("Space")
    talk.wait(5)
    drawn = {chart.y.title: chart.marks for chart, _ in talk.app.canvas.charts}
    ends = {np.nanmax(m.points[:, 0]) for m in drawn["stock"] if isinstance(m, Line)}
    assert (talk.step, max(ends)) == (140, 140)
    turn(talk)
    assert "still runs out" in talk.view.caption


def test_a_value_typed_in_one_lesson_is_not_kept_in_the_next(present):
    talk = present(*TAX_SCENES)
    answer(talk, *"80")
    top = 'recording = "tax"\n[runs.low]\nat = 160\nset = { tax = 10 }'
    present('compare = "low"\nat = "end"', top=top, window=talk)
    talk.press("W")
    assert talk.app.what_if.question.answer is None


@pytest.mark.parametrize("size", [(1024, 768), (1920, 1080), (800, 600)])
def test_no_words_of_a_beat_are_cut_or_overlap(present, size):
    talk = present(*TAX_SCENES, top='recording = "tax"\ntext_size = 1.2', size=size)
    answer(talk, "↓")
    for _ in range(3):
        labels = [(text, rect) for text, rect in talk.app.canvas.labels if text]
        assert all(talk.app.canvas.rect.contains(rect) for _, rect in labels)
        assert [text for text, _ in labels if text.endswith("…")] in ([], ["Save…"])
        inner = [(text, rect.inflate(-2, -rect.height // 3)) for text, rect in labels]
        assert not [(a, b) for (a, p), (b, q) in combinations(inner, 2) if p.colliderect(q)]
        turn(talk)


def test_a_clip_of_an_answer_keeps_its_table_for_the_end_and_then_holds_it(present):
    window = present(*TAX_SCENES)
    answer(window, "↓", "→")
    turn(window)
    turn(window)
    screen = window.app.screen
    clip = Clip.from_range(screen.runs, screen.view, (160, 320), seconds=12)
    has_table = [bool(painted(clip.still(at))[1].layout.table) for at in (0, 7.5, 8.5, 12)]
    assert has_table == [False, False, True, True]
