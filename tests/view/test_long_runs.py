"""Lines are thinned on long runs, but every number that is shown comes from all the data."""

import numpy as np
import pytest

from tests.forks.towns import Town, TownAdapter, pay_a_wage, record_town, richest
from tests.runs import advance, record_scenario, simulation
from tests.view.drawn import points_of
from tests.view.test_two_futures import drawing_of
from vmt_assets.themes import LIGHT
from vmt_explorer.content.series import model_plots
from vmt_playback import figure, fork
from vmt_recorder import record
from vmt_recorder.run.reader import open_reader
from vmt_recorder.run.series import Series
from vmt_view.catalogue import DIAGRAMS
from vmt_view.diagram import Subject
from vmt_view.looks import Looks
from vmt_view.summary import summarise_fork_files


@pytest.fixture
def thinned(monkeypatch):
    """Makes a run of a few dozen steps count as long."""
    monkeypatch.setattr("vmt_recorder.run.series._MAX_BUCKETS", 8)
    monkeypatch.setattr("vmt_view.histories._MAX_COUNTED_FRAMES", 8)


def test_a_long_series_gives_each_value_and_each_running_total_exactly():
    rng, series = np.random.default_rng(1), Series(0)
    steps = np.flatnonzero(rng.random(30_000) < 0.9)
    values = rng.integers(0, 9, len(steps)).astype(float)
    for rows in np.array_split(np.arange(len(steps)), 70):
        series.add(steps[rows], values[rows])
    totals = series.trace.running_total(1001)
    for step in [*rng.integers(1001, 30_000, 200).tolist(), 30_000]:
        assert series.trace.latest(step) == (steps[steps <= step][-1], values[steps <= step][-1])
        assert totals.latest(step)[1] == values[(steps > 1001) & (steps <= step)].sum()
    assert totals.mean[-1] == values[steps > 1001].sum()


def history_of_town(steps, wage_after=None):
    town, history = Town(), {}
    for step in range(1, steps + 1):
        if step - 1 == wage_after:
            pay_a_wage(town)
        town.tick()
        history[step] = list(town.coins)
    return history


def test_readouts_and_the_page_give_the_values_of_single_steps(thinned, tmp_path):
    stem, history = record_town(tmp_path / "town", 61), history_of_town(61)
    with open_reader(stem) as run:
        drawing = DIAGRAMS["series"].draw(Subject(run, Looks(run), LIGHT, run.frame(61)))
        charts = {chart.title: chart for chart in drawing.charts}
        for step, coins in history.items():
            assert charts["richest"].reading_at(step) == str(max(coins))
            assert f"empty {coins.count(0)}," in charts["Agents by purse"].reading_at(step) + ","
        plot = model_plots(run, Looks(run), 1, 61)["plots"][0]
    assert plot["values"] == [max(history[step]) for step in plot["steps"]]


def test_two_futures_are_compared_by_their_true_last_values(thinned, tmp_path):
    parent, paid = record_town(tmp_path / "a", 61), tmp_path / "b"
    how = {"factory": Town, "adapter": TownAdapter, "metrics": {"richest": richest}}
    summary = fork(parent, paid, at=20, change=pay_a_wage, **how).summary
    old, new = (max(history_of_town(61, after)[61]) for after in (None, 20))
    assert f"richest is {new} in place of {old}." in summary
    charts = {chart.title: chart for chart in drawing_of(parent, paid, "series").charts}
    assert charts["richest"].reading == f"{old} → {new}"


def test_trades_so_far_are_counted_exactly(thinned, tmp_path):
    stems = tmp_path / "a", tmp_path / "b"
    record_scenario("tax", stems[0], steps=70)
    fork(*stems, at=21, set={"tax": 30})
    charts = {chart.title: chart for chart in drawing_of(*stems, "economy").charts}
    for step in (25, 43, 70):
        counts = []
        for stem in stems:
            with open_reader(stem) as run:
                counts.append(len(list(run.debug.trades(0, step))))
        assert charts["Trades so far"].reading_at(step) == f"{counts[0]} → {counts[1]}"


def test_a_summary_says_so_when_lost_steps_hide_the_revenue(tmp_path):
    record_scenario("tax", tmp_path / "a", steps=40, tax=10)
    sim = simulation("tax", tax=30)
    with record(sim, tmp_path / "b"):
        advance(sim, 10)
    advance(sim, 10)
    with record(sim, tmp_path / "b", mode="append"):
        advance(sim, 20)
    assert "the treasury’s gain or loss is not known" in summarise_fork_files(
        tmp_path / "a", tmp_path / "b"
    )


def test_the_start_of_a_long_path_in_the_box_is_where_trade_began(tmp_path, monkeypatch):
    record_scenario("edgeworth", tmp_path / "run", steps=30)
    whole = figure(tmp_path / "run", "edgeworth").axes[0]
    monkeypatch.setattr("vmt_view.markets.trade_paths._MAX_PATH_POINTS", 3)
    short = figure(tmp_path / "run", "edgeworth").axes[0]
    assert len(points_of(short, "path")) < len(points_of(whole, "path"))
    for layer in ("start", "core", "competitive"):
        assert points_of(short, layer) == pytest.approx(points_of(whole, layer))
