"""Mesa, Mesa-Geo, AgentPy and SimPy models are recorded whole, with no configuration."""

import agentpy
import mesa
import networkx
import numpy as np
import pytest
import simpy
from mesa.discrete_space import CellAgent, Network, OrthogonalMooreGrid
from mesa.space import ContinuousSpace, MultiGrid, NetworkGrid

from tests.hosts.mesa_models import NEWER
from tests.runs import advance
from vmt_playback import open_run, record
from vmt_recorder import SimulationReplay

pytestmark = [
    pytest.mark.usefixtures("in_empty_folder"),
    pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning"),
]


class Town(mesa.Model):
    def __init__(self, change=lambda model: None, kind=mesa.Agent, count=3, **options):
        super().__init__(**options)
        self._change, self.people = change, [kind(self) for _ in range(count)]

    def step(self):
        self._change(self)


def recorded(model, steps=1, **options):
    with record(model, "run", **options):
        advance(model, steps)
    return open_run("run")


@pytest.mark.parametrize("in_a_graph", [False, True])
def test_an_agent_that_is_removed_during_a_step_does_not_act_in_it(in_a_graph):
    class Duellist(mesa.Agent):
        def act(self):
            self.model.turns += 1
            *_, last = self.model.agents
            if in_a_graph:
                self.model.rivals.remove_node(last)
            last.remove()

    def build():
        model = Town(lambda model: model.agents.do("act"), Duellist, 10)
        model.turns = 0
        if in_a_graph:
            model.rivals = networkx.path_graph(model.people)
        del model.people
        return model

    model = build()
    recorded(model).close()
    assert model.turns == advance(build(), 1).turns


@pytest.mark.parametrize("seed", [{"seed": 42}, {"rng": 42}, {"rng": np.random.default_rng(42)}])
def test_the_seed_is_recorded_however_it_was_given(seed):
    with recorded(Town(**seed)) as run:
        assert run.metadata["seed"] == 42


def test_text_in_unique_id_is_a_label():
    model = Town()
    model.people[0].unique_id = "bank"
    with recorded(model) as run:
        assert [agent.label for agent in run.frame(1).agents] == [None, None, "bank"]


def work(model):
    for person in model.people:
        person.hours += person.unique_id


@pytest.mark.parametrize("collects_first", [False, True])
def test_agent_reporters_are_recorded_at_the_frame_that_they_describe(collects_first):
    def change(model):
        for action in (model.data.collect, work)[:: 1 if collects_first else -1]:
            action(model)

    model, draws = Town(change, count=2), iter(range(100, 200))
    for person in model.people:
        person.hours = 0
    model.data = mesa.DataCollector(
        agent_reporters={"Hours": "hours", "pay": lambda a: a.hours * 12},
        agenttype_reporters={mesa.Agent: {"draw": lambda a: next(draws)}},
    )
    with recorded(model, 2) as run:
        table = run.agents()
    assert table.pay.tolist() == (12 * table.hours).tolist() == [0, 0, 12, 24, 24, 48]
    assert table["draw.before" if collects_first else "draw"].tolist()[2:] == [100, 101, 102, 103]
    assert ("Hours" in table, next(draws)) == (False, 104)


def test_a_model_with_agent_reporters_replays():
    def build():
        model = Town(lambda model: (model.data.collect(model), work(model)))
        model.agents.set("hours", 0)
        model.data = mesa.DataCollector(agent_reporters={"draw": lambda a: sorted([a.hours])[0]})
        return model

    recorded(build(), 3).close()
    assert SimulationReplay.from_recording("run", factory=build).step_to(3).people[0].hours == 3


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_grid_a_continuous_space_and_a_network_are_all_kept():
    model = Town()
    model.social = NetworkGrid(networkx.path_graph(3))
    model.grid, model.sea = MultiGrid(4, 4, False), ContinuousSpace(9, 9, False)
    for n, person in enumerate(model.people):
        model.grid.place_agent(person, (n, 1))
        model.social.place_agent(person, 2 - n)
        model.sea.place_agent(person, (n + 0.5, 8))
    with recorded(model) as run:
        last = run.frame(1).agents[2]
    assert (last.x, last.y, last.links["social"]) == (2, 1, (2,))
    assert last.attributes.items() >= {"sea[0]": 2.5, "sea[1]": 8, "social": 0}.items()


def test_a_graph_and_a_home_cell_beside_a_grid_are_kept():
    model = Town(kind=CellAgent)
    model.grid = OrthogonalMooreGrid((3, 3), random=model.random)
    model.friends = networkx.path_graph(model.people)
    for n, person in enumerate(model.people):
        person.cell, person.home = model.grid[n, 0], model.grid[n, 2]
    with recorded(model) as run:
        middle, omissions = run.frame(1).agents[1], run.omissions
    assert (middle.x, middle.y, middle.links, omissions) == (1, 0, {"friends": (1, 3)}, ())
    assert middle.attributes == {"home[0]": 1, "home[1]": 2}


@pytest.mark.skipif(not NEWER, reason="new in Mesa 3.5")
def test_a_networks_layout_and_a_data_recorders_rows_are_kept():
    from mesa.experimental.data_collection import DataRecorder

    class Counted(Town):
        total = property(lambda self: sum(person.hours for person in self.people))

    model, layout = Counted(work, CellAgent), {0: (0.5, 0), 1: (2, 1.5), 2: (4, 0)}
    model.grid = Network(networkx.path_graph(3), random=model.random, layout=layout)
    for node, person in enumerate(model.people):
        person.cell, person.hours = model.grid[node], 0
    model.recorder = DataRecorder(model)
    model.data_registry.track_model(model, "data", "total").record(model.recorder)
    with record(model, "run"):
        advance(model, 3)
        model.recorder.finalise()
    with open_run("run") as run:
        assert [(agent.x, agent.y) for agent in run.frame(3).agents] == list(layout.values())
        assert (run.steps().total.tolist(), run.omissions) == ([0, 6, 12, 18], ())


def test_an_agent_stands_at_the_centre_of_its_geometry():
    class Geometry:
        is_empty = False

        def __init__(self, geom_type, **members):
            vars(self).update(members, geom_type=geom_type)

        geom_type = None

    model, point = Town(count=2), Geometry("Point", x=-8.61, y=41.15)
    model.people[0].geometry = point
    model.people[1].geometry = Geometry("Polygon", centroid=Geometry("Point", x=-8.5, y=41.2))
    with recorded(model) as run:
        assert [(a.x, a.y) for a in run.frame(1).agents] == [(-8.61, 41.15), (-8.5, 41.2)]
        assert ("centres" in run.omissions[0], run.metadata["grid_width"] < 0.2) == (True, True)


class Saver(agentpy.Agent):
    def setup(self):
        self.wealth = 1

    def give(self):
        if self.wealth:
            self.wealth -= 1
            self.model.random.choice(self.model.agents).wealth += 1


class Exchange(agentpy.Model):
    def setup(self):
        self.agents = agentpy.AgentList(self, 4, Saver)
        if self.p.space == "grid":
            self.land = agentpy.Grid(self, (3, 2))
            self.land.add_agents(self.agents, [(0, 0), (1, 0), (2, 0), (2, 1)])
            self.land.add_field("soil", np.full(6, 2))
        self.ties = agentpy.Network(self, networkx.path_graph(4))
        self.ties.add_agents(self.agents, self.ties.nodes)

    def step(self):
        self.agents.give()

    def update(self):
        self.record("richest", max(self.agents.wealth))
        for agent in self.agents:
            agent.record("double", 2 * agent.wealth)


@pytest.mark.parametrize("space", ["grid", "network"])
def test_an_agentpy_run_has_its_agents_space_and_recorded_variables(space):
    settings = {"steps": 5, "seed": 3, "space": space}
    expected = Exchange(settings).run(display=False).variables
    with record(Exchange(settings), "run") as model:
        model.run(display=False)
    with open_run("run") as run:
        agents, frame = run.agents(), run.frame(0)
        assert run.steps().richest.tolist() == expected.Exchange.richest.tolist()
        assert (run.omissions, run.metadata["seed"]) == ((), 3)
    own = expected.Saver.double.swaplevel().sort_index().tolist()
    assert agents.double.tolist() == (2 * agents.wealth).tolist() == own
    if space == "grid":
        assert (frame.agents[3].x, frame.agents[3].y, len(frame.resources)) == (2, 1, 6)
        assert frame.agents[3].links == {"ties": (frame.agents[2].id,)}
    else:
        assert [edge[:2] for edge in frame.edges] == [(0, 1), (1, 2), (2, 3)]
    replay = SimulationReplay.from_recording("run", factory=lambda: Exchange(settings))
    assert replay.step_to(5).t == 5


def test_a_simpy_run_has_its_clock_and_its_queue():
    def visit(env, counter):
        with counter.request() as turn:
            yield turn
            yield env.timeout(5)

    def arrivals(env, counter):
        for _ in range(3):
            env.process(visit(env, counter))
            yield env.timeout(1)

    env = simpy.Environment()
    env.process(arrivals(env, simpy.Resource(env, 1)))
    with record(env, "run"):
        env.run(until=20)
    with open_run("run") as run:
        rows = run.query("SELECT step, name, value FROM model_values")
        assert run.omissions == ()
    steps = rows.pivot(index="step", columns="name", values="value")
    queue = steps.groupby("now")["counter.queue"].last().to_dict()
    assert queue == {0: 0, 1: 1, 2: 2, 3: 2, 5: 1, 10: 0, 15: 0, 20: 0}


def test_each_simpy_process_with_an_object_of_its_own_has_an_agent_while_it_lasts():
    class Customer:
        def __init__(self, patience):
            self.patience = patience

    def wait(env, customer):
        yield env.timeout(customer.patience)

    def arrive(env):
        yield env.timeout(2)
        env.process(wait(env, Customer(3)))

    env = simpy.Environment()
    for process in (wait(env, Customer(1)), wait(env, Customer(9)), arrive(env)):
        env.process(process)
    with record(env, "run"):
        env.run(until=20)
    with open_run("run") as run:
        table = run.agents().merge(run.steps()[["step", "time"]])
    lives = table.groupby("patience").time.agg(["min", "max"])
    assert lives.T.to_dict("list") == {1: [0, 20], 9: [0, 20], 3: [2, 2]}
