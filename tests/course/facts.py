"""What happened in a lesson's runs, worked out from their frames and trades alone."""

from functools import cache
from itertools import product

import numpy as np


class Telling:
    """A lesson's scenes in order. `says` takes the next, which must have these very words."""

    def __init__(self, lesson):
        self.unchecked = list(lesson.scenes)

    def says(self, words, *notes):
        scene = self.unchecked.pop(0)
        assert scene.words.replace("\n", " ") == words
        assert [each.note.text.replace("\n", " ") for each in scene.callouts] == list(notes)
        return Facts(scene, scene.run)


class Facts:
    """Of one of a scene's runs. Without a step, they are of the scene's last."""

    def __init__(self, scene, run):
        self.scene, self.run = scene, run
        self.first, self.last = scene.first, scene.last
        self.notes = [each.note for each in scene.callouts]
        self.points = [note.point for note in self.notes]
        self.shown = scene.view.staging.reveal.shown
        self.highlighted = scene.view.staging.reveal.agents
        self.equation = scene.view.staging.equation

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

    def mean_utility(self, step=None):
        return np.mean([agent.utility for agent in self.agents(step).values()])

    def swap(self):
        """What each of the selected pair got in the last step. Both must have gained."""
        pairs = list(zip(self.selected(self.last - 1), self.selected(), strict=True))
        assert all(after.utility > before.utility for before, after in pairs)
        return [tuple(bundle(after) - bundle(before)) for before, after in pairs]

    def goods(self, step=None):
        return tuple(sum(map(bundle, self.agents(step).values())))

    def draws(self, *layers):
        return self.scene.view.panel and set(layers) <= self.shown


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
