import pytest

from tests.conditions.towns import leak_and_illness, record_town
from tests.viewer.conftest import open_window  # noqa: F401
from vmt_playback import open_run


@pytest.fixture(scope="session")
def town(tmp_path_factory):
    return record_town(tmp_path_factory.mktemp("town") / "town", leak_and_illness)


@pytest.fixture
def run(town):
    with open_run(town) as run:
        yield run
