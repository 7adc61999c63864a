"""The layout of the world, checked without a painter."""

import math
import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest

from tests.runs import record_scenario
from vmt_playback import fork
from vmt_recorder import PlaybackAgentState, PlaybackFrame, PlaybackRecorder, TradeRecord
from vmt_view.box import Box
from vmt_view.figures.build import make_figure
from vmt_view.picture_layout import is_in_view, world_boxes
from vmt_view.playback.run_set import RunSet
from vmt_view.screen import ScreenMetrics
from vmt_view.side_panel import panel_drawings
from vmt_view.state.staging import Staging
from vmt_view.state.view import Camera, ViewState
from vmt_view.world import shapes
from vmt_view.world.layout import lay_out_world, locate_agents

SIZE = 1280, 720
BOX = Box(100, 50, 500, 500)
"""In a world of 10 by 10, a cell is 50 pixels wide."""


@pytest.fixture
def runs_of(tmp_path):
    opened = []

    def runs_of(*frames, trades=(), **metadata):
        with PlaybackRecorder(path := tmp_path / f"{len(opened)}.vmtplay") as recorder:
            recorder.record_metadata({"grid_width": 10, "grid_height": 10, **metadata})
            for step, agents in enumerate(frames):
                recorder.record_frame(step, PlaybackFrame(step, agents, [], list(trades)))
        opened.append(RunSet.open(path))
        return opened[-1]

    yield runs_of
    for runs in opened:
        runs.close()


def agents_at(*cells):
    return [PlaybackAgentState(n, *cell) for n, cell in enumerate(cells)]


def locate(runs, view):
    return locate_agents(runs.views(view)[0], BOX, 1)


def shapes_of(runs, view, kind):
    world = lay_out_world(runs.views(view)[0], BOX, ScreenMetrics.for_size(SIZE))
    groups = [each.shapes for each in world.shapes if isinstance(each, shapes.Clipped)]
    return [shape for group in groups for shape in group if isinstance(shape, kind)]


def test_laying_out_a_picture_needs_no_pygame(recorded_pair):
    program = f"""
import sys
sys.modules["pygame"] = None
from vmt_view.picture_layout import is_in_view
from vmt_view.playback.run_set import RunSet
from vmt_view.side_panel import panel_drawings
from vmt_view.state.view import ViewState
with RunSet.open({str(recorded_pair)!r}) as runs:
    view = ViewState(panel="price").at(180)
    print(len(panel_drawings(runs, view)), is_in_view(runs, view, (640, 360), 3))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1 True\n"


@pytest.mark.parametrize(("y_up", "y"), [(False, 125), (True, 475)])
def test_an_agent_stands_in_the_middle_of_its_cell_and_is_picked_there(runs_of, y_up, y):
    layout = locate(runs_of(agents_at((2, 1), (7, 7)), y_up=y_up), ViewState())
    assert layout.position(0) == (225, y)
    assert (layout.ids_at((230, y - 5)), layout.ids_at((330, y))) == ([0], [])


def test_a_few_agents_on_one_cell_fan_out_within_it_and_many_are_counted(runs_of):
    runs = runs_of(agents_at(*[(2, 1)] * 4, *[(7, 7)] * 40))
    layout = locate(runs, ViewState())
    fanned = [layout.position(row) for row in range(4)]
    assert all(200 < x < 250 and 100 < y < 150 for x, y in fanned)
    assert min(math.dist(*pair) for pair in combinations(fanned, 2)) > layout.size[0] * 0.8
    assert layout.ids_at((475, 425)) == list(range(4, 44))
    assert [each.content.text for each in shapes_of(runs, ViewState(), shapes.Label)] == ["×40"]


def test_an_agent_glides_the_short_way_around_a_torus(runs_of):
    runs = runs_of(agents_at((9, 4)), agents_at((0, 4)), torus=True)
    early, late = (locate(runs, ViewState().at(at)).position(0)[0] for at in (0.25, 0.75))
    assert (575 < early < 600, 100 < late < 125) == (True, True)


def test_zooming_keeps_the_place_under_the_pointer_still(runs_of):
    runs = runs_of(agents_at((6, 3)))
    before = locate(runs, ViewState())
    after = locate(runs, ViewState(camera=before.viewport.zoomed_camera(2, (425, 225))))
    assert after.viewport.cell_size == 100
    assert after.position(0) == pytest.approx((425, 225), abs=1)


def test_a_trade_is_labelled_with_its_quantities_and_a_selected_agent_with_its_name(runs_of):
    agents = [PlaybackAgentState(0, 3, 5, label="Ann"), PlaybackAgentState(1, 5, 5)]
    runs = runs_of(agents, trades=[TradeRecord(0, 0, 1, "fish", "bread", 0, 4, 5, 1, 3, 7)])
    labels = shapes_of(runs, ViewState(selection=(0,)), shapes.Label)
    assert {"Ann", "3", "7"} <= {each.content.text for each in labels}
    assert not any(one.box.intersection(other.box) for one, other in combinations(labels, 2))


def test_a_target_arrow_points_from_the_agent_towards_its_target(runs_of):
    runs = runs_of([PlaybackAgentState(0, 1, 1, target=(6, 1))])
    [arrow] = shapes_of(runs, ViewState(), shapes.Arrow)
    assert (arrow.start, arrow.end[1], 400 < arrow.end[0] < 425) == ((175, 125), 125, True)
    assert not shapes_of(runs, ViewState(overlays=frozenset()), shapes.Arrow)


def test_only_what_the_camera_sees_is_in_view(runs_of):
    runs = runs_of(agents_at((1, 1), (38, 38)), grid_width=40, grid_height=40)
    close = ViewState(camera=Camera(zoom=4, follow=True), selection=(0,))
    targets = 0, 1, 99, (2.0, 2.0), (30.0, 30.0)
    assert [is_in_view(runs, ViewState(), SIZE, each) for each in targets] == [1, 1, 0, 1, 1]
    assert [is_in_view(runs, close, SIZE, each) for each in targets] == [1, 0, 0, 1, 0]
    alone = ViewState(panel="inspector", selection=(0,), staging=Staging(diagram_alone=True))
    assert not is_in_view(runs, alone, SIZE, 0)


def test_beside_a_fork_a_diagram_of_one_moment_is_drawn_for_each_run(tmp_path):
    record_scenario("market", tmp_path / "a", steps=12)
    fork(tmp_path / "a", tmp_path / "b", at=2, set={"tax": 0.5})
    with RunSet.open(tmp_path / "a", compare=tmp_path / "b") as runs:
        views = [ViewState(panel=panel).at(12) for panel in ("lorenz", "price", "inspector", None)]
        assert [len(panel_drawings(runs, view)) for view in views] == [2, 1, 0, 0]
        first, second = world_boxes(runs, views[0], SIZE)
    assert (first.size, bool(first.intersection(second))) == (second.size, False)


def test_a_figure_fans_agents_out_in_the_directions_that_the_window_does(runs_of):
    runs = runs_of(agents_at(*[(2, 1)] * 3))
    [markers] = (
        m for m in make_figure([runs.main], "world").axes[0].lines if m.get_gid() == "agents"
    )
    layout = locate(runs, ViewState())
    in_figure = (markers.get_xydata() - (2, 1)) @ (1, 1j)
    in_window = layout.x - 225 + 1j * (layout.y - 125)
    assert np.angle(in_figure) == pytest.approx(np.angle(in_window))


@pytest.mark.parametrize(
    ("start", "end", "touches"),
    [((0, 15), (40, 15), True), ((0, 0), (40, 40), True), ((0, 15), (15, 0), False)],
)
def test_a_segment_touches_a_box_only_if_it_passes_through_it(start, end, touches):
    assert Box(10, 10, 10, 10).touches_segment(start, end) == touches
