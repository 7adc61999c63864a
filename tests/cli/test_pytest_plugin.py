import re
import runpy
import sys
from types import SimpleNamespace

import pytest

from tests.windows import words_of
from vmt_cli import pytest_plugin
from vmt_recorder.run.reader import open_reader

SUITE = """
import pytest
from vmt_sim import SimulationCoordinator, load_scenario

@pytest.fixture
def sim(vmt_record):
    return vmt_record(SimulationCoordinator.from_config(load_scenario("sparse")))

@pytest.mark.parametrize("outcome", ["good", "bad/one?"])
def test_economy(sim, outcome):
    sim.step()
    assert outcome == "good"
"""


def kept(pytester):
    return sorted(path.name.split("-", 3)[3] for path in pytester.path.glob("sim_runs/*"))


@pytest.mark.system
def test_only_a_failed_tests_recording_is_kept_with_its_command_under_xdist(pytester):
    pytester.makepyfile(SUITE)
    result = pytester.runpytest_subprocess("-n", "2")
    result.assert_outcomes(passed=1, failed=1)
    assert kept(pytester) == ["test-economy-bad-one.vmtrec"]
    (command,) = re.findall(r"vmt-explorer .*", result.stdout.str())
    with open_reader(words_of(command)[1]) as run:
        assert run.debug.last_step == 1


def test_options_keep_every_recording_and_add_frames(pytester):
    pytester.makepyfile(SUITE)
    result = pytester.runpytest("--vmt-keep=all", "--vmt-playback", "-k", "good")
    assert kept(pytester) == ["test-economy-good.vmtplay", "test-economy-good.vmtrec"]
    (command,) = re.findall(r"vmt-playback .*", result.stdout.str())
    with open_reader(words_of(command)[1]) as run:
        assert run.playback.last_step == run.debug.last_step == 1


@pytest.mark.system
def test_a_suite_that_does_not_use_the_fixture_loads_none_of_the_recorder(pytester):
    pytester.makepyfile("""
        import sys
        def test_imports():
            assert "vmt_cli.pytest_plugin" in sys.modules and "vmt_recorder" not in sys.modules
    """)
    pytester.runpytest_subprocess().assert_outcomes(passed=1)
    assert kept(pytester) == []


def test_a_recording_that_cannot_be_kept_does_not_stop_the_suite(pytester):
    pytester.makepyfile(SUITE)
    (pytester.path / "sim_runs").write_text("in the way")
    result = pytester.runpytest("--vmt-keep=all")
    result.assert_outcomes(passed=1, failed=1)
    assert "Not kept: Cannot write" in result.stdout.str()


def test_the_plugin_uses_nothing_that_pluggy_1_0_or_pytest_6_lacks(monkeypatch):
    def hookimpl(function=None, hookwrapper=False, tryfirst=False, trylast=False):
        return lambda hook: hook

    old = SimpleNamespace(hookimpl=hookimpl, fixture=pytest.fixture)
    monkeypatch.setitem(sys.modules, "pytest", old)
    assert "vmt_record" in runpy.run_path(pytest_plugin.__file__)
