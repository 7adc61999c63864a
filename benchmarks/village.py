"""A model of plain objects with births, deaths, links, trades and transfers.

`python village.py AGENTS STEPS [STEM]` runs it and, if given a stem, records it there.
"""

import random
import sys
from contextlib import nullcontext

from vmt_playback import ObjectAdapter, TradeRecord, TransferRecord, record


class Villager:
    def __init__(self, number, rng, side):
        self.id, self.x, self.y = number, rng.uniform(0, side), rng.uniform(0, side)
        self.money, self.grain, self.age, self.health = 10.0, 5, 0, "well"
        self.appetite, self.landlord, self.friends = rng.uniform(0.5, 2), None, []


class Village:
    def __init__(self, agents, seed=0):
        self.random, self.side, self.born = random.Random(seed), 3 * agents**0.5, agents
        self.people = [Villager(number, self.random, self.side) for number in range(agents)]
        self.day, self.treasury, self.tax_rate = 0, 0.0, 0.05
        self._trades, self._transfers = [], []

    def step(self):
        self.day += 1
        self._trades, self._transfers = [], []
        for place, person in enumerate(self.people):
            person.age += 1
            person.x = (person.x + self.random.uniform(-1, 1)) % self.side
            other, chance = self.random.choice(self.people), self.random.random()
            if chance < 0.01 and place:
                self.replace(place)
            elif chance < 0.05:
                person.landlord, person.friends = other, [*person.friends[-2:], other]
                person.health = "ill" if person.health == "well" else "well"
                person.appetite = self.random.uniform(0.5, 2)
            elif chance < 0.15:
                self.pay(person, None, person.money * self.tax_rate, "tax")
                self.pay(None, other, self.treasury / 10, "grant")
            elif other is not person and other.grain and person.money > 3:
                self.buy(person, other, self.random.uniform(1, 3))

    def replace(self, place):
        """Let a villager die, and leave everything to a newborn."""
        old, new = self.people[place], Villager(self.born, self.random, self.side)
        new.money, new.grain = old.money, old.grain
        self.people[place], self.born = new, self.born + 1

    def pay(self, giver, receiver, amount, kind):
        """Move money between a villager and the treasury, for which None stands."""
        change = amount if receiver else -amount
        (giver or receiver).money += change
        self.treasury -= change
        ids = giver and giver.id, receiver and receiver.id
        self._transfers.append(TransferRecord(0, *ids, "money", amount, kind))

    def buy(self, buyer, seller, price):
        """Trade a unit of grain for `price`, if both villagers gain by it."""
        before = utility(buyer), utility(seller)
        after = utility(buyer, 1, -price), utility(seller, -1, price)
        if after[0] > before[0] and after[1] > before[1]:
            buyer.money, buyer.grain = buyer.money - price, buyer.grain + 1
            seller.money, seller.grain = seller.money + price, seller.grain - 1
            sides = buyer.id, seller.id, "money", "grain", before[0], after[0], before[1], after[1]
            self._trades.append(TradeRecord(0, *sides, price, 1))


def utility(person, more_grain=0, more_money=0):
    return (person.grain + more_grain + 1) ** person.appetite * (person.money + more_money)


class VillageAdapter(ObjectAdapter):
    def __init__(self, host):
        super().__init__(
            host,
            goods=("grain", "money"),
            utility=utility,
            trades=lambda village: village._trades,
        )

    def transfers(self):
        return self.host._transfers


if __name__ == "__main__":
    agents, steps, *stem = sys.argv[1:]
    village = Village(int(agents))
    with record(village, *stem, adapter=VillageAdapter) if stem else nullcontext():
        for _ in range(int(steps)):
            village.step()
