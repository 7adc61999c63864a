"""Hosts that have the usual surface, each with an ordinary oddity."""

from abc import ABC
from enum import Enum
from types import SimpleNamespace as Thing

import pytest

from tests.runs import advance
from vmt_recorder import HostAdapter, PlaybackAgentState, record
from vmt_recorder.run.reader import open_reader

Act = Enum("Act", ["IDLE", "COLLECT", "DANCE"])


class Host:
    """Each step calls `change` with the agents."""

    def __init__(self, agents, change=lambda *_: None, **executor):
        self.executor, self.grid = Thing(agents=agents, **executor), Thing(resources=[])
        self.change, self.steps = change, 0

    def step(self, count=1):
        self.steps += count
        self.change(*self.executor.agents)


@pytest.fixture
def recorded(tmp_path):
    runs = []

    def recorded(host, steps=1, **options):
        with record(host, tmp_path / "run", **options):
            advance(host, steps)
        runs.append(open_reader(tmp_path / "run"))
        return runs[-1]

    yield recorded
    for run in runs:
        run.close()


def walk(*agents):
    for agent in agents:
        agent.x += 1


def test_an_attribute_that_the_first_agent_lacks_is_recorded_for_the_others(recorded):
    agents = {1: Thing(id=1, position=(0, 0)), 2: Thing(id=2, x=1, y=1, utility=4.0, kind="rich")}
    frame = recorded(Host(agents)).playback.get_frame(1)
    assert [(a.x, a.utility, a.kind) for a in frame.agents] == [(0, None, None), (1, 4.0, "rich")]


def test_a_trade_with_no_quantities_is_given_none_and_no_price(recorded):
    trade = Thing(agent1_id=1, agent2_id=2, good_from_agent1="a", good_from_agent2="b")
    agents = [Thing(id=n, x=0, y=0) for n in (1, 2)]
    run = recorded(Host(agents, get_trades_this_step=lambda: [trade]))
    assert (run.debug.trades_at_step(1)[0].quantity_from_agent1, run.debug.price_series()) == (
        None,
        [],
    )


def test_actions_in_any_case_are_ours_and_other_words_become_reasons(recorded):
    decisions = [Thing(action_type=Act.COLLECT), Thing(action_type=Act.DANCE), None]
    agents = [Thing(id=n, x=0, y=0, last_decision=d) for n, d in enumerate(decisions)]
    found = recorded(Host(agents, walk)).debug.decisions_at_step(1)
    assert [(d.decision_type, d.reason, d.source) for d in found] == [
        ("collect", None, "reported"),
        ("move", "DANCE", "reported"),
        ("move", None, "inferred"),
    ]


def test_a_last_action_is_read_like_a_decision(recorded):
    run = recorded(Host([Thing(id=1, x=0, y=0, last_action=Act.IDLE)]))
    assert run.debug.decision(1, 1).decision_type == "idle"
    assert [summary.active for summary in run.debug.step_summaries()] == [0, 0]


def test_options_may_be_any_objects_and_unreadable_ones_cost_only_themselves(recorded, capsys):
    decision = Thing(action_type="idle", options=[Thing(kind="nap", gain=2), {"kind": "run"}])

    def spoil(agent):
        if host.steps > 1:
            decision.options = [Thing(gain="much")]

    host = Host([Thing(id=1, x=0, y=0, last_decision=decision)], spoil)
    run = recorded(host, 3, level="FULL_DEBUG")
    assert [(o.kind, o.gain) for o in run.debug.options_at_step(1, 1)] == [
        ("nap", 2),
        ("run", None),
    ]
    assert (len(run.playback), len(run.debug.agent_history(1))) == (4, 3)
    assert capsys.readouterr().err.count("options are left out") == 1


def test_an_attribute_that_is_text_is_a_state_and_any_other_is_reported_once(recorded, capsys):
    class Adapter(HostAdapter):
        def agents(self):
            return [PlaybackAgentState(1, 0, 0, attributes={"age": 3, "state": "sick", "pals": []})]

    run = recorded(Host([]), 2, adapter=Adapter)
    assert [frame.agents[0].attributes for frame in run.playback] == [{"age": 3}] * 3
    assert capsys.readouterr().err.count("'pals' is neither a number nor text") == 1
    assert run.playback.get_frame(2).agents[0].states == {"state": "sick"}


def test_eating_from_the_store_is_no_withdrawal(recorded):
    def eat(agent):
        agent.home_inventory["fish"] -= 1

    run = recorded(Host([Thing(id=1, x=0, y=0, home_inventory={"fish": 5})], eat))
    assert run.debug.events_at_step(1) == []


def test_steps_taken_several_at_a_time_still_get_their_snapshots(tmp_path):
    with record(Host([]), tmp_path / "run") as host:
        for _ in range(4):
            host.step(70)
    with open_reader(tmp_path / "run") as run:
        assert run.debug.query("SELECT step FROM snapshots").rows == [(0,), (140,), (210,)]


def test_a_host_that_is_reset_is_told_that_the_recording_counts_on(tmp_path, capsys):
    with record(Host([]), tmp_path / "run") as host:
        advance(host, 5).steps = 0
        advance(host, 2)
    assert capsys.readouterr().err.count("went back to 1") == 1


def test_a_hosts_class_does_not_notice_the_recording(recorded):
    register = []

    class Registered(Host, ABC):
        count = 0

        def __init_subclass__(cls):
            register.append(cls)

        def step(self):
            type(self).count += 1

    assert len(recorded(Registered([]), 3).playback) == 4
    assert (Registered.count, register) == (3, [])


def test_the_observer_of_a_container_is_one_too(tmp_path):
    class Shelf(Host, list):
        pass

    shelf = Shelf([])
    shelf.extend("ab")
    with record(shelf, tmp_path / "run") as observer:
        assert (len(observer), observer[1], list(observer)) == (2, "b", ["a", "b"])


def test_agents_that_report_their_decisions_may_share_an_id(recorded):
    agents = [Thing(id=1, x=x, y=0, last_decision=Thing(action_type="move")) for x in (0, 5)]
    found = recorded(Host(agents, walk)).debug.decisions_at_step(1)
    assert [(d.agent_id, d.position) for d in found] == [(1, (1, 0)), (1_000_001, (6, 0))]
