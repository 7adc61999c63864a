"""Each sentence and note of the lessons on the auction and the commons, with its check."""

import numpy as np
import pytest

VALUES, COSTS = np.arange(180, 20, -8), np.arange(22, 180, 8)


class Day:
    """Twenty steps of an auction. Buyer n has the nth value, and seller 20 + n the nth cost."""

    def __init__(self, facts, number, tax=0):
        steps = 20 * number - 19, 20 * number
        ids = sorted(n for t in facts.trades(*steps) for n in (t.agent1_id, t.agent2_id))
        self.buyers, self.sellers = [n for n in ids if n < 20], [n - 20 for n in ids if n >= 20]
        self.prices = facts.prices(*steps)
        self.sold, self.mean = len(self.prices), self.prices.mean()
        self.buyers_gain = VALUES[self.buyers].sum() - self.prices.sum()
        self.sellers_gain = (self.prices - tax).sum() - COSTS[self.sellers].sum()


def clearing(shift=0):
    """The quantity, and the middle of the prices, at which as many would buy as sell."""
    prices = np.arange(0.5, 250)
    wanted = [((p < VALUES).sum(), (COSTS + shift < p).sum()) for p in prices]
    clears = [buy == sell for buy, sell in wanted]
    return wanted[clears.index(True)][0], prices[clears].mean()


def supply_and_demand(says):
    says("Supply and demand What sets the price of an apple?")
    now = says(
        "Twenty buyers each want one apple a day. Line them up by the most that they would pay.",
        f"Would pay {VALUES[0]} coins",
        f"Only {VALUES[-1]}",
    )
    worths = [a.attributes.get("value") or a.attributes["cost"] for a in now.agents().values()]
    assert (worths, now.points) == ([*VALUES, *COSTS], [(0.5, VALUES[0]), (19.5, VALUES[-1])])
    assert says(
        "Join them, and you have the demand curve. The lower the price, the more of them will buy."
    ).draws("buyers", "demand")
    now = says(
        "Twenty sellers can each grow one apple a day. "
        "Lined up by their costs, they make the supply curve."
    )
    assert now.draws("sellers", "supply")
    assert not says("At what price do as many want to buy as want to sell?").draws("equilibrium")
    units, price = clearing()
    says(
        f"Where the curves cross: {units} apples at about {price:.0f}. "
        "Much higher, apples go unsold; much lower, buyers go without.",
        "The equilibrium",
    )
    first = Day(now, 1).prices
    now = says(
        "No trader knows that. Each only calls out a price, until someone accepts. "
        f"The first day’s deals run from {first.min():.0f} to {first.max():.0f}."
    )
    assert len(now.trades()) == len(first)
    now = says(
        "But each learns from what it hears. Within a few days, prices close in on the crossing.",
        "Where the curves cross",
    )
    errors = [abs(Day(now, day).prices - price).max() for day in range(1, 9)]
    assert (now.last, errors) == (160, sorted(errors, reverse=True))
    now = says(
        f"On day 8, every price is within a coin of {price:.0f}. "
        "Ten apples sell, just as theory predicts.",
        "Day 8’s trades",
    )
    assert (now.last, abs(Day(now, 8).prices - price).max(), Day(now, 8).sold) == (160, 1, units)
    _a_bad_harvest(says, units, price)
    says("The price finds the crossing Move a curve, and the price follows.")


def _a_bad_harvest(says, units, price):
    now = says("Now a bad harvest adds 48 coins to every seller’s cost. Will the price rise by 48?")
    assert [now.agents(161)[20 + n].attributes["cost"] for n in range(20)] == list(COSTS + 48)
    fewer, dearer = clearing(48)
    now = says(
        f"No, here by {dearer - price:.0f}. "
        "Supply shifts up by 48, but as the price rises, some buyers drop out.",
        f"It was {units} apples at {price:.0f}",
        f"Now {fewer} apples at {dearer:.0f}",
    )
    assert (now.last, now.draws("before"), now.points[0]) == (161, True, (units, price))
    says(
        "Nobody tells the traders, yet they find the new crossing too. "
        f"On day 16, the mean price is {dearer:.0f}."
    )
    assert round(Day(now, 16).mean) == dearer


def tax(says):
    now = says("Who pays a tax? Is it whoever hands over the money?")
    free, taxed = Day(now, 8), Day(now, 16, tax=40)
    was, paid, kept = round(free.mean), round(taxed.mean), round(taxed.mean - 40)
    now = says(
        "This market has settled near where supply meets demand. "
        f"Today, {free.sold} apples have sold at about {was} coins.",
        "One day’s trades",
    )
    assert (now.last, free.sold, was) == (160, clearing()[0], pytest.approx(clearing()[1], abs=2))
    now = says(
        "Buyers gain by paying less than an apple is worth to them. "
        "Sellers gain by getting more than it cost.",
        "Buyers’ surplus",
        "Sellers’ surplus",
    )
    assert VALUES[2] > now.points[0][1] > was > now.points[1][1] > COSTS[2]
    now = says(
        "Now sellers must hand over a tax of 40 coins on each apple. "
        "How much of it will come out of the buyers’ pockets?",
        "To a seller, it is a cost 40 higher",
    )
    assert (now.run.policy(now.last).tax, now.points) == (40, [(13.5, COSTS[13] + 40)])
    says(f"Watch the price of each trade. Within a few days, it climbs from about {was} to {paid}.")
    assert Day(now, 13).mean == pytest.approx(paid, abs=2)
    now = says(
        f"So buyers pay {paid - was} more, and sellers keep {was - kept} less. "
        "The split is about even because these two curves are equally steep.",
        f"Buyers pay {paid}",
        f"Both were {was}",
        f"Sellers keep {kept}",
    )
    assert (now.last, [y for _, y in now.points]) == (320, [paid, was, kept])
    assert (paid - was, *np.diff(VALUES)) == pytest.approx((20, *-np.diff(COSTS)), rel=0.15)
    assert now.equation.endswith(f"= {paid - kept}")
    _who_stops(says, free, taxed)
    says("Both sides pay And some gains from trade are lost to everyone.")


def _who_stops(says, free, taxed):
    stopped = sorted(set(free.buyers) - set(taxed.buyers))
    assert stopped == sorted(set(free.sellers) - set(taxed.sellers))
    gains = (VALUES - COSTS)[stopped]
    now = says(
        f"Only {taxed.sold} apples sell now. These two pairs would gain {gains[0]} and {gains[1]} "
        "by trading, which is less than the tax. So they have stopped.",
        *(f"{VALUES[n]} − {COSTS[n]} = {VALUES[n] - COSTS[n]}" for n in stopped),
    )
    assert (now.highlighted, max(gains) < 40) == ({*stopped, *np.add(stopped, 20)}, True)
    assert says(
        "Both surpluses have shrunk. The government gets most of that. "
        "And who gets the gains from the trades that have stopped?",
        f"Revenue: {taxed.sold} × 40 a day",
    ).draws("revenue")
    shrunk = free.buyers_gain - taxed.buyers_gain, free.sellers_gain - taxed.sellers_gain
    assert (min(shrunk) > 0, sum(shrunk)) == (True, taxed.sold * 40 + gains.sum())
    assert says(
        "Nobody. This small triangle is simply lost. It is called the deadweight loss of the tax.",
        f"{gains[0]} + {gains[1]} = {gains.sum()} a day",
    ).draws("loss")


def price_ceiling(says):
    says("A price ceiling Does a lower price help every buyer?")
    now = says(
        "In this market apples sell at about 100 coins, near where supply meets demand. "
        "The keenest buyers all get one.",
        "One day’s trades",
        "The keenest buyers",
    )
    assert (now.last, round(Day(now, 8).mean), Day(now, 8).buyers[:10]) == (160, 100, [*range(10)])
    now = says(
        "To help buyers, a law now forbids any price above 70. "
        "At 70, how many want to buy, and how many want to sell?",
        "The ceiling",
    )
    assert now.prices(161, 320).max() == 70
    willing, able = np.flatnonzero(VALUES >= 70), np.flatnonzero(COSTS <= 70)
    now = says(
        "Fourteen want an apple, but only seven sellers can cover their cost.",
        f"The {len(willing)}th buyer",
        f"The {len(able)}th seller",
    )
    assert now.highlighted == {*willing, *(able + 20)}
    assert now.points == [(13.5, VALUES[13]), (6.5, COSTS[6])]
    assert says(
        "That gap is a shortage. In a free market, the price would rise to close it.",
        f"{len(willing) - len(able)} apples short",
    ).draws("shortage")
    _who_goes_without(says, Day(now, 16), set(willing))
    says("Cheap, if you can get one A ceiling below the market price leaves a shortage.")


def _who_goes_without(says, day, willing):
    now = says(
        "The law stops the price from rising. "
        "So nobody can outbid anyone else, and luck decides who gets the seven apples."
    )
    assert (day.sold, len(now.trades(now.first))) == (7, 7)
    assert now.highlighted == {*day.buyers, *np.add(day.sellers, 20)}
    says("Who goes without? Is it the buyers who would pay least?")
    now = says(
        "No. The seven bright faces got nothing today, and the keenest buyer of all is among them.",
        f"Would pay {VALUES[0]}, gets none",
        f"Would pay {VALUES[13]}, gets one",
    )
    assert (now.last, now.highlighted, len(now.highlighted)) == (320, willing - set(day.buyers), 7)
    assert (0 in now.highlighted, 13 in day.buyers) == (True, True)
    words = (
        "Shade what each trader gains today. "
        "Lucky buyers do well, but buyers as a group gain less, and so do sellers."
    )
    now = says(words, "All buyers: 338", "All sellers: 168", "All buyers: 430", "All sellers: 430")
    gains = [(each.buyers_gain, each.sellers_gain) for each in (day, Day(now.other, 16))]
    assert (now.last, gains) == (320, [(338, 168), (430, 430)])
    # It holds on an average day too, and not only on this one.
    assert 7 * (VALUES[sorted(willing)].mean() - 70) < 430
    assert [note.run for note in now.notes] == ["main", "main", "free", "free"]


def commons(says):
    says("The tragedy of the commons Can fishers catch more by fishing less?")
    now = says(
        "Sixteen fishers share one sea. Nobody owns it, so each takes all the fish that it can."
    )
    assert (len(now.agents()), now.run.policy(250).quota) == (16, None)
    now = says(
        "The stock is the number of fish in the sea. "
        "They breed, but the first rush of fishing halves it."
    )
    assert stock(now, 30) / stock(now, 0) == pytest.approx(0.5, abs=0.05)
    assert born(now, 0, 30) > 1
    says("Each fisher looks only to its own catch. How will this end?")
    empty = next(step for step in range(250) if not stock(now, step))
    now = says(
        "Nobody counts what a catch costs the others. "
        f"So nobody holds back, and by step {empty} the sea is empty."
    )
    assert now.last > empty
    now = says(
        "Go back to step 30, and change one thing. "
        "With a quota, the whole fleet may catch only 2 fish a step."
    )
    assert now.agents(now.first) == now.other.agents(30)
    assert np.diff([caught(now.other, step) for step in range(30, 251)]).max() == 2
    now = says(
        "More than 2 fish are born each step, so with the quota the stock recovers.",
        "With a quota",
        "No quota",
    )
    assert (born(now.other, 30, 80) > 2, stock(now.other, 80) > 1.3 * stock(now, 30)) == (1, 1)
    _who_catches_more(says, now, now.other)
    says(
        "Less now, more for good Each catch has a cost that others bear. "
        "That is an externality, and a limit for all can mend it."
    )


def _who_catches_more(says, free, limited):
    now = says(
        "The quota has a cost. In fish caught so far, the free fleet is ahead. "
        "Which fleet will have caught more by step 250?",
        f"No quota: {caught(free, 80)}",
        f"With a quota: {caught(limited, 80)}",
    )
    assert (now.last, now.points) == (80, [(80, caught(each, 80)) for each in (free, limited)])
    level = next(n for n in range(80, 250) if caught(limited, n) >= caught(free, n))
    now = says(
        "An empty sea gives nothing, ever again. The other goes on giving 2 fish a step.",
        f"Level at step {level}",
    )
    assert now.points == [(level, caught(limited, level))]
    assert [caught(each, 250) - caught(each, 80) for each in (free, limited)] == [0, 2 * 170]
    ends = [caught(each, 250) for each in (limited, free)]
    now = says(
        "By step 250, the fleet that held back has caught more than twice as much.",
        f"With a quota: {ends[0]}",
        f"No quota: {ends[1]}",
    )
    assert (now.points, ends[0] > 2 * ends[1]) == ([(250, end) for end in ends], True)
    now = says(
        "All sixteen have caught more. "
        "Each bar is one fisher’s extra catch, valued at a coin a fish."
    )
    assert all(fish(now.other.agents()[n]) > fish(a) for n, a in now.agents().items())


def stock(facts, step):
    return len(facts.run.frame(step).resources)


def caught(facts, step):
    return round(sum(map(fish, facts.agents(step).values())))


def fish(agent):
    return agent.carrying_inventory["fish"] + agent.home_inventory["fish"]


def born(facts, first, last):
    """Fish a step."""
    before, after = (stock(facts, step) + caught(facts, step) for step in (first, last))
    return (after - before) / (last - first)
