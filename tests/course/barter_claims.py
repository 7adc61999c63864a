"""Each scene of the lessons on producers, barter and the commons: its numbers, and its claims."""

import numpy as np
import pytest

from tests.course.facts import about, alpha, bundle, gain, helpful_swaps, rate


def near(value):
    """A rate or a small amount, which a slide gives to two or three digits."""
    return pytest.approx(value, rel=0.03, abs=0.006)


def comparative_advantage(says):
    now = says("absolute advantage", 16, 8, 2, 7)
    assert [now.agents()[note.agent].kind for note in now.notes] == ["lowlanders", "islanders"]
    alone = [bundle(now.agents()[n]) for n in (0, 11)]
    assert not says("Will they want to trade?").trades()
    now = says("They do", lambda now: [near(now.prices()[0])])
    price, traders = now.prices()[0], now.agents().values()
    made = {(a.kind, a.attributes["made.apples"], a.attributes["made.fish"]) for a in traders}
    assert made == {("lowlanders", 16, 0), ("islanders", 0, 7)}
    says("production possibility frontier")
    says("opportunity cost")
    says("A lowlander:", 0.5, 3.5, 0.29, 2, 8, 16, 0.5)
    says("does best to specialise", near(price))
    assert 0.5 < price < 3.5
    says("make alone?")
    low, island = (bundle(now.agents()[n]) for n in (0, 11))
    says("beyond its own frontier", near((low - alone[0])[1]), near((island - alone[1])[0]))
    assert min(low @ (1 / 16, 1 / 8), island @ (1 / 2, 1 / 7)) > 1.2
    assert [low[0], island[1]] == [near(alone[0][0]), near(alone[1][1])]


def gains_from_trade(says):
    assert not says("like a mix", 3, 3).trades()
    now = says("piles up", lambda now: [*bundle(now.agents()[0]), *bundle(now.agents()[23])[::-1]])
    for agent in now.agents().values():
        assert (bundle(agent) > 3).tolist() == [agent.kind == "growers", agent.kind == "fishers"]
    assert [now.agents()[note.agent].kind for note in now.notes] == ["growers", "fishers"]
    pair = says("must the other lose?").selected()
    before = [number for agent in pair for number in (*bundle(agent), near(rate(agent)))]
    now, rates = (
        says("Both gain", lambda now: (*np.abs(now.swap()[0]), *before)),
        [*map(rate, pair)],
    )
    assert min(rates) < now.prices()[0] < max(rates)
    now = says("Pareto improvement")
    for trade in now.trades():
        assert trade.agent1_utility_after > trade.agent1_utility_before
        assert trade.agent2_utility_after > trade.agent2_utility_before
    now = says("the same world", lambda n: [*bundle(n.agents()[0]), *bundle(n.other.agents()[0])])
    trading, without = now.agents(), now.other.agents()
    assert all(min(bundle(trading[n])) > 3 * min(bundle(without[n])) for n in without)
    says("fewer goods in all", 24)
    assert sum(map(bundle, trading.values())).sum() < sum(map(bundle, without.values())).sum()
    says("All of them")
    assert all(trading[n].utility > without[n].utility for n in without)


def _stock(facts, step=None):
    return len(facts.run.frame(facts.last if step is None else step).resources)


def _catch(facts):
    """The fish caught so far. Each catch has one transfer, for the effort that it took."""
    return sum(each.kind == "effort" for each in facts.run.transfers_between(0, facts.last))


def commons(says):
    says("common resource", 16)
    now = says("to unload", lambda now: (_stock(now, 0), _stock(now)))
    full = _stock(now, 0)
    assert full - _stock(now, 10) > _stock(now, 10) - _stock(now)
    assert any(agent.intent == "go_home" for agent in now.agents().values())
    says("How will this end?")
    # A trip costs a tenth of a fish, so a fish costs a whole one when the sea is a tenth full.
    assert _stock(says("collapses", lambda now: [_stock(now)])) == pytest.approx(full / 10, rel=0.4)
    says("With a quota", 2)
    now = says("the stock recovers", lambda now: (_stock(now.other), _stock(now)))
    assert _stock(now.other) > 1.3 * _stock(now.other, 20)
    now = says("lands fewer fish", lambda now: (_catch(now), _catch(now.other)))
    assert _catch(now.other) < _catch(now)
    says("in the end?")
    now = says("The one that held back", lambda now: (_catch(now.other), _catch(now)))
    assert _catch(now.other) > 1.15 * _catch(now)
    says("the tragedy of the commons")


def edgeworth(says):
    says("So they meet", lambda now: np.abs(now.swap()[0]))
    now = says("One dot shows both", 90, 10, 10, 90)
    ann, bob = now.selected()
    assert not now.trades()
    assert gain(ann, says("indifference curve").points[0] - bundle(ann)) > 0
    assert gain(bob, bundle(ann) - says("upside down").points[0]) > 0
    says("both be better off?")
    says("Pareto improvement")
    assert helpful_swaps(ann, bob, 3)
    says("marginal rate of substitution", *[near(rate(ann)), near(rate(bob))] * 2)
    says("When will they stop?")
    now = says("no lens is left", lambda now: (len(now.trades()), near(rate(now.selected()[0]))))
    assert all(rate(ann) < price < rate(bob) for price in now.prices())
    ann, bob = now.selected()
    assert says("Pareto efficient").points[0] == tuple(bundle(ann))
    assert rate(ann) == near(rate(bob))
    assert not helpful_swaps(ann, bob, 20)


def _competitive_price(agents):
    """The price at which Cobb-Douglas traders, who spend `alpha` on the first good, want it all."""
    shares, (first, second) = np.array([*map(alpha, agents)]), np.array([*map(bundle, agents)]).T
    return (shares @ second) / ((1 - shares) @ first)


def market(says):
    now = says("barter in pairs", 50)
    agents = list(now.agents(0).values())
    assert all((a.kind == "growers") == (bundle(a)[0] > bundle(a)[1]) for a in agents)
    says("the first swap", lambda now: [near(now.prices()[0])])
    early = np.log(says("logarithmic").prices())
    says("so scattered?")
    now = says("prices draw together")
    assert np.log(now.prices()[-20:]).std() < early.std() / 3
    says("one open market")
    says("equal those offered?")
    price = _competitive_price(agents)
    says("competitive equilibrium", near(price))
    now = says("Barter ends near", near(price), near(now.prices(now.last).mean()))
    assert now.prices()[-1] == pytest.approx(price, rel=0.1)
    assert now.prices().max() > 4 * now.prices().min()

    def apples(trade):
        is_first = trade.good_from_agent1 == "apples"
        return trade.quantity_from_agent1 if is_first else trade.quantity_from_agent2

    assert sum(map(apples, now.trades(0, now.last // 3))) > sum(map(apples, now.trades())) / 2


def second_welfare_theorem(says):
    now = says("Ann has most of the bread")
    assert [tuple(bundle(each)) for each in now.selected(0)] == [(95, 45), (5, 55)]

    def picks(now):
        price = now.selected()[0].attributes["called price"]
        yield near(price)
        for agent in now.selected():
            wanted = alpha(agent) * (bundle(agent) @ (price, 1)) / price
            yield about(abs(wanted - bundle(agent)[0]))

    first_call = says("budget line", picks).selected()[0].attributes["called price"]
    says("Bread gets cheaper")
    now = says("first welfare theorem")
    ann, bob = now.selected()
    assert [rate(ann), rate(bob)] == [near(now.prices()[0])] * 2
    assert now.prices()[0] < first_call
    target = says("need not be fair", *map(about, bundle(ann))).points[1]
    assert all(bundle(ann) > bundle(bob))
    assert abs(np.subtract(target, 50)).sum() < abs(bundle(ann) - 50).sum()
    says("without fixing any price?")
    now = says("Before any trade", 35)
    assert (tuple(bundle(now.selected()[0])), now.trades()) == ((60, 45), [])
    now = says("through the target", lambda n: map(about, np.ravel([*map(bundle, n.selected())])))
    ann, bob = now.selected()
    assert bundle(ann) == pytest.approx(target)
    assert rate(ann) == near(rate(bob))
