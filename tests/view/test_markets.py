"""The diagrams of markets, against the recorded trades and theory that the tests work out."""

import sqlite3
from collections import defaultdict
from contextlib import closing

import numpy as np
import pytest

from tests.runs import advance, debug_of, playback_of, record_scenario, simulation
from tests.sim.markets_by_hand import COSTS, VALUES, greatest_surplus, random_markets, theory
from tests.view.drawn import charts_of
from vmt_assets.themes import LIGHT
from vmt_recorder import record
from vmt_recorder.run.reader import open_reader
from vmt_view.catalogue import DIAGRAMS
from vmt_view.diagram import NothingToDrawError, Subject
from vmt_view.looks import Looks
from vmt_view.marks import Area, Line, Points, split_pieces


def drawn(stem, name, step, agents=()):
    with open_reader(stem) as run:
        return DIAGRAMS[name].draw(Subject(run, Looks(run), LIGHT, run.frame(step), agents))


def marks_of(drawing, layer, kind=object):
    return [m for m in drawing.charts[0].marks if m.layer == layer and isinstance(m, kind)]


def points_of(drawing, layer, kind=object):
    points = np.vstack([mark.points for mark in marks_of(drawing, layer, kind)])
    return points[np.isfinite(points).all(axis=1)]


def areas_of(drawing):
    """By layer, with the shoelace formula."""
    areas = defaultdict(float)
    for mark in drawing.charts[0].marks:
        for x, y in (piece.T for piece in split_pieces(mark.points) if isinstance(mark, Area)):
            areas[mark.layer] += abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    return areas


def market(stem, values=VALUES, costs=COSTS, steps=60, **keys):
    keys = {"changes": [], "auction.values": values, "auction.costs": costs, **keys}
    record_scenario("tax", stem, steps=steps, **keys)
    return stem


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"tax": 40},
        {"tax": -25},
        {"price_ceiling": 70},
        {"price_floor": 130, "tax": 10},
        {"auction.traders": "unconstrained"},
        {"auction.traders": "zero_intelligence", "changes": [{"step": 23, "set": {"tax": 30}}]},
    ],
)
def test_every_shaded_area_is_what_the_recorded_trades_and_taxes_come_to(keys, tmp_path):
    stem, worths = market(tmp_path / "run", **keys), VALUES + COSTS
    sales = """SELECT agent1_id, agent2_id, quantity_from_agent1, (
        SELECT total(quantity * ((kind = 'tax') - (kind = 'subsidy'))) FROM transfers f
        WHERE f.step = t.step AND agent2_id IN (giver_id, receiver_id)
    ) FROM trades t WHERE step BETWEEN ? AND ? ORDER BY id"""
    for first, step in ((1, 0), (1, 20), (21, 21), (21, 26), (21, 40), (41, 60)):
        with closing(sqlite3.connect(debug_of(stem))) as connection:
            rows = connection.execute(sales, (first, step)).fetchall()
            series = dict(
                connection.execute("SELECT name, value FROM metrics WHERE step = ?", [step])
            )
        buyers = [worths[buyer] - price for buyer, _, price, _ in rows]
        sellers = [price - tax - worths[seller] for _, seller, price, tax in rows]
        revenue = sum(tax for *_, tax in rows)
        areas = areas_of(drawing := drawn(stem, "supply-demand", step))
        assert areas["buyers-surplus"] == pytest.approx(sum(n for n in buyers if n > 0))
        assert areas["sellers-surplus"] == pytest.approx(sum(n for n in sellers if n > 0))
        assert areas["losses"] == pytest.approx(-sum(n for n in buyers + sellers if n < 0))
        assert areas["revenue"] == pytest.approx(abs(revenue))
        assert areas["loss"] == pytest.approx(860 - sum(buyers + sellers) - revenue)
        assert points_of(drawing, "trades")[:, 1].tolist() == [price for _, _, price, _ in rows]
        is_over = step in (20, 40, 60)
        assert marks_of(drawing, "loss", Area)[0].label == (
            "Deadweight loss" if is_over else "Not gained so far"
        )
        assert not is_over or series["deadweight_loss"] == pytest.approx(areas["loss"])


def test_the_equilibrium_and_the_competitive_price_are_those_of_theory(tmp_path):
    for number, (values, costs, _) in enumerate(random_markets(8, seed=2)):
        tax = round(0.1 * max(values), 1)
        changes = [{"step": 21, "set": {"tax": tax}}]
        stem = market(tmp_path / str(number), values, costs, 30, changes=changes)
        line = points_of(drawn(stem, "price", 30), "competitive", Line)
        for step, due in ((20, 0), (21, tax)):
            units, low, high, surplus = theory(values, costs, due)
            drawing = drawn(stem, "supply-demand", step)
            assert points_of(drawing, "equilibrium", Points)[0] == pytest.approx(
                (units, (low + high) / 2)
            )
            assert np.interp(step + 0.5, *line.T) == pytest.approx((low + high) / 2)
            lost = round(greatest_surplus(values, costs) - surplus, 6)
            assert (" is lost" in drawing.texts[0].lines[0]) == (lost > 0)


def test_a_ceiling_shows_its_shortage(tmp_path):
    drawing = drawn(market(tmp_path / "run", price_ceiling=70), "supply-demand", 60)
    assert marks_of(drawing, "shortage")[0].points.tolist() == [[7, 70], [14, 70]]
    assert drawing.texts[0].reading == "7 sold at 70"
    assert drawing.texts[0].lines == (
        "A shortage of 7; the greatest surplus is 860, and at least 90 is lost",
    )


def test_a_market_in_which_nobody_can_gain_shows_no_equilibrium_and_no_area(tmp_path):
    drawing = drawn(stem := market(tmp_path / "run", [10, 20], [30, 40]), "supply-demand", 60)
    assert (marks_of(drawing, "equilibrium"), sum(areas_of(drawing).values())) == ([], 0)
    assert [card.reading for card in drawing.texts] == ["No trade", "No trade"]
    assert marks_of(drawn(stem, "price", 60), "competitive") == []


def test_either_file_alone_gives_the_same_areas_and_a_day_seen_in_part_none(tmp_path):
    whole = areas_of(drawn(stem := market(tmp_path / "run", tax=40), "supply-demand", 55))
    for keep in (playback_of, debug_of):
        (alone := keep(tmp_path / keep.__name__)).write_bytes(keep(stem).read_bytes())
        assert areas_of(drawn(alone, "supply-demand", 55)) == whole
    with record(advance(simulation("tax"), 5), tmp_path / "late") as late:
        advance(late, 20)
    with pytest.raises(NothingToDrawError, match="steps of this day are not recorded"):
        drawn(tmp_path / "late", "supply-demand", 20)
    assert drawn(tmp_path / "late", "supply-demand", 25).texts[1].title == "Day 2 so far"


@pytest.mark.parametrize("keys", [{}, {"tax": 0.5}, {"price_ceiling": 1.2}, {"tax": -0.3}])
def test_the_curves_of_preferences_predict_what_an_auctioneer_does(keys, tmp_path):
    record_scenario("market", tmp_path / "run", steps=30, exchange="auctioneer", **keys)
    drawing = drawn(tmp_path / "run", "supply-demand", 30)
    (sold, price), areas = points_of(drawing, "trades")[-1], areas_of(drawing)
    assert points_of(drawing, "equilibrium", Points)[0] == pytest.approx((sold, price), rel=0.003)
    assert areas["revenue"] == pytest.approx(abs(keys.get("tax", 0)) * sold, rel=0.003)
    assert (areas["loss"] > 1) == bool(keys)
    if keys.get("tax", 0) > 0:
        record_scenario("market", tmp_path / "free", steps=0)
        free = areas_of(drawn(tmp_path / "free", "supply-demand", 0))
        assert sum(areas.values()) == pytest.approx(sum(free.values()), rel=0.005)


def test_the_competitive_price_of_barter_is_that_of_the_endowments(tmp_path):
    record_scenario("market", tmp_path / "run", steps=40)
    agents = [(a.utility_function.alpha, a.home_inventory) for a in simulation("market").agents]
    price = sum(a * held["fish"] for a, held in agents) / sum(
        (1 - a) * held["apples"] for a, held in agents
    )
    assert points_of(drawn(tmp_path / "run", "price", 40), "competitive")[:, 1] == pytest.approx(
        price, rel=1e-3
    )
    wealth = np.array([price * held["apples"] + held["fish"] for _, held in agents])
    gini = abs(wealth - wealth[:, None]).mean() / (2 * wealth.mean())
    assert drawn(tmp_path / "run", "lorenz", 0).title.endswith(f"wealth in fish (Gini {gini:.2f})")
    assert f"Gini is {gini:.2f}" in drawn(tmp_path / "run", "distribution", 0).texts[1].text


def test_the_box_has_tangents_a_core_and_the_competitive_allocation_of_the_latest_start(tmp_path):
    record_scenario("SWT", stem := tmp_path / "run", steps=40)
    box = drawn(stem, "edgeworth", 0, (0, 1))
    assert points_of(box, "competitive")[0] == pytest.approx((58.8, 76.3), abs=0.06)
    assert np.polyfit(*points_of(box, "budget-line").T, 1) == pytest.approx(
        (-0.864, 127.1), rel=0.002
    )
    slopes = [
        np.polyfit(*piece.T, 1)[0] for piece in split_pieces(marks_of(box, "tangents")[0].points)
    ]
    assert slopes == pytest.approx([-0.4 / 0.6 * 45 / 95, -0.6 / 0.4 * 55 / 5], rel=0.003)
    x, y = points_of(box, "core").T
    assert 0.4 / 0.6 * y / x == pytest.approx(0.6 / 0.4 * (100 - y) / (100 - x), rel=0.01)
    assert x[0] ** 0.4 * y[0] ** 0.6 == pytest.approx(95**0.4 * 45**0.6, rel=0.002)
    assert (100 - x[-1]) ** 0.6 * (100 - y[-1]) ** 0.4 == pytest.approx(5**0.6 * 55**0.4, rel=0.005)
    end = points_of(drawn(stem, "edgeworth", 40, (0, 1)), "allocation")[0]
    for step in (20, 25, 40):
        box = drawn(stem, "edgeworth", step, (0, 1))
        assert points_of(box, "competitive")[0] == pytest.approx(end, abs=0.1)
        legend = {mark.label: mark for mark in box.charts[0].legend}
        assert legend["Not by their trade"].is_dashed
        assert not legend["Contract curve"].is_dashed
    curves = drawn(stem, "curves", 0, (0,))
    assert points_of(curves, "competitive")[0] == pytest.approx((58.8, 76.3), abs=0.06)


@pytest.mark.parametrize(
    "keys",
    [
        {"changes": [], **{f"groups.{n}.preferences": "perfect_substitutes" for n in (0, 1)}},
        {"changes": [], "groups.1.preferences": "perfect_substitutes"},
        {"changes": [{"step": 20, "set": {"tax": -0.2}}]},
    ],
)
def test_theory_and_the_auctioneer_agree_where_demand_jumps(keys, tmp_path):
    record_scenario("SWT", stem := tmp_path / "run", steps=60, **keys)
    drawing = drawn(stem, "supply-demand", 60)
    made = points_of(drawing, "trades")[-1]
    assert points_of(drawing, "equilibrium", Points)[0] == pytest.approx(made, rel=0.005)
    if not keys["changes"]:
        box = drawn(stem, "edgeworth", 60, (0, 1))
        assert points_of(box, "competitive") == pytest.approx(points_of(box, "allocation"), abs=0.1)


def test_theory_says_when_it_is_of_a_closed_market_or_under_a_policy(tmp_path):
    changes = [{"step": 21, "set": {"trade": False, "price_ceiling": 70}}]
    stem = market(tmp_path / "run", changes=changes)
    titles = [drawn(stem, "supply-demand", step).texts[0].title for step in (20, 40)]
    assert titles == ["Theory", "Theory, if trade were open"]
    labels = [
        marks_of(drawn(stem, "price", step), "competitive", Line)[0].label for step in (20, 40)
    ]
    assert labels == ["Competitive price", "Theory’s price, under the policy"]


def test_a_taxed_box_says_why_it_has_no_path(tmp_path):
    record_scenario("edgeworth", tmp_path / "run", steps=20, tax=0.5)
    assert "resizes the box" in drawn(tmp_path / "run", "edgeworth", 20, (0, 1)).texts[-1].text


def test_resources_are_plotted_unless_a_series_is_the_very_same(tmp_path):
    record_scenario("commons", tmp_path / "sea", steps=10)
    with record(simulation("HDL", trade=False), tmp_path / "other") as sim:
        sim.register_metric("stock", lambda host: host.steps)
        advance(sim, 10)
    sea, other = (charts_of(tmp_path / name, "economy") for name in ("sea", "other"))
    assert ("stock" in sea, "Resources" in sea) == (True, False)
    assert {"stock", "Resources"} <= other.keys()
