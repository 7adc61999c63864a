"""How much longer a simulation takes when it is recorded, opening and closing included.

Each recorded run stands between two plain ones, in a process of its own. Turns of a few steps would
be steadier, but would let the writer process work while the plain twin is timed. VMT EconSim is
measured too where it is importable. This benchmark needs Linux.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import file_switches, print_table, spread
from benchmarks.release import TODAY, Source, last_release
from tests.hosts.econsims import real_engine

ROUNDS = 5
PROGRAM = Path(__file__).with_name("one_recording.py")
LONG_RUNS = [
    ("benchmark", 1_000),
    ("benchmark", 5_000),
    ("baseline", 1_000),
    ("baseline", 10_000),
    ("Boltzmann", 1_000),
    ("Boltzmann", 10_000),
    ("sparse", 1_000),
    ("tax", 320),
]
SHORT_RUNS = [
    ("baseline", 10, 2),
    ("baseline", 100, 2),
    ("baseline", 400, 2),
    ("baseline", 1_000, 1),
    ("benchmark", 300, 1),
]
SETTINGS = {
    "SUMMARY": ("SUMMARY", False),
    "ECONOMIC": ("ECONOMIC", False),
    "FULL_DEBUG": ("FULL_DEBUG", False),
    "TRACE": ("TRACE", False),
    "Frames": (None, True),
    "Frames and FULL_DEBUG": ("FULL_DEBUG", True),
}

Figures = dict[str, float]


def measure(
    source: Source,
    model: str,
    steps: int,
    level: str = "ECONOMIC",
    cores: int = 2,
    **variables: str,
) -> Figures:
    arguments = model, steps, level, cores
    return json.loads(source.python(PROGRAM, *map(str, arguments), cwd=Path.cwd(), **variables))


def added(rounds: list[Figures], *parts: str) -> str:
    """Return the sum of these times, less the plain run's, as a share of the plain run's."""
    shares = (sum(each[part] for part in parts) / each["plain"] - 1 for each in rounds)
    return spread((100 * share for share in shares), ".0f", "%")


def long_run_rows(release: Source) -> Iterator[list[str]]:
    for model, steps in [*LONG_RUNS, *([("VMT EconSim", 100)] if real_engine() else [])]:
        rounds = [
            (
                measure(release, model, steps),
                measure(TODAY, model, steps, ECONSIM_WRITER_PROCESS="0"),
                measure(TODAY, model, steps),
            )
            for _ in range(ROUNDS if steps <= 1_000 else 3)
        ]
        old, alone, today = map(list, zip(*rounds, strict=True))
        step = spread((each["plain"] / steps * 1e6 for each in today), ",.0f").partition(" ")[0]
        walls = (added(each, "wall") for each in (old, alone, today))
        writer = spread((100 * each["writer"] / each["plain"] for each in today), ".0f", "%")
        yield [model, f"{steps:,}", step, *walls, added(today, "own"), writer]


def short_run_rows(release: Source) -> Iterator[list[str]]:
    for model, steps, cores in SHORT_RUNS:
        rounds = [
            [measure(each, model, steps, cores=cores)["wall"] for each in (release, TODAY)]
            for _ in range(ROUNDS)
        ]
        yield [model, f"{steps:,}", cores, spread((old / new for old, new in rounds), unit="×")]


def settings_rows() -> Iterator[list[str]]:
    for name, (level, frames) in SETTINGS.items():
        switches = file_switches(debug=bool(level), frames=frames)
        steps = 200 if level == "TRACE" else 1_000
        rounds = [
            measure(TODAY, "benchmark", steps, level or "SUMMARY", **switches) for _ in range(3)
        ]
        yield [name, added(rounds, "wall")]


def writer_megabytes(*arguments: str) -> float:
    """Return the peak resident memory of the writer process of a `vmt run`."""
    with tempfile.TemporaryDirectory() as folder:
        command = [Path(sys.executable).with_name("vmt"), "run", *arguments, "-o", f"{folder}/run"]
        peak = 0.0
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as parent:
            while parent.poll() is None:
                peak = max(peak, *map(peak_megabytes, children_of(parent.pid)), 0)
                time.sleep(0.02)
    return peak


def children_of(pid: int) -> list[str]:
    found = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True, check=False)
    return found.stdout.split()


def peak_megabytes(pid: str) -> float:
    try:
        status = Path("/proc", pid, "status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1e3
    except (OSError, IndexError):
        return 0


def main() -> None:
    with last_release() as release:
        headings = ["Model", "Steps", "Plain step, µs", "Last release", "One process", "Default"]
        headings += ["Its own processor time", "The writer's"]
        print_table("Added by both files", headings, long_run_rows(release))
        headings = ["Model", "Steps", "Cores", "Last release over today"]
        print_table("Short runs and one core", headings, short_run_rows(release))
    print_table("Added to `benchmark` at other levels", ["Recording", "Added"], settings_rows())
    if len(os.sched_getaffinity(0)) > 1:
        runs = (["benchmark"], ["benchmark", "--steps", "10000"])
        rows = ([" ".join(run), f"{writer_megabytes(*run):.0f}"] for run in runs)
        print_table("The writer process's peak memory", ["`vmt run`", "MB"], rows)


if __name__ == "__main__":
    main()
