"""The browser lays out worlds and formats numbers itself. Here it must agree with Python."""

import random
import re
from dataclasses import asdict, dataclass, replace
from operator import attrgetter

import numpy as np
import pytest

from tests.explorer.runs import serving
from tests.runs import record_scenario
from tests.viewer.windows import write_run
from vmt_explorer.front_end import read_web_files
from vmt_recorder import PlaybackAgentState, PlaybackFrame, TradeRecord
from vmt_recorder.wording import format_number
from vmt_view.axes import Axis
from vmt_view.box import Box
from vmt_view.playback.run_set import RunSet
from vmt_view.screen import ScreenMetrics
from vmt_view.state import clock
from vmt_view.state.actions import ACTIONS
from vmt_view.state.staging import Staging
from vmt_view.state.view import DEFAULT_OVERLAYS, Camera, ViewState
from vmt_view.world.layout import lay_out_world
from vmt_view.world.shapes import Clipped, Label
from vmt_view.world.trades import trade_arc
from vmt_view.world.viewport import Viewport
from vmt_view.world_rules import RULES

CANVAS = 763, 557
WORLD_BOX = Box(14, 14, CANVAS[0] - 28, CANVAS[1] - 28)
WORLDS = {
    "grid": {"grid_width": 16, "grid_height": 12},
    "small cells": {"grid_width": 60, "grid_height": 45},
    "torus": {"grid_width": 14, "grid_height": 11, "torus": True, "y_up": True},
    "hexagons": {"grid_width": 14, "grid_height": 12, "hexagons": "odd_rows", "torus": True},
    "space": {"grid_width": 30, "grid_height": 20, "continuous": True, "torus": True},
}
LAY_OUT = """async ([cases, [width, height]]) => {
  const files = ["data/server", "state/player", "state/store", "world/tokens", "world/painting",
    "world/trades"];
  const web = Object.assign({}, ...await Promise.all(files.map(f => import(`/web/${f}.js`))));
  const player = new web.Player(await web.serverSource(), new web.Store(web.initialState()));
  const results = [];
  for (const {position, selection, ...state} of cases) {
    await player.pages.load(Math.max(Math.ceil(position) - 0.5, 0));
    const highlight = selection[1] ? {selection, agents: [], groups: []} : null;
    player.store.update({...state, agent: selection[0] ?? null, highlight});
    const moment = player.pages.moment(position);
    const layout = web.layOutWorld(player.run, player.store.state, moment, {width, height});
    const scene = {...layout, ctx: {measureText: text => ({width: 7 * text.length})}};
    const {view, tokens, size} = scene;
    results.push({
      agents: Object.fromEntries([...tokens].map(([id, token]) =>
        [id, [...Object.values(view.pixel(token)), size * token.size]])),
      labels: web.layOutLabels(scene, player).labels.map(({id, text, offset, half}) => ({
        text, offset, width: 2 * half.x, agent: view.pixel(tokens.get(id)),
        wraps: !!tokens.get(id).isWrapping,
      })),
      arcs: moment.frame.trades.map(({agents}) =>
        [0, 1].map(giver => Object.values(web.tradeArc(scene, agents, giver).offset(0.3)))),
      cameras: [view.pannedCamera({x: 30, y: -20}), view.zoomedCamera({x: 200, y: 400}, 1.5)],
    });
  }
  return results;
}"""


@dataclass(frozen=True)
class MonospacedFont:
    """A font whose widths the browser can reproduce exactly."""

    pixels: int
    bold: bool

    def measure(self, text):
        return 7 * len(text)


def wandering_frames(world):
    """Yield frames of agents who walk, trade, are born and die, with some in crowded cells."""
    rng, size = random.Random(1), (world["grid_width"], world["grid_height"])
    stride = 1.37 if world.get("continuous") else 1
    places = {n: [rng.randrange(side) for side in size] for n in range(30)}
    for step in range(7):
        for place in places.values():
            moved = [at + stride * rng.choice((-1, 0, 1)) for at in place]
            place[:] = (
                np.mod(moved, size)
                if world.get("torus")
                else np.clip(moved, 0, np.subtract(size, 1))
            )
        for n in (1, 3, 5):
            places[n] = [*places[n - 1]] if n > 1 else [(places[0][0] + 1) % size[0], places[0][1]]
        crowds = [(3, 3)] * (step + 1) + [(8, 5)] * 40 + [(10, 8)] * (7 - step)
        cells = {**places, **dict(enumerate(crowds, 100))}
        agents = [PlaybackAgentState(n, *map(float, cell)) for n, cell in cells.items()]
        agents[0] = PlaybackAgentState(0, *map(float, cells[0]), label="Ann")
        trades = [
            TradeRecord(step, n, n + 1, "figs", "fish", 1, 2.5, 3, 2, 3, 2) for n in (0, 2, 4)
        ]
        yield PlaybackFrame(step, agents, [], trades if step else [])


def view_states(last_step):
    """Yield views between and at steps, zoomed, panned past an edge, and following agents.

    A page selects two agents only in a lesson, so those views are slides.
    """
    cameras = Camera(), Camera(0.3, 0.99, 1.3), Camera(zoom=1.2, follow=True)
    for index, position in enumerate(np.arange(1, last_step, 0.37).round(2).tolist()):
        selection = ((), (0,), (2, 3), (7,))[index % 4]
        overlays = DEFAULT_OVERLAYS | ({"ids"} if index % 5 < 3 else set())
        view = ViewState(clock.Clock(position), cameras[index % 3], selection, overlays)
        yield replace(view, staging=Staging()) if selection[1:] else view


def labels_in(shapes):
    for shape in shapes:
        if isinstance(shape, Clipped):
            yield from labels_in(shape.shapes)
        elif isinstance(shape, Label):
            yield shape.content.text, shape.box


def painted_labels(found):
    """Yield the text and box of each of the browser's labels that the viewer's box would show."""
    for label in found["labels"]:
        center = [round(label["agent"][axis]) + label["offset"][axis] for axis in "xy"]
        box = Box.centered_on(center, (label["width"], 19))
        if WORLD_BOX.inflate(8, 8).contains(box) and not label["wraps"]:
            yield label["text"], box


@pytest.mark.system
@pytest.mark.parametrize("name", [*WORLDS, "market"])
def test_the_browser_lays_out_a_world_as_the_viewer_does(visit, tmp_path, monkeypatch, name):
    # Only the viewer stretches a slide's world to fill its box.
    monkeypatch.setattr("vmt_view.world.layout._can_stretch", lambda *_: False)
    path = tmp_path / "run.vmtplay"
    if name == "market":
        record_scenario("market", tmp_path / "run", steps=7)
    else:
        write_run(path, wandering_frames(WORLDS[name]), **WORLDS[name])
    views = list(view_states(6))
    cases = [
        {
            "position": view.clock.position,
            "camera": asdict(view.camera),
            "selection": list(map(str, view.selection)),
            "overlays": sorted(view.overlays),
        }
        for view in views
    ]
    with serving(path) as address:
        results = visit(address, expected=["ERR_"]).evaluate(LAY_OUT, [cases, CANVAS])
    metrics, matches = ScreenMetrics((1280, 720), 1.0, MonospacedFont), []
    with RunSet.open(path) as runs:
        for view, found in zip(views, results, strict=True):
            [run_view] = runs.views(view)
            layout = lay_out_world(run_view, WORLD_BOX, metrics)
            check_agents_and_arcs(found, layout.agents, run_view.frame.trades)
            check_cameras(found["cameras"], layout.agents.viewport)
            ours, theirs = list(labels_in(layout.shapes)), list(painted_labels(found))
            matches += [has_label(theirs, *label) for label in ours]
            matches += [has_label(ours, *label) for label in theirs]
    # Many offsets end in exactly half a pixel, so the last bit of a cosine can move a label by a
    # pixel. Now and then that pixel decides whether a later label fits.
    assert len(matches) > 400
    assert np.mean(matches) > 0.985


def has_label(labels, text, box):
    return any(text == other and box == pytest.approx(place, abs=1) for other, place in labels)


def check_agents_and_arcs(found, layout, trades):
    for row in layout.rows.tolist():
        expected = *layout.position(row), layout.size[row]
        assert found["agents"][str(layout.agents.id[row])] == pytest.approx(expected, abs=0.05)
    for trade, arcs in zip(trades, found["arcs"], strict=True):
        rows = [layout.row_of(trade.agent1_id), layout.row_of(trade.agent2_id)]
        if all(map(layout.is_visible, rows)):
            expected = [trade_arc(layout, rows, giver, 1).offset(0.3) for giver in (0, 1)]
            assert np.array(arcs) == pytest.approx(np.array(expected), abs=0.1)


def check_cameras(cameras, viewport):
    expected = viewport.panned_camera(30, -20), viewport.zoomed_camera(1.5, (200, 400))
    for found, camera in zip(cameras, expected, strict=True):
        fixed = Camera(found["x"], found["y"], found["zoom"])
        ours, theirs = (Viewport.fit(WORLD_BOX, viewport.world, each) for each in (camera, fixed))
        assert theirs.cell_size == pytest.approx(ours.cell_size)
        assert theirs.origin == pytest.approx(ours.origin, abs=1)


def call(page, module, expression, cases):
    """Evaluate a JavaScript expression of `web`, the module, and `each` of the cases."""
    script = f"async cases => {{ const web = await import('/web/{module}.js');"
    return page.evaluate(f"{script} return cases.map(each => {expression}); }}", cases)


@pytest.mark.system
def test_the_browser_formats_numbers_and_ticks_as_python_does(visit, served):
    page, rng = visit(served), random.Random(2)
    numbers = [0, 2.5, 2.675, 0.125, 0.0625, 0.0999, 999.995, 1000.25, 9999.96, 1e9, 1.25e12, 1e-4]
    numbers += [rng.uniform(-1, 1) * 10**power for power in range(-12, 15) for _ in range(8)]
    numbers += [None, -3, 123_456_789, 5e-324, 1.7e308]
    found = call(page, "format", "web.formatNumber(each)", numbers)
    assert found == list(map(format_number, numbers))

    ranges = [[0, 0], [3, 3], [0, 150], [148, 150], [-2, 70_000], [20_000, 20_003], [0, 3 * 10**9]]
    for power in range(-9, 15):
        low = rng.uniform(-1, 1) * 10**power
        ranges += [[low, low + rng.random() * 10 ** (power - n)] for n in (0, 3)]
    for (low, high), axis in zip(
        ranges, call(page, "diagrams/axes", "web.axisAround(each)", ranges), strict=True
    ):
        expected = Axis.covering(low, high, whole=low == int(low) and high == int(high))
        assert (axis["start"], axis["end"]) == pytest.approx(
            (expected.start, expected.end), rel=1e-12, abs=0
        )
        texts = [[text for _, text in expected.ticks(count)] for count in (2, 3, 5, 7, 11)]
        assert [[text for _, text in ticks] for ticks in axis["ticks"]] == texts


@pytest.mark.system
def test_speeds_overlays_and_their_keys_are_the_viewers(visit, served):
    page = visit(served)
    [speeds] = call(page, "state/player", "[web.SPEEDS, web.STEPS_PER_SECOND]", [0])
    assert speeds == [list(clock.SPEEDS), clock.STEPS_PER_SECOND]
    assert set(*call(page, "state/store", "web.initialState().overlays", [0])) == DEFAULT_OVERLAYS
    names = ["targets", "partners", "trails", "ids", "homes", "sight", "heat", "network"]
    found = call(page, "state/actions", "[web.ACTIONS[each].keys, web.ACTIONS[each].title]", names)
    assert found == [[list(ACTIONS[name].keys), ACTIONS[name].title] for name in names]


def test_python_sends_every_layout_rule_that_the_front_end_reads():
    code = "".join(read_web_files(".js").values())
    paths = set(re.findall(r"\brules\.((?:(?:labels|arc|fan)\.)?\w+)", code))
    assert len(paths) > 25
    for path in paths:
        assert attrgetter(path)(RULES) is not None
