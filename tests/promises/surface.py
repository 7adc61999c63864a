"""The public surface as text. To accept an addition: python -m tests.promises.surface"""

import dataclasses
import importlib
import inspect
import re
from pathlib import Path

import typer

from tests.runs import ROOT
from vmt_cli import main

PINNED = Path(__file__).with_name("surface.txt")


def documented():
    """For each module in the reference, its names with their members."""
    found = {}
    for section in (ROOT / "docs/python.md").read_text(encoding="utf-8").split("\n## `")[1:]:
        rows = re.findall(r"^\| `(\w+)` \|.*\|(.*)\|$", section, flags=re.MULTILINE)
        found[section.split("`")[0]] = {name: re.findall(r"`(\w+)`", cell) for name, cell in rows}
    return found


def commands():
    found = typer.main.get_command(main.subcommands()).commands
    single = {name: main.single_command(name) for name in ("playback", "explorer")}
    return {f"vmt {name}": command for name, command in found.items()} | {
        f"vmt-{name}": typer.main.get_command(app) for name, app in single.items()
    }


def options_of(command):
    every = (name for each in command.params for name in each.opts if name.startswith("-"))
    return [name for name in every if "completion" not in name]


def _signature(thing):
    """Names, order, kinds and defaults. Annotations print differently from Python to Python."""
    parameters = [
        each.replace(annotation=each.empty, default=_default(each.default))
        for each in inspect.signature(thing).parameters.values()
    ]
    return str(inspect.Signature(parameters))


def _default(value):
    plain = value is inspect.Parameter.empty or isinstance(value, int | float | str | tuple | None)
    return value if plain else ...


def _has_own_init(cls):
    return "__init__" in vars(cls) or cls.__name__ == "MesaAdapter"


def _describe(name, thing):
    own_call = inspect.isfunction(thing) or inspect.ismethod(thing)
    builds = inspect.isclass(thing) and (
        dataclasses.is_dataclass(thing) or hasattr(thing, "_fields") or _has_own_init(thing)
    )
    return name + (_signature(thing) if own_call or builds else "")


def lines():
    for module, names in documented().items():
        for name, members in names.items():
            thing = getattr(importlib.import_module(module), name)
            yield _describe(f"{module}.{name}", thing)
            for member in members:
                yield _describe(f"{module}.{name}.{member}", getattr(thing, member, None))
    for name, command in commands().items():
        yield " ".join([name, *options_of(command)])


if __name__ == "__main__":
    PINNED.write_text("\n".join(lines()) + "\n", encoding="utf-8")
