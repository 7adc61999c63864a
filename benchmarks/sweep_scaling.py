"""Benchmark the throughput of `vmt sweep` with one local worker and with two.

Each figure times the whole command, from starting Python to the finished table. Two separate sweeps
side by side show the most that the machine's second core can give.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import Stopwatch, print_table, ratio, spread

RUN_COUNT = 32
WORKER_COUNTS = {"One worker": [1], "Two workers": [2], "Two separate sweeps of one worker": [1, 1]}


def measure_runs_per_minute(sweeps: list[int]) -> float:
    """Time concurrent sweeps that share the runs. `sweeps` has each one's number of workers."""
    vmt, watch = Path(sys.executable).with_name("vmt"), Stopwatch()
    with tempfile.TemporaryDirectory() as folder, watch:
        command = [vmt, "sweep", "baseline", "--seeds", f"1..{RUN_COUNT // len(sweeps)}"]
        started = [
            subprocess.Popen(
                [*command, "--workers", str(workers), "-o", Path(folder, str(number))],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            for number, workers in enumerate(sweeps)
        ]
        failures = [process.args for process in started if process.wait()]
    if failures:
        raise RuntimeError(f"A sweep failed: {failures[0]}")
    return RUN_COUNT * 60 / watch.seconds


def main(rounds: int = 3) -> None:
    rates = [
        {name: measure_runs_per_minute(sweeps) for name, sweeps in WORKER_COUNTS.items()}
        for _ in range(rounds)
    ]
    rows = (
        [name, spread((r[name] for r in rates), ".0f"), ratio(rates, name, "One worker")]
        for name in WORKER_COUNTS
    )
    print_table(
        f"A sweep of {RUN_COUNT} runs of `baseline`",
        ["Way", "Runs a minute", "Over one worker"],
        rows,
    )


if __name__ == "__main__":
    main()
