from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from vmt_recorder.economics.preferences import Preference
from vmt_view.geometry import EdgeworthBox, indifference_curve
from vmt_view.markets.budgets import core_outline

FAMILIES = {
    Preference("cobb_douglas", 0.25, 0.75): lambda x: 20 * (30 / x) ** (1 / 3),
    Preference("perfect_substitutes", 1, 2): lambda x: 35 - x / 2,
    Preference("perfect_complements", 2, 1): lambda x: np.where(x > 10, 20, np.inf),
    Preference("ces", 0.5, 0.5, 0.5): lambda x: (30**0.5 + 20**0.5 - x**0.5) ** 2,
}
EXTREMES = [
    *FAMILIES,
    Preference("cobb_douglas", 0.1, 0.9, epsilon=0.01),
    Preference("cobb_douglas", 1.6, 0.4, epsilon=1),
    Preference("perfect_complements", 0.4, 0.6, epsilon=0.01),
    Preference("ces", 0.7, 0.3, -4, 0.01),
    Preference("ces", 0.3, 0.7, 0.85, 0.01),
]
SIZE = np.array((60, 50))
PIXEL = SIZE / 800


def along(line, count):
    """Return evenly spaced points of a line as it is drawn, with straight segments."""
    distances = np.r_[0, np.hypot(*np.diff(line, axis=0).T).cumsum()]
    places = np.linspace(0, distances[-1], count)
    return np.column_stack([np.interp(places, distances, column) for column in line.T])


def share_helping_both(box, point, margin):
    x, y = np.meshgrid(np.arange(0.125, 60, 0.25), np.arange(0.125, 50, 0.25))
    mine = box.first.utility(x, y) > box.first.utility(*point) + margin
    theirs = box.second.utility(60 - x, 50 - y) > box.second.utility(*SIZE - point) + margin
    return (mine & theirs).mean()


@pytest.mark.parametrize("preference", FAMILIES)
def test_indifference_curves_follow_their_closed_forms(preference):
    curve = indifference_curve(preference, (30, 20), (60, 50))
    is_straight = preference.family.startswith("perfect")
    x, y = (along(curve, 400) if is_straight else curve).T
    inside = (y > 0) & (y < 50) & (x > curve[0, 0] + 1e-9)
    assert inside.sum() > 40
    assert np.ptp(x[inside]) > 45
    assert y[inside] == pytest.approx(FAMILIES[preference](x[inside]), abs=1e-3)


@pytest.mark.parametrize("preference", EXTREMES)
def test_a_drawn_curve_is_within_a_pixel_of_the_true_one_from_edge_to_edge(preference):
    for bundle in product((0, 0.3, 7, 45, 60), (0, 1, 20, 50)):
        points = along(indifference_curve(preference, bundle, tuple(SIZE)), 500)
        level = preference.utility(*bundle)
        is_inside = (points > PIXEL).all(axis=1)
        assert (preference.utility(*(points + PIXEL).T) >= level).all(), bundle
        assert (preference.utility(*(points - PIXEL)[is_inside].T) <= level).all(), bundle
        assert min(points[0, 0], 50 - points[0, 1]) < 1e-6, bundle
        assert min(60 - points[-1, 0], points[-1, 1]) < 1e-6, bundle


def test_cobb_douglas_rates_of_substitution_are_equal_along_the_contract_curve():
    box = EdgeworthBox(
        Preference("cobb_douglas", 0.3, 0.7), Preference("cobb_douglas", 0.6, 0.4), (80, 50)
    )
    x, y = box.contract_curve()[0][2:-2].T
    assert 0.3 / 0.7 * y / x == pytest.approx(0.6 / 0.4 * (50 - y) / (80 - x), rel=1e-3)


@pytest.mark.parametrize(("first", "second"), list(product(FAMILIES, repeat=2)))
def test_no_trade_helps_both_on_the_contract_curve(first, second):
    box = EdgeworthBox(first, second, (60, 50))
    for edge in box.contract_curve():
        assert [share_helping_both(box, at, 1e-3) for at in along(edge, 13)[1:-1]] == [0] * 11


@pytest.mark.parametrize("first", EXTREMES)
def test_the_lens_holds_what_both_prefer_and_the_core_is_the_contract_curve_in_it(first):
    for second, point in product(EXTREMES, [(50, 8), (60, 0), (3, 40), (0, 20), (30, 25)]):
        box = EdgeworthBox(first, second, (60, 50))
        a, b = np.nan_to_num(box.lens(point)).T
        area = abs(np.dot(a, np.roll(b, 1)) - np.dot(b, np.roll(a, 1))) / 2
        expected = share_helping_both(box, point, 1e-9)
        assert area / 3000 == pytest.approx(expected, abs=0.01), (second, point)
        edge = box.contract_curve()[0]
        core, points = core_outline(box, point, edge), along(edge, 2000)
        inside = first.utility(*points.T) > first.utility(*point) + 1e-9
        inside &= second.utility(*(SIZE - points).clip(0).T) > second.utility(*SIZE - point) + 1e-9
        if inside.any():
            ends = core[~np.isnan(core[:, 0])][[0, -1]]
            assert (ends[0] < points[inside][0] + 0.01).all(), (second, point)
            assert (ends[1] > points[inside][-1] - 0.01).all(), (second, point)
            assert first.utility(*ends[0] + 0.01) >= first.utility(*point), (second, point)
            rest = SIZE - ends[1] + 0.01
            assert second.utility(*rest) >= second.utility(*SIZE - point), (second, point)


@pytest.mark.parametrize("first", EXTREMES)
def test_a_drawn_contract_curve_is_within_a_pixel_of_where_the_rates_cross(first):
    for second in EXTREMES:
        for edge in EdgeworthBox(first, second, (60, 50)).contract_curve():
            points = along(edge, 300)
            points = points[((points > PIXEL) & (points < SIZE - PIXEL)).all(axis=1)]
            above, below = (points + side * PIXEL * (-1, 1) for side in (1, -1))
            assert (first.rates(*above.T) >= second.rates(*(SIZE - above).T)).all(), second
            assert (first.rates(*below.T) <= second.rates(*(SIZE - below).T)).all(), second


def test_many_boxes_at_once_have_the_shapes_of_each_alone():
    alphas, widths, xs = np.array([[[0.2], [0.7]], [[60], [9]], [[50], [1]]])
    first = Preference("ces", alphas, 1 - alphas, -1 + 0 * alphas, 0.01 + 0 * alphas)
    second = Preference("cobb_douglas", 0.4, 0.6)
    together = EdgeworthBox(first, second, (widths, 50 + 0 * widths))
    for row, (alpha, width, x) in enumerate(zip(alphas.flat, widths.flat, xs.flat, strict=True)):
        own = replace(first, alpha=alpha, beta=1 - alpha, rho=-1, epsilon=0.01)
        alone = EdgeworthBox(own, second, (width, 50))
        assert together.lens((xs, 8 + 0 * xs))[row] == pytest.approx(alone.lens((x, 8)))
        assert together.contract_curve()[0][row] == pytest.approx(alone.contract_curve()[0])
