"""The bundled economy with one new rule, which has a bug. docs/debugging.md hunts it down.

The rule is that nobody can walk with more than 100 units on its back. A full load is 10 units, so
it should never matter.

    python examples/overloaded.py runs/overloaded
"""

import sys

from vmt_recorder import record
from vmt_sim import SimulationCoordinator, load_scenario
from vmt_sim.world.agent import Agent

MAX_BURDEN = 100


class Porter(Agent):
    __slots__ = ()

    def burden(self) -> int:
        return self.appraisal.first + self.appraisal.second

    def walk_toward(self, x: int, y: int) -> bool:
        return self.burden() <= MAX_BURDEN and super().walk_toward(x, y)


def build() -> SimulationCoordinator:
    simulation = SimulationCoordinator.from_config(load_scenario("baseline"))
    for agent in simulation.agents:
        agent.__class__ = Porter
    return simulation


if __name__ == "__main__":
    stem = sys.argv[1] if len(sys.argv) > 1 else None
    with record(build(), stem) as observed:
        for _ in range(1000):
            observed.step()
    print(f"Recorded {observed.playback_filepath}")
