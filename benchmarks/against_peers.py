"""Cost, size and seeking beside the plain design, MCAP, Rerun and Parquet, on the same frames."""

import os
import random
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from benchmarks import peers
from benchmarks.measuring import Stopwatch, file_switches, in_turn, print_table, ratio, spread
from vmt_recorder import PlaybackReader, record
from vmt_recorder.analysis.info import collect_run_facts
from vmt_recorder.run.reader import open_reader
from vmt_sim import SimulationCoordinator, load_scenario

STEPS = 1_000


class VmtRecorder:
    """The VMT recorder, attached to a copy of the simulation.

    The copy's step only calls a callback. The real step must be taken inside that callback, or its
    changes would be recorded as edits.
    """

    def __init__(self, path: Path, level: str | None = None, *, frames: bool = True) -> None:
        self.path = path.with_suffix(".vmtrec" if level else ".vmtplay")
        self._level, self._frames, self._recording = level, frames, ExitStack()

    def write(self, sim: Any) -> None:
        self._twin = SimpleNamespace(executor=sim.executor, grid=sim.grid, config=sim.config)
        self._twin.step = lambda: self._inside()
        with patch.dict(os.environ, file_switches(debug=bool(self._level), frames=self._frames)):
            self._recording.enter_context(record(self._twin, self.path, level=self._level))

    def step(self, inside: Callable[[], None]) -> None:
        self._inside = inside
        self._twin.step()

    def close(self) -> None:
        self._recording.close()


def lean_and_whole(name: str, build: Any) -> dict[str, Any]:
    return {f"{name}, lean": build, f"{name}, whole": partial(build, whole=True)}


TIMED_FRAMES = {
    **lean_and_whole("Plain design", peers.PlainFrames),
    **lean_and_whole("MCAP", peers.McapFrames),
    **lean_and_whole("Rerun", peers.RerunFrames),
}
CONTENDERS = {
    "our frames": VmtRecorder,
    "our pair": partial(VmtRecorder, level="ECONOMIC"),
    "plain tables": peers.PlainTables,
    "Only reading the attributes": peers.Floor,
    **TIMED_FRAMES,
}
PARQUET = lean_and_whole("Parquet", peers.ParquetFrames)
SIZED_ONLY = {
    level: partial(VmtRecorder, level=level, frames=False) for level in ("SUMMARY", "FULL_DEBUG")
} | PARQUET


def write_run(build: Any, path: Path) -> tuple[Any, float]:
    """Record a run. Return the recorder, and the wall seconds a step spent outside the model."""
    sim = SimulationCoordinator.from_config(load_scenario("benchmark"))
    whole, in_model = Stopwatch(), Stopwatch()

    def step() -> None:
        with in_model:
            sim.step()

    with whole:
        writer = build(path)
        writer.write(sim)
        for _ in range(STEPS):
            if isinstance(writer, VmtRecorder):
                writer.step(step)
            else:
                step()
                writer.write(sim)
        writer.close()
    return writer, (whole.seconds - in_model.seconds) / STEPS


def write_all(contenders: dict[str, Any], folder: Path) -> tuple[dict[str, Any], dict[str, float]]:
    """Give each recorder a run of its own, so that its threads cannot work in another's turn."""
    order = random.sample(list(contenders), len(contenders))
    runs = {name: write_run(contenders[name], folder / name) for name in order}
    return {name: runs[name][0] for name in contenders}, {name: runs[name][1] for name in order}


def cold_seek(reader: PlaybackReader, step: int) -> object:
    reader.blocks.clear_cache()
    return reader.get_columns(step)


def seek_all(writers: dict[str, Any]) -> dict[str, float]:
    from mcap.reader import SeekingReader

    chance = random.Random(0)

    def from_mcap(reader: Any, step: int) -> object:
        messages = reader.iter_messages(starting_at=step, ending_before=step + 1)
        return peers.as_columns(next(messages)[2].data)

    def from_plain(writer: Any, file: Any, step: int) -> object:
        return peers.as_columns(writer.packed(file, step))

    with ExitStack() as files:
        ours = files.enter_context(PlaybackReader(writers["our frames"].path))
        seeks = {"our frames": partial(cold_seek, ours)}
        for name, writer in writers.items():
            if isinstance(writer, peers.McapFrames | peers.PlainFrames):
                file = files.enter_context(writer.path.open("rb"))
                is_plain = isinstance(writer, peers.PlainFrames)
                seeks[name] = (
                    partial(from_plain, writer, file)
                    if is_plain
                    else partial(from_mcap, SeekingReader(file))
                )
        anywhere = {n: lambda seek=seek: seek(chance.randrange(STEPS)) for n, seek in seeks.items()}
        return in_turn(anywhere, 300)


def cost_rows(costs: list[dict[str, float]], seeks: list[dict[str, float]]) -> Iterator[list[str]]:
    def row(what: str, rounds: list[dict[str, float]], ours: str, theirs: str) -> list[str]:
        times = [spread((each[name] * 1e6 for each in rounds), ",.0f") for name in (ours, theirs)]
        return [what, theirs, *times, ratio(rounds, theirs, ours)]

    yield row("A step to both files", costs, "our pair", "Plain design, whole, and its tables")
    for name in (*TIMED_FRAMES, "Only reading the attributes"):
        yield row("A frame", costs, "our frames", name)
    for name in TIMED_FRAMES:
        if name in seeks[0]:
            yield row("A cold seek", seeks, "our frames", name)


def size_rows(sizes: dict[str, int]) -> Iterator[list[str]]:
    for label, name, ours in (
        ("`.vmtplay`", "our frames", None),
        *((name, name, "our frames") for name in (*TIMED_FRAMES, *PARQUET)),
        ("`.vmtrec`, SUMMARY", "SUMMARY", None),
        ("`.vmtrec`, ECONOMIC", "our pair", None),
        ("`.vmtrec`, FULL_DEBUG", "FULL_DEBUG", None),
        ("Plain design, tables", "plain tables", "our pair"),
    ):
        over = f"{sizes[name] / sizes[ours]:.1f}×" if ours else ""
        yield [label, f"{sizes[name] / 1e6:.3f}", over]


def main(rounds: int = 5) -> None:
    import rerun  # noqa: F401 (its import is not part of its cost)

    costs, seeks = [], []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as folder:
            writers, seconds = write_all(CONTENDERS, Path(folder))
            both = seconds["Plain design, whole"] + seconds["plain tables"]
            costs.append(seconds | {"Plain design, whole, and its tables": both})
            seeks.append(seek_all(writers))
            if len(costs) == rounds:
                writers |= write_all(SIZED_ONLY, Path(folder))[0]
                sizes = {name: writer.path.stat().st_size for name, writer in writers.items()}
                with open_reader(writers["our pair"].path) as run:
                    busy = collect_run_facts(run)["active_share"]
    headings = ["What", "Against", "Ours, µs", "Theirs, µs", "Theirs over ours"]
    print_table("Time", headings, cost_rows(costs, seeks))
    title = f"Size (agents move or act in {busy:.1%} of their steps)"
    print_table(title, ["File", "MB", "Over ours"], size_rows(sizes))


if __name__ == "__main__":
    main()
