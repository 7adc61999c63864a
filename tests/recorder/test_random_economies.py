"""Events, accounts and fork summaries of random economies, against the engine's grid and ledger."""

import math
import random
import re
from itertools import product

import pytest

from tests.recorder.random_economies import (
    GOODS,
    KINDS,
    STEPS,
    diary_of,
    random_gift,
    random_scenario,
    random_settings,
)
from tests.recorder.test_true_accounts import shows
from tests.runs import advance, debug_of, playback_of
from tests.sim.economics_by_hand import utility_of
from vmt_playback import fork
from vmt_recorder import record
from vmt_recorder.accounts.account import build_account
from vmt_recorder.accounts.recorded_step import read_steps
from vmt_recorder.run.reader import open_reader
from vmt_recorder.testing import assert_goods_conserved
from vmt_sim import Scenario, SimulationCoordinator
from vmt_view.summary import summarise_fork_files

SEEDS = range(5)
NUMBER = r"([\d,]+(?:\.\d+)?(?:e[+-]\d+)?)"
TRANSFER_SENTENCES = {
    ("gift", "receiver_id"): rf"Was given {NUMBER} (\w+)(?: and {NUMBER} (\w+))?",
    ("gift", "giver_id"): rf"Gave {NUMBER} (\w+)(?: and {NUMBER} (\w+))? to",
    ("tax", "giver_id"): rf"Paid {NUMBER} (\w+)()() in tax",
    ("subsidy", "receiver_id"): rf"Got {NUMBER} (\w+)()() as a subsidy",
}


@pytest.mark.parametrize(("kind", "seed"), list(product(KINDS, SEEDS)))
def test_what_is_said_of_a_random_economy_is_what_happened(kind, seed, tmp_path, monkeypatch):
    # With so few buckets, a short run is thinned for drawing just as a long one is.
    monkeypatch.setattr("vmt_recorder.run.series._MAX_BUCKETS", 4)
    rng = random.Random(f"{kind} {seed}")
    scenario, stem = random_scenario(rng, kind), tmp_path / "run"
    agents, diary = diary_of(scenario, monkeypatch)
    with record(SimulationCoordinator(scenario), stem, level="FULL_DEBUG") as sim:
        advance(sim, STEPS)
    at = rng.randrange(STEPS - 1)
    gives = kind != "auction" and rng.random() < 0.3
    change = {"give": random_gift(rng)} if gives else {"set": random_settings(rng, kind)}
    summary = fork(stem, tmp_path / "fork", at=at, **change).summary
    keys = scenario.to_dict()
    keys["changes"] = [*keys.get("changes", ()), change | {"step": at + 1}]
    forked = diary_of(Scenario.from_dict(keys), monkeypatch)[1]
    # An auction's summary is of its days, which tests/forks/test_outcomes.py checks.
    if kind != "auction":
        check_summary(summary, diary, forked)

    with open_reader(stem) as run:
        check_events(run, diary)
        check_accounts(run, scenario, agents, diary)
    lost_file = rng.choice([debug_of, playback_of])
    for each in (stem, tmp_path / "fork"):
        lost_file(each).unlink()
    if lost_file is debug_of:
        # Without the series, every economy is summed up by who is better off.
        check_summary(summarise_fork_files(stem, tmp_path / "fork"), diary, forked)
    else:
        assert summarise_fork_files(stem, tmp_path / "fork") == summary
    assert_goods_conserved(stem)
    with open_reader(stem) as run:
        check_accounts(run, scenario, agents, diary)


def check_events(run, diary):
    totals = {each.step: each.collections for each in run.step_summaries(1, STEPS)}
    for step, entry in diary.items():
        places = {agent.id: (agent.x, agent.y) for agent in run.frame(step).agents.records()}
        events = run.debug.events_at_step(step)
        collected = [
            (places[e.agent_id], e.good, e.quantity) for e in events if e.kind == "collect"
        ]
        assert sorted(collected) == sorted((*each, 1) for each in entry.taken.items())
        deposited = {(e.agent_id, e.good): e.quantity for e in events if e.kind == "deposit"}
        assert deposited == pytest.approx(entry.stored)
        assert {event.kind for event in events} <= {"collect", "deposit", "pair", "unpair"}
        assert totals[step] == len(entry.taken)


def check_accounts(run, scenario, agents, diary):
    settings = scenario.settings_by_step()
    for step in read_steps(run, range(1, STEPS + 1)):
        number, entry = step.frame.step, diary[step.frame.step]
        rules = settings[max(start for start in settings if start <= number)]
        accounts = [build_account(step, agent) for agent in step.frame.agents.records()]
        collectors = [each for each in accounts if "Collected" in (each.what or "")]
        assert sorted((each.agent.x, each.agent.y) for each in collectors) == sorted(entry.taken)
        for account in collectors if run.debug else ():
            assert f"Collected 1 {entry.taken[account.agent.x, account.agent.y]}." in account.what
        for account in accounts:
            check_transfers(account, entry)
            if account.decision is not None:
                check_reason(account, entry, rules, agents)


def check_transfers(account, entry):
    for (kind, role), pattern in TRANSFER_SENTENCES.items():
        own = [
            t for t in entry.transfers if t.kind == kind and getattr(t, role) == account.agent.id
        ]
        found = re.search(pattern, account.what or "")
        said = {good: n for n, good in (found.group(1, 2), found.group(3, 4)) if n} if found else {}
        assert said.keys() == {transfer.good for transfer in own}
        for good, units in said.items():
            assert shows(units, sum(each.quantity for each in own if each.good == good))


def check_reason(account, entry, rules, agents):
    decision, cell = account.decision, (account.agent.x, account.agent.y)
    if decision.reason == "lost_resource":
        assert cell in entry.taken
        assert not ("Stood still" in account.what and "got there first" in account.why)
    if decision.reason == "quota_reached":
        allowed = [math.floor(rules.quota * step) for step in (account.step - 1, account.step)]
        assert cell not in entry.taken
        assert len(entry.taken) == allowed[1] - allowed[0]
    if decision.reason == "no_gain_left":
        pair = [
            (agents[n], entry.bundles[n]) for n in (decision.agent_id, decision.trade_partner_id)
        ]
        assert account.why.startswith("Under") == could_swap(pair, rules.trade_limit)
    if any("only one weighed" in option.verdict for option in account.options):
        assert decision.alternatives_considered == 1


def could_swap(pair, limit):
    """Whether some swap would help both, with no tax and at any price."""

    def gains(agent, bundle, change):
        after = [held + units for held, units in zip(bundle, change, strict=True)]
        return min(after) >= 0 and utility_of(agent, *after) > utility_of(agent, *bundle) * (
            1 + 1e-10
        )

    swaps = (each for each in product(range(-limit, limit + 1), repeat=2) if each[0] * each[1] < 0)
    return any(gains(*pair[0], (x, y)) and gains(*pair[1], (-x, -y)) for x, y in swaps)


def check_summary(summary, before, after):
    old, new = (diary[STEPS].utilities for diary in (before, after))
    gaps = [new[n] - old[n] for n in old if not math.isclose(new[n], old[n], rel_tol=1e-9)]
    for words, count in (("better", sum(g > 0 for g in gaps)), ("worse", sum(g < 0 for g in gaps))):
        said = re.search(rf"(\d+) (?:of \d+ (?:is|are) )?{words} off", summary)
        assert (0 if "none of" in summary or not said else int(said[1])) == count
    signs = {"tax": 1, "subsidy": -1}
    raised = [
        sum(t.quantity * signs.get(t.kind, 0) for entry in diary.values() for t in entry.transfers)
        for diary in (before, after)
    ]
    for subject, change in (("treasury", raised[1] - raised[0]), ("together", sum(gaps))):
        said = re.search(rf"{subject} (gain|lose)s? {NUMBER} {GOODS[1]}", summary)
        if said or subject == "treasury":
            size = float(said[2].replace(",", "")) * (1 if said[1] == "gain" else -1) if said else 0
            assert size == pytest.approx(change, abs=0.5 if abs(change) >= 100 else 0.0051)
    assert "not known" not in summary
