import pytest

from tests.runs import copy_pair


@pytest.fixture
def demo(recorded_pair, tmp_path, monkeypatch):
    """200 steps of the demo, as `demo` in a working folder of the test's own."""
    monkeypatch.chdir(tmp_path)
    return copy_pair(recorded_pair, tmp_path / "demo")
