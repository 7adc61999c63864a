"""What conditions match, and what is said of those that are wrong."""

import math
import operator
import random
import shutil

import pandas as pd
import pytest

from tests.conditions.towns import record_town
from vmt_playback import open_run, record_frames
from vmt_recorder import PlaybackAgentState, PlaybackFrame, PlaybackRecorder, RecordingError


def pairs(table):
    return [(step, None if agent is pd.NA else agent) for step, agent in table.to_numpy().tolist()]


def random_worlds(chance):
    """Agents by id at each step. They come and go, change order and lack values."""
    worlds = {}
    for step in (step for step in range(90) if step not in (7, 40, 41)):
        ids = chance.sample(range(9), chance.choice((0, 3, 6, 8, 8)))
        worlds[step] = {
            agent: {
                "a": chance.choice((None, -2, 0, 1, 3)),
                "b": chance.choice((None, -1.5, 0.5, 2)),
                "s": chance.choice((None, "red", "blue")),
            }
            for agent in ids
        }
    return worlds


class RandomConditions:
    """Makes a condition together with a function of (step, agent) that evaluates it, or is None."""

    def __init__(self, chance, worlds):
        self.choose, self.worlds = chance.choice, worlds

    def named(self, name):
        return name, lambda step, agent: self.worlds.get(step, {}).get(agent, {}).get(name)

    def binary(self, sign, function, left, right):
        def evaluate(*at):
            values = left[1](*at), right[1](*at)
            return None if None in values else function(*values)

        return f"({left[0]} {sign} {right[0]})", evaluate

    def change(self, part, function):
        before = "", lambda step, agent: part[1](step - 1, agent)
        return f"change({part[0]})", self.binary("", function, part, before)[1]

    def aggregate(self, depth):
        name, (text, value) = self.choose(("sum", "min", "max")), self.named(self.choose("ab"))
        where, holds = self.truth(depth - 1)

        def evaluate(step, _):
            if step not in self.worlds:
                return None
            agents = [agent for agent in self.worlds[step] if holds(step, agent) is not False]
            values = [value(step, agent) for agent in agents if holds(step, agent)]
            if known := [each for each in values if each is not None]:
                return {"sum": sum, "min": min, "max": max}[name](known)
            return 0 if name == "sum" and not agents else None

        return f"{name}({text}, not not {where})", evaluate

    def number(self, depth):
        match self.choose(("name", "change", "operator", "aggregate")) if depth > 0 else "name":
            case "name":
                return self.named(self.choose("ab"))
            case "change":
                return self.change(self.number(depth - 1), operator.sub)
            case "aggregate":
                return self.aggregate(depth)
        sign = self.choose((("+", operator.add), ("-", operator.sub), ("*", operator.mul)))
        return self.binary(*sign, self.number(depth - 1), self.number(depth - 1))

    def truth(self, depth):
        kinds = ("number", "text", "new text") + ("number", "not", "and", "or") * (depth > 0)
        signs = ("==", operator.eq), ("!=", operator.ne), ("<", operator.lt), (">=", operator.ge)
        match kind := self.choose(kinds):
            case "number":
                return self.binary(*self.choose(signs), self.number(depth), self.named("a"))
            case "text":
                return self.binary(
                    *self.choose(signs), self.named("s"), ('"red"', lambda *_: "red")
                )
            case "new text":
                return self.change(self.named("s"), operator.ne)
            case "not":
                text, holds = self.truth(depth - 1)
                return f"(not {text})", lambda *at: {True: False, False: True}.get(holds(*at))
        (first, one), (second, other), wins = self.truth(depth - 1), self.truth(0), kind == "or"

        def evaluate(*at):
            values = one(*at), other(*at)
            return wins if wins in values else None if None in values else not wins

        return f"({first} {kind} {second})", evaluate


@pytest.mark.parametrize("rows_per_batch", [1, 50_000])
def test_random_conditions_match_what_a_row_by_row_evaluation_does(
    tmp_path, monkeypatch, rows_per_batch
):
    monkeypatch.setattr("vmt_recorder.run.batches._ROWS_PER_BATCH", rows_per_batch)
    chance = random.Random(rows_per_batch)
    worlds = random_worlds(chance)
    with PlaybackRecorder(tmp_path / "random.vmtplay") as recorder:
        for step, world in worlds.items():
            agents = [PlaybackAgentState(agent, 0, 0) for agent in world]
            for agent in agents:
                known = {name: v for name, v in world[agent.id].items() if v is not None}
                agent.states.update({"s": known.pop("s")} if "s" in known else {})
                agent.attributes.update(known)
            recorder.record_frame(step, PlaybackFrame(step, agents, []))
    conditions, total = RandomConditions(chance, worlds), 0
    with open_run(tmp_path / "random.vmtplay") as run:
        for text, holds in (conditions.truth(3) for _ in range(80)):
            rows = [(step, n) for step in worlds for n in sorted(worlds[step]) if holds(step, n)]
            with pytest.warns(UserWarning, match="left out|unknown value") as caught:
                assert pairs(run.find(text)) == rows, text
            assert "left out steps 7 and 40 to 41" in str(caught[0].message)
            total += len(rows)
    assert total > 4000


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ('money < -20 and kind == "Household" and step < 42', [(40, 5), (41, 5)]),
        ("change(money) < -20", [(40, 5)]),
        ('change(state) and state == "ILL"', [(20, 3)]),
        ('state not in ("WELL",)', [(20, 3), (21, 3)]),
        ("change(employer)", [(60, 3)]),
        ("employer == 1 and 59 <= step <= 60", [(59, 3), (59, 5), (59, 7), (60, 5), (60, 7)]),
        ("employer != 0 and step == 80", [(80, 3), (80, 5), (80, 7)]),
        ("employer is None and step == 80", [(80, 3)]),
        ("len(employer) == 0 and step == 80", [(80, 3)]),
        ("best_offer == inf and step == 0", [(0, 0), (0, 1)]),
        ("abs(change(sum(money) + treasury)) > 1e-6", [(40, None)]),
        ('count(state == "ILL") == 1', [(20, None), (21, None)]),
        ('sum(money, kind == "Firm") == 200 and mean(money) == 260 / count()', [(0, None)]),
        ("model.treasury == 0 and step > 12", [(13, None), (14, None)]),
        ('change(season) and `season` == "summer" and agent_count == 8', [(50, None)]),
        ("not sum(change(money)) < 1e9 or count(change(state)) > 1", []),
    ],
)
def test_a_condition_finds_what_was_planted(run, town, tmp_path, condition, expected):
    assert pairs(run.find(condition)) == expected
    with open_run(shutil.copy(town.with_suffix(".vmtrec"), tmp_path)) as decisions_only:
        assert pairs(decisions_only.find(condition)) == expected


def test_goods_and_series_match_the_runs_tables(recorded_pair):
    with open_run(recorded_pair) as run:
        agents, steps = run.agents(), run.steps()
        fish = agents.filter(regex=r"(carrying|stored)\.fish").sum(axis=1)
        expected = agents[(fish > 12) & (agents.x > 3)].sort_values(["step", "id"])
        assert pairs(run.find("fish > 12 and x > 3")) == pairs(expected[["step", "id"]]) != []
        dear = steps[(steps.price > 1) & (steps.trade_count > 1)].step.tolist()
        assert run.find("price > 1 and trade_count > 1").step.tolist() == dear != []


def test_names_and_texts_that_exist_only_for_a_while_are_found(tmp_path):
    class Visitor:
        def __init__(self):
            self.account, self.mood = {"balance": math.nan}, "lost"

    with record_frames(tmp_path / "visit") as frames:
        for step in range(100):
            frames.add([Visitor()] if step == 10 else [], **{"price index": step})
    with open_run(tmp_path / "visit") as run:
        assert run.find('isnan(account.balance) and mood == "lost"').step.tolist() == [10]
        assert run.find("`price index` > 98").step.tolist() == [99]


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ("mony < 0", "no value named mony. Did you mean money?"),
        ('state == "ill"', 'Did you mean "ILL"?'),
        ('season != "sumer"', 'Did you mean "summer"?'),
        ("state == ILL", 'as in state == "ILL"'),
        ('state == "ILL" or "WELL"', "is text, not a condition"),
        ("money = 0", "Compare with =="),
        ("money < 0 && x > 1", "Write `and`"),
        ("(money < 0", "never closed"),
        ("money <", "cannot be read"),
        ("money < 'a'", "money is a number"),
        ("sum(treasury) > 1", "one value a step"),
        ("max(money, 0) > 1", "must choose agents"),
        ("chang(money)", "Did you mean change()?"),
        ("abs(money, 2)", "takes one value"),
        ("money > 9**9**9", "too large"),
        ("(lambda: 1)()", "cannot be part of a condition"),
        ("[n for n in money]", "no value named n"),
        ("money\0", "cannot be read"),
        pytest.param("-" * 1900 + "1", "nested more than", id="signs"),
        pytest.param("(" * 900 + "1" + ")" * 900, "nested more than", id="brackets"),
        pytest.param("money < 0 or " * 100_000, "Shorten it", id="long"),
        (" ", "Give a condition"),
    ],
)
def test_a_wrong_condition_gets_a_message_that_says_what_to_do(run, condition, words):
    with pytest.raises(RecordingError) as error:
        run.find(condition)
    assert words in str(error.value)


def test_a_condition_is_never_run_as_code(run, tmp_path):
    with pytest.raises(RecordingError):
        run.find(f"open({str(tmp_path / 'made')!r}, 'w')")
    assert not (tmp_path / "made").exists()


def test_a_text_that_never_occurs_is_pointed_out(run):
    with pytest.warns(UserWarning, match='never "DEAD" in town. Its values are "ILL" and "WELL"'):
        assert run.find('state == "DEAD"').empty


def test_a_condition_that_is_never_known_is_pointed_out(run):
    with pytest.warns(UserWarning, match="unknown value at every step"):
        assert run.find("not price > 1").empty


def test_damaged_steps_are_named_and_the_rest_are_searched(tmp_path):
    path = record_town(tmp_path / "town", days=200).with_suffix(".vmtplay")
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 0xFF
    path.write_bytes(data)
    with open_run(path) as run, pytest.warns(UserWarning, match="missing or damaged") as caught:
        lost = sorted(set(range(201)) - set(run.find("id == 0").step))
    assert 0 < len(lost) < 50
    assert f"steps {lost[0]} to {lost[-1]}" in str(caught[0].message)


def test_a_run_of_only_totals_can_be_searched_but_has_no_agents_to_count(vmt, tmp_path):
    vmt("run", "market", "--steps", 5, "--level", "SUMMARY", "-o", "totals")
    (tmp_path / "totals.vmtplay").unlink()
    with open_run(tmp_path / "totals") as run:
        assert run.find("agent_count == 50 and step > 3").step.tolist() == [4, 5]
        with pytest.raises(RecordingError, match="only totals"):
            run.find("count() == 0")
