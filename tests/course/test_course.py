"""The shipped lessons: all that they say is true of their runs, and all of it can be seen."""

import re
from dataclasses import replace
from itertools import combinations, pairwise
from types import SimpleNamespace

import pygame
import pytest

from tests.course import barter_claims, market_claims
from tests.course.facts import Telling
from tests.video.films import opened, pictured, pixels
from vmt_assets.themes import DARK, LIGHT, THEMES
from vmt_cli.recording import record_scenario, scenario_destination
from vmt_lessons.course import cover_path, shipped_lessons
from vmt_lessons.lesson import open_lesson
from vmt_sim import load_scenario
from vmt_viewer.lessons.shots import Shot

pytestmark = pytest.mark.system

CLAIMS = vars(barter_claims) | vars(market_claims)
COLORS = r"\b(white|black|gr[ae]y|red|orange|yellow|green|blue|pink|purple|dark|light)\b"


@pytest.fixture(scope="module", params=shipped_lessons())
def lesson(request):
    with opened(shipped_lessons()[request.param]) as lesson:
        yield lesson


class InProcessScenarios:
    """Records a lesson's scenarios with another seed, and without the delay of a subprocess."""

    def __init__(self, seed):
        self._seed = seed

    def record(self, name, settings, stem):
        scenario = load_scenario(name, {**settings, "seed": self._seed})
        record_scenario(scenario, scenario_destination(scenario, stem, level="SUMMARY"))
        return SimpleNamespace(finished=True, error=None, stop=lambda: None)


def _check_claims(lesson):
    telling = Telling(lesson)
    CLAIMS[lesson.path.stem.replace("-", "_")](telling.says)
    assert not telling.unchecked


def test_all_that_a_lesson_says_is_true_of_its_runs(lesson):
    _check_claims(lesson)
    assert not lesson.notices()
    assert lesson.runs.main.metadata["seed"] == 1


@pytest.mark.parametrize("name", shipped_lessons())
def test_a_lesson_makes_its_point_at_nine_seeds_in_ten(name):
    """Seed 1 is that of the test above. A wrong number fails at once, at any seed."""
    failures = {}
    for seed in range(2, 11):
        with open_lesson(shipped_lessons()[name], InProcessScenarios(seed)) as lesson:
            try:
                _check_claims(lesson)
            except AssertionError as error:
                failures[seed] = error
    assert len(failures) <= 1, failures


def test_a_lesson_goes_from_a_case_and_people_trading_to_an_answer_and_a_what_if(lesson):
    first, second, *_, last = lesson.scenes
    assert 100 <= lesson.seconds <= 160
    assert first.card.subtitle.endswith("?")
    assert second.view.panel is None
    assert "What if" in last.card.subtitle
    questions = [pair for pair in pairwise(lesson.scenes) if pair[0].staging.asks]
    assert questions
    assert all(question.number == answer.number for question, answer in questions)


def test_a_lesson_leaves_time_to_read_and_names_no_colour_and_no_utility(lesson):
    for scene in lesson.scenes:
        notes = " ".join(callout.note.text for callout in scene.callouts)
        assert len(scene.words + notes) / (scene.seconds - scene.words_start) < 17
        assert "utility" not in f"{scene.words} {notes} {scene.view.panel}".lower()
        assert not re.search(COLORS, f"{scene.words} {notes}", re.IGNORECASE)
    assert all(cover_path(lesson.path, theme).is_file() for theme in THEMES.values())


@pytest.mark.parametrize(("size", "theme"), [((1920, 1080), DARK), ((1024, 768), LIGHT)])
def test_no_words_are_cut_or_overlap_and_no_two_scenes_in_a_row_end_alike(lesson, size, theme):
    endings = {}
    for scene in (replace(each, view=replace(each.view, theme=theme)) for each in lesson.scenes):
        picture = pictured(Shot.last_frame(scene), size)
        canvas, labels = picture.canvas, picture.canvas.labels
        said = " ".join(text for text, _ in labels)
        for words in (scene.words, *(callout.note.text for callout in scene.callouts)):
            assert " ".join(words.split()) in said
        assert "…" not in said
        assert "seed" not in said
        assert not (scene.run.market.period and re.search(r"\bstep\b", said, re.IGNORECASE))
        assert all(canvas.rect.contains(rect) for _, rect in labels)
        # A line's box is taller than its letters.
        inked = [(text, rect.inflate(0, -rect.height // 3)) for text, rect in labels]
        assert not [(a, b) for (a, r), (b, s) in combinations(inked, 2) if r.colliderect(s)]
        if not scene.card:
            assert not [rect for _, rect in labels if _straddles(rect, picture.layout.caption)]
            assert not [
                text for text, at in labels if any(map(at.collidepoint, _faces(picture, scene)))
            ]
        middle = canvas.surface.subsurface(0, size[1] // 10, size[0], size[1] * 7 // 10)
        endings[scene.number] = pixels(pygame.transform.smoothscale(middle, (320, 180))).astype(int)
    for number, (one, other) in enumerate(pairwise(endings.values()), 2):
        assert (abs(one - other).max(axis=2) > 24).mean() > 0.015, number


def _straddles(rect, band):
    return rect.top < band.top - 2 and rect.centery > band.top - rect.height // 3


def _faces(picture, scene):
    world = picture.world
    return [world.position(world.row_of(agent)) for agent in scene.view.selection] if world else []
