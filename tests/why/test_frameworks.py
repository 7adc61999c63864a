"""Scripts that drive their model in other ways, and factories from a notebook, are explained."""

import linecache

import pytest

import vmt_playback as vmt
from tests.why.scripts import conditions, lines, record_script, section


def test_a_simpy_process_that_began_long_before_the_step_is_seen(explainer_of):
    why = explainer_of(
        """
        import simpy

        class Customer:
            def __init__(self, shop, id):
                self.id, self.money = id, 20.0
                shop.env.process(self.live(shop))

            def live(self, shop):
                while True:
                    yield shop.env.timeout(1 + self.id / 7)
                    if self.money > 3:
                        self.money -= 2.5
                        shop.takings += 2.5

        class Shop:
            def __init__(self):
                self.env, self.takings = simpy.Environment(), 0
                self.customers = [Customer(self, n) for n in range(3)]

        shop = Shop()
        shop.env.run(until=6)
        """
    )
    money = [why.run.frame(n).agents.attributes["money"][0] for n in why.run.frame_steps]
    (entry,) = section(why(money.index(10), 0), "money").entries
    assert (entry.change, conditions(entry)) == ("−2.50", [("if self.money > 3", "yes: 12.50 > 3")])
    assert "takings of the model gained it" in entry.remark


def test_a_loop_that_adds_its_own_frames_is_seen(explainer_of):
    why = explainer_of(
        """
        import vmt_playback as vmt

        people = [{"id": n, "cash": 5} for n in range(3)]
        with vmt.record_frames("run") as frames:
            for day in range(12):
                people[day % 3]["cash"] += day
                frames.add(people, day=day)
        """
    )
    assert lines(why(10, 1), "cash") == [("+10", 'people[day % 3]["cash"] += day')]


POPULATION = """
import random

class Person:
    def __init__(self):
        self.age = 0

class Model:
    def __init__(self, pace):
        self.pace, self.rng, self.sizes = pace, random.Random(1), []
        self.people = [Person() for _ in range(6)]

    def step(self):
        for person in self.people:
            person.age += self.pace
        self.people += [Person() for _ in range(self.rng.randrange(3))]
        self.people.pop(self.rng.randrange(len(self.people)))
        self.sizes.append(len(self.people))
"""


def test_the_right_one_of_a_scripts_runs_is_found_and_agents_without_ids_keep_theirs(tmp_path):
    loop = "for pace in (1, 3):\n    model = Model(pace)\n    for _ in range(40): model.step()"
    record_script(tmp_path, POPULATION + loop)
    with vmt.open_run(tmp_path / "run-2") as run:
        oldest = run.agents(35, 35).sort_values("age").iloc[-1]
        text = run.explain(35, agent=int(oldest.id), script=tmp_path / "model.py").text
        assert f"age: {oldest.age - 3:g} → {oldest.age:g}" in text
        assert not run._explainer._checks_every_step


def test_a_notebooks_classes_are_explained_from_the_source_of_its_cells(tmp_path, monkeypatch):
    cell, namespace = str(tmp_path / "ipykernel_1" / "123.py"), {"__name__": "__main__"}
    monkeypatch.setitem(linecache.cache, cell, (0, None, POPULATION.splitlines(True), cell))
    exec(compile(POPULATION, cell, "exec"), namespace)
    exec("build = lambda: Model(2)", namespace)
    with vmt.record(model := namespace["build"](), tmp_path / "run"):
        model.step()
    with vmt.open_run(tmp_path / "run") as run:
        text = run.explain(1, value="age", factory=namespace["build"]).text
        assert "person.age += self.pace" in text
        with pytest.raises(vmt.RecordingError, match="needs the model’s code"):
            run.explain(1, value="age")
