"""A program that records a run and then meets the end named by its second argument.

The third says whether the files are written "here" or by a writer "process".
"""

import os
import sys
import time

import pytest

from tests.recorder.writer_process import hand_over, limit_file_size, start_at_once
from vmt_recorder import record
from vmt_sim import SimulationCoordinator, load_scenario

stem, fate, writer = sys.argv[1:]
sim = SimulationCoordinator.from_config(load_scenario("sparse"))

if writer == "process":
    start_at_once(pytest.MonkeyPatch())

with record(sim, stem) as observer:
    process = hand_over(observer) if writer == "process" else None
    for _ in range(50):
        sim.step()
    if fate == "hang":
        print("stuck", flush=True)
        time.sleep(60)
    elif fate == "run":
        print("running", flush=True)
        while True:
            sim.step()
    elif fate == "killed":
        # A forked helper that outlives the simulation must not keep the writer waiting.
        if hasattr(os, "fork") and os.fork() == 0:
            sys.stdin.read()
            os._exit(0)
        time.sleep(0.3)
        os._exit(9)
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
        limit_file_size(12_000, process)
        for _ in range(1500):
            sim.step()
        print(sim.steps)
