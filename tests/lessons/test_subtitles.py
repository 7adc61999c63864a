"""Formulas as plain text, sentence breaks, and the length and timing of subtitles."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vmt_lessons.sound import Sound
from vmt_lessons.speech import split_sentences, to_plain_text, to_spoken_english
from vmt_lessons.subtitle_layout import to_subtitles
from vmt_lessons.webvtt import format_webvtt

LONG = (
    "When the tax is raised to forty coins a unit, buyers pay more than before, "
    "and sellers keep less than they did when the market was free."
)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"q=\frac{a}{2b}", "q = a/(2b)"),
        (r"\frac{a+b}{2} \geq x^{\alpha}", "(a+b)/2 ≥ x^α"),
        (r"2\frac{1}{2}", "2 1/2"),
        (r"2\frac{a}{b}", "2(a/b)"),
        (r"\frac12x", "(1/2)x"),
        (r"\frac{\frac{a}{b}}{c}", "(a/b)/c"),
        (r"\frac{a}{\tfrac{b}{c}}", "a/(b/c)"),
        (r"\frac{1}{(a+b)(c+d)}", "1/((a+b)(c+d))"),
        (r"\frac{1}{(1+r)^t}", "1/(1+r)^t"),
        (r"\left(\frac{a}{b}\right)^2", "(a/b)²"),
        (r"\frac{\partial U}{\partial x}", "∂U/∂x"),
        (r"\frac{\text{total cost}}{\text{output}}", "(total cost)/output"),
        (r"\sqrt{a+b}", "√(a+b)"),
        (r"\sqrt{a}b", "(√a)b"),
        (r"\sqrt[3]{2x}", "∛(2x)"),
        (r"2\sqrt[n]{3}", "2(3^(1/n))"),
        (r"e^{rt}", "e^(rt)"),
        (r"x^ay^{1-a}", "x^a y^(1−a)"),
        (r"p_xx+p_{t+1}+q_1^*", "p_x x+p_(t+1)+q₁*"),
        (r"\bar{x}", "x\N{COMBINING MACRON}"),
        (r"\ln x\ge0 \text{ if } \lvert x\rvert\ne1", "ln x ≥ 0 if |x| ≠ 1"),
        (r"\big(5% \times $1{,}000\big)", "(5%×$1,000)"),
        (r"\left(x", r"\left(x"),
    ],
)
def test_a_formula_keeps_its_meaning_as_plain_text(source, text):
    assert to_plain_text(rf"$5 is \({source}\).") == f"$5 is {text}."


def combine(parts):
    """Formulas made of two others, as pairs of LaTeX and a Python expression."""
    forms = [
        (r"\frac{<a>}{<b>}", "(<a>)/(<b>)"),
        (r"\frac{<a>}{<b>}y", "(<a>)/(<b>)*y"),
        (r"x\frac{<a>}{<b>}", "x*(<a>)/(<b>)"),
        (r"<a>+<b>", "<a>+<b>"),
        (r"\left(<a>\right)\left(<b>\right)", "(<a>)*(<b>)"),
        (r"\sqrt{<a>}y", "(<a>)**0.5*y"),
        (r"\sqrt[n]{<a>}", "(<a>)**(1/n)"),
        (r"x^{<a>}y", "x**(<a>)*y"),
        (r"\left(<a>\right)^{n}", "(<a>)**n"),
    ]
    return st.builds(
        lambda form, a, b: [form[i].replace("<a>", a[i]).replace("<b>", b[i]) for i in (0, 1)],
        st.sampled_from(forms),
        parts,
        parts,
    )


class Root:
    """It makes `root ** x` the square root of x, which binds as tightly as a radical sign."""

    def __pow__(self, value):
        return value**0.5


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    st.recursive(st.sampled_from([("x", "x"), ("y", "y"), ("xy", "x*y")]), combine, max_leaves=5)
)
def test_the_plain_text_of_a_formula_has_the_same_value(formula):
    source, expression = formula
    text = to_plain_text(rf"\({source}\)").replace(" ", "")
    # Factors side by side bind more tightly than a slash does, so a/2b would be read either way.
    assert not re.search(r"/[xyn][xyn(√]", text)
    python = re.sub(r"(?<=[xyn)])(?=[xyn(√])", "*", text).replace("^", "**").replace("√", "root**")
    values = {"x": 1.1, "y": 0.7, "n": 3, "root": Root()}
    assert eval(python, values) == pytest.approx(eval(expression, values))


@pytest.mark.parametrize(
    "sentences",
    [
        ["The U.S. economy grew.", "It is approx. 3.5 times as big."],
        ["See Fig. 2 and Eq. 3.", "St. Louis is next."],
        ["J. M. Keynes wrote it.", "Prof. Smith did not."],
        ["This slope is the MRS.", "Bob’s is higher."],
        ["Wait... what now?", "Well… nothing."],
        ["At 1.99, e.g. here.", "“Why?”", "The price is p.", "So it goes."],
        [r"It is approx. \(5\).", r"\(n! \cdot 2. B\) is big."],
        ["لماذا؟", "لأن السعر يرتفع."],
    ],
)
def test_sentences_end_only_where_a_reader_would_end_them(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


def test_a_line_break_or_a_chinese_full_stop_ends_a_sentence_without_a_space():
    assert split_sentences("价格上升。需求下降。\nOne\nTwo") == [
        "价格上升。",
        "需求下降。",
        "One",
        "Two",
    ]


def test_a_long_sentence_is_split_between_its_clauses():
    assert [each.replace("\n", " ") for each in to_subtitles(f"Look. {LONG}")] == [
        "Look.",
        "When the tax is raised to forty coins a unit, buyers pay more than before,",
        "and sellers keep less than they did when the market was free.",
    ]


@pytest.mark.parametrize(
    ("text", "whole"),
    [
        (r"The market clears \(D(p) = S(p)\) here at last, too", "D(p) = S(p)"),
        ("All of this is seen in Fig. 2 of the first chapter", "Fig. 2"),
    ],
)
def test_a_line_does_not_end_inside_a_formula_or_after_an_abbreviation(text, whole):
    [subtitle] = to_subtitles(text)
    assert "\n" in subtitle
    assert whole in subtitle


def test_chinese_lines_have_half_as_many_letters():
    lines = "\n".join(to_subtitles("价格上升" * 20)).split("\n")
    assert "".join(lines) == "价格上升" * 20
    assert max(map(len, lines)) <= 21


def test_a_hebrew_line_that_starts_with_a_latin_word_is_marked_as_right_to_left():
    [subtitle] = to_subtitles("אחד שתיים שלוש ארבע חמש, Smith שש שבע שמונה תשע")
    assert subtitle == "אחד שתיים שלוש ארבע חמש,\n\u200fSmith שש שבע שמונה תשע"


PIECES = [*"a .,?\n。价{}^_$-=5", "word ", "It is. ", "x" * 50, r"\(", r"\)", r"\frac", r"\sqrt["]


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join))
def test_any_text_fits_in_two_short_lines_and_loses_nothing(text):
    subtitles = [each.split("\n") for each in to_subtitles(text)]
    assert all(len(lines) <= 2 for lines in subtitles)
    lines = [line for each in subtitles for line in each]
    assert all(0 < len(line) <= 42 for line in lines)
    plain = "".join(map(to_plain_text, text.splitlines()))
    assert "".join("".join(lines).split()) == "".join(plain.split())
    assert "\n" not in to_spoken_english(text)


def times(*scenes):
    found = re.findall(r"00:00:(\S+) --> 00:00:(\S+)", format_webvtt(scenes))
    return [float(time) for cue in found for time in cue]


def test_the_parts_of_a_caption_share_all_the_scenes_that_show_it():
    scenes = (
        SimpleNamespace(words=LONG, words_start=0, sounds=(), start=at, end=at + 6.75)
        for at in (0, 6.75)
    )
    # The parts have 74 and 61 letters.
    assert times(*scenes) == pytest.approx([0, 7.4, 7.4, 13.5])


def test_the_parts_of_a_spoken_sentence_follow_the_voice_and_not_the_pause_after_it():
    sound = Sound(Path("a.wav"), 13.5, LONG, 1)
    scene = SimpleNamespace(words="Shown", sounds=(sound,), start=10, end=50)
    assert times(scene) == pytest.approx([11, 18.4, 18.4, 50])
