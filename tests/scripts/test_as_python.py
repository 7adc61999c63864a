"""`vmt record` in real processes, against what `python` does with the same script."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.runs import ROOT, installed, run_program
from tests.scripts.models import TOWN, metadata, recorded_stems, total_money, with_town
from vmt_cli.script_process import run_and_wait
from vmt_playback import open_run

pytestmark = [pytest.mark.system, pytest.mark.usefixtures("in_empty_folder")]

SURROUNDINGS = """
import atexit, multiprocessing, pickle, random, sys, threading
import numpy as np
import sqlite3

def fail():
    try:
        town.step()
    except TypeError as error:
        raise ExceptionGroup("several", [error])

def draw(_):
    return random.Random(3).random()

if __name__ == "__main__":
    print(sorted(globals()), __file__, __spec__, __package__, sys.argv, sys.path[0], input())
    print(sqlite3.mine, Town.step.__doc__, Town.step.__qualname__)
    random.seed(1), np.random.seed(2)
    town = Town()
    atexit.register(lambda: (town.people.pop(), town.step(), print("bye")))
    town.step()
    print(random.random(), np.random.rand(), np.random.default_rng(4).random())
    print(type(pickle.loads(pickle.dumps(town))), list({"a", "b", "c", "d"}))
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.map(draw, [0]))
    town.people.append(Person(None))
    thread = threading.Thread(target=fail)
    thread.start(), thread.join()
    fail()
"""

CHANCE = """
import os, random, sys
import numpy as np

def draws():
    return [
        random.random(), np.random.rand(), random.Random().random(), random.Random().random(),
        np.random.default_rng().random(), np.random.default_rng().random(),
        np.random.RandomState().rand(), np.random.SeedSequence().entropy, hash("text"),
    ]

if len(sys.argv) > 1:
    for _ in range(2):
        if not os.fork():
            os.write(2, f"worker {draws()[:-1]}\\n".encode())
            os._exit(0)
        os.wait()
first = draws()
random.seed(), np.random.seed()
print(*first, *draws()[:2])
Town().step()
"""


def write(source, name="model.py"):
    Path(name).write_text(source, encoding="utf-8")


def test_a_script_sees_and_prints_what_it_does_under_python():
    Path("code").mkdir()
    write(TOWN + SURROUNDINGS, "code/model.py")
    write("mine = True", "code/sqlite3.py")
    options = {"input": "typed\n", "env": os.environ | {"PYTHONHASHSEED": "11"}}
    plain = run_program("python", "code/model.py", "-o", "a b", **options)
    ours = run_program("vmt", "record", "code/model.py", "-o", "run", "--", "-o", "a b", **options)
    assert (ours.returncode, ours.stdout) == (plain.returncode, plain.stdout)
    assert plain.stdout.endswith("bye\n")
    assert plain.stderr.count("ExceptionGroup: several") == 2
    assert plain.stderr in ours.stderr
    # The two failed steps paid the people too, and the exit handler took one more step.
    assert total_money() == [0, 2, 8]
    stored = metadata()["script"]
    assert (stored["name"], stored["hash_seed"]) == ("model.py", 11)


@pytest.mark.parametrize("ending", ["raise SystemExit('text')", "raise SystemExit(3)", "def f(:"])
def test_the_exit_status_and_last_words_are_pythons(ending):
    write(f"{TOWN}Town().step()\n{ending}")
    plain, ours = run_program("python", "model.py"), run_program("vmt", "record", "model.py")
    assert ours.returncode == plain.returncode != 0
    assert plain.stderr in ours.stderr
    assert "Traceback" not in ours.stderr
    assert recorded_stems("sim_runs") == ([] if "def" in ending else ["model"])


def test_an_unseeded_script_repeats_with_the_seed_that_was_printed():
    write(TOWN + CHANCE)
    first = run_program("vmt", "record", "model.py", "-o", "run")
    seed = int(re.search(r"--seed (\d+)", first.stderr)[1])
    assert (metadata()["script"]["seed"], metadata().get("seed")) == (seed, None)
    forks = ["fork"] if hasattr(os, "fork") else []
    again = run_program("vmt", "record", "model.py", "--seed", seed, *forks)
    other = run_program("vmt", "record", "model.py", "--seed", seed + 1)
    assert again.stdout == first.stdout
    draws = first.stdout.split() + other.stdout.split()
    assert len(set(draws)) == len(draws) == 22
    in_workers = re.findall(r"[\d.e-]{9,}", "".join(re.findall("worker.*", again.stderr)))
    assert len(set(in_workers)) == 16 * len(forks)


@pytest.mark.skipif(os.name != "posix", reason="Sends a POSIX signal.")
def test_ctrl_c_ends_the_script_as_under_python_and_leaves_a_finished_recording():
    write(with_town("Town().step()\nprint(flush=True)\ninput()"))
    command = [installed("vmt"), "record", "model.py", "-o", "run"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        said = process.stderr.read()
    assert process.returncode == -signal.SIGINT
    assert re.findall(r'File ".*/(.*?)"', said) == ["model.py"]
    assert (total_money(), metadata()["finished"]) == ([0, 2], True)


def test_where_a_process_cannot_be_replaced_its_status_is_passed_on():
    handler = signal.getsignal(signal.SIGINT)
    try:
        assert run_and_wait([sys.executable, "-c", "exit(5)"], dict(os.environ)) == 5
    finally:
        signal.signal(signal.SIGINT, handler)


def test_steps_in_workers_alone_are_explained():
    workers = """
        import multiprocessing
        def work():
            Town().step()
        if __name__ == "__main__":
            worker = multiprocessing.Process(target=work)
            worker.start(), worker.join()
            print(worker.exitcode)
    """
    write(with_town(workers))
    result = run_program("vmt", "record", "model.py")
    assert (result.returncode, result.stdout) == (0, "0\n")
    assert "started worker processes" in result.stderr
    assert not Path("sim_runs").exists()


def test_a_missing_script_is_bad_input():
    result = run_program("vmt", "record", "nowhere.py")
    assert result.returncode == 2
    assert result.stderr.startswith("Error: Cannot read nowhere.py")


def test_a_frameworks_model_is_recorded_however_its_time_passes():
    write("""
import agentpy, mesa, simpy, vmt_sim
from mesa.experimental.devs import ABMSimulator

class Saver(mesa.Agent):
    def step(self):
        self.money += 1

class Savers(mesa.Model):
    def __init__(self):
        super().__init__(seed=4)
        Saver(self).money = 0

    def step(self):
        self.agents.do("step")
        self.running = self.steps < 2

Savers().step()
Savers().run_model()
simulator = ABMSimulator()
simulator.setup(Savers())
simulator.run_for(3)

class Club(agentpy.Model):
    def setup(self):
        self.agents = agentpy.AgentList(self, 1)
        self.agents.money = 5

    def step(self):
        self.agents.money += 1

    def update(self):
        self.agents.money *= 2

Club({"steps": 2}).run(display=False)

def wait(environment):
    yield environment.timeout(2.5)

environment = simpy.Environment()
environment.process(wait(environment))
environment.run()

vmt_sim.SimulationCoordinator.from_config(vmt_sim.load_scenario("edgeworth")).step()
""")
    said = run_program("vmt", "record", "model.py", "-o", "run", "--seed", 9).stderr
    totals = [total_money(stem) for stem in recorded_stems()[:4]]
    assert totals == [[0, 1], [0, 1, 2], [0, 1, 2, 3], [10, 22, 46]]
    # SimPy's events are the start of the process, its timeout and its end.
    assert re.search(r"run-5: Environment, 3 steps\n  run-6: .*, 1 step\n", said)
    assert (metadata()["seed"], metadata()["script"]["seed"]) == (4, 9)


def test_the_example_keeps_its_money_and_has_its_slump():
    run_program("vmt", "record", ROOT / "examples/economy.py", "--seed", 1)
    with open_run("sim_runs/economy") as run:
        steps = run.steps()
    money = steps["treasury"].to_numpy() + total_money("sim_runs/economy")
    assert list(money) == pytest.approx([8 * 100 + 80 * 10 + 70] * 201)
    assert steps["unemployed"][100:130].mean() > 2 * steps["unemployed"][:60].mean()
