import typing

import pytest

from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.records import (
    DecisionRecord,
    EventRecord,
    OptionRecord,
    RecordingLevel,
    TradeRecord,
)
from vmt_recorder.run.explanation import (
    amount,
    decision_seen_in,
    describe_trade,
    explain_decision,
    explain_missing,
    number,
    rank_options,
    trade_gains,
)
from vmt_sim.world.decision import Reason, Verdict

TRADE = TradeRecord(5, 12, 30, "apples", "fish", 8.0, 8.5, 4.0, 6.0, 3, 2)


def decision(kind, **fields):
    return DecisionRecord(5, 12, (1, 2), {}, {}, 8.5, kind, **fields)


def test_each_side_of_a_trade_is_told_what_it_gave_first():
    assert describe_trade(TRADE, 12) == "Traded 3 apples for 2 fish with agent 30."
    assert describe_trade(TRADE, 30) == "Traded 2 fish for 3 apples with agent 12."
    assert trade_gains(TRADE) == (0.5, 2.0)


def test_a_decision_uses_only_its_own_agents_trades_and_events():
    events = [
        EventRecord(5, 7, "collect", good="fish", quantity=4),
        EventRecord(5, 12, "collect", good="apples", quantity=1),
    ]
    others = [TradeRecord(5, 1, 2, "apples", "fish")]
    told = explain_decision(decision("collect"), trades=others, events=events)
    assert told.what == "Collected 1 apple."


@pytest.mark.parametrize("reason", typing.get_args(Reason))
def test_every_reason_of_the_bundled_economy_has_a_sentence(reason):
    why = explain_decision(decision("idle", reason=reason, trade_partner_id=3)).why
    assert len(why.split()) > 4
    assert "{" not in why


@pytest.mark.parametrize("verdict", typing.get_args(Verdict))
def test_every_verdict_of_the_bundled_economy_has_words(verdict):
    [weighed] = rank_options([OptionRecord("resource", verdict=verdict)])
    assert weighed.verdict[0].isupper()


def test_another_hosts_reason_is_quoted_and_none_is_not_made_up():
    quoted = explain_decision(decision("move", reason="seeking {x} near_by"))
    inferred = explain_decision(decision("move", source="inferred"))
    assert quoted.why == "Seeking {x} near_by."
    assert (inferred.what, inferred.why, inferred.inferred) == ("Moved to (1, 2).", None, True)


def test_an_agent_with_nothing_to_do_says_what_stood_in_its_way():
    options = [
        OptionRecord("resource", good="fish", verdict="cannot_harvest"),
        OptionRecord("partner", partner_id=4, verdict="no_gain"),
    ]
    why = explain_decision(decision("idle", reason="nothing_worthwhile"), options=options).why
    assert why.endswith("it cannot harvest fish; no swap with agent 4 helps both.")


def test_options_are_ranked_and_each_loser_says_why_it_lost():
    far = OptionRecord("partner", 9, 9, None, 4, 3.0, 12, 0.5, "lower_value")
    small = OptionRecord("resource", 1, 1, "fish", None, 0.4, 1, 0.3, "lower_value")
    best = OptionRecord("resource", 2, 3, "apples", None, 1.0, 2, 0.7, "chosen")
    assert [(o.title, o.verdict, o.chosen) for o in rank_options([small, far, best])] == [
        ("Collect apples at (2, 3)", "Chosen: the highest value", True),
        ("Trade with agent 4", "A larger gain, but too far away", False),
        ("Collect fish at (1, 1)", "A smaller gain", False),
    ]


def test_what_is_missing_names_the_level_that_would_hold_it():
    assert "FULL_DEBUG" in explain_missing("options", RecordingLevel.ECONOMIC)
    assert "ECONOMIC" in explain_missing("decisions", None)
    assert explain_missing("options", RecordingLevel.TRACE) is None


def test_a_frame_alone_tells_what_was_done_but_not_why():
    agent = PlaybackAgentState(1, 0, 0, action="pair", partner_id=9)
    told = explain_decision(decision_seen_in(agent, 3))
    assert (told.what, told.why) == ("Paired with agent 9.", None)
    assert decision_seen_in(PlaybackAgentState(1, 0, 0), 0) is None


def test_numbers_and_amounts_read_naturally():
    values = [3.0, 8.414, -0.004, 12345.6, float("nan"), float("-inf"), None]
    assert [number(v) for v in values] == ["3", "8.41", "−0.004", "12,346", "NaN", "−∞", "–"]
    goods = ["apples", "berries", "grass", "fish"]
    assert [amount(1, good) for good in goods] == ["1 apple", "1 berry", "1 grass", "1 fish"]


def test_an_agent_that_is_stuck_is_not_said_to_have_chosen_to_stand():
    stuck = decision("idle", target_position=(4, 2), target_resource="fish", intent="forage")
    assert "Meant to reach fish at (4, 2), but did not move." in str(explain_decision(stuck))
