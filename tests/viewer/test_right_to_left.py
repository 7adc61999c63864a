"""Hebrew, Arabic and Persian are drawn in reading order, and with their letters joined."""

import io

import numpy as np
import pygame
import pytest
from matplotlib.figure import Figure

from vmt_assets.themes import DARK
from vmt_lessons.fonts import font_notices
from vmt_view.figures.text import prepare_text
from vmt_viewer.paint.canvas import Canvas, new_surface
from vmt_viewer.paint.fonts import Face, render_text
from vmt_viewer.paint.prose import typeset

FACE, WHITE = Face(None, 60), "#ffffff"
SHIN, LAMED, QOF, BEH = "ש", "ל", "ק", "ب"


def letters(ink):
    """Each separate shape in a picture, from left to right."""
    edges = np.flatnonzero(np.diff(np.r_[0, ink.any(axis=1), 0])).reshape(-1, 2)
    shapes = (ink[left:right] for left, right in edges)
    return [shape[:, shape.any(axis=0).argmax() :] for shape in shapes]


def shapes_in(image):
    return letters(pygame.surfarray.array_alpha(image) > 100)


def likeness(shape, other):
    size = np.maximum(shape.shape, other.shape)
    a, b = (np.pad(each, [(0, n) for n in size - each.shape]) for each in (shape, other))
    return (a & b).sum() / (a | b).sum()


def read(image, alphabet, face=FACE):
    """Read a picture from left to right, by comparing it with letters that pygame draws alone."""
    samples = {}
    for letter in alphabet:
        [(font, _)] = face.split_by_font(letter)
        [samples[letter]] = shapes_in(font.render(letter, True, WHITE))
    return "".join(
        max(samples, key=lambda letter: likeness(shape, samples[letter]))
        for shape in shapes_in(image)
    )


def rows_of(text, width=2000):
    """Typeset a caption, and read each of its lines from left to right."""
    canvas = Canvas(new_surface((1280, 720)), DARK)
    prose = typeset(canvas, text, (width, 2000), [60], WHITE)
    alphabet = set(text) - set(" \\")
    return [read(row.image, alphabet, canvas.face(60)) for row in prose.rows]


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        (f"{SHIN}{LAMED}{QOF}", [QOF, LAMED, SHIN]),
        (f"{SHIN} 120 {LAMED}", [LAMED, "120", SHIN]),
        (f"{SHIN} (HD) {LAMED}", [LAMED, "(HD)", SHIN]),
        (f"{SHIN} ({LAMED} {QOF})", ["(", QOF, LAMED, ")", SHIN]),
        (f"{SHIN}{LAMED} had 3 {QOF}", [LAMED, SHIN, "had3", QOF]),
        (f"had 3 {SHIN} 20 {QOF}", ["had3", SHIN, "20", QOF]),
        (f"{SHIN} → {QOF}", [SHIN, "→", QOF]),
    ],
)
def test_a_label_is_drawn_in_reading_order(text, seen):
    image = render_text(text, FACE, WHITE)
    assert read(image, set(text) - {" "}) == "".join(seen)
    assert image.get_width() == FACE.measure(text)


def test_arabic_letters_join_unless_a_persian_half_space_parts_them():
    assert len(shapes_in(render_text(BEH * 4, FACE, WHITE))) == 1
    assert len(shapes_in(render_text(f"{BEH * 2}\u200c{BEH * 2}", FACE, WHITE))) == 2


@pytest.mark.parametrize("pixels", [13, 24, 60])
def test_a_line_with_hebrew_has_the_same_baseline_as_any_other(pixels):
    def foot_below_middle(text):
        image = render_text(text, Face(None, pixels), WHITE)
        stem = pygame.surfarray.array_alpha(image)[: pixels // 2] > 100
        return np.flatnonzero(stem.any(axis=0))[-1] - image.get_height() / 2

    assert foot_below_middle(f"Hand {QOF}{LAMED}") == foot_below_middle("Hand")


def test_a_wrapped_paragraph_starts_on_its_first_line_and_keeps_its_direction():
    first, second = rows_of(f"{SHIN * 3} {LAMED * 3} had {QOF * 3}", width=450)
    assert (first, second) == (LAMED * 3 + SHIN * 3, QOF * 3 + "had")


def test_latin_names_do_not_turn_a_hebrew_caption_round_but_an_english_sentence_does():
    assert rows_of(f"{SHIN} 3 Ho Ha") == [f"HoHa3{SHIN}"]
    assert rows_of(f"{SHIN} had no 3") == [f"{SHIN}hadno3"]


def test_formulas_take_their_places_in_a_hebrew_line_and_still_run_left_to_right():
    [row] = rows_of(rf"{SHIN} \(40\) {LAMED} ({QOF} \(23\) )")
    assert row == "".join(["(", "23", QOF, ")", LAMED, "40", SHIN])


def test_a_figure_is_reordered_once_and_its_svg_stays_in_reading_order():
    figure, png, svg = Figure((6, 2), dpi=72), io.BytesIO(), io.StringIO()
    figure.text(0.1, 0.4, f"{SHIN}{LAMED} had 3 {QOF}", fontsize=60)
    prepare_text(figure)
    figure.savefig(png, format="png", transparent=True)
    image = pygame.image.load(io.BytesIO(png.getvalue()))
    assert read(image, f"{SHIN}{LAMED}{QOF}had3") == f"{LAMED}{SHIN}had3{QOF}"
    figure.savefig(svg, format="svg")
    assert f"{SHIN}{LAMED} had" in svg.getvalue()


def test_right_to_left_names_need_no_notice():
    assert font_notices("שרה سارة", None) == ()
