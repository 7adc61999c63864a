"""Cost, size and seeking beside the plain design, MCAP and Rerun, on the very same frames."""

import random
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import msgpack

from benchmarks import peers
from benchmarks.measuring import Stopwatch, in_turn, print_table, ratio, spread
from vmt_recorder import (
    DebugRecorder,
    PlaybackReader,
    PlaybackRecorder,
    SimulationObserver,
)
from vmt_recorder.analysis.info import overview
from vmt_recorder.run.run import open_run
from vmt_sim import SimulationCoordinator, load_scenario

STEPS = 1_000


class Ours:
    """Our whole recorder, attached to a twin of the simulation. The twin's step only calls what it
    is given: the real step must be taken inside it, or its changes would be recorded as edits."""

    def __init__(self, path: Path, level: str | None = None, *, frames: bool = True) -> None:
        self.path = path.with_suffix(".vmtrec" if level else ".vmtplay")
        self._debug = DebugRecorder(self.path, level) if level else None
        self._playback = PlaybackRecorder(path.with_suffix(".vmtplay")) if frames else None
        self._observer: Any = None

    def write(self, sim: Any) -> None:
        twin = SimpleNamespace(executor=sim.executor, grid=sim.grid, config=sim.config)
        twin.step = lambda: self._inside()
        self._observer = SimulationObserver(twin, self._debug, self._playback)

    def step(self, inside: Callable[[], None]) -> None:
        self._inside = inside
        self._observer.step()

    def close(self) -> None:
        self._observer.recording_close()


CONTENDERS = {
    "our frames": Ours,
    "our pair": lambda path: Ours(path, "ECONOMIC"),
    "plain frames": peers.PlainFrames,
    "plain tables": peers.PlainTables,
    "MCAP": peers.McapFrames,
    "Rerun": peers.RerunFrames,
    "floor": peers.Floor,
}
SIZED_ONLY = {
    level: lambda path, level=level: Ours(path, level, frames=False)
    for level in ("SUMMARY", "FULL_DEBUG")
} | {"plain, all fields": lambda path: peers.PlainFrames(path, peers.full_frame_dict)}


def write_all(contenders: dict[str, Any], folder: Path) -> tuple[dict[str, Any], dict[str, float]]:
    """Hand each step of one run to every contender, in a new order each time."""
    sim = SimulationCoordinator.from_config(load_scenario("benchmark"))
    watches, writers = {name: Stopwatch() for name in contenders}, {}
    for name, build in contenders.items():
        with watches[name]:
            writers[name] = build(folder / name)
            writers[name].write(sim)

    def step_for(name: str | None = None, *others: str) -> None:
        if name is None:
            sim.step()
        elif isinstance(writers[name], Ours):
            inner = Stopwatch()

            def inside() -> None:
                with inner:
                    step_for(*others)

            with watches[name]:
                writers[name].step(inside)
            watches[name].seconds -= inner.seconds
        else:
            step_for(*others)
            with watches[name]:
                writers[name].write(sim)

    chance = random.Random(0)
    for _ in range(STEPS):
        step_for(*chance.sample(list(writers), len(writers)))
    for name, writer in writers.items():
        with watches[name]:
            writer.close()
    return writers, {name: watch.seconds / STEPS for name, watch in watches.items()}


def cold_seek(reader: PlaybackReader, step: int) -> object:
    reader.blocks.forget()
    return reader.get_columns(step)


def seek_all(writers: dict[str, Any]) -> dict[str, float]:
    from mcap.reader import SeekingReader

    plain, chance = writers["plain frames"], random.Random(0)
    with (
        PlaybackReader(writers["our frames"].path) as ours,
        plain.path.open("rb") as plain_file,
        writers["MCAP"].path.open("rb") as mcap_file,
    ):
        mcap = SeekingReader(mcap_file)

        def anywhere() -> int:
            return chance.randrange(STEPS)

        def from_mcap(step: int) -> bytes:
            return next(mcap.iter_messages(start_time=step, end_time=step + 1))[2].data

        seeks = {
            "ours": lambda: cold_seek(ours, anywhere()),
            "plain": lambda: peers.drawable(plain.packed(plain_file, anywhere())),
            "plain dict": lambda: msgpack.unpackb(plain.packed(plain_file, anywhere())),
            "MCAP": lambda: peers.drawable(from_mcap(anywhere())),
        }
        return in_turn(seeks, 300)


def cost_rows(costs: list[dict[str, float]], seeks: list[dict[str, float]]) -> Iterator[list[str]]:
    def row(what: str, rounds: list[dict[str, float]], ours: str, theirs: str) -> list[str]:
        times = [spread((each[name] * 1e6 for each in rounds), ",.0f") for name in (ours, theirs)]
        return [what, *times, ratio(rounds, theirs, ours)]

    yield row("Both files, against the plain design", costs, "our pair", "plain pair")
    yield row("A frame, against the plain design", costs, "our frames", "plain frames")
    yield row("A frame, against MCAP", costs, "our frames", "MCAP")
    yield row("A frame, against Rerun", costs, "our frames", "Rerun")
    yield row("A frame, against only reading the attributes", costs, "our frames", "floor")
    yield row("Cold seek, against the plain design", seeks, "ours", "plain")
    yield row("Cold seek, against the plain design left as dicts", seeks, "ours", "plain dict")
    yield row("Cold seek, against MCAP", seeks, "ours", "MCAP")


def size_rows(sizes: dict[str, int]) -> Iterator[list[str]]:
    for label, name, ours in (
        ("`.vmtplay`", "our frames", None),
        ("Plain design, frames", "plain frames", "our frames"),
        ("Plain design, frames with all that ours hold", "plain, all fields", "our frames"),
        ("MCAP with zstd", "MCAP", "our frames"),
        ("Rerun", "Rerun", "our frames"),
        ("`.vmtrec`, SUMMARY", "SUMMARY", None),
        ("`.vmtrec`, ECONOMIC", "our pair", None),
        ("`.vmtrec`, FULL_DEBUG", "FULL_DEBUG", None),
        ("Plain design, tables", "plain tables", "our pair"),
    ):
        yield [
            label,
            f"{sizes[name] / 1e6:.3f}",
            f"{sizes[name] / sizes[ours]:.1f}×" if ours else "",
        ]


def main(rounds: int = 5) -> None:
    import rerun  # noqa: F401 (its import is not part of its cost)

    costs, seeks = [], []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as folder:
            writers, seconds = write_all(CONTENDERS, Path(folder))
            costs.append(
                seconds | {"plain pair": seconds["plain frames"] + seconds["plain tables"]}
            )
            seeks.append(seek_all(writers))
            if len(costs) == rounds:
                writers |= write_all(SIZED_ONLY, Path(folder))[0]
                sizes = {name: writer.path.stat().st_size for name, writer in writers.items()}
                with open_run(writers["our pair"].path) as run:
                    busy = overview(run)["active_share"]
    print_table(
        "Time", ["What", "Ours, µs", "Theirs, µs", "Theirs over ours"], cost_rows(costs, seeks)
    )
    title = f"Size (agents move or act in {busy:.1%} of their steps)"
    print_table(title, ["File", "MB", "Over ours"], size_rows(sizes))


if __name__ == "__main__":
    main()
