"""The shipped lessons: all that they say is true of their runs, and all of it can be seen."""

import re
from itertools import combinations, pairwise

import pygame
import pytest

from tests.course import barter_claims, market_claims
from tests.course.facts import Telling
from tests.video.films import opened, pictured, pixels
from vmt_assets.themes import THEMES
from vmt_lessons.course import cover_path, shipped_lessons
from vmt_viewer.lessons.shots import Shot

pytestmark = pytest.mark.system

CLAIMS = vars(barter_claims) | vars(market_claims)
COLORS = r"\b(white|black|gr[ae]y|red|orange|yellow|green|blue|pink|purple|dark|light)\b"


@pytest.fixture(scope="module", params=shipped_lessons())
def lesson(request):
    with opened(shipped_lessons()[request.param]) as lesson:
        yield lesson


def test_all_that_a_lesson_says_is_true_of_its_runs(lesson):
    telling = Telling(lesson)
    CLAIMS[lesson.path.stem.replace("-", "_")](telling.says)
    assert not telling.unchecked
    assert not lesson.notices()


def test_a_lesson_asks_a_question_lasts_one_to_two_minutes_and_leaves_time_to_read(lesson):
    assert 60 <= lesson.seconds <= 120
    assert any(scene.staging.asks for scene in lesson.scenes)
    for scene in lesson.scenes:
        notes = " ".join(callout.note.text for callout in scene.callouts)
        assert len(scene.words + notes) / scene.seconds < 17
        assert not re.search(COLORS, f"{scene.words} {notes}", re.IGNORECASE)
    assert all(cover_path(lesson.path, theme).is_file() for theme in THEMES.values())


@pytest.mark.parametrize("size", [(1920, 1080), (1024, 768)])
def test_no_words_are_cut_or_overlap_and_no_two_scenes_in_a_row_end_alike(lesson, size):
    endings = {}
    for scene in lesson.scenes:
        picture = pictured(Shot.last_frame(scene), size)
        canvas, labels = picture.canvas, picture.canvas.labels
        said = " ".join(text for text, _ in labels)
        for words in (scene.words, *(callout.note.text for callout in scene.callouts)):
            assert " ".join(words.split()) in said
        assert "…" not in said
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
