"""The summary and the table of a fork, against theory worked out by hand and the raw frames."""

from itertools import count

import pytest

from tests.runs import debug_of, record_scenario
from vmt_playback import fork
from vmt_recorder.run import open_reader
from vmt_view.comparison import RunComparison
from vmt_view.looks import Looks
from vmt_view.state.fork_step import propose_fork_step
from vmt_view.summary import summarise_fork_files, tabulate_fork


@pytest.fixture
def ask(tmp_path):
    """Fork a scenario. Return the summary, the table's rows by title, and the table."""

    def ask(name, at, change, *, steps=320, **settings):
        record_scenario(name, tmp_path / "a", steps=steps, **settings)
        summary = fork(tmp_path / "a", tmp_path / "b", at=at, set=change).summary
        with open_reader(tmp_path / "a") as parent, open_reader(tmp_path / "b") as child:
            table = tabulate_fork(RunComparison.from_runs(parent, child), Looks(parent, child))
        return summary, {row.title: (row.before, row.after) for row in table.rows}, table

    return ask


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_it_makes_no_difference_who_hands_over_the_tax(ask, seed):
    summary, rows, table = ask("tax", 160, {"tax_on": "buyers"}, seed=seed)
    assert "it makes no difference who hands over the tax" in summary
    assert all(before == after for before, after in rows.values())
    assert not any(row.direction for row in table.rows)
    assert 118 <= int(rows["Buyers pay"][0].removeprefix("about ")) <= 124
    assert (rows["Tax revenue"][0], rows["Deadweight loss"][0]) == (f"{8 * 40}", f"{30 + 14}")


def test_steeper_demand_moves_the_tax_onto_buyers(ask):
    summary, rows, _ = ask("tax", 160, {"demand_slope": 4})
    assert rows["Tax borne by buyers"] == ("50%", f"{4 / (4 + 1):.0%}")
    assert summary.startswith("Demand 4 times as steep: buyers bear 80% of the tax instead of 50%")


def test_a_ceiling_is_judged_by_the_mean_of_the_settled_days(ask, tmp_path):
    summary, rows, table = ask("price-ceiling", 160, {"price_ceiling": "none"})
    with open_reader(tmp_path / "a") as run:
        start, end = (run.frame(step).agents.records()[:20] for step in (11 * 20, 16 * 20))
    mean = sum(later.utility - each.utility for each, later in zip(start, end, strict=True)) / 5
    assert rows["Buyers’ surplus"][0] == f"{mean:.0f}"
    assert rows["Shortage"] == (f"{14 - 7}", "0")
    assert "means of days 12 to 16" in summary
    assert "depending on the day" in table.notes[0]


def test_a_labour_market_speaks_of_wages_jobs_and_unemployment(ask):
    summary, rows, _ = ask("minimum-wage", 160, {"price_floor": 20})
    assert "the wage is 20 instead of 18, and the number of jobs is 5 instead of 7" in summary
    assert rows["Unemployment"] == (f"{13 - 7}", f"{15 - 5}")
    assert not {"Tax revenue", "Imports", "Price"} & rows.keys()


def test_a_tariff_has_imports_and_revenue(ask):
    _, rows, _ = ask("tariff", 160, {"tariff": 0})
    assert (rows["Price"], rows["Imports"]) == ((f"{49 + 32}", "49"), ("5", "13"))
    assert rows["Tariff revenue"] == (f"{5 * 32}", "0")


def test_a_market_with_no_trade_has_no_price(ask):
    summary, rows, _ = ask("tax", 160, {"tax": 400})
    assert (rows["Buyers pay"][1], rows["Deadweight loss"][1]) == ("–", "860")
    assert "buyers pay" not in summary


def test_a_change_that_the_scenario_undoes_is_judged_while_it_lasts(ask):
    summary, rows, table = ask("tax", 40, {"tax": 80})
    assert summary.startswith("Tax 80 until day 8: ")
    assert (table.step, rows["Apples a day"]) == (160, ("10", "5"))


def test_a_late_change_is_said_not_to_have_settled(ask):
    summary, rows, _ = ask("tax", 300, {"tax": 10})
    assert "(day 16, too soon for the price to have settled)" in summary
    assert "Tax borne by buyers" not in rows


def test_series_that_were_lost_are_not_read_as_zero(ask, tmp_path):
    ask("tax", 160, {"tax": 80})
    debug_of(tmp_path / "b").unlink()
    summary = summarise_fork_files(tmp_path / "a", tmp_path / "b")
    assert "quantity" not in summary
    assert f"the treasury gains {8 * (5 * 80 - 8 * 40)} coins" in summary


def first_empty_step(stem):
    with open_reader(stem) as run:
        return next(step for step in count() if not len(run.frame(step).resources))


def test_a_loose_quota_is_said_not_to_save_the_sea(ask, tmp_path):
    summary, _, _ = ask("commons", 30, {"quota": 3}, steps=250)
    was, now = (first_empty_step(tmp_path / name) for name in "ab")
    assert f"the stock of fish still runs out, at step {now} instead of {was}" in summary


def test_a_stock_on_its_way_down_is_not_said_to_last(ask):
    summary, rows, _ = ask("commons", 5, {"quota": 3}, steps=250)
    assert ("still falling" in summary, rows["Runs out"][1]) == (True, "not yet")


def test_a_tax_on_the_catch_leaves_the_sea_as_full_as_theory_says(ask, tmp_path):
    _, rows, _ = ask("commons", 30, {"catch_tax": 0.9}, steps=250, effort=0.05)
    with open_reader(tmp_path / "a") as run:
        capacity = len(run.frame(0).resources)
    assert int(rows["Stock left"][1]) == pytest.approx(capacity * 0.05 / (1 - 0.9), abs=8)
    assert "Runs out" not in rows


def test_producers_are_judged_by_output_and_consumption(ask):
    _, rows, _ = ask("comparative-advantage", 10, {"trade": False}, steps=20)
    assert rows["Apples made"][0] == f"{6 * 16}"
    assert float(rows["Apples made"][1]) == pytest.approx(6 * (0.75 * 16 + 0.6 * 2), abs=0.2)
    assert rows["Apples for islanders"][1] == f"{0.6 * 2:.1f}"


def test_the_proposed_step_starts_a_day_and_leaves_time_to_settle(tmp_path):
    record_scenario("tax", tmp_path / "a", steps=320)
    with open_reader(tmp_path / "a") as run:
        proposed = [propose_fork_step(run, at, in_lesson=True) for at in (0, 47, 150, 161, 320)]
    assert proposed == [0, 40, 160, 160, 160]


@pytest.mark.parametrize("name", ["edgeworth", "market", "second-welfare-theorem"])
def test_a_lesson_does_not_propose_a_change_after_the_trading_is_done(tmp_path, name):
    record_scenario(name, tmp_path / "a", steps=100, changes=[])
    with open_reader(tmp_path / "a") as run:
        last_trade = max(trade.step for trade in run.trades_between(0, 100))
        assert propose_fork_step(run, last_trade, in_lesson=True) == 0
        assert propose_fork_step(run, 2, in_lesson=True) == 2


def test_a_lesson_does_not_propose_to_save_a_sea_that_is_already_empty(tmp_path):
    record_scenario("commons", tmp_path / "a", steps=250)
    with open_reader(tmp_path / "a") as run:
        step = propose_fork_step(run, 250, in_lesson=True)
        assert len(run.frame(step).resources) > len(run.frame(0).resources) / 4
        assert propose_fork_step(run, 80, in_lesson=False) == 80
