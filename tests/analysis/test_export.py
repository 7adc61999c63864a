import csv
import math
import sqlite3
from contextlib import closing

import pytest

from tests.analysis.planting import alone, record_with
from tests.runs import advance, debug_of, simulation
from tests.windows import contents, held_open
from vmt_recorder import DebugRecorder, DecisionRecord
from vmt_recorder.analysis import export

TEXTS = ["=1+1", "+fish", "-fish", "@home", " =2", "\tx", 'say "hi",\nblé', "a=b"]


def read(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def worded(tmp_path):
    with DebugRecorder(tmp_path / "worded.vmtrec") as recorder:
        for agent, text in enumerate(TEXTS):
            decision = DecisionRecord(1, -agent, (-1, 2), {}, {}, -0.25, "idle", reason=text)
            recorder.record_decision(1, decision)
    return tmp_path / "worded.vmtrec"


def test_the_tables_hold_what_the_simulation_did(vmt, market, tmp_path):
    status, output, _ = vmt("export", market, "-o", tmp_path / "out")
    assert (status, "(7,500 rows)" in output) == (0, True)
    decisions, trades, steps = (
        read(tmp_path / "out" / f"{name}.csv") for name in ("decisions", "trades", "steps")
    )
    sim = advance(simulation("market"), 10)
    made = sim.executor.get_trades_this_step()
    assert [
        (float(row["current_utility"]), int(row["stored.fish"]), row["reason"])
        for row in decisions
        if row["step"] == "10"
    ] == [(a.utility, a.home_inventory["fish"], a.last_decision.reason) for a in sim.agents]
    assert [int(r["agent2_id"]) for r in trades if r["step"] == "10"] == [t.agent2_id for t in made]
    assert (len(steps), int(steps[10]["trade_count"])) == (151, len(made))


def test_formulas_stay_text_and_negative_numbers_stay_numbers(vmt, worded, tmp_path):
    vmt("export", worded, "-o", tmp_path)
    rows = read(tmp_path / "decisions.csv")[::-1]
    assert [row["reason"] for row in rows] == [f"'{text}" for text in TEXTS[:6]] + TEXTS[6:]
    assert [rows[1][n] for n in ("agent_id", "position_x", "current_utility")] == [
        "-1",
        "-1",
        "-0.25",
    ]


def test_parquet_keeps_types_and_leaves_text_alone(vmt, worded, market, tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    vmt("export", worded, "-o", tmp_path, "--format", "Parquet")
    table = parquet.read_table(tmp_path / "decisions.parquet").to_pydict()
    assert (table["reason"][::-1], table["current_utility"][0]) == (TEXTS, -0.25)
    assert parquet.read_table(tmp_path / "trades.parquet").num_rows == 0
    vmt("export", market, "-o", tmp_path, "--format", "parquet", "--force")
    assert parquet.read_table(tmp_path / "steps.parquet")["step"].to_pylist() == list(range(151))


def test_parquet_without_pyarrow_names_the_extra(vmt, sound, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "find_spec", lambda name: None)
    status, _, error = vmt("export", sound, "-o", tmp_path, "--format", "parquet")
    assert (status, 'pip install ".[parquet]"' in error) == (2, True)


def test_frames_alone_give_the_same_trades_and_steps(vmt, market, tmp_path):
    vmt("export", market, "-o", tmp_path / "both")
    _, _, note = vmt(
        "export", alone(market, ".vmtplay", tmp_path / "apart"), "-o", tmp_path / "one"
    )
    assert "Decisions are left out" in note
    for name in ("trades.csv", "steps.csv"):
        assert read(tmp_path / "one" / name) == read(tmp_path / "both" / name)


def test_nothing_is_replaced_without_force(vmt, tmp_path):
    run = record_with(tmp_path / "run", {}, steps=2)
    (tmp_path / "steps.csv").write_text("mine")
    status, _, error = vmt("export", run, "-o", tmp_path)
    assert (status, "--force" in error) == (2, True)
    assert [path.read_text() for path in tmp_path.glob("*.csv")] == ["mine"]
    assert vmt("export", run, "-o", tmp_path / "steps.csv")[0] == 2


def test_an_export_that_is_stopped_leaves_nothing_behind(sound, tmp_path):
    def stop(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        export.export_tables(sound, tmp_path, progress=stop)
    assert list(tmp_path.iterdir()) == []


def test_a_table_that_is_open_elsewhere_keeps_the_whole_earlier_export(
    vmt, worded, market, tmp_path
):
    folder = tmp_path / "out"
    vmt("export", worded, "-o", folder)
    before = contents(folder)
    with held_open(folder / "steps.csv"):
        status, _, error = vmt("export", market, "-o", folder, "--force")
    (kept,) = folder.glob("*/steps.csv")
    assert (status, contents(folder), len(read(kept))) == (2, before, 151)
    assert str(kept.parent) in error


def test_force_leaves_no_table_of_the_earlier_run(vmt, market, tmp_path):
    vmt("export", market, "-o", tmp_path / "out")
    (tmp_path / "out" / "omissions.csv").write_text("of the earlier run")
    brief = record_with(tmp_path / "brief", {}, steps=2, level="SUMMARY")
    vmt("export", brief, "-o", tmp_path / "out", "--force")
    assert sorted(contents(tmp_path / "out")) == ["steps.csv", "trades.csv"]


def test_what_the_recording_lacks_is_said_and_kept_with_the_tables(vmt, tmp_path):
    run = record_with(tmp_path / "run", {}, steps=9)
    change(run, "DELETE FROM decision_rows WHERE id >> 24 > 5", "DELETE FROM steps WHERE step > 5")
    status, _, said = vmt("export", run, "-o", tmp_path)
    kept = [row["omission"] for row in read(tmp_path / "omissions.csv")]
    assert (status, kept) == (0, ["The decisions of steps 6 to 9 are missing."])
    assert kept[0] in said


def change(run, *statements):
    with closing(sqlite3.connect(debug_of(run))) as connection:
        connection.executescript(";".join(statements))


@pytest.mark.parametrize(
    ("column", "stored", "name", "exported"),
    [
        ("x", str(10**19), "position_x", 1e19),
        ("x", str(2**60 + 1), "position_x", 2.0**60),
        ("x", str(10**400), "position_x", math.inf),
        ("x", "'far'", "position_x", None),
        ("utility", "x'ff'", "current_utility", None),
        ("partner", str(10**19), "trade_partner_id", None),
        ("partner", "2.5", "trade_partner_id", None),
        ("partner", "9e999", "trade_partner_id", None),
        ("stored", f'{{"fish": {10**19}}}', "stored.fish", 1e19),
        ("stored", f'{{"fish": {10**400}}}', "stored.fish", None),
        ("stored", '{"fish": [1]}', "stored.fish", None),
        ("stored", "{cut short", "stored.fish", None),
    ],
    ids=lambda value: str(value)[:24],
)
def test_one_odd_value_costs_only_its_own_cell(vmt, tmp_path, column, stored, name, exported):
    parquet = pytest.importorskip("pyarrow.parquet")
    run = record_with(tmp_path / "run", {}, steps=2)
    vmt("export", run, "-o", tmp_path / "sound", "--format", "parquet")
    if column == "stored":
        change(run, f"INSERT INTO inventories VALUES (-1, '{stored}')")
        stored = -1
    change(run, f"UPDATE decision_rows SET {column} = {stored} WHERE id = (1 << 24) + 1")
    status, _, said = vmt("export", run, "-o", tmp_path, "--format", "parquet")
    sound, odd = (
        parquet.read_table(folder / "decisions.parquet").to_pylist()
        for folder in (tmp_path / "sound", tmp_path)
    )
    assert (status, odd[0][name], odd[1:]) == (0, exported, sound[1:])
    assert (f"{name} of decisions lacks 1 value" in said) == (exported is None)
    assert (tmp_path / "omissions.parquet").exists() == (exported is None)
    assert vmt("export", alone(run, ".vmtrec", tmp_path / "apart"), "-o", tmp_path)[0] == 0
    assert len(read(tmp_path / "decisions.csv")) == len(sound)
