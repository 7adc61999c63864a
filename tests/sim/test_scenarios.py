import re
from collections import Counter
from pathlib import Path

import pytest

from tests.sim.economics_by_hand import run, start
from vmt_sim import ScenarioError, SimulationCoordinator, load_scenario, scenario_names
from vmt_sim.scenario.auction import Auction
from vmt_sim.scenario.model import AgentGroup, ResourceRegion, Scenario, ScenarioPhase

MANUAL = (Path(__file__).parents[2] / "docs" / "economy.md").read_text(encoding="utf-8")
SMALLEST = "width = 9\nheight = 7\nagents = 4\n"
GROUP = SMALLEST + '[[groups]]\nname = "all"\n'


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("BUT", ("baseline", 30, 30, 20, 0.25, 8, 12345)),
        ("slr", ("sparse", 50, 50, 10, 0.10, 15, 67890)),
        ("High_Density", ("high-density", 15, 15, 30, 0.80, 3, 11111)),
        ("LWG", ("large-world", 60, 60, 15, 0.05, 25, 22222)),
        ("PCD", ("cobb-douglas", 25, 25, 25, 0.40, 6, 44444)),
        ("PLE", ("leontief", 25, 25, 25, 0.40, 6, 66666)),
        ("PPS", ("substitutes", 25, 25, 25, 0.40, 6, 88888)),
        ("BENCHMARK", ("benchmark", 30, 30, 100, 0.25, 8, 11111)),
    ],
)
def test_the_standard_scenarios_are_found_by_name_or_code_in_any_case(code, expected):
    s = load_scenario(code)
    assert (s.scenario_name, s.width, s.height, s.agents, s.density, s.sight, s.seed) == expected


@pytest.mark.parametrize("name", scenario_names())
@pytest.mark.parametrize(("agents", "width", "height"), [(1, 2, 2), (75, 3, 41)])
def test_every_scenario_runs_with_any_number_of_agents_on_any_grid(name, agents, width, height):
    population = {"agents": agents, "changes": []}
    if load_scenario(name).auction:
        population, agents = {"auction.values": [9] * agents}, agents + 20
        agents += load_scenario(name).world_price is not None
    sim = run(start(name, width=width, height=height, **population), 3)
    assert [agent.id for agent in sim.agents] == list(range(agents))
    assert all(0 <= a.x < width and 0 <= a.y < height for a in [*sim.agents, *sim.grid.resources])


def test_groups_get_their_shares_and_draw_parameters_with_two_decimals():
    agents = start("market", **{"groups.0.alpha": "0.3"}).agents
    assert Counter(agent.kind for agent in agents) == {"growers": 20, "fishers": 30}
    assert {a.utility_function.alpha for a in agents if a.kind == "growers"} == {0.3}
    drawn = {a.utility_function.alpha for a in agents if a.kind == "fishers"}
    assert len(drawn) > 5
    assert drawn <= {hundredths / 100 for hundredths in range(35, 66)}


def test_a_file_wins_over_a_shipped_name_but_a_folder_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("market").write_text(SMALLEST)
    Path("sparse").mkdir()
    assert (load_scenario("market").agents, load_scenario("sparse").agents) == (4, 10)


def test_a_file_saved_on_windows_and_typed_in_capitals_reads_the_same(tmp_path):
    text = GROUP + 'preferences = "cobb-douglas"\nharvests = ["fish"]\nendowment = { fish = 2 }\n'
    runs = []
    for content in text, "\ufeff" + text.upper().replace("ALL", "all").replace("\n", "\r\n\r\n"):
        (tmp_path / "mine.toml").write_bytes(content.encode())
        sim = run(SimulationCoordinator(load_scenario(tmp_path / "mine.toml")), 10)
        runs.append(sim.serialize()["agents"])
    assert runs[0] == runs[1]
    assert (sim.config.scenario_name, sim.config.code) == ("mine", "MIN")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\xff\xfe\x00", "is not UTF-8"),
        pytest.param(b"#" * 1_000_001, "over 1,000,000 bytes", id="huge"),
        ("width = = 3", "not valid TOML: Invalid value (at line 1"),
        ("width = 9\nheight = 7", "agents: is missing"),
        ("widht = 9", "unknown key 'widht'; did you mean 'width'?"),
        (SMALLEST + "Width = 3", "'width' is given twice"),
        (SMALLEST + "density = 1.5", "density: should be less than or equal to 1, not 1.5"),
        (SMALLEST + "density = nan", "density: should be a finite number"),
        (SMALLEST + "seed = true", "seed: should be a number, not true"),
        (SMALLEST + "sight = 2.5", "sight: should be a whole number, not 2.5"),
        (SMALLEST + 'code = "a/b"', "code: should be 1 to 8 letters"),
        (SMALLEST + 'goods = ["a", "b", "c"]', "goods: should be two names"),
        (SMALLEST + 'goods = ["a", "A"]', "goods: both are called 'a'"),
        (SMALLEST + '[groups]\nname = "all"', "groups: should be a list; write [[groups]]"),
        (SMALLEST + '[[regions]]\ngood = "aples"', "regions.0.good: unknown good 'aples'; did"),
        (SMALLEST + '[[phases]]\nname = "a"\nstart = 5', "the first should have start = 1"),
        (SMALLEST + 'phases = [{name = "a"}, {name = "b"}]', "'b' should start after 'a'"),
        (GROUP + "alpah = 0.5", "groups.0: unknown key 'alpah'; did you mean 'alpha'?"),
        (GROUP + "alpha = 2", "groups.0.alpha: should be less than or equal to 0.99, not 2"),
        (GROUP + "alpha = [0.8, 0.2]", "groups.0.alpha: runs backwards; write [0.2, 0.8]"),
        (GROUP + 'preferences = "cob douglas"', "did you mean 'cobb_douglas'?"),
        (GROUP + 'preferences = "ces"', "groups.0: ces preferences need rho"),
        (GROUP + 'preferences = "ces"\nrho = [-1, 0.5]', "rho should stay 0.05 or more from 0"),
        (GROUP + "rho = 0.5", "rho is for ces preferences"),
        (GROUP + "share = 0", "groups: every share is 0"),
        (GROUP + "endowment = { fish = -1 }", "groups.0.endowment.fish: should be greater"),
        (GROUP + "endowment = { gold = 1 }", "unknown good 'gold'; choose from apples, fish"),
    ],
)
def test_a_bad_file_gets_one_line_with_the_file_the_key_and_the_cause(tmp_path, content, message):
    path = tmp_path / "bad.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(ScenarioError, match=re.escape(message)) as caught:
        load_scenario(path)
    assert str(caught.value).startswith(str(path))
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "overrides", "message"),
    [
        ("markte", None, "unknown scenario 'markte'; did you mean 'market'?"),
        ("lost/mine.toml", None, "lost/mine.toml: no such file"),
        ("market", {"agents": 0}, "market (as overridden): agents: should be greater"),
        ("market", {"agnets": 5}, "did you mean 'agents'?"),
        ("market", {"group.0.alpha": 0.5}, "did you mean 'groups'?"),
        ("market", {"groups.2.alpha": 0.5}, "no entry '2'; use a number from 0 to 1"),
        ("market", {"seed.x": 1}, "seed.x: there is no 'x' inside a single value"),
    ],
)
def test_a_bad_name_or_override_says_what_is_wrong(name, overrides, message):
    with pytest.raises(ScenarioError, match=re.escape(message)):
        load_scenario(name, overrides)


def test_the_manual_covers_every_key_and_scenario():
    keys = [
        key
        for table in (Scenario, ResourceRegion, AgentGroup, ScenarioPhase)
        for key in table.model_fields
    ]
    manual = MANUAL + (Path(__file__).parents[2] / "docs/markets.md").read_text(encoding="utf-8")
    words = [*keys, *Auction.model_fields, *scenario_names()]
    assert [word for word in words if f"`{word}`" not in manual] == []


def test_the_manuals_example_file_is_an_economy_that_trades(tmp_path):
    path = tmp_path / "islands.toml"
    path.write_text(re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1], encoding="utf-8")
    sim = run(SimulationCoordinator(load_scenario(path)), 150)
    bakers = [agent for agent in sim.agents if agent.kind == "bakers"]
    assert sum(agent.home_inventory["wine"] for agent in bakers) > 2 * len(bakers)
