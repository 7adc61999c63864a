"""The diagrams of tariffs, externalities, monopoly and production, against what was recorded."""

import random

import numpy as np
import pytest

import vmt_playback as vmt
from tests.runs import record_scenario, run_program
from tests.sim.markets_by_hand import COSTS, VALUES, best_monopoly, lopsided_markets
from tests.view.test_markets import areas_of, drawn, market, marks_of, points_of
from vmt_assets.themes import LIGHT
from vmt_recorder.run.reader import open_reader
from vmt_recorder.testing import assert_goods_conserved
from vmt_view.catalogue import DIAGRAMS
from vmt_view.comparison import RunComparison
from vmt_view.diagram import Subject
from vmt_view.looks import Looks
from vmt_view.marks import Line, Points, Text, split_pieces
from vmt_view.plots import time_axis
from vmt_view.reveal import Reveal
from vmt_view.side_panel import draw_diagram
from vmt_view.summary import summarise_fork_files

SETTINGS = [
    {"tax": 40, "tax_on": "buyers"},
    {"tax": -20, "tax_on": "buyers"},
    {"tax": 10, "tax_on": "buyers", "price_floor": 115},
    {"external_cost": 48},
    {"external_cost": -30, "tax": 10},
    {"external_cost": -150, "auction.values": [90, 80, 70, 20, 10]},
    {"world_price": 49, "tariff": 32},
    {"world_price": 49, "tariff": 90},
    {"world_price": 140, "tariff": 10},
    {"monopoly": True},
    {"monopoly": True, "price_ceiling": 60},
    {"monopoly": True, "tax": 20, "tax_on": "buyers", "external_cost": 20},
    {"demand_slope": 2, "supply_slope": 0.5, "tax": 30},
    {"auction.costs": [[20, 60, 110], [25, 35, 140], 90], "tax": 15},
]


def with_layers(stem, step, *layers):
    with open_reader(stem) as run:
        subject = Subject(run, Looks(run), LIGHT, run.frame(step), named_layers=frozenset(layers))
        return DIAGRAMS["supply-demand"].draw(subject)


def series_at(stem, step):
    with vmt.open_run(stem) as run:
        return run.steps().set_index("step").loc[step]


def texts_of(drawing):
    return [mark.text for mark in drawing.charts[0].marks if isinstance(mark, Text)]


@pytest.mark.parametrize("keys", SETTINGS, ids=str)
def test_the_shading_and_the_equilibrium_agree_with_what_was_recorded(keys, tmp_path):
    stem = market(tmp_path / "run", steps=100, **keys)
    for step in (20, 40, 100):
        drawing, day = with_layers(stem, step, "damage", "sellers-surplus"), series_at(stem, step)
        areas = areas_of(drawing)
        shaded = [
            areas[n] for n in ("buyers-surplus", "sellers-surplus", "revenue", "loss", "damage")
        ]
        totals = day.buyers_surplus, day.sellers_surplus, day.tax_revenue, day.deadweight_loss
        assert shaded == pytest.approx(np.abs([*totals, day.get("external_damage", 0)]), abs=1e-5)
    ((units, price),) = points_of(drawing, "equilibrium", Points)
    paid = price + keys.get("tax", 0) * (keys.get("tax_on") == "buyers")
    assert (units, paid) == (day.units_sold, pytest.approx(day.buyers_price, rel=0.04))


def random_changes(rng, scale):
    """Changes at any step of a day, each of which replaces all the settings."""

    def maybe(low, high):
        return rng.choice(["none", round(rng.uniform(low, high) * scale, 4)])

    for step in sorted(rng.sample(range(1, 61), 8)):
        free = {"value_shift": maybe(-60, 60), "supply_slope": rng.choice([0.1, 1, 3])}
        closed = {
            "tax": maybe(-80, 80),
            "external_cost": maybe(-40, 40),
            "monopoly": rng.random() < 0.3,
        }
        closed |= {"price_floor": maybe(0, 90), "price_ceiling": maybe(90, 200)}
        world = {"world_price": round(rng.uniform(0, 200) * scale, 4), "tariff": maybe(0, 50)}
        lifted = dict.fromkeys([*closed, *world], "none")
        switches = {"tax_on": rng.choice(["buyers", "sellers"]), "trade": rng.random() < 0.9}
        yield {"step": step, "set": lifted | free | switches | rng.choice([closed, closed, world])}


@pytest.mark.parametrize(("values", "costs", "scale"), list(lopsided_markets(16, seed=8)))
def test_shading_is_true_or_unknown_under_any_mix_of_changes(values, costs, scale, tmp_path):
    changes = list(random_changes(random.Random(sum(values)), scale))
    keys = {"changes": changes, "auction.day": 5}
    stem = market(tmp_path / "run", [values[:3], *values[3:]], costs, **keys)
    assert_goods_conserved(stem)
    with vmt.open_run(stem) as run:
        steps = run.steps().set_index("step")
    for step in range(5, 61, 5):
        drawing, day = with_layers(stem, step, "sellers-surplus"), steps.loc[step]
        if "unknown" in (card := drawing.texts[1]).lines[0]:
            assert any(step - 4 < change["step"] <= step for change in changes), card
            continue
        areas = areas_of(drawing)
        shaded = [areas[name] for name in ("buyers-surplus", "sellers-surplus", "loss", "losses")]
        totals = day.buyers_surplus, day.sellers_surplus, day.deadweight_loss, 0
        assert shaded == pytest.approx(totals, abs=1e-4)


@pytest.mark.parametrize("keys", SETTINGS, ids=str)
def test_no_setting_raises_a_false_alarm_or_loses_goods(keys, tmp_path):
    stem = market(tmp_path / "run", steps=200, **keys)
    assert_goods_conserved(stem)
    assert run_program("vmt", "freeze", stem).returncode == 0


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("comparative-advantage", {"steps": 300}),
        ("commons", {"steps": 300, "effort": 0.1, "catch_tax": 0.8}),
        ("commons", {"steps": 300, "effort": 0.5, "catch_tax": 0.8}),
        ("commons", {"steps": 300, "effort": 2}),
        ("tariff", {"steps": 320, "world_price": 101}),
        ("tax", {"steps": 320, "tax": 300, "tax_on": "buyers", "changes": []}),
        ("monopoly", {"steps": 320, "cost_shift": 500}),
    ],
    ids=str,
)
def test_nor_does_an_economy_that_stands_still_for_a_good_reason(name, keys, tmp_path):
    record_scenario(name, tmp_path / "run", **keys)
    assert_goods_conserved(tmp_path / "run")
    result = run_program("vmt", "freeze", tmp_path / "run")
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize(("values", "costs", "scale"), list(lopsided_markets(12, seed=3)))
def test_theory_marks_a_monopolys_best_quantity(values, costs, scale, tmp_path):
    drawing = drawn(market(tmp_path / "run", values, costs, 20, monopoly=True), "supply-demand", 20)
    units = best_monopoly(values, costs)[1]
    assert points_of(drawing, "equilibrium", Points).tolist() == [[units, sorted(values)[-units]]]


def test_marginal_revenue_meets_marginal_cost_at_the_monopolys_quantity(tmp_path):
    drawing = drawn(market(tmp_path / "run", steps=100, monopoly=True), "supply-demand", 100)
    added = points_of(drawing, "marginal-revenue", Line)[::2, 1]
    assert added[:12].tolist() == [180 - 16 * n for n in range(12)]
    assert (added[6] > COSTS[6], added[7] < COSTS[7]) == (True, True)
    assert areas_of(drawing)["profit"] == pytest.approx(7 * VALUES[6] - sum(COSTS[:7]))
    assert {"Marginal revenue", "Marginal cost"} <= set(texts_of(drawing))


def test_a_tariff_has_its_imports_and_two_triangles(tmp_path):
    drawing = drawn(market(tmp_path / "run", world_price=49, tariff=32), "supply-demand", 60)
    assert points_of(drawing, "imports", Line).tolist() == [[8, 81], [13, 81]]
    pieces = (each.T for each in split_pieces(marks_of(drawing, "triangle")[0].points))
    sizes = [abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 for x, y in pieces]
    assert sizes == [sum(each - 49 for each in side if 49 < each < 81) for side in (COSTS, VALUES)]


def test_surpluses_are_unknown_on_a_day_whose_world_price_changes(tmp_path):
    changes = [{"step": 26, "set": {"world_price": 49}}]
    drawing = drawn(market(tmp_path / "run", changes=changes), "supply-demand", 40)
    assert not areas_of(drawing)
    assert "the world price or the external cost changed" in drawing.texts[-1].lines[0]


def test_elasticities_and_smooth_curves_follow_straight_lines(tmp_path):
    stem = market(tmp_path / "run", steps=20, demand_slope=2, supply_slope=0.5)
    drawing = with_layers(stem, 20, "smooth", "elasticity")
    # A curve that moves by s for each unit has the elasticity P / (Q × s), at 10 units for 100.5.
    assert {"Demand, elasticity 0.63", "Supply, elasticity 2.51"} <= set(texts_of(drawing))
    demand, supply = (mark.points for mark in marks_of(drawing, "smooth", Line))
    assert np.interp([0, 9.5], *demand.T).tolist() == [267, 115]
    assert np.interp([0, 9.5], *supply.T).tolist() == [59.5, 97.5]
    assert not marks_of(drawn(stem, "supply-demand", 20), "smooth")


@pytest.mark.parametrize(
    ("values", "costs", "quantities", "prices"),
    [
        ([100_000, *VALUES], COSTS, (0, 21), (0, 400)),
        ([*VALUES, *[1] * 500], COSTS, (0, 30), (0, 200)),
        ([1000 + v for v in VALUES], [1000 + c for c in COSTS], (0, 20), (1000, 1200)),
    ],
)
def test_the_axes_fit_the_part_that_matters(values, costs, quantities, prices, tmp_path):
    (chart,) = drawn(market(tmp_path / "run", values, costs, 100), "supply-demand", 100).charts
    assert (chart.x.limits, chart.y.limits) == (quantities, prices)


def test_a_lecturers_words_and_days_label_the_diagrams(tmp_path):
    record_scenario("minimum-wage", stem := tmp_path / "run", steps=320)
    drawing = drawn(stem, "supply-demand", 320)
    (chart,) = drawing.charts
    assert (chart.x.title, chart.y.title) == ("Jobs a day", "Wage, in dollars for 1 job")
    assert "Unemployment" in texts_of(drawing)
    assert {"Employers’ surplus", "Workers’ surplus"} <= {mark.label for mark in chart.legend}
    assert drawing.texts[0].lines[0].startswith("Unemployment of 6")
    with open_reader(stem) as run:
        axis = time_axis(run)
        days = [axis.clock.describe(step) for step in (1, 20, 21, 320)]
    assert (axis.title, days) == ("Day", ["Day 1", "Day 1", "Day 2", "Day 16"])


def test_two_unrelated_markets_stand_side_by_side(tmp_path):
    stems = market(tmp_path / "a"), market(tmp_path / "b", [90, 80], [10, 20], seed=5)
    with open_reader(stems[0]) as first, open_reader(stems[1]) as second:
        comparison = RunComparison.from_runs(first, second)
        subject = Subject(
            first,
            Looks(first, second),
            LIGHT,
            first.frame(60),
            comparison=comparison,
            other_frame=second.frame(60),
        )
        drawings = draw_diagram(DIAGRAMS["supply-demand"], subject, Reveal())
    assert not comparison.is_fork
    assert [points_of(each, "equilibrium", Points)[0, 0] for each in drawings] == [10, 2]


def test_the_frontier_shows_what_each_group_makes_and_consumes(tmp_path):
    record_scenario("comparative-advantage", stem := tmp_path / "run", steps=20)
    alone, trading = (drawn(stem, "frontier", step).charts for step in (10, 20))
    for before, after, (apples, fish) in zip(alone, trading, [(16, 8), (2, 7)], strict=True):
        was, now = (
            {m.layer: m.points for m in c.marks if isinstance(m, Line | Points)}
            for c in (before, after)
        )
        assert now["frontier"].tolist() == [[0, fish], [apples, 0]]
        reach = [(each["consumed"][0] / (apples, fish)).sum() for each in (was, now)]
        assert (reach[0], reach[1] > 1.2, "trade" in was) == (pytest.approx(1), True, False)
        assert now["before"].tolist() == was["consumed"].tolist() == was["made"].tolist()
        for point in (now["made"][0], now["consumed"][0]):
            assert np.interp(point[0], *now["trade"].T) == pytest.approx(point[1], abs=1e-6)


@pytest.mark.parametrize(
    ("name", "at", "settings", "words"),
    [
        ("tariff", 160, {"tariff": 0}, "tariff revenue is 0 instead of 160"),
        ("externality", 160, {"tax": 0}, "harm to bystanders is 480 instead of 336"),
        ("monopoly", 160, {"monopoly": False}, "the price is 101 instead of 132"),
        ("tax", 200, {"tax": 0, "world_price": 49}, "Imports are 13 instead of 0"),
        ("commons", 30, {"effort": 0.1, "catch_tax": 0.8}, "the treasury gains"),
    ],
)
def test_a_fork_counts_the_treasury_and_bystanders(name, at, settings, words, tmp_path):
    record_scenario(name, parent := tmp_path / "run", steps=250 if name == "commons" else 320)
    vmt.fork(parent, tmp_path / "fork", at=at, set=settings)
    assert words in summarise_fork_files(parent, tmp_path / "fork")


def test_a_figure_takes_a_scenario_and_the_layers_to_show(tmp_path):
    arguments = "figure", "monopoly", "supply-demand", "-o", "f.svg", "--force", "--show"
    run_program("vmt", *arguments, "demand,marginal-revenue", cwd=tmp_path, check=True)
    svg = (tmp_path / "f.svg").read_text(encoding="utf-8")
    assert ("Marginal revenue" in svg, "Marginal cost" in svg, "surplus" in svg) == (1, 0, 0)
    assert [path.name for path in tmp_path.iterdir()] == ["f.svg"]
    refused = run_program("vmt", *arguments, "demnd", cwd=tmp_path)
    assert (refused.returncode, "demand" in refused.stderr) == (2, True)
