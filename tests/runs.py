"""Making, copying and comparing recordings, for tests of any package."""

import dataclasses
import shutil
import struct
import subprocess
import sys
import sysconfig
from pathlib import Path

from vmt_recorder import record
from vmt_sim import SimulationCoordinator, load_scenario

ROOT = Path(__file__).parent.parent


def simulation(name="baseline", **overrides):
    return SimulationCoordinator.from_config(load_scenario(name, overrides))


def advance(sim, steps):
    for _ in range(steps):
        sim.step()
    return sim


def record_scenario(name, stem, *, steps, level="ECONOMIC", **overrides):
    with record(simulation(name, **overrides), stem, level=level) as observed:
        return advance(observed, steps).coordinator


def playback_of(stem):
    return Path(f"{stem}.vmtplay")


def debug_of(stem):
    return Path(f"{stem}.vmtrec")


def copy_pair(stem, to):
    for path_of in (playback_of, debug_of):
        shutil.copyfile(path_of(stem), path_of(to))
    return to


def exactly(value):
    """A form under which NaN equals NaN and 3 equals 3.0, and nothing else is let through."""
    if dataclasses.is_dataclass(value):
        return exactly([getattr(value, field.name) for field in dataclasses.fields(value)])
    if isinstance(value, dict):
        return {key: exactly(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [exactly(item) for item in value]
    return "nan" if isinstance(value, float) and value != value else value


def bits(number):
    return struct.pack("<d", number)


def installed(name):
    """Where one of the installed programs is, or `python`."""
    return sys.executable if name == "python" else Path(sysconfig.get_path("scripts"), name)


def run_program(name, *arguments, **options):
    command = [str(part) for part in (installed(name), *arguments)]
    return subprocess.run(
        command, capture_output=True, encoding="utf-8", errors="replace", timeout=120, **options
    )
