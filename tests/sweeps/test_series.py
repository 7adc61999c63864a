"""A sweep's series, as one long table and as a figure."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pytest

import vmt_playback
from tests.clocks import Queue
from tests.sweeps.simulations import table_in
from tests.view.drawn import points_of
from vmt_playback import RecordingError, open_sweep, run_sweep


@dataclass
class Firm:
    money: float


@dataclass
class Household:
    money: float


class Town:
    """Each year, the treasury gains `tax` × `seed`, and each household `seed` from the firm."""

    def __init__(self, seed, tax=1, name="", fails=None, ends_early=False):
        self.firms, self.households = [Firm(100)], [Household(0), Household(10)]
        self.year, self.treasury, self.tax, self.running = 2000, 0, tax, True
        self._seed, self._fails, self._last_year = seed, fails, 2000 + seed * ends_early

    def advance(self):
        if self._seed == self._fails and self.year == 2002:
            raise ValueError("bankrupt")
        self.year += 1
        self.treasury += self.tax * self._seed
        for household in self.households:
            household.money += self._seed
            self.firms[0].money -= self._seed
        self.running = self.year != self._last_year


def sweep_of(folder, model=Town, *, seeds=(1, 2, 6), steps=4, **vary):
    with ThreadPoolExecutor(1) as executor:
        how = {"executor": executor, "step_method": "advance" if model is Town else None}
        return run_sweep(model, folder, steps=steps, seeds=seeds, vary=vary, **how)


@pytest.fixture(scope="module")
def taxes(tmp_path_factory):
    return sweep_of(tmp_path_factory.mktemp("taxes"), tax=[0, 0.5], name=["=Ur"])


def test_the_table_has_every_runs_series_even_where_one_stays_constant(taxes):
    table = taxes.series()
    assert list(table) == ["tax", "vary.name", "seed", "step", "time", "name", "value"]
    assert {"agent_count", "treasury"} <= set(table["name"])
    assert not {"year", "tax", "trade_count"} & set(table["name"])
    treasury = table[table["name"] == "treasury"]
    assert len(treasury) == 2 * 3 * 5
    assert treasury["value"].tolist() == treasury.eval("tax * seed * step").tolist()
    assert (table["time"] == 2000 + table["step"]).all()


def test_the_results_have_the_last_value_and_mean_of_a_series_that_stayed_constant(taxes):
    rows = table_in(taxes.table.parent)
    assert [float(row["treasury"]) for row in rows] == [0, 0, 0, 2, 4, 12]
    assert [float(row["mean.treasury"]) for row in rows] == pytest.approx([0, 0, 0, 1, 2, 6])
    assert "vary.tax" not in rows[0]


def test_names_may_be_given_in_a_list(taxes):
    listed = taxes.series(["treasury", "total money"])
    assert set(listed["name"]) == {"treasury", "total money"}
    assert listed.equals(taxes.series("treasury", "total money"))


class Calendar:
    def __init__(self, seed):
        self.firms, self.date, self.due = [Firm(1), Firm(2)], date(2024, 1, 1), date(2030, 1, 1)
        self._seed = seed

    def step(self):
        self.date += timedelta(weeks=1)
        self.due -= timedelta(days=self._seed)


def test_the_results_give_dates_as_dates(tmp_path):
    rows = table_in(sweep_of(tmp_path, Calendar, seeds=(0, 1)).table.parent)
    assert [row["date"] for row in rows] == ["2024-01-29"] * 2
    assert [row["due"] for row in rows] == ["2030-01-01", "2029-12-28"]
    assert "mean.due" not in rows[0]


def test_a_folder_that_was_copied_opens_as_the_sweep_that_made_it(taxes, tmp_path):
    copy = open_sweep(shutil.copytree(taxes.table.parent, tmp_path / "copy"))
    assert copy.series().equals(taxes.series())
    assert copy.summaries() == taxes.summaries()


def test_agents_attributes_are_summed_and_averaged_by_kind_when_asked(taxes):
    names = "total money", "mean money of Household", "spread money of Household", "number of Firm"
    table = taxes.series(*names).query("tax == 0 and seed == 6 and step == 3")
    assert table["value"].tolist() == [110, 23, 5, 1]


def test_failed_and_missing_runs_have_no_rows_and_are_named(tmp_path, capsys):
    sweep = sweep_of(tmp_path, fails=[2])
    sweep.runs[2].file.with_suffix(".vmtrec").unlink()
    with pytest.warns(UserWarning, match=r"seed 2: it failed .* bankrupt.*\n.*seed 6: a file is"):
        assert set(sweep.series()["seed"]) == {1}
    title = " ".join(vmt_playback.figure(tmp_path, "treasury").get_suptitle().split())
    assert "single seed, so there is no band. Left out: 2 failed or missing runs." in title
    assert "seed 2: it failed" in capsys.readouterr().err
    sweep.runs[0].file.unlink()
    with pytest.raises(RecordingError, match="no finished run that can be read"):
        sweep.series()


def test_a_figure_has_each_settings_mean_and_its_band_over_the_seeds(taxes):
    figure = vmt_playback.figure(taxes, "treasury")
    [axes] = figure.axes
    untaxed, taxed = (line for line in axes.lines if line.get_gid() == "mean")
    assert taxed.get_xydata().tolist() == [[2000 + n, 1.5 * n] for n in range(5)]
    assert untaxed.get_color() != taxed.get_color()
    band = points_of(axes, "band")
    assert set(band[band[:, 0] == 2004, 1]) == {0, 2, 12}
    assert [text.get_text() for text in figure.legends[0].texts] == ["tax = 0", "tax = 0.5"]
    assert "the mean of 3 seeds. Band: their lowest to highest." in figure.get_suptitle()
    assert axes.get_xlabel() == "Year"


def test_with_twenty_seeds_the_band_leaves_out_the_extremes(tmp_path):
    figure = vmt_playback.figure(sweep_of(tmp_path, seeds=range(21), steps=1), "treasury")
    band = points_of(figure.axes[0], "band")
    assert set(band[band[:, 0] == 2001, 1]) == {1, 19}
    assert "middle 90%" in figure.get_suptitle()


def test_the_line_is_thin_once_a_run_has_ended(tmp_path):
    [axes] = vmt_playback.figure(sweep_of(tmp_path, ends_early=[True]), "treasury").axes
    assert points_of(axes, "mean").tolist() == [[2000, 0], [2001, 3]]
    assert points_of(axes, "some runs")[:, 1].tolist() == [0, 3, 8, 18, 24]


def test_a_second_parameter_gets_a_chart_for_each_value(tmp_path):
    sweep = sweep_of(tmp_path, seeds=[1], steps=1, name=["Ur", "Kish"], tax=[3, 1, 2])
    figure = vmt_playback.figure(sweep, "treasury")
    assert [axes.get_title("left") for axes in figure.axes] == ["name = Ur", "name = Kish"]
    assert points_of(figure.axes[1], "mean")[1::2, 1].tolist() == [1, 2, 3]


def test_queues_are_compared_at_equal_times_and_measured_over_time(tmp_path):
    sweep, histories = sweep_of(tmp_path, Queue, seeds=[1, 2], steps=30), []
    for run in sweep.runs:
        queue, history = Queue(run.seed), [(0, 0)]
        for _ in range(30):
            queue.step()
            history.append((queue.now, queue.length))
        histories.append(history)
        assert run.measures["mean.length"] == pytest.approx(queue.mean_length())
    line = points_of(vmt_playback.figure(sweep, "length").axes[0], "mean")
    assert len(line) > 30
    for time, mean in line:
        assert mean == np.mean([[n for at, n in each if at <= time][-1] for each in histories])


def test_the_command_draws_what_changes_unless_a_series_is_named(taxes, vmt, tmp_path):
    assert vmt("figure", taxes.table.parent, "-o", tmp_path / "a.svg")[0] == 0
    picture = (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert all(name in picture for name in ("treasury", "mean money of Firm", "tax = 0.5"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tresury"], "no series 'tresury'. It has treasury"),
        (["mean money of Bank"], "as in 'mean money of Firm'"),
        (["treasury", "--step", "2"], "takes only a series, a theme and a size"),
    ],
)
def test_a_wrong_request_says_what_can_be_drawn(taxes, vmt, arguments, message):
    status, _, error = vmt("figure", taxes.table.parent, *arguments, "-o", "a.png")
    assert status == 2
    assert message in error


def test_a_folder_that_is_no_sweep_and_a_run_with_no_diagram_are_refused(taxes, vmt, tmp_path):
    assert "it has no results.csv" in vmt("figure", tmp_path, "-o", "a.png")[2]
    (tmp_path / "results.csv").write_text("a,b\n1,2\n", encoding="utf-8")
    assert "is not the table of a sweep" in vmt("figure", tmp_path, "-o", "a.png")[2]
    assert "Name the diagram" in vmt("figure", taxes.runs[0].file, "-o", "a.png")[2]
