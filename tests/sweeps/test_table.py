"""Each column of a sweep's table, for models that collect and stop in different ways."""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import mesa
import numpy as np
import pytest

from tests.runs import simulation
from tests.scripted_economy import Script, ScriptAdapter, sale
from tests.sweeps.simulations import Swaps, SwapsAdapter, table_in
from vmt_recorder import MesaAdapter, TradeRecord, run_sweep


class Savers(mesa.Model):
    """Three agents start with 0, 1 and 2, and each saves 10 a step: a total of 3 + 30 a step."""

    def __init__(self, seed, collect="", stop=(None, None), die_at=None, names=("total",)):
        super().__init__(rng=seed)
        self.collect, self.stop, self.die_at = collect, stop, die_at
        for wealth in range(3):
            mesa.Agent(self).wealth = wealth
        self.datacollector = mesa.DataCollector(dict.fromkeys(names, total))
        self.finish_step("init")

    def step(self):
        if "top" in self.collect:
            self.datacollector.collect(self)
        for agent in list(self.agents):
            agent.wealth += 10
            if self.steps == self.die_at:
                agent.remove()
        self.finish_step("bottom", *["third"] * (self.steps % 3 == 0))

    def finish_step(self, *moments):
        if self.collect in moments:
            self.datacollector.collect(self)
        if self.steps == self.stop[0]:
            if self.stop[1] is StopIteration:
                raise StopIteration
            self.running = self.stop[1]


def total(model):
    return sum(model.agents.get("wealth"))


@pytest.fixture
def row(tmp_path):
    """Sweeps one run, and gives its measures after checking that the table has the same."""

    def row(factory, **options):
        with ThreadPoolExecutor(1) as executor:
            how = {"steps": 5, "seeds": [1], "executor": executor} | options
            (run,) = run_sweep(factory, tmp_path, **how).runs
        (cells,) = table_in(tmp_path)
        assert {name: cells[name] for name in run.measures} == {
            name: "" if value is None else str(value) for name, value in run.measures.items()
        }
        assert (cells["seed"], cells["file"], cells["error"]) == (
            "1",
            run.file.name,
            run.error or "",
        )
        return run.measures

    return row


@pytest.mark.parametrize(
    ("collect", "last"), [("bottom", 153), ("top", 123), ("init", 3), ("third", 93), ("", None)]
)
def test_a_series_gives_the_last_value_that_was_collected(row, collect, last):
    assert row(partial(Savers, collect=collect)).get("total") == last


@pytest.mark.parametrize("falsy", [False, np.False_, 0, np.int64(0), 0.0, None, []])
def test_a_mesa_model_stops_at_any_falsy_running(row, falsy):
    measures = row(partial(Savers, collect="bottom", stop=(2, falsy)))
    assert (measures["last_step"], measures["total"]) == (2, 63)


@pytest.mark.parametrize(("running", "last_step"), [(np.False_, 0), (0, 5), ([], 5)])
def test_another_kind_of_model_stops_only_at_a_boolean(row, running, last_step):
    kind = type("Machines", (Swaps,), {"running": running})
    assert row(kind, adapter=SwapsAdapter)["last_step"] == last_step


def test_a_model_that_is_over_before_its_first_step_is_measured_as_it_stands(row):
    adapter = partial(MesaAdapter, utility=lambda agent: agent.wealth, trades=lambda _: ())
    model = partial(Savers, collect="init", stop=(0, False))
    known = row(model, adapter=adapter, metrics={"twice": lambda m: 2 * total(m)})
    assert {name: value for name, value in known.items() if value is not None} == {
        "last_step": 0,
        "final_agents": 3,
        "welfare": 1,
        "welfare_gain": 0,
        "trades": 0,
        "total": 3,
        "twice": 6,
    }


def test_a_run_that_raises_says_only_where_it_ended(row):
    measures = row(partial(Savers, collect="bottom", stop=(3, StopIteration)))
    assert measures == {"last_step": 2, "final_agents": 3}


def test_when_all_agents_die_their_welfare_is_unknown(row):
    adapter = partial(MesaAdapter, utility=lambda agent: agent.wealth)
    metrics = {"poorest": lambda model: min(model.agents.get("wealth"))}
    measures = row(partial(Savers, collect="bottom", die_at=4), adapter=adapter, metrics=metrics)
    assert {name: value for name, value in measures.items() if value is not None} == {
        "last_step": 5,
        "final_agents": 0,
        "total": 0,
    }
    assert measures["poorest"] is None


def test_a_fault_and_a_lull_have_their_own_columns(row):
    economy, last_trade = simulation("edgeworth"), None
    for step in range(1, 71):
        economy.step()
        last_trade = step if economy.executor.get_trades_this_step() else last_trade
    columns = ("freeze", "freeze_step", "lull", "lull_step")
    settled = row(lambda seed: simulation("edgeworth"), steps=70)
    assert [settled[name] for name in columns] == [None, None, "gains_exhausted", last_trade + 1]
    stuck = row(partial(Swaps, stuck_seed=1), adapter=SwapsAdapter, steps=70, force=True)
    assert [stuck[name] for name in columns] == ["stuck", 1, None, None]


def test_every_metric_has_a_column_with_its_last_value(row):
    cases = {
        "float32": (lambda model: np.float32(model.steps / 2), 2.5),
        "int64": (lambda model: np.int64(model.steps), 5),
        "bool": (lambda model: np.int64(model.steps) > 4, 1),
        "sometimes": (lambda model: model.steps if model.steps < 4 else None, 3),
        "never": (lambda model: None, None),
        "nan": (lambda model: math.nan if model.steps == 5 else 1, None),
        "infinite": (lambda model: math.inf, math.inf),
        "text": (lambda model: "rich", None),
        "recovers": (lambda model: 6 / (model.steps - 2), 2),
        "total": (lambda model: None, None),
    }
    metrics = {name: metric for name, (metric, _) in cases.items()}
    measures = row(partial(Savers, collect="bottom"), metrics=metrics)
    assert {name: measures[name] for name in cases} == {n: last for n, (_, last) in cases.items()}


def test_a_series_named_like_a_column_gets_a_prefix_and_unreported_trades_stay_empty(row):
    names = ("trades", "seed", "file", "error", "welfare")
    measures = row(partial(Savers, collect="bottom", names=names))
    assert [measures[f"series.{name}"] for name in names] == [153] * 5
    assert [measures[name] for name in ("trades", "welfare", "mean_price")] == [None] * 3


@pytest.mark.parametrize("level", ["SUMMARY", "ECONOMIC"])
def test_all_trades_are_counted_and_each_market_has_its_own_mean_price(row, level):
    class WithWood(SwapsAdapter):
        def trades(self):
            step = self.host.steps
            if step in (1, 2):
                yield TradeRecord(step, 0, 1, "apples", "fish", 0, 1, 0, 1, 1, 4**step)
            if step > 1:
                yield from [TradeRecord(step, 0, 1, "wood", "fish", 0, 1, 0, 1, 1, 1)] * 3

    measures = row(Swaps, adapter=WithWood, level=level)
    prices = measures["mean_price"], measures["final_price"]
    assert (measures["trades"], prices) == (2 + 4 * 3, ((4 + 16) / 2, 16))
    assert (measures["mean_price.apples"], measures["final_price.wood"]) == (10, 1)


def test_a_sweeps_series_keep_the_prices_of_two_markets_apart(tmp_path):
    frames = [[], [sale(0, 1, "bread", 3, 6)], [sale(0, 1, "labour", 2, 100)]]
    with ThreadPoolExecutor(1) as executor:
        how = {"steps": 2, "seeds": [1], "executor": executor, "adapter": ScriptAdapter}
        table = run_sweep(lambda seed: Script(frames, {}, 2), tmp_path, **how).series()
    prices = table[table.name.str.startswith("price")]
    assert prices[["name", "step", "value"]].values.tolist() == [
        ["price.bread", 1, 2],
        ["price.labour", 2, 50],
    ]
