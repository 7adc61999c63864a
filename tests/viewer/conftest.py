import pytest

from tests.runs import copy_pair
from tests.viewer.windows import Window


@pytest.fixture
def open_window(monkeypatch, tmp_path):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.chdir(tmp_path)
    windows = []

    def open_window(*arguments, **options):
        windows.append(Window(*arguments, **options))
        return windows[-1]

    yield open_window
    for window in windows:
        window.app.close()


@pytest.fixture
def demo(recorded_pair, tmp_path):
    return copy_pair(recorded_pair, tmp_path / "demo")


@pytest.fixture
def window(open_window, demo):
    return open_window(demo)
