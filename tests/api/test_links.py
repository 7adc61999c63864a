"""Links and the model's own values in tables, in exports, and in files written in other ways."""

import csv
import sqlite3
from contextlib import closing
from datetime import date

import pytest

from tests.linked_town import IDS, STEPS, Town, employers_at, lone, record_town, set_value
from tests.runs import ROOT, copy_pair, debug_of, record_scenario
from vmt_explorer.sharing.contents import describe_contents
from vmt_playback import open_run
from vmt_recorder import RecordingComparator
from vmt_recorder.integrity import repair, verify
from vmt_recorder.run import open_reader


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    return record_town(tmp_path_factory.mktemp("town") / "town")


def assert_is_the_town(path, first=0):
    steps = range(first, STEPS + 1)
    with open_run(path) as run:
        links, table = run.links(), run.steps()
    employers = links[links.name == "employer"][["step", "id", "to"]].to_numpy().tolist()
    assert employers == [[step, *pair] for step in steps for pair in employers_at(step)]
    if not str(path).endswith(".vmtplay"):
        assert table.treasury.tolist() == [3 * step for step in steps]
        assert table.regime.tolist() == ["calm" if step < 8 else "crisis" for step in steps]
        assert "tax_rate" not in table


@pytest.mark.parametrize("suffix", [None, ".vmtplay", ".vmtrec"])
def test_either_file_gives_every_link_in_order(town, suffix):
    assert_is_the_town(path := lone(town, suffix) if suffix else town)
    with open_run(path) as run:
        table = run.links(5, 5)
    assert list(table) == ["step", "id", "name", "to"]
    assert table[table.name == "sellers"].to.tolist() == [IDS["bank-north"], IDS["007"]]


def test_a_range_of_steps_starts_with_the_values_set_before_it(town):
    with open_run(town) as run:
        assert run.steps(9, 10)[["regime", "treasury"]].to_numpy().tolist() == [
            ["crisis", 27],
            ["crisis", 30],
        ]


def test_a_lone_vmtplay_has_an_empty_column_for_each_value_that_it_lacks(town):
    with open_run(lone(town, ".vmtplay")) as run:
        assert run.steps()[["regime", "treasury"]].isna().all(axis=None)


def test_a_date_is_text_and_a_value_of_both_kinds_has_two_columns(tmp_path):
    def change(town):
        town.values |= {"day": date(2020, 1, 2), "cap": "none"}

    town = Town({1: change, 2: set_value("cap", 7)}, day=date(2020, 1, 1), cap=5)
    with open_run(record_town(tmp_path / "run", town, 2)) as run:
        table = run.steps()[["day", "cap", "cap.text"]].astype(object).fillna("")
    assert table.to_numpy().tolist() == [
        ["2020-01-01", 5, ""],
        ["2020-01-02", "", "none"],
        ["2020-01-02", 7, ""],
    ]


def test_an_older_run_has_no_links_and_says_that_it_may_have_had_some(recorded_pair):
    older = ROOT / "tests/promises/version_1_1/pair"
    with open_run(older) as run, pytest.warns(UserWarning, match="may have had some"):
        assert run.links().empty
    with open_run(recorded_pair) as run:
        assert list(run.links(0, 1)) == ["step", "id", "name", "to"]


def test_a_run_recorded_in_two_sittings_is_the_same_run(town, tmp_path):
    stem, resumed = tmp_path / "run", Town()
    record_town(stem, resumed, 4)
    record_town(stem, resumed, STEPS - 4, mode="append")
    assert_is_the_town(stem)
    assert RecordingComparator.compare(town, stem).identical
    assert not verify(stem).problems


def test_a_link_or_value_that_ends_in_the_first_appended_step_is_ended(tmp_path):
    def end(town):
        town.employer["bo"] = town.values["tax_rate"] = None

    stem, town = tmp_path / "run", Town({3: end})
    record_town(stem, town, 2)
    record_town(stem, town, 2, mode="append")
    assert not verify(stem).problems
    with open_run(stem) as run:
        assert run.steps().tax_rate.isna().tolist() == [False, False, False, True, True]


def test_the_last_steps_alone_keep_links_and_values_set_before_them(town, tmp_path):
    stem = record_town(tmp_path / "run", keep_last=7)
    with open_run(stem) as run:
        first = run.first_step
    assert 0 < first < 8
    assert_is_the_town(lone(stem, ".vmtrec"), first)
    assert RecordingComparator.compare(town, stem).differences == ()
    assert not verify(stem).problems


@pytest.mark.parametrize(
    ("damage", "part", "step"),
    [
        ("DELETE FROM link_rows WHERE step = 5", "links", 5),
        ("UPDATE link_rows SET targets = '[1]' WHERE step = 3", "links", 3),
        ("DELETE FROM attribute_names WHERE name = 'employer'", "links", 0),
        ("UPDATE attribute_rows SET number = 1 WHERE step = 7", "attributes", 7),
    ],
)
def test_a_wrong_row_is_found_by_verify_and_corrected_by_repair(town, tmp_path, damage, part, step):
    stem = copy_pair(town, tmp_path / "town")
    with closing(sqlite3.connect(debug_of(stem))) as database, database:
        database.execute(damage)
    (problem,) = verify(stem).problems
    assert f"their {part} at" in problem
    assert problem.endswith(f"first at step {step}.")
    repair(stem, tmp_path / "mended")
    assert not verify(tmp_path / "mended").problems
    assert_is_the_town(lone(tmp_path / "mended", ".vmtrec"))
    assert RecordingComparator.compare(town, lone(tmp_path / "mended", ".vmtrec")).identical


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return [tuple(row) for row in csv.reader(file)]


def test_links_labels_and_model_values_are_exported(vmt, town, tmp_path):
    assert vmt("export", town, "-o", "out")[0] == 0
    links, labels, values = (
        read_rows(tmp_path / "out" / f"{name}.csv") for name in ("links", "labels", "model_values")
    )
    assert links[0] == ("step", "agent_id", "name", "to")
    assert [row for row in links if row[1] == "6"] == [(n, "6", "employer", "0") for n in "34"]
    assert {row[2]: int(row[1]) for row in labels[1:]} == IDS
    assert [row for row in values if row[0] == "8"] == [
        ("8", "regime", "", "crisis"),
        ("8", "tax_rate", "0.1", ""),
        ("8", "treasury", "24", ""),
    ]
    assert not (tmp_path / "out/transfers.csv").exists()
    assert "regime and treasury" in vmt("export", lone(town, ".vmtplay"), "-o", "frames")[2]


def test_transfers_are_exported_from_either_file(vmt, tmp_path):
    record_scenario("tax", tmp_path / "taxed", steps=30, tax=2.5)
    for suffix in (".vmtplay", ".vmtrec"):
        vmt("export", lone(tmp_path / "taxed", suffix), "-o", suffix[1:])
    rows = read_rows(tmp_path / "vmtplay/transfers.csv")
    assert rows == read_rows(tmp_path / "vmtrec/transfers.csv")
    assert {row[4] for row in rows if row[5] == "tax"} == {"2.5"}


def test_a_shared_page_says_that_it_holds_links_and_no_positions(town):
    with open_reader(town) as run:
        assert describe_contents(run, run.frame_steps) == (
            "steps 0 to 12; 7 agents, with labels, attributes (money), links (employer, sellers) "
            "and the reasons for their decisions; the series (treasury)"
        )
