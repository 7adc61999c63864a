"""Every account of whole runs, checked against the frames by calculations made here."""

import re
from collections import Counter

import numpy as np
import pytest

from tests.recorder.scarce_wine import record_scarce_wine
from tests.runs import record_scenario
from vmt_recorder.accounts.account import build_account
from vmt_recorder.accounts.recorded_step import read_steps
from vmt_recorder.run.reader import open_reader

WHO = r"([Aa]gent \d+|Ann|Bob)"
N = r"([+−]?[\d,]+(?:\.\d+)?(?:e[+-]\d+)?)"
GOODS = r"(\d+) (\w+)"
AT = r"\((\d+), (\d+)\)"


def shows(text, value):
    """Whether the text is this value, to the digits that it has."""
    plain = text.replace("−", "-").replace(",", "")
    digits = len(plain.partition(".")[2])
    slack = 0.06 * abs(value) if "e" in plain else 0.51 * 10 ** -max(digits, 1)
    return abs(float(plain) - value) <= slack


def utility(agent, first, second):
    p = agent.utility_parameters
    a, b, x, y = p["alpha"], p["beta"], first + p["epsilon"], second + p["epsilon"]
    return {
        "cobb_douglas": lambda: x**a * y**b,
        "perfect_substitutes": lambda: a * x + b * y,
        "perfect_complements": lambda: np.minimum(a * x, b * y),
        "ces": lambda: (a * x ** p["rho"] + b * y ** p["rho"]) ** (1 / p["rho"]),
    }[agent.utility_function_type]()


class Reader:
    """Reads one account. Each sentence must fit a pattern, whose method checks it."""

    def __init__(self, metadata, frames, options_at):
        self.options_at = options_at
        self.goods, self.limit = metadata["goods"], metadata["scenario"]["trade_limit"]
        self.frames, self.seen = frames, Counter()
        self.agents = [{agent.id: agent for agent in frame.agents} for frame in frames]
        kinds = Counter(agent.kind for agent in frames[0].agents)
        self.ids = {
            a.kind if kinds[a.kind] == 1 and a.kind[0].isupper() else f"agent {a.id}": a.id
            for a in frames[0].agents
        }

    def read(self, account):
        self.account, self.step, self.id = account, account.step, account.agent.id
        self.before, self.after = self.agents[self.step - 1], self.agents[self.step]
        self.was, self.now = self.before[self.id], self.after[self.id]
        self.change = self.bundle(self.now) - self.bundle(self.was)
        for deed in re.split(r"(?<=\.) ", account.what):
            self.fit(deed, DEEDS)
        self.fit(account.why, REASONS)
        for detail in account.details:
            self.fit(detail, DETAILS)
        for option in account.options:
            self.option(option)
        self.gain()
        assert bool(self.change.any()) == account.what.startswith(("Traded", "Collected"))
        assert (account.inferred, account.omission, account.footnotes) == (False, None, [])

    def fit(self, text, patterns):
        for pattern, check in patterns.items():
            if match := re.fullmatch(pattern, text):
                self.seen[check.__name__] += 1
                return check(self, *match.groups())
        raise AssertionError(f"Nothing checks: {text}")

    def who(self, name):
        return self.ids[name.replace("Agent", "agent")]

    def bundle(self, agent):
        held = agent.carrying_inventory, agent.home_inventory
        return np.array([sum(each.get(good, 0) for each in held) for good in self.goods])

    def units(self, count, word):
        return np.array([int(count) * (good in (word, f"{word}s")) for good in self.goods])

    def rate(self, agent):
        (x, y), step = self.bundle(agent), 1e-7
        more = [utility(agent, *at) - utility(agent, x, y) for at in ((x + step, y), (x, y + step))]
        return more[0] / more[1] if more[1] else np.inf

    def swaps(self, one, other):
        """Every change in the first agent's bundle that would help both."""
        (x, y), (other_x, other_y) = self.bundle(one), self.bundle(other)
        dx, dy = np.mgrid[-x : other_x + 1, -y : other_y + 1]
        gains = [
            utility(one, x + dx, y + dy) - one.utility,
            utility(other, other_x - dx, other_y - dy) - other.utility,
        ]
        both = (gains[0] > 1e-10 * one.utility) & (gains[1] > 1e-10 * other.utility)
        found = zip(dx[both].tolist(), dy[both].tolist(), strict=True)
        return dict(zip(found, (gains[0] * gains[1])[both], strict=True))

    def allowed(self, one, other):
        return {s: p for s, p in self.swaps(one, other).items() if max(map(abs, s)) <= self.limit}

    def gain(self):
        if self.now.utility == self.was.utility:
            assert self.account.gain is None
            assert shows(self.account.utility, self.now.utility)
        else:
            first, second = self.account.utility.split(" → ")
            assert shows(first, self.was.utility)
            assert shows(second, self.now.utility)
            assert shows(self.account.gain, self.now.utility - self.was.utility)

    # What it did.

    def traded(self, gave, given, got, gotten, name):
        other = self.who(name)
        assert (self.change == self.units(got, gotten) - self.units(gave, given)).all()
        theirs = self.bundle(self.after[other]) - self.bundle(self.before[other])
        assert (theirs == -self.change).all()
        (link,) = self.account.links
        partners = [self.agents[n][self.id].partner_id for n in range(link.step - 1, self.step)]
        assert partners[0] != other
        assert set(partners[1:]) == {other}

    def collected(self, count, good):
        assert (self.change == self.units(count, good)).all()

    def paired(self, name):
        assert (self.was.partner_id, self.now.partner_id) == (None, self.who(name))

    def parted(self, name):
        assert (self.was.partner_id, self.now.partner_id) == (self.who(name), None)

    def nearer(self, x, y):
        now, was = (abs(a.x - int(x)) + abs(a.y - int(y)) for a in (self.now, self.was))
        assert now == was - 1

    def walked_to_good(self, good, x, y):
        self.nearer(x, y)
        there = [r for r in self.frames[self.step - 1].resources if (r.x, r.y) == (int(x), int(y))]
        assert [resource.resource_type for resource in there] == [good]

    def walked_home(self):
        self.nearer(self.now.home_x, self.now.home_y)

    def walked_to_partner(self, name):
        assert self.now.partner_id == self.who(name)
        assert (self.now.x, self.now.y) != (self.was.x, self.was.y)

    def stored(self):
        assert (self.now.x, self.now.y) == (self.now.home_x, self.now.home_y)
        assert sum(self.was.carrying_inventory.values()) > 0
        assert sum(self.now.carrying_inventory.values()) == 0

    def stood(self):
        assert (self.now.x, self.now.y) == (self.was.x, self.was.y)

    # Why.

    def best(self, name=None):
        first, *others = self.account.options
        assert first.chosen
        assert all(first.value >= other.value for other in others)
        assert name is None or first.option.partner_id == self.who(name) == self.now.partner_id

    def forestalled(self):
        at = self.now.x, self.now.y
        assert any(a.action == "collect" and (a.x, a.y) == at for a in self.after.values())

    def was_taken(self, own, name):
        other = self.who(name)
        assert (self.who(own), self.before[other].partner_id) == (self.id, None)
        assert self.after[other].partner_id not in (None, self.id)

    def lapsed(self, own, name, limit):
        other = self.after[self.who(name)]
        assert (self.who(own), int(limit), other.action) == (self.id, self.limit, "collect")
        assert not self.allowed(self.now, other)

    def set_aside(self, name, own):
        assert (self.who(own), self.who(name)) == (self.id, self.now.partner_id)
        assert self.allowed(self.now, self.after[self.who(name)])
        assert not any(option.chosen for option in self.account.options)

    def apart(self):
        other = self.before[self.now.partner_id]
        assert abs(other.x - self.was.x) + abs(other.y - self.was.y) > 1

    def alongside(self, name):
        other = self.after[self.who(name)]
        assert abs(other.x - self.now.x) + abs(other.y - self.now.y) <= 1

    def largest_product(self, limit):
        products = self.allowed(self.was, self.before[self.now.partner_id])
        assert int(limit) == self.limit
        assert products[tuple(self.change)] == pytest.approx(max(products.values()))

    def over_the_limit(self, limit, gave, given, got, gotten, other=None):
        other = self.before[self.was.partner_id if other is None else other]
        assert int(limit) == self.limit
        assert not self.allowed(self.was, other)
        assert tuple(self.units(got, gotten) - self.units(gave, given)) in self.swaps(
            self.was, other
        )

    def no_swap(self, other=None):
        assert not self.swaps(
            self.was, self.before[self.was.partner_id if other is None else other]
        )

    def no_swap_at_rates(self, own_rate, own, rate, name):
        self.no_swap()
        assert (self.who(own), self.who(name)) == (self.id, self.was.partner_id)
        assert shows(own_rate, self.rate(self.was))
        assert shows(rate, self.rate(self.before[self.who(name)]))

    def no_swap_for_lack(self, name, good):
        self.no_swap()
        assert self.who(name) in (self.id, self.was.partner_id)
        assert self.bundle(self.before[self.who(name)])[self.goods.index(good)] == 0

    def load_was_full(self):
        assert sum(self.was.carrying_inventory.values()) > 0
        assert self.now.intent == "go_home"

    def nothing(self, closed):
        phase = self.frames[self.step].phase
        assert closed is None or not {"Trade": phase.trade, "Foraging": phase.forage}[closed]
        assert not any(option.value for option in self.account.options)
        for limit, name in re.findall(rf"up to (\d+) units a side with {WHO}", self.account.why):
            assert int(limit) == self.limit
            assert not self.allowed(self.was, self.before[self.who(name)])

    # More on a trade.

    def terms(self, buyer, bid, seller, ask, price):
        buyer, seller = self.before[self.who(buyer)], self.before[self.who(seller)]
        assert {buyer.id, seller.id} == {self.id, self.now.partner_id}
        assert self.bundle(self.after[buyer.id])[0] > self.bundle(buyer)[0]
        paid = -self.change[1] / self.change[0]
        assert self.rate(seller) < paid < self.rate(buyer)
        assert shows(price, paid)
        assert shows(ask or "0", self.rate(seller))
        assert shows(bid, self.rate(buyer)) if bid else self.rate(buyer) == np.inf

    def passed_over(self, others):
        then = self.agents[self.account.links[0].step - 1]
        own = then[self.id]
        for name in re.findall(rf"{WHO} \(", others):
            other = then[self.who(name)]
            assert other.id not in (self.id, self.now.partner_id)
            assert abs(other.x - own.x) + abs(other.y - own.y) <= own.sight

    def no_rival(self):
        options = self.options_at(self.account.links[0].step, self.id)
        assert {option.partner_id for option in options} <= {None, self.now.partner_id}

    def option(self, weighed):
        assert weighed.chosen == weighed.verdict.startswith("Chosen")
        if match := re.fullmatch(rf"Collect (\w+) at {AT}", weighed.title):
            good, *at = match.groups()
            if weighed.chosen:
                assert (self.now.intent, self.now.target) == ("forage", tuple(map(int, at)))
                assert self.now.action == "move" or (self.change == self.units(1, good)).all()
            return
        other = self.who(weighed.title.removeprefix("Trade with "))
        if weighed.chosen:
            assert self.now.partner_id == other
        elif weighed.verdict.startswith("The plan"):
            assert self.now.partner_id != other
        elif match := re.match(
            rf"Over the limit of (\d+) .*: {GOODS} for {GOODS}", weighed.verdict
        ):
            self.over_the_limit(*match.groups(), other)
        elif weighed.verdict.startswith("No swap"):
            self.no_swap(other)


DEEDS = {
    rf"Traded {GOODS} for {GOODS} with {WHO}\.": Reader.traded,
    rf"Collected {GOODS}\.": Reader.collected,
    rf"(?:Paired|Also paired) with {WHO}\.": Reader.paired,
    rf"Parted from {WHO}\.": Reader.parted,
    rf"Walked toward (\w+) at {AT}\.": Reader.walked_to_good,
    rf"Explored toward {AT}\.": Reader.nearer,
    r"Walked toward home\.": Reader.walked_home,
    rf"Walked toward {WHO}\.": Reader.walked_to_partner,
    r"Stored the load at home\.": Reader.stored,
    r"Stood still\.": Reader.stood,
}
NO_SWAP = "No swap of whole units would help both"
REASONS = {
    r"Allowing for distance, no other option was worth more\.": Reader.best,
    rf"Allowing for distance, no option beat a trade with {WHO}\.": Reader.best,
    r"Another agent (?:got there|had its turn) first and took it\.": Reader.forestalled,
    rf"{WHO} wanted to trade with {WHO}, who had just paired with another\.": Reader.was_taken,
    rf"{WHO} proposed to {WHO}, whose new harvest left no swap of up to (\d+) .*": Reader.lapsed,
    rf"{WHO} proposed a trade that helps both, so {WHO}’s own plan was set .*": Reader.set_aside,
    r"Partners must stand side by side to trade\.": Reader.apart,
    rf"{WHO} had just come alongside.*": Reader.alongside,
    r"Of the swaps of up to (\d+) units a side .* product of gains\.": Reader.largest_product,
    rf"A trade is limited to (\d+) units .* would: {GOODS} for {GOODS}\.": Reader.over_the_limit,
    rf"{NO_SWAP}\.": Reader.no_swap,
    rf"{NO_SWAP}\. At the .* worth {N} \w+ to {WHO} and {N} to {WHO}\.": Reader.no_swap_at_rates,
    rf"{NO_SWAP}: {WHO} has no (\w+) to give\.": Reader.no_swap_for_lack,
    r"The load was full.*": Reader.load_was_full,
    r"(?:(Trade|Foraging) is closed in this phase, and )?.*[Nn]othing .*": Reader.nothing,
}
DETAILS = {
    rf"At the margin, {WHO}(?:, who had no \w+,)? would have paid (?:up to {N}|any amount of) \w+ "
    rf"for 1 \w+, and {WHO} (?:only {N}|nothing): their rates of substitution\. "
    rf"The price lay between: {N} \w+\.": Reader.terms,
    r"Passed over when they paired: (.*)\.": Reader.passed_over,
    r"No other partner was among the options when they paired\.": Reader.no_rival,
}


@pytest.mark.parametrize(
    ("name", "steps", "expected"),
    [
        ("gains-from-trade", 400, {"set_aside", "was_taken", "over_the_limit", "passed_over"}),
        ("edgeworth", 30, {"no_swap_at_rates", "no_rival", "nothing"}),
        ("baseline", 320, {"no_swap", "no_swap_for_lack", "forestalled"}),
        ("scarce wine", 60, {"over_the_limit"}),
    ],
)
def test_every_account_of_a_run_is_true_to_its_frames(tmp_path, name, steps, expected):
    stem = tmp_path / "run"
    if name == "scarce wine":
        record_scarce_wine(stem)
    else:
        record_scenario(name, stem, steps=steps, level="FULL_DEBUG")
    with open_reader(stem) as run:
        reader = Reader(run.metadata, list(run.playback), run.debug.options_at_step)
        for step in read_steps(run, range(1, steps + 1)):
            for agent in step.frame.agents.records():
                reader.read(build_account(step, agent))
    assert reader.seen.keys() >= expected
    trades = sum(len(frame.trades) for frame in reader.frames)
    seen = reader.seen
    assert seen["traded"] == seen["terms"] == seen["passed_over"] + seen["no_rival"] == 2 * trades
