"""Two traders who stop with a wide lens open, because a trade moves at most 3 units a side."""

from tests.runs import advance
from vmt_recorder import record
from vmt_sim import Scenario, SimulationCoordinator

SCENARIO = {
    "width": 12,
    "height": 7,
    "agents": 2,
    "density": 0,
    "sight": 20,
    "trade_limit": 3,
    "goods": ["bread", "wine"],
    "groups": [
        {"name": "Ann", "alpha": 0.5, "endowment": {"bread": 200, "wine": 4}},
        {"name": "Bob", "alpha": 0.5, "endowment": {"bread": 40, "wine": 26}},
    ],
    "phases": [{"name": "Barter", "forage": False}],
}


def record_scarce_wine(stem, **changes):
    """`changes` are set on the simulation before it is recorded."""
    sim = SimulationCoordinator(Scenario.from_dict(SCENARIO))
    vars(sim).update(changes)
    with record(sim, stem, level="FULL_DEBUG") as observed:
        advance(observed, 60)
    return stem
