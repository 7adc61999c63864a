"""Source for the scripts under test, and a way to read what was recorded of them."""

from pathlib import Path
from textwrap import dedent

from vmt_playback import open_run

TOWN = """
class Person:
    def __init__(self, money):
        self.money = money

    def step(self):
        self.money += 1

class Town:
    def __init__(self, money=0):
        self.people = [Person(money), Person(money)]

    def step(self):
        for person in self.people:
            person.step()
"""


def with_town(source):
    return TOWN + dedent(source)


def total_money(stem="run"):
    """The agents' total money in each frame, from frame 0."""
    with open_run(stem) as run:
        totals = run.agents().groupby("step")["money"].sum()
    assert list(totals.index) == list(range(len(totals)))
    return list(totals)


def metadata(stem="run"):
    with open_run(stem) as run:
        return run.metadata


def recorded_stems(folder="."):
    return sorted({path.stem for path in Path(folder).glob("*.vmt*")})
