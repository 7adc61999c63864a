"""Files that a release wrote open, whole, in every later one. Never write these again."""

import dataclasses
import json
from pathlib import Path

import pytest

from tests.runs import copy_pair
from vmt_cli.live import BundledScenarios
from vmt_lessons.lesson import open_lesson
from vmt_playback import figure
from vmt_recorder import PlaybackReader, RecordingError, SimulationRecording, SimulationReplay
from vmt_recorder.integrity.verifying import verify
from vmt_recorder.run.bookmarks import Bookmarks
from vmt_recorder.run.reader import open_reader
from vmt_sim import load_scenario
from vmt_view.comparison import RunComparison

STORED = Path(__file__).with_name("version_1")
STORED_1_1 = STORED.with_name("version_1_1")
TABLES = "metadata steps phases metrics decisions trades events partnerships options calls"


def expected(name, folder=STORED):
    return json.loads((folder / f"{name}.json").read_text(encoding="utf-8"))


def holds(found, wanted):
    """Whether all that was stored is there. A later release may have more fields."""
    if dataclasses.is_dataclass(found):
        return all(holds(getattr(found, name), value) for name, value in wanted.items())
    if isinstance(wanted, list):
        return len(found) == len(wanted) and all(map(holds, found, wanted))
    return json.dumps(found, sort_keys=True) == json.dumps(wanted, sort_keys=True)


@pytest.mark.parametrize(
    ("folder", "name"),
    [
        *((STORED, name) for name in ("pair", "odd", "crashed")),
        *((STORED_1_1, name) for name in ("pair", "gifts", "network", "odd")),
    ],
)
def test_stored_frames_read_as_they_were_recorded(folder, name):
    with PlaybackReader(folder / f"{name}.vmtplay") as reader:
        assert holds(list(reader), expected(name, folder)["frames"])
        assert reader.metadata == expected(name, folder)["metadata"]


@pytest.mark.parametrize(
    ("folder", "table"),
    [
        *((STORED, table) for table in TABLES.split()),
        *((STORED_1_1, table) for table in ("transfers", "attributes", "metrics", "trades")),
    ],
)
def test_stored_tables_read_as_they_were_recorded(folder, table):
    columns, *rows = expected("pair", folder)["tables"][table]
    with SimulationRecording.load(folder / "pair.vmtrec") as recording:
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


@pytest.mark.parametrize(
    ("folder", "file", "run"),
    [
        (STORED, "scenario", "pair"),
        (STORED_1_1, "scenario", "pair"),
        (STORED_1_1, "gifts", "gifts"),
    ],
)
def test_a_stored_scenario_means_what_it_meant(folder, file, run):
    wanted = expected(run, folder)["metadata"]["scenario"]
    assert holds_keys(load_scenario(folder / f"{file}.toml").to_dict(), wanted)


def test_a_stored_run_of_gifts_and_changes_still_replays():
    replay = SimulationReplay.from_recording(STORED_1_1 / "gifts")
    replay.step_to(30)
    assert replay.simulation.steps == 30


@pytest.mark.parametrize("name", ["pair", "fork"])
def test_a_stored_auction_still_draws_and_its_replay_names_the_correction(name):
    (axes,) = figure(STORED_1_1 / name, "supply-demand").axes
    assert "Price" in axes.get_ylabel()
    with pytest.raises(RecordingError, match="Version 3 corrected the learning traders"):
        SimulationReplay.from_recording(STORED_1_1 / name).step_to(24)


def test_the_stored_fork_knows_its_parent_and_its_repeats():
    with open_reader(STORED_1_1 / "pair") as parent, open_reader(STORED_1_1 / "fork") as fork:
        pair = RunComparison.from_runs(parent, fork)
    assert (pair.names[1], pair.fork_step, pair.repeats.count) == ("Tax 5", 12, 6)
    parents, forks = pair.repeats.series["mean utility"]
    assert (parents.shape, (forks[:, -1] != parents[:, -1]).all()) == ((6, 12), True)
    assert pair.repeats.verdict.startswith("6 repeats gave the same result, but are too few")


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


@pytest.mark.system
def test_the_stored_lesson_with_runs_layers_and_sound_keeps_all_of_them():
    with open_lesson(STORED_1_1 / "lesson.toml", BundledScenarios()) as lesson:
        slide, built, question, answer, world = lesson.scenes
        names = [list(scene.runs.titles.values()) for scene in (built, answer, world)]
        assert answer.runs.compared.policy(13).ceiling == 8
    assert names == [["As planned"], ["As planned", "Capped"], ["stored"]]
    assert (lesson.voice, built.view.text_size) == ("en_GB-cori-high", 1.25)
    assert (slide.image.path.name, slide.sounds[0].words) == ("slide.png", "A hum.")
    assert slide.words == r"From $5, where \(p^* > 0\)"
    staging = built.view.staging
    assert (staging.diagram_alone, staging.equation) == (True, r"\frac{a}{b}")
    assert staging.reveal.entering == ("demand", "supply")
    assert (staging.reveal.highlighted, staging.reveal.agents) == ({"demand"}, {1})
    assert [(s.words, s.last) for s in (question, answer)] == [("What next?", 6), ("This.", 24)]
    assert (world.last, world.view.panel, world.view.staging.highlighted_groups) == (
        7,
        None,
        {"sellers"},
    )
    notes = [callout.note for scene in (built, world) for callout in scene.callouts]
    assert [n.layer or n.point or n.agent or n.place for n in notes] == [
        "demand",
        (1, 10),
        2,
        (1, 1),
    ]
