"""Changes and transfers, as they are recorded, checked and told."""

import sqlite3
from contextlib import closing
from dataclasses import astuple

import pytest

from tests.runs import ROOT, advance, debug_of, playback_of, record_scenario, simulation
from vmt_recorder import RecordingComparator, SimulationRecording, SimulationReplay, record
from vmt_recorder.accounts.account import read_account
from vmt_recorder.analysis.freeze import find_freezes
from vmt_recorder.run.reader import open_reader
from vmt_recorder.run.rule_changes import read_rule_changes
from vmt_recorder.testing import assert_goods_conserved

MID_DAY = [{"step": 25, "name": "A tax", "set": {"tax": 40, "value_shift": 30}}]
GIFT = [{"step": 3, "give": {"to": "fishers", "good": "fish", "units": 2}}]
RUNS = {
    "auction": ("tax", {"changes": MID_DAY}),
    "subsidy": ("tax", {"changes": [], "tax": -12.5, "auction.traders": "unconstrained"}),
    "auctioneer": ("SWT", {"tax": 0.1}),
    "barter": ("market", {"tax": 0.25, "changes": GIFT}),
}


@pytest.mark.parametrize(("name", "keys"), RUNS.values(), ids=RUNS)
def test_every_transfer_is_in_both_files_and_explains_the_holdings(name, keys, tmp_path, vmt):
    made = []
    with record(simulation(name, **keys), stem := tmp_path / "run") as sim:
        for step in range(1, 71):
            sim.step()
            made += [(step, *astuple(each)) for each in sim.executor.get_transfers_this_step()]
    assert len({kind for *_, kind in made}) >= 2
    assert vmt("verify", stem)[0] == 0
    assert SimulationReplay.from_recording(stem).step_to(70).steps == 70
    with closing(sqlite3.connect(debug_of(stem))) as connection:
        assert [row[1:] for row in connection.execute("SELECT * FROM transfers")] == made
    for keep in (playback_of, debug_of):
        (alone := keep(tmp_path / keep.__name__)).write_bytes(keep(stem).read_bytes())
        assert_goods_conserved(alone)
        with open_reader(alone) as run:
            assert [astuple(t) for frame in run.frames(0, 70) for t in frame.transfers] == made
            assert [astuple(t) for t in run.frame(made[-1][0]).transfers][-1] == made[-1]


def test_a_transfer_that_is_altered_or_missing_is_found(tmp_path, vmt):
    record_scenario("SWT", stem := tmp_path / "run", steps=21)
    with closing(sqlite3.connect(debug_of(stem))) as connection, connection:
        connection.execute("UPDATE transfers SET quantity = 39")
    status, said, _ = vmt("verify", stem)
    assert (status, "transfers" in said) == (1, True)
    unexplained = pytest.raises(AssertionError, match="trades and transfers account for -39")
    with SimulationRecording(debug_of(stem)) as altered, unexplained:
        assert_goods_conserved(altered)
    record_scenario("SWT", tmp_path / "less", steps=21, **{"changes.0.give.units": 7})
    said = RecordingComparator.compare(playback_of(stem), tmp_path / "less").agent_report(0)
    assert "7 bread from agent 0 to agent 1 (gift)" in said


def test_a_recording_of_the_first_release_has_no_transfers():
    with SimulationRecording(ROOT / "tests/promises/version_1/pair.vmtrec") as old:
        assert list(old.transfers()) == []


def test_a_change_is_told_to_those_whom_it_touches(tmp_path):
    record_scenario("supply-and-demand", tmp_path / "harvest", steps=161)
    with open_reader(tmp_path / "harvest") as run:
        assert [(change.step, change.name) for change in run.changes] == [(161, "A bad harvest")]
        buyer, seller = (read_account(run, 161, agent).what for agent in (0, 20))
        assert "harvest" not in buyer + read_account(run, 160, 20).what
    assert seller.startswith("The change “A bad harvest” took effect. Produced 1 apple.")
    assert "Its cost went from 22 to 70." in seller
    record_scenario("SWT", tmp_path / "gift", steps=20)
    with open_reader(tmp_path / "gift") as run:
        ann, bob = (read_account(run, 20, agent).what for agent in (0, 1))
    assert "Gave 40 bread to Bob." in ann
    assert "called" not in ann
    assert "took effect. Was given 40 bread by Ann." in bob


def test_a_change_that_the_run_did_not_reach_is_not_named(tmp_path):
    record_scenario("tax", tmp_path / "run", steps=30)
    with open_reader(tmp_path / "run") as run:
        assert (run.changes, run.policy(30).description) == ([], None)


def test_a_sellers_account_has_its_tax_and_its_gain(tmp_path):
    record_scenario("tax", tmp_path / "run", steps=20, changes=[], tax=40)
    with open_reader(tmp_path / "run") as run:
        trade = next(run.trades_between(0, 20))
        account = read_account(run, trade.step, trade.agent2_id)
    cost, price = 22 + 8 * (trade.agent2_id - 20), trade.quantity_from_agent1
    assert account.what.endswith("Paid 40 coins in tax.")
    assert account.why.endswith(f"is {cost}, plus the tax of 40, so it gains {price - 40 - cost}.")
    assert account.gain == f"+{price - 40 - cost}"


def test_reasons_for_barter_follow_the_policy_and_the_limit_in_force(tmp_path):
    changes = [{"step": 9, "set": {"tax": 2, "trade_limit": 2}}]
    record_scenario("edgeworth", tmp_path / "run", steps=30, changes=changes)
    with open_reader(tmp_path / "run") as run:
        whys = [read_account(run, step, 0).why for step in range(1, 31)]
        (finding,) = find_freezes(run)
    assert "up to 3 units a side that help both, this" in whys[7]
    assert "Under a tax of 2, no swap of up to 2 units a side would help both." in whys
    assert (finding.kind, finding.is_fault) == ("policy", False)


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize(
    ("name", "keys"),
    [
        *((name, {}) for name in ("SUP", "TAX", "CAP", "SWT", "COM")),
        ("COM", {"quota": 2}),
        ("COM", {"quota": 0.2}),
        ("COM", {"quota": 0.01}),
        (
            "COM",
            {"changes": [{"step": 20, "set": {"quota": 0}}, {"step": 80, "set": {"quota": 2}}]},
        ),
        ("SWT", {"groups.0.preferences": "leontief", "groups.1.preferences": "leontief"}),
        ("PLE", {"exchange": "auctioneer", "steps": 120}),
        ("CAP", {"price_ceiling": 1}),
        ("TAX", {"auction.traders": "zero_intelligence", "auction.day": 80}),
        ("MKT", {"exchange": "auctioneer", "price_ceiling": 1}),
    ],
)
def test_no_market_is_taken_for_a_frozen_one(name, keys, seed, tmp_path):
    with record(simulation(name, seed=seed, **keys), tmp_path / "run", level="SUMMARY") as sim:
        advance(sim, sim.config.steps)
    assert [
        f.describe() for f in find_freezes(tmp_path / "run") if f.is_fault or f.kind == "quiet"
    ] == []


@pytest.mark.parametrize(
    ("name", "keys", "found"),
    [
        ("SUP", {"changes.0.step": 41, "changes.0.set.cost_shift": 200}, ["gains_exhausted"]),
        ("SUP", {"auction": {"values": [100, 90], "costs": [20, 30], "day": 60}}, []),
        (
            "EDG",
            {"steps": 120, "changes": [{"step": 60, "set": {"tax": 1}}]},
            ["gains_exhausted"] * 2,
        ),
        ("EDG", {"price_ceiling": 1000}, ["gains_exhausted"]),
        ("EDG", {"tax": 50}, ["policy"]),
        ("EDG", {"price_ceiling": 0.1}, ["policy"]),
        ("SWT", {"price_ceiling": 1000, "changes": []}, ["gains_exhausted"]),
        ("SUP", {"price_ceiling": 5, "changes": []}, ["policy"]),
        ("SUP", {"price_ceiling": 1000, "cost_shift": 200, "changes": []}, ["gains_exhausted"]),
    ],
)
def test_a_stop_in_trade_is_given_its_own_cause(name, keys, found, tmp_path):
    with record(simulation(name, **keys), tmp_path / "run") as sim:
        advance(sim, 120)
    findings = find_freezes(tmp_path / "run")
    assert [finding.kind for finding in findings] == found
    assert all(finding.first_step == 60 for finding in findings[1:])


@pytest.mark.parametrize(
    "stored", [7, [7, {"step": "1", "name": "x"}, {"step": -1, "name": "x"}, {"step": 1}]]
)
def test_a_strangers_changes_of_another_shape_are_passed_over(stored):
    assert read_rule_changes({"changes": stored}) == []
