"""Any utility function of two goods gets curves and a box, checked here against closed forms."""

import math

import numpy as np
import pytest

import vmt_playback
from tests.formats.independent_reader import read_by_index, utility_table
from tests.runs import debug_of, playback_of
from tests.view.drawn import points_of
from vmt_recorder import HostAdapter, PlaybackAgentState, RecordingComparator, record


def quasilinear(weight):
    return lambda tea, cash: weight * math.log(tea) + cash


def sated(tea, cash):
    return -((tea - 4) ** 2) - (cash - 3) ** 2


class Pair:
    def __init__(self, tastes, bundles=((8, 2), (2, 8)), growth=1):
        self.families, self.bundles, self.growth = list(tastes), np.array(bundles, float), growth
        self.steps = 0

    def step(self):
        self.steps += 1
        self.bundles *= self.growth


class PairAdapter(HostAdapter):
    def metadata(self):
        return {"goods": ["tea", "cash"]}

    def steps_taken(self):
        return self.host.steps

    def agents(self):
        return [
            PlaybackAgentState(n, n, 0, {"tea": tea, "cash": cash}, utility_function=taste)
            for n, (taste, (tea, cash)) in enumerate(
                zip(self.host.families, self.host.bundles, strict=True)
            )
        ]


def recorded(stem, pair, steps=1):
    with record(pair, stem, adapter=PairAdapter):
        for _ in range(steps):
            pair.step()
    return stem


def drawn(stem, diagram, layer, **options):
    return points_of(vmt_playback.figure(stem, diagram, **options).axes[0], layer)


@pytest.mark.parametrize("lone", [False, True])
def test_the_box_of_quasilinear_tastes_has_an_upright_contract_curve(tmp_path, lone):
    ann, bob = quasilinear(3), quasilinear(6)
    stem = recorded(tmp_path / "r", Pair([ann, bob]))
    if lone:
        playback_of(stem).unlink()
    tea, cash = drawn(stem, "edgeworth", "contract-curve").T
    inner = (cash > 0.05) & (cash < 9.95)
    # The rates 3 / x and 6 / (10 − x) are equal at x = 10 / 3.
    assert tea[inner] == pytest.approx(np.full(inner.sum(), 10 / 3), abs=0.1)
    assert np.ptp(cash[inner]) > 8
    for point in drawn(stem, "edgeworth", "first-curve"):
        assert ann(*point) == pytest.approx(ann(8, 2), abs=0.02)
    lens = drawn(stem, "edgeworth", "lens")
    gains = np.array([(ann(*p) - ann(8, 2), bob(*(10 - p)) - bob(2, 8)) for p in lens])
    # The outline follows one of the two curves, except where the box cuts it off.
    inner = ((lens > 0.05) & (lens < 9.95)).all(axis=1)
    assert gains[inner].min(axis=1) == pytest.approx(np.zeros(inner.sum()), abs=0.05)
    assert gains.min() > -0.05
    assert gains.max() > 3


def test_a_bliss_point_has_a_circle_round_it(tmp_path):
    stem = recorded(tmp_path / "r", Pair([sated, sated], [(6, 3), (1, 1)]))
    for layer in ("curve", "preferred"):
        circle = drawn(stem, "curves", layer, agents=[0]) - (4, 3)
        assert np.hypot(*circle.T) == pytest.approx(np.full(len(circle), 2), abs=0.03)
        assert np.ptp(circle, axis=0) == pytest.approx((4, 4), abs=0.05)


def test_samples_follow_a_change_of_taste_and_growing_holdings(tmp_path):
    pair = Pair([quasilinear(3), quasilinear(6)], growth=2)
    with record(pair, tmp_path / "r", adapter=PairAdapter):
        for step in range(1, 11):
            pair.families[0] = quasilinear(3 if step < 5 else 2000)
            pair.step()
    for step, weight in ((2, 3), (10, 2000)):
        taste, held = quasilinear(weight), (8 * 2**step, 2 * 2**step)
        curve = drawn(tmp_path / "r", "curves", "curve", agents=[0], step=step)
        curve = curve[curve[:, 0] > held[0] / 10]
        assert [taste(*p) for p in curve] == pytest.approx([taste(*held)] * len(curve), rel=0.002)


def test_the_file_holds_numbers_that_a_stranger_can_read(tmp_path):
    stem = recorded(tmp_path / "r", Pair([sated, quasilinear(2)]))
    metadata, frames = read_by_index(playback_of(stem).read_bytes())
    first, second, table = utility_table(metadata, frames[1]["agents"][0])
    assert table[20][30] == pytest.approx(sated(first[20], second[30]), rel=1e-6)
    assert frames[1]["agents"][0]["utility"] == sated(8, 2)


def test_a_run_that_goes_on_later_is_the_same_run(tmp_path):
    whole = recorded(tmp_path / "whole", Pair([sated, sated], growth=1.3), steps=6)
    pair = Pair([sated, sated], growth=1.3)
    parts = recorded(tmp_path / "parts", pair, steps=3)
    with record(pair, parts, adapter=PairAdapter, mode="append"):
        for _ in range(3):
            pair.step()
    assert RecordingComparator.compare(whole, parts).identical


def test_a_taste_that_keeps_changing_is_not_stored_over_and_over(tmp_path):
    pair = Pair([sated, sated])
    with record(pair, tmp_path / "r", adapter=PairAdapter):
        for step in range(60):
            pair.families[0] = quasilinear(step + 1)
            pair.step()
    table = 48 * 48 * 4 * 4 / 3
    assert (
        max(path(tmp_path / "r").stat().st_size for path in (playback_of, debug_of)) < 120 * table
    )


def test_a_function_that_gives_no_number_is_named_and_draws_nothing(vmt, tmp_path):
    stem = recorded(tmp_path / "r", Pair([lambda tea: 1, sated]))
    with vmt_playback.open_run(stem) as run:
        assert "gives no number for two amounts" in run.omissions[0]
    status, _, said = vmt("figure", stem, "edgeworth", "-o", "box.svg")
    assert (status, "nor samples" in said) == (2, True)
