"""With no options, an economy with no space shows its money, prices and jobs, kind by kind."""

import math
from statistics import mean

import numpy as np
import pytest

import vmt_playback
from tests.view.drawn import charts_of, points_of
from tests.view.scripted_runs import agent, record_economy
from vmt_assets.themes import LIGHT
from vmt_explorer.content.series import model_plots
from vmt_recorder.run import open_reader
from vmt_recorder.wording import abbreviate_names
from vmt_view import histories, key
from vmt_view.catalogue import DIAGRAMS
from vmt_view.diagram import Subject
from vmt_view.looks import Looks
from vmt_view.marks import Area, Line
from vmt_view.text import shorten

STEPS = 12


def firm_money(step):
    return [90_000 + (n - 4.5) * 700 * (1 + step % 3) for n in range(10)]


def household_money(step):
    return [1000 + (n - 49.5) * (1 + step % 4) / 0.7 for n in range(100)]


def town(step, leak=0.0):
    """Firms hold 900,000 and households 100,000. One more household loses its job each step."""
    firms = [
        agent(n, "Firm", money=money, price=1.0003 + (n + step) * 1e-5, stock=n * step, index=n)
        for n, money in enumerate(firm_money(step))
    ]
    households = [
        agent(
            10 + n,
            "Household",
            {"employer": (n % 10,) if n >= step else ()},
            money=money - (leak if n == 0 and step > 5 else 0),
            age=n + step,
        )
        for n, money in enumerate(household_money(step))
    ]
    return firms + households


@pytest.fixture(scope="module")
def stem(tmp_path_factory):
    def values(step):
        return {"months": step // 2, "treasury": step}

    return record_economy(tmp_path_factory.mktemp("town") / "r", STEPS, town, values)


def draw(stem, diagram, color_by=None, step=None):
    with open_reader(stem) as run:
        frame = run.frame(run.last_step if step is None else step)
        return DIAGRAMS[diagram].draw(
            Subject(run, Looks(run).with_encoding(color_by), LIGHT, frame)
        )


def heights(chart, label=""):
    lines = (mark for mark in chart.marks if isinstance(mark, Line))
    return next(each for each in lines if each.label.startswith(label)).points[:-1, 1]


def gini(values):
    return sum(abs(a - b) for a in values for b in values) / (2 * len(values) * sum(values))


def test_the_first_panel_has_money_prices_and_employment_but_no_counter(stem):
    charts = charts_of(stem, "series")
    money, price, jobs, *others = charts.values()
    assert [*charts][:3] == ["Total money", "Mean price (Firm)", "% with employer (Household)"]
    assert [each.title for each in others] == ["treasury", "Total stock (Firm)"]
    assert heights(money, "All") == pytest.approx([1e6] * (STEPS + 1))
    assert heights(money, "Firm") == pytest.approx([9e5] * (STEPS + 1))
    assert (money.reading, money.y.start, money.y.end) == ("1,000,000", 0, 1e6)
    assert heights(jobs).tolist() == [100 - step for step in range(STEPS + 1)]
    assert [price.reading_at(step)[:8] for step in (0, 1)] == ["1.000345", "1.000355"]


def test_a_leak_of_a_half_in_a_million_is_plain_in_the_window_and_on_a_page(tmp_path):
    stem = record_economy(tmp_path / "r", STEPS, lambda step: town(step, leak=0.5))
    total = charts_of(stem, "series")["Total money"]
    assert (total.reading_at(5), total.reading_at(6)) == ("1,000,000.00", "999,999.50")
    assert np.ptp(total.y.fraction(heights(total))) > 0.6
    with open_reader(stem) as run:
        plot = model_plots(run, Looks(run), 0, STEPS)["plots"][0]
    assert plot["values"][5:7] == pytest.approx([1_000_000, 999_999.5], abs=1e-6)


@pytest.mark.parametrize("leak", [0, 1])
def test_money_under_several_names_is_summed_but_a_bank_s_record_of_it_is_not(tmp_path, leak):
    def agents(step):
        workers = [agent(n, "Worker", savings=n + 10 * step) for n in range(4)]
        firm = agent(4, "Firm", cash=994 - 40 * step - leak * step)
        return [*workers, firm, agent(5, "Bank", deposits=6 + 25 * step)]

    charts = charts_of(record_economy(tmp_path / "r", 5, agents), "series")
    total = charts["Total cash + savings"]
    assert [total.reading_at(step).split(".")[0][:9] for step in (0, 5)] == (
        ["1,000", "995"] if leak else ["All 1,000", "All 1,000"]
    )
    parts = charts["Total cash + savings by kind"] if leak else total
    assert heights(parts, "Worker").tolist() == [6 + 40 * step for step in range(6)]
    assert [title for title in charts if "+" not in title] == ["Total deposits (Bank)"]


def test_sums_of_money_that_do_not_offset_each_other_are_not_added(tmp_path):
    def agents(step):
        return [agent(0, "Worker", savings=step), agent(1, "Bank", deposits=step)]

    charts = charts_of(record_economy(tmp_path / "r", 5, agents), "series")
    assert {*charts} == {"Total savings (Worker)", "Total deposits (Bank)"}


def test_the_id_that_a_link_was_read_from_is_not_averaged(tmp_path):
    def worker(n, firm):
        return agent(
            n, "Worker", {"employer": (firm,) if firm else ()}, employer=firm and firm - 10
        )

    def agents(step):
        workers = [worker(n, 10 + n % 2 if n >= step else None) for n in range(5)]
        return [*workers, agent(10, "Firm"), agent(11, "Firm")]

    charts = charts_of(record_economy(tmp_path / "r", 3, agents), "series")
    assert heights(charts["% with employer (Worker)"]).tolist() == [100, 80, 60, 40]
    assert not any(title.startswith("Mean") for title in charts)


def test_the_legend_prefers_what_all_kinds_have_and_names_an_exception(tmp_path):
    def agents(step):
        own = [{"a": n * step / 7} if n % 4 == 0 else {} for n in range(25)]
        return [
            agent(
                n, "ABCD"[n % 4], cash=n * step * 1e5 ** (n % 4 == 0), luck=n * step / 3, **own[n]
            )
            for n in range(25)
        ]

    with open_reader(record_economy(tmp_path / "r", 4, agents)) as run:
        texts = [entry.text for entry in key.run_entries(Looks(run))]
    assert texts[4:7] == ["A cash", "cash (not A)", "luck:"]


def test_credits_and_debts_that_cancel_give_a_flat_zero(tmp_path):
    def agents(step):
        return [agent(n, money=(0.1, 0.2, -0.3)[n] * (step + 1)) for n in range(3)]

    total = charts_of(record_economy(tmp_path / "r", 9, agents), "series")["Total money"]
    assert heights(total).tolist() == [0] * 10


def test_each_kind_is_coloured_and_sized_by_what_varies_in_it(stem):
    with open_reader(stem) as run:
        looks, agents = Looks(run), run.frame(11).agents
    for chosen in (looks, looks.with_encoding("money")):
        styles = chosen.styles(agents).tolist()
        assert len({style.color for style in styles[:10]}) == 10
        assert len({style.color for style in styles[10:]}) > 15
        assert len({(style.sprite, n < 10) for n, style in enumerate(styles)}) == 2
    sizes = [each.size for each in looks.agent_sizes(agents).tolist()]
    assert sizes[:10] == sorted(set(sizes[:10]))
    assert set(sizes[10:]) == {1}
    texts = [entry.text for entry in key.run_entries(looks)]
    assert texts[:5] == ["Firm", "Household", "Household money", "Firm money", "Firm stock:"]


def test_kinds_with_like_values_share_a_scale_and_bookkeeping_gets_none(tmp_path):
    def agents(step):
        return [
            agent(
                n, "AB"[n % 2], tid=f"T{n}", slot=n, clock=n * step, n_trades=n * step, luck=n % 5
            )
            for n in range(12)
        ]

    with open_reader(record_economy(tmp_path / "r", 4, agents)) as run:
        assert [entry.text for entry in key.run_entries(Looks(run))] == ["A", "B", "luck"]


def test_any_attribute_has_its_total_mean_and_spread_by_kind(stem):
    charts = {chart.title: chart for chart in draw(stem, "by-kind", "money", step=7).charts}
    assert [*charts] == ["Total money", "Mean money (Household)", "Mean money (Firm)"]
    (band,) = (mark for mark in charts["Mean money (Firm)"].marks if isinstance(mark, Area))
    values = sorted(firm_money(7))
    assert sorted(band.points[band.points[:, 0] == 7, 1]) == [values[1], values[-2]]
    assert band.label == f"Middle 80%: {values[1]:,.0f} to {values[-2]:,.0f}"
    axes = vmt_playback.figure(stem, "by-kind", color_by="age").axes
    assert points_of(axes[0], "mean")[:, 1].tolist() == [49.5 + n for n in range(STEPS + 1)]


@pytest.mark.parametrize("odd", [None, math.inf])
def test_a_missing_value_leaves_the_total_unknown_and_is_no_zero_in_the_mean(tmp_path, odd):
    def agents(step):
        return [agent(n, money=odd if (step, n) == (2, 0) else 10 + n + step) for n in range(3)]

    drawing = draw(record_economy(tmp_path / "r", 5, agents), "by-kind", step=2)
    total, means = drawing.charts
    assert np.array_equal(heights(total), [33, 36, np.nan, 42, 45, 48], equal_nan=True)
    assert heights(means)[2] == mean([13, 14])
    assert "leaves out 1 agent" in drawing.texts[0].text


def test_a_long_run_is_sampled_but_its_readouts_are_exact(stem, monkeypatch):
    monkeypatch.setattr(histories, "_MAX_COUNTED_FRAMES", 4)
    with open_reader(stem) as run:
        drawing = DIAGRAMS["series"].draw(Subject(run, Looks(run), LIGHT, run.frame(7)))
    assert heights(drawing.charts[2]).tolist() == [100, 96, 92, 88]
    assert drawing.charts[2].reading == "93"
    assert drawing.texts[0].text == "Agents are counted at one step in 4."


def test_a_series_measured_now_and_then_is_a_line_that_breaks_where_one_is_missing(tmp_path):
    def gdp(host):
        return host.steps if host.steps % 5 == 0 and host.steps != 20 else None

    stem = record_economy(tmp_path / "r", 40, lambda step: [agent(1)], metrics={"gdp": gdp})
    (line,) = charts_of(stem, "series")["gdp"].marks
    assert np.array_equal(line.points[:-1, 1], [5, 10, 15, np.nan, 25, 30, 35, 40], equal_nan=True)


def test_distributions_and_lorenz_curves_never_pool_kinds(stem):
    households, firms = draw(stem, "distribution", step=11).charts
    for chart, count in ((households, 100), (firms, 10)):
        bars = [np.nanmax(mark.points[:, 1]) for mark in chart.marks if mark.layer == "bars"]
        assert sum(bars) == count
        assert len(bars) >= 10
    labels = [mark.label for mark in draw(stem, "lorenz", step=11).charts[0].marks[1:]]
    expected = gini(household_money(11)), gini(firm_money(11))
    assert labels == [f"Household: {expected[0]:.2f}", f"Firm: {expected[1]:.2f}"]
    prices = draw(stem, "distribution", "price")
    assert [chart.title for chart in prices.charts] == ["Mean price (Firm)"]
    assert not any(each.is_omission for each in prices.texts)


def test_debt_gets_a_histogram_but_no_lorenz_curve_and_an_outlier_flattens_nothing(tmp_path):
    def agents(step):
        households = [agent(n, "Household", wealth=math.sinh(n / 4 - 5)) for n in range(80)]
        firms = [agent(100 + n, "Firm", wealth=500 + n if n else 1e12) for n in range(40)]
        return households + firms

    stem = record_economy(tmp_path / "r", 2, agents)
    histograms, lorenz = draw(stem, "distribution"), draw(stem, "lorenz")
    assert [sum(m.layer == "bars" for m in c.marks) > 15 for c in histograms.charts] == [True] * 2
    assert "Beyond the axis: 1 agent (Firm), as far as 1e+12." in [t.text for t in histograms.texts]
    assert [mark.label for mark in lorenz.charts[0].marks[1:]] == ["Firm: 0.97"]
    assert lorenz.texts[0].text.startswith("Household wealth has no Lorenz curve")
    axes = vmt_playback.figure(stem, "distribution").axes[0]
    ticks = -10, -1, 0, 1, 10, 100
    places = axes.transData.transform([(each, 0) for each in ticks])[:, 0]
    assert axes.get_xlim()[0] < -70
    assert np.diff(places)[[0, 3]] == pytest.approx([np.diff(places)[4]] * 2)


@pytest.mark.parametrize(
    "names",
    [
        [
            f"household_sector_{a}_portfolio_allocation_{b}"
            for a in ("rural", "urban")
            for b in "xy"
        ],
        ["RepresentativeHouseholdAgent" + end for end in ("", "Rural", "RuralRetired")],
        [f"averyveryverylongnamewithnobreaksatall{end}" for end in ("one", "two", "")],
        ["家庭" * 20 + end for end in "甲乙"],
    ],
)
def test_long_names_are_cut_so_that_they_still_differ(names):
    short = abbreviate_names(names, 20).values()
    assert len(set(short)) == len(names)
    assert max(map(len, short)) <= 24


def test_a_long_identifier_is_cut_in_its_middle_and_a_sentence_at_its_end():
    class Typewriter:
        pixels, measure = 1, staticmethod(len)

    assert shorten("Mean household_sector_savings", Typewriter(), 20) == "Mean househo…savings"
    assert shorten("The mean of all the savings", Typewriter(), 20) == "The mean of all the…"


def test_a_state_that_two_kinds_have_gets_a_bar_for_each(tmp_path):
    def agents(step):
        return [agent(n, "AB"[n > 6], mood=("glad", "sad")[n % 3 < step]) for n in range(10)]

    (chart,) = draw(record_economy(tmp_path / "r", 1, agents), "distribution").charts
    lengths = {mark.label: mark.points[2::5, 0].tolist() for mark in chart.marks}
    assert (chart.y.names, lengths) == (("glad", "sad"), {"A": [4, 3], "B": [2, 1]})


def test_a_number_of_unknown_name_gets_a_total_only_if_that_is_conserved(tmp_path):
    def agents(step):
        return [agent(n, chips=(n + step) % 4, mood=(n * step) % 5) for n in range(4)]

    assert {*charts_of(record_economy(tmp_path / "r", 6, agents), "series")} == {
        "Total chips",
        "Mean mood",
    }


def texts_of(legend):
    return [text.get_text() for text in legend.texts]


def test_a_figure_of_distributions_gives_each_kinds_gini(stem):
    title = " ".join(vmt_playback.figure(stem, "distribution").get_suptitle().split())
    households, firms = gini(household_money(STEPS)), gini(firm_money(STEPS))
    assert f"(Gini: Household {households:.2f}, Firm {firms:.2f})" in title


def test_a_figures_legend_never_gives_one_colour_two_meanings(stem, tmp_path):
    def agents(step):
        firms = [
            agent(n, "Firm", money=50 + n * step, status="well" if n > step else "ill")
            for n in range(6)
        ]
        return firms + [agent(6 + n, "Household", money=n + step) for n in range(9)]

    with_states = record_economy(tmp_path / "r", 4, agents)
    figure = vmt_playback.figure(with_states, "series")
    beside = [set(texts_of(axes.get_legend())) for axes in figure.axes if axes.get_legend()]
    assert not figure.legends
    assert beside == [{"All", "Firm", "Household"}, {"well", "ill"}]
    assert "Household" in texts_of(vmt_playback.figure(stem, "series").legends[0])
    # A key may wrap anywhere, so each entry says what it is about.
    (key,) = vmt_playback.figure(with_states, "world", color_by="status").legends
    assert {"status: well", "status: ill"} <= {t.removeprefix("Firm ") for t in texts_of(key)}
