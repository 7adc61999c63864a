"""Compare the cost of recording with Mesa's DataCollector, and with NumPy's compressed files."""

import itertools
import os
import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any
from unittest.mock import patch

import mesa
import numpy as np
from mesa import examples

from benchmarks.measuring import Stopwatch, file_switches, print_table, ratio, spread
from tests.hosts.mesa_models import build
from vmt_recorder import ArrayAdapter, record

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
    frames_only = patch.dict(os.environ, file_switches(debug=False, frames=True))
    with tempfile.TemporaryDirectory() as folder, frames_only, record(model, Path(folder, "run")):
        yield lambda: model.step()


@contextmanager
def with_data_collector(model: Any) -> Iterator[Step]:
    reporters: dict[str, Any] = {name: name for name in RECORDED_ATTRIBUTES[type(model).__name__]}
    reporters["cell"] = lambda agent: agent.cell.coordinate
    collector = mesa.DataCollector(agent_reporters=reporters)
    yield lambda: (model.step(), collector.collect(model))


def run_seconds(contender: AbstractContextManager[Step], steps: int) -> float:
    """Return the seconds that a step takes in a whole run, with opening and closing."""
    watch = Stopwatch()
    with watch, contender as step:
        for _ in range(steps):
            step()
    return watch.seconds / steps


def added_seconds(name: str, steps: int = 1_000) -> dict[str, float]:
    """Return the seconds that our recorder, and Mesa's DataCollector, add to a step."""
    plain = run_seconds(nullcontext(build_example(name).step), steps)
    contenders = {"ours": with_recorder, "theirs": with_data_collector}
    return {
        who: run_seconds(each(build_example(name)), steps) - plain
        for who, each in contenders.items()
    }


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
    saved, numbers = Swarm(), itertools.count()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def save() -> None:
            saved.step()
            np.savez_compressed(folder / f"{next(numbers)}.npz", **saved.arrays())

        @contextmanager
        def recorded() -> Iterator[Step]:
            with record(Swarm(), folder / "run", adapter=SwarmAdapter) as swarm:
                yield lambda: swarm.step()

        contenders = nullcontext(Swarm().step), nullcontext(save), recorded()
        own, theirs, ours = (run_seconds(each, steps) for each in contenders)
        sizes = [sum(p.stat().st_size for p in folder.glob(each)) for each in ("*.npz", "run.*")]
    return {
        "theirs": theirs - own,
        "ours": ours - own,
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
