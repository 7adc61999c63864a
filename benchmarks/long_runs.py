"""Benchmark whether seeks and queries stay as fast in a run 100 or 1,000 times as long."""

import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.against_peers import cold_seek
from benchmarks.measuring import in_turn, print_table, ratio, spread
from benchmarks.synthetic import record_crowd
from vmt_recorder import PlaybackReader, PlaybackRecorder, SimulationRecording
from vmt_recorder.formats.vmtplay.scans import frames_between

HEADINGS = ["What", "Long run, ms", "Measured against, ms", "Ratio"]


def repeat_frames(short: Path, long: Path, steps: int) -> None:
    """Write the short run's frames over and over, through the ordinary recorder."""
    with PlaybackReader(short) as reader, PlaybackRecorder(long) as recorder:
        frames = list(frames_between(reader, 0, reader.last_step))
        for step in range(steps + 1):
            recorder.record_frame(step, frames[step % len(frames)])


def row(what: str, rounds: list[dict[str, float]], long: str, short: str) -> list[str]:
    times = [spread((each[name] * 1e3 for each in rounds), ".2f") for name in (long, short)]
    return [what, *times, ratio(rounds, long, short)]


def seek_rows(folder: Path, steps: int) -> Iterator[list[str]]:
    short_path, long_path = folder / "short.vmtplay", folder / "million.vmtplay"
    repeat_frames(short_path, long_path, steps)
    chance = random.Random(0)
    with PlaybackReader(short_path) as short, PlaybackReader(long_path) as long:
        tasks = {
            "short": lambda: cold_seek(short, chance.randrange(len(short))),
            "long": lambda: cold_seek(long, chance.randrange(len(long))),
        }
        opening = {"open": lambda: PlaybackReader(long_path).close()}
        rounds = [in_turn(tasks, 300) | in_turn(opening, 10) for _ in range(5)]
    yield row(f"A cold seek at {steps:,} steps, against 1,000", rounds, "long", "short")
    yield row(f"Opening {steps:,} steps, against one seek", rounds, "open", "long")


def query_rows(folder: Path, steps: int) -> Iterator[list[str]]:
    record_crowd(folder / "long", 100, steps)
    chance = random.Random(0)
    with (
        SimulationRecording.load(folder / "short.vmtrec") as short,
        SimulationRecording.load(folder / "long.vmtrec") as long,
    ):
        by_step = {
            "short": lambda: short.decisions_at_step(chance.randint(1, 1_000)),
            "long": lambda: long.decisions_at_step(chance.randint(1, steps)),
        }
        by_agent = {
            "few": lambda: short.agent_history(chance.randrange(100)),
            "many": lambda: long.agent_history(chance.randrange(100)),
        }
        rounds = [in_turn(by_step, 200) | in_turn(by_agent, 1) for _ in range(5)]
    yield row(f"One step's decisions at {steps:,} steps, against 1,000", rounds, "long", "short")
    yield row(f"An agent's history of {steps:,} rows, against 1,000", rounds, "many", "few")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        record_crowd(folder / "short", 100, 1_000)
        rows = (*seek_rows(folder, 1_000_000), *query_rows(folder, 100_000))
        print_table("Long runs (100 synthetic agents)", HEADINGS, rows)


if __name__ == "__main__":
    main()
