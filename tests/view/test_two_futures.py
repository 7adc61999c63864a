import math
import random
import re

import numpy as np
import pytest

from tests.forks.towns import Town, TownAdapter, pay_a_wage, record_town
from tests.runs import advance, record_scenario, simulation
from vmt_assets.themes import LIGHT
from vmt_playback import RecordingError, figure, fork
from vmt_recorder import HostAdapter, PlaybackAgentState, record
from vmt_recorder.run.reader import open_reader
from vmt_view.catalogue import DIAGRAMS
from vmt_view.comparison import RunComparison
from vmt_view.diagram import Subject
from vmt_view.gains import gains_between
from vmt_view.looks import Looks
from vmt_view.marks import Area, Line, Points


def drawing_of(first, second, diagram, agents=(), step=None):
    with open_reader(first) as a, open_reader(second) as b:
        step = a.last_step if step is None else step
        subject = Subject(
            *(a, Looks(a, b), LIGHT, a.frame(step), agents),
            comparison=RunComparison.from_runs(a, b),
            other_frame=b.frame(step),
        )
        return DIAGRAMS[diagram].draw(subject)


def last_value(chart, label):
    marks = [m for m in chart.marks if m.label == label and isinstance(m, Line | Points)]
    return marks[-1].points[np.isfinite(marks[-1].points).all(axis=1)][-1, 1]


def agents_of(stem, step):
    with open_reader(stem) as run:
        return run.frame(step).agents.records()


@pytest.fixture(scope="module")
def taxed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("taxed")
    record_scenario("tax", folder / "a", steps=200)
    return folder / "a", folder / "b", fork(folder / "a", folder / "b", at=160, set={"tax": 80})


@pytest.fixture(scope="module")
def closed(tmp_path_factory, recorded_pair):
    stem = tmp_path_factory.mktemp("closed") / "b"
    return recorded_pair, stem, fork(recorded_pair, stem, at=100, set={"trade": False})


def test_the_summary_of_an_auction_gives_the_last_days_revenue(taxed):
    revenue = []
    for stem in taxed[:2]:
        with open_reader(stem) as run:
            paid = (t for frame in run.frames(181, 200) for t in frame.transfers if t.kind == "tax")
            revenue.append(sum(t.quantity for t in paid))
    assert f"Tax revenue is {revenue[1]:,.0f} instead of {revenue[0]:,.0f}" in taxed[2].summary


def test_closing_trade_leaves_nobody_better_off_whichever_run_is_named_first(closed):
    assert re.match(r"Trade closed: at step 200, 23 of 24 are worse off; ", closed[2].summary)
    for stems in (closed[:2], closed[1::-1]):
        bars = [m for m in drawing_of(*stems, "winners").charts[0].marks if isinstance(m, Area)]
        assert {mark.label for mark in bars} == {"growers", "fishers"}
        assert all(np.nanmax(mark.points[:, 1]) == 0 for mark in bars)


@pytest.mark.parametrize("name", ["cobb-douglas", "leontief", "substitutes", "market"])
def test_a_gain_is_the_income_that_would_buy_as_much_utility(tmp_path, name):
    sim = record_scenario(name, tmp_path / "a", steps=3, agents=8)
    gifts = [{"to": n, "good": good, "units": 9} for n in range(8) for good in sim.config.goods]
    fork(tmp_path / "a", tmp_path / "b", at=2, give=gifts)
    with open_reader(tmp_path / "a") as a, open_reader(tmp_path / "b") as b:
        gains = gains_between(
            RunComparison.from_runs(a, b), Looks(a, b).plotted_feature, (a.frame(3), b.frame(3))
        )
    price = float(re.search(r" at ([\d.]+) ", gains.notes[0])[1])

    def income_for(agent, utility):
        low, high, shares = 0, 1000, np.linspace(0, 1, 401)
        while high - low > 0.01:
            income = (low + high) / 2
            best = max(
                agent.utility_function.value(s * income / price, (1 - s) * income) for s in shares
            )
            low, high = (income, high) if best < utility else (low, income)
        return low

    for agent, after, gain in zip(
        sim.agents, agents_of(tmp_path / "b", 3), gains.values, strict=True
    ):
        expected = income_for(agent, after.utility) - income_for(agent, agent.utility)
        assert math.isclose(gain, expected, rel_tol=0.02)


def test_a_tax_on_an_efficient_market_costs_the_agents_more_than_it_raises(tmp_path):
    record_scenario("second-welfare-theorem", tmp_path / "a", steps=40)
    said = fork(tmp_path / "a", tmp_path / "b", at=0, set={"tax": 0.3}).summary
    lost, raised = re.search(r"lose the equivalent of (\S+) .* gains (\S+) ", said).groups()
    assert float(lost) > float(raised) > 0


def test_each_bar_selects_the_agent_whose_gain_it_is(taxed):
    before, after = ({a.id: a.utility for a in agents_of(stem, 190)} for stem in taxed[:2])
    chart = drawing_of(*taxed[:2], "winners", step=190).charts[0]
    heights = {
        click.selection[0]: height
        for mark in chart.marks
        if mark.clicks
        for click, height in zip(mark.clicks, mark.points[1::5, 1], strict=True)
    }
    assert heights == pytest.approx({each: after[each] - before[each] for each in before})


def test_agents_with_other_preferences_are_not_compared(tmp_path):
    for seed in (1, 2):
        record_scenario("cobb-douglas", tmp_path / str(seed), steps=1, seed=seed, agents=3)
    with pytest.raises(RecordingError, match="3 agents with other preferences in each run"):
        figure(tmp_path / "1", "winners", compare=tmp_path / "2")
    with pytest.raises(RecordingError, match="--compare"):
        figure(tmp_path / "1", "winners")


def test_a_future_with_no_trade_is_on_the_chart_of_trades(closed):
    with open_reader(closed[0]) as run:
        trades = len(list(run.trades_between(0, 200)))
    chart = next(c for c in drawing_of(*closed[:2], "economy").charts if c.title == "Trades so far")
    assert (last_value(chart, "As it was"), last_value(chart, "Trade closed")) == (trades, 0)
    assert chart.reading == f"{trades} → 0"


def test_an_agent_has_both_its_lives_on_one_chart(closed):
    [chart] = drawing_of(*closed[:2], "inspector", agents=(5,)).charts
    ends = [last_value(chart, label) for label in ("As it was", "Trade closed")]
    assert ends == [agents_of(stem, 200)[5].utility for stem in closed[:2]]


def test_states_of_any_model_are_plotted_for_both_futures(tmp_path):
    stems = record_town(tmp_path / "a", metrics=False), tmp_path / "b"
    result = fork(*stems, at=5, factory=Town, adapter=TownAdapter, change=pay_a_wage, name="Paid")
    assert result.summary == "Paid: at step 30, 12 of 12 are higher in coins."
    charts = {chart.title: chart for chart in drawing_of(*stems, "series").charts}
    for stem, label in zip(stems, ("As it was", "Paid"), strict=True):
        purses = [agent.states["purse"] for agent in agents_of(stem, 30)]
        for state in ("empty", "light", "full"):
            assert last_value(charts[f"Agents by purse: {state}"], label) == purses.count(state)


@pytest.mark.parametrize("diagram", [*sorted(set(DIAGRAMS) - {"efficiency", "frontier"}), "world"])
def test_every_figure_names_both_futures_and_says_what_came_of_it(closed, diagram):
    agents = {"inspector": [1], "curves": [1], "edgeworth": [1, 20]}.get(diagram, [])
    made = figure(closed[0], diagram, compare=closed[1], agents=agents)
    words = " ".join(
        " ".join(text.get_text().split()) for text in made.findobj(lambda a: hasattr(a, "get_text"))
    )
    assert closed[2].summary in words
    assert "As it was" in words


def test_two_forks_of_one_run_are_named_by_their_changes(tmp_path):
    with record(simulation("market", agents=6), tmp_path / "a") as sim:
        advance(sim, 9)
    for stem, at in (("b", 5), ("c", 2)):
        fork(tmp_path / "a", tmp_path / stem, at=at, set={"tax": at})
    with open_reader(tmp_path / "b") as b, open_reader(tmp_path / "c") as c:
        comparison = RunComparison.from_runs(b, c)
    assert (comparison.names, comparison.fork_step, comparison.is_direct) == (
        ("Tax 5", "Tax 2"),
        2,
        False,
    )


class Savers:
    """Wages differ and change by chance. Savings are the same for all, and never change."""

    def __init__(self, utility=None):
        self.random, self.utility = random.Random(1), utility
        self.wages, self.savings = [1.0 + n for n in range(8)], 100

    def step(self):
        self.wages = [wage * self.random.uniform(0.8, 1.3) for wage in self.wages]


class SaversAdapter(HostAdapter):
    def agents(self):
        for n, wage in enumerate(self.host.wages):
            numbers = {"wage": wage, "savings": self.host.savings}
            yield PlaybackAgentState(n, n, 0, utility=self.host.utility, attributes=numbers)


@pytest.mark.parametrize("utility", [None, 1.0])
def test_winners_and_the_summary_are_about_what_the_fork_changed(tmp_path, utility):
    def windfall(savers):
        savers.savings += 30

    parent, richer = tmp_path / "a", tmp_path / "b"
    with record(Savers(utility), parent, adapter=SaversAdapter) as savers:
        advance(savers, 12)
    how = {"factory": lambda: Savers(utility), "adapter": SaversAdapter, "change": windfall}
    assert "8 of 8 are higher in savings" in fork(parent, richer, at=6, **how).summary
    for step, gain in ((3, 0), (12, 30)):
        (chart,) = drawing_of(parent, richer, "winners", step=step).charts
        assert chart.y.title == "Gain in savings"
        assert np.nanmax(chart.marks[0].points[:, 1]) == gain
