"""The lines, agents, conditions and values in an explanation are those of the code that ran."""

import numpy as np
import pytest

from tests.why.scripts import conditions, lines, section
from vmt_recorder import RecordingError

VILLAGE = """
import operator
import numpy as np

class Account:
    def __init__(self):
        self.balance = 100

class Resident:
    def __init__(self, id):
        self.id, self.account, self.stock = id, Account(), {"corn": 1, "wine": 0}
        self.skills, self._energy, self.age, self.luck = np.zeros(2), 5, 0, 0
        self.mood, self.is_tired, self.friend, self.api_key = "calm", False, None, "k" * 8 + "93hf7"

    @property
    def energy(self):
        return self._energy

    @energy.setter
    def energy(self, value):
        self._energy = value

    @property
    def worth(self):
        return self.account.balance + self.stock["corn"]

    def live(self, village):
        self.age += 1

class Farmer(Resident):
    def live(self, village):
        super().live(village)
        if self.api_key == "none":
            return
        if self.is_tired:
            self.mood = "weary"
        if self.energy < 4:
            self.is_tired = True
        self.energy -= 1
        self.stock["corn"] += 2
        self.skills[1] += 0.5
        for other in village.people:
            if other.id > self.id and village.day == 2:
                other.friend = self
                break
        village.pay(self, len([p for p in village.people if p.id % 2]))

class Village:
    def __init__(self):
        self.day, self.people = 0, [Farmer(n) for n in range(5)]
        self.seasons = self.run_seasons()

        def pay(person, amount):
            person.account.balance += amount * rate

        rate, self.pay = 3, pay

    def run_seasons(self):
        while True:
            yield
            if self.day % 2 == 0:
                self.people[0].luck += 7

    def step(self):
        self.day += 1
        next(self.seasons)
        for person in list(self.people):
            person.live(self)
        if self.day == 5:
            self.people = [p for p in self.people if p.id != 4]
            self.people.append(Farmer(9))
        list(map(operator.methodcaller("__setattr__", "luck", self.day), self.people[2:3]))

village = Village()
for turn in range(60):
    village.step()
    if turn == 5:
        village.people[1].account.balance -= 40
"""


@pytest.fixture(scope="module")
def why(explainer_of):
    return explainer_of(VILLAGE)


@pytest.mark.parametrize(
    ("value", "change", "code"),
    [
        ("age", "+1", "self.age += 1"),
        ("energy", "−1", "self.energy -= 1"),
        ("stock.corn", "+2", 'self.stock["corn"] += 2'),
        ("skills", "", "self.skills[1] += 0.5"),
        ("account.balance", "+6", "person.account.balance += amount * rate"),
        ("luck", "+7", "self.people[0].luck += 7"),
        ("worth", "+8", 'return self.account.balance + self.stock["corn"]'),
    ],
)
def test_each_kind_of_change_is_put_down_to_its_line(why, value, change, code):
    report = why(2, 0)
    assert lines(report, value) == [(change, code)]
    line = section(report, value).entries[0].line
    assert code in VILLAGE.splitlines()[line.line - 1]


def test_a_change_by_another_agent_names_it_and_its_condition(why):
    report = why(2, 3)
    (entry,) = section(report, "friend").entries
    assert (section(report, "friend").title, entry.remark) == (
        "friend: None → agent 2",
        "run by agent 2",
    )
    assert conditions(entry)[-1] == (
        "if other.id > self.id and village.day == 2",
        "yes: 3 > 2",
    )
    assert report.agents["agent 2"] == 2
    assert ("None → agent 2", "other.friend = self") in lines(why(2, 2), "(others)")


def test_a_loop_is_folded_and_an_operand_that_was_not_needed_is_left_out(why):
    entries = {each.line.code: each for each in section(why(3, 4), "(conditions)").entries}
    assert entries["if p.id % 2"].remark == "5 times: 2 yes, 3 no"
    assert entries["if other.id > self.id and village.day == 2"].line.values == "no: 0 > 4"


def test_a_switch_is_followed_back_to_the_condition_that_set_it(why):
    (entry,) = section(why(4, 0), "mood").entries
    assert conditions(entry)[-3:] == [
        ("if self.energy < 4", "yes: 3 < 4"),
        ("self.is_tired = True", "in the step before"),
        ("if self.is_tired", "yes"),
    ]


def test_a_credential_is_not_shown(why):
    assert "93hf7" not in (text := why(4, 0).text())
    assert "if self.api_key" in text


def test_code_that_cannot_be_seen_is_marked_and_given_its_nearest_line(why):
    (entry,) = section(why(4, 2), "luck").entries
    assert "methodcaller" in entry.line.code
    assert (entry.change, "could not be seen" in entry.remark) == ("+1", True)


def test_a_birth_and_a_death_have_their_lines_and_count_in_a_total(why):
    assert "if p.id != 4" in lines(why(5, 4), "(life)")[0][1]
    assert lines(why(5, 9), "(life)") == [("", "self.people.append(Farmer(9))")]
    entries = [each for part in why(5, value="account.balance").sections for each in part.entries]
    totals = [why.run.frame(n).agents.attributes["account.balance"].sum() for n in (4, 5)]
    assert sum(each.amount for each in entries) == totals[1] - totals[0] == 5 * 6 - 130 + 100


def test_what_the_script_does_between_steps_is_in_the_later_one(why):
    assert lines(why(7, 1), "account.balance")[0] == (
        "−40",
        "village.people[1].account.balance -= 40",
    )


def test_only_going_back_beyond_the_kept_steps_starts_again(why):
    why(30, 0)
    process = why.explainer._process
    for step, agent in ((30, 1), (31, 1), (30, 2), (45, 0), (46, 9)):
        assert section(why(step, agent), "age").title.endswith(f"→ {step - 5 * (agent == 9)}")
    assert why.explainer._process is process
    assert section(why(8, 0), "age").title == "age: 7 → 8"
    assert not why.explainer._checks_every_step


@pytest.mark.parametrize(
    ("question", "message"), [((0, 1), "later step"), ((9, None, "energi"), "Did you mean energy")]
)
def test_a_question_with_no_answer_says_why(why, question, message):
    with pytest.raises(RecordingError, match=message):
        why(*question)


def test_a_loop_with_no_model_object_is_explained_with_its_inline_code(explainer_of):
    why = explainer_of(
        """
        def trade(people):
            people[0]["cash"] -= 2
            people[1]["cash"] += 2

        def main():
            people = [{"id": n, "cash": 10} for n in range(3)]
            for day in range(12):
                if day > 8:
                    people[1]["cash"] += 5
                trade(people)

        main()
        """,
        *("--every", "trade"),
    )
    inline, traded = section(why(10, 1), "cash").entries
    assert (inline.change, conditions(inline)) == ("+5", [("if day > 8", "yes: 9 > 8")])
    assert (traded.change, traded.line.function) == ("+2", "trade")


def test_a_script_that_records_itself_through_arrays_is_explained_by_row(explainer_of):
    why = explainer_of(
        """
        import numpy as np
        import vmt_playback as vmt

        class Model:
            def __init__(self):
                self.wealth = np.arange(20.0)

            def step(self):
                self.wealth[self.wealth > 15] -= 1
                self.wealth = self.wealth * 1.5

        class Adapter(vmt.ArrayAdapter):
            def arrays(self):
                return {"wealth": self.host.wealth}

        with vmt.record(Model(), "run", adapter=Adapter) as model:
            for _ in range(3):
                model.step()
        """
    )
    assert lines(why(1, 18), "wealth") == [
        ("−1", "self.wealth[self.wealth > 15] -= 1"),
        ("+8.50", "self.wealth = self.wealth * 1.5"),
    ]
    assert np.array_equal(why.run.frame(0).agents.attributes["wealth"], np.arange(20))
