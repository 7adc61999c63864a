import pytest

from tests.analysis.planting import Rooted, become, gift, record_with


@pytest.fixture(scope="package")
def sound(tmp_path_factory):
    return record_with(tmp_path_factory.mktemp("sound") / "sound", {})


@pytest.fixture(scope="package")
def gifted(tmp_path_factory):
    """As `sound`, but agent 7 finds one more fish at home just before step 63."""
    return record_with(tmp_path_factory.mktemp("gifted") / "gifted", {63: gift(7, "fish")})


@pytest.fixture(scope="package")
def rooted(tmp_path_factory):
    """As `sound`, but agents 3 and 11 cannot walk from step 50."""
    return record_with(tmp_path_factory.mktemp("rooted") / "rooted", {50: become(Rooted, 3, 11)})


@pytest.fixture(scope="package")
def market(tmp_path_factory):
    return record_with(tmp_path_factory.mktemp("market") / "market", {}, name="market", steps=150)
