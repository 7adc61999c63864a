"""Compare the cost of recording plain objects with that of Mesa agents with the same attributes."""

import random
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mesa

from benchmarks.measuring import print_table, ratio, spread
from vmt_recorder.capture.destination import Destination
from vmt_recorder.enabling import start_recording
from vmt_recorder.settings import RecordingSettings

ROUNDS = 5
STEPS_BY_POPULATION = {100: 1_500, 10_000: 20}


class Plain:
    pass


@dataclass(slots=True)
class Slotted:
    money: float = 0
    wage: float = 0
    mood: str = ""
    employer: Any = None


def populate(model: Any, people: list[Any]) -> Any:
    rng = random.Random(0)
    for person in people:
        person.money, person.wage, person.mood = 10.0, rng.random(), "calm"
        person.employer = rng.choice(people[:10])
    model.people, model.treasury = people, 0.0
    return model


def pay_wages(model: Any) -> None:
    for person in model.people:
        person.money += person.wage
    model.treasury += 1


class PlainModel:
    step = pay_wages


class MesaModel(mesa.Model):
    step = pay_wages


def build_mesa(count: int) -> Any:
    model = MesaModel()
    return populate(model, [mesa.Agent(model) for _ in range(count)])


BUILDERS: dict[str, Callable[[int], Any]] = {
    "Mesa": build_mesa,
    "Plain objects": lambda count: populate(PlainModel(), [Plain() for _ in range(count)]),
    "Slots": lambda count: populate(PlainModel(), [Slotted() for _ in range(count)]),
}


def added_seconds(build: Callable[[int], Any], count: int) -> float:
    """Return the processor time that recording both files adds to a step."""
    plain, recorded, steps = build(count), build(count), STEPS_BY_POPULATION[count]
    with tempfile.TemporaryDirectory() as folder:
        settings = RecordingSettings.from_environment()
        destination = Destination.from_stem(Path(folder, "run"), settings, "create")
        start = time.process_time()
        for _ in range(steps):
            plain.step()
        middle = time.process_time()
        observer = start_recording(recorded, lambda _: destination, quiet=True)
        for _ in range(steps):
            recorded.step()
        observer.recording_close()
        return (time.process_time() - middle - (middle - start)) / steps


def table_rows() -> Iterator[list[str]]:
    for count in STEPS_BY_POPULATION:
        rounds = [
            {name: added_seconds(build, count) for name, build in BUILDERS.items()}
            for _ in range(ROUNDS)
        ]
        for name in list(BUILDERS)[1:]:
            times = [spread((each[who] * 1e3 for each in rounds), ",.3g") for who in (name, "Mesa")]
            yield [f"{name}, {count:,}", *times, ratio(rounds, name, "Mesa")]


def main() -> None:
    headings = ["Agents", "ms a step", "As Mesa agents", "Ratio"]
    print_table("Recording plain objects", headings, table_rows())


if __name__ == "__main__":
    main()
