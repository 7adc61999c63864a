import copy

import mesa
import numpy as np
import pytest
from mesa.discrete_space import CellAgent, OrthogonalMooreGrid
from mesa.examples import BoidFlockers, Schelling, SugarscapeG1mt
from mesa.space import MultiGrid

from tests.hosts.mesa_models import NEWER, build
from tests.runs import ROOT, advance, run_program
from vmt_recorder import MesaAdapter, RecordingError, SimulationReplay, record
from vmt_recorder.run.reader import open_reader

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")


def places(model):
    def place(agent):
        return tuple(agent.cell.coordinate if hasattr(agent, "cell") else agent.position)

    return sorted((agent.unique_id, *place(agent)) for agent in model.agents)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (Schelling, {}),
        (BoidFlockers, {"population_size": 20}),
        (SugarscapeG1mt, {"initial_population": 30}),
    ],
)
def test_a_model_is_recorded_as_it_ran_and_runs_as_it_would_have(tmp_path, kind, options):
    plain, model = build(kind, **options), build(kind, **options)
    expected = [places(plain), *(places(advance(plain, 1)) for _ in range(12))]
    with record(model, tmp_path / "run", level="TRACE") as observed:
        advance(observed, 12)
    assert model.random.getstate() == plain.random.getstate()
    assert type(model) is kind
    with open_reader(tmp_path / "run") as run:
        assert [[(a.id, a.x, a.y) for a in frame.agents] for frame in run.playback] == expected
        assert run.playback.world.continuous == (kind is BoidFlockers)
        assert run.playback.world.y_up
        assert run.debug.calls_at_step(1, agent_id=1)


def test_layers_are_resources_and_numbers_are_attributes(tmp_path):
    with record(build(SugarscapeG1mt, initial_population=5), tmp_path / "run") as model:
        model.step()
    with open_reader(tmp_path / "run") as run:
        frame = run.playback.get_frame(1)
    layers = {name: np.zeros((50, 50)) for name in ("sugar", "spice")}
    for resource in frame.resources:
        layers[resource.resource_type][resource.x, resource.y] = resource.remaining_quantity
    assert (layers["spice"] == model.grid.spice.data).all()
    shown, agent = frame.agents[0], next(iter(model.agents))
    assert (shown.kind, shown.attributes["sugar"], shown.utility) == ("Trader", agent.sugar, None)
    assert "unique_id" not in shown.attributes


class Breeder(mesa.Agent):
    def step(self):
        self.model.grid.place_agent(Offspring(self.model), (self.model.steps, 1))


class Offspring(mesa.Agent):
    def step(self):
        self.model.grid.remove_agent(self)
        self.remove()


class Warren(mesa.Model):
    def __init__(self):
        super().__init__()
        self.grid = MultiGrid(6, 3, torus=True)
        self.grid.place_agent(Breeder(self), (0, 0))

    def step(self):
        self.agents.do("step")


def test_births_deaths_and_kinds_are_recorded_on_an_older_grid(tmp_path):
    with record(Warren(), tmp_path / "run") as model:
        advance(model, 2)
    with open_reader(tmp_path / "run") as run:
        agents = [(a.id, a.kind, a.x) for a in run.playback.get_frame(2).agents]
        assert agents == [(1, "Breeder", 0), (3, "Offspring", 2)]
        assert [(e.agent_id, e.kind) for e in run.debug.events_at_step(2)] == [
            (2, "death"),
            (3, "birth"),
        ]
        assert (run.playback.world.width, run.playback.world.torus) == (6, True)


@pytest.mark.skipif(not NEWER, reason="run_for is new in Mesa 3.5")
def test_a_run_driven_by_run_for_is_recorded_step_by_step(tmp_path):
    model = Warren()
    with record(model, tmp_path / "run"):
        model.run_for(3)
        model.step()
    with open_reader(tmp_path / "run") as run:
        assert [frame.agents[-1].x for frame in run.playback] == [0, 1, 2, 3, 4]


def test_a_copy_of_a_model_being_recorded_is_plain_and_steps_alone(tmp_path):
    model = Warren()
    with record(model, tmp_path / "run"):
        twin = advance(copy.deepcopy(model), 2)
    assert (type(twin), twin.steps, model.steps) == (Warren, 2, 0)


def test_a_misspelt_good_is_refused_at_once():
    with pytest.raises(RecordingError, match="suger"):
        MesaAdapter(build(SugarscapeG1mt, initial_population=2), goods=["suger"])


@pytest.mark.system
def test_the_sugarscape_example_records_every_trade_that_the_model_counts(tmp_path):
    printed = run_program("python", ROOT / "examples/sugarscape.py", cwd=tmp_path).stdout
    with open_reader(tmp_path / "sim_runs/sugarscape") as run:
        trades = list(run.debug.trades())
        assert run.playback.get_frame(1).agents[0].carrying_inventory.keys() == {"sugar", "spice"}
    assert f"after {len(trades)} trades" in printed
    assert trades
    assert all(trade.agent1_utility_after > trade.agent1_utility_before for trade in trades)


def test_a_replayed_model_counts_its_steps_as_it_did_when_recorded(tmp_path):
    with record(Warren(), tmp_path / "run") as model:
        advance(model, 3)
    assert SimulationReplay.from_recording(tmp_path / "run", factory=Warren).step_to(3).steps == 3


def test_agents_that_share_an_id_keep_their_own_when_the_first_dies(tmp_path):
    class Twins(mesa.Model):
        def step(self):
            if self.steps == 1:
                twin = mesa.Agent(self)
                twin.unique_id, twin.age = 1, 0
            else:
                next(iter(self.agents)).remove()

    model = Twins()
    mesa.Agent(model).age = 50
    with record(model, tmp_path / "run"):
        advance(model, 2)
    with open_reader(tmp_path / "run") as run:
        assert [{a.id: a.attributes["age"] for a in frame.agents} for frame in run.playback] == [
            {1: 50},
            {1: 50, 1_000_001: 0},
            {1_000_001: 0},
        ]
        assert run.omissions[0].startswith("At steps 1 to 2: Agents share an id")


@pytest.mark.parametrize(
    ("sides", "cell", "size", "lacks"), [((9,), (4,), (9, 1), 0), ((9, 3, 2), (4, 0, 1), (9, 3), 1)]
)
def test_a_grid_of_one_dimension_is_a_row_and_a_third_is_named(tmp_path, sides, cell, size, lacks):
    model = mesa.Model()
    model.grid = OrthogonalMooreGrid(sides, random=model.random)
    CellAgent(model).cell = model.grid[cell]
    with record(model, tmp_path / "run"):
        model.step()
    with open_reader(tmp_path / "run") as run:
        (agent,), world = run.playback.get_frame(1).agents, run.playback.world
        assert (agent.x, agent.y, world.width, world.height) == (4, 0, *size)
        assert ["3 dimensions" in sentence for sentence in run.omissions] == [True] * lacks


def test_a_model_of_a_mesa_that_kept_no_agents_is_refused_with_the_way_out(tmp_path):
    old = type("Model", (), {"__module__": "mesa.model", "step": lambda self: None})()
    with pytest.raises(RecordingError, match="Upgrade Mesa"), record(old, tmp_path / "run"):
        pass


def test_a_subclass_of_the_adapter_is_obeyed_and_has_its_private_names_to_itself(tmp_path):
    class FirstThree(MesaAdapter):
        def __init__(self, host):
            super().__init__(host)
            self._goods = self._space = self._kind = self._model = self._utility = None

        def agents(self):
            return list(super().agents())[:3]

    with record(build(Schelling), tmp_path / "run", adapter=FirstThree) as model:
        model.step()
    with open_reader(tmp_path / "run") as run:
        assert ([a.id for a in run.playback.get_frame(1).agents], run.omissions) == ([1, 2, 3], ())
