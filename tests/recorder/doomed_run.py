"""A program that records a run and then meets the end named by its second argument."""

import os
import sys
import time

from vmt_recorder import record
from vmt_sim import SimulationCoordinator, load_scenario

stem, fate = sys.argv[1:]
sim = SimulationCoordinator.from_config(load_scenario("sparse"))

with record(sim, stem):
    for _ in range(50):
        sim.step()
    if fate == "hang":
        print("stuck", flush=True)
        time.sleep(60)
    elif fate == "run":
        print("running", flush=True)
        while True:
            sim.step()
    elif fate == "raise":
        raise ArithmeticError
    elif fate == "fork":
        if os.fork() == 0:
            for _ in range(40):
                sim.step()
            sys.exit()
        os.wait()
        sim.step()
    elif fate == "full disk":
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, 12_000))
        for _ in range(1500):
            sim.step()
        print(sim.steps)
