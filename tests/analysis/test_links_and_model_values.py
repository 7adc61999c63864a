"""Diff, replay, forks and assertions on links and on the model's own values."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial

import pandas as pd
import pytest

from tests.linked_town import IDS, Town, TownAdapter, hire, lone, record_town, set_value
from tests.runs import advance
from vmt_playback import fork, open_run
from vmt_recorder import RecordingComparator, RecordingError, SimulationReplay, record
from vmt_recorder.analysis.comparison import Difference, first_divergent_step
from vmt_recorder.run import open_reader
from vmt_recorder.testing import assert_same_run, assert_unchanged

compare = RecordingComparator.compare


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    return record_town(tmp_path_factory.mktemp("town") / "town")


def replay(stem, factory, **options):
    return SimulationReplay.from_recording(stem, factory=factory, adapter=TownAdapter, **options)


CHANGES = [
    ({3: set_value("treasury", 6)}, Difference(3, None, "model.treasury", 9, 6)),
    ({4: set_value("tax_rate", 0.3)}, Difference(4, None, "model.tax_rate", 0.1, 0.3)),
    ({8: set_value("regime", "calm")}, Difference(8, None, "model.regime", "crisis", "calm")),
    ({2: set_value("debt", 1)}, Difference(2, None, "model.debt", None, 1)),
    ({6: set_value("tax_rate", None)}, Difference(6, None, "model.tax_rate", 0.1, None)),
    ({7: hire("bo", "007")}, Difference(7, IDS["bo"], "links.employer", (IDS["mill"],), (0,))),
    ({7: hire("bo", None)}, Difference(7, IDS["bo"], "links.employer", (IDS["mill"],), ())),
]


@pytest.mark.parametrize(("events", "expected"), CHANGES)
def test_diff_and_replay_find_a_change_at_its_step(town, tmp_path, events, expected):
    other = record_town(tmp_path / "other", Town(events))
    assert compare(town, other).differences == (expected,)
    assert compare(lone(other, ".vmtrec"), town).first_difference.step == expected.step
    assert first_divergent_step(town, other) == expected.step
    for stem, factory in ((town, partial(Town, events)), (other, Town)):
        with pytest.raises(RecordingError, match=rf"(?s)step {expected.step}:.*{expected.field}"):
            replay(stem, factory).step_to(12)


def test_a_setting_is_listed_and_does_not_hide_where_the_runs_part(town, tmp_path):
    other = record_town(tmp_path / "other", Town({7: hire("bo", "007")}, tax_rate=0.2, folder="b"))
    result = compare(town, other)
    assert result.settings == {"tax_rate": (0.1, 0.2), "folder": (None, "b")}
    assert "step 7:\n  bo (agent 3), links.employer: mill in A, 007 in B" in result.report()


def test_runs_that_differ_only_in_a_setting_are_identical_and_say_so(town, tmp_path):
    result = compare(town, record_town(tmp_path / "other", Town(tax_rate=0.2)))
    assert result.identical
    assert result.unchecked == (
        "These are set differently but never change, and so count as set-up: tax_rate.",
    )
    replayed = replay(town, partial(Town, tax_rate=0.2))
    assert [replayed.step_to(step).steps for step in (2, 9, 4)] == [2, 9, 4]


def test_a_changing_value_that_starts_differently_is_no_setting(town, tmp_path):
    other = record_town(tmp_path / "other", Town(treasury=1e-12))
    assert compare(town, other).first_difference == Difference(0, None, "model.treasury", 0, 1e-12)
    assert compare(town, other, tolerance=1e-9).identical


def test_long_lists_of_links_are_told_by_what_differs():
    ids, names = (1, 2, 3, 4), {4: "mill"}
    assert Difference(1, 9, "links.sellers", ids, (1, 2, 3, 5), names).describe() == (
        "agent 9, links.sellers: mill only in A; agent 5 only in B"
    )
    assert "another order" in Difference(1, 9, "links.sellers", ids, ids[::-1]).describe()


def test_values_that_a_lone_vmtplay_lacks_are_not_called_identical(town, capsys):
    frames = lone(town, ".vmtplay")
    assert compare(frames, frames).report() == (
        "Recordings are identical, apart from what was not compared: regime and treasury"
    )
    assert_same_run(frames, town)
    replayed = replay(frames, Town)
    replayed.step_to(12)
    assert "could not check regime and treasury" in replayed.unchecked[0]
    assert capsys.readouterr().err.count("regime and treasury") == 2


def test_a_value_that_never_repeats_is_named_with_the_way_out_and_hides_nothing(vmt, tmp_path):
    a, b = (record_town(tmp_path / name, Town(timed=True)) for name in "ab")
    c = record_town(tmp_path / "c", Town({7: hire("bo", "007")}, timed=True))
    status, output, _ = vmt("diff", a, b)
    assert status == 1
    assert "Only the model's own values differ.\nIf elapsed is a stopwatch" in output
    assert "they first differ at step 7:\n  bo (agent 3)" in compare(a, c).report()
    assert vmt("diff", a, b, "--exclude", "elapsed")[:2] == (
        0,
        "Recordings are identical, apart from what was not compared: elapsed\n",
    )
    assert compare(a, c, exclude=["elapsed", "employer"]).identical
    assert_same_run(a, b, exclude="elapsed")


def test_a_run_with_a_value_that_never_repeats_is_replayed_and_forked_without_it(tmp_path):
    factory = partial(Town, timed=True)
    stem = record_town(tmp_path / "run", factory())
    with pytest.raises(RecordingError, match=r"leave it out with exclude=\['elapsed'\]"):
        replay(stem, factory).step_to(3)
    assert replay(stem, factory, exclude=["elapsed"]).step_to(12).values["treasury"] == 36
    options = {"factory": factory, "adapter": TownAdapter, "change": hire("cy", "007")}
    with pytest.raises(RecordingError, match=r"exclude=\['elapsed'\]"):
        fork(stem, tmp_path / "fork", at=6, **options)
    result = fork(stem, tmp_path / "fork", at=6, exclude=["elapsed"], **options)
    with open_run(result.path) as run:
        assert run.frame(7).agents[IDS["cy"]].links == {"employer": (IDS["007"],)}


def test_a_fork_is_refused_if_the_parents_treasury_was_edited_later(tmp_path):
    stem = record_town(tmp_path / "run", Town({10: set_value("treasury", 0)}))
    options = {"factory": Town, "adapter": TownAdapter, "change": hire("cy", "007")}
    with pytest.raises(RecordingError, match=r"model\.treasury: 0 in the recording, 30 in"):
        fork(stem, tmp_path / "fork", at=6, **options)


def test_money_is_conserved_only_with_the_treasury(town, tmp_path):
    assert_unchanged(town, "money", "treasury")
    assert_unchanged(lone(town, ".vmtrec"), "tax_rate")
    with pytest.raises(AssertionError, match="Step 1: it went from 600 to 597"):
        assert_unchanged(town, "money")
    leaky = record_town(tmp_path / "leaky", Town({3: set_value("treasury", 6)}))
    with pytest.raises(
        AssertionError, match=r"money and treasury .*\nStep 3: .* 600 to 597\.\nSee"
    ):
        assert_unchanged(leaky, "money", "treasury")
    with pytest.raises(RecordingError, match=r"needs the \.vmtrec"):
        assert_unchanged(lone(town, ".vmtplay"), "money", "treasury")
    with pytest.raises(RecordingError, match=r"no attribute or good 'tresury'.*treasury"):
        assert_unchanged(town, "money", "tresury")


def test_diff_takes_a_label_and_gives_links_as_ids(vmt, town, tmp_path):
    other = record_town(tmp_path / "other", Town({7: hire("bo", "007")}))
    found = json.loads(vmt("diff", town, other, "--agent", "bo", "--json")[1])["agent_differences"]
    assert found[0] == {"step": 7, "agent_id": 3, "field": "links.employer", "a": [5], "b": [0]}
    assert vmt("diff", town, other, "--agent", "bob")[0] == 2


class Taxed(Town):
    def step(self):
        self.steps += 1
        self.values["treasury"] += 10 * self.values["tax_rate"]


def test_repeats_measure_a_value_that_changes_only_in_the_fork(tmp_path):
    factory = partial(Taxed, tax_rate=0)
    stem = record_town(tmp_path / "run", factory())
    with ThreadPoolExecutor(1) as executor:
        forked = fork(
            stem,
            tmp_path / "fork",
            at=6,
            factory=factory,
            adapter=TownAdapter,
            change=set_value("tax_rate", 0.5),
            repeats=2,
            reseed=lambda town, seed: None,
            executor=executor,
        )
    series = json.loads((tmp_path / "fork.repeats.json").read_text("utf-8"))["series"]
    assert [side[0][-1] for side in series["treasury"]] == [0, 30]
    assert "tax_rate" not in series
    assert "treasury" in forked.summary


@pytest.fixture(scope="module")
def long_town(tmp_path_factory):
    return record_town(tmp_path_factory.mktemp("long") / "town", steps=100)


@pytest.mark.parametrize("step", [31, 32, 64, 100])
@pytest.mark.parametrize("change", [hire("bo", "007"), set_value("tax_rate", 0.3)])
def test_a_difference_is_found_after_parts_that_are_stored_alike(
    long_town, tmp_path, monkeypatch, change, step
):
    monkeypatch.setattr("vmt_recorder.formats.vmtrec.pages._PAGE_ROWS", 16)
    other = record_town(tmp_path / "other", Town({step: change}), steps=100)
    assert [each.step for each in compare(long_town, other).differences] == [step]


def test_damage_is_an_error_even_where_no_frame_need_be_decoded(long_town, tmp_path):
    with open_reader(long_town) as run:
        offset = run.playback.blocks.index.offsets[2] - 5
    content = bytearray(long_town.with_suffix(".vmtplay").read_bytes())
    content[offset] ^= 0xFF
    (damaged := tmp_path / "damaged.vmtplay").write_bytes(content)
    with pytest.raises(RecordingError, match="is damaged"):
        compare(damaged, damaged)
    with open_run(damaged) as run, pytest.raises(RecordingError, match="is damaged"):
        run.steps()


def test_a_subclass_of_datetime_is_stored_as_a_date_and_a_missing_date_is_left_out(tmp_path):
    class Moment(datetime):
        pass

    town = Town(today=Moment(2026, 3, 1, tzinfo=UTC), unknown=pd.NaT)
    with record(town, tmp_path / "dates", adapter=TownAdapter) as observer:
        town.values["today"] += timedelta(hours=36)
        advance(observer, 1)
    with open_reader(tmp_path / "dates") as run:
        rows = run.debug.query("SELECT * FROM model_values WHERE name IN ('today', 'unknown')").rows
    assert [row[-1] for row in rows] == ["2026-03-01T00:00:00+00:00", "2026-03-02T12:00:00+00:00"]
