"""Recording source text as a script, and finding things in the reports on it."""

import subprocess
import sys
from pathlib import Path
from textwrap import dedent

TOWN = """
import random

TAX = 0.25

class Person:
    def __init__(self, id):
        self.id, self.money, self.thrift, self.is_generous = id, 10.0, 0.5, True

    def give(self, town):
        if self.is_generous:
            gift = self.money * (1 - self.thrift) * random.random()
            self.money -= gift
            random.choice(town.people).money += gift * (1 - TAX)
            town.treasury += gift * TAX

class Town:
    def __init__(self):
        self.size, self.grant, self.treasury = 6, 0.0, 0.0
        self.people = [Person(n) for n in range(self.size)]

    def step(self):
        for person in self.people:
            person.money += self.grant
            person.give(self)

town = Town()
# Before the loop
for day in range(20):
    town.step()
    # After each step
"""


def record_script(folder, source, *options):
    """Writes model.py, records it as the command does, and returns the run's stem."""
    Path(folder, "model.py").write_text(dedent(source), encoding="utf-8")
    command = [sys.executable, "-c", "from vmt_cli.main import vmt; vmt()", "record", "model.py"]
    done = subprocess.run(
        [*command, "-o", "run", "--seed", "1", *options], cwd=folder, capture_output=True, text=True
    )
    assert Path(folder, "run.vmtplay").exists(), done.stderr
    return Path(folder, "run")


def section(report, key):
    return next(each for each in report.sections if each.key == key)


def lines(report, key):
    """The change and the code of each entry of a section."""
    return [(each.change, each.line and each.line.code) for each in section(report, key).entries]


def conditions(entry):
    return [(each.code, each.values) for each in entry.conditions]
