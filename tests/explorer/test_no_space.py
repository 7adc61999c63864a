"""Pages of a run with no space: its groups, links and scatter."""

import numpy as np
import pytest

from tests.explorer.runs import serving
from tests.explorer.test_same_as_python import CANVAS, WORLD_BOX
from tests.view.economies import jobs, town, write_frames
from tests.view.scripted_runs import record_economy
from vmt_cli.commands.share import share
from vmt_view.playback.run_set import RunSet
from vmt_view.state.view import Camera, ViewState
from vmt_view.world.connections import curves_between
from vmt_view.world.layout import locate_agents

LAY_OUT = """async ([width, height]) => {
  const files = ["data/server", "state/player", "state/store", "world/tokens", "world/connections"];
  const web = Object.assign({}, ...await Promise.all(files.map(f => import(`/web/${f}.js`))));
  const player = new web.Player(await web.serverSource(), new web.Store(web.initialState()));
  await player.pages.load(0.4);
  const state = {...player.store.state, camera: {x: 0.5, y: 0.5, zoom: 1.05}};
  const scene = web.layOutWorld(player.run, state, player.pages.moment(0.4), {width, height});
  const {view, tokens, size} = scene;
  return {
    agents: [...tokens.values()].map(t => [...Object.values(view.pixel(t)), size * t.size]),
    curve: web.curveBetween(scene, 2, 32, 0.2).map(Object.values),
    labels: web.linkLabels(scene, 30).map(({text}) => text),
  };
}"""


@pytest.fixture
def run(tmp_path):
    return write_frames(tmp_path / "town.vmtplay", [town(jobs()), town(jobs() | {3: 102})])


@pytest.mark.system
@pytest.mark.parametrize("x", [None, "money"])
def test_the_browser_draws_groups_scatters_and_links_where_the_viewer_does(visit, run, x):
    with serving(run) as address:
        page = visit(address + ("#x=money" if x else ""), expected=["ERR_"])
        found = page.evaluate(LAY_OUT, CANVAS)
    with RunSet.open(run) as runs:
        [run_view] = runs.views(ViewState(x=x, camera=Camera(zoom=1.05)).at(0.4))
        layout = locate_agents(run_view, WORLD_BOX, 1)
    expected = np.column_stack((layout.x, layout.y, layout.size))
    assert np.array(found["agents"]) == pytest.approx(expected, abs=1.1)
    [curve] = curves_between(layout, np.array([2]), np.array([32]), 0.2)
    assert np.array(found["curve"]) == pytest.approx(curve, abs=1.1)
    assert sorted(found["labels"]) == ["employer of 8", "sellers of 30"]


@pytest.mark.system
def test_the_explorer_s_menu_chooses_an_axis_and_a_shared_page_keeps_one(visit, run, tmp_path):
    notice = "Not drawn: 30 Households with no price."
    with serving(run) as address:
        page = visit(f"{address}#step=1", expected=["ERR_"])
        page.keyboard.press("m")
        page.get_by_label("Y axis").select_option("price")
        page.get_by_text(notice).wait_for()
        assert page.url.endswith("#step=1&y=price")
    share(run, tmp_path / "page.html", y="price")
    visit((tmp_path / "page.html").as_uri()).get_by_text(notice).wait_for()


def test_the_explorer_refuses_an_axis_that_the_run_lacks(client_of, run):
    response = client_of(run).get("/api/run", params={"x": "wealth"})
    assert "This run has: kind, money, price" in response.json()["error"]


@pytest.mark.system
def test_a_page_of_a_model_with_no_agents_gives_the_world_s_room_to_its_series(
    visit, tmp_path, capsys
):
    stem = record_economy(tmp_path / "r", 5, lambda step: [], lambda step: {"output": step**2})
    share(stem, tmp_path / "page.html")
    page = visit((tmp_path / "page.html").as_uri())
    assert (
        page.locator("#economy .series").bounding_box()["width"] > 0.9 * page.viewport_size["width"]
    )
    assert page.locator("#world").is_hidden()
    assert "; no agents; the series (output)" in capsys.readouterr().out
