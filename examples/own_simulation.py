"""Record a simulation of your own through an adapter, with a custom metric."""

import random

from vmt_recorder import HostAdapter, PlaybackAgentState, SimulationRecording, record


class Town:
    """People wander, and each gives a coin to someone on the same corner."""

    def __init__(self, seed):
        self.seed, self.random = seed, random.Random(seed)
        self.people = [{"at": (n % 10, n // 10), "coins": 5, "note": ""} for n in range(60)]

    def tick(self):
        for person in self.people:
            person["at"] = tuple((c + self.random.choice((-1, 0, 1))) % 10 for c in person["at"])
            company = [p for p in self.people if p["at"] == person["at"] and p is not person]
            person["note"] = "met nobody" if not company else "had no coin to give"
            if company and person["coins"]:
                person["coins"] -= 1
                self.random.choice(company)["coins"] += 1
                person["note"] = f"gave a coin to one of {len(company)} on its corner"


class TownAdapter(HostAdapter):
    step_method = "tick"

    def metadata(self):
        size = {"grid_width": 10, "grid_height": 10, "torus": True}
        return {"scenario_name": "town", "seed": self.host.seed, **size}

    def agents(self):
        for number, person in enumerate(self.host.people):
            x, y = person["at"]
            yield PlaybackAgentState(number, x, y, carrying_inventory={"coins": person["coins"]})

    def reasons(self):
        return {number: person["note"] for number, person in enumerate(self.host.people)}


def gini(town):
    coins = sorted(person["coins"] for person in town.people)
    weighted = sum(rank * amount for rank, amount in enumerate(coins, 1))
    return 2 * weighted / (len(coins) * sum(coins)) - (len(coins) + 1) / len(coins)


with record(Town(seed=1), "sim_runs/town", adapter=TownAdapter, mode="overwrite") as town:
    town.register_metric("gini", gini)
    for _ in range(200):
        town.tick()

with SimulationRecording.load("sim_runs/town.vmtrec") as recording:
    series = recording.metric_series("gini")
    print(f"Gini went from {series[0][1]:.2f} to {series[-1][1]:.2f}.")
    print(f"At step 200, agent 7 {recording.decision(200, 7).reason}.")
