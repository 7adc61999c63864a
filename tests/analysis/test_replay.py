import random

import pytest

from tests.analysis.planting import alone, record_with
from tests.runs import advance, simulation
from vmt_recorder import PlaybackReader, PlaybackRecorder, RecordingError, record
from vmt_recorder.replay.drift import ReplayDriftError
from vmt_recorder.replay.simulation_replay import SimulationReplay


def rewritten(stem, path, **metadata):
    with PlaybackReader(f"{stem}.vmtplay") as reader, PlaybackRecorder(path) as recorder:
        recorder.record_metadata(reader.metadata | metadata)
        for frame in reader:
            recorder.record_frame(frame.step, frame)
    return path


@pytest.mark.parametrize("suffix", [".vmtplay", ".vmtrec"])
def test_a_replay_is_the_simulation_as_it_was_forwards_and_backwards(sound, tmp_path, suffix):
    replay = SimulationReplay.from_recording(alone(sound, suffix, tmp_path))
    for step in (0, 30, 30, 105, 7):
        assert replay.step_to(step).serialize() == advance(simulation(), step).serialize()


def test_a_simulation_that_was_stepped_by_hand_is_built_again(sound):
    replay = SimulationReplay.from_recording(sound)
    advance(replay.step_to(10), 5)
    assert replay.step_to(12).serialize() == advance(simulation(), 12).serialize()


def test_a_replay_that_was_interrupted_between_steps_goes_on(sound):
    interrupts = [KeyboardInterrupt]

    def factory():
        def step():
            if sim.steps == 15 and interrupts:
                raise interrupts.pop()
            sim.step()

        return (sim := simulation()), step

    replay = SimulationReplay.from_recording(sound, factory=factory)
    replay.step_to(5)
    with pytest.raises(KeyboardInterrupt):
        replay.step_to(30)
    assert replay.step_to(30).serialize() == advance(simulation(), 30).serialize()


def test_a_drift_names_its_step_agent_and_field(gifted):
    replay = SimulationReplay.from_recording(gifted)
    assert replay.step_to(62).steps == 62
    for _ in range(2):
        with pytest.raises(ReplayDriftError, match=r"step 63:\n  agent 7, stored.fish") as drift:
            replay.step_to(100)
        assert drift.value.step == replay.simulation.steps == 63


def test_summaries_are_enough_to_notice_a_drift(tmp_path):
    run = record_with(tmp_path / "run", {}, steps=20, level="SUMMARY")
    summary = alone(run, ".vmtrec", tmp_path / "apart")
    assert SimulationReplay.from_recording(summary).step_to(20).steps == 20
    with pytest.raises(ReplayDriftError):
        SimulationReplay.from_recording(summary, factory=lambda: simulation(seed=2)).step_to(20)


def test_a_drift_under_another_engine_version_says_so(gifted, tmp_path):
    old = rewritten(gifted, tmp_path / "old.vmtplay", engine_version=0)
    with pytest.raises(ReplayDriftError, match="recorded by engine version 0"):
        SimulationReplay.from_recording(old).step_to(70)


@pytest.mark.parametrize(("unrecorded", "keep_last"), [(25, None), (0, 10)])
def test_a_recording_that_begins_mid_run_replays_from_step_0(tmp_path, unrecorded, keep_last):
    sim = advance(simulation("market"), unrecorded)
    with record(sim, tmp_path / "late", keep_last=keep_last):
        advance(sim, 40 - unrecorded)
    replay = SimulationReplay.from_recording(tmp_path / "late")
    assert replay.step_to(40).serialize() == sim.serialize()
    with pytest.raises(RecordingError, match="has no step 3"):
        replay.step_to(3)


def test_a_run_with_its_own_random_stream_needs_a_factory(tmp_path):
    def factory():
        sim, rng = simulation(), random.Random(5)
        return sim, lambda: sim.step(rng)

    sim, step = factory()
    with record(sim, tmp_path / "run"):
        for _ in range(30):
            step()
    with pytest.raises(RecordingError, match=r"random stream.*factory="):
        SimulationReplay.from_recording(tmp_path / "run")
    replay = SimulationReplay.from_recording(tmp_path / "run", factory=factory)
    assert replay.step_to(30).serialize() == sim.serialize()


@pytest.mark.parametrize(
    ("scenario", "message"), [("baseline", "Pass factory="), ({"width": 0}, "cannot be run")]
)
def test_a_file_without_a_whole_scenario_is_refused(sound, tmp_path, scenario, message):
    with pytest.raises(RecordingError, match=message):
        SimulationReplay.from_recording(rewritten(sound, tmp_path / "x.vmtplay", scenario=scenario))
