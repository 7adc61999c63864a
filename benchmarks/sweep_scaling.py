"""Runs a minute of `vmt sweep` with one local worker and with two.

Each figure times the whole command, from starting Python to the finished table, into an empty
folder. Run it on a quiet machine with at least two cores: `python -m benchmarks.sweep_scaling`.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time

TARGET = 1.7
_VMT = [sys.executable, "-c", "from vmt_cli.main import vmt; vmt()"]


def runs_a_minute(scenario: str, runs: int, workers: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        options = ["--seeds", f"1..{runs}", "--workers", str(workers), "-o", folder]
        started = time.perf_counter()
        subprocess.run([*_VMT, "sweep", scenario, *options], check=True, capture_output=True)
        return runs * 60 / (time.perf_counter() - started)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenario", default="baseline", help="run at its full length")
    parser.add_argument("--runs", type=int, default=40, help="seeds in each sweep")
    parser.add_argument("--rounds", type=int, default=3, help="pairs of sweeps")
    given = parser.parse_args()
    print(f"{given.runs} runs of {given.scenario}, in runs a minute")
    ratios = []
    for number in range(given.rounds):
        # Taking turns to go first shares out any drift in the machine's speed.
        order = (2, 1) if number % 2 else (1, 2)
        rates = {workers: runs_a_minute(given.scenario, given.runs, workers) for workers in order}
        ratios.append(rates[2] / rates[1])
        print(f"one worker {rates[1]:6.1f}   two workers {rates[2]:6.1f}   ratio {ratios[-1]:.2f}")
    ratio = statistics.median(ratios)
    print(f"Median ratio {ratio:.2f}; the target is at least {TARGET}.")
    return 0 if ratio >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
