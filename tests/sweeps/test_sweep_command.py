import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tests.remote.recordings import VMT, wait_until
from tests.sweeps.simulations import stamps, table_in
from tests.windows import words_of
from vmt_cli.main import subcommands
from vmt_cli.sweeping.arguments import make_scenario_jobs, parse_seeds, parse_vary
from vmt_cli.sweeping.report import print_sweep_report
from vmt_cli.terminal import BadInputError
from vmt_recorder.sweeps import SweepResult, SweepRun
from vmt_recorder.sweeps.running import run_unfinished_jobs
from vmt_sim import ScenarioError

SCENARIO = "width = 10\nheight = 10\nagents = 8\nsteps = 100\n"
SWEEP = ["sweep", "tiny.toml", "--seeds", "1..4", "--vary", "sight=2,5", "-o"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def vmt(*words):
    return CliRunner().invoke(subcommands(), list(map(str, words)), catch_exceptions=False)


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tiny.toml").write_text(SCENARIO)


@pytest.fixture
def start():
    """Starts a program that is killed when the test ends."""
    with ExitStack() as stack:

        def start(*command, **options):
            process = stack.enter_context(subprocess.Popen(command, **options))
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    """The same sweep, done in this process with nothing killed."""
    folder = tmp_path_factory.mktemp("undisturbed")
    (folder / "tiny.toml").write_text(SCENARIO)
    jobs, identity = make_scenario_jobs(
        folder / "tiny.toml", range(1, 5), {"sight": [2, 5]}, None, None
    )
    with ThreadPoolExecutor(1) as executor:
        run_unfinished_jobs(jobs, folder / "runs", identity, executor=executor)
    return folder / "runs"


def assert_same_sweep(folder, undisturbed):
    assert len(table_in(folder)) == 8
    assert table_in(folder) == table_in(undisturbed)
    for row in table_in(folder):
        assert vmt("diff", folder / row["file"], undisturbed / row["file"]).exit_code == 0


@pytest.mark.system
def test_a_killed_sweep_leaves_no_worker_and_a_rerun_completes_it(start, undisturbed):
    runs = Path("runs")
    sweep = start(*VMT, *SWEEP, runs, "--workers", "1", stdout=subprocess.PIPE)
    wait_until(lambda: stamps(runs))
    sweep.kill()
    # The workers hold the other end of this pipe too, so it ends only when they have.
    sweep.communicate(timeout=30)
    finished = stamps(runs)
    assert len(finished) < 8
    rerun = vmt(*SWEEP, runs, "--workers", 1)
    assert f"8 of 8 runs finished, {len(finished)} of them earlier" in rerun.stdout
    assert finished.items() <= stamps(runs).items()
    assert_same_sweep(runs, undisturbed)
    first, second = (runs / row["file"] for row in table_in(runs)[:2])
    assert vmt("diff", first, second).exit_code == 1


# Python imports this in each new process, before anything else.
SLOW_START = """
import sys, time
if "--multiprocessing-fork" in sys.orig_argv:
    open("starting", "w").close()
    time.sleep(0.5)
"""


@pytest.mark.system
@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
def test_ctrl_c_while_the_workers_start_prints_no_traceback(start, tmp_path, monkeypatch):
    Path("sitecustomize.py").write_text(SLOW_START)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    sweep = start(
        *(*VMT, *SWEEP, "runs"),
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until(Path("starting").exists)
    os.killpg(sweep.pid, signal.SIGINT)
    said = sweep.communicate(timeout=60)[1]
    assert ("Stopped." in said, "Traceback" in said) == (True, False)


@pytest.mark.system
def test_a_dask_cluster_that_loses_a_worker_gives_the_same_recordings(start, undisturbed, tmp_path):
    distributed = pytest.importorskip("distributed")
    dask, note, runs = [sys.executable, "-m", "dask"], tmp_path / "scheduler.json", Path("runs")
    # The cluster works in a folder of its own, where neither tiny.toml nor the runs can be found.
    (elsewhere := tmp_path / "elsewhere").mkdir()
    cluster = [*LOOPBACK, "--scheduler-file", note]
    start(*dask, "scheduler", "--port", "0", *cluster, cwd=elsewhere)
    worker = [*dask, "worker", "--no-nanny", "--nthreads", "1", "--local-directory", elsewhere]
    workers = [start(*worker, *cluster, cwd=elsewhere) for _ in range(2)]
    wait_until(lambda: note.is_file() and note.read_text().endswith("}"))
    address = json.loads(note.read_text())["address"]
    with distributed.Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=60)

    def kill_a_worker():
        wait_until(lambda: stamps(runs))
        workers[0].kill()
        return stamps(runs)

    with ThreadPoolExecutor(1) as meanwhile:
        killing = meanwhile.submit(kill_a_worker)
        assert vmt(*SWEEP, runs, "--scheduler", address).exit_code == 0
    finished = killing.result()
    assert len(finished) < 8
    assert finished.items() <= stamps(runs).items()
    assert_same_sweep(runs, undisturbed)


def test_every_combination_is_checked_before_any_runs():
    with pytest.raises(ScenarioError, match="sight"):
        vmt("sweep", "tiny.toml", "--vary", "sight=2,-1", "-o", "runs")
    assert not Path("runs").exists()


def test_seeds_and_values_are_read_as_people_type_them():
    assert list(parse_seeds(" 3, 7 ,10 .. 12,")) == [3, 7, 10, 11, 12]
    assert parse_vary([" Sight = 2, 4,", "a=[0.2,0.4],0.5", "b=ces, leontief,3", "c=true"]) == {
        "sight": [2, 4],
        "a": [[0.2, 0.4], 0.5],
        "b": ["ces", "leontief", 3],
        "c": [True],
    }


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["--seeds", "1-5"], "such as 1..200"),
        (["--seeds", "5..1"], "runs backwards"),
        (["--vary", "sight"], "takes KEY=A,B,C"),
        (["--vary", "sight=1", "--vary", "SIGHT=2"], "twice"),
    ],
)
def test_a_mistyped_option_is_explained(words, reason):
    with pytest.raises(BadInputError, match=reason):
        vmt("sweep", "tiny.toml", "-o", "runs", *words)


def test_the_report_gives_the_spread_the_failures_and_a_command_for_each_outlier(capsys):
    runs = [
        SweepRun({"sight": 2}, seed, {"welfare": welfare}, None, Path(f"my runs/{seed}.vmtplay"))
        for seed, welfare in enumerate([9, 10, 10, 11, 60])
    ]
    failed = SweepRun({"sight": 2}, 5, {}, "ValueError: no", None)
    print_sweep_report(SweepResult([*runs, failed], Path("results.csv"), 0))
    printed = capsys.readouterr().out
    assert "20 ± 22" in printed
    assert "sight 2, seed 5: ValueError: no" in printed
    (command,) = (line for line in printed.splitlines() if "vmt-playback" in line)
    assert words_of(command) == ["vmt-playback", str(Path("my runs/4.vmtplay"))]
