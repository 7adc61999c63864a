"""Files that a release wrote open, whole, in every later one. Never write these again."""

import dataclasses
import json
from pathlib import Path

import pytest

from tests.runs import copy_pair
from vmt_cli.live import BundledScenarios
from vmt_recorder import PlaybackReader, SimulationRecording
from vmt_recorder.integrity.verifying import verify
from vmt_recorder.run.bookmarks import Bookmarks
from vmt_sim import load_scenario
from vmt_viewer.lessons.lesson import open_lesson

STORED = Path(__file__).with_name("version_1")
TABLES = "metadata steps phases metrics decisions trades events partnerships options calls"


def expected(name):
    return json.loads((STORED / f"{name}.json").read_text(encoding="utf-8"))


def holds(found, wanted):
    """Whether all that was stored is there. A later release may have more fields."""
    if dataclasses.is_dataclass(found):
        return all(holds(getattr(found, name), value) for name, value in wanted.items())
    if isinstance(wanted, list):
        return len(found) == len(wanted) and all(map(holds, found, wanted))
    return json.dumps(found, sort_keys=True) == json.dumps(wanted, sort_keys=True)


@pytest.mark.parametrize("name", ["pair", "odd", "crashed"])
def test_stored_frames_read_as_they_were_recorded(name):
    with PlaybackReader(STORED / f"{name}.vmtplay") as reader:
        assert holds(list(reader), expected(name)["frames"])
        assert reader.metadata == expected(name)["metadata"]


@pytest.mark.parametrize("table", TABLES.split())
def test_stored_tables_read_as_they_were_recorded(table):
    columns, *rows = expected("pair")["tables"][table]
    with SimulationRecording.load(STORED / "pair.vmtrec") as recording:
        found = recording.query(f"SELECT {', '.join(columns)} FROM {table}").rows
    assert rows
    assert sorted(map(json.dumps, found)) == sorted(map(json.dumps, rows))


def test_the_stored_pair_agrees_with_itself_through_todays_queries(tmp_path):
    frames = expected("pair")["frames"]
    verdict = verify(copy_pair(STORED / "pair", tmp_path / "pair"))
    assert (verdict.frames, verdict.problems, verdict.notes) == (len(frames), [], [])
    with SimulationRecording.load(STORED / "pair.vmtrec") as recording:
        assert holds(recording.snapshot_at_step(10).agents, frames[10]["agents"])
        assert [d.step for d in recording.agent_history(0)] == [f["step"] for f in frames[1:]]


def test_the_stored_scenario_means_what_it_meant():
    assert holds_keys(
        load_scenario(STORED / "scenario.toml").to_dict(), expected("pair")["metadata"]["scenario"]
    )


def holds_keys(found, wanted):
    if isinstance(wanted, dict):
        return all(holds_keys(found[key], value) for key, value in wanted.items())
    if isinstance(wanted, list):
        return len(found) == len(wanted) and all(map(holds_keys, found, wanted))
    return found == wanted


def test_the_stored_bookmarks_keep_their_steps_and_names():
    marks = Bookmarks(STORED / "pair.vmtplay").markers
    assert [(mark.step, mark.name) for mark in marks] == [(4, "The market opens"), (10, "Μετά")]


def test_the_stored_lesson_has_its_scenes_at_their_steps():
    last_trade = max(frame["step"] for frame in expected("pair")["frames"] if frame["trades"])
    with open_lesson(STORED / "lesson.toml", BundledScenarios()) as lesson:
        ends = [(scene.end, scene.last, scene.view.selection) for scene in lesson.scenes]
    assert ends == [(1, 0, ()), (3, 4, ()), (4.5, last_trade, (0,))]
