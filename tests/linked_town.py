"""A scripted economy with no space, whose agents have text ids and links, and its adapter."""

import shutil
import time

from vmt_recorder import HostAdapter, PlaybackAgentState, record

STEPS = 12
FIRMS = ("007", "bank-north", "mill")
HOUSEHOLDS = ("ann", "bo", "cy")
IDS = {label: number for number, label in enumerate(sorted(FIRMS + HOUSEHOLDS))} | {"temp": 6}


class Town:
    """Each household pays 1 to the treasury in each step. `events` are functions, by step.

    At step 5 Ann moves from the mill to the bank, and buys from 007 in place of the mill. A
    temporary worker is there only at steps 3 and 4.
    """

    def __init__(self, events=None, *, timed=False, **values):
        self.steps, self.events, self.timed = 0, events or {}, timed
        self.values = {"treasury": 0, "regime": "calm", "tax_rate": 0.1} | values
        self.money = dict.fromkeys(FIRMS + HOUSEHOLDS, 100)
        self.employer = dict.fromkeys(HOUSEHOLDS, "mill")
        self.sellers = {"ann": ["bank-north", "mill"]}

    def step(self):
        self.steps += 1
        for household in HOUSEHOLDS:
            self.money[household] -= 1
            self.values["treasury"] += 1
        if self.steps == 3:
            self.money["temp"], self.employer["temp"] = 0, "007"
        if self.steps == 5:
            del self.money["temp"]
            self.employer["ann"], self.sellers["ann"] = "bank-north", ["bank-north", "007"]
        if self.steps == 8:
            self.values["regime"] = "crisis"
        if self.timed:
            self.values["elapsed"] = time.perf_counter_ns() % 10**12
        if self.steps in self.events:
            self.events[self.steps](self)


class TownAdapter(HostAdapter):
    def steps_taken(self):
        return self.host.steps

    def model_values(self):
        return self.host.values

    def agents(self):
        town = self.host
        return [
            PlaybackAgentState(
                name,
                kind="Firm" if name in FIRMS else "Household",
                attributes={"money": money},
                links={"employer": town.employer.get(name), "sellers": town.sellers.get(name)},
            )
            for name, money in town.money.items()
        ]


def set_value(name, value):
    return lambda town: town.values.update({name: value})


def hire(household, firm):
    return lambda town: town.employer.update({household: firm})


def record_town(stem, town=None, steps=STEPS, **options):
    with record(town or Town(), stem, adapter=TownAdapter, **options) as recorded:
        for _ in range(steps):
            recorded.step()
    return stem


def lone(stem, suffix):
    """Return a copy of one file of a run, in a folder of its own."""
    folder = stem.parent / f"{stem.name}-{suffix[1:]}"
    folder.mkdir(exist_ok=True)
    return shutil.copy(stem.with_suffix(suffix), folder)


def employers_at(step):
    """Return the (id, employer's id) of every worker, as the script has them."""
    pairs = {"ann": "mill" if step < 5 else "bank-north", "bo": "mill", "cy": "mill"}
    pairs |= {"temp": "007"} if step in (3, 4) else {}
    return [(IDS[worker], IDS[firm]) for worker, firm in pairs.items()]
