"""The files of Mesa, NetLogo, nlrx, Repast, oTree and z-Tree, in each one's own layout."""

import re

import pandas as pd
import pytest

from tests.tables.cells import cells


def quoted(*rows):
    """Rows whose cells are parted by bars, as NetLogo writes them."""
    lines = (
        ",".join('"' + c.replace('"', '""') + '"' for c in row.split("|")) if row else ""
        for row in rows
    )
    return "\r\n".join(lines) + "\r\n"


def world(ticks, cows, links=(), model="C:\\Users\\ann\\farm.nlogo"):
    return quoted(
        *("export-world data (NetLogo 6.4.0)", model, "01/02/2024 10:00:00:000 +0000", ""),
        *("RANDOM STATE", "0 0 1", "", "GLOBALS"),
        "min-pxcor|max-pxcor|min-pycor|max-pycor|perspective|nextIndex|ticks|rain|season",
        *(f'-1|1|0|1|0|9|{ticks}|{ticks * 2}|"wet"', "", "TURTLES"),
        "who|color|xcor|ycor|shape|label|breed|pen-mode|milk|rival",
        *(
            f'{who}|15|{x}|0|"cow"|""|{{breed cows}}|"up"|{milk}|{rival}'
            for who, x, milk, rival in cows
        ),
        *("", "PATCHES", "pxcor|pycor|pcolor|plabel|grass|soil"),
        *(f'{x}|{y}|0|""|{(x + 1) * y * (ticks + 2)}|"clay"' for y in (1, 0) for x in (-1, 0, 1)),
        *("", "LINKS", "end1|end2|color|breed|weight"),
        *(f"{{cow {one}}}|{{cow {other}}}|5|{breed}|2" for one, other, breed in links),
        *("", "", "PLOTS", "TURTLES", "x|y", "", "EXTENSIONS", ""),
    )


def layer(frame, name):
    return {(r.x, r.y): r.remaining_quantity for r in frame.resources if r.resource_type == name}


def test_netlogo_worlds_are_a_run_with_globals_patches_and_links(imported):
    links = [(3, 0, "{breed herds}"), (3, 7, "{breed herds}"), (0, 7, "{all-links}")]
    files = {
        "a.csv": world(10, [(3, 0.25, 5, "{cow 7}"), (0, -1, 5, "nobody"), (7, 1, 5, "0")], links),
        "b.csv": world(2, [(0, -1, 4, "0")]),
        "c.csv": world(11, []),
    }
    run = imported(files)
    rows = cells(run.agents(), "step", "id", "x", "kind", "milk")
    assert rows == [
        [2, 0, -1, "cows", 4],
        [10, 0, -1, "cows", 5],
        [10, 3, 0.25, "cows", 5],
        [10, 7, 1, "cows", 5],
    ]
    assert cells(run.steps(), "step", "agent_count", "rain") == [
        [2, 1, 4],
        [10, 3, 20],
        [11, 0, 22],
    ]
    assert layer(run.frame(10), "grass") == {(0, 1): 12, (1, 1): 24}
    assert sorted(cells(run.links(), "name", "id", "to")) == [
        ["herds", 3, 0],
        ["herds", 3, 7],
        ["links", 0, 7],
        ["rival", 3, 7],
    ]
    space = run._reader.world
    assert (space.x_min, space.width, space.y_min, space.height) == (-1.5, 3, -0.5, 2)
    assert (run.metadata["title"], run.metadata["parameters"]) == ("farm", {"season": "wet"})
    assert re.search("Link variables.*weight.*Patch variables.*soil", " ".join(run.omissions))


def test_netlogo_worlds_without_ticks_follow_the_numbers_in_their_names(imported):
    files = {f"w{n}.csv": world(-1, [(0, 0, n, "0")]) for n in (10, 9)}
    assert cells(imported(files).agents(), "step", "milk") == [[0, 9], [1, 10]]


def test_a_netlogo_world_may_have_patches_and_no_turtles(imported):
    assert layer(imported(world(0, [])).frame(0), "grass") == {(0, 1): 2, (1, 1): 4}


def test_netlogo_worlds_that_are_not_one_run_are_refused(refused):
    cow = [(0, 0, 1, "0")]
    assert "several models" in refused(
        {"a.csv": world(0, cow), "b.csv": world(1, cow, model="zoo.nlogo")}
    )
    assert "same agent and step" in refused(
        {"a.csv": world(0, cow), "b.csv": world(0, [(0, 1, 1, "0")])}
    )
    assert "cut short" in refused(world(0, cow).partition('"PATCHES"')[0])


def test_behaviorspace_has_runs_in_any_order_and_only_series(imported, refused):
    preamble = (
        "BehaviorSpace results (NetLogo 6.1.0)",
        "farm.nlogo",
        "trial",
        "09/10/2019 16:40:27:971 -0500",
    )
    preamble += "min-pxcor|max-pxcor|min-pycor|max-pycor", "0|9|0|9"
    text = quoted(
        *preamble, "[run number]|q|[step]|count cows", "2|0.5|1|8", "1|0|0|3", "2|0.5|0|6"
    )
    assert "--series-only" in refused(text)
    assert "1 (q 0), 2 (q 0.5)" in refused(text, "--series-only")
    assert list(imported(text, "--series-only", "--run", "2").steps()["count cows"]) == [6, 8]
    assert list(imported(text, "--series-only", "--run", "1").steps()["count cows"]) == [3]
    assert "table output" in refused(quoted(*preamble, "[run number]|1|2", "[steps]|9|9"))


def test_nlrx_has_turtles_patches_and_links_in_one_table(imported):
    run = imported(
        "[run number],[step],count sheep,breed,who,pxcor,pycor,agent,energy,pcolor,end1,end2\n"
        "1,0,2,sheep,0,1,1,turtles,5,NA,NA,NA\n1,0,2,sheep,4,0,1,turtles,6,NA,NA,NA\n"
        "1,1,1,sheep,4,0,0,turtles,7,NA,NA,NA\n1,0,2,links,NA,NA,NA,links,NA,NA,4,0\n"
        "1,0,2,NA,NA,0,0,patches,NA,55,NA,NA\n1,0,2,NA,NA,5,0,patches,NA,35,NA,NA\n"
        "1,1,1,NA,NA,0,0,patches,NA,35,NA,NA\n1,1,1,NA,NA,5,0,patches,NA,35,NA,NA\n"
    )
    assert cells(run.agents(), "step", "id", "y", "energy") == [
        [0, 0, 1, 5],
        [0, 4, 1, 6],
        [1, 4, 0, 7],
    ]
    assert "pcolor" not in run.agents()
    assert [layer(run.frame(step), "pcolor")[0, 0] for step in (0, 1)] == [55, 35]
    assert cells(run.links(), "step", "id", "to") == [[0, 4, 0]]
    assert (list(run.steps()["count sheep"]), run._reader.world.width) == ([2, 1], 6)


@pytest.mark.parametrize(
    "pair",
    ["(3, 4)", "(np.int64(3), np.int64(4))", "[3. 4.]", "array([3., 4.])", "Cell((3, 4), [])"],
)
def test_mesa_prints_a_position_as_the_numpy_of_the_day_does(imported, pair):
    run = imported(f'Step,AgentID,Position\n1,1,"{pair}"\n1,2,None\n')
    assert cells(run.agents(), "x", "y") == [[3, 4], [None, None]]


def test_mesas_batch_run_has_rows_for_steps_with_no_agents(imported):
    run = imported(
        "RunId,iteration,Step,Grass,AgentID,Energy\n0,0,0,,,\n0,0,1,9,1.0,4\n0,0,1,9,2.0,5\n0,0,2,12,,\n"
    )
    assert cells(run.steps(), "step", "agent_count", "Grass") == [[1, 2, 9], [2, 0, 12]]
    assert cells(run.agents(), "id", "Energy") == [[1, 4], [2, 5]]


def test_what_mesas_batch_run_really_gives_is_read(imported):
    mesa = pytest.importorskip("mesa")

    class Savers(mesa.Model):
        def __init__(self, rate, seed=None):
            super().__init__(seed=seed)
            self.rate = rate
            for cash in (1, 2):
                mesa.Agent(self).cash = cash
            self.datacollector = mesa.DataCollector(
                {"total": lambda m: sum(m.agents.get("cash"))}, {"cash": "cash"}
            )
            self.datacollector.collect(self)

        def step(self):
            for agent in self.agents:
                agent.cash *= self.rate
            self.datacollector.collect(self)

    rows = mesa.batch_run(
        Savers, {"rate": [2, 3]}, max_steps=2, data_collection_period=1, display_progress=False
    )
    run = imported(pd.DataFrame(rows).to_csv(), "--run", "rate=3")
    assert list(run.agents().cash) == [1, 2, 3, 6, 9, 18]
    assert list(run.steps().total) == [3, 9, 27]


def test_repast_has_iso_times_text_ids_and_far_coordinates(imported):
    run = imported(
        "timestamp,uid,x,y,Suitable\n"
        '2000-01-01T02:00:00,"(0, 1, 0)",1616662.25,1963100.5,True\n'
        '2000-01-01T01:00:00,"(0, 1, 0)",1616660.25,1963100.5,False\n'
        '2000-01-01T01:00:00,"(0, 0, 0)",1617773.75,1963050.5,True\n'
    )
    assert cells(run.agents(), "step", "label", "x", "Suitable") == [
        [0, "(0, 0, 0)", 1617773.75, 1],
        [0, "(0, 1, 0)", 1616660.25, 0],
        [1, "(0, 1, 0)", 1616662.25, 1],
    ]
    assert run._reader.clock.describe(1) == "2000-01-01 02:00"


def test_otree_has_rounds_as_steps_and_sessions_as_runs(imported, refused):
    text = "participant.id_in_session,participant._is_bot,player.bid,group.price,"
    text += "subsession.round_number,session.code\n"
    text += "".join(
        f"{n},0,{n * r},{9 * r},{r},{s}\n"
        for s, rounds in (("s1", [1]), ("s2", [1, 2]))
        for r in rounds
        for n in (1, 2)
    )
    assert "'session.code': s1, s2" in refused(text)
    run = imported(text, "--run", "s2")
    assert cells(run.agents(2), "id", "player.bid") == [[1, 2], [2, 4]]
    assert (list(run.steps()["group.price"]), run._reader.clock.describe(2)) == ([9, 18], "Round 2")
    assert "s2" not in str(run.metadata.get("parameters"))


def test_otrees_export_of_all_apps_has_a_column_for_each_round(imported, refused):
    text = (
        "participant.id_in_session,session.code,game.1.player.bid,game.2.player.bid,quiz.1.player.age\n"
        "1,s1,5,6,20\n2,s1,7,8,21\n"
    )
    assert "'app': game, quiz" in refused(text)
    rows = cells(imported(text, "--run", "game").agents(), "step", "id", "player.bid")
    assert rows == [[1, 1, 5], [1, 2, 7], [2, 1, 6], [2, 2, 8]]


def ztree(treatments):
    rows = []
    for treatment, periods in treatments.items():
        for period in periods:
            own = ["globals Period Pot", f"globals {period} {treatment * 100 + period}"]
            own += [
                "subjects Period Subject Profit",
                *(f"subjects {period} {n} {10 * period + n}" for n in (1, 2)),
            ]
            own += ["contracts Period Buyer Price", f"contracts {period} 1 5", "summary Period"]
            rows += [f"240102_1000 {treatment} {row}" for row in own]
    rows += [
        "240102_1000 -1 clients ClientNumber ClientName",
        '240102_1000 -1 clients 1 "ann-laptop"',
    ]
    return {"240102_1000.xls": "\r\n".join(rows).replace(" ", "\t")}


def test_a_ztree_session_has_subjects_globals_and_a_run_for_each_treatment(imported, refused):
    files = ztree({1: [1], 2: [1, 2]})
    assert "'treatment': 1, 2" in refused(files)
    run = imported(files, "--run", "2")
    assert cells(run.agents(), "step", "id", "Profit") == [
        [1, 1, 11],
        [1, 2, 12],
        [2, 1, 21],
        [2, 2, 22],
    ]
    assert list(run.steps().Pot) == [201, 202]
    assert run.omissions == ("z-Tree’s other tables are left out: contracts.",)


def test_ztrees_practice_periods_come_first(imported):
    run = imported(ztree({1: [-1, 0, 1]}))
    assert cells(run.steps(), "time", "Pot") == [[-1, 99], [0, 100], [1, 101]]
