"""A step is recorded however it is called, and the model's class is left as it was found."""

import asyncio
import functools
import inspect

import cloudpickle
import mesa
import pytest

from tests.hosts.walkers import Walker, WalkerAdapter, omissions, places
from vmt_recorder import record
from vmt_recorder.run.reader import open_reader

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def logged(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)

    return wrapper


class Inheriting(Walker):
    pass


class CallingSuper(Walker):
    def step(self, count=1, *, loudly=False):
        return super().step(count)


class Decorated(Walker):
    step = logged(Walker.step)


class Awaiting(Walker):
    async def step(self, count=1):
        await asyncio.sleep(0)
        self.steps += count


class Yielding(Walker):
    def step(self, count=1):
        yield
        self.steps += count


def finish(result):
    return asyncio.run(result) if inspect.iscoroutine(result) else list(result or ())


@pytest.mark.parametrize("kind", [Walker, Inheriting, CallingSuper, Decorated, Awaiting, Yielding])
def test_every_way_of_calling_the_step_gives_one_frame(kind):
    walker = kind()
    saved, before = (
        walker.step,
        (kind.step.__code__, kind.step.__kwdefaults__, dict(vars(kind.step))),
    )
    signature = inspect.signature(kind.step)
    with record(walker, "walk", adapter=WalkerAdapter):
        finish(walker.step())
        finish(saved())
        finish(saved(count=5))
        finish(kind.step(walker, 2))
        finish(type(walker).step(walker))
        assert inspect.signature(kind.step) == signature
    assert (list(places("walk").values()), omissions("walk")) == ([0, 1, 2, 7, 9, 10], ())
    assert (kind.step.__code__, kind.step.__kwdefaults__, vars(kind.step)) == before


def test_other_objects_of_the_class_go_their_own_way():
    first, second, unrecorded = Walker(), Walker(), Walker()
    steps = [walker.step for walker in (first, second, unrecorded)]
    with record(first, "first", adapter=WalkerAdapter):
        with record(second, "second", adapter=WalkerAdapter):
            for step in steps:
                step()
        for step in steps:
            step()
    assert (len(places("first")), len(places("second")), unrecorded.steps) == (3, 2, 2)


def test_a_class_that_is_sent_to_a_worker_while_recording_still_steps():
    class Local(Walker):
        def step(self):
            self.steps += 3

    with record(Local(), "walk", adapter=WalkerAdapter) as walker:
        sent = cloudpickle.dumps(Local.step)
    cloudpickle.loads(sent)(walker.coordinator)
    assert (walker.steps, len(places("walk"))) == (3, 1)


def test_code_that_a_notebook_reloads_during_the_recording_stays():
    class Edited(Walker):
        def step(self):
            self.steps += 1

    def newer(self):
        self.steps += 10

    with record(Edited(), "walk", adapter=WalkerAdapter) as walker:
        Edited.step.__code__ = newer.__code__
        walker.step()
    walker.step()
    assert (places("walk"), walker.steps) == ({0: 0, 1: 10}, 20)


def test_a_saved_step_of_a_mesa_model_is_recorded_once():
    class Ageing(mesa.Model):
        def step(self):
            self.agents[0].age += 1

    model = Ageing(rng=1)
    mesa.Agent(model).age = 0
    saved = model.step
    with record(model, "run"):
        saved(), model.step(), saved()
    with open_reader("run") as run:
        assert [frame.agents[0].attributes["age"] for frame in run.playback] == [0, 1, 2, 3]
