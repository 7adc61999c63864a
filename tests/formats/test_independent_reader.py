"""The format page is enough: a reader made from it alone agrees with the product's."""

import dataclasses

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.formats.independent_reader import HEADER, MARKER, read_by_index, read_by_walk
from tests.linked_town import employers_at, record_town
from tests.recorder.frames import runs, write_frames
from tests.runs import exactly, playback_of, record_scenario
from vmt_recorder import PlaybackReader, PlaybackRecorder

COLUMN_OF_FIELD = {
    "carrying_inventory": "carrying",
    "home_inventory": "stored",
    "partner_id": "partner",
    "utility_function_type": "family",
    "utility_parameters": "parameters",
    "resource_type": "type",
    "remaining_quantity": "quantity",
}


def as_row(state):
    row = {}
    for field, value in dataclasses.asdict(state).items():
        name = COLUMN_OF_FIELD.get(field, field)
        if isinstance(value, dict):
            row |= {f"{name}.{key}": amount for key, amount in value.items()}
        elif isinstance(value, tuple):
            row[f"{name}_x"], row[f"{name}_y"] = value
        elif value is not None and name != "step":
            row[name] = value
    return row


def assert_agrees(path, *ways):
    with PlaybackReader(path) as reader:
        metadata, frames = reader.metadata, list(reader)
    for read in ways:
        found_metadata, found = read(path.read_bytes())
        assert found_metadata == metadata
        for ours, theirs in zip(found, frames, strict=True):
            assert exactly([ours["step"], ours["phase"]]) == exactly([theirs.step, theirs.phase])
            for table in ("agents", "resources", "trades"):
                assert exactly(ours[table]) == exactly([*map(as_row, getattr(theirs, table))])
            assert ours["edges"] == [edge._asdict() for edge in theirs.edges]
            moved = [{k: v for k, v in row.items() if k != "frame"} for row in ours["transfers"]]
            assert moved == [*map(as_row, theirs.transfers)]
    return found


def test_a_recorded_run_reads_the_same_and_its_summary_is_as_described(recorded_pair):
    frames = assert_agrees(playback_of(recorded_pair), read_by_index)
    assert len(frames) == 201
    for frame in frames:
        summary, agents = frame["summary"], frame["agents"]
        assert summary["agent_count"] == len(agents)
        assert summary["resource_count"] == len(frame["resources"])
        mean = sum(agent["utility"] for agent in agents) / len(agents)
        assert summary["avg_utility"] == pytest.approx(mean)


def test_transfers_read_the_same(tmp_path):
    record_scenario("tax", tmp_path / "run", steps=45, tax=2.5)
    frames = assert_agrees(playback_of(tmp_path / "run"), read_by_index)
    assert len({row["kind"] for frame in frames for row in frame["transfers"]}) == 4


def test_links_and_agents_with_no_position_read_the_same(tmp_path):
    for frame in assert_agrees(playback_of(record_town(tmp_path / "run")), read_by_index):
        workers = [agent for agent in frame["agents"] if "links.employer" in agent]
        assert [(a["id"], *a["links.employer"]) for a in workers] == employers_at(frame["step"])
        assert not any("x" in agent for agent in frame["agents"])


@settings(max_examples=12)
@given(runs(), st.booleans(), st.integers(0, 40))
def test_arbitrary_runs_read_the_same_continued_and_without_a_footer(
    tmp_path_factory, frames, compression, pause
):
    path = tmp_path_factory.mktemp("run") / "run.vmtplay"
    sittings = [
        ("create", frames[:pause], {"seed": 2**70, "own": {"a": 1}}),
        ("append", frames[pause:], {"title": "Märkte", "own": {"b": 2}}),
    ]
    for mode, part, metadata in sittings:
        with PlaybackRecorder(path, compression, mode=mode) as recorder:
            recorder.record_metadata(metadata)
            for frame in part:
                recorder.record_frame(frame.step, frame)
    assert len(assert_agrees(path, read_by_index, read_by_walk)) == len(frames)
    path.write_bytes(path.read_bytes()[: -HEADER.size])
    assert len(assert_agrees(path, read_by_walk)) == len(frames)


@pytest.mark.parametrize("compression", [False, True])
def test_a_file_cut_within_a_block_gives_the_same_whole_blocks(tmp_path, compression):
    path = write_frames(tmp_path / "run.vmtplay", range(70), compression=compression)
    data = path.read_bytes()
    path.write_bytes(data[: data.rindex(MARKER + b"\x02") + HEADER.size + 9])
    assert len(assert_agrees(path, read_by_walk)) == 64


def test_both_find_the_blocks_after_a_bad_header(tmp_path):
    path = write_frames(tmp_path / "run.vmtplay", range(70))
    data = bytearray(path.read_bytes()[: -HEADER.size])
    data[data.index(MARKER + b"\x02") + 9] ^= 1
    path.write_bytes(data)
    assert [frame["step"] for frame in assert_agrees(path, read_by_walk)] == [*range(32, 70)]
