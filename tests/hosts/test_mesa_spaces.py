"""Each kind of Mesa space is recorded as it is at every step, and so is time."""

import itertools
import math

import mesa
import networkx
import pytest
from mesa.discrete_space import Cell, CellAgent, HexGrid, Network, OrthogonalMooreGrid, VoronoiGrid
from mesa.examples import MultiLevelAllianceModel, WolfSheep
from mesa.experimental.devs import DEVSimulator
from mesa.space import HexSingleGrid, NetworkGrid

from tests.hosts.mesa_models import build
from tests.runs import advance, playback_of
from tests.viewer.windows import write_run
from vmt_recorder import RecordingComparator, SimulationReplay, record
from vmt_recorder.run.reader import open_reader

pytestmark = [
    pytest.mark.usefixtures("in_empty_folder"),
    pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning"),
]


class Model(mesa.Model):
    def __init__(self, change=lambda model: None):
        super().__init__()
        self._change = change

    def step(self):
        self._change(self)

    def on(self, space):
        self.grid = space
        for cell in space.all_cells:
            CellAgent(self).cell = cell
        return self


def recorded(model, steps=1, stem="run"):
    with record(model, stem):
        advance(model, steps)
    return open_reader(stem)


def links(frame):
    return {(edge.first, edge.second) for edge in frame.edges}


def places(frame):
    return {agent.id: (agent.x, agent.y) for agent in frame.agents}


def inside(world, points):
    return all(
        world.x_min <= x < world.x_min + world.width
        and world.y_min <= y < world.y_min + world.height
        for x, y in points
    )


def grow(model):
    cell = Cell(2 + model.steps, random=model.random)
    model.grid.add_cell(cell)
    model.grid.add_connection(cell, model.grid[0])
    CellAgent(model).cell = cell
    if model.steps == 2:
        model.grid.remove_connection(model.grid[1], model.grid[2])


def network(graph, change=lambda model: None):
    model = Model(change)
    return model.on(Network(graph, random=model.random))


def test_a_network_keeps_its_layout_while_it_grows_and_is_rewired():
    with recorded(network(networkx.path_graph(3), grow), 40) as run:
        frames, world = list(run.playback), run.world
    assert [links(frame) for frame in frames[:3]] == [
        {(0, 1), (1, 2)},
        {(0, 1), (1, 2), (0, 3)},
        {(0, 1), (2, 2), (0, 3), (0, 4)},
    ]
    last = places(frames[-1])
    assert all(places(frame).items() <= last.items() for frame in frames)
    assert min(itertools.starmap(math.dist, itertools.combinations(last.values(), 2))) > 0.5
    assert inside(world, last.values())
    node_at = {(agent.x, agent.y): agent.attributes["node"] for agent in frames[-1].agents}
    assert all(
        node_at[e.x, e.y] == e.first and node_at[e[4:]] == e.second for e in frames[-1].edges
    )


def test_linked_nodes_are_laid_out_near_each_other_and_alike_each_time():
    graph = networkx.connected_caveman_graph(6, 6)
    with recorded(network(graph)) as run, recorded(network(graph), stem="again") as again:
        frame = run.playback.get_frame(1)
        assert frame == again.playback.get_frame(1)
    lengths = [math.dist(edge[2:4], edge[4:]) for edge in frame.edges]
    apart = list(itertools.starmap(math.dist, itertools.combinations(places(frame).values(), 2)))
    assert sum(lengths) / len(lengths) < 0.4 * sum(apart) / len(apart)


def test_diff_names_an_edge_that_only_one_run_has():
    def cut(model):
        if model.steps == 3:
            model.grid.remove_connection(model.grid[1], model.grid[2])

    recorded(network(networkx.cycle_graph(5)), 4, "whole").close()
    recorded(network(networkx.cycle_graph(5), cut), 4, "cut").close()
    found = RecordingComparator.compare("whole", "cut").first_difference
    assert (found.step, found.field, found.a, found.b) == (3, "edge 1 to 2", True, False)


def test_an_older_network_with_named_nodes_keeps_the_places_that_they_state():
    model, graph = Model(), networkx.Graph([("Rome", "Bari")])
    networkx.set_node_attributes(graph, {"Rome": (12.5, 41.9), "Bari": (16.9, 41.1)}, "pos")
    model.roads = NetworkGrid(graph)
    model.roads.place_agent(mesa.Agent(model), "Bari")
    with recorded(model) as run:
        frame = run.playback.get_frame(1)
    assert (places(frame), frame.edges) == ({1: (16.9, 41.1)}, [(0, 1, 12.5, 41.9, 16.9, 41.1)])


def test_agents_born_into_a_bare_graph_get_a_place_and_their_links():
    model = build(MultiLevelAllianceModel)
    with recorded(model, 2) as run:
        frame, world = run.playback.get_frame(2), run.world
    assert len(set(places(frame).values())) == len(model.agents) > 50
    assert inside(world, places(frame).values())
    assert {link for link in links(frame) if link[0] != link[1]} == {
        tuple(sorted(edge)) for edge in model.network.edges
    }


def test_voronoi_cells_are_a_network_of_their_centres_and_said_to_be():
    centres, model = [[0.5, 0.5], [4.0, 1.0], [2.0, 3.5]], Model()
    with recorded(model.on(VoronoiGrid(centres, random=model.random))) as run:
        frame = run.playback.get_frame(1)
        assert "without their borders" in run.omissions[0]
    assert sorted(map(list, places(frame).values())) == sorted(centres)
    assert links(frame) == {(0, 1), (0, 2), (1, 2)}


def centre(hexagons, x, y):
    by_rows, odd = hexagons.endswith("rows"), hexagons.startswith("odd")
    along, across = (x, y) if by_rows else (y, x)
    return along + 0.5 * (across % 2 == odd), across * math.sqrt(3) / 2


@pytest.mark.parametrize("older", [False, True])
def test_hexagons_are_described_so_that_neighbours_touch(older):
    model = Model()
    model.grid = HexSingleGrid(6, 6, False) if older else HexGrid((6, 6), random=model.random)
    with recorded(model) as run:
        hexagons = run.world.hexagons
    for cell in ((2, 2), (2, 3), (3, 2)):
        near = (
            model.grid.get_neighborhood(cell)
            if older
            else [each.coordinate for each in model.grid[cell].neighborhood]
        )
        distances = [math.dist(centre(hexagons, *cell), centre(hexagons, *n)) for n in near]
        assert distances == [pytest.approx(1)] * 6


def test_a_space_that_is_replaced_is_followed_and_its_layers_are_named():
    def replace_space(model):
        if model.steps == 2:
            model.grid = OrthogonalMooreGrid((9, 2), random=model.random)
            model.grid.create_property_layer("cold", -4.0)
            next(iter(model.agents)).cell = model.grid[8, 1]

    model = Model(replace_space)
    with recorded(model.on(OrthogonalMooreGrid((1, 5), random=model.random)), 3) as run:
        frame, world = run.playback.get_frame(2), run.world
        assert "changed its space" in run.omissions[0]
    assert (world.width, world.height, world.layers, places(frame)[1]) == (9, 5, ("cold",), (8, 1))
    assert [resource.remaining_quantity for resource in frame.resources] == [-4] * 18


@pytest.mark.parametrize("older", [False, True])
@pytest.mark.parametrize("grid", [False, True])
def test_a_layer_that_the_model_keeps_to_itself_is_recorded_or_named(older, grid):
    def layer(name, width, height):
        if older:
            return mesa.space.PropertyLayer(name, width, height, 0.0)
        return mesa.discrete_space.PropertyLayer(name, (width, height), 0.0)

    def warm(model):
        model.heat.data[model.steps, 1] = 5

    model = Model(warm)
    model.heat, model.coarse = layer("heat", 4, 2), layer("coarse", 2, 1)
    if grid:
        model.on(OrthogonalMooreGrid((4, 2), random=model.random))
    with recorded(model, 2) as run:
        assert (run.world.width, run.world.height, run.world.layers) == (4, 2, ("heat",))
        assert [(each.x, each.y) for each in run.playback.get_frame(2).resources] == [
            (1, 1),
            (2, 1),
        ]
        assert run.omissions == (
            "Layers that do not cover the model's space are left out: coarse.",
        )


def test_a_recording_from_before_such_layers_were_read_still_replays():
    def factory():
        model = Model()
        model.heat = mesa.discrete_space.PropertyLayer("heat", (4, 2), 1.0)
        return model

    old = write_run("old.vmtplay", [[]] * 3)
    assert SimulationReplay.from_recording(old, factory=factory).step_to(2).steps == 2


@pytest.mark.parametrize("lone", [False, True])
def test_with_no_stated_size_the_world_is_all_that_the_run_covers(lone):
    def spread(model):
        for n, agent in enumerate(model.agents):
            reach = 40 - abs(model.steps - 40)
            agent.pos = reach * math.cos(n), reach * math.sin(n)

    model = Model(spread)
    for _ in range(25):
        mesa.Agent(model).pos = 0, 0
    with recorded(model, 80) as run:
        every = [point for frame in run.playback for point in places(frame).values()]
    if lone:
        playback_of("run").unlink()
    with open_reader("run") as run:
        assert inside(run.world, every)
        assert max(run.world.width, run.world.height) <= 84


def test_agents_with_no_place_are_given_none():
    model = Model(lambda model: mesa.Agent(model))
    mesa.Agent(model)
    with recorded(model, 3) as run:
        assert [(agent.x, agent.y) for agent in run.playback.get_frame(3).agents] == [
            (None, None)
        ] * 4
        assert (run.has_space, run.omissions) == (False, ())


def test_the_frame_of_a_tick_includes_the_events_scheduled_in_it():
    model = build(WolfSheep)
    run_for = getattr(model, "simulator", model).run_for
    plain = build(WolfSheep)
    grown = []
    for _ in range(12):
        getattr(plain, "simulator", plain).run_for(1)
        grown.append(sum(getattr(agent, "fully_grown", 0) for agent in plain.agents))
    with record(model, "run"):
        run_for(12)
    with open_reader("run") as run:
        frames = list(run.playback)[1:]
        assert run.omissions == ()
    assert [sum(a.attributes.get("fully_grown", 0) for a in f.agents) for f in frames] == grown


def hopping(gap, hops):
    model, simulator = Model(), DEVSimulator()
    model.walker = mesa.Agent(model)
    model.walker.pos = 0, 0
    simulator.setup(model)

    def hop():
        model.walker.pos = model.walker.pos[0] + 1, 0

    model.hop = hop
    for n in range(1, hops + 1):
        simulator.schedule_event_absolute(hop, n * gap)
    return model, simulator


def test_a_model_that_only_events_drive_has_a_frame_at_each_whole_time():
    model, simulator = hopping(0.75, 9)
    with record(model, "run"):
        for time in (1.6, 2, 5):
            simulator.run_until(time)
    with open_reader("run") as run:
        assert [frame.agents[0].x for frame in run.playback] == [0, 1, 2, 4, 5, 6]
        assert (run.omissions, run.debug.query("SELECT * FROM events").rows) == ((), [])


def test_a_long_wait_for_an_event_is_skipped_and_a_run_to_infinity_ends():
    model, simulator = hopping(1_000_000, 2)
    with record(model, "run"):
        simulator.run_until(math.inf)
    with open_reader("run") as run:
        assert {frame.step: frame.agents[0].x for frame in run.playback} == {
            0: 0,
            999_999: 0,
            1_000_000: 1,
            1_999_999: 1,
            2_000_000: 2,
        }
        assert run.is_complete
