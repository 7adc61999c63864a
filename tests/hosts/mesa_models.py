"""Building and stepping Mesa's examples alike in every version."""

import inspect
import random
import sys

import mesa
import numpy as np

NEWER = tuple(map(int, mesa.__version__.split(".")[:2])) >= (3, 5)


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
