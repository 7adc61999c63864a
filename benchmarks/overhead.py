"""How much longer a simulation takes when it is recorded, opening and closing included.

Each recorded run stands between two plain ones, in a process of its own. VMT EconSim is measured
too where it is importable.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.measuring import file_switches, print_table, spread
from benchmarks.release import TODAY, Source, last_release
from tests.hosts.econsims import real_engine

ROUNDS = 5
PROGRAM = Path(__file__).with_name("one_recording.py")
RUNS = [
    ("benchmark", 1_000),
    ("baseline", 100),
    ("baseline", 1_000),
    ("baseline", 10_000),
    ("Boltzmann", 1_000),
    ("Boltzmann", 10_000),
    ("sparse", 1_000),
    ("tax", 320),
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
    source: Source, model: str, steps: int, level: str = "ECONOMIC", **variables: str
) -> Figures:
    return json.loads(source.python(PROGRAM, model, str(steps), level, cwd=Path.cwd(), **variables))


def added(rounds: list[Figures], clock: str = "wall") -> str:
    """Return the time that recording adds, as a share of the plain run's."""
    shares = (each[clock] / each[f"plain {clock}"] - 1 for each in rounds)
    return spread((100 * share for share in shares), ".0f", "%")


def model_rows(release: Source) -> Iterator[list[str]]:
    for model, steps in [*RUNS, *([("VMT EconSim", 100)] if real_engine() else [])]:
        rounds = [
            (measure(release, model, steps), measure(TODAY, model, steps))
            for _ in range(ROUNDS if steps <= 1_000 else 3)
        ]
        old, today = map(list, zip(*rounds, strict=True))
        step = median(each["plain wall"] for each in today) / steps * 1e6
        shares = added(old), added(today), added(today, "processor")
        yield [model, f"{steps:,}", f"{step:,.0f}", *shares]


def settings_rows() -> Iterator[list[str]]:
    for name, (level, frames) in SETTINGS.items():
        switches = file_switches(debug=bool(level), frames=frames)
        steps = 200 if level == "TRACE" else 1_000
        rounds = [
            measure(TODAY, "benchmark", steps, level or "SUMMARY", **switches) for _ in range(3)
        ]
        yield [name, added(rounds)]


def main() -> None:
    with last_release() as release:
        headings = ["Model", "Steps", "Plain step, µs", "Last release", "Today", "Processor time"]
        print_table("Added by both files", headings, model_rows(release))
    print_table("Added to `benchmark` at other levels", ["Recording", "Added"], settings_rows())


if __name__ == "__main__":
    main()
