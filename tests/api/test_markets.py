import math
from dataclasses import asdict

import pytest

import vmt_playback as vmt
from tests.runs import simulation
from vmt_assets.themes import LIGHT
from vmt_recorder.analysis import find_freezes
from vmt_recorder.economics.market import read_markets
from vmt_recorder.hosts.reader_factory import create_reader
from vmt_recorder.run import open_reader
from vmt_recorder.run.old_metadata import markets_from_scenario
from vmt_view.catalogue import DIAGRAMS
from vmt_view.diagram import Subject
from vmt_view.looks import Looks

WILLING_TO_PAY = {0: 10, 1: 8, 2: 3}
UNIT_COST = {3: 2, 4: 5, 5: 9}


class Bakery:
    """In each round of two steps, the keenest pairs trade at 6.5. A ban begins at step 5."""

    def __init__(self):
        self.steps = 0

    def step(self):
        self.steps += 1


class BakeryAdapter(vmt.HostAdapter):
    def metadata(self):
        market = vmt.Market(
            "bread",
            "cash",
            period=2,
            period_name="round",
            value_attribute="willing_to_pay",
            cost_attribute="unit_cost",
            policies={5: vmt.Policy(ceiling=1)},
        )
        return {"markets": [market], "goods": ["cash", "salt", "bread"]}

    def agents(self):
        sides = {"willing_to_pay": WILLING_TO_PAY, "unit_cost": UNIT_COST}
        return [
            vmt.PlaybackAgentState(agent, agent, 0, attributes={name: limit})
            for name, limits in sides.items()
            for agent, limit in limits.items()
        ]

    def trades(self):
        if not 0 < self.host.steps < 5:
            return []
        buyer = (self.host.steps - 1) % 2
        amounts = {"quantity_from_agent1": 6.5, "quantity_from_agent2": 1}
        return [vmt.TradeRecord(0, buyer, buyer + 3, "cash", "bread", **amounts)]


@pytest.fixture
def bakery(tmp_path):
    with vmt.record(Bakery(), tmp_path / "bakery", adapter=BakeryAdapter) as recorded:
        for _ in range(40):
            recorded.step()
    return tmp_path / "bakery"


def cards_at(stem, step):
    with open_reader(stem) as run:
        subject = Subject(run, Looks(run), LIGHT, run.frame(step))
        drawing = DIAGRAMS["supply-demand"].draw(subject)
    return drawing.charts[0], {card.title: (card.reading, *card.lines) for card in drawing.texts}


def test_an_adapters_market_gets_supply_and_demand_in_its_own_words(bakery):
    chart, cards = cards_at(bakery, 4)
    assert chart.x.title == "Bread per round"
    assert cards["Theory"] == ("2 sold at 5 to 8", "The greatest surplus is 11")
    assert cards["Round 2"] == (
        "2 sold at a mean of 6.50",
        "Buyers 5, sellers 6, deadweight loss 0",
    )


def test_an_adapters_policy_is_drawn_and_explains_a_halt_in_trade(bakery):
    assert cards_at(bakery, 6)[1]["Theory"][1].startswith("A shortage of 3")
    summaries = [finding.summary for finding in find_freezes(bakery)]
    assert "nobody trades under a ceiling of 1" in summaries


def test_prices_are_in_the_markets_money_whatever_the_order_of_the_goods(bakery):
    with vmt.open_run(bakery) as run:
        assert set(run.trades().price) == set(run.steps().price.dropna()) == {6.5}
        assert dict(run.query("SELECT step, price FROM steps").dropna().values)[1] == 6.5


@pytest.mark.parametrize(
    "name",
    [
        "gains-from-trade",
        "supply-and-demand",
        "tax",
        "price-ceiling",
        "second-welfare-theorem",
        "commons",
    ],
)
def test_an_older_file_gets_the_market_that_its_scenario_now_declares(name):
    metadata = create_reader(simulation(name), None).metadata()
    [declared] = read_markets(metadata["markets"])
    [derived] = markets_from_scenario(metadata | {"goods": list(metadata["goods"])})
    assert asdict(derived) | {"policies": None} == asdict(declared) | {"policies": None}
    steps = range(metadata["scenario"]["steps"] + 1)
    assert [*map(derived.policy_at, steps)] == [*map(declared.policy_at, steps)]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"money": "bread"}, "must differ"),
        ({"money": None}, "money must be text"),
        ({"period": 0}, "above 0"),
        ({"period": 2.5}, "whole number"),
        ({"value_attribute": "value"}, "both value_attribute and cost_attribute"),
        ({"policies": [vmt.Policy(tax=1)]}, "keys are steps"),
        ({"policies": {3: {"tax": 1}}}, "must be a Policy"),
    ],
)
def test_an_impossible_market_is_refused_with_the_field_at_fault(fields, message):
    with pytest.raises(vmt.RecordingError, match=message):
        vmt.Market(**{"good": "bread", "money": "cash"} | fields)


@pytest.mark.parametrize("setting", [{"tax": math.nan}, {"floor": "low"}, {"trade_limit": 0}])
def test_a_policy_takes_only_usable_numbers(setting):
    with pytest.raises(vmt.RecordingError, match=next(iter(setting))):
        vmt.Policy(**setting)


def test_malformed_markets_in_a_file_are_skipped_and_the_rest_are_kept():
    policies = [{"step": 4, "tax": "high", "ceiling": 9}, {"step": -1, "tax": 5}, 7]
    usable = {"good": "tea", "money": "cash", "policies": policies, "from_a_later_format": 1}
    [market] = read_markets([3, {"good": "tea"}, usable | {"period": "long"}, usable])
    assert (market.policy_at(3), market.policy_at(4)) == (vmt.Policy(), vmt.Policy(ceiling=9))
    assert read_markets("all of them") == []
