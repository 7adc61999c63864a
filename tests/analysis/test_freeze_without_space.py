import pytest

import vmt_playback as vmt
from tests.scripted_economy import record_script, sale
from vmt_recorder.analysis import analyze_freeze, find_freezes

Agent = vmt.PlaybackAgentState


@pytest.fixture
def stem(tmp_path):
    return tmp_path / "run"


def faults(stem):
    return [(each.kind, each.first_step) for each in find_freezes(stem) if each.is_fault]


@pytest.mark.parametrize(
    ("firm_at", "worker_at", "metadata", "is_stuck"),
    [
        ((), (), {}, False),
        ((0, 0), (1, 0), {"laid_out": True}, False),
        ((), (1, 0), {}, False),
        ((0, 0), (), {}, False),
        ((0, 0), (1, 0), {}, True),
    ],
)
def test_only_an_agent_that_could_walk_to_its_partner_is_stuck(
    stem, firm_at, worker_at, metadata, is_stuck
):
    frames = [
        [Agent(0, *firm_at), Agent(1, *worker_at, partner_id=0, attributes={"pay": day})]
        for day in range(30)
    ]
    assert faults(record_script(stem, frames, **metadata)) == [("stuck", 1)] * is_stuck


def test_movement_is_not_checked_where_there_is_no_space(stem):
    record_script(stem, [[Agent(0, attributes={"pay": day})] for day in range(5)])
    analysis = analyze_freeze(stem, 1, 4)
    assert (analysis.movement.stalled, analysis.affected_agents) == (None, ())


@pytest.mark.parametrize("is_paid", [True, False])
def test_changing_jobs_is_a_fault_only_if_no_wage_is_ever_paid(stem, is_paid):
    wage = [vmt.TransferRecord(0, 0, 1, "cash", 1, "wage")] * is_paid
    frames = [[Agent(0), Agent(1, partner_id=0), *wage], [Agent(0), Agent(1)]] * 10
    kinds = [kind for kind, _ in faults(record_script(stem, frames))]
    assert kinds == ([] if is_paid else ["pairing_without_trade"])


@pytest.mark.parametrize(("lull", "expected"), [(30, []), (200, [("idle", 201)])])
def test_a_market_that_stops_with_gains_left_is_a_fault_and_a_lull_is_not(stem, lull, expected):
    orders = [vmt.OrderRecord(0, "tea", "buy", 9), vmt.OrderRecord(1, "tea", "sell", 2)]
    frames = [[*orders, sale(1, 0, "tea", 1, 5)]] * 201 + [orders] * lull
    assert faults(record_script(stem, frames)) == expected


def test_agents_that_never_change_are_reported_with_the_values_that_do(stem):
    frames = [[{"treasury": day, "mood": f"day {day}", "rate": 2}] for day in range(30)]
    [finding] = find_freezes(record_script(stem, frames))
    assert finding.summary == "the agents and their world do not change"
    assert finding.evidence[1].endswith(": mood and treasury.")
