"""With no options, the picture of each of Mesa's examples shows what the example is about."""

from collections import Counter

import numpy as np
import pytest

import vmt_playback
from tests.hosts.mesa_models import SMALL, record_example
from tests.view.drawn import charts_of, points_of
from vmt_recorder.run.reader import open_reader
from vmt_view.looks import Looks

pytestmark = pytest.mark.filterwarnings(
    "ignore::FutureWarning", "ignore::DeprecationWarning", "ignore::RuntimeWarning"
)


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("Schelling", {"colour": "kind", "build": "happy"}),
        ("SugarscapeG1mt", {"colour": "kind", "layers": ["spice", "sugar"]}),
        ("BoltzmannWealth", {"colour": "wealth"}),
        ("ConwaysGameOfLife", {"ground": "is_alive"}),
        ("VirusOnNetwork", {"colour": "state", "edges": True}),
        ("WolfSheep", {"colour": "kind", "ground": "fully_grown"}),
        ("EpsteinCivilViolence", {"colour": "state", "shapes": True}),
        ("PdGrid", {"ground": "move"}),
        ("BoidFlockers", {"colour": "angle", "darts": True}),
        ("MultiLevelAllianceModel", {"colour": "kind", "edges": True}),
    ],
)
def test_an_example_shows_its_subject(tmp_path, name, shown):
    options = {"legitimacy": 0.5} if name == "EpsteinCivilViolence" else {}
    record_example(name, tmp_path / "r", 4, **SMALL.get(name, {}), **options)
    with open_reader(tmp_path / "r") as run:
        looks = Looks(run)
    found = {
        "colour": looks.walker_count and looks.color_channel.feature.name,
        "ground": looks.tile_channel and looks.tile_channel.feature.name,
        "build": next((each.feature.name for each in looks.size_channels), None),
        "layers": sorted(looks.layers),
        "edges": looks.has_edges,
        "darts": looks.has_darts,
        "shapes": looks.shapes_differ,
    }
    assert {key: value for key, value in found.items() if value} == shown


def test_the_counts_of_states_are_those_that_the_model_collects(tmp_path):
    model = record_example("VirusOnNetwork", tmp_path / "r", 12, num_nodes=40)
    collected = model.datacollector.model_vars
    charts = charts_of(tmp_path / "r", "series")
    lines = {line.label: line for line in charts["Agents by state"].marks}
    for name in ("Infected", "Susceptible", "Resistant"):
        assert (
            lines[f"{name.upper()}: {collected[name][-1]}"].points[:-1, 1].tolist()
            == collected[name]
        )
        assert charts[name].marks[-1].points[:-1, 1].tolist() == collected[name]


def test_the_histogram_and_the_lorenz_curve_are_those_of_the_models_wealth(tmp_path):
    model = record_example("BoltzmannWealth", tmp_path / "r", 20)
    wealth, gini = sorted(model.agents.get("wealth")), model.datacollector.model_vars["Gini"][-1]
    axes = vmt_playback.figure(tmp_path / "r", "distribution").axes[0]
    bars = [patch.get_path().vertices for patch in axes.patches if patch.get_gid() == "bars"]
    assert {round(np.nanmean(bar[:, 0])): np.nanmax(bar[:, 1]) for bar in bars} == Counter(wealth)
    curve = points_of(vmt_playback.figure(tmp_path / "r", "lorenz").axes[0], "curve")
    assert curve[1:, 1] == pytest.approx(np.cumsum(wealth) / sum(wealth) * 100)
    assert charts_of(tmp_path / "r", "lorenz")["Gini of wealth"].reading == f"{gini:.2f}"
