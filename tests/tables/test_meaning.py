"""What a table's columns are taken for: kinds, series, runs, and what is personal."""

import re

import pytest

from tests.tables.cells import cells

SHOPS = "tick,id,type,cash\n" + "".join(
    f"{tick},{number},{kind},{cash + number + tick}\n"
    for tick in (0, 1)
    for kind, count, cash in (("shop", 2, 100), ("buyer", 3, 10))
    for number in range(count)
)
BATCH = "RunId,iteration,Step,tax,gini,AgentID,cash\n" + "".join(
    f"{run},0,{step},{tax},{step * tax},{agent},{100 * run + 10 * step + agent}\n"
    for run, tax in enumerate((0.25, 0.5))
    for step in (1, 2)
    for agent in (1, 2)
)


def test_ids_may_start_again_for_each_kind(imported):
    assert cells(imported(SHOPS).agents(1), "label", "kind", "type", "cash") == [
        ["buyer 0", "buyer", "buyer", 11],
        ["buyer 1", "buyer", "buyer", 12],
        ["buyer 2", "buyer", "buyer", 13],
        ["shop 0", "shop", "shop", 101],
        ["shop 1", "shop", "shop", 102],
    ]


def test_a_kind_that_changes_or_is_misspelt_makes_no_new_agent(imported):
    run = imported("step,id,kind\n0,1,worker\n0,2,worker\n1,1,owner\n1,2,Worker.\n")
    assert cells(run.agents(1), "id", "kind") == [[1, "owner"], [2, "worker"]]
    assert "'Worker.' is read as 'worker'" in imported.said


def test_an_unknown_column_that_tells_rows_apart_may_be_kinds_or_runs(imported, refused):
    text = SHOPS.replace("type", "sector")
    assert re.search("'sector'.*--run sector=shop.*--kind sector", refused(text))
    assert imported(text, "--kind", "sector").agents().id.nunique() == 5
    assert list(imported(text, "--run", "sector=shop").agents().cash) == [100, 101, 101, 102]


def test_a_table_of_several_runs_lists_them_and_one_can_be_picked(imported, refused):
    assert "2 runs in table.csv, by its column 'RunId': 0 (tax 0.25), 1 (tax 0.5)" in refused(BATCH)
    assert "It has 0 and 1" in refused(BATCH, "--run", "2")
    for choice in ("1", "tax=0.50"):
        assert list(imported(BATCH, "--run", choice).agents().cash) == [111, 112, 121, 122]


def test_runs_may_take_two_columns_to_tell_apart(imported, refused):
    rows = [
        f"{row},{seed},0,{who},{row + seed + who}\n"
        for row in (1, 2)
        for seed in (50, 70)
        for who in (0, 1)
    ]
    text = "siminputrow,random-seed,[step],who,energy\n" + "".join(rows)
    assert "'random-seed': 50, 70" in refused(text, "--run", "2")
    assert list(imported(text, "--run", "2", "--run", "70").agents().energy) == [72, 73]


def test_a_column_that_all_agents_share_is_the_models(imported):
    run = imported(BATCH, "--run", "1")
    assert list(run.steps().gini) == [0.5, 1]
    assert run.metadata["parameters"] == {"iteration": 0, "tax": 0.5}
    assert [set(agent.attributes) for agent in run.frame(2).agents] == [{"cash"}] * 2
    assert re.search(
        "Attributes: +cash\n +Series: +gini\n +Settings: +iteration, tax", imported.said
    )
    assert list(imported(BATCH, "--run", "1", "--keep", "GINI").agents().gini) == [0.5, 0.5, 1, 1]


def test_a_series_is_not_something_that_agents_do(imported):
    text = "step,id,cash,level\n" + "".join(
        f"{s},{n},{n},{s * s}\n" for s in range(4) for n in (1, 2)
    )
    assert list(imported(text).steps().active) == [0] * 4


def test_a_column_that_only_one_agent_has_stays_with_it(imported):
    run = imported("step,id,rate\n0,1,0.5\n0,2,\n1,1,0.75\n1,2,\n")
    assert cells(run.agents(), "rate") == [[0.5], [None], [0.75], [None]]


def test_a_date_beside_the_steps_is_the_clock(imported):
    run = imported("step,Date,id\n0,31/01/2024,1\n0,31/01/2024,2\n1,29/02/2024,1\n1,29/02/2024,2\n")
    assert list(run.steps().time.astype(str)) == ["2024-01-31", "2024-02-29"]


def test_a_round_is_the_step_rather_than_the_time_that_an_answer_took(imported):
    run = imported("time,round,subject\n4.5,1,1\n2.5,1,2\n3.5,2,1\n1.5,2,2\n")
    assert cells(run.agents(), "step", "id") == [[1, 1], [1, 2], [2, 1], [2, 2]]


def test_a_year_and_a_quarter_give_the_step_together(imported):
    rows = [
        f"{y},Q{q},{firm},{y * q}\n"
        for y, q in ((2021, 1), (2020, 4), (2020, 1), (2021, 4))
        for firm in "a"
    ]
    run = imported("year,quarter,firm_id,sales\n" + "".join(rows))
    assert list(run.agents().sales) == [2020, 8080, 2021, 8084]


def test_a_table_with_no_agents_is_refused_unless_only_its_series_are_wanted(imported, refused):
    text = "step,unemployment\n0,0.25\n1,0.5\n"
    assert re.search("no agents.*step, unemployment.*--id COLUMN.*--series-only", refused(text))
    assert list(imported(text, "--series-only").steps().unemployment) == [0.25, 0.5]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--step", "when"], "no column 'when' in table.csv. Its columns are tick, id, type, cash"),
        (["--x", "cash"], "--y COLUMN"),
        (["--run", "3"], "--run COLUMN=VALUE"),
        (["--dates", "british"], "day-first or month-first"),
        (["--column", "colour=cash"], "No column is read as 'colour'"),
        (["--robots"], "--traders"),
    ],
)
def test_a_flag_that_does_not_fit_the_table_is_refused(refused, flags, cause):
    assert cause in refused(SHOPS, *flags)


def test_files_are_joined_as_more_rows_or_as_the_models_series(imported):
    files = {
        "b.csv": "Step,AgentID,cash\n2,1,7\n2,2,8\n",
        "a.csv": "step;agentid;cash\n1;1;5,5\n1;2;6\n",
        "model.csv": ",Gini\n0,0.25\n1,0.5\n",
    }
    run = imported(files)
    assert list(run.agents().cash) == [5.5, 6, 7, 8]
    assert cells(run.steps(), "step", "Gini") == [[1, 0.25], [2, 0.5]]


def test_a_folder_may_have_a_file_for_each_step(imported, tmp_path):
    (tmp_path / "out").mkdir()
    for step in (10, 2):
        (tmp_path / "out" / f"t{step}.csv").write_text(f"id,cash\n1,{step}\n2,0\n")
    assert cells(imported({"out": None}).agents(), "step", "cash") == [
        [2, 2],
        [2, 0],
        [10, 10],
        [10, 0],
    ]


def test_files_may_each_have_one_kind(imported, refused):
    files = {
        "firms.csv": "step,id,debt\n0,0,5\n0,1,6\n",
        "homes.csv": "step,id,rent\n0,0,2\n0,1,3\n",
    }
    assert "--kind file" in refused(files)
    rows = cells(imported(files, "--kind", "file").agents(), "label", "debt", "rent")
    assert rows == [
        ["firms 0", 5, None],
        ["firms 1", 6, None],
        ["homes 0", None, 2],
        ["homes 1", None, 3],
    ]


PEOPLE = {
    "participant.ip_address": ["192.0.2.17", "192.0.2.180"],
    "participant.label": ["seat-of-ann", "seat-of-bob"],
    "participant.code": ["k3j4h5g6", "m9n8b7v6"],
    "participant.mturk_worker_id": ["W-ONE", "W-TWO"],
    "player.from": ["198.151.100.123", "203.100.113.200"],
    "player.host": ["2001:db8::17", "2001:db8::18"],
    "player.comment": ["Fun!", "Pay me at bob@example.org"],
    "Student number": ["20270017", "20270018"],
}


def stored_text(run):
    frames = [run.frame(step) for step in run.steps().step]
    return f"{run.metadata} {frames} {run.query('SELECT * FROM model_values').to_csv()}"


def test_whatever_identifies_a_participant_is_left_out_unless_it_is_asked_for(imported):
    rows = [",".join([f"1,{n + 1},{n}", *(each[n] for each in PEOPLE.values())]) for n in (0, 1)]
    text = "\n".join([",".join(["round,subject,payoff", *PEOPLE]), *rows])
    run = imported(text)
    assert [
        value for values in PEOPLE.values() for value in values if value in stored_text(run)
    ] == []
    assert f"Left out, as personal: {', '.join(PEOPLE)}" in imported.said
    kept = imported(text, "--keep", "player.from").agents()
    assert list(kept["player.from"]) == PEOPLE["player.from"]


def test_ids_that_are_addresses_become_numbers(imported):
    text = "round,participant,bid\n1,zed@example.org,5\n1,ann@example.org,6\n2,zed@example.org,7\n"
    run = imported(text)
    assert cells(run.agents(), "id", "bid") == [[0, 5], [1, 6], [0, 7]]
    assert "example" not in stored_text(run)
    assert "ann@example.org" in stored_text(imported(text, "--keep", "participant"))


def test_a_run_is_replaced_only_with_force_and_other_commands_say_how_to_import(imported, vmt):
    imported(SHOPS).close()
    assert "--force" in vmt("import", "table.csv", "-o", "run0")[2]
    assert vmt("import", "table.csv", "-o", "run0", "--force")[0] == 0
    assert "`vmt import`" in vmt("info", "table.csv")[2]
    assert "imported" in vmt("fork", "run0", "--at", "0", "--set", "tax=1", "-o", "again")[2]
    assert "recording already" in vmt("import", "run0.vmtplay", "-o", "again")[2]
    assert "no file absent.csv" in vmt("import", "absent.csv", "-o", "again")[2]
