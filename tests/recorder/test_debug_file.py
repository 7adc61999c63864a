import math
import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import replace

import msgpack
import numpy as np
import pytest

from tests.runs import advance, debug_of, exactly, record_scenario, simulation
from vmt_recorder import (
    DebugRecorder,
    DecisionRecord,
    OptionRecord,
    PartnershipRecord,
    RecordingError,
    RecordingLevel,
    SimulationObserver,
    SimulationRecording,
    TradeRecord,
    record,
)

COLUMNS = {
    "metadata": "key, value",
    "snapshots": "step, data, timestamp",
    "decisions": """id, step, agent_id, position_x, position_y, carrying_inventory, home_inventory,
        current_utility, decision_type, target_x, target_y, target_resource, trade_partner_id,
        trade_give, trade_receive, expected_utility, utility_gain, alternatives_considered""",
    "trades": """id, step, agent1_id, agent2_id, good_from_agent1, good_from_agent2,
        agent1_utility_before, agent1_utility_after, agent2_utility_before, agent2_utility_after""",
}
DECISION = DecisionRecord(
    3,
    2**62 + 1,
    (1, 2.5),
    {"fish": 2},
    {},
    1.5,
    "trade",
    (4, 4),
    "fish",
    -9,
    ("a", "b"),
    2.0,
    0.5,
    7,
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.vmtrec"


@pytest.fixture
def recording(recorded_pair):
    with SimulationRecording.load(debug_of(recorded_pair)) as opened:
        yield opened


@pytest.fixture
def plain_sql(recorded_pair):
    with closing(sqlite3.connect(debug_of(recorded_pair))) as connection:
        yield connection


@pytest.mark.parametrize("table", COLUMNS)
def test_any_sqlite_tool_can_select_the_documented_columns(plain_sql, table):
    assert plain_sql.execute(f"SELECT {COLUMNS[table]} FROM {table}").fetchall()


def test_plain_sql_sees_one_decision_an_agent_and_step_with_json_inventories(plain_sql):
    sim = advance(simulation("gains-from-trade"), 200)
    counts = plain_sql.execute("SELECT count(*), count(DISTINCT id) FROM decisions").fetchone()
    fish = "SELECT sum(json_extract(home_inventory, '$.fish')) FROM decisions WHERE step = 200"
    (data,) = plain_sql.execute("SELECT data FROM snapshots WHERE step = 200").fetchone()
    assert counts == (200 * len(sim.agents),) * 2
    assert plain_sql.execute(fish).fetchone()[0] == sum(
        a.home_inventory["fish"] for a in sim.agents
    )
    assert msgpack.unpackb(data)["agents"]["x"] == [agent.x for agent in sim.agents]
    assert dict(plain_sql.execute("SELECT key, value FROM metadata"))["seed"] == str(
        sim.config.seed
    )


@pytest.mark.parametrize("where", ["step = 9", "agent_id = 3", "step = 9 AND agent_id = 3"])
@pytest.mark.parametrize("view", ["decisions", "options"])
def test_a_filter_on_step_or_agent_does_not_scan_every_row(plain_sql, view, where):
    plan = [
        row[3]
        for row in plain_sql.execute(f"EXPLAIN QUERY PLAN SELECT * FROM {view} WHERE {where}")
    ]
    assert {line for line in plan if line.startswith("SCAN")} <= {"SCAN s"}


def test_an_agents_history_leads_to_its_last_trade_and_its_utility(recording):
    trades = [trade for step in range(201) for trade in recording.trades_at_step(step)]
    agent = trades[0].agent1_id
    history = recording.agent_history(agent_id=agent)
    own = [trade for trade in trades if agent in (trade.agent1_id, trade.agent2_id)]
    assert [decision.step for decision in history] == list(range(1, 201))
    assert [d.step for d in history if d.decision_type == "trade"] == [t.step for t in own]
    assert history[own[0].step - 1].trade_goods == (
        own[0].good_from_agent1,
        own[0].good_from_agent2,
    )
    assert recording.agent_utility_series(agent_id=agent) == [
        (d.step, d.current_utility) for d in history
    ]


def test_decisions_options_and_events_are_what_the_simulation_did(recording):
    sim, kinds = simulation("gains-from-trade"), Counter()
    for step in range(1, 201):
        before = {a.id: (a.utility, a.partner_id, dict(a.home_inventory)) for a in sim.agents}
        sim.step()
        events = recording.events_at_step(step)
        kinds.update(event.kind for event in events)
        for agent, stored in zip(sim.agents, recording.decisions_at_step(step), strict=True):
            told = agent.last_decision
            assert (stored.decision_type, stored.intent, stored.reason, stored.source) == (
                told.action_type,
                told.intent,
                told.reason,
                "reported",
            )
            assert (stored.target_position, stored.trade_partner_id) == (
                told.target_position,
                told.partner_id,
            )
            assert stored.expected_utility == told.expected_utility
            assert stored.utility_gain == agent.utility - before[agent.id][0]
            own = {(e.kind, e.good): e.quantity for e in events if e.agent_id == agent.id}
            assert (told.action_type == "collect") == (
                own.get(("collect", told.target_resource)) == 1
            )
            for good, units in agent.home_inventory.items() if told.action_type != "trade" else ():
                assert own.get(("deposit", good), 0) == units - before[agent.id][2][good]
            if step % 20 == 0:
                assert recording.options_at_step(step, agent.id) == list(told.options)
        paired = {
            (a.id, a.partner_id)
            for a in sim.agents
            if a.partner_id not in (None, before[a.id][1]) and a.id < a.partner_id
        }
        found = recording.partnerships_at_step(step)
        assert {(p.agent1_id, p.agent2_id) for p in found if p.action == "pair"} == paired
    assert set(kinds) == {"collect", "deposit", "pair", "unpair"}


def test_the_nearest_snapshot_and_the_phases_are_found(recording):
    assert [recording.snapshot_at_step(s).step for s in (-5, 24, 25, 26, 999)] == [0, 0, 0, 50, 200]
    assert [(step, phase.trade) for step, phase in recording.phases()] == [(0, False), (150, True)]


def test_steps_and_agents_that_are_not_there_give_nothing(recording):
    assert recording.decisions_at_step(10**30) == recording.agent_history(10**30) == []
    assert recording.decision(0, 1) is None
    assert recording.decision(np.int64(1), np.int64(1)).agent_id == 1


@pytest.mark.parametrize(
    ("level", "snapshots", "held"),
    [
        ("SUMMARY", [], (False, False, False)),
        ("ECONOMIC", [0, 100], (True, False, False)),
        ("FULL_DEBUG", [0, 50, 100], (True, True, False)),
        ("TRACE", list(range(0, 101, 10)), (True, True, True)),
    ],
)
def test_each_level_holds_what_it_promises_and_no_more(path, level, snapshots, held):
    record_scenario("sparse", path, steps=100, level=level)
    with SimulationRecording.load(path) as found:
        parts = found.decisions_at_step(5), found.options_at_step(5, 0), found.calls_at_step(5)
        assert tuple(map(bool, parts)) == held
        assert [row[0] for row in found.query("SELECT step FROM snapshots").rows] == snapshots
        assert [summary.step for summary in found.step_summaries()] == list(range(101))
        assert found.level == RecordingLevel[level]


def test_records_given_by_hand_read_back_equal(path):
    trade = TradeRecord(3, 1, 2, "a", "b", 1.0, 2.0, 3.0, 4.0)
    odd = replace(DECISION, agent_id=1, carrying_inventory={'"é': math.nan, "x": math.inf})
    options = [OptionRecord("partner", 1, 2, None, 2**62 + 1, 0.5, 3, 0.25, "chosen")]
    sim = simulation()
    with DebugRecorder(path, RecordingLevel.TRACE) as recorder:
        recorder.record_metadata({"seed": 2**70, "scenario_name": "12"})
        recorder.record_decisions_batch(3, [DECISION, odd])
        recorder.record_decision(1, replace(DECISION, step=1, current_utility=np.float32(1.5)))
        recorder.record_trade(3, trade)
        recorder.record_partnership(3, PartnershipRecord(3, 2, 1, "pair"))
        recorder.record_evaluated_options(3, 1, options)
        recorder.record_function_call(3, "choose", (1, {"k": np.int64(2)}), None)
        recorder.record_snapshot(3, sim.executor.agents, sim.grid.resources)
        recorder.record_summary_stats(3, 2, 1, 1.5)
    with SimulationRecording.load(path) as found:
        assert exactly(found.decisions_at_step(3)) == exactly([DECISION, odd])
        assert found.agent_history(DECISION.agent_id) == [replace(DECISION, step=1), DECISION]
        assert found.trades_at_step(3) == [trade]
        assert found.partnerships_at_step(3) == [PartnershipRecord(3, 2, 1, "pair")]
        assert found.options_at_step(3, 1) == options
        assert found.calls_at_step(3)[0].arguments == [1, {"k": 2}]
        assert [a.utility for a in found.snapshot_at_step(3).agents] == [
            a.utility for a in sim.agents
        ]
        assert [summary.agent_count for summary in found.step_summaries()] == [None, 2]
        assert found.get_metadata() == {
            "seed": 2**70,
            "scenario_name": "12",
            "recording_level": "TRACE",
        }


@pytest.mark.parametrize(
    "reason", ["at (3, -4.50)", "100% of 1 2 3 4 007 %s", "50%", "%d", "'; --"]
)
def test_a_reason_reads_back_as_it_was_given(path, reason):
    with DebugRecorder(path) as recorder:
        recorder.record_decision(3, replace(DECISION, reason=reason))
    with SimulationRecording.load(path) as found:
        assert found.decisions_at_step(3)[0].reason == reason


def test_reasons_that_differ_only_in_their_numbers_are_stored_once(path):
    with DebugRecorder(path) as recorder:
        for step in range(20):
            recorder.record_decision(step, replace(DECISION, reason=f"going to ({step}, 1)"))
    with SimulationRecording.load(path) as found:
        assert found.query("SELECT count(*) FROM choices").rows == [(1,)]


def test_a_record_that_cannot_be_stored_is_refused_and_costs_no_other(path):
    with DebugRecorder(path) as recorder:
        recorder.record_decision(3, DECISION)
        for bad in (
            {"trade_partner_id": 2**64},
            {"agent_id": 2**64},
            {"intent": [1]},
            {"carrying_inventory": {"a": "b"}},
        ):
            with pytest.raises(RecordingError, match="cannot store"):
                recorder.record_decision(4, replace(DECISION, **bad))
    with SimulationRecording.load(path) as found:
        assert found.agent_history(DECISION.agent_id) == [DECISION]


def test_a_reader_that_holds_the_file_costs_the_writer_no_step(path):
    sim = simulation()
    with DebugRecorder(path) as recorder, closing(sqlite3.connect(path)) as reader:
        observer = SimulationObserver(sim, recorder)
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM steps").fetchall()
        advance(sim, 5)
        recorder.flush()
        assert reader.execute("SELECT max(step) FROM steps").fetchone() == (0,)
        reader.rollback()
        advance(sim, 5)
        observer.recording_close()
        assert reader.execute("SELECT count(*) FROM decisions").fetchone() == (
            10 * len(sim.agents),
        )


def test_an_agent_that_leaves_and_returns_has_one_history(path):
    sim = simulation("sparse")
    with record(sim, path):
        advance(sim, 2)
        away = sim.agents.pop()
        advance(sim, 2)
        sim.agents.append(away)
        advance(sim, 2)
    with SimulationRecording.load(path) as found:
        assert [decision.step for decision in found.agent_history(away.id)] == [1, 2, 5, 6]
        rows = found.query("SELECT step, kind FROM events WHERE kind IN ('birth', 'death')").rows
        assert rows == [(3, "death"), (5, "birth")]


@pytest.mark.parametrize(
    ("change", "message"),
    [("application_id = 7", "not a VMT recording"), ("user_version = 2", "format version 2")],
)
def test_a_foreign_or_newer_database_is_refused(path, change, message):
    DebugRecorder(path).close()
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(f"PRAGMA {change}")
    with pytest.raises(RecordingError, match=message):
        SimulationRecording.load(path)


def test_a_table_that_the_file_lacks_reads_as_empty(path):
    record_scenario("sparse", path, steps=3)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("DROP TABLE metrics; DROP TABLE option_rows; DROP VIEW events")
    with SimulationRecording.load(path) as found:
        assert found.metric_names() == found.options_at_step(1, 0) == found.events_at_step(1) == []
        assert found.decision(1, 0).step == 1
