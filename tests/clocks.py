"""Small models that keep their own time."""

import random
from dataclasses import dataclass

import vmt_playback as vmt


@dataclass
class Clerk:
    served: int = 0


class Queue:
    """An M/M/1 queue that takes one event a step, and sums its own length over time."""

    def __init__(self, seed=1, load=0.8):
        self.clerks, self.now, self.length, self.load = [Clerk()], 0.0, 0, load
        self._random, self._area = random.Random(seed), 0.0

    def step(self):
        rate = self.load + (self.length > 0)
        wait = self._random.expovariate(rate)
        self._area += self.length * wait
        self.now += wait
        arrives = self._random.random() < self.load / rate
        self.length += 1 if arrives else -1
        self.clerks[0].served += not arrives

    def mean_length(self):
        return self._area / self.now


def record_queue(stem, steps, **options):
    queue = Queue(**options)
    with vmt.record(queue, stem):
        for _ in range(steps):
            queue.step()
    return queue


def record_values(stem, **columns):
    """Record a frame for each row of the model's own values."""
    with vmt.record_frames(stem) as frames:
        for row in zip(*columns.values(), strict=True):
            frames.add([{"id": 0, "money": 1}], **dict(zip(columns, row, strict=True)))
    return stem


BURSTS = {"time": [0, 0, 0, 10, 10, 10, 20, 100], "queue": [0, 1, 2, 9, 8, 3, 4, 0]}
"""Only steps 2, 5 and 6 last: the queue is 2 for 10, 3 for 10 and 4 for 80, a mean of 3.7."""
