from dataclasses import replace
from itertools import combinations

import numpy as np
import pygame
import pytest
from pygame import Rect

from tests.runs import record_scenario
from tests.viewer.windows import write_run
from vmt_assets.themes import DARK
from vmt_recorder import PlaybackAgentState, PlaybackFrame, TradeRecord
from vmt_view.box import Box
from vmt_view.playback.run_set import RunSet
from vmt_view.state.view import Camera, ViewState
from vmt_view.world.layout import lay_out_world
from vmt_viewer.paint.canvas import Canvas, new_surface
from vmt_viewer.world.painter import paint_shapes

PANEL = Rect(20, 20, 640, 560)
NAMED = frozenset({"ids"})
SURFACE = new_surface((1024, 768))


def drawn(runs, view):
    canvas = Canvas(SURFACE, DARK)
    world = lay_out_world(runs.views(view)[0], Box(*PANEL), canvas.metrics)
    paint_shapes(canvas, world.shapes)
    return world.agents, canvas.labels


def assert_clear(layout, labels):
    sizes = zip(layout.x, layout.y, layout.size, strict=True)
    agents = [Rect(x - size / 2, y - size / 2, size, size) for x, y, size in sizes]
    for text, rect in labels:
        assert PANEL.inflate(10, 10).contains(rect), text
        assert rect.collidelist(agents) < 0, text
    for (one, rect), (other, second) in combinations(labels, 2):
        assert not rect.colliderect(second), (one, other)


@pytest.mark.parametrize(
    ("scenario", "steps"), [("gains-from-trade", range(152, 200, 2)), ("market", range(2, 40, 2))]
)
def test_labels_cover_no_agent_and_keep_their_places_through_a_step(tmp_path, scenario, steps):
    record_scenario(scenario, tmp_path / "run", steps=steps[-1])
    traded = 0
    with RunSet.open(tmp_path / "run") as runs:
        for n, step in enumerate(steps):
            trades = runs.main.frame(step).trades
            agent = trades[0].agent1_id if trades else n
            view = ViewState(selection=(agent,), overlays=NAMED if n % 3 else frozenset())
            offsets = []
            for share in (0.02, 0.3, 0.6, 0.9, 1):
                layout, labels = drawn(runs, view.at(step - 1 + share))
                assert_clear(layout, labels)
                offsets.append(offsets_from_agents(layout, labels))
            # Each label has an agent from which it lies the same way at every instant.
            for label in zip(*offsets, strict=True):
                assert set.intersection(*label)
            texts = [text for text, _ in labels]
            assert str(agent) in texts
            if trades:
                gain = trades[0].agent1_utility_after - trades[0].agent1_utility_before
                assert any(text[0] == "+" and abs(float(text) - gain) < 0.01 for text in texts)
                traded += 1
            close = replace(view, camera=Camera(zoom=2.5, follow=True))
            assert_clear(*drawn(runs, close.at(step - 0.5)))
    assert traded > 10


def offsets_from_agents(layout, labels):
    places = list(enumerate(zip(layout.x.round(), layout.y.round(), strict=True)))
    return [
        {(text, row, rect.x - x, rect.y - y) for row, (x, y) in places} for text, rect in labels
    ]


def test_a_badge_with_no_room_among_the_agents_stands_in_the_margin_on_a_leader(tmp_path):
    agents = [PlaybackAgentState(n, n % 60, n // 60) for n in range(3600)]
    path = write_run(tmp_path / "r.vmtplay", [agents], grid_width=60, grid_height=60)
    with RunSet.open(path) as runs:
        SURFACE.fill("black")
        layout, [(text, rect)] = drawn(runs, ViewState(selection=(1,)))
        assert (text, rect.colliderect(layout.viewport.ground)) == ("1", False)
    between = (np.array(rect.center) + 2 * np.array(layout.position(1))) // 3
    x, y = between.astype(int)
    assert pygame.surfarray.array3d(SURFACE)[x - 1 : x + 2, y - 1 : y + 2].min(axis=2).max() > 150


def test_labels_stay_clear_of_agents_that_cross_the_edge_of_a_torus(tmp_path):
    def frame(step):
        agents = [PlaybackAgentState(n, (8 + step * (n % 2)) % 10, n // 2) for n in range(12)]
        agents += [PlaybackAgentState(20, 0, 7), PlaybackAgentState(21, 9, 7)]
        trade = TradeRecord(step, 20, 21, "a", "b", 0, 7, 7, 1, 1, 1)
        return PlaybackFrame(step, agents, [], [trade])

    with RunSet.open(write_run(tmp_path / "r.vmtplay", map(frame, range(4)), torus=True)) as runs:
        for tenths in range(31):
            layout, labels = drawn(runs, ViewState(overlays=NAMED).at(tenths / 10))
            assert_clear(layout, labels)
    assert {str(n) for n in range(12)} <= {text for text, _ in labels}


def test_agents_go_by_their_names_and_a_heap_by_its_count(open_window, tmp_path):
    named = [PlaybackAgentState(n, 2 * n, 1, label=name) for n, name in enumerate(["Ann", "Bob"])]
    heap = [PlaybackAgentState(n, 5, 5) for n in range(10, 50)]
    path = write_run(tmp_path / "r.vmtplay", [[*named, PlaybackAgentState(7, 8, 8), *heap]])
    with RunSet.open(path) as runs:
        _, labels = drawn(runs, ViewState(selection=(0,), overlays=NAMED))
    assert sorted(text for text, _ in labels) == ["7", "Ann", "Bob", "×40"]
    window = open_window(path)
    for agent, tip in ((1, "Bob (agent 1)"), (7, "Agent 7")):
        window.point(window.place_of(agent))
        window.wait(1)
        assert tip in window.text
