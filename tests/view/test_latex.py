"""The LaTeX that lecturers type is accepted, and drawn as its spelled-out form is."""

import numpy as np
import pytest
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import MathTextParser

from vmt_view.formulas import check_formula, render_formula
from vmt_view.latex import to_mathtext


@pytest.mark.parametrize(
    ("typed", "mathtext"),
    [
        (r"x\ge0, x\le1", r"x\geq 0, x\leq 1"),
        (r"\left(x\right)\leftarrow y\geq1", r"\left(x\right)\leftarrow y\geq 1"),
        (r"\frac123", r"\dfrac{1}{2}3"),
        (r"\frac \alpha {\frac ab}", r"\dfrac{\alpha}{\dfrac{a}{b}}"),
        (r"\tfrac1{n+1}", r"\frac{1}{n+1}"),
        (r"\sqrt2\sqrt[3]x", r"\sqrt{2}\sqrt[3]{x}"),
        (r"a\implies b\iff c\to d", r"a\Rightarrow b\Leftrightarrow c\rightarrow d"),
        (r"\lvert x\rvert\left\lVert y\right\rVert", r"|x|\left\Vert y\right\Vert"),
        (r"\alpha\big(x\Bigr]", r"\alpha(x]"),
        (r"\displaystyle\sum\limits_i x", r"\sum_i x"),
        (r"\mathbb R\overline x\bm\beta", r"\mathbb{R}\overline{x}\boldsymbol{\beta}"),
        (r"\textit{ad valorem}", r"\mathit{ad\text{ }valorem}"),
        (r"\textrm{5\% of R\&D}", r"\text{5% of R&D}"),
        (r"5\% + 5% + $1", r"5\% + 5\% + \$1"),
        (r"a\not= b", r"a\neq b"),
    ],
)
def test_common_latex_is_drawn_as_its_plain_form(typed, mathtext):
    check_formula(typed)
    font = FontProperties(size=30, math_fontfamily="dejavusans")
    expected = MathTextParser("agg").parse(f"${mathtext}$", 72, font).image
    assert np.array_equal(render_formula(typed, 30)[0], expected)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        (r"\frac1", "check its braces"),
        (r"\frac{1}{2", "check its braces"),
        (r"\textit{a", "check its braces"),
        (r"\sqrt[3", "check its braces"),
        (r"x}", "check its braces"),
        (r"\lee", r"\\lee is unknown"),
    ],
)
def test_a_mistake_is_still_refused(typed, message):
    with pytest.raises(ValueError, match=message):
        check_formula(typed)


def test_right_to_left_words_in_a_formula_are_set_from_the_right():
    check_formula(r"\text{מחיר שוק} = 5")
    assert "מחיר שוק"[::-1] in to_mathtext(r"\text{מחיר שוק} = 5")
