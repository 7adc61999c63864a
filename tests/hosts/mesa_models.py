"""Building and stepping Mesa's examples alike in every version."""

import inspect
import random
import sys

import mesa
import numpy as np
from mesa import examples

from vmt_recorder import record

NEWER = tuple(map(int, mesa.__version__.split(".")[:2])) >= (3, 5)
SMALL = {
    "BoidFlockers": {"population_size": 10},
    "BoltzmannWealth": {},
    "ConwaysGameOfLife": {"width": 8, "height": 8},
    "EpsteinCivilViolence": {"width": 12, "height": 12, "citizen_vision": 2, "cop_vision": 2},
    "PdGrid": {"width": 8, "height": 8},
    "Schelling": {},
    "SugarscapeG1mt": {"initial_population": 40},
    "VirusOnNetwork": {"num_nodes": 30},
    "WolfSheep": {},
}


def build(kind, **options):
    random.seed(0)
    np.random.seed(0)
    parameters = inspect.signature(kind).parameters
    if "scenario" in parameters:
        module = next(sys.modules[c.__module__] for c in kind.__mro__ if "mesa." in c.__module__)
        (scenario,) = (v for k, v in vars(module).items() if k.endswith("Scenario") and k[:-8])
        return kind(scenario=scenario(rng=7, **options))
    if "simulator" in parameters:
        from mesa.experimental.devs import ABMSimulator

        options["simulator"] = ABMSimulator()
    return kind(**{"rng" if NEWER else "seed": 7}, **options)


def tick(model, steps=1):
    for _ in range(steps):
        model.simulator.run_for(1) if hasattr(model, "simulator") else model.step()
    return model


def record_example(name, stem, steps, **options):
    with record(model := build(getattr(examples, name), **options), stem):
        return tick(model, steps)
