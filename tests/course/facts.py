"""What happened in a lesson's runs, worked out from their frames and trades alone."""

import re
from functools import cache
from itertools import product

import numpy as np
import pytest

_NUMBER = re.compile(r"(?<![\w.])\d+(?:,\d{3})*(?:\.\d+)?")


def about(value):
    """A number of coins, which a slide rounds, perhaps after rounding the terms of a sum."""
    return pytest.approx(value, abs=1.01 if abs(value) > 5 else 0.06)


class Telling:
    """A lesson's scenes in order, apart from its title cards."""

    def __init__(self, lesson):
        self.unchecked = [scene for scene in lesson.scenes if not scene.card]

    def says(self, phrase, *numbers):
        """Take the next scene. It must have this phrase, and just these numbers in its words.

        The numbers are a function of the scene's facts, if they depend on those.
        """
        scene = self.unchecked.pop(0)
        facts = Facts(scene, scene.run)
        texts = scene.words, scene.staging.equation, *(note.text for note in facts.notes)
        words = " ".join(" ".join(texts).split())
        expected = [*numbers[0](facts)] if numbers and callable(numbers[0]) else [*numbers]
        shown = [float(each.replace(",", "")) for each in _NUMBER.findall(words)]
        # Unlike a claim, which may fail at a rare seed, a number must always be right.
        if phrase not in words or shown != expected:
            pytest.fail(f"Expected {phrase!r} and {expected} in: {words}")
        return facts


class Facts:
    """Of one of a scene's runs. Without a step, they are of the scene's last."""

    def __init__(self, scene, run):
        self.scene, self.run = scene, run
        self.first, self.last = scene.step_range
        self.notes = [each.note for each in scene.callouts]
        self.points = [note.point for note in self.notes]

    @property
    def other(self):
        return Facts(self.scene, self.scene.runs.compared)

    def agents(self, step=None):
        return _agents(self.run, self.last if step is None else step)

    def selected(self, step=None):
        return [self.agents(step)[n] for n in self.scene.view.selection]

    def trades(self, first=0, last=None):
        return list(self.run.trades_between(first, self.last if last is None else last))

    def prices(self, first=0, last=None):
        return np.array([trade.price(self.run.world.goods) for trade in self.trades(first, last)])

    def swap(self):
        """What each of the selected pair got in the last step. Both must have gained."""
        pairs = list(zip(self.selected(self.last - 1), self.selected(), strict=True))
        assert all(after.utility > before.utility for before, after in pairs)
        return [tuple(bundle(after) - bundle(before)) for before, after in pairs]


@cache
def _agents(run, step):
    return {agent.id: agent for agent in run.frame(step).agents.records()}


def bundle(agent):
    held = agent.carrying_inventory, agent.home_inventory
    return np.array([sum(place.get(good, 0) for place in held) for good in held[0] or held[1]])


def alpha(agent):
    return agent.utility_parameters["alpha"]


def rate(agent):
    """Units of the second good that one of the first is worth to it."""
    first, second = bundle(agent)
    return alpha(agent) / (1 - alpha(agent)) * second / first


def gain(agent, change):
    before, after = bundle(agent) + 0.01, np.maximum(bundle(agent) + change, 0) + 0.01
    weights = alpha(agent), 1 - alpha(agent)
    return np.prod(after**weights) - np.prod(before**weights)


def helpful_swaps(one, other, most):
    swaps = map(np.array, product(range(-most, most + 1), repeat=2))
    return [swap for swap in swaps if gain(one, swap) > 1e-9 and gain(other, -swap) > 1e-9]
