"""With a value and no agent, the line that leaks comes first, with no good run to compare with."""

import pytest

from tests.why.scripts import lines, section

ECONOMY = """
import random

class Person:
    def __init__(self, id):
        self.id, self.coins, self.money, self.price, self.fuel = id, 50, 100.0, 1.0, 9

    def pay(self, amount):
        self.money -= amount

    def hire(self, wage):
        self.wage = wage

    def act(self, world):
        mean = float("nan" if world.day == 9 and self.id == 6 else self.id)
        offer = 2 * mean
        self.hire(offer)
        self.mood = self.wage
        other = world.people[(self.id + random.randint(1, 7)) % 8]
        if world.day == 4 and self.id == 2:
            self.coins -= 1
        other.coins += 1
        self.coins -= 1
        self.fuel += 1 if self.id % 2 else -1
        bill = random.random()
        self.pay(bill)
        if world.day == 6 and self.id == 5:
            return
        other.money += bill
        self.pay(tax := random.random())
        world.treasury += tax
        sales = 0.0 if world.day == 8 and self.id == 3 else 2.0
        self.price = other.price * (float("inf") if not sales else 1.01) * sales

class World:
    def __init__(self):
        self.day, self.treasury, self.people = 0, 0.0, [Person(n) for n in range(8)]

    def step(self):
        self.day += 1
        for person in self.people:
            person.act(self)

world = World()
for _ in range(10):
    world.step()
"""


@pytest.fixture(scope="module")
def why(explainer_of):
    return explainer_of(ECONOMY)


def test_a_sound_step_has_nothing_unbalanced_although_a_treasury_takes_a_part(why):
    for value in ("coins", "money"):
        assert [each.key for each in why(3, value=value).sections] == ["(balanced)"]
    remarks = [each.remark for each in section(why(3, value="money"), "(balanced)").entries]
    assert sum("treasury of the model" in each for each in remarks) == 1


def test_whole_numbers_that_cancel_by_chance_are_no_transfer(why):
    assert [each.remark for each in section(why(3, 1), "fuel").entries] == [""]


def test_a_leak_of_one_is_not_matched_with_the_next_transfer_of_one(why):
    report = why(4, value="coins")
    (entry,) = report.sections[0].entries
    assert ECONOMY.splitlines()[entry.line.line - 2].strip().startswith("if world.day == 4")
    assert (entry.amount, entry.agents, "did not run in the step before" in entry.remark) == (
        -1,
        (2,),
        True,
    )
    assert "total 400 → 399 (−1)" in report.heading
    remarks = [each.remark for each in section(why(4, 2), "coins").entries]
    assert sum("nobody gained" in each for each in remarks) == 1


def test_a_payment_that_never_arrives_is_shown_with_its_caller_and_the_branch_after_it(why):
    (entry,) = why(6, value="money").sections[0].entries
    assert (entry.agents, entry.caller.code) == ((5,), "self.pay(bill)")
    assert "1 of its 8 changes" in entry.remark
    assert [each.code for each in entry.following] == ["if world.day == 6 and self.id == 5"]


def test_the_line_that_first_makes_a_nan_comes_first_with_where_its_operands_came_from(why):
    report = why(8, value="price")
    entry = report.sections[0].entries[0]
    assert (report.sections[0].key, entry.agents[0]) == ("(not finite)", 3)
    assert entry.line.values.endswith("* ∞ * 0")
    assert {each.code.split()[0] for each in entry.inputs[:2]} == {"other", "sales"}


def test_a_nan_is_followed_through_an_argument_to_the_line_that_computed_it(why):
    first, *later = why(9, 6, "mood").sections[0].entries
    assert [each.line.code for each in (first, *later)][-2:] == [
        "self.wage = wage",
        "self.mood = self.wage",
    ]
    wage = next(each for each in (first, *later) if each.line.code == "self.wage = wage")
    assert [each.code.split()[0] for each in wage.inputs[:3]] == [
        "self.hire(offer)",
        "offer",
        "mean",
    ]


def test_a_local_variable_has_its_assignments(why):
    (entry,) = section(why(9, 1, "sales"), "sales").entries
    assert (entry.line.code.split()[0], entry.line.values) == ("sales", "2")


def test_a_value_of_the_model_has_its_lines_too(why):
    assert [code for _, code in lines(why(9, value="treasury"), "model.treasury")] == [
        "world.treasury += tax"
    ]
