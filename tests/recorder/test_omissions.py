"""A recording names what it lacks, and no check passes on what it did not see."""

import json
import re
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.hosts.walkers import CountingAdapter, Walker, WalkerAdapter, omissions
from tests.runs import advance, copy_pair, debug_of, playback_of
from vmt_recorder import (
    PlaybackAgentState,
    PlaybackFrame,
    PlaybackRecorder,
    RecordingComparator,
    RecordingError,
    SimulationReplay,
    record,
    testing,
)
from vmt_recorder.analysis.freeze import find_freezes
from vmt_recorder.integrity.repairing import repair
from vmt_recorder.model.step_ranges import StepRanges
from vmt_recorder.run.reader import open_reader

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def walk(stem="walk", steps=10, adapter=WalkerAdapter, *, blind=(), start=0, **options):
    with record(Walker(start, blind), stem, adapter=adapter, **options) as walker:
        advance(walker, steps)
    return stem


def change(stem, *statements):
    with closing(sqlite3.connect(debug_of(stem))) as connection, connection:
        for sql in statements:
            connection.execute(sql)


def forget_decisions(stem, first, last):
    change(stem, f"DELETE FROM decision_rows WHERE id >> 24 BETWEEN {first} AND {last}")


ranges = st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)), max_size=5)


@given(ranges, ranges)
def test_ranges_of_steps_behave_as_sets(first, second):
    def members(pairs):
        return {step for start, end in pairs for step in range(start, end + 1)}

    a, b = StepRanges(first), StepRanges(second)
    assert members(a | b) == members(first) | members(second)
    assert members(a - b) == members(first) - members(second)
    assert members(a.complement(5, 30)) == set(range(5, 31)) - members(first)
    assert {step for step in range(-1, 42) if step in a} == members(first)
    assert a.count == len(members(first))


def test_a_whole_recording_lacks_nothing(recorded_pair, vmt):
    assert omissions(recorded_pair) == omissions(walk(keep_last=3)) == ()
    assert vmt("verify", "walk")[:2] == (0, "No damage found (3 frames).\n")


@pytest.mark.parametrize("without", [None, playback_of, debug_of])
@pytest.mark.parametrize(
    ("blind", "named"),
    [(range(3, 11), "steps 3 to 10"), ({4}, "step 4"), ({2, 3, 10}, "steps 2 to 3 and 10")],
)
def test_either_file_names_lost_steps_and_their_cause(vmt, without, blind, named):
    walk(blind=blind)
    if without:
        without("walk").unlink()
    said = omissions("walk")[0]
    assert re.fullmatch(
        rf"The recording lacks {named}\. .* LookupError: the walker is out of sight "
        r"\(walkers\.py, line \d+\)\.",
        said,
    )
    assert said in vmt("info", "walk")[1]
    assert json.loads(vmt("info", "walk", "--json")[1])["omissions"][0] == said
    status, out, _ = vmt("verify", "walk")
    assert (status, said in out, "repair" in out) == (1, True, False)


def test_what_led_to_the_step_after_a_lost_one_is_unknown_and_not_the_gain_of_two():
    with open_reader(walk(blind={4})) as run:
        assert [(d.step, d.utility_gain) for d in run.debug.agent_history(1, 3, 6)] == [
            (3, 1),
            (6, 1),
        ]
        assert run.playback.get_frame(5).agents[0].action is None
        assert run.omissions[1] == "The decisions of step 5 are missing."


def test_omissions_outlive_an_append_and_a_repair_but_not_a_window_that_has_passed_them():
    walk(steps=4, adapter=CountingAdapter, blind={4})
    walk(steps=3, adapter=CountingAdapter, start=5, mode="append")
    repair("walk", "mended")
    assert "lacks step 4. Reading the simulation failed" in omissions("walk")[0]
    assert omissions("mended") == omissions("walk")
    assert omissions(walk("window", blind={2}, keep_last=4)) == ()


def test_steps_that_go_round_the_recorded_method_are_found_by_the_hosts_count():
    walker = Walker()

    def unseen():
        walker.steps += 1

    with record(walker, "walk", adapter=CountingAdapter):
        for step in (walker.step, unseen, unseen, walker.step, unseen):
            step()
    assert re.match(r".* lacks steps 2 to 3 and 5\. .*step\(\)", omissions("walk")[0])
    with open_reader("walk") as run:
        assert (run.debug.decision(4, 1).utility_gain, run.debug.events_at_step(4)) == (1, [])


@pytest.mark.parametrize("start", [0, 7])
def test_a_recording_in_which_no_step_was_seen_says_so(vmt, capsys, start):
    walk(steps=0, adapter=CountingAdapter, start=start)
    assert "No step was ever seen" in capsys.readouterr().err
    assert omissions("walk") == ("No step was ever seen. step() was never called while recording.",)
    assert vmt("verify", "walk")[0] == vmt("freeze", "walk")[0] == 1
    walk(steps=1, adapter=CountingAdapter, start=start, mode="append")
    assert omissions("walk") == ()


def test_a_change_after_the_last_step_is_named():
    with record(Walker(), "walk", adapter=WalkerAdapter) as walker:
        advance(walker, 2).coins = 0
    assert omissions("walk") == (
        "At step 2: The agents changed after this last step, and no frame shows that.",
    )


def test_a_step_that_raises_is_lost_only_if_the_simulation_counts_it_and_goes_on():
    class Clumsy(Walker):
        def step(self):
            self.steps += 1
            1 / (self.steps - 2)

    for stem, more in (("stopped", 0), ("carried_on", 1)):
        with record(Clumsy(), stem, adapter=CountingAdapter) as walker:
            with pytest.raises(ZeroDivisionError):
                advance(walker, 2)
            advance(walker, more)
    assert omissions("stopped") == ()
    assert re.match(r".* lacks step 2\. .*ZeroDivisionError", omissions("carried_on")[0])


def test_values_left_out_are_counted_and_fail_no_check(vmt):
    with record(Walker(), "walk", adapter=WalkerAdapter) as walker:
        walker.register_metric("odd", lambda host: 1 / (host.steps % 2))
        advance(walker, 9)
    (said,) = omissions("walk")
    assert said.startswith("At 4 steps between 2 and 8: The metric 'odd' is left out. ZeroDiv")
    status, out, _ = vmt("verify", "walk")
    assert (status, said in out) == (0, True)
    status, _, err = vmt("diff", "walk", "walk")
    assert (status, said in err) == (0, True)


def test_steps_skipped_on_purpose_are_named_and_no_fault(vmt):
    with record(Walker(), "strides", adapter=CountingAdapter) as walker:
        walker.step(3), walker.step(3)
    with PlaybackRecorder("tenth.vmtplay") as recorder:
        for step in range(0, 1001, 10):
            agents = [PlaybackAgentState(1, 0, 0, {"coins": 1})]
            recorder.record_frame(step, PlaybackFrame(step, agents, []))
    assert omissions("tenth") == ("The recording skips 900 steps between 1 and 999.",)
    assert omissions("strides")[0].startswith("The recording skips steps 1 to 2 and 4 to 5. One")
    for stem in ("strides", "tenth"):
        assert vmt("verify", stem)[0] == 0
        testing.assert_same_run(stem, stem)
        with pytest.raises(RecordingError, match="skips"):
            testing.assert_goods_conserved(stem)


@pytest.mark.parametrize(
    ("harm", "named"),
    [
        (lambda: forget_decisions("run", 20, 29), "steps 20 to 29"),
        (lambda: change("run", "DELETE FROM steps WHERE step > 190"), "steps 191 to 200"),
    ],
)
def test_frames_without_decisions_are_found(vmt, recorded_pair, harm, named):
    copy_pair(recorded_pair, "run")
    harm()
    assert omissions("run") == (f"The decisions of {named} are missing.",)
    assert vmt("verify", "run")[0] == 1
    status, out, err = vmt("diff", "run", recorded_pair)
    assert (status, named in err, "First difference" in out) == (1, True, False)


def test_verify_finds_a_step_that_lacks_one_decision_in_a_lone_database(vmt, recorded_pair):
    playback_of(copy_pair(recorded_pair, "run")).unlink()
    change("run", "DELETE FROM decision_rows WHERE id = (50 << 24) + 3")
    status, out, _ = vmt("verify", "run")
    assert (status, "decisions of step 50 are missing" in out) == (1, True)


def test_decisions_without_frames_are_found(recorded_pair):
    path = playback_of(copy_pair(recorded_pair, "run"))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with open_reader("run") as run:
        assert f"frames of steps {run.playback.last_step + 1} to 200 are" in run.omissions[0]


def test_a_run_that_is_going_on_lacks_nothing_and_one_that_was_cut_off_says_so(vmt):
    with record(Walker(), "walk", adapter=WalkerAdapter) as walker:
        advance(walker, 40)
        assert omissions("walk") == ()
    playback_of("walk").unlink()
    change("walk", "UPDATE metadata SET value = 'false' WHERE key = 'finished'")
    assert omissions("walk") == ("The recording was never closed, and may lack steps after 40.",)
    assert vmt("verify", "walk")[0] == 1
    repair("walk", "mended")
    status, out, _ = vmt("verify", "mended")
    assert (status, "never closed" in out) == (0, True)


@pytest.mark.parametrize(
    "stored",
    ['"all"', "[1, null, []]", '[{"kind": "steps", "text": 1, "first_step": 1e999}]'],
)
def test_stored_omissions_of_another_shape_are_passed_over(stored):
    playback_of(walk()).unlink()
    change("walk", f"INSERT INTO metadata VALUES ('omissions', '{stored}', 1)")
    assert omissions("walk") == ()


@pytest.mark.parametrize("lack", ["lost", "lost at the end", "no step", "undecided"])
@pytest.mark.parametrize(
    "check",
    [
        testing.assert_goods_conserved,
        testing.assert_trades_help_both,
        testing.assert_no_freeze,
        lambda run: testing.assert_same_run(run, run),
    ],
)
def test_no_assertion_passes_on_steps_that_it_did_not_see(check, lack):
    check(walk("whole"))
    blind = {"lost": {5}, "lost at the end": {10}}.get(lack, ())
    walk(steps=0 if lack == "no step" else 10, blind=blind)
    if lack == "undecided":
        playback_of("walk").unlink()
        forget_decisions("walk", 5, 5)
    with pytest.raises(RecordingError, match=r"(?s)not every step could be checked.*walk\.vmt"):
        check("walk")


def test_diff_looks_past_lost_steps_for_the_first_true_difference(vmt):
    with record(Walker(blind={3}), "richer", adapter=WalkerAdapter) as walker:
        advance(walker, 6).coins += 1
        advance(walker, 4)
    assert RecordingComparator.compare(walk(), "richer").first_difference.step == 7
    status, out, err = vmt("diff", walk("a", blind={3}), walk("b", blind={3}))
    assert (status, "identical" in out, err.count("vmtplay: The recording lacks")) == (1, False, 2)


def test_a_freeze_is_not_claimed_for_steps_that_nobody_saw(vmt):
    class Stuck(WalkerAdapter):
        def agents(self):
            super().agents()
            return [PlaybackAgentState(1, 0, 0, target=(5, 5))]

    found = find_freezes(walk(steps=100, adapter=Stuck, blind=range(31, 60)))
    assert [(f.kind, f.first_step, f.last_step) for f in found] == [
        ("stuck", 1, 30),
        ("stuck", 61, 100),
    ]
    walk("moving", blind={8})
    status, out, err = vmt("freeze", "moving")
    assert (status, "not every step" in out, "lacks step 8" in err) == (1, True, True)
    assert vmt("freeze", "moving", "--end", "5")[0] == 0


def test_a_replay_goes_through_lost_steps_and_says_that_they_went_unchecked(capsys):
    replay = SimulationReplay.from_recording(
        walk(blind={4, 10}), factory=Walker, adapter=WalkerAdapter
    )
    capsys.readouterr()
    assert (replay.step_to(3).steps, replay.unchecked) == (3, ())
    assert replay.step_to(10).steps == 10
    assert "lacks steps 4 and 10" in replay.unchecked[0]
    assert capsys.readouterr().err == f"{replay.unchecked[0]}\n"
