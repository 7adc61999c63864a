import math
import sys

import pytest

import vmt_sim.barter.exchange
from tests.runs import ROOT, advance, run_program, simulation
from vmt_recorder import (
    HostAdapter,
    OptionRecord,
    PlaybackAgentState,
    RecordingError,
    TradeRecord,
    record,
)
from vmt_recorder.hosts.adapter_reader import AdapterReader
from vmt_recorder.hosts.reader import HostReader
from vmt_recorder.integrity.verifying import verify
from vmt_recorder.run.reader import open_reader


class Clock:
    def __init__(self):
        self.time = 0

    def step(self):
        self.time += 1


class ClockAdapter(HostAdapter):
    def agents(self):
        return [PlaybackAgentState(9, 1 / (self.host.time % 3 - 2), 0), PlaybackAgentState(4, 0, 0)]


class TalkativeAdapter(HostAdapter):
    def agents(self):
        return [
            PlaybackAgentState(n, 0, 0, action="collect" if n == 3 else None) for n in (1, 2, 3)
        ]

    def trades(self):
        return [
            TradeRecord(
                0, 2, 1, "hours", "minutes", quantity_from_agent1=1, quantity_from_agent2=60
            )
        ]

    def options(self):
        return {3: [OptionRecord("resource", gain=2.0, verdict="chosen"), OptionRecord("rest")]}


@pytest.mark.parametrize(
    ("host", "message"), [([], r"no method step\(\)"), (Clock, "Build a model")]
)
def test_what_cannot_be_stepped_is_refused_on_attaching(tmp_path, host, message):
    with pytest.raises(RecordingError, match=message), record(host, tmp_path / "run"):
        pass
    assert list(tmp_path.iterdir()) == []


def test_an_adapter_that_fails_at_once_is_refused_before_any_file_is_touched(tmp_path):
    clock = advance(Clock(), 2)
    with (
        pytest.raises(RecordingError, match=r"ClockAdapter failed with ZeroDivisionError"),
        record(clock, tmp_path / "run", adapter=ClockAdapter),
    ):
        pass
    assert list(tmp_path.iterdir()) == []


def test_an_adapter_that_fails_later_is_reported_once_and_costs_only_those_steps(tmp_path, capsys):
    clock = Clock()
    with record(clock, tmp_path / "run", adapter=ClockAdapter(clock)):
        advance(clock, 7)
    assert clock.time == 7
    assert capsys.readouterr().err.count("ZeroDivisionError") == 1
    with open_reader(tmp_path / "run") as run:
        assert [frame.step for frame in run.playback] == [0, 1, 3, 4, 6, 7]
        assert [agent.id for agent in run.playback.get_frame(1).agents] == [4, 9]


def test_what_an_adapter_tells_is_reported_and_the_rest_is_inferred(tmp_path):
    with record(Clock(), tmp_path / "run", adapter=TalkativeAdapter, level="FULL_DEBUG") as clock:
        advance(clock, 2)
    with open_reader(tmp_path / "run") as run:
        decisions = run.debug.decisions_at_step(2)
        assert [
            (d.decision_type, d.source, d.trade_partner_id, d.trade_goods) for d in decisions
        ] == [
            ("trade", "inferred", 2, ("minutes", "hours")),
            ("trade", "inferred", 1, ("hours", "minutes")),
            ("collect", "reported", None, None),
        ]
        assert [option.kind for option in run.debug.options_at_step(2, 3)] == ["resource", "rest"]
        assert [summary.price for summary in run.debug.step_summaries(2, 2)] == [pytest.approx(60)]


@pytest.mark.parametrize("level", ["FULL_DEBUG", "TRACE"])
def test_only_trace_wraps_the_hosts_functions_and_it_puts_them_back(tmp_path, monkeypatch, level):
    barter, callers = vmt_sim.barter.exchange, set()
    decide = barter.make_agent_decision

    def watched(*arguments):
        callers.add(sys._getframe(1).f_globals["__name__"].partition(".")[0])
        return decide(*arguments)

    monkeypatch.setattr(barter, "make_agent_decision", watched)
    with record(simulation("sparse"), tmp_path / "run", level=level) as sim:
        sim.step()
    assert callers == {"vmt_recorder" if level == "TRACE" else "vmt_sim"}
    assert barter.make_agent_decision is watched


def test_a_traced_call_has_its_arguments_result_and_duration(tmp_path):
    with record(simulation("edgeworth"), tmp_path / "run", level="TRACE") as sim:
        advance(sim, 15)
    with open_reader(tmp_path / "run") as run:
        calls = run.debug.calls_at_step(15, agent_id=1)
        names = run.debug.query("SELECT DISTINCT function_name FROM calls ORDER BY 1").rows
    decided = next(call for call in calls if call.function_name == "make_agent_decision")
    assert names == [("evaluate_trade",), ("make_agent_decision",)]
    assert decided.arguments[0] == "<Agent 1>"
    assert decided.result["reason"] == sim.agents[1].last_decision.reason
    assert decided.duration_ns > 0


@pytest.mark.system
def test_the_example_records_a_town_with_its_reasons_and_its_gini(tmp_path):
    assert run_program("python", ROOT / "examples/own_simulation.py", cwd=tmp_path).returncode == 0
    with open_reader(tmp_path / "sim_runs/town") as run:
        coins = [agent.carrying_inventory["coins"] for agent in run.playback.get_frame(200).agents]
        mean_gap = sum(abs(a - b) for a in coins for b in coins) / len(coins) ** 2
        assert run.debug.metric_series("gini")[-1] == (200, pytest.approx(mean_gap / (2 * 5)))
        assert run.debug.decision(200, 7).source == "reported"


def test_an_adapter_may_use_any_private_name(tmp_path):
    names = {*vars(HostReader), *vars(AdapterReader), *vars(AdapterReader(ClockAdapter(None)))}

    class Crowded(TalkativeAdapter):
        def __init__(self, host):
            super().__init__(host)
            for name in names:
                setattr(self, f"_{name.strip('_')}", "mine")

    with record(Clock(), tmp_path / "run", adapter=Crowded, level="FULL_DEBUG") as clock:
        advance(clock, 2)
    with open_reader(tmp_path / "run") as run:
        assert (len(run.playback), len(run.debug.options_at_step(2, 3)), run.omissions) == (
            3,
            2,
            (),
        )


def test_agents_that_share_an_id_are_all_recorded(tmp_path):
    class Twins(HostAdapter):
        def agents(self):
            return [PlaybackAgentState(n, x, 0) for x, n in enumerate((7, 7, 1_000_007, 7))]

    with record(Clock(), tmp_path / "run", adapter=Twins) as clock:
        advance(clock, 2)
    with open_reader(tmp_path / "run") as run:
        assert {d.agent_id: d.position[0] for d in run.debug.decisions_at_step(2)} == {
            7: 0,
            2_000_007: 1,
            1_000_007: 2,
            3_000_007: 3,
        }
        assert run.omissions[0].startswith("At steps 0 to 2: Agents have the same id")
    assert verify(tmp_path / "run").problems == []


@pytest.mark.parametrize(
    ("huge", "kept"), [(2**53 + 1, 2.0**53), (10**19, 1e19), (-(10**400), -math.inf)]
)
def test_a_huge_number_is_kept_as_the_nearest_float_and_costs_nothing_else(tmp_path, huge, kept):
    class Rich(HostAdapter):
        def agents(self):
            return [PlaybackAgentState(n, 0, 0, {"tokens": huge}, utility=huge) for n in (1, 2)]

        def trades(self):
            return [TradeRecord(0, 1, 2, "tokens", "cow", huge, huge, 1, 2, huge, 1)]

    with record(Clock(), tmp_path / "run", adapter=Rich) as clock:
        clock.register_metric("debt", lambda _: huge)
        advance(clock, 3)
    with open_reader(tmp_path / "run") as run:
        assert [trade.quantity_from_agent1 for trade in run.debug.trades()] == [kept] * 3
        assert run.debug.decision(3, 2).carrying_inventory == {"tokens": kept}
        assert run.debug.metric_series("debt")[-1] == (3, kept)
        assert run.omissions == (
            "At steps 1 to 3: The series 'debt' is rounded to about 16 digits.",
        )
    assert verify(tmp_path / "run").problems == []
