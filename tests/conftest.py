import gc
import os
import signal
import uuid

import pytest
from hypothesis import HealthCheck, settings

from tests.runs import record_scenario
from tests.why.scripts import TOWN, record_script
from vmt_cli import main

pytest.register_assert_rewrite("tests.course")
pytest_plugins = ["pytester"]

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
# In each of the many child processes, NumPy's idle threads would spin on the other workers' cores.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

# A suite started in the background ignores Ctrl-C, and so would the programs that tests interrupt.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)

# Done once for the process, so that fixtures of every scope and child processes are clear of them.
for variable in [name for name in os.environ if name.startswith("ECONSIM_")]:
    del os.environ[variable]


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since tests often wait for a window, a browser or a disk."""
    return (os.cpu_count() or 1) + 1


def pytest_collection_finish():
    """The garbage collector need not go through all the imported modules again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True)
def cache_folder(tmp_path_factory, monkeypatch):
    """Where `vmt video` keeps its cache. It is this test's own, and is made on first use."""
    folder = tmp_path_factory.getbasetemp() / f"cache-{uuid.uuid4().hex}"
    monkeypatch.setenv("VMT_CACHE_DIR", str(folder))
    return folder / "videos"


@pytest.fixture(scope="session")
def recorded_pair(tmp_path_factory):
    """The stem of 200 steps of the demo at FULL_DEBUG. Shared: copy it before changing it."""
    stem = tmp_path_factory.mktemp("pair") / "demo"
    record_scenario("gains-from-trade", stem, steps=200, level="FULL_DEBUG")
    return stem


@pytest.fixture
def in_empty_folder(tmp_path, monkeypatch):
    """Makes `tmp_path` the working directory."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def vmt(in_empty_folder, monkeypatch, capsys):
    """Runs a command in this process and in `tmp_path`. Gives its status, stdout and stderr."""

    def call(*arguments):
        monkeypatch.setattr("sys.argv", ["vmt", *map(str, arguments)])
        handler = signal.getsignal(signal.SIGINT)
        with pytest.raises(SystemExit) as stop:
            main.vmt()
        signal.signal(signal.SIGINT, handler)
        return stop.value.code, *capsys.readouterr()

    return call


@pytest.fixture(scope="session")
def recorded_town(tmp_path_factory):
    """A folder with a script and its recording, for tests to copy."""
    return record_script(tmp_path_factory.mktemp("town"), TOWN).parent
