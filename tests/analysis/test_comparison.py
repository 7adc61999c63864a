import json
from dataclasses import replace

import pytest

from tests.analysis.planting import alone, damage, record_with
from vmt_recorder import (
    PlaybackAgentState,
    PlaybackFrame,
    PlaybackReader,
    PlaybackRecorder,
    PlaybackResourceState,
    RecordingError,
    TradeRecord,
)
from vmt_recorder.analysis.comparison import (
    RecordingComparator,
    differing_agents,
    first_divergent_step,
)
from vmt_recorder.analysis.comparison.differences import Difference
from vmt_recorder.run.reader import open_reader
from vmt_sim.barter import exchange

compare = RecordingComparator.compare
AGENT = PlaybackAgentState(4, 1, 2, {"fish": 3}, utility=0.5, partner_id=8, action="idle")
FRAME = PlaybackFrame(1, [AGENT], [PlaybackResourceState(5, 6, "fish", 2)])


def compare_frames(folder, a, b, **options):
    for name, frame in (("a", a), ("b", b)):
        with PlaybackRecorder(folder / f"{name}.vmtplay", mode="overwrite") as recorder:
            recorder.record_frame(frame.step, frame)
    return compare(folder / "a", folder / "b", **options)


def with_agent(**changes):
    return replace(FRAME, agents=[replace(AGENT, **changes)])


@pytest.mark.parametrize("level", ["SUMMARY", "ECONOMIC", "FULL_DEBUG"])
def test_a_run_made_again_is_identical_at_any_level(sound, tmp_path, level):
    again = record_with(tmp_path / "again", {}, level=level)
    assert compare(sound, again).report() == "Recordings are identical"
    assert compare(sound, alone(again, ".vmtrec", tmp_path / "apart")).identical
    assert bool(compare(sound, again).unchecked) == (level != "ECONOMIC")


@pytest.mark.parametrize("a", [".vmtplay", ".vmtrec"])
@pytest.mark.parametrize("b", [".vmtplay", ".vmtrec"])
def test_one_unit_given_to_one_agent_at_one_step_is_located(sound, gifted, tmp_path, a, b):
    result = compare(alone(sound, a, tmp_path / "a"), alone(gifted, b, tmp_path / "b"))
    first = result.first_difference
    assert (first.step, first.agent_id, first.field) == (63, 7, "stored.fish")
    assert first.b == first.a + 1
    assert {each.agent_id for each in result.differences} == {7}


def test_summaries_alone_still_give_the_step(gifted, tmp_path):
    summary = alone(record_with(tmp_path / "run", {}, level="SUMMARY"), ".vmtrec", tmp_path / "a")
    first = compare(summary, gifted).first_difference
    assert (first.step, first.field) == (63, "avg_utility")


def test_the_viewer_is_told_where_and_who(sound, gifted):
    with open_reader(sound) as a, open_reader(gifted) as b:
        assert first_divergent_step(a, b) == 63
        assert first_divergent_step(a, a) is None
        for step, expected in ((62, []), (63, [7])):
            frames = a.playback.get_columns(step), b.playback.get_columns(step)
            assert differing_agents(*frames).tolist() == expected


def test_one_agents_differences_are_shown_from_their_start(sound, gifted, capsys):
    compare(sound, gifted).show_agent_differences(agent_id=7, limit=3)
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("Step 63: agent 7, stored.fish")
    assert lines[3].startswith("There are more")


@pytest.mark.parametrize(
    ("level", "field"), [("ECONOMIC", "decision.reason"), ("FULL_DEBUG", "option 1.verdict")]
)
def test_a_change_of_mind_that_moves_nothing_is_found(tmp_path, monkeypatch, level, field):
    decide = exchange.make_agent_decision

    def reworded(agent, situation, rng):
        decision = decide(agent, situation, rng)
        if (situation.step, agent.id) == (2, 1) and level == "ECONOMIC":
            decision.reason = "whim"
        elif (situation.step, agent.id) == (2, 1):
            decision.options = (decision.options[0]._replace(verdict="whim"), *decision.options[1:])
        return decision

    before = record_with(tmp_path / "before", {}, steps=5, level=level)
    monkeypatch.setattr(exchange, "make_agent_decision", reworded)
    (found,) = compare(
        before, record_with(tmp_path / "after", {}, steps=5, level=level)
    ).differences
    assert (found.step, found.agent_id, found.field, found.b) == (2, 1, field, "whim")


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        (with_agent(partner_id=None), (4, "partner", 8, None)),
        (with_agent(action="move"), (4, "action", "idle", "move")),
        (with_agent(carrying_inventory={"fish": 3, "tea": 1}), (4, "carrying.tea", 0, 1)),
        (replace(FRAME, agents=[]), (4, "alive", True, False)),
        (replace(FRAME, resources=[]), (None, "fish at (5, 6)", 2, 0)),
        (
            replace(FRAME, trades=[TradeRecord(1, 4, 8, "fish", "tea")]),
            (4, "trade", None, "fish to agent 8 for tea"),
        ),
    ],
)
def test_each_part_of_a_frame_is_compared(tmp_path, changed, expected):
    assert compare_frames(tmp_path, FRAME, changed).differences == (Difference(1, *expected),)


def test_the_tolerance_covers_amounts_but_not_ids(tmp_path):
    nudged = with_agent(utility=0.5 + 1e-12)
    assert "0.500000000001 in B" in compare_frames(tmp_path, FRAME, nudged).report()
    assert compare_frames(tmp_path, FRAME, nudged, tolerance=1e-9).identical
    assert not compare_frames(tmp_path, FRAME, with_agent(partner_id=9), tolerance=5).identical


@pytest.mark.parametrize("value", [float("nan"), float("inf")])
def test_a_number_that_is_not_finite_equals_only_itself(tmp_path, value):
    odd = with_agent(utility=value)
    assert compare_frames(tmp_path, odd, odd).identical
    assert not compare_frames(tmp_path, FRAME, odd, tolerance=1e9).identical


def test_a_shorter_run_agrees_as_far_as_it_goes_but_is_not_identical(sound, tmp_path):
    result = compare(sound, record_with(tmp_path / "short", {}, steps=40))
    assert (result.identical, result.first_difference) == (False, None)
    assert "agree from step 0 to 40" in result.report()
    assert result.outcomes["last step"] == (120, 40)


def test_another_seed_is_named_beside_the_outcomes(sound, tmp_path):
    other = record_with(tmp_path / "other", {}, steps=10, seed=2)
    result = compare(sound, other)
    assert result.settings == {"seed": (12345, 2)}
    with PlaybackReader(f"{other}.vmtplay") as reader:
        agents = reader.get_frame(10).agents
    fish = sum(a.carrying_inventory["fish"] + a.home_inventory["fish"] for a in agents)
    assert result.outcomes["fish held"][1] == fish


def test_two_files_with_the_same_damage_do_not_pass_for_identical(sound, tmp_path):
    damaged = damage(alone(sound, ".vmtplay", tmp_path))
    with pytest.raises(RecordingError, match="damaged"):
        compare(damaged, damaged)


def test_the_exit_status_suits_git_bisect(vmt, sound, gifted):
    assert vmt("diff", sound, sound) == (0, "Recordings are identical\n", "")
    assert vmt("diff", sound, sound, "--tolerance", "nan")[0] == 2
    status, output, _ = vmt("diff", sound, gifted, "--json", "--agent", 7)
    result = json.loads(output)
    assert (status, result["identical"], result["differences"][0]["step"]) == (1, False, 63)
    assert result["agent_differences"][0] == result["differences"][0]
