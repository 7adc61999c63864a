"""Integers that a float would round keep all their digits."""

from decimal import Decimal
from types import SimpleNamespace

import mesa
import numpy as np
import pandas as pd
import pytest

from tests.hosts.walkers import Walker, WalkerAdapter, omissions
from vmt_playback import record_table
from vmt_recorder import (
    ArrayAdapter,
    HostAdapter,
    MesaAdapter,
    PlaybackAgentState,
    RecordingComparator,
    record,
)
from vmt_recorder.run.reader import open_reader
from vmt_recorder.testing import assert_unchanged

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def one_step(host, stem, adapter=None):
    with record(host, stem, adapter=adapter, level="ECONOMIC") as observed:
        observed.step()


def from_mesa(stem, value, goods=()):
    model = mesa.Model(rng=1)
    mesa.Agent(model).wei, mesa.Agent(model).wei = value, None
    one_step(model, stem, MesaAdapter(model, goods=goods))


def from_mesa_goods(stem, value):
    from_mesa(stem, value, goods=["wei"])


def from_decimals(stem, value):
    from_mesa(stem, Decimal(value))


def from_adapter(stem, value):
    class Adapter(HostAdapter):
        def agents(self):
            return [PlaybackAgentState(1, 0, 0, {"wei": value})]

    one_step(Walker(), stem, Adapter)


def from_arrays(stem, value):
    class Adapter(ArrayAdapter):
        def arrays(self):
            return {"x": [0], "y": [0], "wei": np.array([value], np.uint64)}

    one_step(Walker(), stem, Adapter)


def from_coordinator(stem, value):
    agent = SimpleNamespace(id=1, x=0, y=0, carrying_inventory={"wei": value})
    parts = {"executor": SimpleNamespace(agents=[agent]), "grid": SimpleNamespace(resources=[])}
    one_step(SimpleNamespace(step=lambda: None, **parts), stem)


def from_table(stem, value):
    record_table(pd.DataFrame({"step": [0, 1], "id": 1, "wei": value}), stem)


@pytest.mark.parametrize(
    "make",
    [
        from_mesa,
        from_mesa_goods,
        from_decimals,
        from_adapter,
        from_arrays,
        from_coordinator,
        from_table,
    ],
)
def test_runs_that_differ_in_the_last_digit_differ(make):
    for stem, value in (("a", 2**53), ("b", 2**53 + 1), ("c", 2**62 + 1), ("d", 2**62 + 2)):
        make(stem, value)
    assert not RecordingComparator.compare("a", "b").identical
    found = RecordingComparator.compare("c", "d").first_difference
    assert (found.a, found.b) == ("4611686018427387905", "4611686018427387906")
    with open_reader("c") as run:
        assert run.debug.query("SELECT * FROM events").rows == []


@pytest.mark.parametrize("value", [-(2**53) - 1, 2**1020 + 1, 2**2000 + 1, 3**20_000], ids=range(4))
def test_an_integer_of_any_size_can_be_read_back(value):
    from_mesa("run", value)
    with open_reader("run") as run:
        assert int(run.playback.get_frame(1).agents[0].states["wei.exact"], 0) == value


@pytest.mark.parametrize("value", [2**53, 1e300, float("inf")])
def test_numbers_that_fit_get_no_second_column(value):
    from_mesa("run", value)
    with open_reader("run") as run:
        agent = run.playback.get_frame(1).agents[0]
    assert (agent.attributes, agent.states) == ({"wei": value}, {})


def test_a_series_that_is_rounded_is_named():
    with record(Walker(), "run", adapter=WalkerAdapter) as walker:
        walker.register_metric("hash", lambda _: 2**63 + 1)
        walker.step()
    assert omissions("run") == ("At step 1: The series 'hash' is rounded to about 16 digits.",)


@pytest.mark.parametrize("goods", [(), ["wei"]])
def test_a_leak_of_one_unit_from_a_huge_total_is_found(goods):
    model = mesa.Model(rng=1)
    rich, poor = mesa.Agent(model), mesa.Agent(model)
    rich.wei, poor.wei = 10**18, 0
    with record(model, "run", adapter=MesaAdapter(model, goods=goods)):
        for paid, received in ((7, 7), (7, 6)):
            rich.wei, poor.wei = rich.wei - paid, poor.wei + received
            model.step()
    with pytest.raises(AssertionError, match=f"Step 2: it went from {10**18} to {10**18 - 1}"):
        assert_unchanged("run", "wei")
