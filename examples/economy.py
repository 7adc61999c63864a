"""A small economy of firms and households, in which a government's saving causes a slump.

Money only changes hands. From day 60 to day 120 the government goes on taxing but spends
nothing, so money drains into its treasury, sales fall, and firms let workers go.
"""

import random
from dataclasses import dataclass

TAX_RATE = 0.1
DAYS_OF_SAVING = range(60, 120)


@dataclass(eq=False)
class Firm:
    money: float = 100.0
    price: float = 1.0
    wage: float = 0.9
    stock: float = 25.0

    def plan(self, workers, unemployed):
        """Hire and raise the price when goods are short, and do the opposite when they pile up."""
        days_of_stock = self.stock / max(len(workers), 1)
        if days_of_stock < 2:
            self.price *= random.uniform(1, 1.01)
            if unemployed and random.random() < 0.3:
                random.choice(unemployed).employer = self
        elif days_of_stock > 3:
            self.price *= random.uniform(0.99, 1)
            if len(workers) > 1 and random.random() < 0.3:
                random.choice(workers).employer = None
        # A worker makes one good a day, so wages follow the price, slowly.
        self.wage += 0.05 * (0.9 * self.price - self.wage)


@dataclass(eq=False)
class Household:
    employer: Firm | None
    thrift: float
    money: float = 10.0

    def shop(self, firms):
        """Spend part of the savings at the cheaper of two firms."""
        firm = min(random.sample(firms, 2), key=lambda firm: firm.price)
        amount = min(self.money * (1 - self.thrift) / firm.price, firm.stock)
        firm.stock -= amount
        firm.money += amount * firm.price
        self.money -= amount * firm.price


class Economy:
    def __init__(self):
        self.firms = [Firm() for _ in range(8)]
        self.households = [
            Household(random.choice(self.firms), random.uniform(0.8, 0.95)) for _ in range(80)
        ]
        self.day, self.treasury, self.unemployed = 0, 70.0, 0

    def step(self):
        self.day += 1
        for firm in self.firms:
            firm.plan(self.workers(firm), self.workers(None))
            for worker in self.workers(firm):
                pay = min(firm.wage, firm.money)
                firm.stock += 1
                firm.money -= pay
                worker.money += pay * (1 - TAX_RATE)
                self.treasury += pay * TAX_RATE
            firm.money -= self.share_out(max(firm.money - 100, 0) * 0.1)
        for household in random.sample(self.households, len(self.households)):
            household.shop(self.firms)
        if self.day not in DAYS_OF_SAVING:
            self.treasury -= self.share_out(self.treasury * 0.1)
        self.unemployed = len(self.workers(None))

    def workers(self, firm):
        return [household for household in self.households if household.employer is firm]

    def share_out(self, amount):
        """Give all households equal shares of a dividend or a grant, and return its amount."""
        for household in self.households:
            household.money += amount / len(self.households)
        return amount


if __name__ == "__main__":
    economy = Economy()
    for _ in range(200):
        economy.step()
        if economy.day % 40 == 0:
            print(f"Day {economy.day}: {economy.unemployed} of 80 households are out of work.")
