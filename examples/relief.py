"""The economy of economy.py with relief for the poorest, and a bug that makes money vanish."""

import random

from economy import Economy

POVERTY_LINE, BUDGET, MOST_PER_HEAD = 0.5, 3.0, 1.0


class EconomyWithRelief(Economy):
    def step(self):
        super().step()
        poor = [household for household in self.households if household.money < POVERTY_LINE]
        if poor:
            self.treasury -= BUDGET
            share = min(BUDGET / len(poor), MOST_PER_HEAD)
            for household in poor:
                household.money += share


if __name__ == "__main__":
    random.seed(1)
    economy = EconomyWithRelief()
    for _ in range(200):
        economy.step()
