import typing

import pytest

from tests.recorder.scarce_wine import record_scarce_wine
from tests.runs import ROOT, debug_of, playback_of, record_scenario
from vmt_recorder import HostAdapter, OptionRecord, PlaybackAgentState, TradeRecord, record
from vmt_recorder.accounts import old_wording as first_release
from vmt_recorder.accounts.account import read_account
from vmt_recorder.accounts.sentences import describe_trade, trade_gains
from vmt_recorder.run.reader import open_reader
from vmt_recorder.wording import format_number, format_quantity
from vmt_sim.world.decision import Reason, Verdict
from vmt_sim.world.wording import WORDING


class Clock:
    now = 0

    def step(self):
        self.now += 1


@pytest.fixture
def told(tmp_path):
    """Agent 1's account of one step, in which it comes to have the `fields`."""

    def tell(*, reason=None, trades=(), options=(), wording=None, level="FULL_DEBUG", **fields):
        class Adapter(HostAdapter):
            def agents(self):
                start = {"id": 1, "x": 0, "y": 0, "utility": 10, "carrying_inventory": {"tea": 9}}
                own = PlaybackAgentState(**start | (fields if self.host.now else {}))
                return [own, PlaybackAgentState(2, 5, 5, label="Bea")]

        Adapter.reasons, Adapter.options = lambda _: {1: reason}, lambda _: {1: options}
        Adapter.trades, Adapter.metadata = lambda _: trades, lambda _: {"wording": wording}
        stem = tmp_path / "run"
        with record(Clock(), stem, adapter=Adapter, level=level, mode="overwrite") as clock:
            clock.step()
        with open_reader(stem) as run:
            return read_account(run, 1, 1)

    return tell


def test_each_side_of_a_trade_is_told_what_it_gave_first():
    trade = TradeRecord(5, 12, 30, "apples", "fish", 8.0, 8.5, 4.0, 6.0, 3, 2)
    assert describe_trade(trade, 12) == "Traded 3 apples for 2 fish with agent 30."
    assert describe_trade(trade, 30) == "Traded 2 fish for 3 apples with agent 12."
    assert describe_trade(trade) == "Agent 12 gave 3 apples to agent 30 for 2 fish."
    assert trade_gains(trade) == (0.5, 2.0)


def test_the_bundled_economy_has_words_for_each_of_its_codes():
    assert WORDING["reasons"].keys() >= set(typing.get_args(Reason))
    assert WORDING["verdicts"].keys() >= set(typing.get_args(Verdict)) - {"chosen", "lower_value"}


def test_a_file_with_no_wording_of_its_own_still_names_the_limit(tmp_path):
    with open_reader(record_scarce_wine(tmp_path / "run", decision_wording=None)) as run:
        assert "wording" not in run.metadata
        account = read_account(run, 10, 0)
    assert account.what == "Parted from Bob."
    for text in (account.why, account.options[0].verdict):
        assert "3 units a side" in text
        assert "4 bread for 1 wine" in text


def test_a_recording_of_the_first_release_has_its_reasons_worded():
    with open_reader(ROOT / "tests/promises/version_1/pair") as run:
        assert "no other option was worth more" in read_account(run, 1, 0).why


@pytest.mark.parametrize(
    "reason", [key for key in first_release.FORMAT_1_0_WORDING["reasons"] if "/" not in key]
)
def test_a_released_code_has_a_sentence_whichever_simulation_gives_it(told, reason):
    why = told(reason=reason).why
    assert len(why.split()) > 4
    assert "$" not in why


def test_a_simulations_own_sentence_is_the_first_whose_facts_are_known(told):
    wording = {"reasons": {"shy": ["Only $limit.", "$agent owes $partner $$5."]}}
    assert told(reason="shy", partner_id=2, wording=wording).why == "Agent 1 owes Bea $5."
    assert told(reason="best_resource", wording=wording).why == "Best resource."


@pytest.mark.parametrize(
    "sentences",
    ["{agent.__class__} {0:999999999} ${agent.x}", "$say $_run", "$agent" * 99_999, 7, [[], None]],
    ids=["format", "attributes", "huge", "number", "nested"],
)
def test_a_strangers_wording_can_only_name_facts(told, sentences):
    why = told(reason="odd", wording={"reasons": {"odd": sentences}}).why
    assert why in ("Odd.", f"{sentences}.") or set(why.lower()) <= set("agent 1.")
    assert len(why) < 1000


@pytest.mark.parametrize("wording", ["text", ["reasons"], {"reasons": 3}])
def test_wording_of_the_wrong_shape_leaves_reasons_quoted(told, wording):
    assert told(reason="too_far", wording=wording).why == "Too far."


def test_another_hosts_reason_is_quoted_and_none_is_not_made_up(told):
    assert told(reason="seeking {x} near_by").why == "Seeking {x} near_by."
    moved = told(x=1, y=2)
    assert (moved.what, moved.why, moved.inferred) == ("Moved to (1, 2).", None, True)


def test_options_are_ranked_and_each_loser_says_why_it_lost(told):
    far = OptionRecord("partner", 9, 9, None, 2, 3.0, 12, 0.5, "lower_value")
    small = OptionRecord("resource", 1, 1, "fish", None, 0.4, 1, 0.3, "lower_value")
    best = OptionRecord("resource", 2, 3, "apples", None, 1.0, 2, 0.7, "chosen")
    assert [(o.title, o.verdict, o.chosen) for o in told(options=[small, far, best]).options] == [
        ("Collect apples at (2, 3)", "Chosen: the highest value", True),
        ("Trade with Bea", "A larger gain, but too far away", False),
        ("Collect fish at (1, 1)", "A smaller gain", False),
    ]


def test_many_reported_trades_are_totalled_and_told_apart_from_the_rest_of_the_step(told):
    sale = TradeRecord(1, 1, 2, "tea", "salt", 10, 10.25, 0, 1, 3, 1)
    purchase = TradeRecord(1, 2, 1, "tea", "salt", 0, 1, 10.5, 10.75, 1, 1)
    account = told(
        trades=[sale, sale, purchase], utility=8, carrying_inventory={"tea": 1, "salt": 1}
    )
    assert account.what == (
        "Made 3 trades with Bea: in all, gave 6 tea and 1 salt for 2 salt and 1 tea. "
        "On balance: +1 salt and −5 tea."
    )
    assert account.details == [
        "Trading changed utility by +0.75, and the rest of the step (−3 tea) by −2.75: −2 in all."
    ]
    assert (account.gain, account.inferred) == ("−2", False)


def test_what_a_level_does_not_hold_is_said_without_advice(told, tmp_path):
    record_scenario("edgeworth", tmp_path / "barter", steps=1, level="ECONOMIC")
    with open_reader(tmp_path / "barter") as run:
        assert read_account(run, 1, 0).no_options.startswith("This recording does not hold the opt")
    assert told(level="ECONOMIC").no_options is None
    assert told(level="SUMMARY").footnotes == ["This recording does not hold the agents’ reasons."]


@pytest.mark.parametrize("removed", [debug_of, playback_of])
def test_either_file_alone_tells_what_was_done(tmp_path, removed):
    removed(stem := record_scarce_wine(tmp_path / "run")).unlink()
    with open_reader(stem) as run:
        trade, parting = read_account(run, 4, 1), read_account(run, 10, 1)
    assert (trade.what, parting.what) == ("Traded 1 wine for 3 bread with Ann.", "Parted from Ann.")
    assert "Bob would have paid up to 0.65 wine" in trade.details[0]
    assert (parting.why is None) == (removed is debug_of)


def test_an_agent_that_is_stuck_is_not_said_to_have_chosen_to_stand(told):
    assert told(target=(4, 2), intent="forage").what == "Meant to reach (4, 2), but did not move."


def test_numbers_and_amounts_read_naturally():
    values = [3.0, 8.414, -0.004, 12345.6, float("nan"), float("-inf"), None]
    assert [format_number(v) for v in values] == ["3", "8.41", "−0.004", "12,346", "NaN", "−∞", "–"]
    assert [format_number(v) for v in (2_345_678_901.2, 2.34e12)] == ["2,345,678,901", "2.3e+12"]
    goods = ["apples", "berries", "grass", "fish"]
    assert [format_quantity(1, good) for good in goods] == [
        "1 apple",
        "1 berry",
        "1 grass",
        "1 fish",
    ]
