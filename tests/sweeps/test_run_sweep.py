import os
import random
import statistics
import threading
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from functools import partial

import pytest
from loky import process_executor

from tests.runs import ROOT, run_program, simulation
from tests.sweeps.simulations import Swaps, SwapsAdapter, stamps, table_in
from tests.windows import contents, held_open
from vmt_recorder import PlaybackReader, RecordingError
from vmt_recorder.sweeps.running import run_sweep


@pytest.fixture
def threads():
    with ThreadPoolExecutor(1) as executor:
        yield executor


@pytest.fixture
def sweep(tmp_path, threads):
    def sweep(factory=Swaps, **options):
        defaults = {"steps": 4, "seeds": [1, 2], "adapter": SwapsAdapter, "executor": threads}
        return run_sweep(factory, tmp_path, **defaults | options)

    return sweep


def test_the_table_has_a_row_for_every_combination(sweep, tmp_path):
    reports = []
    sweep(
        vary={"gain": [-0.5, 10]},
        metrics={"twice": lambda swaps: 2 * swaps.steps},
        on_progress=lambda *counts: reports.append(counts),
    )
    rows = table_in(tmp_path)
    assert [(row["gain"], row["seed"], float(row["welfare"])) for row in rows] == [
        ("-0.5", "1", -1),
        ("-0.5", "2", 0),
        ("10", "1", 41),
        ("10", "2", 42),
    ]
    expected = {
        "welfare_gain": 40,
        "trades": 4,
        "final_price": 4,
        "mean_price": (1 + 2 + 3 + 4) / 4,
        "twice": 8,
    }
    assert {name: float(rows[3][name]) for name in expected} == pytest.approx(expected)
    with PlaybackReader(tmp_path / rows[3]["file"]) as reader:
        assert reader.get_frame(4).agents[0].utility == 42
    assert reports == [(done, 4) for done in range(5)]


def test_the_summary_gives_the_spread_and_names_the_odd_run(sweep):
    seeds = [1, 2, 3, 4, 5, 100]
    result = sweep(seeds=seeds)
    (summary,) = result.summaries()
    assert summary.spreads["welfare"].mean == pytest.approx(statistics.mean(seeds) + 4)
    assert summary.spreads["welfare"].deviation == pytest.approx(statistics.stdev(seeds))
    assert [(o.run.seed, o.measure, o.median) for o in result.outliers()] == [(100, "welfare", 7.5)]


def test_the_one_run_that_froze_is_an_outlier(sweep, tmp_path):
    result = sweep(partial(Swaps, stuck_seed=3), seeds=range(1, 6), steps=70)
    assert [bool(row["freeze"]) for row in table_in(tmp_path)] == [False, False, True, False, False]
    assert [(o.run.seed, o.measure) for o in result.outliers()] == [(3, "freeze")]


def test_a_failed_run_keeps_its_error_and_its_steps_and_the_others_go_on(sweep, tmp_path):
    result = sweep(vary={"fail_at": [3, 99]}, seeds=[1])
    failed, finished = table_in(tmp_path)
    assert failed["error"].startswith("ZeroDivisionError: no fish left (simulations.py, line")
    assert (finished["error"], finished["last_step"]) == ("", "4")
    with PlaybackReader(result.failed[0].file) as reader:
        assert reader.last_step == 2


def test_a_rerun_does_only_what_is_new_failed_or_missing(sweep, tmp_path, monkeypatch):
    # The environment is no part of the model's code.
    def factory(seed):
        return Swaps(seed, fail_at=1 if os.environ["BROKEN_SEED"] == str(seed) else None)

    monkeypatch.setenv("BROKEN_SEED", "2")
    sweep(factory, seeds=[1, 2, 3, 4, 9])
    before = stamps(tmp_path)
    (tmp_path / "seed=3.vmtrec").unlink()
    (tmp_path / "seed=4.vmtplay").write_bytes(b"cut short")
    monkeypatch.setenv("BROKEN_SEED", "")
    result = sweep(factory, seeds=range(1, 6))
    kept = sorted(name for name, _ in before.items() & stamps(tmp_path).items())
    assert (kept, result.reused, result.failed) == (["seed=1.vmtplay", "seed=9.vmtplay"], 1, [])
    assert [row["seed"] for row in table_in(tmp_path)] == ["1", "2", "3", "4", "5", "9"]


def test_another_sweep_replaces_the_folder_only_by_force(sweep, tmp_path):
    sweep()
    before = stamps(tmp_path)
    with pytest.raises(RecordingError, match="its steps is 4, not 5"):
        sweep(steps=5)
    assert stamps(tmp_path) == before
    sweep(steps=5, seeds=[1], force=True)
    assert [row["last_step"] for row in table_in(tmp_path)] == ["5"]
    assert list(stamps(tmp_path)) == ["seed=1.vmtplay"]


@pytest.mark.parametrize("name", ["results.csv", "seed=2.vmtplay"])
def test_a_file_that_the_sweep_did_not_write_is_left_alone(sweep, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(RecordingError, match="is not from this sweep"):
        sweep()
    assert (tmp_path / name).read_text() == "mine"


def test_two_sweeps_cannot_share_a_folder_at_the_same_time(sweep):
    def try_another(*_):
        with pytest.raises(RecordingError, match="Another sweep is running"):
            sweep()

    assert sweep(on_progress=try_another).failed == []


def test_any_value_gets_a_file_of_its_own_and_stays_text_in_the_table(sweep, tmp_path):
    values = ["../a", "a", "A", "=1+1", "x" * 300, [1, 2]]
    sweep(vary={"file": values}, seeds=[1])
    assert len({name.lower() for name in stamps(tmp_path)}) == 6
    cells = [row["vary.file"] for row in table_in(tmp_path)]
    assert cells == ["../a", "a", "A", "'=1+1", "x" * 300, "[1, 2]"]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"seeds": []}, "at least one seed"),
        ({"seeds": 5}, "whole numbers"),
        ({"seeds": range(10**18)}, "at most 100,000 runs"),
        ({"vary": {"gain": 3}}, "needs a list"),
        ({"vary": {"gain": [1, 1]}}, "twice"),
        ({"steps": -1}, "Give a count"),
        ({"metrics": {"trades": len}}, "already has a column"),
    ],
)
def test_a_bad_request_is_refused_before_anything_is_written(sweep, tmp_path, options, reason):
    with pytest.raises(RecordingError, match=reason):
        sweep(**options)
    assert list(tmp_path.iterdir()) == []


def test_losing_the_executor_keeps_the_finished_runs(sweep, tmp_path, threads):
    class BreaksAfterOne:
        calls = 0

        def submit(self, *call):
            # The first call takes the model's fingerprint.
            self.calls += 1
            if self.calls > 2:
                raise BrokenExecutor
            return threads.submit(*call)

    with pytest.raises(RecordingError, match="2 runs still to do"):
        sweep(seeds=[1, 2, 3], executor=BreaksAfterOne())
    assert [row["seed"] for row in table_in(tmp_path)] == ["1"]


def test_a_sweep_that_is_stopped_cancels_its_jobs_on_the_callers_executor(sweep, threads):
    futures = []

    class RunsOnlyTheThirdJob:
        def submit(self, call):
            # The first call takes the model's fingerprint.
            futures.append(threads.submit(call) if len(futures) in (0, 3) else Future())
            return futures[-1]

    def interrupt(done, _):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as _traceback_is_still_held:
        sweep(seeds=[1, 2, 3], executor=RunsOnlyTheThirdJob(), on_progress=interrupt)
    assert [future.cancelled() for future in futures] == [False, True, True, False]


def test_a_function_can_take_the_steps_with_a_random_stream_of_its_own(sweep):
    def factory(seed):
        return simulation(seed=seed)

    def drive(economy, seed):
        stream = random.Random(seed)
        for _ in range(10):
            economy.step(stream)

    (run,) = sweep(factory, steps=drive, seeds=[5], adapter=None).runs
    drive(plain := factory(5), 5)
    with PlaybackReader(run.file) as reader:
        assert [(a.x, a.y) for a in reader.get_frame(10).agents] == [
            (a.x, a.y) for a in plain.agents
        ]


def test_a_mesa_model_is_swept_until_it_stops_running(sweep):
    mesa = pytest.importorskip("mesa")

    class Crowd(mesa.Model):
        def __init__(self, seed, size):
            super().__init__(rng=seed)
            mesa.Agent.create_agents(self, size)

        def step(self):
            self.running = self.steps < 3

    runs = sweep(Crowd, vary={"size": [2, 5]}, seeds=[1], adapter=None, steps=9).runs
    assert [(r.measures["final_agents"], r.measures["last_step"]) for r in runs] == [(2, 3), (5, 3)]


@pytest.mark.system
def test_a_run_that_kills_its_process_fails_alone(sweep, monkeypatch, recwarn):
    # Without psutil, loky would look for the program pgrep, and warn that it is missing.
    monkeypatch.setenv("PATH", "")
    result = sweep(partial(Swaps, crash_seed=2), seeds=range(1, 4), executor=None)
    assert [run.seed for run in result.failed] == [2]
    assert "process died" in result.failed[0].error
    assert [run.measures["welfare"] for run in result.runs if not run.error] == [5, 7]
    assert [str(each.message) for each in recwarn if each.category is UserWarning] == []


@pytest.mark.system
def test_a_lambda_reaches_the_processes_and_one_that_kills_its_own_fails_alone(sweep):
    result = sweep(lambda seed: Swaps(seed, crash_seed=2), executor=None)
    assert [run.measures.get("welfare") for run in result.runs] == [5, None]
    assert "process died" in result.failed[0].error


@pytest.mark.system
@pytest.mark.parametrize("session", ["-i", "-"])
def test_a_model_that_is_typed_into_python_is_swept(tmp_path, session):
    typed = f"""
from tests.sweeps.simulations import Swaps, SwapsAdapter
from vmt_recorder import run_sweep
def build(seed): return Swaps(seed, gain=10)

run_sweep(build, {str(tmp_path)!r}, steps=4, seeds=[1], adapter=SwapsAdapter)
"""
    run_program("python", session, input=typed, cwd=ROOT)
    assert [float(row["welfare"]) for row in table_in(tmp_path)] == [41]


def test_a_factory_that_processes_cannot_load_is_explained(sweep):
    lock = threading.Lock()
    with pytest.raises(RecordingError, match=r"cannot pickle.*lock.*inside the factory"):
        sweep(lambda seed: Swaps(seed, lock=lock), executor=None)


SCRIPT = """
import os, threading, time
from tests.sweeps.simulations import Swaps, SwapsAdapter
from vmt_recorder import run_sweep

LOCK, CACHE = threading.Lock(), []

def build(seed):
    with LOCK:
        {body}
        return Swaps(seed, gain=10)

def pid(_):
    return os.getpid()

if __name__ == "__main__":
    os.environ["LOKY_MAX_CPU_COUNT"] = "1"
    run_sweep(build, "runs", steps=4, seeds=[1, 2], adapter=SwapsAdapter, metrics=dict(pid=pid))
"""


def sweep_from_a_script(folder, monkeypatch, body):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    (folder / "study.py").write_text(SCRIPT.format(body=body))
    assert run_program("python", "study.py", cwd=folder).returncode == 0
    return table_in(folder / "runs")


@pytest.mark.system
def test_workers_import_a_script_so_its_globals_need_not_be_picklable(tmp_path, monkeypatch):
    rows = sweep_from_a_script(tmp_path, monkeypatch, "pass")
    assert [float(row["welfare"]) for row in rows] == [41, 42]


@pytest.mark.system
def test_a_worker_whose_memory_grows_is_not_replaced(tmp_path, monkeypatch):
    # loky looks at most once a second, for a growth of 300 MB.
    body = "CACHE or (CACHE.append(b'x' * 350_000_000), time.sleep(1.1))"
    first, second = sweep_from_a_script(tmp_path, monkeypatch, body)
    assert first["pid"] == second["pid"]


def test_loky_still_reads_the_private_setting_that_stops_it_replacing_workers():
    assert "_MEMORY_LEAK_CHECK_DELAY" in process_executor._process_worker.__code__.co_names


def test_importing_the_recorder_loads_nothing_that_only_a_running_sweep_needs():
    code = "import sys; from vmt_recorder import run_sweep; print(*sys.modules)"
    loaded = run_program("python", "-c", code).stdout
    assert "vmt_recorder.sweeps.running" in loaded.split()
    assert not {"concurrent.futures", "logging", "loky"} & set(loaded.split())


def test_force_keeps_the_old_results_until_a_new_run_has_finished(sweep, tmp_path):
    def results():
        return {
            name: data for name, data in contents(tmp_path).items() if ".sweep" not in str(name)
        }

    def interrupt(*_):
        raise KeyboardInterrupt

    sweep()
    before = results()
    with pytest.raises(RecordingError, match=r"earlier results in .* are kept.*ZeroDivisionError"):
        sweep(lambda seed: 1 / 0, force=True)
    with pytest.raises(KeyboardInterrupt):
        sweep(steps=5, force=True, on_progress=interrupt)
    assert results() == before
    assert sweep().reused == 2
    sweep(vary={"fail_at": [2, 99]}, seeds=[1], force=True)
    assert [(row["last_step"], bool(row["error"])) for row in table_in(tmp_path)] == [
        ("1", True),
        ("4", False),
    ]
    assert sorted(stamps(tmp_path)) == ["fail_at=2_seed=1.vmtplay", "fail_at=99_seed=1.vmtplay"]


def test_the_database_holds_no_argument_of_the_factory(sweep, tmp_path):
    sweep(partial(Swaps, api_key="sk-very-secret"))
    assert b"sk-very-secret" not in (tmp_path / ".sweep.db").read_bytes()


def test_force_deletes_nothing_while_the_table_is_open(sweep, tmp_path):
    sweep()
    before = contents(tmp_path)
    with held_open(tmp_path / "results.csv"), pytest.raises(RecordingError, match="Close any"):
        sweep(steps=5, force=True)
    # The database has noted a model, which has no runs.
    assert contents(tmp_path) | {".sweep.db": b""} == before | {".sweep.db": b""}
    assert sweep().reused == 2


def test_a_run_that_cannot_replace_its_failed_one_is_kept_and_done_again(sweep, tmp_path):
    failing = [2]

    def factory(seed):
        return Swaps(seed, fail_at=failing.pop() if failing else None)

    sweep(factory, seeds=[1])
    with held_open(tmp_path / "seed=1.vmtplay"), pytest.raises(RecordingError, match="is kept in"):
        sweep(factory, seeds=[1])
    (kept,) = tmp_path.glob("*/seed=1.vmtplay")
    with PlaybackReader(kept) as reader:
        assert reader.last_step == 4
    assert (tmp_path / "seed=1.vmtrec").exists()
    assert sweep(factory, seeds=[1]).reused == 0
