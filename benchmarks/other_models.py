"""Compare the cost of recording with Mesa's DataCollector, and with NumPy's compressed files."""

import itertools
import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import mesa
import numpy as np
from mesa import examples

from benchmarks.measuring import Stopwatch, print_table, ratio, side_by_side, spread
from tests.hosts.mesa_models import build
from vmt_recorder import ArrayAdapter, PlaybackRecorder, SimulationObserver, record

ROUNDS = 5
RECORDED_ATTRIBUTES = {
    "BoltzmannWealth": ("wealth",),
    "Schelling": ("type", "happy", "homophily", "radius"),
}
"""The agent attributes that our frames hold for each Mesa example, besides ids and cells."""

Step = Callable[[], object]


def build_example(name: str) -> Any:
    model = build(getattr(examples, name))
    # Its own collecting would add the same time and memory to every contender.
    model.datacollector.collect = lambda model: None
    return model


@contextmanager
def with_recorder(model: Any) -> Iterator[Step]:
    with tempfile.TemporaryDirectory() as folder:
        observer = SimulationObserver(model, None, PlaybackRecorder(Path(folder, "run.vmtplay")))
        yield lambda: model.step()
        observer.recording_close()


@contextmanager
def with_data_collector(model: Any) -> Iterator[Step]:
    reporters: dict[str, Any] = {name: name for name in RECORDED_ATTRIBUTES[type(model).__name__]}
    reporters["cell"] = lambda agent: agent.cell.coordinate
    collector = mesa.DataCollector(agent_reporters=reporters)
    yield lambda: (model.step(), collector.collect(model))


def added_seconds(name: str, steps: int = 1_000) -> dict[str, float]:
    """Return the seconds that our recorder, and Mesa's DataCollector, add to a step."""
    models, whole = [build_example(name) for _ in range(3)], Stopwatch()
    with with_data_collector(models[1]) as theirs, whole, with_recorder(models[2]) as ours:
        plain, *others = side_by_side([models[0].step, theirs, ours], steps)
    # Subtracting the others from the total includes the time to open and close our file.
    seconds = {"theirs": others[0], "ours": whole.seconds - plain - others[0]}
    return {who: (total - plain) / steps for who, total in seconds.items()}


def peak_memory_bytes(contender: Any, steps: int = 10_000) -> int:
    model = build_example("BoltzmannWealth")
    tracemalloc.start()
    with contender(model) as step:
        for _ in range(steps):
            step()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


class Swarm:
    """A model of 100,000 agents in arrays, in which every value changes at every step."""

    def __init__(self) -> None:
        self.rng = np.random.default_rng(0)
        self.values = self.rng.uniform(0, 1_000, (3, 100_000))

    def step(self) -> None:
        self.values += self.rng.normal(size=self.values.shape)

    def arrays(self) -> dict[str, Any]:
        return dict(zip(("x", "y", "wealth"), self.values, strict=True))


class SwarmAdapter(ArrayAdapter):
    def arrays(self) -> Any:
        return self.host.arrays()


def swarm_costs(steps: int = 30) -> dict[str, float]:
    """Return the seconds and bytes per step of our recorder and of `np.savez_compressed`."""
    plain, saved, numbers, whole = Swarm(), Swarm(), itertools.count(), Stopwatch()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def save() -> None:
            saved.step()
            np.savez_compressed(folder / f"{next(numbers)}.npz", **saved.arrays())

        with whole, record(Swarm(), folder / "run", adapter=SwarmAdapter) as swarm:
            own, theirs, _ = side_by_side([plain.step, save, lambda: swarm.step()], steps)
        sizes = [sum(p.stat().st_size for p in folder.glob(each)) for each in ("*.npz", "run.*")]
    return {
        "theirs": (theirs - own) / steps,
        "ours": (whole.seconds - 2 * own - theirs) / steps,
        "their bytes": sizes[0] / steps,
        "our bytes": sizes[1] / (steps + 1),
    }


def table_rows() -> Iterator[list[str]]:
    def row(what: str, rounds: list[Any], ours: str, theirs: str, unit: float) -> list[str]:
        figures = [spread((each[who] / unit for each in rounds), ",.3g") for who in (ours, theirs)]
        return [what, *figures, ratio(rounds, theirs, ours)]

    for name in RECORDED_ATTRIBUTES:
        rounds = [added_seconds(name) for _ in range(ROUNDS)]
        yield row(f"{name}, against its DataCollector: ms a step", rounds, "ours", "theirs", 1e-3)
    peaks = [
        {"ours": peak_memory_bytes(with_recorder), "theirs": peak_memory_bytes(with_data_collector)}
    ]
    yield row("BoltzmannWealth: peak MB in 10,000 steps", peaks, "ours", "theirs", 1e6)
    rounds = [swarm_costs() for _ in range(ROUNDS)]
    what = "100,000 agents in arrays, against `np.savez_compressed`"
    yield row(f"{what}: ms a step", rounds, "ours", "theirs", 1e-3)
    yield row("The same: MB a step", rounds, "our bytes", "their bytes", 1e6)


def main() -> None:
    print_table(
        "Other kinds of model", ["What", "Ours", "Theirs", "Theirs over ours"], table_rows()
    )


if __name__ == "__main__":
    main()
