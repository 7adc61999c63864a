import re
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import vmt_playback
from tests.diagrams.drawn import points_of
from tests.forks.towns import Town, TownAdapter, pay_a_wage, record_town, reseed, richest
from tests.runs import advance, simulation
from vmt_playback import RecordingError, fork
from vmt_recorder import record
from vmt_recorder.forks.chance import Repeats
from vmt_recorder.run.run import open_run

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
    return Repeats(np.array([1]), {f"m{n}": table for n, table in enumerate(tables)}, {})


# Student's t at which a two-sided test passes 1%, from the usual table.
@pytest.mark.parametrize(("count", "critical"), [(2, 63.657), (5, 4.604), (10, 3.250), (31, 2.750)])
def test_one_measure_stands_out_just_past_students_t(count, critical):
    noise = np.random.default_rng(1).normal(size=count)
    noise = (noise - noise.mean()) / noise.std(ddof=1)
    for share, expected in ((0.995, ()), (1.005, ("m0",))):
        gaps = noise - share * critical / count**0.5
        assert repeats_with(gaps[None]).beyond_chance == expected


def test_many_measures_of_noise_raise_few_false_alarms():
    noise = np.random.default_rng(2).normal(size=(300, 12, 6))
    assert sum(bool(repeats_with(gaps).beyond_chance) for gaps in noise) <= 9


def test_too_few_repeats_are_not_taken_for_proof_of_chance():
    assert "too few to tell" in repeats_with(np.array([[1.0, 3, -1]])).verdict
    assert "within chance" in repeats_with(np.array([[1.0, 3, -1, -2, 0]])).verdict


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_shuffled_stream_is_chance_and_a_tax_of_40_is_not(tmp_path, here, seed):
    parent, how = auction(tmp_path / "parent", seed), {"at": 10, "repeats": 6, "executor": here}
    luck = fork(parent, tmp_path / "luck", change=waste_a_draw, **how)
    taxed = fork(parent, tmp_path / "taxed", set={"tax": 40}, **how)
    with open_run(parent) as first, open_run(luck.path) as second:
        assert Repeats.beside(first, second).could_be_chance("price")
    assert luck.beyond_chance == ()
    charts = vmt_playback.figure(parent, "economy", compare=luck.path).axes
    assert "Trades so far (within chance)" in [axes.get_title("left") for axes in charts]
    assert luck.summary.endswith("In 6 repeats, every measured difference is within chance.")
    assert {"the utility of sellers", "tax_revenue"} <= set(taxed.beyond_chance)


def test_a_change_that_changes_nothing_is_said_to(tmp_path, here):
    parent = auction(tmp_path / "parent", 1)
    same = fork(parent, tmp_path / "same", at=30, set={"tax": 0}, repeats=2, executor=here)
    assert same.summary == (
        "Tax 0: at step 40, none of 40 is better off or worse off. "
        "In 2 repeats, no measure ever differs."
    )


def test_a_transfer_that_sums_to_nothing_is_no_chance(tmp_path, here):
    with record(simulation("second-welfare-theorem", changes=[]), tmp_path / "a") as sim:
        good = advance(sim, 20).config.goods[0]
    gift = {"from": "Ann", "to": "Bob", "good": good, "units": 10}
    result = fork(tmp_path / "a", tmp_path / "b", at=15, give=gift, repeats=5, executor=here)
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


def test_repeats_of_another_fork_are_passed_over_and_damage_is_told(tmp_path, here):
    parent, path = auction(tmp_path / "parent", 1), tmp_path / "b.repeats.json"
    fork(parent, tmp_path / "b", at=30, set={"tax": 40}, repeats=2, executor=here)
    whole = path.read_text()
    with open_run(parent) as first, open_run(tmp_path / "b") as second:
        for damaged in (whole[:-9], "[]", whole.replace('"steps": [', '"steps": [1, ')):
            path.write_text(damaged)
            with pytest.raises(RecordingError, match=r"b\.repeats\.json cannot be read"):
                Repeats.beside(first, second)
    path.write_text(re.sub(r"\d+\.\d+", "Infinity", whole, count=9))
    assert (
        vmt_playback.figure(parent, "economy", compare=tmp_path / "b").axes[0].get_ylim()[1] < 1e3
    )
    again = fork(parent, tmp_path / "b", at=30, set={"tax": 9}, mode="overwrite")
    assert "repeats" not in again.summary


@pytest.mark.system
def test_the_command_repeats_in_processes_of_its_own(vmt, tmp_path):
    auction(tmp_path / "parent", 1)
    status, said, _ = vmt(
        "fork", "parent", "--at", 10, "--set", "tax=40", "--repeats", 5, "-o", "b"
    )
    assert (status, "In 5 repeats, the change moved " in said) == (0, True)
