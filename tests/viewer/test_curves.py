from itertools import product

import numpy as np
import pytest

from vmt_recorder.economics.preferences import Preference
from vmt_view.geometry import EdgeworthBox, indifference_curve

FAMILIES = {
    Preference("cobb_douglas", 0.25, 0.75): lambda x: 20 * (30 / x) ** (1 / 3),
    Preference("perfect_substitutes", 1, 2): lambda x: 35 - x / 2,
    Preference("perfect_complements", 2, 1): lambda x: np.where(x > 10, 20, np.inf),
    Preference("ces", 0.5, 0.5, 0.5): lambda x: (30**0.5 + 20**0.5 - x**0.5) ** 2,
}


@pytest.mark.parametrize("preference", FAMILIES)
def test_indifference_curves_follow_their_closed_forms(preference):
    x, y = indifference_curve(preference, (30, 20), (60, 50)).T
    inside = (y > 0) & (y < 50)
    assert inside.sum() > 50
    assert y[inside] == pytest.approx(FAMILIES[preference](x[inside]), abs=1e-3)


def test_cobb_douglas_rates_of_substitution_are_equal_along_the_contract_curve():
    box = EdgeworthBox(
        Preference("cobb_douglas", 0.3, 0.7), Preference("cobb_douglas", 0.6, 0.4), (80, 50)
    )
    x, y = box.contract_curve()[0][2:-2].T
    assert 0.3 / 0.7 * y / x == pytest.approx(0.6 / 0.4 * (50 - y) / (80 - x), rel=1e-3)


@pytest.mark.parametrize(("first", "second"), list(product(FAMILIES, repeat=2)))
def test_no_trade_helps_both_on_the_contract_curve_and_all_in_the_lens_do(first, second):
    box = EdgeworthBox(first, second, (60, 50))
    x, y = np.meshgrid(np.linspace(0, 60, 241), np.linspace(0, 50, 201))

    def share_helping_both(a, b, margin):
        mine = first.utility(x, y) > first.utility(a, b) + margin
        theirs = second.utility(60 - x, 50 - y) > second.utility(60 - a, 50 - b) + margin
        return (mine & theirs).mean()

    for edge in box.contract_curve():
        assert [share_helping_both(a, b, 1e-3) for a, b in edge[5:-5:15]] == [0] * 11
    a, b = box.lens((50, 8)).T
    area = abs(np.dot(a, np.roll(b, 1)) - np.dot(b, np.roll(a, 1))) / 2
    assert area / 3000 == pytest.approx(share_helping_both(50, 8, 1e-9), abs=0.01)
