import copy
import hashlib
import json
import os
import random
import subprocess
import sys

import pytest

from tests.runs import advance, simulation
from tests.sim.economics_by_hand import holdings, run, start, stepping
from vmt_sim import ENGINE_VERSION, Scenario, SimulationCoordinator, scenario_names

# A change to any of these must come with a new ENGINE_VERSION, since recordings replay by it.
PINNED_VERSION = 3
PINNED_RUNS = {
    "gains-from-trade": "8d7044b423bf5468",
    "edgeworth": "88a185a71c706b3e",
    "market": "3eb9299575ae5a88",
    "supply-and-demand": "b7b359e4ce06f352",
    "tax": "249cadd5d80f4afc",
    "price-ceiling": "e5a41710d5a0d47a",
    "minimum-wage": "b18608a55cf6828e",
    "elasticity": "1742d1d6b59958a2",
    "tariff": "692f8b340d616a5d",
    "externality": "d6eb829724fe5f29",
    "monopoly": "b83c65bc292204cf",
    "comparative-advantage": "00fe0f471b65d151",
    "second-welfare-theorem": "77fe3bf8b57ca9b8",
    "commons": "b15432b81da7e04b",
    "baseline": "2ab1b49370eb7b27",
    "sparse": "0e96b9780a1d0e1f",
    "high-density": "6ea2fd3cc9c96f93",
    "large-world": "edab0e986559930c",
    "cobb-douglas": "844ddae6245682cd",
    "leontief": "37cd6a17becf9e0f",
    "substitutes": "3cd7a4ece4ebf56e",
    "benchmark": "834ad60f18e6249e",
}


def fingerprint(name):
    """Hash whole numbers only: the last digit of a power differs between platforms."""
    sim, digest = start(name), hashlib.sha256()
    for _ in stepping(sim, min(sim.config.steps, 200)):
        state = [(a.position, [*map(round, holdings(a))], a.partner_id) for a in sim.agents]
        digest.update(json.dumps(state).encode())
    return digest.hexdigest()[:16]


@pytest.mark.parametrize("name", scenario_names())
def test_each_scenario_runs_as_it_did_when_this_engine_version_was_pinned(name):
    assert (ENGINE_VERSION, fingerprint(name)) == (PINNED_VERSION, PINNED_RUNS[name])


@pytest.mark.system
@pytest.mark.parametrize("hash_seed", ["1", "2"])
def test_another_process_with_another_hash_seed_gives_the_same_run(hash_seed):
    program = (
        "import json, vmt_sim\n"
        "sim = vmt_sim.SimulationCoordinator(vmt_sim.load_scenario('HDL'))\n"
        "for _ in range(100): sim.step()\n"
        "print(json.dumps(sim.serialize()))"
    )
    environment = {**os.environ, "PYTHONHASHSEED": hash_seed}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment)
    assert json.loads(printed) == run(start("HDL"), 100).serialize()


@pytest.mark.parametrize("name", scenario_names())
def test_a_scenario_that_went_through_json_gives_the_same_run(name):
    sim = start(name, seed=99)
    rebuilt = Scenario.from_dict(json.loads(json.dumps(sim.config.to_dict())))
    assert rebuilt == sim.config
    assert run(SimulationCoordinator(rebuilt), 3).serialize() == run(sim, 3).serialize()


def test_a_copy_of_a_run_goes_on_as_the_original_does():
    sim = run(start("HDL"), 20)
    twin = copy.deepcopy(sim)
    assert run(twin, 30).serialize() == run(sim, 30).serialize()


def test_a_callers_rng_steers_the_run_and_leaves_the_own_stream_alone():
    states = []
    for seed in 1, 1, 2:
        sim, rng = start("HDL"), random.Random(seed)
        stream = sim.serialize()["random_state"]
        assert sim.used_own_rng
        for _ in range(10):
            sim.step(rng)
        assert sim.serialize()["random_state"] == stream
        assert not run(sim, 1).used_own_rng
        states.append(sim.serialize())
    assert states[0] == states[1] != states[2]


def test_the_state_of_an_auctioneers_economy_includes_who_is_waiting_under_a_quota():
    states = [
        advance(simulation("commons", quota=0.2, exchange=exchange), 30).serialize()
        for exchange in ("barter", "auctioneer")
    ]
    assert all(state["last_catch"] for state in states)
