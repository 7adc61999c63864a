"""How a lesson's slides look, and when their words, notes and pictures arrive."""

import numpy as np
import pytest

from tests.runs import record_scenario
from tests.video.films import opened, pictured, shot_at, write_lesson
from tests.video.test_staging import last_picture, marks_in, words_in
from vmt_assets.palette import contrast_ratio
from vmt_assets.themes import DARK, LIGHT
from vmt_recorder import RecordingError
from vmt_view.world.agents import agent_icons

AUCTION = 'recording = "auction"'
CURVES = 'panel = "supply-demand"\nlayout = "diagram"\nshow = ["demand", "supply"]\n'


@pytest.fixture(scope="module")
def taxed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slides")
    record_scenario("tax", folder / "auction", steps=200)
    return folder


@pytest.fixture(autouse=True)
def in_its_folder(taxed, monkeypatch):
    monkeypatch.chdir(taxed)


@pytest.mark.parametrize("size", [(1920, 1080), (1024, 768)])
@pytest.mark.parametrize("layout", ["world", "both"])
def test_the_world_fills_its_share_of_a_slide(size, layout):
    picture = last_picture(CURVES, f'layout = "{layout}"', size=size, top=AUCTION)
    ground, share = picture.world.viewport.ground, picture.layout.world
    assert ground.width * ground.height > 0.8 * share.width * share.height
    assert picture.world.token_size > 0.022 * size[0]


def test_faces_show_who_traded_in_place_of_labels():
    picture = last_picture('at = "day 8"\nlayout = "world"', top=AUCTION)
    world = picture.world
    icons = agent_icons(world.looks, DARK, world.agents, np.full(40, 30))
    sad = [agent for agent, icon in enumerate(icons) if icon.sprite.endswith(":sad")]
    assert sad == [*range(10, 20), *range(30, 40)]
    assert "left out" not in words_in(picture)

    def face(row):
        x, y = map(round, world.position(row))
        return picture.canvas.surface.subsurface(x - 10, y + 2, 20, 14).copy().get_buffer().raw

    assert face(0) != face(19)


def test_a_slide_that_has_days_shows_no_step_and_no_seed():
    words = words_in(last_picture('at = "day 8 - 3"', top=AUCTION))
    assert "Day 8" in words
    assert not [each for each in words if "seed" in each or "Step" in each]


def test_buyers_and_sellers_have_the_colours_of_their_curves_whatever_they_are_called():
    words = {"auction.words": {"buyers": "shoppers", "sellers": "farmers"}}
    record_scenario("tax", "renamed", steps=2, changes=[], **words)
    picture = last_picture(CURVES, 'layout = "both"', top='recording = "renamed"')
    styles = picture.world.looks.styles(picture.world.agents)
    curves = [marks_in(picture, layer)[0].color for layer in ("demand", "supply")]
    assert [styles[0].color, styles[39].color] == curves


@pytest.mark.parametrize("theme", [DARK, LIGHT])
def test_a_persons_curve_in_the_box_has_their_colour_or_a_legible_shade_of_it(theme):
    top = f'scenario = "second-welfare-theorem"\nset = {{ steps = 20 }}\ntheme = "{theme.name}"'
    picture = last_picture('panel = "edgeworth"\nselect = ["Bob", "Ann"]', top=top)
    ann, bob = picture.world.looks.styles(picture.world.agents).tolist()
    for layer, style in (("first-curve", bob), ("second-curve", ann)):
        color = marks_in(picture, layer)[0].color
        own, drawn = (np.frombuffer(bytes.fromhex(c[1:]), np.uint8) for c in (style.color, color))
        assert drawn / drawn.max() == pytest.approx(own / own.max(), abs=0.02)
        assert contrast_ratio(color, theme.panel) >= 4.5


def test_the_axes_can_close_in_on_a_layer():
    scene = 'at = "day 10"\npanel = "supply-demand"\nshow = ["demand", "loss"]\n'
    [(chart, _)] = last_picture(scene + 'zoom_to = "Loss"', top=AUCTION).canvas.charts
    # The ninth and tenth sales have stopped, whose values and costs run from 86 to 116.
    assert 5 <= chart.x.start < 8 < 10 < chart.x.end <= 13
    assert 50 <= chart.y.start < 86 < 116 < chart.y.end <= 150
    with pytest.raises(RecordingError, match="zoom_to: the scene shows nothing of the layer tax"):
        last_picture(scene + 'zoom_to = "tax"', top=AUCTION)


def test_an_answer_and_its_notes_arrive_when_the_picture_is_complete():
    answer = 'question = "Which?"\nanswer = "This."\nto = "day 9"\nspeed = 1\n'
    note = 'notes = { point = [8, 100], text = "Here" }'
    with opened(write_lesson(CURVES + 'at = "day 8"', answer + note, top=AUCTION)) as lesson:
        start = lesson.scenes[2].start
        # Twenty steps take five seconds.
        shots = [shot_at(lesson, start + seconds) for seconds in (2.5, 4.9, 5.5)]
        assert lesson.scenes[2].seconds > 6
    assert [shot.view.clock.frame for shot in shots] == [170, 180, 180]
    assert [shot.view.caption for shot in shots] == ["Which?", "Which?", "This."]
    assert [shot.note_count for shot in shots] == [0, 0, 1]


def test_one_step_is_not_drawn_out_to_the_length_of_its_words():
    scene = f'from = 160\nto = 161\ncaption = "{"word " * 30}"\nnotes = {{ agent = 0, text = "A" }}'
    with opened(write_lesson(scene, top=AUCTION)) as lesson:
        shot = shot_at(lesson, 2)
        assert lesson.seconds > 10
    assert (shot.view.clock.position, shot.note_count) == (161, 1)


def test_a_question_is_never_asked_over_empty_axes_and_keeps_the_notes_that_were_there():
    note = 'notes = { point = [8, 100], text = "Here" }\n'
    asks = 'question = "Which?"\nanswer = "This."\n'
    scenes = CURVES + note, asks + note, asks + 'panel = "price"\nshow = "trades"'
    with opened(write_lesson(*scenes, top=AUCTION)) as lesson:
        same, other = (pictured(shot_at(lesson, lesson.scenes[n].end - 0.1)) for n in (1, 3))
    assert "Here" in words_in(same)
    assert {"demand", "supply"} == {mark.layer for mark in marks_in(other)}


@pytest.mark.parametrize(
    ("scene", "problem"),
    [
        ("speed = 2", "speed is for a scene that plays"),
        ("to = 9\nspeed = 2\nseconds = 3", "keep one"),
        ('at = "day 11"', "no step 220"),
        ('highlight = "second"', "no second selected agent"),
    ],
)
def test_a_scene_that_cannot_be_played_says_why(scene, problem):
    with pytest.raises(RecordingError, match=problem):
        last_picture(scene, top=AUCTION)
