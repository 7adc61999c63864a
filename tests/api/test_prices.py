import csv
import math
import shutil
import sqlite3
from collections import defaultdict
from contextlib import closing, nullcontext
from decimal import Decimal
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import vmt_playback as vmt
from tests.scripted_economy import Script, ScriptAdapter, record_script, sale
from vmt_recorder import PlaybackFrame, PlaybackRecorder
from vmt_recorder.analysis import export_tables, find_freezes
from vmt_recorder.integrity.verifying import verify
from vmt_recorder.replay import SimulationReplay
from vmt_recorder.run import Overview, open_reader
from vmt_recorder.testing import assert_goods_conserved, assert_unchanged

BREAD, LABOUR = sale(0, 1, "bread", 3, 6), sale(1, 2, "labour", 2, 100)
TOWN = [[], [BREAD], [LABOUR], [BREAD, LABOUR, sale(2, 0, "bread", 1, 6)], []]


@pytest.fixture
def stem(tmp_path):
    return tmp_path / "run"


def known(column):
    return [None if math.isnan(value) else value for value in column]


def stored_prices(run):
    return known(run.query("SELECT price FROM steps ORDER BY step").price.astype(float))


def test_a_market_that_opens_late_is_found(stem):
    with open_reader(record_script(stem, [[], *[[BREAD]] * 70, [BREAD, LABOUR]])) as run:
        assert [market.goods for market in run.markets] == [("bread", "cash"), ("labour", "cash")]


def test_each_market_has_its_own_price_and_volume_with_no_money_named(stem):
    with vmt.open_run(record_script(stem, TOWN)) as run:
        steps = run.steps()
        assert known(steps["price.bread"]) == [None, 2, None, 12 / 4, None]
        assert known(steps["price.labour"]) == [None, None, 50, 50, None]
        assert list(steps["volume.bread"]) == [0, 3, 0, 4, 0]
        assert steps.price.isna().all()
        assert list(run.trades().price) == [2, 50, 2, 50, 6]
        assert stored_prices(run) == [None, 2, None, None, None]


@pytest.mark.parametrize(
    "metadata",
    [
        {"money": "cash", "goods": ["cash", "labour", "bread"]},
        {"markets": [vmt.Market("labour", "cash")]},
        {"goods": ["labour", "cash", "bread"]},
    ],
)
def test_the_price_is_that_of_the_market_which_the_metadata_puts_first(stem, metadata):
    with vmt.open_run(record_script(stem, TOWN, **metadata)) as run:
        assert known(run.steps().price) == stored_prices(run) == [None, None, 50, 50, None]
        assert known(run.steps()["price.bread"])[1] == 2


@pytest.mark.parametrize(
    ("money", "metadata", "other"),
    [("cash", {}, []), ("gold", {"money": "gold"}, []), ("gold", {}, ["wool"])],
)
def test_the_money_is_named_or_has_a_usual_name_or_buys_everything(stem, money, metadata, other):
    sales = [sale(0, 1, good, 2, 8, money) for good in ("wheat", *other)]
    with vmt.open_run(record_script(stem, [[], sales], **metadata)) as run:
        assert set(run.trades().price) == {4}


@pytest.mark.parametrize("kept", [".vmtplay", ".vmtrec"])
def test_zero_and_negative_prices_count_by_their_volume(stem, kept):
    paid = [(1, -20), (3, 15), (4, 0)]
    frames = [[], [sale(0, 1, "power", *each) for each in paid], [sale(0, 1, "power", 1, 0)]]
    alone = Path(shutil.copy(f"{record_script(stem, frames)}{kept}", stem.with_name(f"one{kept}")))
    with vmt.open_run(alone) as run, open_reader(alone) as reader:
        assert known(run.steps().price) == [None, -5 / 8, 0]
        assert Overview.for_run(reader).series["price"].trace.exactly_at(1) == -5 / 8


def test_a_barter_price_is_the_inverse_of_the_price_the_other_way(tmp_path):
    frames = [[], [sale(0, 1, "tea", 1, 4, "salt"), sale(0, 1, "salt", 2, 3, "tea")]]
    for goods, price in ((["tea", "salt"], 6 / 4), (["salt", "tea"], 4 / 6)):
        with vmt.open_run(record_script(tmp_path / goods[0], frames, goods=goods)) as run:
            assert run.steps().price[1] == price


def test_a_market_that_opens_in_a_live_run_is_found(stem):
    with PlaybackRecorder(stem.with_suffix(".vmtplay")) as writer:
        writer.record_frame(0, PlaybackFrame(0, [], [], trades=[BREAD]))
        writer.flush()
        with open_reader(stem) as run:
            assert Overview.for_run(run).series["price"].trace.exactly_at(0) == 2
            writer.record_frame(1, PlaybackFrame(1, [], [], trades=[LABOUR]))
            writer.flush()
            run.refresh()
            assert [market.good for market in run.markets] == ["bread", "labour"]
            assert len(Overview.for_run(run).series["price"].trace) == 0


@pytest.mark.parametrize("minor_version", [1, 2])
def test_another_stored_price_is_drift_unless_the_file_is_older(stem, minor_version):
    path = record_script(stem, TOWN, level="SUMMARY").with_suffix(".vmtrec")
    stem.with_suffix(".vmtplay").unlink()

    def replay():
        script = partial(Script, TOWN, {}, 6)
        SimulationReplay.from_recording(path, factory=script, adapter=ScriptAdapter).step_to(4)

    replay()
    with closing(sqlite3.connect(path)) as file, file:
        file.execute("UPDATE steps SET price = 0.2 WHERE step = 3")
        file.execute(
            "UPDATE metadata SET value = ? WHERE key = 'minor_version'", [str(minor_version)]
        )
    with pytest.raises(vmt.RecordingError, match="price") if minor_version == 2 else nullcontext():
        replay()


def test_an_export_has_a_table_of_each_markets_prices(stem, tmp_path):
    export_tables(record_script(stem, TOWN), tmp_path / "tables")
    with (tmp_path / "tables" / "prices.csv").open() as file:
        rows = [(r["step"], r["good"], float(r["price"])) for r in csv.DictReader(file)]
    assert rows == [("1", "bread", 2), ("2", "labour", 50), ("3", "bread", 3), ("3", "labour", 50)]


@pytest.mark.parametrize("version", ["version_1", "version_1_1"])
def test_a_released_recording_gets_the_weighted_price_of_its_trades(version):
    path = Path(__file__).parents[1] / "promises" / version / "pair"
    totals = defaultdict(lambda: defaultdict(float))
    with open_reader(path) as run:
        good, money = run.metadata["goods"]
        for trade in run.debug.trades():
            totals[trade.step][trade.good_from_agent1] += trade.quantity_from_agent1
            totals[trade.step][trade.good_from_agent2] += trade.quantity_from_agent2
        prices = {s.step: s.price for s in run.step_summaries(0, run.last_step) if s.trade_count}
    assert prices == {step: each[money] / each[good] for step, each in totals.items()} != {}
    assert not verify(path).problems


def test_two_markets_for_the_same_goods_are_refused(stem):
    with pytest.raises(vmt.RecordingError, match="same two goods"):
        record_script(stem, [[]], markets=[vmt.Market("tea", "cash"), vmt.Market("cash", "tea")])


def payroll(day, wage, *, leak=0, field="carrying_inventory"):
    """A firm pays 100 workers and sells each a loaf of bread, which nobody keeps."""
    cash = [10**12 + (2 - wage) * 100 * day - leak, *[(wage - 2) * day] * 100]
    frame = [vmt.PlaybackAgentState(n, **{field: {"cash": each}}) for n, each in enumerate(cash)]
    for worker in range(1, 101) if day else ():
        frame.append(vmt.TransferRecord(0, 0, worker, "cash", wage, "wage"))
        frame.append(sale(0, worker, "bread", 1, 2))
    return frame


@pytest.mark.parametrize("field", ["carrying_inventory", "attributes"])
def test_honest_books_with_wages_are_conserved_and_a_leaked_cent_is_not(tmp_path, field):
    wage, cent = Decimal("5.1037"), Decimal("0.01")
    honest = [payroll(day, wage, field=field) for day in range(3)]
    assert_goods_conserved(record_script(tmp_path / "honest", honest))
    leaky = record_script(tmp_path / "leaky", [*honest, payroll(3, wage, leak=cent, field=field)])
    with pytest.raises(AssertionError, match="Step 3: agent 0's cash"):
        assert_goods_conserved(leaky)


def test_the_account_of_a_payroll_is_two_sentences(stem):
    with vmt.open_run(record_script(stem, [payroll(0, 5), payroll(1, 5)])) as run:
        assert (
            "Paid 500 cash in wages to 100 agents, 5 each. "
            "Sold 100 bread to 100 agents for 200 cash, at 2 each."
        ) in str(run.explain(1, agent=0))
        assert "Received 5 cash in wages from agent 0." in str(run.explain(1, agent=7))


def test_an_account_keeps_markets_apart_and_counts_a_long_list_of_transfers(stem):
    gifts = [vmt.TransferRecord(0, 1, 0, "cash", 1, f"grant {n}") for n in range(20)]
    trades = [BREAD, sale(2, 1, "bread", 1, 6), LABOUR]
    with vmt.open_run(record_script(stem, [[], trades + gifts])) as run:
        text = str(run.explain(1, agent=1))
    assert "Gave 1 cash to agent 0 (grant 4). Had 15 other transfers." in text
    assert "Bought 4 bread from agent 0 and agent 2 for 12 cash, at a mean of 3." in text
    assert "Sold 2 labour to agent 2 for 100 cash, at 50 each." in text


@pytest.mark.parametrize("number", [Decimal, Fraction, np.float32, np.float64])
def test_other_kinds_of_number_work_wherever_floats_do(stem, number):
    def frame(tea, cash):
        def utility(first, second):
            return number("0.5") * first + second

        held = {"tea": number(tea), "cash": number(cash)}
        rest = {"tea": 10 - held["tea"], "cash": 10 - held["cash"]}
        return [
            vmt.PlaybackAgentState(
                n, 0, 0, each, home_inventory={"tea": 0.0}, utility_function=utility
            )
            for n, each in enumerate((held, rest))
        ]

    records = [
        sale(0, 1, "tea", number("0.5"), number("1.25")),
        vmt.TransferRecord(0, 0, 1, "cash", number("0.25"), "tax"),
        vmt.OrderRecord(1, "tea", "buy", number("3.5"), number("2.5"), number("1.5")),
        {"treasury": number("0.25")},
    ]
    market = vmt.Market("tea", "cash", policies={1: vmt.Policy(number("0.5"), number("0"))})
    frames = [[*frame("8.5", "2"), {"treasury": 0}], [*frame("8", "3"), *records]]
    with vmt.open_run(record_script(stem, frames, goods=["tea", "cash"], markets=[market])) as run:
        first, second = run.frame(1).agents
        assert (first.utility, run.steps().price[1], run.steps().treasury[1]) == (7, 2.5, 0.25)
        assert second.attributes == {"tea.bid": 2.5, "tea.demand": 1.5, "tea.value": 3.5}
        assert not run.omissions
    with open_reader(stem) as reader:
        assert reader.policy(1) == vmt.Policy(tax=0.5, floor=0)
    assert_goods_conserved(stem)
    assert_unchanged(stem, "tea")
    assert find_freezes(stem) == []
