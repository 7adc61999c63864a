"""Each sentence and note of the lessons on two goods and preferences, with its check."""

from itertools import pairwise

import numpy as np
import pytest

from tests.course.facts import alpha, bundle, gain, helpful_swaps, rate


def gains_from_trade(says):
    says("Gains from trade Can swapping make everyone better off?")
    growers = says("Twelve growers live on the left. They can harvest only apples.")
    fishers = says("Twelve fishers live on the right. They can catch only fish.")
    for side, (now, kind) in enumerate(((growers, "growers"), (fishers, "fishers"))):
        own = [agent for agent in now.agents(149).values() if agent.kind == kind]
        assert (len(own), now.scene.view.staging.highlighted_groups) == (12, {kind})
        assert all((agent.home_x > 12) == side for agent in own)
        assert all(bundle(agent)[1 - side] == 3 < bundle(agent)[side] for agent in own)
    now = says(
        "Utility measures well-being. All like both goods, but cannot trade. "
        "As just one good piles up, utility rises ever more slowly."
    )
    assert all(0 < alpha(agent) < 1 for agent in now.agents().values())
    assert not now.trades(0, 400)
    assert (np.diff([now.mean_utility(step) for step in (0, 49, 98, 147)], 2) < 0).all()
    _first_swap(says)
    now = says("Here are both futures of the same world. Only with trade do the two sides meet.")
    assert now.agents(now.first) == now.other.agents(now.first)
    assert not any(agent.partner_id is not None for agent in now.agents().values())
    kinds = now.other.agents()
    assert sum(kinds[t.agent1_id].kind != kinds[t.agent2_id].kind for t in now.other.trades()) > 20
    now = says(
        "Follow the mean utility of each world. With trade it leaps, and it goes on rising faster."
    )
    without, traded = ([f.mean_utility(n) for n in (149, 210, 305, 400)] for f in (now, now.other))
    assert traded[1] > 2 * traded[0]
    assert (np.diff(traded) > np.diff(without)).all()
    now = says(
        "So trade raises the mean. But a mean can hide losers. "
        "How many of the 24 are better off with trade?",
        f"With trade: {traded[-1]:.0f}",
        f"Without: {without[-1]:.0f}",
    )
    assert [note.run for note in now.notes] == ["trade", "main"]
    now = says(
        "All 24. Each bar is what trade was worth to one of them, counted in fish. "
        "None is below zero."
    )
    assert [now.other.agents()[n].utility > a.utility for n, a in now.agents().items()] == [1] * 24
    says("Everyone gains Each makes what it can, and swaps for the rest.")


def _first_swap(says):
    now = says(
        "Now let them trade. A grower meets a fisher. "
        "A swap makes nothing new. Can both of them gain by it?",
        "Grower: 63 apples, only 3 fish",
        "Fisher: 55 fish, only 3 apples",
    )
    pair = [now.agents()[note.agent] for note in now.notes]
    assert [(a.kind, *bundle(a)) for a in pair] == [("growers", 63, 3), ("fishers", 3, 55)]
    assert pair[0].partner_id == pair[1].id
    now = says(
        "Yes. They swap 4 apples for 4 fish. "
        "Each gives what it has plenty of, and gets what it lacks.",
        "Utility: 16 → 23",
        "Utility: 16 → 22",
    )
    assert now.swap() == [(-4, 4), (4, -4)]
    utilities = [[round(now.agents(n)[e.agent].utility) for n in (155, 156)] for e in now.notes]
    assert (now.last, utilities) == (156, [[16, 23], [16, 22]])


def edgeworth(says):
    says("The Edgeworth box When will two traders stop swapping?")
    now = says(
        "Ann and Bob have 100 apples and 100 fish between them.",
        "Ann: 90 apples, 10 fish",
        "Bob: 10 apples, 90 fish",
    )
    ann, bob = (now.agents()[note.agent] for note in now.notes)
    assert [(a.kind, *bundle(a)) for a in (ann, bob)] == [("Ann", 90, 10), ("Bob", 10, 90)]
    assert not says(
        "One dot shows both bundles. Count Ann’s goods from the bottom left corner, "
        "and Bob’s from the top right.",
        "Ann: 90 apples, 10 fish Bob: all the rest",
    ).trades()
    now = says(
        "Ann’s indifference curve joins the bundles that she likes just as much as her own.",
        "Ann prefers anywhere here",
    )
    assert now.draws("first-curve", "first-prefers")
    assert gain(ann, now.points[0] - bundle(ann)) > 0
    now = says(
        "Bob has one too. He counts from the top right, so to us his looks upside down.",
        "Bob prefers anywhere here",
    )
    assert now.draws("second-curve", "second-prefers")
    assert gain(bob, bundle(ann) - now.points[0]) > 0
    now = says(
        "The slope is what one more apple is worth in fish: the marginal rate of substitution, "
        "or MRS. Bob’s is far higher.",
        f"Ann: {rate(ann):.2f} fish",
        f"Bob: {rate(bob):.1f} fish",
    )
    assert now.equation == rf"MRS_{{Ann}} = {rate(ann):.2f} \;<\; MRS_{{Bob}} = {rate(bob):.1f}"
    slopes = [(y - 10) / (90 - x) for x, y in now.points]
    assert slopes == pytest.approx([rate(ann), rate(bob)], rel=0.02)
    assert not says("Where in the box would both be better off?").draws("lens")
    assert says("Anywhere in the lens between the two curves.", "Both gain here").draws("lens")
    _to_the_contract_curve(says, ann, bob)
    says("Same goods, better shared Traders stop when their rates of substitution agree.")


def _to_the_contract_curve(says, ann, bob):
    now = says(
        "They swap at a rate between theirs, one fish for one apple. "
        "Each swap moves the dot into the lens, and the lens shrinks."
    )
    assert rate(ann) < 1 < rate(bob)
    assert set(now.prices()) == {1}
    steps = range(now.first, now.last + 1)
    assert (np.diff([[a.utility for a in now.agents(n).values()] for n in steps], axis=0) > 0).all()
    now = says(
        f"After {len(now.trades(0, 30))} swaps the curves only touch. "
        "The rates are equal, and neither can gain unless the other loses.",
        "No lens is left",
    )
    assert not helpful_swaps(*now.agents().values(), 20)
    assert now.equation == "MRS_{Ann} = MRS_{Bob} = 1"
    assert list(map(rate, now.agents().values())) == pytest.approx([1, 1])
    now = says(
        "Such a point is called efficient. All the efficient points make up the contract curve, "
        "and trade has stopped on it.",
        "The contract curve",
    )
    assert (now.draws("contract-curve"), now.goods()) == (True, (100, 100))


def market(says):
    start = says(
        "A market finds its price Can fifty traders agree, with nobody in charge?"
    ).agents()
    now = says(
        "Growers start rich in apples, and fishers in fish. "
        "Nobody sets a price: they can only barter in pairs.",
        "A grower",
        "A fisher",
    )
    assert (len(start), [start[n.agent].kind for n in now.notes]) == (50, ["growers", "fishers"])
    assert all(bundle(agent).argmax() == (agent.kind == "fishers") for agent in start.values())
    now = says("This grower sells 10 apples for 10 fish. That is a price of 1 fish an apple.")
    assert (now.selected()[0].kind, now.swap()[0]) == ("growers", (-10, 10))
    now = says(
        "These two fishers both prize apples. "
        "One parts with a single apple, and gets 10 fish for it."
    )
    assert all(agent.kind == "fishers" and rate(agent) > 4 for agent in now.selected())
    assert now.swap() == [(-1, 10), (1, -10)]
    now = says(
        "Each dot is one trade. At first, prices are all over the place. "
        "The traders keep changing partners. Will prices stay scattered?",
        "10 fish an apple",
        "1 fish an apple",
    )
    assert now.points == [(5, 10), (3, 1)]
    assert all(price in now.prices(int(step), int(step)) for step, price in now.points)
    now = says(
        "No. Buyers value apples less as they get more, and sellers value them more as they run "
        "low. So prices draw together."
    )
    for trade in now.trades(now.first):
        before, after = (now.agents(trade.step + n)[trade.agent1_id] for n in (-1, 0))
        assert (rate(after) > rate(before)) == (trade.good_from_agent1 == "apples")
    spreads = [np.ptp(np.log(now.prices(step, step + 9))) for step in range(1, 50, 10)]
    assert all(wider > narrower for wider, narrower in pairwise(spreads))
    _against_theory(says, start.values())
    says("Nobody set the price Yet barter ended near the competitive one.")


def _against_theory(says, start):
    now = says(
        "Could we have predicted where? Go back to the start. "
        "At each price, add up the apples that people would buy."
    )
    assert (now.last, now.draws("demand")) == (0, True)
    spent = sum(alpha(agent) * bundle(agent)[1] for agent in start)
    price = spent / sum((1 - alpha(agent)) * bundle(agent)[0] for agent in start)
    assert says(
        "Add up what they would sell, too. "
        "The two are equal at just one price: the competitive, or equilibrium, price.",
        f"{price:.2f} fish an apple",
    ).draws("equilibrium")
    now = says(
        "The barter ends almost exactly there. From step 45 on, every trade is at 2.",
        f"Predicted: {price:.2f} Reached: 2",
    )
    assert (now.draws("competitive"), set(now.prices(45, 100))) == (True, {2})
    trades = now.trades(0, 100)
    sold = [(t.quantity_from_agent1, t.quantity_from_agent2) for t in trades]
    sold = np.array([s[t.good_from_agent1 != "apples"] for s, t in zip(sold, trades, strict=True)])
    early = sold[[trade.step <= 44 for trade in trades]].sum() / sold.sum()
    mean = np.average(now.prices(0, 100), weights=sold)
    now = says(
        f"But barter is no perfect market. By step 44, {early:.0%} of the apples sold had gone, "
        "and some got far better deals than others.",
        "Paid 10",
        "Paid 1",
        f"The mean for all apples: only {mean:.2f}",
    )
    assert (now.last, now.points) == (44, [(5, 10), (3, 1), (40, round(mean, 2))])


def second_welfare_theorem(says):
    says("The second welfare theorem Must we choose between efficient and fair?")
    now = says(
        "Ann and Bob share 100 bread and 100 wine. "
        "In this Edgeworth box, Ann counts hers from the bottom left corner.",
        "Ann: 95 bread, 45 wine Bob has the rest",
    )
    ann, bob = now.agents().values()
    assert (ann.kind, *bundle(ann), now.goods()) == ("Ann", 95, 45, (100, 100))
    assert says(
        "On the contract curve, neither can gain unless the other loses. "
        "Every point on it is efficient. They start far from it.",
        "Efficient",
    ).draws("contract-curve")
    assert rate(bob) > 20 * rate(ann)
    now = says(
        "An auctioneer calls a price. "
        "The line shows the swaps that it allows, and each picks the best point on it.",
        f"Ann would sell {95 - alpha(ann) * sum(bundle(ann)):.0f} bread",
        f"Bob would buy only {alpha(bob) * sum(bundle(bob)) - 5:.0f}",
    )
    assert (now.agents()[0].attributes["called price"], now.points) == (1, [(56, 84), (64, 76)])
    now = says("The picks differ, so the auctioneer lowers the price of bread until they meet.")
    calls = [now.agents(n)[0].attributes["called price"] for n in range(now.first, now.last + 1)]
    assert (np.diff(calls) < 0).all()
    wishes = now.agents()[0].attributes["sell"], now.agents()[1].attributes["buy"]
    assert wishes[0] == pytest.approx(wishes[1], abs=0.05)
    now = says(
        "Then they trade, and land on the contract curve. "
        "That is the first welfare theorem: a competitive market is efficient."
    )
    assert rate(now.agents()[0]) == pytest.approx(rate(now.agents()[1]), rel=0.002)
    _after_a_transfer(says, now.agents())
    says(
        "Transfer, then trade The second theorem: if people like a mix of goods, "
        "the right transfer lets a market reach any efficient point."
    )


def _after_a_transfer(says, before):
    held = bundle(before[0])
    now = says(
        "But efficient need not be fair. Ann began richer, and has more of both goods. "
        "Can Bob do better, with no waste and no fixing of prices?",
        "Ann: {:.0f} bread, {:.0f} wine".format(*held),
        "Our target",
    )
    assert (held > bundle(before[1])).all()
    target, after = now.points[1], now.agents(40)
    assert target == pytest.approx(bundle(after[0]), abs=0.05)
    now = says(
        "Yes, with one transfer. Ann hands Bob 40 bread: "
        "just enough to put them on the price line through our target.",
        "The transfer",
        "Our target",
    )
    assert bundle(now.agents()[0]) - held == pytest.approx([-40, 0])
    bread, wine = target - bundle(now.agents()[0])
    assert (-wine / bread, now.points[1]) == (pytest.approx(rate(after[0]), rel=0.01), target)
    now = says(
        "Now leave the market alone. The auctioneer finds a new price, and they trade once more.",
        "Our target",
    )
    assert (len(set(now.prices())), len(now.trades(0, 40)), now.points) == (2, 2, [target])
    utilities = [[agent.utility for agent in each.values()] for each in (before, after)]
    now = says(
        "They reach the target, and it is efficient too. "
        "Bob has gained, Ann has lost, and nothing is wasted.",
        "Utility before: Ann {:.0f}, Bob {:.0f}".format(*utilities[0]),
        "Utility now: Ann {:.0f}, Bob {:.0f}".format(*utilities[1]),
    )
    assert np.sign(np.diff(utilities, axis=0)).tolist() == [[-1, 1]]
    assert (*now.points[0], *now.goods()) == pytest.approx((*held, 100, 100), abs=0.05)
    assert rate(after[0]) == pytest.approx(rate(after[1]), rel=0.002)
