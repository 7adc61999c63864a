import random

import numpy as np
import pytest

import vmt_playback as vmt
from tests.scripted_economy import record_script, sale
from tests.view.test_markets import drawn, marks_of, points_of
from vmt_recorder import Policy
from vmt_view.markets.theory import AuctionBook, Traders
from vmt_view.marks import Area, Card, Footnote, Line


def buy(agent, limit, quote=None, quantity=1, good="bread"):
    return vmt.OrderRecord(agent, good, "buy", limit, quote, quantity)


def sell(agent, limit, quote=None, quantity=1, good="bread"):
    return vmt.OrderRecord(agent, good, "sell", limit, quote, quantity)


def cards(stem, step):
    texts = drawn(stem, "supply-demand", step).texts
    return {each.title: (each.reading, *each.lines) for each in texts if isinstance(each, Card)}


def footnotes(drawing):
    return [each.text for each in drawing.texts if isinstance(each, Footnote)]


@pytest.fixture
def stem(tmp_path):
    return tmp_path / "run"


WAITING = [buy(1, 8, 4), buy(2, 3, 2), sell(4, 5, 7), sell(5, 9, 12)]
CONTINUOUS = [
    [],
    [buy(0, 10, 5), sell(3, 2), *WAITING],
    [sale(3, 0, "bread", 1, 5), *WAITING],
    WAITING,
    [buy(0, 1), *WAITING],
]


def test_a_filled_order_stays_on_the_curve_until_its_agent_has_a_new_one(stem):
    record_script(stem, CONTINUOUS)
    assert [cards(stem, n)["Theory"][0] for n in (1, 2, 3)] == ["2 sold at 5 to 8"] * 3
    assert cards(stem, 4)["Theory"][0] == "1 sold at 3 to 5"
    drawing = drawn(stem, "supply-demand", 3)
    filled = [m.points.tolist() for m in drawing.charts[0].marks if m.label == "A filled order"]
    assert filled == [[[0.5, 10]], [[0.5, 2]]]
    assert set(points_of(drawing, "buyers-surplus", Area)[:4, 1]) == {5, 10}
    assert set(points_of(drawing, "sellers-surplus", Area)[:4, 1]) == {2, 5}
    line = points_of(drawn(stem, "price", 3), "competitive", Line)
    assert set(line[np.isfinite(line[:, 1]), 1]) == {6.5}


def test_the_book_has_only_live_quotes_and_the_first_frame_shows_the_curves_to_come(stem):
    record_script(stem, CONTINUOUS)
    assert cards(stem, 1)["The book"] == ("Bid 5, ask 7", "3 bid for, and 2 offered")
    assert cards(stem, 3)["The book"] == ("Bid 4, ask 7", "2 bid for, and 2 offered")
    bids, asks = marks_of(drawn(stem, "supply-demand", 3), "book")
    assert (np.nanmax(bids.points[:, 1]), np.nanmin(asks.points[:, 1])) == (4, 7)
    later = marks_of(drawn(stem, "supply-demand", 0), "before")
    assert [each.label for each in later] == ["Demand later, at step 1", "Supply later, at step 1"]


def test_quotes_alone_give_a_book_and_no_theory(stem):
    record_script(stem, [[buy(0, None, 3, 10), buy(0, None, 4, 5), sell(1, None, 6)]])
    assert cards(stem, 0) == {
        "The book": ("Bid 4, ask 6", "15 bid for, and 1 offered"),
        "The latest trades": ("No trade", ""),
    }


@pytest.mark.parametrize("keeps_filled_orders", [False, True])
def test_a_period_adds_up_the_surplus_of_orders_for_several_units(stem, keeps_filled_orders):
    start = [buy(0, 10, quantity=2), buy(0, 6, quantity=3), sell(1, -2, quantity=4), sell(2, 7)]
    left = start if keeps_filled_orders else [buy(0, 6, quantity=2), sell(1, -2), sell(2, 7)]
    frames = [[], start, [sale(1, 0, "bread", 3, 12), *left], [buy(0, 9), sell(2, 7)]]
    record_script(stem, frames, markets=[vmt.Market("bread", "cash", period=2)])
    # Buyer 0 gains 2 × (10 − 4) + (6 − 4), seller 1 gains 3 × (4 + 2), and 6 + 2 is lost.
    assert cards(stem, 2) == {
        "Theory": ("4 sold at 6", "The greatest surplus is 40"),
        "Day 1": ("3 sold at a mean of 4", "Buyers 14, sellers 18, deadweight loss 8"),
    }
    assert drawn(stem, "supply-demand", 2).charts[0].y.start <= -2
    assert cards(stem, 3)["Theory"][0] == "1 sold at 7 to 9"


def test_a_trade_with_no_recorded_limit_leaves_the_curves_but_no_surplus(stem):
    frames = [[], [buy(0, 9), sell(1, 2), sale(4, 5, "bread", 1, 3)]]
    record_script(stem, frames, markets=[vmt.Market("bread", "cash", period=1)])
    assert "unknown" in cards(stem, 1)["Day 1"][1]
    assert not marks_of(drawn(stem, "supply-demand", 1), "buyers-surplus")


def test_each_market_has_a_chart_and_those_left_out_are_named(stem):
    prices = {"ale": 2, "bread": 50, "coal": -7, "dye": 0, "eggs": 1}
    frame = []
    for good, price in prices.items():
        frame += [buy(0, price, good=good), sell(1, price, good=good), sale(1, 0, good, 1, price)]
    record_script(stem, [[], frame])
    curves, over_time = drawn(stem, "supply-demand", 1), drawn(stem, "price", 1)
    assert [chart.reading.split()[-1] for chart in curves.charts] == ["2", "50", "−7"]
    assert footnotes(curves) == ["Left out: the markets for dye and eggs."]
    assert footnotes(over_time) == ["Left out: the market for eggs."]
    for chart, (good, price) in zip(over_time.charts, [*prices.items()][:4], strict=True):
        assert (chart.title, chart.y.log) == (f"Price, in cash for 1 {good}", False)
        assert chart.marks[-1].points.tolist() == [[1, price]]
        assert chart.y.start <= price <= chart.y.end
    titles = {chart.title: chart.reading for chart in drawn(stem, "economy", 1).charts}
    assert titles["Price, in cash for 1 bread"] == "50"


@pytest.mark.parametrize(("paid", "is_log"), [(3, True), (0, False)])
def test_barter_has_a_log_axis_unless_that_would_hide_a_price(stem, paid, is_log):
    record_script(stem, [[], [sale(0, 1, "salt", 1, each, "tea") for each in (paid, 9)]])
    [chart] = drawn(stem, "price", 1).charts
    assert (chart.y.log, chart.marks[-1].points[:, 1].tolist()) == (is_log, [paid, 9])


@pytest.mark.parametrize(
    ("order", "message"),
    [
        (vmt.OrderRecord(0, "bread", "bid", 1), "'buy' or 'sell', not 'bid'"),
        (buy(77, 1), "one living agent"),
        (buy(0, "cheap"), "limit must be a number"),
        (buy(0, 1, quantity=-1), "not negative"),
        (buy(0, None), "needs a finite limit or quote"),
    ],
)
def test_an_invalid_order_is_an_omission_and_the_others_are_kept(stem, order, message):
    with vmt.open_run(record_script(stem, [[], [order, sell(1, 4), sell(1, 4)]])) as run:
        assert message in " ".join(run.omissions)
        attributes = [agent.attributes for agent in run.frame(1).agents[:2]]
        assert attributes == [{}, {"bread.cost": 4, "bread.supply": 2}]


def test_the_equilibrium_of_orders_for_several_units_is_that_of_their_single_units():
    rng = random.Random(0)
    for _ in range(200):
        sides = [
            [(rng.randint(-5, 9), rng.randint(1, 4)) for _ in range(rng.randint(1, 5))]
            for _ in range(2)
        ]
        values, costs = (sorted(p for p, units in side for _ in range(units)) for side in sides)
        pairs = [(v, c) for v, c in zip(values[::-1], costs, strict=False) if v >= c]
        clears = [
            p
            for p in range(-5, 10)
            if sum(v > p for v in values) <= len(pairs) <= sum(v >= p for v in values)
            and sum(c < p for c in costs) <= len(pairs) <= sum(c <= p for c in costs)
        ]
        book = AuctionBook(
            *(
                Traders.keenest_first(
                    name, np.arange(len(side)), *np.array(side, float).T, np.zeros(9)
                )
                for name, side in zip(("buy", "sell"), sides, strict=True)
            )
        )
        assert book.clearing(0)[:3] == (len(pairs), min(clears), max(clears))
        assert book.surplus(book.clearing(0), Policy()) == sum(v - c for v, c in pairs)
