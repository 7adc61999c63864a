"""Axes and colour scales follow the data: zero, debt, outliers and infinities flatten nothing."""

import numpy as np
import pytest

from vmt_view.fitted_axes import fit_axis
from vmt_view.scales import LEVEL_COUNT, NumericScale

WEALTH = [*[1] * 45, *[300] * 45, *(1000 * 1.668**n for n in range(1, 10))]


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        (WEALTH, "1 10 100 1,000 10k 100k"),
        ([0, *WEALTH], "0 1 10 100 1,000 10k 100k"),
        ([-40, *WEALTH], "−10 −1 0 1 10 100 1,000 10k 100k"),
        ([-each for each in WEALTH], "−100k −10k −1,000 −100 −10 −1 0"),
        ([-1e-13, np.inf, np.nan, *WEALTH], "0 1 10 100 1,000 10k 100k"),
        ([0, *(each * 1e-7 for each in WEALTH)], "0 1e-7 1e-6 1e-5 0.0001 0.001 0.01"),
        ([1e9, 2e9, 4e9], "1B 1.5B 2B 2.5B 3B 3.5B 4B"),
        ([0, 0, 0, 0, 30, 40], "0 5 10 15 20 25 30 35 40"),
    ],
)
def test_an_axis_fitted_to_values_has_round_ticks(values, labels):
    ticks = fit_axis(np.array(values, float)).ticks(9)
    assert " ".join(text for _, text in ticks) == labels.replace("e-", "e−")


def test_a_log_axis_with_debt_gives_each_decade_the_same_length():
    axis = fit_axis(np.array([-100, *WEALTH]))
    places = axis.fraction(np.array([-100, -10, -1, 0, 1, 10, 100, 1e3, 1e4, 1e5]))
    assert places == pytest.approx(np.linspace(0, 1, 10))
    assert [text for _, text in axis.ticks(3)] == ["0", "1,000"]


@pytest.mark.parametrize("odd", [0, -5, -1e9, 1e-15, 1e15, np.inf, -np.inf, np.nan])
@pytest.mark.parametrize("usual", [WEALTH, range(100, 200), np.linspace(1.0001, 1.0005, 100)])
def test_one_odd_value_does_not_give_the_others_one_colour(usual, odd):
    values = np.array([odd, *usual], float)
    levels = NumericScale.covering(values).levels(values)
    assert levels[1:].max() < LEVEL_COUNT
    assert levels[60] - levels[1] >= 5
