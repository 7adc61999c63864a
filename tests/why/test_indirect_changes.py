"""Changes that are no plain assignment to an agent, and payments whose two sides are far apart."""

import subprocess
import sys

import pytest

from tests.why.scripts import lines, section

MARKET = """
from dataclasses import dataclass, replace
import numpy as np

@dataclass(frozen=True)
class Trader:
    id: int
    age: int = 0

class Buyer:
    def __init__(self, id):
        self.id, self.money = id, 100

class Market:
    def __init__(self):
        self.buyers = [Buyer(n) for n in range(4)]
        self.traders = [Trader(10), Trader(11)]
        self.ledger = {"north": 5, "south": 5}
        self.stocks = np.array([1, 2, 3])

    def step(self):
        orders = [(self.buyers[0], self.buyers[2]), (self.buyers[1], self.buyers[3])]
        for buyer, seller in orders:
            buyer.money -= 5
        for buyer, seller in orders:
            seller.money += 5
        self.buyers[3].money -= 1
        for place, trader in enumerate(self.traders):
            self.traders[place] = replace(trader, age=trader.age + 1)
        self.ledger["north"] -= 2
        self.ledger["south"] += 1
        view = self.stocks[1:]
        view[0] += 4

market = Market()
for _ in range(4):
    market.step()
"""


@pytest.fixture(scope="module")
def why(explainer_of):
    return explainer_of(MARKET)


def test_equal_payments_made_in_separate_loops_name_no_counterparty(why):
    assert [(each.change, each.remark) for each in section(why(3, 0), "money").entries] == [
        ("−5", "")
    ]


def test_the_first_traced_step_calls_no_line_new(why):
    remarks = [e.remark for each in why(2, value="money").sections for e in each.entries]
    assert remarks
    assert not any("did not run" in each for each in remarks)


def test_an_agent_that_is_replaced_by_a_copy_has_the_line_that_replaced_it(why):
    assert lines(why(3, 10), "age") == [
        ("+1", "self.traders[place] = replace(trader, age=trader.age + 1)")
    ]


def test_a_dict_of_the_model_is_totalled_over_its_entries(why):
    entries = [e for each in why(3, value="ledger").sections for e in each.entries]
    assert {(each.amount, each.line.code) for each in entries} == {
        (-2, 'self.ledger["north"] -= 2'),
        (1, 'self.ledger["south"] += 1'),
    }


def test_a_write_through_a_view_is_a_change_to_the_array(why):
    assert [code for _, code in lines(why(3, value="stocks"), "model.stocks")] == ["view[0] += 4"]


def test_of_two_runs_that_a_script_records_the_one_asked_about_is_explained(vmt, tmp_path):
    (tmp_path / "model.py").write_text("""
import vmt_playback

class Saver:
    def __init__(self):
        self.money = 10

class Bank:
    def __init__(self, fee):
        self._fee, self.savers = fee, [Saver(), Saver()]

    def step(self):
        for saver in self.savers:
            saver.money -= self._fee

for fee in (1, 2):
    with vmt_playback.record(Bank(fee), f"fee{fee}", mode="overwrite") as bank:
        for _ in range(3):
            bank.step()
""")
    subprocess.run([sys.executable, "model.py"], cwd=tmp_path, check=True)
    status, said, _ = vmt("why", "fee2", "--step", 2, "--agent", 0, "--script", "model.py")
    assert (status, "money: 8 → 6" in said) == (0, True)
