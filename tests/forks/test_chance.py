import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest

import vmt_playback
from tests.forks.towns import Town, TownAdapter, pay_a_wage, record_town, reseed, richest
from tests.runs import advance, simulation
from tests.sweeps.simulations import Swaps, SwapsAdapter
from tests.view.drawn import points_of
from vmt_playback import RecordingError, fork
from vmt_recorder import record
from vmt_recorder.analysis.repeat_results import Repeats
from vmt_recorder.run.reader import open_reader

TOWN = {"factory": Town, "adapter": TownAdapter, "metrics": {"richest": richest}, "at": 10}


@pytest.fixture
def here():
    with ThreadPoolExecutor(1) as executor:
        yield executor


def auction(stem, seed):
    overrides = {"seed": seed, "steps": 40, "changes": [], "auction.day": 10}
    with record(simulation("tax", **overrides), stem, level="SUMMARY") as sim:
        advance(sim, 40)
    return stem


def waste_a_draw(sim):
    sim._rng.random()


def repeats_with(gaps):
    """`gaps` has a row for each measure, and a column for each repeat."""
    tables = np.stack((np.zeros_like(gaps), gaps), axis=1)[..., None]
    series = {f"m{n}": table for n, table in enumerate(tables)}
    return Repeats(np.array([1]), series, {}, "reseeded")


def every_swap(gaps):
    return (gaps * signs for signs in product((1, -1), repeat=gaps.shape[1]))


# With no effect, each way to swap the futures is as likely as any other, so the share of those
# that raise an alarm is the exact rate of false alarms.
@pytest.mark.parametrize("count", [2, 5, 7, 8, 10])
@pytest.mark.parametrize("kind", ["normal", "counts", "rare", "constant"])
def test_at_most_one_in_a_hundred_swaps_of_the_futures_raises_an_alarm(count, kind):
    rng, shape = np.random.default_rng(count), (4, count)
    gaps = {
        "normal": rng.normal(size=shape),
        "counts": rng.integers(1, 3, size=shape) * 1.0,
        "rare": rng.binomial(1, 0.3, size=shape) * 50.0,
        "constant": np.ones(shape),
    }[kind]
    alarms = sum(bool(repeats_with(each).beyond_chance) for each in every_swap(gaps))
    assert alarms <= 0.01 * 2**count


@pytest.mark.parametrize(("heads", "stands_out"), [(21, False), (24, True)])
def test_thirty_repeats_agree_with_the_binomial_distribution(heads, stands_out):
    # Two-sided, 21 of 30 has a probability of 4.3%, and 24 of 30 one of 0.14%.
    gaps = np.where(np.arange(30) < heads, 1.0, -1.0)
    assert bool(repeats_with(gaps[None]).beyond_chance) == stands_out


def test_ten_repeats_find_a_real_effect_among_twenty_measures_and_blame_no_other():
    gaps = np.random.default_rng(2).normal(size=(200, 20, 10))
    gaps[:, 0] += 2.5
    found = [set(repeats_with(each).beyond_chance) for each in gaps]
    assert sum("m0" in each for each in found) >= 180
    assert sum(bool(each - {"m0"}) for each in found) <= 6


def test_too_few_repeats_are_taken_for_proof_of_neither_change_nor_chance():
    for gaps in ([3.0, 3], [1.0, 3, -1, -2, 0], [9.0, 8, 9, 9, 8, 9, 8]):
        repeats = repeats_with(np.array([gaps]))
        assert (repeats.beyond_chance, repeats.could_be_chance("m0")) == ((), False)
        assert "too few to tell" in repeats.verdict
    assert "within chance" in repeats_with(np.array([[1.0, 3, -1, -2, 0, 1, 1, -4]])).verdict
    seldom = repeats_with(np.array([[50.0, 60, *[np.nan] * 8]]))
    assert ("m0 had too few values" in seldom.verdict, seldom.could_be_chance("m0")) == (
        True,
        False,
    )


def test_a_rounding_error_in_every_repeat_is_no_effect():
    tables = np.array([[[0.3]] * 10, [[0.1 + 0.2]] * 10])
    assert Repeats(np.array([1]), {"total": tables}, {}, "reseeded").beyond_chance == ()


@pytest.mark.parametrize("seed", [1, 2])
def test_a_shuffled_stream_is_chance_and_a_tax_of_40_is_not(tmp_path, here, seed):
    parent, how = auction(tmp_path / "parent", seed), {"at": 10, "repeats": 10, "executor": here}
    luck = fork(parent, tmp_path / "luck", change=waste_a_draw, **how)
    taxed = fork(parent, tmp_path / "taxed", set={"tax": 40}, **how)
    with open_reader(parent) as first, open_reader(luck.path) as second:
        assert Repeats.load(first, second).could_be_chance("price")
    assert luck.beyond_chance == ()
    charts = vmt_playback.figure(parent, "economy", compare=luck.path).axes
    assert "Trades so far (within chance)" in [axes.get_title("left") for axes in charts]
    assert luck.summary.endswith("In 10 repeats, every measured difference is within chance.")
    assert {"the utility of sellers", "tax_revenue"} <= set(taxed.beyond_chance)


def test_a_change_that_changes_nothing_is_said_to(tmp_path, here):
    parent = auction(tmp_path / "parent", 1)
    same = fork(parent, tmp_path / "same", at=30, set={"tax": 0}, repeats=2, executor=here)
    assert same.summary.startswith("Tax 0: it makes no difference; ")
    assert same.summary.endswith(" In 2 repeats, no measure ever differs.")


def test_a_transfer_that_sums_to_nothing_is_no_chance(tmp_path, here):
    with record(simulation("second-welfare-theorem", changes=[]), tmp_path / "a") as sim:
        good = advance(sim, 20).config.goods[0]
    gift = {"from": "Ann", "to": "Bob", "good": good, "units": 10}
    result = fork(tmp_path / "a", tmp_path / "b", at=15, give=gift, repeats=8, executor=here)
    assert {"the utility of Ann", "the utility of Bob"} <= set(result.beyond_chance)


def test_a_model_with_no_series_is_judged_by_what_its_agents_have(tmp_path, here):
    town, how = record_town(tmp_path / "town", metrics=False), TOWN | {"metrics": None}
    how |= {"change": pay_a_wage, "reseed": reseed, "repeats": 8, "executor": here}
    moved = fork(town, tmp_path / "paid", **how).beyond_chance
    assert {"mean coins", "the number with purse light"} <= set(moved)


def test_a_band_spans_what_each_stream_gave(tmp_path, here):
    seeds, town = [], record_town(tmp_path / "town")

    def noting(town, seed):
        seeds.append(seed)
        reseed(town, seed)

    how = {"change": pay_a_wage, "reseed": noting, "repeats": 5, "executor": here}
    fork(town, tmp_path / "paid", **TOWN, **how)
    assert seeds[:5] == seeds[5:] != [seeds[0]] * 5
    ends = {0: [], 1: []}
    for seed, wage in ((seed, wage) for seed in seeds[:5] for wage in ends):
        by_hand = Town()
        for step in range(30):
            if step == 10:
                by_hand.wage = wage
                reseed(by_hand, seed)
            by_hand.tick()
        ends[wage].append(richest(by_hand))
    axes = vmt_playback.figure(town, "series", compare=tmp_path / "paid").axes[0]
    corners = points_of(axes, "repeats")
    assert corners[:, 0].min() == 11
    assert set(corners[corners[:, 0] == 30, 1]) == {f(e) for e in ends.values() for f in (min, max)}


def test_repeats_that_cannot_run_are_refused_before_anything_is_recorded(tmp_path):
    town = record_town(tmp_path / "town")
    with pytest.raises(RecordingError, match="Repeats need reseed="):
        fork(town, tmp_path / "paid", change=pay_a_wage, repeats=5, **TOWN)
    lock = threading.Lock()
    with pytest.raises(RecordingError, match="cannot be sent to worker processes"):
        fork(town, tmp_path / "paid", change=lambda _: lock, reseed=reseed, repeats=5, **TOWN)
    assert not list(tmp_path.glob("paid*"))


def test_repeats_of_another_fork_are_ignored_and_damage_is_reported(tmp_path, here):
    parent, path = auction(tmp_path / "parent", 1), tmp_path / "b.repeats.json"
    fork(parent, tmp_path / "b", at=30, set={"tax": 40}, repeats=2, executor=here)
    whole = path.read_text()
    with open_reader(parent) as first, open_reader(tmp_path / "b") as second:
        for damaged in (whole[:-9], "[]", whole.replace('"steps": [', '"steps": [1, ')):
            path.write_text(damaged)
            with pytest.raises(RecordingError, match=r"b\.repeats\.json cannot be read"):
                Repeats.load(first, second)
    path.write_text(re.sub(r"\d+\.\d+", "Infinity", whole, count=9))
    assert (
        vmt_playback.figure(parent, "economy", compare=tmp_path / "b").axes[0].get_ylim()[1] < 1e3
    )
    again = fork(parent, tmp_path / "b", at=30, set={"tax": 9}, mode="overwrite")
    assert ("repeats" in again.summary, path.exists()) == (False, False)


def test_repeats_of_a_long_run_hold_exact_values(tmp_path, here, monkeypatch):
    monkeypatch.setattr("vmt_recorder.run.series._MAX_BUCKETS", 8)
    how = {"adapter": SwapsAdapter, "metrics": {"square": lambda swaps: swaps.steps**2}}
    with record(Swaps(1), tmp_path / "a", adapter=SwapsAdapter, level="SUMMARY") as swaps:
        advance(swaps, 21)
    how |= {"change": lambda _: None, "reseed": lambda *_: None, "repeats": 2, "executor": here}
    fork(tmp_path / "a", tmp_path / "b", at=1, factory=lambda: Swaps(1), **how)
    stored = json.loads((tmp_path / "b.repeats.json").read_text())
    assert stored["series"]["square"][0][0] == [step**2 for step in stored["steps"]]
    assert stored["series"]["trades"][0][0] == [step - 1 for step in stored["steps"]]


@pytest.mark.system
def test_the_command_repeats_in_processes_of_its_own(vmt, tmp_path):
    auction(tmp_path / "parent", 1)
    status, said, _ = vmt(
        "fork", "parent", "--at", 10, "--set", "tax=40", "--repeats", 8, "-o", "b"
    )
    assert (status, "In 8 repeats, the change moved " in said) == (0, True)
