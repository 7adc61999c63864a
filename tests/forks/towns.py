"""A simulation that the recorder has never seen, and that does not count its own steps."""

import random

from vmt_recorder import HostAdapter, PlaybackAgentState, record


class Town:
    """In each step everyone with a coin gives it to someone else, and earns the `wage`."""

    def __init__(self, seed=1):
        self.random, self.coins, self.wage = random.Random(seed), [5] * 12, 0

    def tick(self):
        for giver in range(len(self.coins)):
            if self.coins[giver]:
                self.coins[giver] -= 1
                self.coins[self.random.randrange(len(self.coins))] += 1
            self.coins[giver] += self.wage


class TownAdapter(HostAdapter):
    step_method = "tick"

    def metadata(self):
        return {"grid_width": 4, "grid_height": 4}

    def agents(self):
        for number, coins in enumerate(self.host.coins):
            states = {"purse": "empty" if not coins else "full" if coins > 8 else "light"}
            yield PlaybackAgentState(
                number, number % 4, number // 4, attributes={"coins": coins}, states=states
            )


def richest(town):
    return max(town.coins)


def pay_a_wage(town):
    town.wage = 1


def reseed(town, seed):
    town.random.seed(seed)


def record_town(stem, steps=30, *, metrics=True):
    with record(Town(), stem, adapter=TownAdapter) as town:
        if metrics:
            town.register_metric("richest", richest)
        for _ in range(steps):
            town.tick()
    return stem
