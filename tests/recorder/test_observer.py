import copy
import pickle
import random
import re
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.runs import advance, debug_of, playback_of, run_program, simulation
from vmt_recorder import (
    DebugRecorder,
    PlaybackReader,
    RecordingError,
    SimulationObserver,
    SimulationRecording,
    auto_enable_recording,
    finalize_recording,
    record,
)
from vmt_recorder.run.reader import open_reader
from vmt_sim import SimulationCoordinator, scenario_names

pytestmark = pytest.mark.usefixtures("in_empty_folder")


@dataclass(slots=True)
class Walker:
    """The least that the first adapter needs, on a class with slots."""

    executor: SimpleNamespace = field(
        default_factory=lambda: SimpleNamespace(agents=[SimpleNamespace(id=1, position=(0, 0))])
    )
    grid: SimpleNamespace = field(default_factory=lambda: SimpleNamespace(resources=[]))

    def step(self, by=1):
        agent = self.executor.agents[0]
        agent.position = (agent.position[0] + by, 0)
        return agent.position


def steps_in(stem):
    with PlaybackReader(playback_of(stem)) as reader:
        return [frame.step for frame in reader]


@pytest.mark.parametrize("name", scenario_names())
def test_recording_changes_nothing_and_both_files_show_what_happened(name):
    plain, recorded, seen = simulation(name), simulation(name), []
    with record(recorded, "run", level="FULL_DEBUG"):
        for _ in range(51):
            seen.append(
                [
                    (a.id, a.x, a.y, dict(a.carrying_inventory), dict(a.home_inventory), a.utility)
                    for a in plain.agents
                ]
            )
            plain.step()
            recorded.step()
    assert recorded.serialize() == plain.serialize()
    with open_reader("run") as run:
        for step, expected in enumerate(seen):
            frame = run.playback.get_frame(step)
            decisions = run.debug.decisions_at_step(step)
            assert [
                (a.id, a.x, a.y, a.carrying_inventory, a.home_inventory, a.utility)
                for a in frame.agents
            ] == expected
            assert [
                (d.agent_id, *d.position, d.carrying_inventory, d.home_inventory, d.current_utility)
                for d in decisions
            ] == (expected if step else [])
            assert run.debug.trades_at_step(step) == frame.trades
            if step % 50 == 0:
                snapshot = run.debug.snapshot_at_step(step)
                assert (snapshot.agents, snapshot.resources) == (frame.agents, frame.resources)


def test_recording_draws_from_no_random_stream():
    given, unused = random.Random(3), random.Random(3)
    shared = random.getstate()
    sim, plain = auto_enable_recording(simulation()), simulation()
    for _ in range(10):
        sim.step(given)
        plain.step(unused)
    finalize_recording(sim)
    assert (given.getstate(), random.getstate()) == (unused.getstate(), shared)
    with open_reader(sim.playback_filepath) as run:
        assert run.metadata["used_own_rng"] is False


def test_the_observer_passes_for_the_simulation():
    sim = simulation()
    with record(sim, "run") as observer:
        assert isinstance(observer, SimulationCoordinator)
        assert isinstance(observer, SimulationObserver)
        assert observer.coordinator is sim
        assert observer.executor is sim.executor
        observer.note = "written through"
        assert sim.note == "written through"
        del observer.note
        assert not hasattr(observer, "note")
        assert observer == sim
        assert {"agents", "recording_close"} <= set(dir(observer))


@pytest.mark.parametrize("host", [Walker, lambda: SimpleNamespace(**_parts(Walker()))])
def test_a_step_through_either_reference_is_recorded_once(host):
    sim = host()
    kind, step = type(sim), sim.step
    with record(sim, "run") as observer:
        assert observer.step(by=2) == (2, 0)
        sim.step()
    sim.step()
    assert (type(sim), sim.step) == (kind, step)
    with open_reader("run") as run:
        assert [frame.agents[0].x for frame in run.playback] == [0, 2, 3]
        decision = run.debug.decision(2, 1)
        assert (decision.decision_type, decision.source, decision.current_utility) == (
            "move",
            "inferred",
            None,
        )


def _parts(walker):
    return {"executor": walker.executor, "grid": walker.grid, "step": walker.step}


def test_wrapping_twice_does_nothing():
    sim = simulation()
    observer = auto_enable_recording(sim)
    assert auto_enable_recording(observer) is auto_enable_recording(sim) is observer
    with record(sim, "second") as again:
        again.step()
    SimulationObserver(observer).step()
    finalize_recording(sim)
    assert len(list(Path().rglob("*.vmt*"))) == 2
    assert steps_in(observer.playback_filepath.removesuffix(".vmtplay")) == [0, 1, 2]


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
@pytest.mark.parametrize("host", [Walker, simulation])
def test_a_copy_or_pickle_of_either_reference_is_the_plain_host(host, duplicate):
    sim = host()
    kind = type(sim)
    with record(sim, "run") as observer:
        for twin in (duplicate(observer), duplicate(sim)):
            assert type(twin) is kind
            twin.step()
    assert steps_in("run") == [0]


def test_numbering_starts_from_the_hosts_own_count():
    with record(advance(simulation(), 7), "run") as observer:
        advance(observer, 2)
    assert steps_in("run") == [7, 8, 9]


def test_finalizing_names_both_files_once_and_the_paths_outlive_it(capsys):
    observer = advance(auto_enable_recording(simulation("high-density")), 2)
    finalize_recording(observer)
    finalize_recording(observer)
    finalize_recording(object())
    out, err = capsys.readouterr()
    assert re.fullmatch(
        r"\d{6}_\d\d-\d\d-\d\d-HDL-11111\.vmtrec", Path(observer.recording_filepath).name
    )
    assert Path(observer.playback_filepath) == Path(observer.recording_filepath).with_suffix(
        ".vmtplay"
    )
    assert len(re.findall(r"Recording saved: sim_runs.* \([\d.]+ [kM]B\)", err)) == 2
    assert (out, observer.recording_enabled) == ("", False)


def test_runs_begun_in_the_same_second_get_names_of_their_own():
    observers = [auto_enable_recording(Walker()) for _ in range(4)]
    for observer in observers:
        finalize_recording(observer)
    assert len({observer.recording_filepath for observer in observers}) == 4


def test_a_default_name_is_safe_whatever_the_scenario_is_called():
    parts = _parts(Walker())
    sim = SimpleNamespace(**parts, config=SimpleNamespace(scenario_name='../A: "b" (c)?', seed=1))
    observer = auto_enable_recording(sim)
    finalize_recording(observer)
    assert Path(observer.recording_filepath).parent == Path("sim_runs")
    assert observer.recording_filepath.endswith("-A-b-c-1.vmtrec")


def test_the_simulations_own_exception_passes_through_with_the_files_flushed():
    sim = Walker()
    with record(sim, "run"):
        advance(sim, 3)
        with pytest.raises(TypeError):
            sim.step(by="far")
        with open_reader("run") as run:
            assert run.playback.last_step == run.debug.last_step == 3


def test_a_forgotten_finalize_still_closes_the_files():
    script = """
from vmt_recorder import auto_enable_recording
from vmt_sim import SimulationCoordinator, load_scenario
auto_enable_recording(SimulationCoordinator.from_config(load_scenario("sparse"))).step()
"""
    assert run_program("python", "-c", script).returncode == 0
    with open_reader(next(Path("sim_runs").glob("*.vmtplay"))) as run:
        assert (run.playback.complete, run.playback.last_step, run.debug.last_step) == (True, 1, 1)


def test_a_metric_is_stored_each_step_and_one_that_raises_is_reported_once(capsys):
    sim = Walker()
    recorder = DebugRecorder(debug_of("run"), "summary")
    recorder.register_metric("east", lambda host: host.executor.agents[0].position[0])
    observer = SimulationObserver(sim, recorder)
    observer.register_metric("broken", lambda host: 1 / 0)
    advance(observer, 3).recording_close()
    assert capsys.readouterr().err.count("ZeroDivisionError") == 1
    with SimulationRecording.load(debug_of("run")) as recording:
        assert recording.metric_names() == ["east"]
        assert recording.metric_series("east") == [(1, 1), (2, 2), (3, 3)]
        assert all(seconds > 0 for seconds in recording.timing())


@pytest.mark.parametrize(
    ("value", "on"),
    [("0", False), ("FALSE", False), (" Off ", False), ("no", False), ("Yes", True), ("", True)],
)
def test_each_file_has_its_own_switch(monkeypatch, value, on):
    monkeypatch.setenv("ECONSIM_DEBUG_RECORDING", value)
    finalize_recording(auto_enable_recording(Walker()))
    assert (
        sorted(path.suffix for path in Path("sim_runs").iterdir())
        == [".vmtplay", ".vmtrec"][: 1 + on]
    )


def test_with_both_switched_off_the_simulation_is_returned_as_it_is(monkeypatch):
    monkeypatch.setenv("ECONSIM_PLAYBACK_RECORDING", "0")
    sim = Walker()
    assert auto_enable_recording(sim, enable_debug=False) is sim
    assert not Path("sim_runs").exists()


@pytest.mark.parametrize(
    "variable",
    ["DEBUG_RECORDING", "PLAYBACK_RECORDING", "PLAYBACK_COMPRESSION", "DEBUG_RECORDING_LEVEL"],
)
def test_a_bad_value_is_an_error_that_names_its_variable(monkeypatch, variable):
    monkeypatch.setenv(f"ECONSIM_{variable}", "maybe")
    with pytest.raises(RecordingError, match=f"ECONSIM_{variable}\\b.*maybe"):
        auto_enable_recording(Walker())


def test_files_sent_to_two_folders_find_each_other(monkeypatch):
    monkeypatch.setenv("ECONSIM_DEBUG_RECORDING_DIR", "logs/deep")
    monkeypatch.setenv("ECONSIM_PLAYBACK_RECORDING_DIR", "films")
    monkeypatch.setenv("ECONSIM_DEBUG_RECORDING_LEVEL", "full_debug")
    monkeypatch.setenv("ECONSIM_PLAYBACK_COMPRESSION", "off")
    finalize_recording(advance(auto_enable_recording(simulation()), 1))
    (film,), (log,) = Path("films").iterdir(), Path("logs/deep").iterdir()
    assert b"carrying.fish" in film.read_bytes()
    for path in (film, log):
        with open_reader(path) as run:
            assert (len(run.playback), run.debug.level.name, run.notice) == (2, "FULL_DEBUG", None)


def test_a_folder_that_cannot_be_written_is_refused_before_the_first_step():
    Path("sim_runs").write_text("a file")
    sim = Walker()
    with pytest.raises(RecordingError, match="Cannot write to the folder sim_runs"):
        auto_enable_recording(sim)
    assert type(sim) is Walker


def test_importing_the_recorder_loads_nothing_heavy():
    heavy = {"pygame", "pydantic", "typer", "fastapi", "uvicorn", "http.client", "dask", "vmt_sim"}
    loaded = run_program("python", "-c", "import sys, vmt_recorder; print(*sys.modules)").stdout
    assert heavy & set(loaded.split()) == set()
    assert "vmt_recorder" in loaded


@pytest.mark.system
def test_recording_needs_only_numpy_and_msgpack():
    script = """
import sys
class Bare:
    def find_spec(self, name, *_):
        if name.split(".")[0] not in {*sys.stdlib_module_names, "numpy", "msgpack", "vmt_recorder"}:
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Bare())
from types import SimpleNamespace as Thing
from vmt_recorder import record
world = {"executor": Thing(agents=[Thing(id=1, x=0, y=0)]), "grid": Thing(resources=[])}
with record(Thing(**world, step=lambda: None), "bare") as host:
    host.step()
"""
    assert run_program("python", "-c", script).stderr == ""
    assert steps_in("bare") == [0, 1]
